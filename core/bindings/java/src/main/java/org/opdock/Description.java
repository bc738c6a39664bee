package org.opdock;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What some outputs of a graph need, and whether it has that. */
public final class Description {
  /** Native code calls its methods. */
  static final class Builder {
    private final List<Variable> inputs = new ArrayList<>();
    private final List<Variable> outputs = new ArrayList<>();
    private final List<String> obstacles = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final List<String> plugins = new ArrayList<>();
    private final Map<String, String> metadata = new LinkedHashMap<>();

    void input(byte[] name, int dtype, long[] shape) {
      inputs.add(new Variable(name, dtype, shape));
    }

    void output(byte[] name, int dtype, long[] shape) {
      outputs.add(new Variable(name, dtype, shape));
    }

    void obstacle(byte[] node, byte[] op, byte[] reason) {
      obstacles.add(Native.text(op) + " at " + Native.text(node) + ": " + Native.text(reason));
    }

    void warning(byte[] node, byte[] text) {
      warnings.add(Native.text(node) + ": " + Native.text(text));
    }

    void metadata(byte[] key, byte[] text) {
      metadata.put(Native.text(key), Native.text(text));
    }

    void plugin(byte[] name) {
      plugins.add(Native.text(name));
    }
  }

  private final Builder parts;

  Description(Builder parts) {
    this.parts = parts;
  }

  /** The inputs that a run needs. */
  public List<Variable> inputs() {
    return Collections.unmodifiableList(parts.inputs);
  }

  /** The variables that were asked for. */
  public List<Variable> outputs() {
    return Collections.unmodifiableList(parts.outputs);
  }

  /** True if there is no obstacle. */
  public boolean isRunnable() {
    return parts.obstacles.isEmpty();
  }

  /** For each node that cannot run: its op, its name and the reason. */
  public List<String> obstacles() {
    return Collections.unmodifiableList(parts.obstacles);
  }

  /** What is amiss, but does not stop the graph from running. */
  public List<String> warnings() {
    return Collections.unmodifiableList(parts.warnings);
  }

  /** The names of the plugins whose code a run may use. */
  public List<String> plugins() {
    return Collections.unmodifiableList(parts.plugins);
  }

  /** An ONNX model's producer, version and doc string, and its own entries. */
  public Map<String, String> metadata() {
    return Collections.unmodifiableMap(parts.metadata);
  }

  /** The inputs, the outputs and any obstacles. */
  @Override
  public String toString() {
    return inputs() + " -> " + outputs() + (isRunnable() ? "" : ", but for " + obstacles());
  }
}
