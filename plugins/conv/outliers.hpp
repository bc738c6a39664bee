// Finding the tiles on which Winograd's method would spread a far outlying value; see winograd.hpp.
// The peak of a pixel is the largest of its channels, each times its gain.
#pragma once

#include "common/operands/window.hpp"
#include "conv/winograd.hpp"

namespace opdock::conv {

/// How far a tile's peak may exceed the peak that an output reads, which is also the factor by
/// which that output's rounding error may grow.
inline constexpr float most_uneven = 32;

/// Beyond this peak, with the least gain, the transforms could overflow.
inline constexpr float largest_peak = 0x1p96F;

/// The largest of some weights on each input channel, so that one channel's unit cannot hide
/// another's outlier. All are infinite, which rules out every tile, if the taps are uneven.
Value channel_gains(const Call& call, const Value& weights);

/// The peak of each pixel of dense images.
Value pixel_peaks(const Call& call, const Value& x, const Value& gains);

/// The peaks under one row of tiles, with 0 in the padding. Pixels are measured just before their
/// tiles are read, so that they are fetched from memory only once.
class BandPeaks {
 public:
  struct Images {
    const float *x, *gains;
    WindowAxis down, across;
    int64_t channels;
  };

  /// The number of floats that the constructor's `room` must hold.
  static int64_t room_for(const WindowAxis& across) { return (tile_input + 1) * pitch_for(across); }

  BandPeaks(Isa isa, const Images& images, float* room);

  /// Moves to the tiles whose first output row is `top`.
  void move_to(int64_t image, int64_t top);

  /// Whether the tile whose first output column is `left` may be transformed. Only `rows` by
  /// `columns` of its outputs count.
  bool is_even(int64_t left, int64_t rows, int64_t columns) const;

 private:
  static int64_t pitch_for(const WindowAxis& across) {
    return round_up(across.output, tile_output) + 2;
  }

  Isa isa_;
  Images images_;
  std::array<float*, tile_input> rows_{};
  float* column_peaks_;
  int64_t image_ = -1, top_ = 0;
};

}  // namespace opdock::conv
