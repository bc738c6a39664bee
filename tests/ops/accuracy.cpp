// The floating-point functions against long double libm, on seeded samples of every magnitude.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <opdock/registry.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

using Real = long double;
using FloatTypes = std::tuple<float, double>;
constexpr int sample_count = 20000;

struct Function {
  const char* op;
  Real (*exact)(Real);
  double ulps = 3.5;
};

Real sig(Real x) { return 1 / (1 + std::exp(-x)); }
Real softplus(Real x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); }
Real sech_squared(Real x) { return 4 * sig(2 * x) * sig(-2 * x); }
Real swish_derivative(Real x) { return sig(x) * (1 + (x * sig(-x))); }

const Function elementary[] = {
    {"transform_strict/exp", expl, 2.5},
    {"transform_strict/expm1", expm1l, 2.5},
    {"transform_strict/log", logl, 1.5},
    {"transform_strict/log1p", log1pl, 2},
    {"transform_strict/tanh", tanhl, 3},
    {"transform_strict/sigmoid", sig, 3},
    {"transform_strict/erf", erfl},
    {"transform_strict/erfc", erfcl},
    {"transform_strict/sin", sinl},
    {"transform_strict/cos", cosl},
    {"transform_strict/tan", tanl},
    {"transform_strict/asin", asinl},
    {"transform_strict/acos", acosl},
    {"transform_strict/atan", atanl},
    {"transform_strict/sinh", sinhl},
    {"transform_strict/cosh", coshl},
    {"transform_strict/asinh", asinhl},
    {"transform_strict/acosh", acoshl},
    {"transform_strict/atanh", atanhl},
    {"transform_strict/rint", rintl, 0},
    {"transform_same/round", roundl, 0},
    {"transform_same/floor", floorl, 0},
    {"transform_same/ceil", ceill, 0},
    {"transform_float/sqrt", sqrtl, 0.5},
    {"transform_float/rsqrt", [](Real x) { return 1 / std::sqrt(x); }, 1.5},
};

const Function composite[] = {
    {"transform_strict/softplus", softplus},
    {"transform_strict/log_sigmoid", [](Real x) { return -softplus(-x); }},
    {"transform_strict/sigmoid_derivative", [](Real x) { return sig(x) * sig(-x); }},
    {"transform_strict/tanh_derivative", sech_squared},
    {"transform_strict/elu", [](Real x) { return x >= 0 ? x : std::expm1(x); }},
    {"transform_strict/swish", [](Real x) { return x * sig(x); }},
    {"transform_strict/swish_derivative", swish_derivative},
    {"transform_strict/gelu", [](Real x) { return x * sig(1.702L * x); }},
    {"transform_strict/gelu_derivative", [](Real x) { return swish_derivative(1.702L * x); }},
    {"transform_strict/precise_gelu",
     [](Real x) { return x * sig(std::sqrt(8 / M_PIl) * (x + std::pow(0.044715L * x, 3))); }},
    {"transform_strict/mish", [](Real x) { return x * std::tanh(softplus(x)); }},
    {"transform_strict/mish_derivative",
     [](Real x) { return std::tanh(softplus(x)) + (x * sech_squared(softplus(x)) * sig(x)); }},
    {"transform_strict/asinh_derivative", [](Real x) { return 1 / std::hypot(x, 1); }},
};

/// Special values, then in turn any bit pattern, any magnitude near 1, and the ranges where results
/// saturate or overflow.
template <class T>
std::vector<T> samples(uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  std::vector<T> values;
  for (const T special : {T{0}, T(0.5), T{1}, T{2}, T{3}, T(M_PI_2), T(M_PI), Limits::denorm_min(),
                          Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()})
    values.insert(values.end(), {special, -special});
  std::mt19937_64 bits(seed);
  std::uniform_real_distribution<T> unit(-1, 1);
  const T exp_range = -std::log(Limits::denorm_min()) + 2;
  while (values.size() < sample_count) {
    const int exponent = static_cast<int>(bits() % 48) - 24;
    values.insert(values.end(),
                  {std::bit_cast<T>(static_cast<Bits>(bits())), std::ldexp(unit(bits), exponent),
                   6 * unit(bits), exp_range * unit(bits)});
  }
  return values;
}

/// The error beyond `slack`, in units in the last place. NaN and infinity must match exactly.
template <class T>
double ulps(T got, Real want, Real slack = 0) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(want) || std::isnan(got))
    return std::isnan(want) == std::isnan(got) ? 0 : HUGE_VAL;
  if (std::isinf(static_cast<T>(want))) return got == static_cast<T>(want) ? 0 : HUGE_VAL;
  const int exponent = std::max(std::ilogb(want), Limits::min_exponent - 1);
  return static_cast<double>(
      std::ldexp(std::abs(got - want) - slack, Limits::digits - 1 - exponent));
}

/// Whether the op comes within `bound` ULP of `want`, give or take `slack` if there is any.
template <class T>
Verdict within(double bound, const char* op, const std::vector<std::vector<T>>& inputs,
               const std::vector<Real>& want, const std::vector<Real>& slack = {}) {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const std::vector<T>& input : inputs) tensors.push_back(Tensor::of(input));
  const std::vector<T> got = default_registry().at(op).run(tensors).at(0).to_vector<T>();
  for (size_t i = 0; i < want.size(); ++i) {
    const double error = ulps(got.at(i), want[i], slack.empty() ? 0 : slack[i]);
    if (error > bound)
      return failed(fmt::format("{} is {} ULP off at x = {}, y = {}: {} for {}", op, error,
                                inputs.front()[i], inputs.back()[i], got[i], want[i]));
  }
  return passed();
}

template <class T>
void check_powers(const std::vector<T>& x, const std::vector<T>& y) {
  std::vector<Real> want(x.size());
  for (size_t i = 0; i < x.size(); ++i) want[i] = std::pow(Real{x[i]}, Real{y[i]});
  for_each_isa([&] { BOOST_TEST(within<T>(2, "pairwise/pow", {x, y}, want)); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(accuracy)

BOOST_AUTO_TEST_CASE_TEMPLATE(elementary_functions_keep_their_bounds, T, FloatTypes) {
  const std::vector<T> x = samples<T>(1);
  for (const Function& function : elementary) {
    std::vector<Real> want(x.size());
    std::ranges::transform(x, want.begin(), function.exact);
    for_each_isa([&] { BOOST_TEST(within<T>(function.ulps, function.op, {x}, want)); });
  }
}

// A composite rounds its inner argument, so it is also allowed what moving x by 2 ULP would change,
// and to scale up a subnormal term.
BOOST_AUTO_TEST_CASE_TEMPLATE(composites_stay_accurate_in_their_tails, T, FloatTypes) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x = samples<T>(2);
  std::erase_if(x, [](T value) { return std::abs(value) > 1e9; });
  for (const Function& function : composite) {
    std::vector<Real> want;
    std::vector<Real> slack;
    for (const T value : x) {
      want.push_back(function.exact(value));
      const Real moved = function.exact(value * (1 + (Real{2} * Limits::epsilon())));
      slack.push_back(std::abs(moved - want.back()) + (Real{1024} * Limits::denorm_min()));
    }
    for_each_isa([&] { BOOST_TEST(within<T>(function.ulps, function.op, {x}, want, slack)); });
  }
}

BOOST_AUTO_TEST_CASE(float32_derivatives_need_no_allowance) {
  std::vector<float> x = samples<float>(9);
  std::erase_if(x, [](float value) { return std::abs(value) > 1e9; });
  for (const Function& function : composite) {
    if (!std::string_view(function.op).ends_with("_derivative")) continue;
    std::vector<Real> want(x.size());
    std::ranges::transform(x, want.begin(), function.exact);
    for_each_isa([&] { BOOST_TEST(within<float>(function.ulps, function.op, {x}, want)); });
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(pow_stays_within_two_ulp, T, FloatTypes) {
  const std::vector<T> x = samples<T>(3);
  std::vector<T> y = samples<T>(4);
  std::shuffle(y.begin(), y.end(), std::mt19937(5));
  check_powers(x, y);
  for (const T exponent : {0.0, 0.5, 1.0, 2.0, 3.0, 7.5, -0.5, -1.5, -7.0, -63.3})
    check_powers(x, std::vector<T>(x.size(), exponent));

  // Where a large power of a number near 1 magnifies the error of its logarithm.
  const auto uniform = [](uint64_t seed, double low, double high) {
    return random_tensor(dtype_of<T>(), {sample_count}, seed, low, high).template to_vector<T>();
  };
  check_powers(uniform(6, 0.3, 3), uniform(7, -70, 70));
}

// pow has loops for whole blocks of one exponent, which must not show in the result.
BOOST_AUTO_TEST_CASE_TEMPLATE(a_power_does_not_depend_on_its_neighbours, T, FloatTypes) {
  const OpClass pow = default_registry().at("pairwise/pow");
  const Tensor x = Tensor::of(samples<T>(8));
  for (const T exponent : {0.5, 2.0, 3.0, -2.5}) {
    std::vector<T> y(x.size(), exponent);
    const Tensor among_equals = pow(x, Tensor::of(y));
    for (size_t i = 1; i < y.size(); i += 2) y[i] = 1.25;
    const auto evens = [&](const Tensor& all) { return all.slice(0, 0, x.size() / 2, 2); };
    BOOST_TEST(identical(evens(pow(x, Tensor::of(y))), evens(among_equals)));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
