// The limits of the float types, by DType, since the half types have no `std::numeric_limits`.
#pragma once

#include <limits>
#include <opdock/types.hpp>

namespace opdock {

struct FloatFormat {
  int digits;          ///< The bits of the significand, with the implicit one.
  int least_exponent;  ///< The least positive normal number is 2 to this power.
  double greatest;     ///< The greatest finite number.
};

/// Any type that is not a float gets the format of float64.
constexpr FloatFormat float_format(DType dtype) {
  switch (dtype) {
    case DType::float16: return {11, -14, 0x1.ffcp15};
    case DType::bfloat16: return {8, -126, 0x1.fep127};
    case DType::float32: return {24, -126, std::numeric_limits<float>::max()};
    default: return {53, -1022, std::numeric_limits<double>::max()};
  }
}

}  // namespace opdock
