package org.opdock;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * What a call gives an op besides tensors: {@code new Args().axes(1).keepDims(true)}.
 *
 * <p>Each method sets one argument, and returns this object. An op ignores what it has no use for,
 * except that an attribute which it does not declare is an error.
 */
public final class Args {
  // The OD_ATTRIBUTE_ numbers of abi.h.
  private static final int FLOAT = 1;
  private static final int INTEGER = 2;
  private static final int TEXT = 3;
  private static final int FLOATS = 4;
  private static final int INTEGERS = 5;
  private static final int TEXTS = 6;
  private static final int TENSOR = 7;

  /** An attribute, or a member of the core's Args. Numbers are held in arrays. */
  static final class Entry {
    private final boolean isAttribute;
    private final byte[] name;
    private final int type;
    private final Object value;

    Entry(boolean isAttribute, String name, int type, Object value) {
      this.isAttribute = isAttribute;
      this.name = Native.utf8(name);
      this.type = type;
      this.value = Objects.requireNonNull(value, name);
    }
  }

  private Entry[] entries = {};

  /** No argument. */
  public Args() {}

  Entry[] entries() {
    return entries;
  }

  private Args with(Entry added) {
    List<Entry> all = new ArrayList<>(List.of(entries));
    all.removeIf(
        each -> each.isAttribute == added.isAttribute && Arrays.equals(each.name, added.name));
    all.add(added);
    entries = all.toArray(new Entry[0]);
    return this;
  }

  private Args integer(String name, long value) {
    return with(new Entry(false, name, INTEGER, new long[] {value}));
  }

  private Args integers(String name, long[] values) {
    return with(new Entry(false, name, INTEGERS, values.clone()));
  }

  /** The operand of a scalar op. */
  public Args scalar(double value) {
    return with(new Entry(false, "scalar", FLOAT, new double[] {value}));
  }

  /** The same for an integer, with all its digits. */
  public Args scalar(long value) {
    return integer("scalar", value);
  }

  /** Float arguments, by position. */
  public Args params(double... values) {
    return with(new Entry(false, "params", FLOATS, values.clone()));
  }

  /** Integer arguments, by position. */
  public Args iargs(long... values) {
    return integers("iargs", values);
  }

  /** Bool arguments, by position. */
  public Args bargs(boolean... values) {
    return integers(
        "bargs", IntStream.range(0, values.length).mapToLong(i -> values[i] ? 1 : 0).toArray());
  }

  /** Type arguments, by position. */
  public Args dargs(DType... values) {
    return integers("dargs", Arrays.stream(values).mapToLong(dtype -> dtype.code).toArray());
  }

  /** What to reduce, or to broadcast along. None means all. */
  public Args axes(long... axes) {
    return integers("axes", axes);
  }

  /** Whether reduced axes stay, with size 1. */
  public Args keepDims(boolean keeps) {
    return integer("keep_dims", keeps ? 1 : 0);
  }

  /** Whether reduce3 compares every pair of sub-arrays. */
  public Args allDistances(boolean all) {
    return integer("all_distances", all ? 1 : 0);
  }

  /** The result's shape, for ops that make one up. */
  public Args shape(long... shape) {
    return integers("shape", shape);
  }

  /** The result's type, for ops that let the caller choose. */
  public Args dtype(DType dtype) {
    return integer("dtype", dtype.code);
  }

  /** Makes every call draw the same random numbers. */
  public Args seed(long seed) {
    return integer("seed", seed);
  }

  /** The most threads that the call uses. */
  public Args threads(int count) {
    return integer("threads", count);
  }

  /** How many of the op's outputs are wanted. */
  public Args outputs(int count) {
    return integer("outputs", count);
  }

  /** The version of the op's domain, for an op that has several. */
  public Args opset(int version) {
    return integer("opset", version);
  }

  /** A float attribute. */
  public Args attribute(String name, double value) {
    return with(new Entry(true, name, FLOAT, new double[] {value}));
  }

  /** An integer attribute, which also serves as a float. */
  public Args attribute(String name, long value) {
    return with(new Entry(true, name, INTEGER, new long[] {value}));
  }

  /** A bool attribute. */
  public Args attribute(String name, boolean value) {
    return attribute(name, value ? 1 : 0);
  }

  /** A string attribute. */
  public Args attribute(String name, String value) {
    return with(new Entry(true, name, TEXT, Native.utf8(value)));
  }

  /** A list of floats. */
  public Args attribute(String name, double[] values) {
    return with(new Entry(true, name, FLOATS, values.clone()));
  }

  /** A list of integers. */
  public Args attribute(String name, long[] values) {
    return with(new Entry(true, name, INTEGERS, values.clone()));
  }

  /** A list of strings. */
  public Args attribute(String name, String[] values) {
    return with(new Entry(true, name, TEXTS, Native.utf8(List.of(values))));
  }

  /** A tensor attribute, which must be open when the op is called. */
  public Args attribute(String name, Tensor value) {
    return with(new Entry(true, name, TENSOR, value));
  }
}
