// ONNX's elementwise ops of several tensors.
#include "common/formulas/division.hpp"
#include "onnx_math.hpp"

namespace opdock::onnx {
namespace {

/// Before opset 7, the second operand may be laid along the first from an axis.
OPDOCK_PREPARING Value aligned(const Call& call, const Value& y) {
  if (!flag(call, "broadcast") || !call.has_attribute("axis")) return y;
  const int64_t rank = call.input(0).rank();
  return y.size() == 1 ? y.reshape({})
                       : placed_at(y, normalize_axis(integer(call, "axis"), rank), rank);
}

struct Binary {
  const char* callee;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    return call.invoke(callee, {call.input(0), aligned(call, input_like(call, 1))});
  }
};

struct Unary {
  const char* callee;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    return call.invoke(callee, call.input(0));
  }
};

OPDOCK_PREPARING Value power(const Call& call) {
  const Value x = call.input(0);
  const Value y = aligned(call, call.input(1));
  const DType type = is_integer(x.dtype()) && is_float(y.dtype())
                         ? DType::float64
                         : compute_type(common_type(x.dtype(), y.dtype()));
  return call.invoke("Pow", {x.as(type), y.as(type)}).as(x.dtype());
}

OPDOCK_PREPARING Value mod(const Call& call) {
  const Value y = input_like(call, 1);
  return flag(call, "fmod") ? map<WideNumbers>(elementwise::Fmod{}, call.input(0), y)
                            : call.invoke("floormod", {call.input(0), y});
}

/// A shift by the width or more, or by a negative count, leaves only the fill.
struct Shift {
  static constexpr Isa widest = Isa::baseline;
  int64_t bits, is_left;

  template <class T>
  T operator()(T x, T y) const {
    const bool is_whole = static_cast<uint64_t>(y) >= static_cast<uint64_t>(bits);
    if (is_left != 0) return is_whole ? 0 : static_cast<T>(static_cast<uint64_t>(x) << y);
    return is_whole ? static_cast<T>(elementwise::is_negative(x) ? -1 : 0) : x >> y;
  }
};

OPDOCK_PREPARING Value bit_shift(const Call& call) {
  const Value x = expect_integer(call.input(0), "x");
  const DType wide = x.dtype() == DType::uint64 ? DType::uint64 : DType::int64;
  const Shift shift{8 * size_of(x.dtype()), choice(call, "direction", {"RIGHT", "LEFT"})};
  return map<Types<int64_t, uint64_t>>(shift, x.as(wide), input_like(call, 1).as(wide))
      .as(x.dtype());
}

/// Unlike the standard `maximum` and `minimum`, it keeps a NaN of either operand.
template <bool Greatest>
struct Extreme {
  static constexpr int cost = 1;
  template <class T>
  T operator()(T x, T y) const {
    return (Greatest ? x > y : x < y) || std::isnan(x) ? x : y;
  }
};

template <bool Greatest>
OPDOCK_PREPARING Value extreme(const Call& call) {
  Value best = call.input(0);
  for (int64_t k = 1; k < call.input_count(); ++k)
    best = is_float(best.dtype())
               ? map<Floats>(Extreme<Greatest>{}, best, input_like(call, k))
               : call.invoke(Greatest ? "maximum" : "minimum", {best, input_like(call, k)});
  return best;
}

OPDOCK_PREPARING Value total(const Call& call) {
  Value sum = widened(call.input(0));
  for (int64_t k = 1; k < call.input_count(); ++k)
    sum = call.invoke("add", {sum, widened(input_like(call, k))});
  return sum;
}

OPDOCK_PREPARING Value sum(const Call& call) { return total(call).as(call.input(0).dtype()); }

OPDOCK_PREPARING Value mean(const Call& call) {
  const Value all = total(call);
  return call.invoke("divide", {all, number_like(all, double(call.input_count()))})
      .as(expect_float(call.input(0), "x").dtype());
}

OPDOCK_PREPARING OpSpec& with_old_broadcast(OpSpec& op) {
  return op.attribute("broadcast", 0).optional_attribute<int64_t>("axis");
}

}  // namespace

OPDOCK_PREPARING void add_operators(Ops& ops) {
  struct Row {
    const char *type, *callee, *doc;
  };
  constexpr Row binary[] = {{"Add", "add", "x + y."},
                            {"Sub", "subtract", "x - y."},
                            {"Mul", "multiply", "x*y."},
                            {"Div", "divide", "x/y, truncated for integers."},
                            {"Equal", "equals", "x == y."},
                            {"Greater", "greater", "x > y."},
                            {"GreaterOrEqual", "greater_equal", "x >= y."},
                            {"Less", "less", "x < y."},
                            {"LessOrEqual", "less_equal", "x <= y."},
                            {"And", "boolean_and", "x and y."},
                            {"Or", "boolean_or", "x or y."},
                            {"Xor", "boolean_xor", "x or y, but not both."},
                            {"BitwiseAnd", "bitwise_and", "the bitwise and."},
                            {"BitwiseOr", "bitwise_or", "the bitwise or."},
                            {"BitwiseXor", "bitwise_xor", "the bitwise exclusive or."}};
  for (const auto& [type, callee, doc] : binary)
    with_old_broadcast(add(ops, type, "x, y", Binary{callee}, doc)).uses(callee);
  add(ops, "Not", "x", Unary{"boolean_not"}, "not x.").uses("boolean_not");
  add(ops, "BitwiseNot", "x", Unary{"toggle_bits"}, "x with every bit flipped.")
      .uses("toggle_bits");
  with_old_broadcast(add(ops, "Pow", "x, y", power, "x^y, in the type of x.")).uses("Pow");
  add(ops, "Mod", "x, y", mod, "the remainder of x/y, with the sign of y, or with fmod that of x.")
      .attribute("fmod", 0)
      .uses("floormod");
  add(ops, "BitShift", "x, y", bit_shift, "x shifted LEFT or RIGHT by y bits.")
      .attribute<std::string>("direction")
      .sample("uint32[3,7] uint32[3,7] --attr=direction=LEFT");
  add(ops, "Max", "x...", extreme<true>, "the greatest; NaN if any is.").uses("maximum");
  add(ops, "Min", "x...", extreme<false>, "the least; NaN if any is.").uses("minimum");
  add(ops, "Sum", "x...", sum, "their sum.").uses("add");
  add(ops, "Mean", "x...", mean, "their mean.").uses("add", "divide");
}

}  // namespace opdock::onnx
