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

inline void activate_tile(const Run& run, const TileTarget& target, Range channels) {
  for (int64_t row = 0; row < target.rows; ++row)
    activate(run, target.y + target.position + (row * target.row_pitch) + channels.first,
             target.columns, channels.size(), target.pixel_pitch);
}

/// How tiles lie in scratch memory. Each product overwrites the point before its own, so a tile has
/// room for one point more.
struct Spectra {
  int64_t tile_size() const { return (points + 1) * pitch; }

  int64_t points, pitch;
  int64_t inputs, outputs, kernel_size;  ///< Of the packed matrix for one point.
};

/// At most `Capacity` tiles, which go through all three stages together while they are in cache.
template <int64_t Capacity>
class TileGroup {
 public:
  TileGroup(const Spectra& shape, float* scratch) : shape_(shape), scratch_(scratch) {}

  /// Gives the place for the spectrum of the tile's input.
  float* add(const TileTarget& target) {
    targets_[count_] = target;
    return scratch_ + (count_++ * shape_.tile_size()) + shape_.pitch;
  }

  /// Multiplies each point by its matrix. `untransform(spectrum, target)` then stores each tile.
  void finish(const Run& run, const float* kernels, Range channels, const auto& untransform) const {
    if (count_ == 0) return;
    for (int64_t point = 0; point < shape_.points; ++point) {
      const gemm::Product<float> product{
          .m = count_,
          .n = shape_.outputs,
          .k = shape_.inputs,
          .a = scratch_ + ((point + 1) * shape_.pitch),
          .a_stride = shape_.tile_size(),
          .b = kernels + (point * shape_.kernel_size),
          .c = scratch_ + (point * shape_.pitch),
          .c_stride = shape_.tile_size(),
          .next = kernels + ((point + 1) % shape_.points * shape_.kernel_size)};
      gemm::multiply(run.isa(), product, channels.first, channels.last);
    }
    for (int64_t i = 0; i < count_; ++i) {
      untransform(scratch_ + (i * shape_.tile_size()), targets_[i]);
      activate_tile(run, targets_[i], channels);
    }
  }

 private:
  Spectra shape_;
  float* scratch_;
  int64_t count_ = 0;
  TileTarget targets_[Capacity];
};

}  // namespace opdock::conv
