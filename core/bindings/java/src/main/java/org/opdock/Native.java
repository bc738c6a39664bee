package org.opdock;

import java.nio.Buffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Collection;

/**
 * The functions of src/main/cpp. They check handles, but trust that no array is null. A long that
 * one returns is the number of a new handle.
 */
final class Native {
  static {
    Libraries.load(Native::start);
  }

  private Native() {}

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static byte[][] utf8(Collection<String> texts) {
    return texts.stream().map(Native::utf8).toArray(byte[][] ::new);
  }

  static String text(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  /** A path's bytes, as the JVM itself gives them to the system. */
  static byte[] path(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new OpdockException(path.toUri() + " is not a plain file; copy it to one first");
    }
    String encoding = System.getProperty("sun.jnu.encoding", "UTF-8");
    return path.toString().getBytes(Charset.forName(encoding));
  }

  /**
   * Called when unclosed handles hold much memory. It returns how much more they may take before
   * the next call, which is more for a larger heap, since that takes longer to collect.
   */
  static long collectGarbage() {
    System.gc();
    return Math.max(64L << 20, Runtime.getRuntime().totalMemory() / 4);
  }

  private static native void start();
  static native void close(long number, boolean isGarbage);
  static native String version();
  static native int threads();
  static native void setThreads(int count);
  static native byte[] loadPlugin(byte[] path);

  static native long tensorOf(Object values, int dtype, long[] shape);
  static native long zeros(int dtype, long[] shape);
  static native long wrap(Buffer buffer, long firstByte, long bytes, boolean isReadOnly, int dtype,
      long[] shape, long[] strides);
  static native long loadTensor(byte[] path);
  static native void saveTensor(Tensor tensor, byte[] path);
  static native int dtype(Tensor tensor);
  static native long[] shape(Tensor tensor);
  static native long size(Tensor tensor);
  static native void read(Tensor tensor, int dtype, Object values);
  static native long convert(Tensor tensor, int dtype);
  static native long convertWeights(Tensor weights, int from, int to);

  static native long opAt(int category, long number);
  static native long opNamed(byte[] name);
  static native long[] opKey(OpClass op);
  static native byte[] opName(OpClass op);
  static native byte[] opDoc(OpClass op);
  static native byte[] opParams(OpClass op);
  static native byte[] opPlugin(OpClass op);
  /** Null {@code outputs} ask for new tensors. */
  static native long[] runOp(OpClass op, Args.Entry[] args, Tensor[] inputs, Tensor[] outputs);

  static native long loadGraph(byte[] path, Description.Builder outline);
  static native long readGraph(byte[] model, Description.Builder outline);
  static native void describe(Graph graph, byte[][] outputs, Description.Builder builder);
  /** Null {@code outputs} ask for new tensors, and a null {@code seed} for fresh numbers. */
  static native long[] runGraph(Graph graph, byte[][] inputNames, Tensor[] inputs,
      byte[][] outputNames, Tensor[] outputs, int threads, boolean fuse, long maxBytes,
      long maxIterations, long[] seed, double timeoutSeconds);
}
