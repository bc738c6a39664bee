// The transforms that take integers too, and the plugin itself.
#include "common/formulas/activation.hpp"
#include "common/formulas/condition.hpp"
#include "common/formulas/division.hpp"
#include "common/reductions/is_max.hpp"
#include "common/reductions/reductions.hpp"
#include "strict.hpp"

namespace opdock::elementwise {
namespace {

struct SetWhere : Conditional {
  static constexpr auto doc = "`set` if x meets condition `mode`, else x.";
  template <class T>
  T operator()(T x) const {
    return condition_(x) ? convert<T>(set_) : x;
  }
};

/// std::round, which g++ does not vectorise.
template <class T>
T round_half_away(T x) {
  constexpr T almost_half = T(0.5) - (std::numeric_limits<T>::epsilon() / 4);
  return std::trunc(x + std::copysign(almost_half, x));
}

Value only_input(const Call& call) {
  require(call.input_count() == 1, "takes 1 input, but got {}", call.input_count());
  return call.input(0);
}

/// An op that rounds floats, and leaves integers as they are.
template <class Round>
auto rounding(Round round) {
  return [round](const Call& call) {
    const Value x = only_input(call);
    return is_integer(x.dtype()) ? x : map<Floats>(round, x);
  };
}

Value ones(const Call& call) {
  const Value x = only_input(call);
  return call.constant(1).as(x.dtype()).broadcast(x.shape());
}

Value assign(const Call& call) {
  const Value x = only_input(call);
  return x.as(call.dtype(x.dtype()));
}

Value is_max(const Call& call) {
  const Value x = only_input(call);
  return reductions::is_max(call, x, call.axes(), [&] {
    const bool widens = is_integer(x.dtype()) && x.dtype() != DType::uint64;
    return fold<Types<float, double, int64_t, uint64_t>>(
        reductions::ArgMax{}, widens ? x.as(DType::int64) : x, call.axes(), true);
  });
}

void add_float(Ops& ops) {
  const Family family(ops, Category::transform_float);
  family.add<AsFloats>(1, "sqrt", "The square root.",
                       known_as<Algebra::square_root, 6>([](auto x) { return std::sqrt(x); }));
  family.add<AsFloats>(3, "rsqrt", "1/sqrt(x).",
                       costing<10>([](auto x) { return 1 / std::sqrt(x); }));
}

void add_same(Ops& ops) {
  constexpr Category same = Category::transform_same;
  const Family family(ops, same);
  family.add<WideNumbers>(0, "abs", "|x|.", known_as<Algebra::magnitude, 1>([]<class T>(T x) {
                            return convert<T>(magnitude(x));
                          }));
  family.add<WideNumbers>(1, "sign", "-1, 0 or 1 by the sign of x; 0 for NaN.", []<class T>(T x) {
    return x > 0 ? T{1} : static_cast<T>(is_negative(x) ? -1 : 0);
  });
  family.add<WideNumbers>(3, "neg", "-x.", [](auto x) { return negated(x); });
  family.add<WideNumbers>(5, "times_one_minus", "x*(1 - x).",
                          []<class T>(T x) { return times(x, minus<T>(1, x)); });
  family.add<WideNumbers>(6, "cube", "x^3.", [](auto x) { return times(times(x, x), x); });
  family.add<WideNumbers>(7, "one_minus", "1 - x.", []<class T>(T x) { return minus<T>(1, x); });
  family.add<WideNumbers>(11, "reciprocal", "1/x, truncated for integers.",
                          costing<4>([]<class T>(T x) { return quotient<T>(1, x); }));
  family.add<WideNumbers>(12, "square", "x^2.", [](auto x) { return times(x, x); });
  family.add<SetWhere>(13, "compare_and_set");
  family.add<ClipByValue>(19, "clip_by_value");

  ops.op("ones", {same, 2}, ones).doc("1, whatever x is.");
  ops.op("identity", {same, 15}, only_input).doc("x.");
  ops.op("copy", {same, 21}, only_input).doc("x.");
  ops.op("round", {same, 4}, rounding([](auto x) { return round_half_away(x); }))
      .doc("The nearest integer, ties away from zero.");
  ops.op("ceil", {same, 17}, rounding([](auto x) { return std::ceil(x); }))
      .doc("The least integer that is not below x.");
  ops.op("floor", {same, 18}, rounding([](auto x) { return std::floor(x); }))
      .doc("The greatest integer that is not above x.");
}

void add_bool(Ops& ops) {
  const Family family(ops, Category::transform_bool);
  family.add<WideTypes>(1, "is_inf", "Whether x is infinite.",
                        [](auto x) { return std::isinf(x); });
  family.add<WideTypes>(2, "is_nan", "Whether x is NaN.", [](auto x) { return std::isnan(x); });
  family.add<WideTypes>(3, "is_finite", "Whether x is neither NaN nor infinite.",
                        [](auto x) { return std::isfinite(x); });
  family.add<WideTypes>(4, "is_inf_or_nan", "Whether x is NaN or infinite.",
                        [](auto x) { return !std::isfinite(x); });
  family.add<Condition>(5, "match_condition");
  family.add<WideTypes>(6, "is_positive", "x > 0.", [](auto x) { return x > 0; });
  family.add<WideTypes>(7, "bool_not", "x == 0.", [](auto x) { return x == 0; });
  family.add<WideTypes>(8, "is_negative", "x < 0.", [](auto x) { return is_negative(x); });
}

void add_any(Ops& ops) {
  ops.op("assign", {Category::transform_any, 0}, assign)
      .doc("x converted to the requested type. Floats truncate and saturate; integers wrap.");
  ops.op("is_max", {Category::transform_any, 1}, is_max)
      .doc("True at the first greatest element of each sub-array over the axes, else false.")
      .sample("float32[3,5] --axes=1");
}

}  // namespace
}  // namespace opdock::elementwise

OPDOCK_PLUGIN("transform", "1.0", ops) {
  using namespace opdock::elementwise;
  add_float(ops);
  add_same(ops);
  add_bool(ops);
  add_any(ops);
  const Family strict(ops, opdock::Category::transform_strict);
  add_elementary_functions(strict);
  add_activations(strict);
}
