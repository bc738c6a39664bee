// Hurwitz's zeta function, and the derivatives of digamma, which are multiples of it.
#include <cmath>

#include "functions.hpp"

namespace opdock::special {
namespace {

/// zeta(s, q) over its first term: the sum of (1 + k/q)^-s, for s > 1 and q > 0. The terms are
/// added until they vanish, or until Euler and Maclaurin's formula can give the rest.
double relative_zeta(double s, double q) {
  // The Bernoulli numbers B(2j), each over (2j)!.
  constexpr double coefficients[] = {1.0 / 12,
                                     -1.0 / 720,
                                     1.0 / 30240,
                                     -1.0 / 1209600,
                                     1.0 / 47900160,
                                     -691.0 / 1307674368000,
                                     1.0 / 74724249600,
                                     -3617.0 / 10670622842880000.0,
                                     43867.0 / 5109094217170944000.0,
                                     -174611.0 / 802857662698291200000.0};
  double sum = 0;
  double term = 1;
  int k = 0;
  for (; q + k < s + 20; term = std::exp(-s * std::log1p(++k / q))) {
    if (term * (1 + ((q + k) / (s - 1))) < 0x1p-56 * sum) return sum;
    sum += term;
  }
  const double start = q + k;
  double rest = 0.5;
  double rising = s / start;
  for (int j = 1; const double coefficient : coefficients) {
    rest += coefficient * rising;
    rising *= (s + j) / start * ((s + j + 1) / start);
    j += 2;
  }
  return sum + (term * (rest + (start / (s - 1))));
}

/// e^log_factor * zeta(s, q), for q > 0. It is finite whenever the product is.
double scaled_zeta(double log_factor, double s, double q) {
  const double sum = relative_zeta(s, q);
  const double first = std::pow(q, -s);
  const double plain = std::exp(log_factor) * first * sum;
  if (std::isnormal(first) && std::isnormal(plain)) return plain;
  const double log_sum = std::isinf(sum) ? std::log(q) - std::log(s - 1) : std::log(sum);
  return std::exp(log_factor - (s * std::log(q)) + log_sum);
}

/// The same for any q.
double scaled_zeta_anywhere(double log_factor, double s, double q) {
  if (q == infinity) return 0;
  if (q > 0) return scaled_zeta(log_factor, s, q);
  const bool is_even = std::fmod(s, 2) == 0;
  if (q == std::floor(q)) return is_even ? infinity : nan;
  if (s != std::floor(s)) return nan;
  // The terms below zero are a difference of two more zetas.
  const double above = q - std::floor(q);
  const double below = std::ceil(q) - q;
  const double beyond = scaled_zeta(log_factor, s, 1 - q);
  if (!is_even && above == below) return beyond;  // The other two cancel.
  const double positive = scaled_zeta(log_factor, s, above);
  const double negative = scaled_zeta(log_factor, s, below);
  if (std::isinf(std::max(positive, negative)))
    return is_even || above < below ? infinity : -infinity;
  return is_even ? positive + (negative - beyond) : (positive - negative) + beyond;
}

}  // namespace

double zeta(double x, double q) {
  if (std::isnan(x) || std::isnan(q) || x < 1) return nan;
  if (x == 1) return infinity;
  if (x == infinity) return q > 0 ? std::pow(q, -x) : nan;
  return scaled_zeta_anywhere(0, x, q);
}

double polygamma(double n, double x) {
  if (n < 0 || n != std::floor(n) || std::isinf(n) || std::isnan(x)) return nan;
  if (n == 0) return digamma(x);
  const double size = scaled_zeta_anywhere(log_gamma(n + 1), n + 1, x);
  return std::fmod(n, 2) == 0 ? -size : size;
}

}  // namespace opdock::special
