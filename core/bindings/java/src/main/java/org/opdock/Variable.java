package org.opdock;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** An input or an output of a graph, as its file declares it. */
public final class Variable {
  /** The name as saved, which need not be valid UTF-8. */
  final byte[] savedName;
  private final DType dtype;
  private final long[] shape;

  Variable(byte[] savedName, int dtype, long[] shape) {
    this.savedName = savedName;
    this.dtype = DType.of(dtype);
    this.shape = shape;
  }

  /** The name by which a run takes or gives it. */
  public String name() {
    return Native.text(savedName);
  }

  /** Its type, if the file declares one. */
  public Optional<DType> dtype() {
    return Optional.ofNullable(dtype);
  }

  /** Its shape, if the file declares one, with -1 for an open size. It is not enforced. */
  public Optional<long[]> shape() {
    return Optional.ofNullable(shape).map(long[] ::clone);
  }

  /** Such as "images: float32[-1, 1, 8, 8]". */
  @Override
  public String toString() {
    return name() + ": " + dtype().map(type -> type.name().toLowerCase(Locale.ROOT)).orElse("?")
        + shape().map(Arrays::toString).orElse("");
  }
}
