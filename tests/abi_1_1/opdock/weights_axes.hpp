// The part of WeightsFormat that needs no library, for plugins. Programs use weights_format.hpp.
#pragma once

#include <array>
#include <opdock/types.hpp>

namespace opdock {

/// The order of the axes of a convolution's weights. The values are ND4J's.
enum class WeightsFormat {
  YXIO,  ///< [kH, kW, iC, oC]
  OIYX,  ///< [oC, iC, kH, kW]
  OYXI,  ///< [oC, kH, kW, iC]
};

/// Every format, in order.
constexpr std::array<WeightsFormat, 3> weights_formats() {
  return {WeightsFormat::YXIO, WeightsFormat::OIYX, WeightsFormat::OYXI};
}

/// Its position in `weights_formats()`, which is what a convolution's integer argument holds.
constexpr int ordinal(WeightsFormat format) { return static_cast<int>(format); }

/// "YXIO", "OIYX" or "OYXI"; empty if the value is no WeightsFormat.
constexpr std::string_view name(WeightsFormat format) {
  switch (format) {
    case WeightsFormat::YXIO: return "YXIO";
    case WeightsFormat::OIYX: return "OIYX";
    case WeightsFormat::OYXI: return "OYXI";
  }
  return {};
}

/// Where weights of this format and rank (3 or more) keep each kernel axis, then the input and the
/// output channels. Permuting by it gives YXIO.
inline Shape weights_axes(WeightsFormat format, int64_t rank) {
  Shape axes(rank);
  int64_t next = 0;
  for (const char letter : name(format)) {
    if (letter == 'I') axes[rank - 2] = next++;
    if (letter == 'O') axes[rank - 1] = next++;
    if (letter == 'X')
      for (int64_t axis = 0; axis < rank - 2; ++axis) axes[axis] = next++;
  }
  return axes;
}

}  // namespace opdock
