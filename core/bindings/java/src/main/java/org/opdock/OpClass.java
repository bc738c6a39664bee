package org.opdock;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** An op. In each way of calling it, a null input is one that is left out. */
public final class OpClass extends Handle {
  private static final Args NO_ARGS = new Args();

  private OpClass(long number) {
    super(number);
  }

  /** Finds an op as {@link LegacyOpMapper} does. */
  public static OpClass of(Category category, long number) {
    return new OpClass(Native.opAt(category.code, number));
  }

  /** Finds "category/number", "category/name", or a name that is a custom op's or unique. */
  public static OpClass named(String name) {
    return new OpClass(Native.opNamed(Native.utf8(name)));
  }

  /** Its name within its category. */
  public String name() {
    return Native.text(Native.opName(this));
  }

  /** One line that says what it computes. */
  public String doc() {
    return Native.text(Native.opDoc(this));
  }

  /** Its arguments as text, with defaults: "low=0,high=1". */
  public String params() {
    return Native.text(Native.opParams(this));
  }

  /** The name of the plugin that holds it. */
  public String plugin() {
    return Native.text(Native.opPlugin(this));
  }

  /** The category under which it was found. */
  public Category category() {
    return Category.of(Native.opKey(this)[0]);
  }

  /** Its number there. A custom op's is the hash of its name. */
  public long number() {
    return Native.opKey(this)[1];
  }

  /** Computes its first output, as a new tensor. */
  public Tensor call(Tensor... inputs) {
    return call(NO_ARGS, inputs);
  }

  /** The same with arguments. */
  public Tensor call(Args args, Tensor... inputs) {
    List<Tensor> outputs = run(args, inputs);
    outputs.subList(1, outputs.size()).forEach(Tensor::close);
    return outputs.get(0);
  }

  /** Computes all its outputs. An op that updates its inputs gives new handles to those. */
  public List<Tensor> run(Args args, Tensor... inputs) {
    List<Tensor> outputs = new ArrayList<>();
    for (long number : Native.runOp(this, args.entries(), inputs.clone(), null)) {
      outputs.add(new Tensor(number));
    }
    return outputs;
  }

  /** Computes into the caller's tensors, which may overlap the inputs. */
  public void runInto(Args args, List<Tensor> inputs, List<Tensor> outputs) {
    Native.runOp(
        this, args.entries(), inputs.toArray(new Tensor[0]), outputs.toArray(new Tensor[0]));
  }

  /** "category/name". */
  @Override
  public String toString() {
    try {
      return category().name().toLowerCase(Locale.ROOT) + "/" + name();
    } catch (OpdockException closed) {
      return "a closed op";
    }
  }
}
