#include <bit>
#include <cmath>

#include "common/kernels/simd.hpp"
#include "conv/winograd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

using conv::tile_input;
using conv::tile_output;
using Floats = Vector<float>;

/// factor * x + y.
HWY_INLINE Floats scaled_sum(double factor, Floats x, Floats y) {
  return hn::MulAdd(splat(static_cast<float>(factor)), x, y);
}

/// Along one axis: for each point p, the coefficients of x(x² - a²)(x² - b²) / (x - p) times d.
HWY_INLINE void to_points(Floats (&d)[tile_input]) {
  const Floats even_a = scaled_sum(-2, d[2], d[4]);
  const Floats odd_a = scaled_sum(-2, d[1], d[3]);
  const Floats even_b = scaled_sum(-0.5, d[2], d[4]);
  const Floats odd_b = scaled_sum(-0.5, d[1], d[3]);
  d[0] = scaled_sum(-2.5, d[2], hn::Add(d[0], d[4]));
  d[5] = scaled_sum(-2.5, d[3], hn::Add(d[1], d[5]));
  d[1] = scaled_sum(conv::point_a, odd_a, even_a);
  d[2] = scaled_sum(-conv::point_a, odd_a, even_a);
  d[3] = scaled_sum(conv::point_b, odd_b, even_b);
  d[4] = scaled_sum(-conv::point_b, odd_b, even_b);
}

/// Along one axis: output i is the sum of pⁱ times the product at p. It replaces m[i].
HWY_INLINE void from_points(Floats (&m)[tile_input]) {
  const Floats even_a = hn::Add(m[1], m[2]);
  const Floats even_b = hn::Add(m[3], m[4]);
  const Floats odd_a = hn::Mul(splat<float>(conv::point_a), hn::Sub(m[1], m[2]));
  const Floats odd_b = hn::Mul(splat<float>(conv::point_b), hn::Sub(m[3], m[4]));
  m[0] = hn::Add(m[0], hn::Add(even_a, even_b));
  m[1] = hn::Add(odd_a, odd_b);
  m[2] = scaled_sum(0.5, even_a, hn::Add(even_b, even_b));
  m[3] = scaled_sum(0.5, odd_a, scaled_sum(2, odd_b, m[5]));
}

/// As many pixels as there are lanes go together, which shares out the work across the lanes.
/// Without their signs, floats sort as their bits do, with NaN above infinity.
void pixel_peaks(const float* x, const float* gains, int64_t channels, std::span<float> peaks) {
  const hn::ScalableTag<int32_t> bits;
  constexpr int64_t together = lanes<float>;
  for (int64_t first = 0; first < std::ssize(peaks); first += together) {
    const int64_t count = std::min(together, std::ssize(peaks) - first);
    Vector<int32_t> tops[together];
#pragma GCC unroll 16
    for (auto& top : tops) top = hn::Zero(bits);
    for (int64_t c = 0; c < channels; c += lanes<float>) {
      const Part<float> part(channels - c);
      const Floats gain = part.load(gains + c);
      const float* pixel = x + (first * channels) + c;
#pragma GCC unroll 16
      for (int k = 0; k < together; ++k) {
        tops[k] = hn::Max(tops[k], hn::BitCast(bits, hn::Abs(hn::Mul(part.load(pixel), gain))));
        if (k + 1 == count) break;
        pixel += channels;
      }
    }
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 16
    for (int k = 0; k + 1 < together; ++k) {
      // A tournament, whose winners queue up behind the entrants in the same ring.
      const auto low = tops[(2 * k) % together];
      const auto high = tops[((2 * k) + 1) % together];
      tops[k] = hn::Max(hn::ConcatEven(bits, high, low), hn::ConcatOdd(bits, high, low));
    }
#endif
    const auto top = hn::Min(tops[std::max<int64_t>(together - 2, 0)],
                             hn::Set(bits, std::bit_cast<int32_t>(HUGE_VALF)));
    Part<float>(count).store(hn::BitCast(hn::ScalableTag<float>(), top), &peaks[first]);
  }
}

void input_tile(const float* const* pixels, int64_t channels, conv::Spectrum spectrum) {
  for_each_vector<float>({0, channels}, [&](const auto& part, int64_t c) HWY_ATTR {
    Floats rows[tile_input][tile_input];
    OPDOCK_UNROLLED
    for (int i = 0; i < tile_input; ++i) {
      OPDOCK_UNROLLED
      for (int j = 0; j < tile_input; ++j) rows[i][j] = part.load(pixels[(i * tile_input) + j] + c);
      to_points(rows[i]);
    }
    float* point = spectrum.data + c;
    OPDOCK_UNROLLED
    for (int j = 0; j < tile_input; ++j) {
      Floats column[] = {rows[0][j], rows[1][j], rows[2][j], rows[3][j], rows[4][j], rows[5][j]};
      to_points(column);
      OPDOCK_UNROLLED
      for (const Floats& value : column) {
        Whole<float>().store(value, point);
        point += spectrum.pitch;
      }
    }
  });
}

void output_tile(conv::Spectrum spectrum, Range channels, const conv::TileTarget target) {
  for_each_vector<float>(channels, [&](const auto& part, int64_t c) HWY_ATTR {
    Floats columns[tile_input][tile_input];
    const float* point = spectrum.data + c;
    OPDOCK_UNROLLED
    for (auto& column : columns) {
      OPDOCK_UNROLLED
      for (Floats& value : column) {
        value = part.load(point);
        point += spectrum.pitch;
      }
      from_points(column);
    }
    OPDOCK_UNROLLED
    for (int i = 0; i < tile_output; ++i) {
      if (i == target.rows) break;
      Floats row[] = {columns[0][i], columns[1][i], columns[2][i],
                      columns[3][i], columns[4][i], columns[5][i]};
      from_points(row);
      OPDOCK_UNROLLED
      for (int j = 0; j < tile_output; ++j) {
        if (j == target.columns) break;
        Floats pixel[] = {row[j]};
        const int64_t at = target.position + (i * target.row_pitch) + (j * target.pixel_pitch) + c;
        store_finished(target.epilogue, part, target.y, c, at, 0, pixel);
      }
    }
  });
}

void direct_tile(conv::Spectrum outputs, Range channels, const conv::TileTarget target) {
  for (int64_t i = 0; i < target.rows; ++i)
    for (int64_t j = 0; j < target.columns; ++j)
      for (int64_t c = channels.first; c < channels.last; c += lanes<float>) {
        const Part<float> part(channels.last - c);
        Floats pixel[] = {part.load(outputs.data + (((i * tile_input) + j) * outputs.pitch) + c)};
        const int64_t at = target.position + (i * target.row_pitch) + (j * target.pixel_pitch) + c;
        store_finished(target.epilogue, part, target.y, c, at, 0, pixel);
      }
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::conv {

void measure_pixels(Isa isa, const float* x, const float* gains, int64_t channels,
                    std::span<float> peaks) {
  OPDOCK_FOR_ISA(isa, pixel_peaks(x, gains, channels, peaks));
}

void store_output(Isa isa, Spectrum outputs, Range channels, const TileTarget& target) {
  OPDOCK_FOR_ISA(isa, direct_tile(outputs, channels, target));
}

void transform_input(Isa isa, const float* const* pixels, int64_t channels, Spectrum spectrum) {
  OPDOCK_FOR_ISA(isa, input_tile(pixels, channels, spectrum));
}

void transform_output(Isa isa, Spectrum spectrum, Range channels, const TileTarget& target) {
  OPDOCK_FOR_ISA(isa, output_tile(spectrum, channels, target));
}

}  // namespace opdock::conv
#endif
