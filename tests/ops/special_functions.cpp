// Special functions over many orders of magnitude, against closed forms and identities.
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <numbers>
#include <opdock/opdock.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

/// A seeded source of arguments, which names them in any failure.
struct Trials {
  /// Spread evenly over the orders of magnitude. With 20 bits, small sums of them are exact.
  double between(double low, double high) {
    const double x = std::exp(std::lerp(std::log(low), std::log(high), engine() * 0x1p-32));
    return std::ldexp(std::round(std::ldexp(x, 19 - std::ilogb(x))), std::ilogb(x) - 19);
  }

  double whole(double low, double high) { return std::floor(between(low, high)); }

  template <class... Doubles>
  double at(const char* op, Doubles... arguments) {
    calls += fmt::format(" {}({})", op, fmt::join(std::array{double(arguments)...}, ", "));
    const std::vector<Tensor> inputs{Tensor::scalar(double(arguments))...};
    return default_registry().at(op).run(inputs)[0].template to_vector<double>()[0];
  }

  /// `scale` is the size of any terms that cancel.
  void expect(double got, double want, double scale = 0) {
    BOOST_TEST_CONTEXT(std::exchange(calls, ""))
    BOOST_TEST(close(Tensor::scalar(got), Tensor::scalar(want), 1e-10, (1e-10 * scale) + 1e-300));
  }

  static constexpr int count = 300;
  std::mt19937 engine{5};
  std::string calls;
};

/// The sum of factor/(q + k)^s for k from 0, where it converges fast. Neither part need be finite.
double series(long double log_factor, double s, double q) {
  long double sum = 0;
  for (int k = 0; k < 1 + (60 * (1 + (q / s))); ++k) sum += std::pow(1 + (k / (long double)q), -s);
  return double(sum * std::exp(log_factor - (s * std::log((long double)q))));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(special_functions, Trials)

BOOST_AUTO_TEST_CASE(lgamma_and_digamma_double_and_reflect) {
  using std::numbers::ln2, std::numbers::pi;
  for (int trial = 0; trial < count; ++trial) {
    const double x = between(1e-300, trial % 2 == 0 ? 1e300 : 1e9);
    const double half = at("lgamma", x);
    expect(half + at("lgamma", x + 0.5),
           ((1 - (2 * x)) * ln2) + (std::log(pi) / 2) + at("lgamma", 2 * x), 1 + std::abs(half));
    expect((at("digamma", x) + at("digamma", x + 0.5)) / 2, at("digamma", 2 * x) - ln2, 1);
    const double fraction = between(1e-4, 0.49);
    const double y = -whole(1, 1e5) - fraction;
    expect(at("digamma", y), at("digamma", 1 - y) + (pi / std::tan(pi * fraction)), 1);
    expect(at("lgamma", y), std::log(pi / std::sin(pi * fraction)) - at("lgamma", 1 - y), 1);
  }
}

BOOST_AUTO_TEST_CASE(polygamma_matches_its_series_and_its_recurrence) {
  for (int trial = 0; trial < count; ++trial) {
    const double n = whole(20, 3000);
    const double x = between(n / 50, n * 3);
    const double sign = std::fmod(n, 2) == 1 ? 1 : -1;
    expect(at("polygamma", n, x), sign * series(std::lgamma((long double)n + 1), n + 1, x));
    const double m = 1 + (2 * whole(0.1, 10));
    const double y = between(1e-9, 1e9);
    expect(at("polygamma", m, y),
           at("polygamma", m, y + 1) + (std::tgamma(m + 1) * std::pow(y, -m - 1)));
  }
}

BOOST_AUTO_TEST_CASE(zeta_matches_its_series_and_doubles) {
  for (int trial = 0; trial < count; ++trial) {
    const double large = between(20, trial % 2 == 0 ? 1e3 : 1e30);
    const double start = between(0.1, std::min(large, 1e12));
    expect(at("zeta", large, start), series(0, large, start));
    const double s = 1 + between(1e-9, 9);
    const double q = between(1e-9, 1e30);
    expect(at("zeta", s, q) + at("zeta", s, q + 0.5), std::exp2(s) * at("zeta", s, 2 * q));
  }
}

BOOST_AUTO_TEST_CASE(incomplete_gammas_match_their_closed_forms) {
  for (int trial = 0; trial < count; ++trial) {
    const double x = between(trial % 2 == 0 ? 1e-300 : 1e-3, 1e3);
    expect(at("igamma", 0.5, x), std::erf(std::sqrt(x)));
    expect(at("igammac", 0.5, x), std::erfc(std::sqrt(x)));
    const double tiny = between(1e-280, 1e-15);
    expect(at("igammac", tiny, x / 20), tiny * -std::expint(-x / 20));
    const double n = whole(1, 500);
    const long double mean = n * between(0.3, 3);
    long double poisson = 0;
    for (int k = 0; k < n; ++k)
      poisson += std::exp((k * std::log(mean)) - mean - std::lgamma(k + 1.0L));
    expect(at("igammac", n, mean), double(poisson));
    const double a = between(1e-20, 1e20);
    const double y = a + (between(1e-3, 30) * std::sqrt(a));
    expect(at("igamma", a, y) + at("igammac", a, y), 1);
  }
}

BOOST_AUTO_TEST_CASE(betainc_matches_its_closed_forms_and_its_recurrence) {
  for (int trial = 0; trial < count; ++trial) {
    const double b = between(1e-20, 1e20);
    const double x = std::min(between(1e-3, 30) / b, between(1e-9, 1));
    expect(at("betainc", 1, b, x), -std::expm1(b * std::log1p(-x)));
    expect(at("betainc", b, 1, 1 - x), std::pow(1 - x, b));
    expect(at("betainc", 0.5, 0.5, x), 2 * std::asin(std::sqrt(x)) / std::numbers::pi);
    const double p = between(1e-3, 1e8);
    const double q = between(1e-3, 1e8);
    const double at_mean = 1 - (1 - ((p + 1) / (p + q + 2)));  // So that its complement is exact.
    expect(at("betainc", p, q, at_mean) + at("betainc", q, p, 1 - at_mean), 1);
    expect(at("betainc", p + 1, q + 1, at_mean),
           (at_mean * at("betainc", p, q + 1, at_mean)) +
               ((1 - at_mean) * at("betainc", p + 1, q, at_mean)));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
