// A total order on the elements of any type.
#pragma once

#include <bit>
#include <cmath>
#include <opdock/types.hpp>

namespace opdock {

/// A number that sorts as `value` does, with -0 equal to 0 and every NaN above infinity.
template <class T>
uint64_t sort_key(T value) {
  constexpr uint64_t top = uint64_t{1} << 63;
  if constexpr (std::floating_point<T>) {
    if (std::isnan(value)) return ~uint64_t{0};
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    return bits < top ? bits | top : ~bits;
  } else {
    return convert<uint64_t>(value) ^ (std::is_signed_v<T> ? top : 0);
  }
}

}  // namespace opdock
