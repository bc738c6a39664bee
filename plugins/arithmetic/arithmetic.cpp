// SameDiff's named elementwise ops. Their operands broadcast as in NumPy, and may differ in type.
#include "common/formulas/arithmetic.hpp"

#include "common/formulas/bits.hpp"
#include "common/formulas/comparison.hpp"
#include "common/formulas/division.hpp"
#include "common/formulas/power.hpp"

using namespace opdock;
using namespace opdock::elementwise;

namespace {

/// A formula of the first two inputs. Saved graphs may list more, which are ignored.
template <class F, class Takes = typename F::Takes>
OpSpec& add(Ops& ops, const char* name) {
  const auto make = [](const Call& call) { return map<Takes>(F{}, call.input(0), call.input(1)); };
  return ops.op(name, make).doc(F::doc);
}

/// Unlike the numbered truncate_div, this leaves the operands their fractions.
struct TruncatedQuotient : Divide {
  static constexpr auto doc = "x/y rounded toward zero.";
  static constexpr Algebra algebra = Algebra::none;
  template <class T>
  T operator()(T x, T y) const {
    return whole_part(quotient(x, y));
  }
};

/// Saved models rely on ND4J's integer quotient here, which goes with that of `mod`.
struct NamedFloorDiv : FloorDiv {
  static constexpr auto doc = "floor(x/y) for floats; x/y rounded toward zero for integers.";
  template <class T>
  T operator()(T x, T y) const {
    return std::integral<T> ? quotient(x, y) : FloorDiv{}(x, y);
  }
};

/// Logic on operands converted to bool, worked on their bytes so that it vectorises.
template <class Bitwise>
Value logic(const Value& x, const Value& y) {
  const auto bytes = [](const Value& operand) {
    const Value truth = operand.as(DType::boolean);
    return truth.view(0, truth.shape(), truth.strides(), DType::uint8);
  };
  return map<bool(uint8_t, uint8_t)>(Bitwise{}, bytes(x), bytes(y));
}

template <class Bitwise>
OpSpec& add_logic(Ops& ops, const char* name) {
  return ops.op(name,
                [](const Call& call) { return logic<Bitwise>(call.input(0), call.input(1)); });
}

/// All the inputs, combined from left to right, starting in the type that computes `type`.
template <class F>
Value merged(const Call& call, DType type) {
  const Value first = call.input(0);
  Value total = first.as(compute_type(type));
  for (int64_t index = 1; index < call.input_count(); ++index) {
    const Value next = call.input(index);
    require(next.shape() == first.shape(), "its inputs must have one shape, but have {} and {}",
            first.shape(), next.shape());
    total = map<typename F::Takes>(F{}, total, next);
  }
  return total;
}

/// Half types are rounded once, at the end.
template <class F>
Value merge(const Call& call) {
  const DType type = call.input(0).dtype();
  const Value total = merged<F>(call, type);
  return is_float(type) ? total.as(type) : total;
}

struct Beats {
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  bool operator()(T x, T best) const {
    return x > best || (std::isnan(best) && !std::isnan(x));
  }
};

struct Winner : Beats {
  template <class T>
  T operator()(T x, T best) const {
    return Beats{}(x, best) ? x : best;
  }
};

/// Summed in float64, so that a sum of narrower types cannot overflow.
Value mean_of_inputs(const Call& call) {
  const DType given = call.input(0).dtype();
  const Value count = call.constant(double(call.input_count()));
  return map<Divide::Takes>(Divide{}, merged<Add>(call, DType::float64), count)
      .as(is_float(given) ? given : DType::float32);
}

/// The first of the greatest. As in ND4J, NaN is passed over.
Value index_of_greatest_input(const Call& call) {
  const Value first = call.input(0);
  Value greatest = first;
  Value index = call.constant(int32_t{0}).broadcast(first.shape());
  for (int32_t k = 1; k < call.input_count(); ++k) {
    const Value next = call.input(k);
    require(next.shape() == first.shape(), "its inputs must have one shape, but have {} and {}",
            first.shape(), next.shape());
    const Value beats = map<WideTypes>(Beats{}, next, greatest);
    greatest = map<WideTypes>(Winner{}, next, greatest);
    index = map<int32_t(bool, int32_t)>([k](bool won, int32_t old) { return won ? k : old; }, beats,
                                        index);
  }
  const int64_t code = call.iarg(0, OD_INT32);
  require(code >= OD_INT8 && code <= OD_UINT64, "{} is not the code of an integer type", code);
  return index.as(DType(code));
}

Value assign(const Call& call) {
  const Value x = call.input(0);
  const Value y = call.input(1);
  return y.as(x.dtype()).broadcast(broadcast_shapes(x.shape(), y.shape()));
}

void add_arithmetic(Ops& ops) {
  add<Add>(ops, "add");
  add<Subtract>(ops, "subtract").alias("sub,Sub");
  add<ReverseSubtract>(ops, "reversesubtract").alias("RSub");
  add<Multiply>(ops, "multiply").alias("Mul");
  add<SquaredSubtract>(ops, "squaredsubtract").alias("squareddifference");
  add<Divide>(ops, "divide").alias("Div");
  add<Divide>(ops, "realdiv").alias("RealDiv");
  add<Reversed<Divide>>(ops, "reversedivide").alias("RDiv");
  add<SafeDivide>(ops, "divide_no_nan");
  add<TruncatedQuotient>(ops, "truncatediv");
  add<NamedFloorDiv>(ops, "floordiv");
  add<FloorMod>(ops, "floormod");
  add<Mod>(ops, "mod");
  add<Max>(ops, "maximum");
  add<Min>(ops, "minimum");
  add<Pow>(ops, "Pow");
  add<Reversed<Atan2>, AsFloats>(ops, "tf_atan2");
  ops.op("assign", assign)
      .alias("set,copy")
      .doc("y in the type of x, broadcast against it; x is not changed.");
}

void add_comparisons_and_logic(Ops& ops) {
  add<Equal>(ops, "equals").alias("equal");
  add<NotEqual>(ops, "not_equals");
  add<Greater>(ops, "greater");
  add<GreaterEqual>(ops, "greater_equal");
  add<Less>(ops, "less");
  add<LessEqual>(ops, "less_equal");
  add_logic<BitAnd>(ops, "boolean_and").doc("Whether both x and y are non-zero.");
  add_logic<BitOr>(ops, "boolean_or").doc("Whether x or y is non-zero.");
  add_logic<BitXor>(ops, "boolean_xor").doc("Whether exactly one of x and y is non-zero.");
  ops.op("boolean_not",
         [](const Call& call) { return logic<BitXor>(call.input(0), call.constant(true)); })
      .doc("Whether x is zero.");
}

void add_bitwise(Ops& ops) {
  add<BitAnd>(ops, "bitwise_and");
  add<BitOr>(ops, "bitwise_or");
  add<BitXor>(ops, "bitwise_xor");
  add<ShiftLeft>(ops, "shift_bits");
  add<ShiftRight>(ops, "rshift_bits");
  add<RotateLeft>(ops, "cyclic_shift_bits");
  add<RotateRight>(ops, "cyclic_rshift_bits");
  ops.op("toggle_bits",
         [](const Call& call) {
           const Value x = call.input(0);
           return map<Integers>(BitXor{}, x, call.constant(-1).as(x.dtype()));
         })
      .doc("x with every bit flipped.");
}

void add_merges(Ops& ops) {
  constexpr auto three = "float32[2,3] float32[2,3] float32[2,3]";
  ops.op("mergeadd", merge<Add>)
      .alias("add_n,addn,mergesum,accumulate_n,accumulaten")
      .doc("The sum of any number of inputs of one shape.")
      .sample(three);
  ops.op("mergeavg", mean_of_inputs)
      .doc("The mean of any number of inputs of one shape; float32 for integers.")
      .sample(three);
  ops.op("mergemax", merge<Max>)
      .doc("The elementwise maximum of any number of inputs of one shape.")
      .sample(three);
  ops.op("mergemaxindex", index_of_greatest_input)
      .doc("Which of any number of inputs of one shape is the greatest, for each element.")
      .params("type_code=9")
      .sample(three);
}

}  // namespace

OPDOCK_PLUGIN("arithmetic", "1.0", ops) {
  add_arithmetic(ops);
  add_comparisons_and_logic(ops);
  add_bitwise(ops);
  add_merges(ops);
}
