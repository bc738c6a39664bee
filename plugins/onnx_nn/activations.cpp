// ONNX's activations that have settings or work along an axis, and the plugin itself.
#include "common/formulas/activation.hpp"
#include "onnx_nn.hpp"

namespace opdock::onnx {
namespace {

struct HardSigmoid {
  double alpha, beta;
  template <class T>
  T operator()(T x) const {
    return elementwise::hard_sigmoid(x, T(alpha), T(beta));
  }
};

struct HardSwish {
  template <class T>
  T operator()(T x) const {
    return x * HardSigmoid{1.0 / 6, 0.5}(x);
  }
};

/// gain*elu(x/width), which covers Elu's relatives.
struct ScaledElu {
  static constexpr int cost = 14;
  double alpha, gain, width;
  template <class T>
  T operator()(T x) const {
    return T(gain) * (x > 0 ? x : T(alpha) * math::expm1(x / T(width)));
  }
};

struct Swish {
  static constexpr int cost = 14;
  double alpha;
  template <class T>
  T operator()(T x) const {
    return x * math::sigmoid(T(alpha) * x);
  }
};

struct Gelu {
  static constexpr int cost = 18;
  template <class T>
  T operator()(T x) const {
    return x / 2 * (1 + math::erf(x * (std::numbers::sqrt2_v<T> / 2)));
  }
};

/// (x/2)(1 + tanh(u)) is x*sigmoid(2u), which does not cancel.
struct TanhGelu {
  static constexpr int cost = 16;
  template <class T>
  T operator()(T x) const {
    constexpr auto slope = T(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return x * math::sigmoid(slope * (x + (T(0.044715) * x * x * x)));
  }
};

struct Shrink {
  static constexpr Isa widest = Isa::avx2;
  double bias, lambda;
  template <class T>
  T operator()(T x) const {
    return x < -T(lambda) ? x + T(bias) : x > T(lambda) ? x - T(bias) : 0;
  }
};

OPDOCK_PREPARING Value shrink(const Call& call) {
  const Value x = call.input(0);
  const Shrink formula{real(call, "bias"), real(call, "lambd")};
  return map<Floats>(formula, as_float(x)).as(x.dtype());
}

OPDOCK_PREPARING Value prelu(const Call& call) {
  const Value x = call.input(0);
  Value slope = input_like(call, 1);
  if (is_before(call, 7) && slope.rank() == 1 && x.rank() > 1)
    slope = placed_at(slope, 1, x.rank());
  slope = slope.broadcast(x.shape());
  if (is_float(x.dtype())) return map<Floats>(elementwise::LeakyRelu{}, x, slope);
  if (x.dtype() == DType::uint64) return x;
  const auto leaky = [](int64_t v, int64_t factor) {
    return v < 0 ? elementwise::times(v, factor) : v;
  };
  return map<int64_t(int64_t, int64_t)>(leaky, x, slope).as(x.dtype());
}

OPDOCK_PREPARING Value leaky_relu(const Call& call) {
  const Value x = expect_float(call.input(0), "x");
  return map<Floats>(elementwise::LeakyRelu{}, x, number_like(widened(x), real(call, "alpha")));
}

OPDOCK_PREPARING Value gelu(const Call& call) {
  return choice(call, "approximate", {"none", "tanh"}) == 0
             ? map<Floats>(Gelu{}, call.input(0))
             : map<Floats>(TanhGelu{}, call.input(0));
}

/// An op that is a standard one with one float argument.
struct WithAlpha {
  const char* callee;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    return call.invoke(callee, call.input(0), {.params = {real(call, "alpha")}});
  }
};

using AlongAxis = Value (*)(const Call& call, const Value& x, int64_t axis);

/// Before opset 13, these work over all the axes from the given one on.
struct Normalised {
  AlongAxis along;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = expect_float(call.input(0), "x");
    const bool flattens = is_before(call, 13);
    const int64_t axis = normalize_axis(integer_or(call, "axis", flattens ? 1 : -1), x.rank());
    if (x.size() == 0) return x;
    if (!flattens) return along(call, x, axis);
    const Shape merged = joined(subshape(x.shape(), 0, axis), {element_count(x.shape(), axis)});
    return along(call, x.reshape(merged), axis).reshape(x.shape());
  }
};

OPDOCK_PREPARING Value softmax(const Call& call, const Value& x, int64_t axis) {
  return call.invoke("softmax", x, {.iargs = {axis}});
}

OPDOCK_PREPARING Value log_softmax(const Call& call, const Value& x, int64_t axis) {
  return call.invoke("log_softmax", x, {.iargs = {axis}});
}

OPDOCK_PREPARING Value hardmax(const Call& call, const Value& x, int64_t axis) {
  return call.invoke("ismax", x, {.iargs = {axis}}).as(x.dtype());
}

}  // namespace

OPDOCK_PREPARING void add_activations(Ops& ops) {
  add(ops, "LeakyRelu", "x", leaky_relu, "alpha*x if x < 0, else x.").attribute("alpha", 0.01);
  add(ops, "PRelu", "x, slope", prelu, "slope*x if x < 0, else x.");
  add(ops, "Elu", "x", WithAlpha{"elu"}, "alpha*(exp(x) - 1) if x < 0, else x.")
      .attribute("alpha", 1.0)
      .uses("elu");
  add(ops, "ThresholdedRelu", "x", WithAlpha{"thresholdedrelu"}, "x if x > alpha, else 0.")
      .attribute("alpha", 1.0)
      .uses("thresholdedrelu");
  add(
      ops, "Selu", "x",
      +[](const Call& call) {
        return map<Floats>(ScaledElu{real(call, "alpha"), real(call, "gamma"), 1}, call.input(0));
      },
      "gamma*Elu(x).")
      .attribute("alpha", 1.6732632423543772)
      .attribute("gamma", 1.0507009873554805);
  add(
      ops, "Celu", "x",
      +[](const Call& call) {
        return map<Floats>(ScaledElu{real(call, "alpha"), 1, real(call, "alpha")}, call.input(0));
      },
      "alpha*(exp(x/alpha) - 1) if x < 0, else x.")
      .attribute("alpha", 1.0);
  add(
      ops, "HardSigmoid", "x",
      +[](const Call& call) {
        return map<Floats>(HardSigmoid{real(call, "alpha"), real(call, "beta")}, call.input(0));
      },
      "alpha*x + beta, limited to 0..1.")
      .attribute("alpha", 0.2)
      .attribute("beta", 0.5);
  add(
      ops, "HardSwish", "x",
      +[](const Call& call) { return map<Floats>(HardSwish{}, call.input(0)); },
      "x times (x/6 + 1/2, limited to 0..1).");
  add(
      ops, "Swish", "x",
      +[](const Call& call) { return map<Floats>(Swish{real(call, "alpha")}, call.input(0)); },
      "x*sigmoid(alpha*x).")
      .attribute("alpha", 1.0);
  add(ops, "Gelu", "x", gelu, "(x/2)*(1 + erf(x/sqrt(2))), or its approximation by tanh.")
      .attribute("approximate", "none");
  add(ops, "Shrink", "x", shrink, "0 if |x| <= lambd, else x moved towards 0 by the bias.")
      .attribute("bias", 0.0)
      .attribute("lambd", 0.5);
  const auto add_along = [&](const char* type, AlongAxis along, const char* callee,
                             const char* doc) {
    add(ops, type, "x", Normalised{along}, doc)
        .doc(
            "The axis is by default the last; before opset 13 it is 1, and all later ones join it.")
        .optional_attribute<int64_t>("axis")
        .uses(callee)
        .sample("float32[3,40]")
        .sample("float32[3,4,5] --opset=11");
  };
  add_along("Softmax", softmax, "softmax", "exp(x) over its sum along an axis.");
  add_along("LogSoftmax", log_softmax, "log_softmax", "the logarithm of Softmax.");
  add_along("Hardmax", hardmax, "ismax", "1 at the first greatest along an axis, and 0 elsewhere.");
}

}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_nn", "1.0", ops) {
  opdock::onnx::add_activations(ops);
  opdock::onnx::add_normalisation(ops);
  opdock::onnx::add_losses(ops);
}
