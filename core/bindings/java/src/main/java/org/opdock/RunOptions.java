package org.opdock;

import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/** How to run a graph. Each method sets one option, and returns this object. */
public final class RunOptions {
  List<String> outputs = List.of();
  int threads;
  boolean fuse = true;
  long maxBytes = Long.MAX_VALUE;
  long maxIterations = Long.MAX_VALUE;
  long[] seed;
  double timeoutSeconds = Double.POSITIVE_INFINITY;

  /** The defaults. */
  public RunOptions() {}

  /** The variables wanted. None means the graph's own outputs. */
  public RunOptions outputs(String... names) {
    outputs = List.of(names).stream().distinct().collect(Collectors.toList());
    return this;
  }

  /** The most threads that the run uses. */
  public RunOptions threads(int count) {
    threads = count;
    return this;
  }

  /** False runs node by node, as saved. */
  public RunOptions fuse(boolean fuses) {
    fuse = fuses;
    return this;
  }

  /** The most memory that the run may take, beyond its inputs and the saved weights. */
  public RunOptions maxBytes(long bytes) {
    maxBytes = bytes;
    return this;
  }

  /** The most loop iterations, over all loops. */
  public RunOptions maxIterations(long count) {
    maxIterations = count;
    return this;
  }

  /** Makes random nodes repeatable. */
  public RunOptions seed(long value) {
    seed = new long[] {value};
    return this;
  }

  /** After this time the run finishes its current step, and throws {@link StoppedException}. */
  public RunOptions timeout(Duration time) {
    timeoutSeconds = time.getSeconds() + time.getNano() / 1e9;
    return this;
  }
}
