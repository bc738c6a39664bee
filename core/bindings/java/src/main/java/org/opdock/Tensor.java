package org.opdock;

import java.nio.Buffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;

/** Typed elements in native memory, which it owns, or shares with a direct buffer. */
public final class Tensor extends Handle {
  private static final long[] NONE = {};

  /** What it wraps, or null. A call keeps its tensors reachable, and so their buffers. */
  private final Buffer buffer;

  Tensor(long number) {
    this(number, null);
  }

  private Tensor(long number, Buffer buffer) {
    super(number);
    this.buffer = buffer;
  }

  /** A copy of the values, which are in row-major order. */
  public static Tensor of(float[] values, long... shape) {
    return copyOf(values, DType.FLOAT32, shape);
  }

  /** The same as a vector. */
  public static Tensor of(float[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#FLOAT64}; see {@link #of(float[], long...)}. */
  public static Tensor of(double[] values, long... shape) {
    return copyOf(values, DType.FLOAT64, shape);
  }

  /** The same as a vector. */
  public static Tensor of(double[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#INT64}; see {@link #of(float[], long...)}. */
  public static Tensor of(long[] values, long... shape) {
    return copyOf(values, DType.INT64, shape);
  }

  /** The same as a vector. */
  public static Tensor of(long[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#INT32}; see {@link #of(float[], long...)}. */
  public static Tensor of(int[] values, long... shape) {
    return copyOf(values, DType.INT32, shape);
  }

  /** The same as a vector. */
  public static Tensor of(int[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#INT16}; see {@link #of(float[], long...)}. */
  public static Tensor of(short[] values, long... shape) {
    return copyOf(values, DType.INT16, shape);
  }

  /** The same as a vector. */
  public static Tensor of(short[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#INT8}; see {@link #of(float[], long...)}. */
  public static Tensor of(byte[] values, long... shape) {
    return copyOf(values, DType.INT8, shape);
  }

  /** The same as a vector. */
  public static Tensor of(byte[] values) {
    return of(values, values.length);
  }

  /** A copy of the values, as {@link DType#BOOL}; see {@link #of(float[], long...)}. */
  public static Tensor of(boolean[] values, long... shape) {
    return copyOf(values, DType.BOOL, shape);
  }

  /** The same as a vector. */
  public static Tensor of(boolean[] values) {
    return of(values, values.length);
  }

  private static Tensor copyOf(Object values, DType dtype, long[] shape) {
    return new Tensor(Native.tensorOf(Objects.requireNonNull(values, "values"), dtype.code,
        Objects.requireNonNull(shape, "shape")));
  }

  /** A tensor of rank 0 that holds the value, converted to a type. */
  public static Tensor scalar(DType dtype, double value) {
    try (Tensor exact = of(new double[] {value}, NONE)) {
      return exact.astype(dtype);
    }
  }

  /** The same for an integer, with all its digits. */
  public static Tensor scalar(DType dtype, long value) {
    try (Tensor exact = of(new long[] {value}, NONE)) {
      return exact.astype(dtype);
    }
  }

  /** A tensor of zeros. */
  public static Tensor zeros(DType dtype, long... shape) {
    return new Tensor(Native.zeros(dtype.code, Objects.requireNonNull(shape, "shape")));
  }

  /**
   * A row-major view of a direct buffer from its position on, with no copy.
   *
   * <p>The buffer must have the machine's byte order, which a new ByteBuffer lacks. It is a
   * ByteBuffer, or one whose elements suit {@code dtype}. The tensor keeps it reachable; if another
   * library owns its memory, that must not free it before the tensor is closed. A BOOL
   * element must be 0 or 1; wrap other masks as UINT8.
   */
  public static Tensor wrap(Buffer buffer, DType dtype, long... shape) {
    return wrap(buffer, dtype, shape, NONE);
  }

  /** The same with strides, which count elements and are not negative. */
  public static Tensor wrap(Buffer buffer, DType dtype, long[] shape, long[] strides) {
    Buffer rest = buffer.duplicate(); // Another thread may move the position.
    long unit = Buffers.checkedUnit(buffer, dtype);
    return new Tensor(Native.wrap(buffer, unit * rest.position(), unit * rest.remaining(),
                          buffer.isReadOnly(), dtype.code, Objects.requireNonNull(shape, "shape"),
                          Objects.requireNonNull(strides, "strides")),
        buffer);
  }

  /** Reads an .npy file, or one that ND4J's {@code write} or {@code saveBinary} wrote. */
  public static Tensor load(Path path) {
    return new Tensor(Native.loadTensor(Native.path(path)));
  }

  /** Writes an .npy file, whole or not at all. */
  public void save(Path path) {
    Native.saveTensor(this, Native.path(path));
  }

  /** The type of its elements. */
  public DType dtype() {
    return DType.of(Native.dtype(this));
  }

  /** The size of each axis. */
  public long[] shape() {
    return Native.shape(this);
  }

  /** The number of elements. */
  public long size() {
    return Native.size(this);
  }

  /** A row-major copy in a type. Floats become integers by truncating and saturating. */
  public Tensor astype(DType dtype) {
    return new Tensor(Native.convert(this, dtype.code));
  }

  /** The elements in row-major order, converted to float. */
  public float[] toFloatArray() {
    return read(DType.FLOAT32, new float[length()]);
  }

  /** The elements in row-major order, converted to double. */
  public double[] toDoubleArray() {
    return read(DType.FLOAT64, new double[length()]);
  }

  /** The elements in row-major order, converted to long. */
  public long[] toLongArray() {
    return read(DType.INT64, new long[length()]);
  }

  /** The elements in row-major order, converted to int. */
  public int[] toIntArray() {
    return read(DType.INT32, new int[length()]);
  }

  /** The elements in row-major order, converted to short. */
  public short[] toShortArray() {
    return read(DType.INT16, new short[length()]);
  }

  /** The elements in row-major order, converted to byte. */
  public byte[] toByteArray() {
    return read(DType.INT8, new byte[length()]);
  }

  /** The elements in row-major order, converted to boolean. */
  public boolean[] toBooleanArray() {
    return read(DType.BOOL, new boolean[length()]);
  }

  private int length() {
    long size = size();
    if (size > Integer.MAX_VALUE - 8) {
      throw new OpdockException(this + " has too many elements for a Java array");
    }
    return (int) size;
  }

  private <T> T read(DType dtype, T values) {
    Native.read(this, dtype.code, values);
    return values;
  }

  /** Its type and shape, such as "float32[2, 3]". */
  @Override
  public String toString() {
    try {
      return dtype().name().toLowerCase(Locale.ROOT) + Arrays.toString(shape());
    } catch (OpdockException closed) {
      return "a closed tensor";
    }
  }
}
