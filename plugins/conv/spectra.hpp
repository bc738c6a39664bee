// The stages that both forms of Winograd's method share.
#pragma once

#include "common/kernels/epilogue.hpp"
#include "common/kernels/gemm.hpp"
#include "conv/winograd.hpp"

namespace opdock::conv {

/// Transformed kernels are several times as large, which is too much memory for the widest.
inline constexpr double most_transformed_bytes = 12 << 20;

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
