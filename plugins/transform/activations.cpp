// Activations and their derivatives, in forms that neither overflow nor cancel in the tails.
#include "common/formulas/activation.hpp"
#include "common/formulas/float_format.hpp"
#include "common/formulas/numbers.hpp"
#include "strict.hpp"

namespace opdock::elementwise {
namespace {

using math::sigmoid;

template <class T>
T cubed(T x) {
  return x * x * x;
}

double sigmoid_derivative(double x) {
  const double decayed = math::exp(-std::abs(x));
  return decayed / std::fma(decayed, 2 + decayed, 1.0);
}

double tanh_derivative(double x) { return 4 * sigmoid_derivative(2 * x); }

/// For derivatives, whose roundings add up in float, and whose terms may cancel near a root.
template <class Function>
auto in_double(Function function) {
  return costing<48>([function]<class T>(T x) { return static_cast<T>(function(double{x})); });
}

double swish_derivative(double x) { return sigmoid(x) + (x * sigmoid_derivative(x)); }

template <class T>
constexpr T gelu_slope = 1.702;

// ND4J cubes the constants along with x, unlike the published form. (1 + tanh(t))/2 is sig(2*t).
template <class T>
T precise_gelu(T x) {
  constexpr T root_of_two_over_pi = 0.7978845608028654;
  return x * sigmoid(2 * root_of_two_over_pi * (x + cubed(T(0.044715) * x)));
}

double precise_gelu_derivative(double x) {
  const double t = (0.797885 * x) + cubed(0.0356774 * x);
  return sigmoid(2 * t) + (((0.398942 * x) + cubed(0.0535161 * x)) * tanh_derivative(t));
}

// With e = exp(x) and n = e*(e + 2), tanh(softplus(x)) is n/(n + 2). From 40 up, that is 1.
template <class T>
T mish(T x) {
  const T e = math::exp(x);
  const T n = e * (e + 2);
  return x > 40 ? x : x * (n / (n + 2));
}

double mish_derivative(double x) {
  const double e = math::exp(x);
  const double rise = math::polynomial(e, 4 * (x + 1), (4 * x) + 6, 4.0, 1.0);
  return x > 40 ? 1 : e * rise / math::polynomial(e, 4.0, 8.0, 8.0, 4.0, 1.0);
}

/// The terms of 1.7159*tanh(2*x/3), approximated as 1.7159*(1 - 1/(1 + rise)).
template <class T>
struct RationalTanh {
  explicit RationalTanh(T x)
      : t(std::abs(x * T(2.0 / 3))), rise(t * (1 + t + (quartic * cubed(t)))) {}

  T magnitude() const { return std::isinf(rise) ? height : height * (rise / (1 + rise)); }
  T derivative() const {
    const T slope = height * T(2.0 / 3) * (1 + (2 * t) + (4 * quartic * cubed(t)));
    return std::isinf(rise) ? 0 : slope / (1 + rise) / (1 + rise);
  }

  static constexpr T height = 1.7159;
  static constexpr T quartic = 1.41645;
  T t, rise;
};

template <class T>
constexpr T selu_scale = 1.0507009873554805;
template <class T>
constexpr T selu_alpha = 1.6732632423543772;

struct HardTanh {
  using Takes = Floats;
  static constexpr auto doc = "x limited to -1..1.";
  static constexpr Algebra algebra = Algebra::clamp;
  auto operator()(auto x) const { return clamped(x, -1, 1); }
};

struct Stabilize {
  double k = 1;

  using Takes = Floats;
  static constexpr auto doc = "c/k if x*k > c, else -c/k if x*k < -c, else x; c is 3.79297773665.";
  static constexpr FloatAttribute attributes[] = {{"k", 1}};
  template <class T>
  T operator()(T x) const {
    constexpr T cutoff = 3.79297773665;
    const T scaled = x * convert<T>(k);
    return std::abs(scaled) > cutoff ? std::copysign(cutoff, scaled) / convert<T>(k) : x;
  }
};

/// Not a clamp: the result can lie outside the range, as in ND4J.
class SetRange {
 public:
  using Takes = Floats;
  static constexpr auto doc =
      "x if it is within lo..hi; else floor(sig(x)) for the range 0..1, or floor(x*(hi - lo)) + "
      "lo.";
  static constexpr FloatAttribute attributes[] = {{"lo", 0}, {"hi", 1}};

  void prepare(const Call& call) {
    lo_ = as_element(call, call.param(0, 0));
    hi_ = as_element(call, call.param(1, 1));
    saturation_ = float_format(call.input(0).dtype()).digits * std::numbers::ln2;
  }

  template <class T>
  T operator()(T x) const {
    const T lo = convert<T>(lo_);
    const T hi = convert<T>(hi_);
    const T step = x >= convert<T>(saturation_) ? 1 : 0;
    const T outside = lo == 0 && hi == 1 ? step : std::floor(x * (hi - lo)) + lo;
    return x < lo || x > hi ? outside : x;
  }

 private:
  double lo_ = 0;
  double hi_ = 1;
  double saturation_ = 0;  // Where the sigmoid rounds to 1 in the input's type.
};

void add_sigmoids(const Family& strict) {
  strict.add<Floats>(26, "sigmoid", "sig(x) = 1/(1 + exp(-x)).",
                     costing<12>([](auto x) { return sigmoid(x); }));
  strict.add<Floats>(6, "sigmoid_derivative", "sig(x)*(1 - sig(x)).",
                     in_double([](double x) { return sigmoid_derivative(x); }));
  strict.add<Floats>(49, "log_sigmoid", "ln(sig(x)).",
                     costing<28>([](auto x) { return -softplus(-x); }));
  strict.add<Floats>(17, "log_sigmoid_derivative", "sig(-x).",
                     costing<12>([](auto x) { return sigmoid(-x); }));
  strict.add<Floats>(36, "hard_sigmoid", "0.2*x + 0.5, limited to 0..1.",
                     [](auto x) { return hard_sigmoid(x); });
  strict.add<Floats>(10, "hard_sigmoid_derivative", "0 if |x| > 2.5, else 0.2.",
                     []<class T>(T x) { return std::abs(x) > T(2.5) ? 0 : T(0.2); });
  strict.add<Floats>(18, "special_derivative", "x*(1 - x).", [](auto x) { return x * (1 - x); });
  strict.add<Floats>(34, "softsign", "x/(1 + |x|).",
                     costing<4>([](auto x) { return softsign(x); }));
  strict.add<Floats>(7, "softsign_derivative", "1/(1 + |x|)^2.",
                     costing<4>([](auto x) { return 1 / (1 + std::abs(x)) / (1 + std::abs(x)); }));
}

void add_tanhs(const Family& strict) {
  strict.add<ScaledTanh>(2, "scaled_tanh");
  strict.add<Floats>(4, "tanh_derivative", "1 - tanh(x)^2.",
                     in_double([](double x) { return tanh_derivative(x); }));
  strict.add<HardTanh>(33, "hard_tanh");
  strict.add<Floats>(5, "hard_tanh_derivative", "1 if -1 <= x <= 1, else 0.",
                     []<class T>(T x) { return std::abs(x) <= 1 ? T{1} : 0; });
  strict.add<Floats>(
      37, "rational_tanh", "A rational approximation to 1.7159*tanh(2*x/3).",
      costing<8>([](auto x) { return std::copysign(RationalTanh(x).magnitude(), x); }));
  strict.add<Floats>(11, "rational_tanh_derivative", "The derivative of rational_tanh.",
                     costing<12>([](auto x) { return RationalTanh(x).derivative(); }));
  strict.add<Floats>(38, "rectified_tanh", "0 if x < 0, else tanh(x).",
                     costing<12>([](auto x) { return x < 0 ? 0 : math::tanh(x); }));
  strict.add<Floats>(12, "rectified_tanh_derivative", "1 - tanh(x)^2 if x > 0, else 0.",
                     in_double([](double x) { return x > 0 ? tanh_derivative(x) : 0; }));
}

void add_rectifiers(const Family& strict) {
  strict.add<Floats>(28, "softplus", "ln(1 + exp(x)).",
                     costing<28>([](auto x) { return softplus(x); }));
  strict.add<Elu>(35, "elu");
  strict.add<Floats>(
      42, "selu", "1.0507*elu(x), with alpha = 1.6733.",
      costing<12>([]<class T>(T x) { return selu_scale<T> * elu(x, selu_alpha<T>); }));
  strict.add<Floats>(9, "selu_derivative", "The derivative of selu, from the left at 0.",
                     costing<12>([]<class T>(T x) {
                       return x > 0 ? selu_scale<T> : selu_scale<T> * selu_alpha<T> * math::exp(x);
                     }));
  strict.add<Floats>(43, "swish", "x*sig(x).", costing<12>([](auto x) { return x * sigmoid(x); }));
  strict.add<Floats>(13, "swish_derivative", "The derivative of swish.",
                     in_double([](double x) { return swish_derivative(x); }));
  strict.add<Floats>(53, "gelu", "x*sig(1.702*x), not the erf form.",
                     costing<14>([]<class T>(T x) { return x * sigmoid(gelu_slope<T> * x); }));
  strict.add<Floats>(54, "gelu_derivative", "The derivative of gelu.",
                     in_double([](double x) { return swish_derivative(gelu_slope<double> * x); }));
  strict.add<Floats>(55, "precise_gelu", "(x/2)*(1 + tanh(sqrt(2/pi)*(x + (0.044715*x)^3))).",
                     costing<16>([](auto x) { return precise_gelu(x); }));
  strict.add<Floats>(56, "precise_gelu_derivative", "Close to the derivative of precise_gelu.",
                     in_double([](double x) { return precise_gelu_derivative(x); }));
  strict.add<Floats>(57, "mish", "x*tanh(softplus(x)).",
                     costing<14>([](auto x) { return mish(x); }));
  strict.add<Floats>(58, "mish_derivative", "The derivative of mish.",
                     in_double([](double x) { return mish_derivative(x); }));
}

}  // namespace

void add_activations(const Family& strict) {
  add_sigmoids(strict);
  add_tanhs(strict);
  add_rectifiers(strict);
  strict.add<Affine>(3, "affine");
  strict.add<Stabilize>(19, "stabilize");
  strict.add<Floats>(20, "stabilize_fp16", "2^-14 if x <= 0, else x.",
                     []<class T>(T x) { return x <= 0 ? T(0x1p-14) : x; });
  strict.add<Floats>(21, "cube_derivative", "3*x^2.", [](auto x) { return 3 * x * x; });
  strict.add<SetRange>(25, "set_range");
}

}  // namespace opdock::elementwise
