package org.opdock;

/** The type of a tensor's elements. */
public enum DType {
  BOOL(1, 1),
  INT8(7, 1),
  INT16(8, 2),
  INT32(9, 4),
  INT64(10, 8),
  UINT8(11, 1),
  UINT16(12, 2),
  UINT32(13, 4),
  UINT64(14, 8),
  FLOAT16(3, 2),
  BFLOAT16(17, 2),
  FLOAT32(5, 4),
  FLOAT64(6, 8);

  /** Its number in abi.h, and in ND4J's files. */
  final int code;
  private final int bytes;

  DType(int code, int bytes) {
    this.code = code;
    this.bytes = bytes;
  }

  /** The size of one element. */
  public int bytes() {
    return bytes;
  }

  /** Null for a code that names no type. */
  static DType of(int code) {
    for (DType dtype : values()) {
      if (dtype.code == code) {
        return dtype;
      }
    }
    return null;
  }
}
