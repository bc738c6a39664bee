// The regularized incomplete gamma functions.
#pragma once

#include <opdock/sdk/map.hpp>
#include <opdock/sdk/math.hpp>

namespace opdock::elementwise {

/// P(a, x) and Q(a, x) = 1 - P(a, x).
struct GammaTails {
  double lower, upper;
};

/// t - ln(1 + t), which near 0 would cancel.
inline double log_shortfall(double t) {
  if (!(std::abs(t) < 0.01)) return t - std::log1p(t);
  return t * t *
         math::polynomial(-t, 1.0 / 2, 1.0 / 3, 1.0 / 4, 1.0 / 5, 1.0 / 6, 1.0 / 7, 1.0 / 8,
                          1.0 / 9);
}

/// x/a - 1 - ln(x/a), which is how far x lies from the peak of the density, for each unit of a.
inline double gamma_deviance(double a, double x) {
  const double excess = (x - a) / a;
  return excess > -0.5 ? log_shortfall(excess) : excess - std::log(x / a);
}

/// x^a * e^-x / Gamma(a + 1). For a large a, Stirling's series avoids the cancellation of logs.
inline double gamma_leading_term(double a, double x) {
  if (a < 20) return std::exp((a * std::log(x)) - x) / std::tgamma(a + 1);
  const double stirling =
      math::polynomial(1 / (a * a), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / a;
  return std::exp((-a * gamma_deviance(a, x)) - stirling) / std::sqrt(2 * std::numbers::pi * a);
}

/// Temme's uniform expansion, for an a so large that the iterations would take too long.
inline GammaTails gamma_by_expansion(double a, double x) {
  const double deviance = gamma_deviance(a, x);
  if (a * deviance > 750) return x < a ? GammaTails{0, 1} : GammaTails{1, 0};
  const double eta = std::copysign(std::sqrt(2 * deviance), x - a);
  const double c0 = math::polynomial(eta, -1.0 / 3, 1.0 / 12, -2.0 / 135, 1.0 / 864, 1.0 / 2835,
                                     -139.0 / 777600, 1.0 / 25515);
  const double c1 = math::polynomial(eta, -1.0 / 540, -1.0 / 288, 1.0 / 378, -77.0 / 77760);
  const double skew =
      std::exp(-a * deviance) / std::sqrt(2 * std::numbers::pi * a) * (c0 + (c1 / a));
  const double z = eta * std::sqrt(a / 2);
  return {(std::erfc(-z) / 2) - skew, (std::erfc(z) / 2) + skew};
}

/// P by its power series, for x < a + 1.
inline double gamma_by_series(double a, double x) {
  double term = 1;
  double sum = 1;
  for (int n = 1; term > sum * 0x1p-56; ++n) {
    term *= x / (a + n);
    sum += term;
  }
  return sum * gamma_leading_term(a, x);
}

/// Q for x < a + 1 and an a so small that 1 - P would cancel.
inline double gamma_upper_of_small(double a, double x) {
  const double log_gamma_above =
      a * math::polynomial(a, -std::numbers::egamma, 0.8224670334241132, -0.40068563438653143,
                           0.27058080842778454, -0.20738555102867398);
  const double log_first = (a * std::log(x)) - log_gamma_above;
  double power = 1;
  double sum = 0;
  for (int n = 1; n < 20; ++n) {
    power *= -x / n;
    sum += power / (a + n);
  }
  return -std::expm1(log_first) - (std::exp(log_first) * a * sum);
}

/// Q by Legendre's continued fraction, evaluated as Lentz does, for x >= a + 1.
inline double gamma_by_fraction(double a, double x) {
  double b = x + 1 - a;
  double c = HUGE_VAL;
  double d = 1 / b;
  double fraction = d;
  for (int n = 1; n < 10000; ++n) {
    const double numerator = n * (a - n);
    b += 2;
    c = b + (numerator / c);
    d = 1 / (b + (numerator * d));
    fraction *= c * d;
    if (std::abs((c * d) - 1) <= 0x1p-52) break;
  }
  return a * fraction * gamma_leading_term(a, x);
}

/// Both tails of the gamma distribution of shape a at x. NaN unless a > 0 and x >= 0.
[[gnu::noinline]] inline GammaTails incomplete_gamma(double a, double x) {
  if (!(a > 0 && x >= 0) || (std::isinf(a) && std::isinf(x))) return {NAN, NAN};
  if (x == 0 || std::isinf(a)) return {0, 1};
  if (std::isinf(x)) return {1, 0};
  if (a > 1e5) return gamma_by_expansion(a, x);
  if (x < a + 1) {
    const double lower = std::fmin(gamma_by_series(a, x), 1);
    return {lower, a < 1e-3 ? gamma_upper_of_small(a, x) : 1 - lower};
  }
  const double upper = gamma_by_fraction(a, x);
  return {1 - upper, upper};
}

struct Igamma {
  using Takes = Floats;
  static constexpr auto doc = "P(x, y), the regularized lower incomplete gamma function.";
  static constexpr int cost = 3000;
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(incomplete_gamma(x, y).lower);
  }
};

struct Igammac : Igamma {
  static constexpr auto doc = "1 - P(x, y), the regularized upper incomplete gamma function.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(incomplete_gamma(x, y).upper);
  }
};

}  // namespace opdock::elementwise
