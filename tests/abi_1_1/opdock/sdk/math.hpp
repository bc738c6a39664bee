// Elementary functions that vectorise. In a loop, std::exp and its kin are ten times slower.
//
// Each takes float or double, has no branch and no table, and gives the same bits with every
// instruction set. NaN, infinities and subnormal numbers behave as in <cmath>. The polynomials are
// minimax fits of the relative error.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#pragma GCC visibility push(hidden)
namespace opdock::math {

/// c0 + c1*x + c2*x^2 + ..., by Horner's rule with fused multiply-adds.
template <std::floating_point T, class... Higher>
[[gnu::always_inline]] inline T polynomial([[maybe_unused]] T x, T c0, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return c0;
  } else {
    return std::fma(polynomial<T>(x, higher...), x, c0);
  }
}

namespace detail {

template <class T>
inline constexpr bool is_single = sizeof(T) == 4;

template <class T>
using Bits = std::conditional_t<is_single<T>, uint32_t, uint64_t>;

template <class T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;

template <class T>
[[gnu::always_inline]] constexpr Bits<T> bits_of(T x) {
  return std::bit_cast<Bits<T>>(x);
}

/// Adding this rounds a number to an integer n, and leaves n + Offset in the sum's lowest bits.
template <class T, int Offset = 0>
inline constexpr T rounder = static_cast<T>((Bits<T>{3} << (fraction_bits<T> - 1)) + Offset);

template <class T>
[[gnu::always_inline]] constexpr Bits<T> as_exponent(Bits<T> n) {
  return n << fraction_bits<T>;
}

/// The power of two whose biased exponent is in the lowest bits of `rounded`.
template <class T>
[[gnu::always_inline]] inline T power_of_two(T rounded) {
  return std::bit_cast<T>(as_exponent<T>(bits_of(rounded)));
}

/// Beyond this magnitude, e^x is zero or infinite.
template <class T>
inline constexpr T exp_limit = is_single<T> ? 104 : 746;

/// x = n*ln(2) + rest, with n + Offset in the lowest bits of `rounded`.
template <class T, int Offset>
struct Reduced {
  [[gnu::always_inline]] explicit Reduced(T x)
      : rounded(std::fma(x, std::numbers::log2e_v<T>, rounder<T, Offset>)) {
    constexpr T ln2_tail = is_single<T> ? T(-1.904654299957768e-9) : T(2.3190468138462996e-17);
    const T n = rounded - rounder<T, Offset>;
    rest = std::fma(n, -ln2_tail, std::fma(n, -std::numbers::ln2_v<T>, x));
  }
  T rounded, rest;
};

/// (e^r - 1 - r)/r^2 for |r| <= ln(2)/2.
template <class T>
[[gnu::always_inline]] inline T exp_curvature(T r) {
  if constexpr (is_single<T>) {
    return polynomial(r, 0.49999997F, 0.16666543F, 0.0416672F, 0.008366579F, 0.0013882493F);
  } else {
    return polynomial(r, 0.5000000000000006, 0.16666666666666588, 0.041666666666576126,
                      0.008333333333389798, 0.001388888893179061, 0.0001984126971877801,
                      2.4801504983318028e-05, 2.7557407417294233e-06, 2.762615985190402e-07,
                      2.505393123550771e-08);
  }
}

/// e^r/2^64 for such r. The factor leaves room to add a biased exponent.
template <class T>
[[gnu::always_inline]] inline T shrunken_exp(T r) {
  constexpr T k = 0x1p-64;
  if constexpr (is_single<T>) {
    return polynomial(r, k, k * 0.99999946F, k * 0.49999136F, k * 0.16668114F, k * 0.041899472F,
                      k * 0.008265902F);
  } else {
    return std::fma(std::fma(exp_curvature(r), r, T{1}), k * r, k);
  }
}

template <class T>
[[gnu::always_inline]] inline T expm1_reduced(T r) {
  return std::fma(exp_curvature(r), r * r, r);
}

/// r*coth(r/Scale) for |r/Scale| <= ln(2)/4. With c for that, e^(2r/Scale) is (c + r)/(c - r),
/// which is cheaper than a polynomial where there is a division to be done anyway.
template <int Scale, class T>
[[gnu::always_inline]] inline T coth_product(T r) {
  constexpr T k = T{1} / Scale;
  if constexpr (is_single<T>) {
    return polynomial(r * r, 1 / k, k * 0.3333325F, k * k * k * -0.022133702F);
  } else {
    return Scale * polynomial(k * k * r * r, 1.0, 1.0 / 3, -1.0 / 45, 2.0 / 945, -1.0 / 4725,
                              2.0 / 93555, -1382.0 / 638512875);
  }
}

/// (2^r - 1)/r for |r| <= 1/2.
template <class T>
[[gnu::always_inline]] inline T exp2_slope(T r) {
  if constexpr (is_single<T>) {
    return polynomial(r, 0.6931472F, 0.24022649F, 0.055503573F, 0.009618238F, 0.0013390734F,
                      0.00015403524F);
  } else {
    return polynomial(r, 0.6931471805599453, 0.24022650695910097, 0.055504108664821236,
                      0.009618129107607067, 0.0013333558146531213, 0.00015403530441479514,
                      1.5252733701638067e-05, 1.3215442724860136e-06, 1.0178121118059968e-07,
                      7.072561576097726e-09, 4.445564845153119e-10);
  }
}

/// ln(1 + f) for 1 + f between sqrt(1/2) and sqrt(2).
template <class T>
[[gnu::always_inline]] inline T log1p_reduced(T f) {
  if constexpr (is_single<T>) {
    const T curvature = polynomial(f, -0.4999999F, 0.3333395F, -0.25001755F, 0.19962074F,
                                   -0.16570507F, 0.14917958F, -0.14307512F, 0.08734866F);
    return std::fma(curvature, f * f, f);
  } else {
    const T s = f / (2 + f);  // The logarithm is 2*atanh(s), and 2*s is f - s*f.
    const T series = polynomial(s * s, 0.6666666666666734, 0.3999999999941361, 0.2857142874265139,
                                0.22222198543635444, 0.18183565982264016, 0.15314005268354475,
                                0.1479643052006669);
    return std::fma(s, std::fma(s * s, series, -f), f);
  }
}

/// log2(erfc(a))/a, as closely as erf(a) needs it, until that rounds to 1.
template <class T>
[[gnu::always_inline]] inline T log2_erfc_slope(T a) {
  if constexpr (is_single<T>) {
    return polynomial(a, -1.627907F, -0.9184471F, -0.14828435F, 0.027666604F, 0.00015402243F,
                      -0.002314498F, 0.00085637503F, -0.00015187835F, 1.11390855e-05F);
  } else {
    return polynomial(a, -1.6279070286111148, -0.9184481885266255, -0.14826952511957478,
                      0.027596515558217107, 0.0003018051042389377, -0.0024471158434858685,
                      0.0008514082068706211, -3.746659020766184e-05, -9.26994855023889e-05,
                      4.2211443043345256e-05, -3.9037469930677526e-06, -5.282436822349432e-06,
                      3.623002217353193e-06, -1.3094492763774499e-06, 2.9172943726435565e-07,
                      -2.869981823653918e-08, -5.9124106574472845e-09, 3.2399111841050543e-09,
                      -7.395748245280061e-10, 1.0490665892743758e-10, -9.536639946395582e-12,
                      5.130035617050029e-13, -1.2489554971889357e-14);
  }
}

/// |x|, up to where erf rounds to 1.
template <class T>
[[gnu::always_inline]] inline T erf_argument(T x) {
  constexpr T most = is_single<T> ? 4 : 6;
  return most < std::abs(x) ? most : std::abs(x);
}

/// 1 - 2^(a*slope) with the sign of x. Formed as expm1 would, it serves for small and large a
/// alike.
template <class T>
[[gnu::always_inline]] inline T erf_from(T x, T a, T slope) {
  const T rounded = std::fma(a, slope, rounder<T, exponent_bias<T>>);
  const T rest = std::fma(a, slope, rounder<T, exponent_bias<T>> - rounded);
  const T scale = power_of_two(rounded);
  return std::copysign(std::fma(-scale * rest, exp2_slope(rest), 1 - scale), x);
}

}  // namespace detail

/// e^x, within 2.5 ULP for float and 1 for double.
template <std::floating_point T>
[[gnu::always_inline]] inline T exp(T x) {
  using namespace detail;
  using Signed = std::make_signed_t<Bits<T>>;
  // Clamped as integers, which leaves the floating-point units to the polynomial.
  constexpr auto highest = std::bit_cast<Signed>(exp_limit<T>);
  constexpr Bits<T> lowest = bits_of(-exp_limit<T>);
  const auto given = std::bit_cast<Signed>(x);
  const auto capped = static_cast<Bits<T>>(given < highest ? given : highest);
  const Reduced<T, exponent_bias<T> + 64> reduced(
      std::bit_cast<T>(capped < lowest ? capped : lowest));
  // 2^n may be out of range, so it is applied in halves. The second rounds subnormal results.
  const Bits<T> whole = bits_of(reduced.rounded);
  const Bits<T> half = whole >> 1;
  const Bits<T> partial = bits_of(shrunken_exp(reduced.rest)) + as_exponent<T>(whole - half);
  return std::isnan(x) ? x : std::bit_cast<T>(partial) * std::bit_cast<T>(as_exponent<T>(half));
}

/// e^x - 1, within 2.5 ULP.
template <std::floating_point T>
[[gnu::always_inline]] inline T expm1(T x) {
  using namespace detail;
  const Reduced<T, exponent_bias<T> - 1> reduced(x);
  const T half_scale = power_of_two(reduced.rounded);
  const T y = 2 * std::fma(half_scale, expm1_reduced(reduced.rest), half_scale - T(0.5));
  constexpr T overflow = is_single<T> ? 89 : 710;
  const T limit = x > 0 ? std::numeric_limits<T>::infinity() : -1;
  const T bounded = x > overflow || x < -40 ? limit : y;
  return std::abs(x) < T(0x1p-60) ? x : bounded;
}

/// ln(x), within 1.5 ULP.
template <std::floating_point T>
[[gnu::always_inline]] inline T log(T x) {
  using namespace detail;
  using Limits = std::numeric_limits<T>;
  // The bits of x*2^64, which is never subnormal. Its exponent may spill into the sign.
  const Bits<T> bits = x < Limits::min() ? bits_of(x * T(0x1p64)) : bits_of(x) + as_exponent<T>(64);
  // x = 2^n * m, with m between sqrt(1/2) and sqrt(2).
  constexpr Bits<T> least = bits_of(std::numbers::sqrt2_v<T> / 2);
  const Bits<T> shifted = bits + (bits_of(T{1}) - least);
  const T m = std::bit_cast<T>((shifted & (as_exponent<T>(1) - 1)) + least);
  const T n = std::bit_cast<T>((shifted >> fraction_bits<T>) | bits_of(rounder<T>)) -
              rounder<T, exponent_bias<T> + 64>;
  const T y = std::fma(n, std::numbers::ln2_v<T>, log1p_reduced(m - 1));
  const T not_positive = x == 0 ? -Limits::infinity() : Limits::quiet_NaN();
  const T positive = x < Limits::infinity() ? y : x;
  return x > 0 ? positive : not_positive;
}

/// ln(1 + x), within 2 ULP.
template <std::floating_point T>
[[gnu::always_inline]] inline T log1p(T x) {
  const T sum = 1 + x;
  const T lost = (x - (sum - 1)) / sum;
  return math::log(sum) + (std::isnan(lost) ? 0 : lost);
}

/// The hyperbolic tangent, within 3 ULP.
template <std::floating_point T>
[[gnu::always_inline]] inline T tanh(T x) {
  using namespace detail;
  constexpr T offset = rounder<T, exponent_bias<T>>;
  const T rounded = std::fma(std::abs(x), 2 * std::numbers::log2e_v<T>, offset);
  const T rest = std::fma(rounded - offset, -std::numbers::ln2_v<T> / 2, std::abs(x));
  const T scale = power_of_two(rounded);
  // (e^2|x| - 1)/2 is above/below.
  const T below = coth_product<1>(rest) - rest;
  const T above = std::fma(scale, rest, std::fma(scale, T(0.5), T(-0.5)) * below);
  return std::copysign(std::abs(x) > 20 ? 1 : above / (above + below), x);
}

/// 1/(1 + e^-x), within 3 ULP.
template <std::floating_point T>
[[gnu::always_inline]] inline T sigmoid(T x) {
  using namespace detail;
  // e^-|x| is decayed/one. Both are scaled up by 2^64, which keeps them normal until the division.
  const Reduced<T, exponent_bias<T> + 64> reduced(-std::abs(x));
  const bool saturates = std::abs(x) > exp_limit<T>;
  const T rest = saturates ? 0 : reduced.rest;
  const T scale = saturates ? 0 : power_of_two(reduced.rounded);
  // The quotient is the quicker form, and the polynomial the more exact.
  const T decayed = is_single<T> ? scale * (coth_product<2>(rest) + rest)
                                 : std::fma(scale, expm1_reduced(rest), scale);
  const T one = T(0x1p64) * (is_single<T> ? coth_product<2>(rest) - rest : 1);
  return (x < 0 ? decayed : one) / (one + decayed);
}

/// The error function, within 3 ULP for float and 4 for double.
template <std::floating_point T>
[[gnu::always_inline]] inline T erf(T x) {
  const T a = detail::erf_argument(x);
  return detail::erf_from(x, a, detail::log2_erfc_slope(a));
}

}  // namespace opdock::math
#pragma GCC visibility pop
