// Keeping sums of squares clear of overflow and underflow, by scaling with a power of two.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace opdock {

template <std::floating_point T>
struct SafeRange {
  /// Sums of squares between these have lost no term that matters, and billions may be added up.
  static constexpr T low = T(sizeof(T) == 4 ? 0x1p-64 : 0x1p-512);
  static constexpr T high = T(sizeof(T) == 4 ? 0x1p96 : 0x1p768);

  static constexpr T boost = T(sizeof(T) == 4 ? 0x1p80 : 0x1p640);
  static constexpr T shrink = 1 / boost;

  /// 1 for a sum of squares that is out of range or NaN, else 0. It has no branch, so it
  /// vectorises.
  static int exceeded_by(T squares) { return int{!(squares >= low)} | int{!(squares <= high)}; }

  /// What to multiply elements by, given the sum of their squares as it came out without scaling.
  static T scale_for(T squares) { return squares < low ? boost : squares <= high ? 1 : shrink; }

  /// 1/scale for a power of two, by negating its exponent.
  static T inverse(T scale) {
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    return std::bit_cast<T>((2 * std::bit_cast<Bits>(T{1})) - std::bit_cast<Bits>(scale));
  }
};

}  // namespace opdock
