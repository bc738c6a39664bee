// The stages that both forms of Winograd's method share.
#pragma once

#include "common/kernels/epilogue.hpp"
#include "common/kernels/gemm.hpp"
#include "conv/winograd.hpp"

namespace opdock::conv {

/// What one form of the method would do for a convolution.
struct Workload {
  double pixels, taps;  ///< Of the result, and of the kernel.
  double tiles, points;
  double depth;       ///< The rows of the matrix for one point.
  double transforms;  ///< The cost of taking one tile to the points and back, in multiplications.
};

/// Whether that is enough of a gain over a direct convolution with these weights.
OPDOCK_PREPARING inline bool pays(const Workload& work, const Value& weights) {
  // Transformed kernels are several times as large, which is too much memory for the widest.
  constexpr double most_bytes = 12 << 20;
  const double inputs = weights.dim(-2);
  const double outputs = weights.dim(-1);
  const double size = work.points * work.depth * outputs;
  if (std::min(inputs, outputs) < 16 || size * sizeof(float) > most_bytes) return false;
  // Fetching the kernels costs as much as multiplying by them for 8 more tiles.
  const double cost = (size * (work.tiles + 8)) + (work.tiles * work.transforms);
  return cost < 0.8 * work.pixels * work.taps * inputs * outputs;
}

/// The distance between the points of a spectrum that holds a product's factor, then its result.
constexpr int64_t point_pitch(int64_t depth, int64_t outputs) {
  return odd_pitch(std::max(depth, outputs), 64 / sizeof(float));
}

/// The spectra of some tiles, each of which has room for one point more, before its own.
struct Spectra {
  int64_t tiles, points, pitch;
  int64_t inputs, outputs, kernel_size;  ///< Of the packed matrix for one point.
};

/// Multiplies each point by its matrix. The product overwrites the point before.
inline void multiply_points(const Run& run, const Spectra& shape, const float* kernels,
                            float* spectra, Range columns) {
  const int64_t tile_size = (shape.points + 1) * shape.pitch;
  for (int64_t point = 0; point < shape.points; ++point) {
    const gemm::Product<float> product{
        .m = shape.tiles,
        .n = shape.outputs,
        .k = shape.inputs,
        .a = spectra + ((point + 1) * shape.pitch),
        .a_stride = tile_size,
        .b = kernels + (point * shape.kernel_size),
        .c = spectra + (point * shape.pitch),
        .c_stride = tile_size,
        .next = kernels + ((point + 1) % shape.points * shape.kernel_size)};
    gemm::multiply(run.isa(), product, columns.first, columns.last);
  }
}

inline void activate_tile(const Run& run, const TileTarget& target, Range channels) {
  for (int64_t row = 0; row < target.rows; ++row)
    activate(run, target.y + target.position + (row * target.row_pitch) + channels.first,
             target.columns, channels.size(), target.pixel_pitch);
}

}  // namespace opdock::conv
