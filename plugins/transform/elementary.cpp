// Exponentials, logarithms, and circular and hyperbolic functions.
#include "common/formulas/patched_loop.hpp"
#include "strict.hpp"

namespace opdock::elementwise {
namespace {

/// sin(r) for |r| <= pi/2.
template <class T>
[[gnu::always_inline]] inline T sin_reduced(T r) {
  const T r2 = r * r;
  if constexpr (std::same_as<T, float>) {
    return std::fma(math::polynomial(r2, -0.1666666F, 0.00833306F, -0.00019809089F, 2.6045836e-06F),
                    r2 * r, r);
  } else {
    return std::fma(
        math::polynomial(r2, -0.16666666666666666, 0.008333333333333193, -0.00019841269841208478,
                         2.7557319211006565e-06, -2.505210686053038e-08, 1.605893907462974e-10,
                         -7.642974705856104e-13, 2.7209946778362113e-15),
        r2 * r, r);
  }
}

/// The sine, or the cosine as the sine a quarter turn later. Large arguments go to libm.
template <bool Cosine>
struct Wave {
  using Takes = Floats;
  static constexpr auto doc = Cosine ? "The cosine." : "The sine.";
  static constexpr int cost = 10;

  template <class T>
  void block(Stretch stretch, T* out, const T* x) const {
    patched_loop(
        stretch.size, out, [](T v) { return moderate(v); },
        [](T v) { return Cosine ? std::cos(v) : std::sin(v); }, x);
  }

 private:
  template <class T>
  [[gnu::always_inline]] static T moderate(T x) {
    constexpr bool single = std::same_as<T, float>;
    using Bits = std::conditional_t<single, uint32_t, uint64_t>;
    constexpr T limit = single ? 0x1p16 : 0x1p40;
    constexpr T rounder = single ? 0x1.8p23 : 0x1.8p52;  // Leaves an integer in the lowest bits.
    constexpr T pi_middle = single ? -8.742277657347586e-08 : 1.2246467991473532e-16;
    constexpr T pi_low = single ? -3.430249e-15 : -2.9947698097183397e-33;

    constexpr T inverse_pi = std::numbers::inv_pi_v<T>;
    const T rounded =
        Cosine ? std::fma(x, inverse_pi, T(0.5)) + rounder : std::fma(x, inverse_pi, rounder);
    const T half_turns = (rounded - rounder) - (Cosine ? T(0.5) : 0);
    const T rough = std::fma(half_turns, -std::numbers::pi_v<T>, x);
    const T r = std::fma(half_turns, -pi_low, std::fma(half_turns, -pi_middle, rough));
    const Bits sign = std::bit_cast<Bits>(rounded) << ((8 * sizeof(T)) - 1);
    const T y = std::bit_cast<T>(std::bit_cast<Bits>(sin_reduced(r)) ^ sign);
    return std::abs(x) < limit ? y : NAN;
  }
};

/// `math::erf` in two passes. In one, its steps depend on each other for longer than a processor
/// looks ahead.
struct Erf {
  using Takes = Floats;
  static constexpr auto doc = "The error function.";
  static constexpr int cost = 16;

  template <class T>
  void block(Stretch stretch, T* out, const T* x) const {
    using namespace math::detail;
    constexpr int64_t chunk = 512;
    alignas(64) T arguments[chunk];
    alignas(64) T slopes[chunk];
    for (int64_t first = 0; first < stretch.size; first += chunk) {
      const int64_t n = std::min(stretch.size - first, chunk);
      OPDOCK_INDEPENDENT
      for (int64_t i = 0; i < n; ++i)
        slopes[i] = log2_erfc_slope(arguments[i] = erf_argument(x[first + i]));
      OPDOCK_INDEPENDENT
      for (int64_t i = 0; i < n; ++i)
        out[first + i] = erf_from(x[first + i], arguments[i], slopes[i]);
    }
  }
};

/// For float, a vectorisable formula that is exact enough and free of overflow once worked in
/// double. For double, libm.
template <class Formula, class Libm>
auto widened(Formula formula, Libm libm) {
  return costing<40>([=]<class T>(T x) {
    if constexpr (std::same_as<T, float>) {
      return static_cast<float>(formula(double{x}));
    } else {
      return libm(x);
    }
  });
}

void add_hyperbolic(const Family& strict) {
  const auto sinh = widened(
      [](double x) {
        const double grown = math::expm1(std::abs(x));
        return std::copysign(grown * (1 + (1 / (grown + 1))) / 2, x);
      },
      [](double x) { return std::sinh(x); });
  const auto cosh = widened(
      [](double x) {
        const double grown = math::exp(std::abs(x));
        return (grown + (1 / grown)) / 2;
      },
      [](double x) { return std::cosh(x); });
  const auto asinh = widened(
      [](double x) {
        const double y = math::log(std::abs(x) + std::sqrt((x * x) + 1));
        return std::abs(x) < 0x1p-14 ? x : std::copysign(y, x);
      },
      [](double x) { return std::asinh(x); });
  const auto acosh =
      widened([](double x) { return math::log(x + std::sqrt((x - 1) * (std::abs(x) + 1))); },
              [](double x) { return std::acosh(x); });
  const auto atanh =
      widened([](double x) { return std::abs(x) < 0x1p-14 ? x : math::log((1 + x) / (1 - x)) / 2; },
              [](double x) { return std::atanh(x); });

  strict.add<Floats>(29, "tanh", "The hyperbolic tangent.",
                     costing<12>([](auto x) { return math::tanh(x); }));
  strict.add<Floats>(39, "sinh", "The hyperbolic sine.", sinh);
  strict.add<Floats>(40, "cosh", "The hyperbolic cosine.", cosh);
  strict.add<Floats>(46, "acosh", "The inverse hyperbolic cosine.", acosh);
  strict.add<Floats>(47, "asinh", "The inverse hyperbolic sine.", asinh);
  strict.add<Floats>(52, "atanh", "The inverse hyperbolic tangent.", atanh);
  strict.add<Floats>(16, "sinh_derivative", "cosh(x).", cosh);
  strict.add<Floats>(14, "acosh_derivative", "1/(sqrt(x - 1)*sqrt(x + 1)).",
                     costing<16>([](auto x) { return 1 / (std::sqrt(x - 1) * std::sqrt(x + 1)); }));
  strict.add<Floats>(15, "asinh_derivative", "1/sqrt(x^2 + 1).", costing<10>([]<class T>(T x) {
                       return 1 / (std::abs(x) > T(0x1p40) ? std::abs(x) : std::sqrt((x * x) + 1));
                     }));
}

void add_circular(const Family& strict) {
  strict.add<Wave<false>>(27, "sin");
  strict.add<Wave<true>>(22, "cos");
  strict.add<Floats>(41, "tan", "The tangent.", from_libm([](auto x) { return std::tan(x); }));
  strict.add<Floats>(30, "acos", "The inverse cosine.",
                     from_libm([](auto x) { return std::acos(x); }));
  strict.add<Floats>(31, "asin", "The inverse sine.",
                     from_libm([](auto x) { return std::asin(x); }));
  strict.add<Floats>(32, "atan", "The inverse tangent.",
                     from_libm([](auto x) { return std::atan(x); }));
  strict.add<Floats>(8, "tan_derivative", "1/cos(x)^2.", from_libm([]<class T>(T x) {
                       const double cosine = std::cos(double{x});
                       return static_cast<T>(1 / (cosine * cosine));
                     }));
}

}  // namespace

void add_elementary_functions(const Family& strict) {
  strict.add<Floats>(23, "exp", "e^x.", costing<10>([](auto x) { return math::exp(x); }));
  strict.add<Floats>(51, "expm1", "e^x - 1, accurate near 0.",
                     costing<12>([](auto x) { return math::expm1(x); }));
  strict.add<Floats>(24, "log", "ln(x).", costing<14>([](auto x) { return math::log(x); }));
  strict.add<Floats>(44, "log1p", "ln(1 + x), accurate near 0.",
                     costing<18>([](auto x) { return math::log1p(x); }));
  strict.add<Erf>(45, "erf");
  strict.add<Floats>(50, "erfc", "1 - erf(x), accurate for large x.",
                     from_libm([](auto x) { return std::erfc(x); }));
  strict.add<Floats>(48, "rint", "The nearest integer, ties to even.",
                     [](auto x) { return std::nearbyint(x); });
  add_circular(strict);
  add_hyperbolic(strict);
}

}  // namespace opdock::elementwise
