// Winograd's F(4 x 4, 3 x 3). Each 6 x 6 tile of the input and each kernel are taken to 36 points,
// where the convolution is 36 matrix products over the channels; those give 4 x 4 outputs.
//
// Every output of a tile then shares the rounding of its largest pixel, and any infinity or NaN. So
// a tile that has a pixel far larger than all those that one of its outputs reads is convolved
// directly instead.
#pragma once

#include <numbers>
#include <opdock/types.hpp>
#include <span>

#include "common/kernels/grid.hpp"

namespace opdock::conv {

inline constexpr int tile_input = 6;
inline constexpr int tile_output = 4;
inline constexpr int tile_points = tile_input * tile_input;

/// Along each axis the points are 0, ±a, ±b and infinity. The transforms rely on a² = 1/2 and
/// b² = 2, with which the rounding error is several times less than with the usual 1 and 2.
inline constexpr double point_b = std::numbers::sqrt2;
inline constexpr double point_a = 1 / point_b;

/// A tile's values at the points: a vector of channels for each, `pitch` apart. Up to a whole
/// number of 64-byte lines there is room after each.
struct Spectrum {
  float* data;
  int64_t pitch;
};

/// Where a tile's outputs go: `rows` by `columns` pixels from `position` in y.
struct TileTarget {
  float* y;
  int64_t position, rows, columns, row_pitch, pixel_pitch;
  const od_epilogue* epilogue;
};

/// Sets each of `peaks` to the largest |x| * gain over the channels of a pixel, or to infinity if
/// one of those is NaN.
void measure_pixels(Isa isa, const float* x, const float* gains, int64_t channels,
                    std::span<float> peaks);

/// Takes the 36 pixels of a tile, in row-major order, to the points.
void transform_input(Isa isa, const float* const* pixels, int64_t channels, Spectrum spectrum);

/// Takes some channels of the products back to pixels, and finishes and stores them.
void transform_output(Isa isa, Spectrum spectrum, Range channels, const TileTarget& target);

/// Finishes and stores outputs that were computed directly, which lie in rows of `tile_input`.
void store_output(Isa isa, Spectrum outputs, Range channels, const TileTarget& target);

}  // namespace opdock::conv
