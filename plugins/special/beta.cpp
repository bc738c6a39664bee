// The gamma and beta functions, from Boost.Math. Eigen's betainc stops short of converging.
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <cmath>
#include <numbers>

#include "common/formulas/incomplete_gamma.hpp"
#include "functions.hpp"

namespace opdock::special {
namespace {

namespace policies = boost::math::policies;

using InDouble = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>>;

/// Lugannani and Rice's saddlepoint formula, whose error falls as min(a, b)^-1.5.
double betainc_of_large(double a, double b, double x) {
  const double p = 1 / (1 + (b / a));
  const double q = 1 / (1 + (a / b));
  // (a + b)(x - p), which keeps its digits even where p is all but 1.
  const double excess = (x * b) - ((1 - x) * a);
  const double deviance = (a * elementwise::log_shortfall(std::max(excess / a, -1.0))) +
                          (b * elementwise::log_shortfall(std::max(-excess / b, -1.0)));
  const double w = std::copysign(std::sqrt(2 * deviance), excess);
  const double spread = std::sqrt(a * q);
  const double u = excess / spread;
  const double skew = std::abs(u) < 1e-2 ? (q - p) / (3 * spread) : (1 / w) - (1 / u);
  const double density = std::exp(-w * w / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return (std::erfc(-w / std::numbers::sqrt2) / 2) + (density * skew);
}

}  // namespace

double log_gamma(double x) {
  int sign = 0;  // std::lgamma would race on a global one.
  return lgamma_r(x, &sign);
}

double digamma(double x) {
  if (!std::isfinite(x)) return x > 0 ? x : nan;
  if (x > 0) return boost::math::digamma(x, InDouble{});
  // Boost's reflection rounds x first, which loses digits near a pole.
  const double from_pole = x - std::rint(x);
  if (from_pole == 0) return nan;
  return digamma(1 - x) - (std::numbers::pi / std::tan(std::numbers::pi * from_pole));
}

double betainc(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1 && std::isfinite(a + b))) return nan;
  // The steps of Boost's continued fraction grow with the root of the smaller shape.
  if (std::min(a, b) > 1e7 && x > 0 && x < 1) return betainc_of_large(a, b, x);
  // Boost underflows for tiny shapes, where all the mass lies at the two ends.
  if (a + b < 1e-20 && x > 0 && x < 1) return b / (a + b);
  // It also underflows in a * b. The result is proportional to so small a b.
  if (b < 1e-200 && x > 0 && x < 1) return b * 1e200 * betainc(a, 1e-200, x);
  // Boost overflows for a huge b, where the distribution is a gamma one to the last digit.
  if (b > 1e40) return elementwise::incomplete_gamma(a, -b * std::log1p(-x)).lower;
  // In float64, Boost loses a digit for each one that the shapes have.
  if (std::min(a, b) > 1e4) return double(boost::math::ibeta<long double>(a, b, x, InDouble{}));
  return boost::math::ibeta(a, b, x, InDouble{});
}

}  // namespace opdock::special
