#include "conv/outliers.hpp"

#include <cmath>

namespace opdock::conv {
namespace {

constexpr float least_gain = 0x1p-24F;

/// How far the weights of one tap may exceed those of another. An output whose large tap falls on
/// the padding does not read it.
constexpr float most_uneven_taps = 1024;

}  // namespace

OPDOCK_PREPARING Value channel_gains(const Call& call, const Value& weights) {
  const int64_t inputs = weights.dim(-2);
  const int64_t outputs = weights.dim(-1);
  const int64_t taps = weights.size() / inputs / outputs;
  const Value gains = call.allocate(DType::float32, {inputs});
  const Value ones = call.constant(1.0F).broadcast({outputs});
  call.run({weights, ones}, {gains, call.allocate(DType::float32, {inputs})},
           [=](const Run& run, const float* w, const float* unit, float* gain, float* peaks) {
             std::fill_n(gain, inputs, least_gain);
             float weakest = HUGE_VALF;
             float strongest = 0;
             for (int64_t tap = 0; tap < taps; ++tap, w += inputs * outputs) {
               measure_pixels(run.isa(), w, unit, outputs, {peaks, peaks + inputs});
               for (int64_t c = 0; c < inputs; ++c) gain[c] = std::max(gain[c], peaks[c]);
               const float peak = *std::max_element(peaks, peaks + inputs);
               if (peak > 0) weakest = std::min(weakest, peak);
               strongest = std::max(strongest, peak);
             }
             if (strongest > most_uneven_taps * weakest) std::fill_n(gain, inputs, HUGE_VALF);
           });
  return gains;
}

OPDOCK_PREPARING Value pixel_peaks(const Call& call, const Value& x, const Value& gains) {
  const int64_t channels = x.dim(-1);
  const Value peaks = call.allocate(DType::float32, {x.size() / channels});
  const auto measure = [=](const Run& run, const float* gain, const float* pixels, float* out) {
    run.parallel_for(run.row_count(), channels, [&](int64_t first, int64_t last) {
      measure_pixels(run.isa(), pixels + (first * channels), gain, channels,
                     {out + first, out + last});
    });
  };
  call.run_rows({gains, x.reshape({peaks.size(), channels})}, {peaks}, measure, {.whole_reads = 1});
  return peaks;
}

BandPeaks::BandPeaks(Isa isa, const Images& images, float* room)
    : isa_(isa), images_(images), column_peaks_(room) {
  std::fill_n(room, room_for(images.across), 0);
  for (float*& row : rows_) row = room += pitch_for(images.across);
}

void BandPeaks::move_to(int64_t image, int64_t top) {
  if (image == image_ && top == top_) return;
  const auto& [x, gains, down, across, channels] = images_;
  const int kept = image == image_ && top == top_ + tile_output ? tile_input - tile_output : 0;
  std::rotate(rows_.begin(), rows_.end() - kept, rows_.end());
  image_ = image;
  top_ = top;
  for (int i = kept; i < tile_input; ++i) {
    const std::span peaks(rows_[i] + across.padding, across.input);
    if (const int64_t row = down.start(top) + i; row >= 0 && row < down.input)
      measure_pixels(isa_, x + (((image * down.input) + row) * across.input * channels), gains,
                     channels, peaks);
    else
      std::ranges::fill(peaks, 0);
  }
  const auto rows = rows_;
  const int64_t width = pitch_for(across);
  OPDOCK_INDEPENDENT
  for (int64_t j = 0; j < width; ++j) {
    float peak = rows[0][j];
    for (int i = 1; i < tile_input; ++i) peak = rows[i][j] > peak ? rows[i][j] : peak;
    column_peaks_[j] = peak;
  }
}

bool BandPeaks::is_even(int64_t left, int64_t rows, int64_t columns) const {
  float top = 0;
  for (const float peak : std::span(column_peaks_ + left, tile_input))
    top = peak > top ? peak : top;
  if (top > largest_peak) return false;
  const auto suffices = [&](int64_t i, int64_t j) {
    return rows_[i][left + j] * most_uneven >= top;
  };
  // Each output reads one of the four pixels in the middle, which settles most tiles.
  if (suffices(2, 2) && suffices(2, 3) && suffices(3, 2) && suffices(3, 3)) return true;
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) {
      bool found = false;
      for (int tap = 0; tap < 9 && !found; ++tap) found = suffices(i + (tap / 3), j + (tap % 3));
      if (!found) return false;
    }
  return true;
}

}  // namespace opdock::conv
