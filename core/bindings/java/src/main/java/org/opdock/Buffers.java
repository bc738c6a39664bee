package org.opdock;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.List;

/** Whether a buffer's memory can serve as a tensor's. */
final class Buffers {
  private Buffers() {}

  /** The bytes that one of the buffer's positions takes. */
  static int checkedUnit(Buffer buffer, DType dtype) {
    if (!buffer.isDirect()) {
      throw new OpdockException("only a direct buffer can be wrapped; Tensor.of copies an array");
    }
    // Hashing reads an element, and so throws if the buffer's Arena is closed.
    buffer.duplicate().position(0).limit(Math.min(buffer.limit(), 1)).hashCode();
    if (buffer instanceof ByteBuffer) {
      check(dtype, ((ByteBuffer) buffer).order(), DType.values());
      return 1;
    }
    if (buffer instanceof FloatBuffer) {
      check(dtype, ((FloatBuffer) buffer).order(), DType.FLOAT32);
    } else if (buffer instanceof DoubleBuffer) {
      check(dtype, ((DoubleBuffer) buffer).order(), DType.FLOAT64);
    } else if (buffer instanceof LongBuffer) {
      check(dtype, ((LongBuffer) buffer).order(), DType.INT64, DType.UINT64);
    } else if (buffer instanceof IntBuffer) {
      check(dtype, ((IntBuffer) buffer).order(), DType.INT32, DType.UINT32);
    } else if (buffer instanceof ShortBuffer) {
      check(dtype, ((ShortBuffer) buffer).order(), DType.INT16, DType.UINT16, DType.FLOAT16,
          DType.BFLOAT16);
    } else {
      throw new OpdockException("a CharBuffer cannot be wrapped");
    }
    return dtype.bytes();
  }

  private static void check(DType dtype, ByteOrder order, DType... suitable) {
    if (!List.of(suitable).contains(dtype)) {
      throw new OpdockException("the buffer holds " + List.of(suitable) + ", not " + dtype);
    }
    if (dtype.bytes() > 1 && order != ByteOrder.nativeOrder()) {
      throw new OpdockException("the buffer is " + order
          + "; call order(ByteOrder.nativeOrder()) on it before it is filled");
    }
  }
}
