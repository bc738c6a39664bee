package org.opdock;

import java.util.Arrays;

/** A family of ops with one calling convention and one range of numbers, like ND4J's Op.Type. */
public enum Category {
  TRANSFORM_FLOAT(0),
  TRANSFORM_SAME(1),
  TRANSFORM_BOOL(2),
  TRANSFORM_STRICT(3),
  TRANSFORM_ANY(4),
  REDUCE_FLOAT(5),
  REDUCE_SAME(6),
  REDUCE_LONG(7),
  REDUCE_BOOL(8),
  INDEX_REDUCE(9),
  SCALAR(10),
  SCALAR_BOOL(11),
  BROADCAST(12),
  BROADCAST_BOOL(13),
  PAIRWISE(14),
  PAIRWISE_BOOL(15),
  REDUCE3(16),
  SUMMARY_STATS(17),
  AGGREGATE(19),
  RANDOM(20),
  CUSTOM(21),
  SCALAR_INT(128),
  BROADCAST_INT(129),
  PAIRWISE_INT(130);

  /** Its number in abi.h. */
  final int code;

  Category(int code) {
    this.code = code;
  }

  static Category of(long code) {
    return Arrays.stream(values()).filter(each -> each.code == code).findAny().orElseThrow();
  }
}
