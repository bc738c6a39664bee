#include "common/formulas/activation.hpp"
#include "common/formulas/arithmetic.hpp"
#include "common/reductions/reductions.hpp"
#include "common/reductions/softmax.hpp"
#include "nn.hpp"

namespace opdock::nn {
namespace {

OPDOCK_PREPARING Value biasadd(const Call& call) {
  const Value x = call.input(0);
  const Value bias = along(call.input(1), x, {channel_axis(call, false)}, "the bias");
  return map<WideNumbers>(elementwise::Add{}, x, bias);
}

template <class Formula>
OPDOCK_PREPARING Value along_axis(const Call& call) {
  const Value x = call.input(0);
  return lines::apply<Formula>(call, x, {normalize_axis(call.iarg(0, -1), x.rank())}).as(x.dtype());
}

struct ThresholdedRelu {
  double threshold = 0;

  template <class T>
  T operator()(T x) const {
    return x > T(threshold) ? x : 0;
  }
};

struct SigmoidGradient {
  static constexpr int cost = 14;

  /// s(1 - s) would cancel for a large x, so it is taken at -|x|, where it is the same.
  template <class T>
  T operator()(T x, T gradient) const {
    const T s = math::sigmoid(-std::abs(x));
    return gradient * (s * (1 - s));
  }
};

OPDOCK_PREPARING Value softmax_gradient(const Call& call) {
  const Value x = call.input(0);
  const int64_t axis = normalize_axis(call.iarg(0, -1), x.rank());
  const Value s = lines::apply<Softmax>(call, x, {axis});
  const Value gradient = expect_shape(call.input(1), x.shape(), "the gradient");
  const auto weighted_sum = [&](const Value& terms) {
    return fold<Types<double>>(reductions::Dot{}, {s.as(DType::float64), terms.as(DType::float64)},
                               {axis}, true);
  };
  // Once rounded, s does not quite add up to 1, which a large gradient would magnify.
  const auto formula = [](double p, double g, double sum, double all) {
    return p * (g - (sum / all));
  };
  return map<double(double, double, double, double)>(
             formula, s, gradient, weighted_sum(gradient),
             weighted_sum(call.constant(1.0).broadcast(x.shape())))
      .as(x.dtype());
}

OPDOCK_PREPARING Value prelu(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 1, "the input");
  Shape shape = x.shape();
  shape[0] = 1;
  for (const int64_t axis : call.iargs()) shape[normalize_axis(axis, x.rank())] = 1;
  const Value alpha = call.input(1);
  require(alpha.size() == element_count(shape), "alpha must fill shape {}, but has {}", shape,
          alpha.shape());
  return map<Floats>(elementwise::LeakyRelu{}, x, alpha.reshape(shape));
}

OPDOCK_PREPARING Value crelu(const Call& call) {
  const Value x = expect_float(call.input(0), "the input");
  const int64_t channels = x.dim(-1);
  Shape shape = x.shape();
  shape.back() = checked_sum(channels, channels);
  const Value y = call.allocate(x.dtype(), shape);
  const auto side = [&](float sign) {
    return map<Floats>([=]<class T>(T v) { return elementwise::Relu{}(sign * v, T{0}); }, x);
  };
  y.slice(-1, 0, channels).assign(side(1));
  y.slice(-1, channels, channels).assign(side(-1));
  return y;
}

struct ClipBetween {
  static constexpr Algebra algebra = Algebra::clamp;
  template <class T>
  T operator()(T x, T low, T high) const {
    return elementwise::clamped(x, low, high);
  }
};

/// As in ND4J, float arguments come before inputs, and only an input's first element counts.
OPDOCK_PREPARING Value clipbyvalue(const Call& call) {
  if (call.params().empty() && call.input_count() > 1) {
    const Value x = call.input(0);
    const auto bound = [&](int64_t index) {
      require(call.input(index).size() > 0, "a bound must not be empty");
      // Floats stop at the ends of an integer type, where other integers would wrap.
      const Value given = call.input(index).view(0, {}, {});
      return (given.dtype() == x.dtype() ? given : given.as(DType::float64)).as(x.dtype());
    };
    return map<WideNumbers>(ClipBetween{}, x, bound(1), bound(2));
  }
  elementwise::ClipByValue clip{call.attribute<double>("low"), call.attribute<double>("high")};
  require(clip.lo <= clip.hi, "low must not be above high, but they are {} and {}", clip.lo,
          clip.hi);
  clip.prepare(call);
  return map<WideNumbers>(clip, call.input(0));
}

}  // namespace

OPDOCK_PREPARING void add_activations(Ops& ops) {
  ops.op("biasadd", biasadd)
      .alias("bias_add")
      .doc("x plus a bias along its last axis, or along axis 1 if the channels come first.")
      .attribute("channels_first", false)
      .sample("float32[2,3,4] float32[4]")
      .sample("int32[2,3,4] int32[3] --bargs=true");
  ops.op("softmax", along_axis<Softmax>)
      .doc("exp(x) over its sum along an axis.")
      .attribute("axis", -1)
      .sample("float32[3,40]")
      .sample("float32[3,40] --iargs=0");
  ops.op("log_softmax", along_axis<LogSoftmax>)
      .doc("The logarithm of softmax, with no underflow.")
      .attribute("axis", -1)
      .sample("float32[40,3]");
  using elementwise::Elu;
  ops.map<Elu, Floats>("elu").doc(Elu::doc).attribute("alpha", 1.0);
  ops.map<ThresholdedRelu, Floats>("thresholdedrelu")
      .doc("x if x > threshold, else 0.")
      .attribute("threshold", 0.0);
  ops.map<SigmoidGradient, Floats>("sigmoid_bp").doc("y times the derivative of sigmoid at x.");
  ops.op("softmax_bp", softmax_gradient)
      .doc("s*(y - sum(s*y)) along an axis, where s is the softmax of x.")
      .attribute("axis", -1)
      .sample("float32[3,40] float32[3,40]");
  ops.op("prelu", prelu)
      .doc("x if x >= 0, else alpha*x; input alpha repeats over axis 0 and the shared axes.")
      .params("shared_axes")
      .sample("float32[2,3,4] float32[3] --iargs=2");
  ops.op("crelu", crelu)
      .doc("max(x, 0) and max(-x, 0), joined along the last axis.")
      .sample("float32[2,3]");
  ops.op("clipbyvalue", clipbyvalue)
      .alias("ClipByValue")
      .doc("x limited to a range, whose ends may also be the first elements of two more inputs.")
      .optional_attribute<double>("low")
      .optional_attribute<double>("high")
      .sample("float32[3,7] float32[]=0.5 float32[]=1")
      .sample("float32[3,7] --params=0.5,1");
}

}  // namespace opdock::nn
