// ONNX's functions of one tensor, and the plugin itself.
#include "common/formulas/activation.hpp"
#include "onnx_math.hpp"

namespace opdock::onnx {
namespace {

/// An op that is a standard one under another name. Integers keep their type.
struct Same {
  const char* callee;
  bool needs_floats;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    const bool converts = needs_floats && is_integer(x.dtype());
    return call.invoke(callee, converts ? x.as(DType::float64) : x).as(x.dtype());
  }
};

/// The standard `sign` gives 0 for NaN.
OPDOCK_PREPARING Value sign(const Call& call) {
  const Value x = call.input(0);
  if (!is_float(x.dtype())) return call.invoke("transform_same/sign", x);
  return map<Floats>([]<class T>(T v) { return v > 0 ? T{1} : v < 0 ? T{-1} : v; }, x);
}

OPDOCK_PREPARING Value is_infinite(const Call& call) {
  const double up = flag(call, "detect_positive") ? HUGE_VAL : NAN;
  const double down = flag(call, "detect_negative") ? -HUGE_VAL : NAN;
  return map<bool(double)>([=](double x) { return x == up || x == down; },
                           expect_float(call.input(0), "x"));
}

using AtLeast = elementwise::Relu;

struct AtMost {
  static constexpr Algebra algebra = Algebra::clamp;
  static constexpr int cost = 1;
  template <class T>
  T operator()(T x, T high) const {
    return x > high ? high : x;
  }
};

/// The upper bound wins where the two cross. NaN stays NaN.
OPDOCK_PREPARING Value clip(const Call& call) {
  Value x = call.input(0);
  const auto bound = [&](int64_t input, const char* name, double side) -> std::optional<Value> {
    if (filled_input(call, input)) return expect_shape(input_like(call, input), {}, name);
    if (call.has_attribute(name)) return number_like(x, real(call, name));
    if (is_before(call, 11)) return number_like(x, side * std::numeric_limits<float>::max());
    return std::nullopt;
  };
  if (const auto low = bound(1, "min", -1)) x = map<WideNumbers>(AtLeast{}, x, *low);
  if (const auto high = bound(2, "max", 1)) x = map<WideNumbers>(AtMost{}, x, *high);
  return x;
}

OPDOCK_PREPARING Value relu(const Call& call) {
  return map<WideNumbers>(AtLeast{}, call.input(0), number_like(call.input(0), 0));
}

}  // namespace

OPDOCK_PREPARING void add_functions(Ops& ops) {
  struct Row {
    const char *type, *callee, *doc;
  };
  constexpr Row of_numbers[] = {
      {"Abs", "transform_same/abs", "|x|."},
      {"Neg", "transform_same/neg", "-x."},
      {"Ceil", "transform_same/ceil", "the least integer that is not below x."},
      {"Floor", "transform_same/floor", "the greatest integer that is not above x."},
      {"Reciprocal", "transform_same/reciprocal", "1/x."}};
  constexpr Row of_floats[] = {
      {"Round", "transform_strict/rint", "the nearest integer, ties to even."},
      {"Sqrt", "transform_float/sqrt", "the square root."},
      {"Exp", "transform_strict/exp", "e^x."},
      {"Log", "transform_strict/log", "ln(x)."},
      {"Erf", "transform_strict/erf", "the error function."},
      {"Sin", "transform_strict/sin", "the sine."},
      {"Cos", "transform_strict/cos", "the cosine."},
      {"Tan", "transform_strict/tan", "the tangent."},
      {"Asin", "transform_strict/asin", "the inverse sine."},
      {"Acos", "transform_strict/acos", "the inverse cosine."},
      {"Atan", "transform_strict/atan", "the inverse tangent."},
      {"Sinh", "transform_strict/sinh", "the hyperbolic sine."},
      {"Cosh", "transform_strict/cosh", "the hyperbolic cosine."},
      {"Tanh", "transform_strict/tanh", "the hyperbolic tangent."},
      {"Asinh", "transform_strict/asinh", "the inverse hyperbolic sine."},
      {"Acosh", "transform_strict/acosh", "the inverse hyperbolic cosine."},
      {"Atanh", "transform_strict/atanh", "the inverse hyperbolic tangent."},
      {"Sigmoid", "transform_strict/sigmoid", "1/(1 + exp(-x))."},
      {"Softplus", "transform_strict/softplus", "ln(1 + exp(x))."},
      {"Softsign", "transform_strict/softsign", "x/(1 + |x|)."},
      {"Mish", "transform_strict/mish", "x*tanh(softplus(x))."}};
  for (const auto& [type, callee, doc] : of_numbers)
    add(ops, type, "x", Same{callee, false}, doc).uses(callee);
  for (const auto& [type, callee, doc] : of_floats)
    add(ops, type, "x", Same{callee, true}, doc).uses(callee);
  add(
      ops, "IsNaN", "x",
      +[](const Call& call) { return call.invoke("transform_bool/is_nan", call.input(0)); },
      "whether x is NaN.")
      .uses("transform_bool/is_nan");
  add(ops, "IsInf", "x", is_infinite, "whether x is an infinity of a sign that is to be detected.")
      .attribute("detect_negative", 1)
      .attribute("detect_positive", 1);
  add(ops, "Sign", "x", sign, "-1, 0 or 1 by the sign of x; NaN stays NaN.")
      .uses("transform_same/sign");
  add(ops, "Relu", "x", relu, "max(x, 0).");
  add(ops, "Clip", "x, min?, max?", clip, "min(max(x, min), max).")
      .optional_attribute<double>("min")
      .optional_attribute<double>("max")
      .sample("float32[3,7] float32[]=0.5 float32[]=1");
}

}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_math", "1.0", ops) {
  opdock::onnx::add_functions(ops);
  opdock::onnx::add_operators(ops);
}
