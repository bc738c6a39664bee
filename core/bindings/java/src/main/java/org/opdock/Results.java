package org.opdock;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The outputs of a run by name, in the order in which they were asked for. */
public final class Results extends AbstractMap<String, Tensor> implements AutoCloseable {
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();

  Results(byte[][] names, long[] numbers) {
    for (int k = 0; k < numbers.length; ++k) {
      tensors.put(Native.text(names[k]), new Tensor(numbers[k]));
    }
  }

  @Override
  public Tensor get(Object name) {
    return tensors.get(name);
  }

  @Override
  public Set<Entry<String, Tensor>> entrySet() {
    return Collections.unmodifiableMap(tensors).entrySet();
  }

  /** Closes each tensor. */
  @Override
  public void close() {
    tensors.values().forEach(Tensor::close);
  }
}
