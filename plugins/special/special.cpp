// The gamma, beta and zeta functions, all computed in float64, in bounded time for any argument.
#include <cmath>
#include <opdock/plugin.hpp>
#include <unsupported/Eigen/SpecialFunctions>

#include "common/incomplete_gamma.hpp"

namespace opdock::special {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

double log_gamma(double x) {
  int sign = 0;  // std::lgamma would race on a global one.
  return lgamma_r(x, &sign);
}

double digamma(double x) { return Eigen::numext::digamma(x); }

double zeta(double x, double q) {
  if (std::isnan(x) || std::isnan(q) || x < 1) return nan;
  if (x == 1) return infinity;
  if (q == infinity) return 0;
  if (x == infinity) return q > 0 ? std::pow(q, -x) : nan;
  if (q > 0) return Eigen::numext::zeta(x, q);
  if (q == std::floor(q)) return std::fmod(x, 2) == 0 ? infinity : nan;
  if (x != std::floor(x)) return nan;
  // Eigen would add the terms below zero one by one, but they are a difference of two more zetas.
  const double above = q - std::floor(q);
  const double below = std::ceil(q) - q;
  return Eigen::numext::zeta(x, above) +
         (std::pow(-1, x) * (Eigen::numext::zeta(x, below) - Eigen::numext::zeta(x, 1 - q)));
}

double polygamma(double n, double x) {
  if (n < 0 || n != std::floor(n)) return nan;
  if (n == 0) return digamma(x);
  return -std::pow(-1, n) * std::tgamma(n + 1) * zeta(n + 1, x);
}

/// Lugannani and Rice's saddlepoint formula, whose error falls as min(a, b)^-1.5.
double betainc_of_large(double a, double b, double x) {
  const double p = 1 / (1 + (b / a));
  const double q = 1 / (1 + (a / b));
  const auto gap = [](double t) { return t - std::log1p(t); };
  const double w =
      std::copysign(std::sqrt(2 * ((a * gap((x - p) / p)) + (b * gap((p - x) / q)))), x - p);
  const double spread = std::sqrt(a * q);
  const double u = (x - p) / p / q * spread;
  const double skew = std::abs(u) < 1e-2 ? (q - p) / (3 * spread) : (1 / w) - (1 / u);
  const double density = std::exp(-w * w / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return (std::erfc(-w / std::numbers::sqrt2) / 2) + (density * skew);
}

double betainc(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1 && std::isfinite(a + b))) return nan;
  // Eigen's continued fraction stops after 300 steps, which are too few beyond this.
  if (std::min(a, b) > 1e5 && x > 0 && x < 1) return betainc_of_large(a, b, x);
  return Eigen::numext::betainc(a, b, x);
}

/// A function of doubles as a functor.
template <auto Function>
struct InDouble;

template <class... Arguments, double (*Function)(Arguments...)>
struct InDouble<Function> {
  static constexpr int cost = 500;

  [[gnu::noinline]] double operator()(Arguments... arguments) const {
    return Function(arguments...);
  }
};

/// An op of `Arity` inputs that broadcast together. Integers alone give float32.
template <class Functor, size_t Arity>
Value in_double(const Call& call) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    DType type = DType::float32;
    for (size_t input = Arity; input-- > 0;)
      if (is_float(call.input(input).dtype())) type = call.input(input).dtype();
    return map<Types<double>>(Functor{}, call.input(I).as(DType::float64)...).as(type);
  }(std::make_index_sequence<Arity>{});
}

void add_ops(Ops& ops) {
  ops.op("lgamma", in_double<InDouble<log_gamma>, 1>).doc("ln |gamma(x)|.");
  ops.op("digamma", in_double<InDouble<digamma>, 1>).doc("The derivative of lgamma; NaN at poles.");
  ops.op("polygamma", in_double<InDouble<polygamma>, 2>)
      .doc("Derivative n of digamma at x, for inputs (n, x).")
      .sample("float32[4]=0,1,2,5 float32[3,4]");
  ops.op("zeta", in_double<InDouble<zeta>, 2>)
      .doc("Hurwitz's zeta function, the sum of (k + q)^-x from k = 0, for inputs (x, q).")
      .sample("float32[3]=1.5,2,7 float32[4,3]");
  ops.op("igamma", in_double<elementwise::Igamma, 2>)
      .doc("The regularised lower incomplete gamma function, for inputs (a, x).");
  ops.op("igammac", in_double<elementwise::Igammac, 2>)
      .doc("The regularised upper incomplete gamma function, for inputs (a, x).");
  ops.op("betainc", in_double<InDouble<betainc>, 3>)
      .doc("The regularised incomplete beta function, for inputs (a, b, x).")
      .sample("float32[2,3] float32[2,3] float32[3]=0.1,0.5,0.95");
}

}  // namespace
}  // namespace opdock::special

OPDOCK_PLUGIN("special", "1.0", ops) { opdock::special::add_ops(ops); }
