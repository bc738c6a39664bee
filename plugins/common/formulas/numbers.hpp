// Arithmetic that means the same for every element type. On integers it wraps.
#pragma once

#include <cmath>
#include <opdock/sdk/call.hpp>

#include "common/formulas/float_format.hpp"

namespace opdock::elementwise {

/// The type in which arithmetic on T wraps rather than overflows.
template <class T>
using Wrapping =
    typename std::conditional_t<std::integral<T>, std::make_unsigned<decltype(T{} + T{})>,
                                std::type_identity<T>>::type;

template <class T>
T plus(T x, T y) {
  return convert<T>(convert<Wrapping<T>>(x) + convert<Wrapping<T>>(y));
}

template <class T>
T minus(T x, T y) {
  return convert<T>(convert<Wrapping<T>>(x) - convert<Wrapping<T>>(y));
}

template <class T>
T times(T x, T y) {
  return convert<T>(convert<Wrapping<T>>(x) * convert<Wrapping<T>>(y));
}

template <class T>
T negated(T x) {
  return convert<T>(-convert<Wrapping<T>>(x));
}

template <class T>
bool is_negative([[maybe_unused]] T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

/// |x|. For an integer it is unsigned, and so exact even for the lowest.
template <class T>
Wrapping<T> magnitude(T x) {
  if constexpr (std::floating_point<T>) {
    return std::abs(x);
  } else {
    return is_negative(x) ? -convert<Wrapping<T>>(x) : convert<Wrapping<T>>(x);
  }
}

/// x rounded toward zero.
template <class T>
T whole_part(T x) {
  if constexpr (std::floating_point<T>) {
    return std::trunc(x);
  } else {
    return x;
  }
}

/// x limited to a range. NaN stays NaN.
template <class T>
T clamped(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  const T raised = x < low ? low : x;
  return x > high ? high : raised;
}

/// The value that a float argument would have as an element of the call's first input, so that 0.1
/// equals a float16 0.1 and 300 saturates in a uint8, whichever type the op computes in.
OPDOCK_PREPARING inline double as_element(const Call& call, double value) {
  const DType dtype = call.input(0).dtype();
  const auto rounded = [value](FloatFormat format) {
    const auto [digits, least_exponent, greatest] = format;
    if (!std::isnormal(value)) return value;
    const int exponent = std::ilogb(value) > least_exponent ? std::ilogb(value) : least_exponent;
    const double unit = std::ldexp(1.0, exponent + 1 - digits);
    const double nearest = std::nearbyint(value / unit) * unit;
    return std::abs(nearest) > greatest ? std::copysign(HUGE_VAL, value) : nearest;
  };
  switch (dtype) {
    case DType::boolean: return convert<bool>(value);
    case DType::int8: return convert<int8_t>(value);
    case DType::int16: return convert<int16_t>(value);
    case DType::uint8: return convert<uint8_t>(value);
    case DType::uint16: return convert<uint16_t>(value);
    case DType::uint32: return convert<uint32_t>(value);
    case DType::float16:
    case DType::bfloat16: return rounded(float_format(dtype));
    default: return value;  // The op computes in this very type.
  }
}

}  // namespace opdock::elementwise
