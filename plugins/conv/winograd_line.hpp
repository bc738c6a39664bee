// Winograd's method along one axis, for a kernel that is a line. A tile of 8 pixels and up to 5
// taps are taken to 8 points, where the convolution is 8 matrix products over the channels; those
// give 9 - taps outputs. A longer kernel is cut into pieces, whose products add up at the points.
//
// As in winograd.hpp, a tile that holds an outlier is convolved directly.
#pragma once

#include "conv/winograd.hpp"

namespace opdock::conv {

inline constexpr int line_points = 8;

/// The points are 0, then these and their negatives in turn, then infinity.
inline constexpr float positive_points[] = {1, 2, 0.5};

/// Takes the 8 pixels of a tile to the points.
void transform_line(Isa isa, const float* const* pixels, int64_t channels, Spectrum spectrum);

/// Takes some channels of the products back to `outputs` pixels, and finishes and stores as many as
/// the target has columns.
void untransform_line(Isa isa, Spectrum spectrum, int outputs, Range channels,
                      const TileTarget& target);

}  // namespace opdock::conv
