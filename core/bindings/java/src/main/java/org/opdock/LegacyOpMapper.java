package org.opdock;

/**
 * ND4J's twenty lookups from an op's number to its class.
 *
 * <p>They find the ops of plugins too, and the numbers that only ND4J's Java side knows, which are
 * aliases and may lead into another category. Otherwise they throw {@link OpNotFoundException},
 * which says whether the number is unknown, is retired, or needs a plugin.
 */
public final class LegacyOpMapper {
  private LegacyOpMapper() {}

  /** The lookup in any category. */
  public static OpClass getLegacyOpClassForId(Category category, int opNum) {
    return OpClass.of(category, opNum);
  }

  /** The op of this number in {@link Category#AGGREGATE}. */
  public static OpClass aggregateOpClass(int opNum) {
    return OpClass.of(Category.AGGREGATE, opNum);
  }

  /** The op of this number in {@link Category#BROADCAST}. */
  public static OpClass broadcastOpClass(int opNum) {
    return OpClass.of(Category.BROADCAST, opNum);
  }

  /** The op of this number in {@link Category#TRANSFORM_SAME}. */
  public static OpClass transformSameOpClass(int opNum) {
    return OpClass.of(Category.TRANSFORM_SAME, opNum);
  }

  /** The op of this number in {@link Category#TRANSFORM_STRICT}. */
  public static OpClass transformStrictOpClass(int opNum) {
    return OpClass.of(Category.TRANSFORM_STRICT, opNum);
  }

  /** The op of this number in {@link Category#TRANSFORM_BOOL}. */
  public static OpClass transformBoolOpClass(int opNum) {
    return OpClass.of(Category.TRANSFORM_BOOL, opNum);
  }

  /** The op of this number in {@link Category#TRANSFORM_ANY}. */
  public static OpClass transformAnyOpClass(int opNum) {
    return OpClass.of(Category.TRANSFORM_ANY, opNum);
  }

  /** The op of this number in {@link Category#TRANSFORM_FLOAT}. */
  public static OpClass transformFloatingOpClass(int opNum) {
    return OpClass.of(Category.TRANSFORM_FLOAT, opNum);
  }

  /** The op of this number in {@link Category#SCALAR}. */
  public static OpClass scalarOpClass(int opNum) {
    return OpClass.of(Category.SCALAR, opNum);
  }

  /** The op of this number in {@link Category#SCALAR_BOOL}. */
  public static OpClass scalarBoolOpClass(int opNum) {
    return OpClass.of(Category.SCALAR_BOOL, opNum);
  }

  /** The op of this number in {@link Category#PAIRWISE}. */
  public static OpClass pairwiseOpClass(int opNum) {
    return OpClass.of(Category.PAIRWISE, opNum);
  }

  /** The op of this number in {@link Category#PAIRWISE_BOOL}. */
  public static OpClass pairwiseBoolOpClass(int opNum) {
    return OpClass.of(Category.PAIRWISE_BOOL, opNum);
  }

  /** The op of this number in {@link Category#REDUCE3}. */
  public static OpClass reduce3OpClass(int opNum) {
    return OpClass.of(Category.REDUCE3, opNum);
  }

  /** The op of this number in {@link Category#REDUCE_FLOAT}. */
  public static OpClass reduceFloatOpClass(int opNum) {
    return OpClass.of(Category.REDUCE_FLOAT, opNum);
  }

  /** The op of this number in {@link Category#REDUCE_SAME}. */
  public static OpClass reduceSameOpClass(int opNum) {
    return OpClass.of(Category.REDUCE_SAME, opNum);
  }

  /** The op of this number in {@link Category#REDUCE_LONG}. */
  public static OpClass reduceLongOpClass(int opNum) {
    return OpClass.of(Category.REDUCE_LONG, opNum);
  }

  /** The op of this number in {@link Category#REDUCE_BOOL}. */
  public static OpClass reduceBoolOpClass(int opNum) {
    return OpClass.of(Category.REDUCE_BOOL, opNum);
  }

  /** The op of this number in {@link Category#INDEX_REDUCE}. */
  public static OpClass indexReduceClass(int opNum) {
    return OpClass.of(Category.INDEX_REDUCE, opNum);
  }

  /** The op of this number in {@link Category#SUMMARY_STATS}. */
  public static OpClass varianceOpClass(int opNum) {
    return OpClass.of(Category.SUMMARY_STATS, opNum);
  }

  /** The op of this number in {@link Category#RANDOM}. */
  public static OpClass randomOpClass(int opNum) {
    return OpClass.of(Category.RANDOM, opNum);
  }
}
