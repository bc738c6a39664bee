#pragma once

#include "common/operands/window.hpp"

namespace opdock {

enum class Pooling {
  max,                  ///< The largest tap inside the input; NaN if any is.
  average,              ///< Of the taps inside the input.
  average_with_padding  ///< Of all taps, those outside being 0.
};

/// Pools some output rows of dense channels-last images. T is float or double.
template <class T>
void pool_rows(Isa isa, Pooling kind, const Sliding& window, const T* x, T* y, Range rows);

/// The same for the largest sum of a tap and its entry in `heights`, [kH, kW, channels].
template <class T>
void dilate_rows(Isa isa, const Sliding& window, const T* x, const T* heights, T* y, Range rows);

}  // namespace opdock
