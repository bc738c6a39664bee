// x to the power y.
#pragma once

#include <opdock/sdk/math.hpp>

#include "common/formulas/division.hpp"
#include "common/formulas/patched_loop.hpp"

namespace opdock::elementwise {

/// Exact, with wrap-around. A negative power is the real value truncated toward zero.
template <std::integral T>
T integer_power(T x, T y) {
  if (is_negative(y)) {
    require_divisor(x != 0);
    if (magnitude(x) != 1) return 0;
  }
  T power = 1;
  for (auto bits = magnitude(y); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = times(power, x);
    x = times(x, x);
  }
  return power;
}

/// x^y within 2 ULP, or NaN unless x is positive and normal, |y| <= 64 and the result is normal.
/// Multiples of 1/2 give NaN too, since their powers are often exact and must come out so.
[[gnu::always_inline]] inline float usual_power(float x, float y) {
  // x = 2^e * (1 + f), and log2(1 + f) = c*atanh(s), with s = f/(2 + f) held in two parts.
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t exponent = (bits - std::bit_cast<uint32_t>(0.70710677F)) & 0xFF800000;
  const auto e = static_cast<float>(static_cast<int32_t>(exponent) >> 23);
  const float f = std::bit_cast<float>(bits - exponent) - 1;
  const float inverse = 1 / (2 + f);
  const float s = f * inverse;
  const float s_low = std::fma(-s, f, f - (s + s)) * inverse;
  const float s2 = s * s;

  // log2(x) = head + tail, with some 32 bits in all.
  constexpr float c = 2 * std::numbers::log2e_v<float>;
  const float series = math::polynomial(s2, 3.851926e-08F, 0.96179885F, 0.57669693F, 0.4322561F);
  const float head = std::fma(c, s, e);
  const float tail =
      std::fma(s, series, std::fma(s_low, std::fma(c, s2, c), std::fma(c, s, e - head)));

  // y*log2(x) = n + r. Adding `rounder` leaves the nearest integer in the lowest bits.
  constexpr float rounder = 0x1.8p23F;
  const float rounded = std::fma(y, head + tail, rounder);
  const float n = rounded - rounder;
  const float r = std::fma(y, tail, std::fma(y, head, -n));
  const float fraction = math::polynomial(r, 1.0F, 0.6931472F, 0.24022646F, 0.055503376F,
                                          0.009618563F, 0.0013397536F, 0.00015322513F);
  const auto power = std::bit_cast<float>(std::bit_cast<uint32_t>(fraction) +
                                          (std::bit_cast<uint32_t>(rounded) << 23));

  // As integers, so that the tests need no branch.
  const int is_usual = int{bits - 0x00800000 < 0x7F000000} & int{std::abs(y) <= 64} &
                       int{std::abs(n) < 126} & int{(y + (rounder / 2)) - (rounder / 2) != y};
  return is_usual ? power : NAN;
}

struct Pow {
  using Takes = WideNumbers;
  static constexpr auto doc = "x^y, as C's pow. Integers wrap, and their negative powers truncate.";
  static constexpr int cost = 24;

  template <std::integral T>
  T operator()(T x, T y) const {
    return integer_power(x, y);
  }

  template <std::floating_point T>
  void block(Stretch stretch, T* out, const T* x, const T* y) const {
    const int64_t n = stretch.size;
    const auto for_all = [&](auto power) {
      OPDOCK_INDEPENDENT
      for (int64_t i = 0; i < n; ++i) out[i] = power(x[i]);
    };
    // Models raise whole tensors to one small power. `any_power` gives the same bits one by one.
    const T first = n > 0 ? y[0] : NAN;
    const bool is_common = is_small(first) && all_equal(y, n);
    if (is_common && first == 2) return for_all([](T v) { return v * v; });
    if (is_common && first == T(0.5)) return for_all([](T v) { return root(v); });
    if constexpr (std::same_as<T, float>) {
      if (is_common) return for_all([first](float v) { return small_power(v, first); });
      patched_loop(n, out, [](float a, float b) { return usual_power(a, b); }, any_power<T>, x, y);
    } else {
      for (int64_t i = 0; i < n; ++i) out[i] = any_power(x[i], y[i]);
    }
  }

 private:
  template <class T>
  static bool all_equal(const T* values, int64_t n) {
    return std::memcmp(values, values + 1, (n - 1) * sizeof(T)) == 0;
  }

  /// Whether y is a multiple of 1/2 below 8.
  static bool is_small(double y) { return std::abs(y) < 8 && static_cast<int>(2 * y) == 2 * y; }

  /// x^y for a small y, by products in double.
  static float small_power(double x, float y) {
    const int halves = static_cast<int>(2 * std::abs(y));
    const double square = x * x;
    double power = ((halves & 2) != 0 ? x : 1) * ((halves & 4) != 0 ? square : 1) *
                   ((halves & 8) != 0 ? square * square : 1);
    if ((halves & 1) != 0) power = std::abs(power) * root(x);
    return static_cast<float>(y < 0 ? 1 / power : power);
  }

  template <class T>
  static T root(T x) {
    return std::abs(std::isinf(x) ? x : std::sqrt(x));
  }

  template <class T>
  static T any_power(T x, T y) {
    if (y == 0 || x == 1) return 1;  // For a signalling NaN too, unlike std::pow.
    if (y == 2) return x * x;
    if (y == T(0.5)) return root(x);
    return std::same_as<T, float> && is_small(y) ? small_power(x, y) : std::pow(x, y);
  }
};

struct PowDerivative {
  using Takes = Floats;
  static constexpr auto doc = "y*x^(y - 1).";
  static constexpr int cost = 300;
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(y * std::pow(double{x}, double{y} - 1));
  }
};

}  // namespace opdock::elementwise
