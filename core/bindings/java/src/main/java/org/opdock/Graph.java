package org.opdock;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * An ONNX model, or one saved by SameDiff. It serves any input shapes, and holds the ops that were
 * registered when it was loaded. A missing op is an error only in a run that needs it.
 */
public final class Graph extends Handle {
  private static final RunOptions DEFAULTS = new RunOptions();

  private final Description outline;
  private final byte[][] ownOutputs;

  private Graph(long number, Description.Builder parts) {
    super(number);
    outline = new Description(parts);
    ownOutputs = outline.outputs().stream().map(each -> each.savedName).toArray(byte[][] ::new);
  }

  /** Reads a model, whose format it tells from the content, and any external data. */
  public static Graph load(Path path) {
    Description.Builder parts = new Description.Builder();
    return new Graph(Native.loadGraph(Native.path(path), parts), parts);
  }

  /** The same from memory. There can be no external data. */
  public static Graph load(byte[] model) {
    Description.Builder parts = new Description.Builder();
    return new Graph(Native.readGraph(Objects.requireNonNull(model, "model"), parts), parts);
  }

  /** The same from the rest of a stream, such as a resource, which it leaves open. */
  public static Graph load(InputStream stream) throws IOException {
    return load(stream.readAllBytes());
  }

  /** The inputs that its own outputs need. */
  public List<Variable> inputs() {
    return outline.inputs();
  }

  /** Its own outputs. SameDiff's are the results that nothing consumes, but for losses. */
  public List<Variable> outputs() {
    return outline.outputs();
  }

  /**
   * What these variables need; none means its own outputs. It prepares each op for the declared
   * shapes, to learn whether it refuses them.
   */
  public Description describe(String... outputs) {
    Description.Builder parts = new Description.Builder();
    Native.describe(this, Native.utf8(List.of(outputs)), parts);
    return new Description(parts);
  }

  /** Computes its own outputs, as new tensors. Inputs are converted to their declared types. */
  public Results run(Map<String, Tensor> inputs) {
    return run(inputs, DEFAULTS);
  }

  /** The same with options. */
  public Results run(Map<String, Tensor> inputs, RunOptions options) {
    List<String> wanted = options.outputs;
    byte[][] names = wanted.isEmpty() ? ownOutputs : Native.utf8(wanted);
    return new Results(names, run(new Named(inputs), names, null, options));
  }

  /** Computes the variables that {@code outputs} names, into the tensors given for them. */
  public void runInto(Map<String, Tensor> inputs, Map<String, Tensor> outputs, RunOptions options) {
    if (outputs.isEmpty() || !options.outputs.isEmpty()) {
      throw new OpdockException("runInto takes its outputs from the map alone, which needs one");
    }
    Named targets = new Named(outputs);
    run(new Named(inputs), targets.names, targets.tensors, options);
  }

  /** Its inputs and its own outputs. */
  @Override
  public String toString() {
    return outline.toString();
  }

  private long[] run(Named inputs, byte[][] names, Tensor[] targets, RunOptions options) {
    return Native.runGraph(this, inputs.names, inputs.tensors, names, targets, options.threads,
        options.fuse, options.maxBytes, options.maxIterations, options.seed,
        options.timeoutSeconds);
  }

  private static final class Named {
    private final byte[][] names;
    private final Tensor[] tensors;

    Named(Map<String, Tensor> given) {
      List<Map.Entry<String, Tensor>> entries = List.copyOf(given.entrySet());
      names = new byte[entries.size()][];
      tensors = new Tensor[entries.size()];
      for (int k = 0; k < names.length; ++k) {
        names[k] = Native.utf8(entries.get(k).getKey());
        tensors[k] = entries.get(k).getValue();
        if (tensors[k] == null) {
          throw new OpdockException("the tensor for '" + entries.get(k).getKey() + "' is null");
        }
      }
    }
  }
}
