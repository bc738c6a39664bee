#include "common/kernels/simd.hpp"
#include "conv/winograd_line.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/winograd_line_transforms.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

using conv::line_points;
using conv::positive_points;
using Floats = Vector<float>;

/// For each point p, the coefficients of x(x² - 1)(x² - 4)(x² - 1/4) / (x - p) times the pixels.
template <class Access>
HWY_INLINE void to_points(const Access& access, const float* const* pixels, int64_t channel,
                          conv::Spectrum spectrum) {
  Floats d[line_points];
  OPDOCK_UNROLLED
  for (int i = 0; i < line_points; ++i) d[i] = access.load(pixels[i] + channel);
  const auto store = [&](int point, Floats value) HWY_ATTR {
    access.store(value, spectrum.data + (point * spectrum.pitch) + channel);
  };
  store(0, hn::MulAdd(splat(5.25F), hn::Sub(d[2], d[4]), hn::Sub(d[6], d[0])));
  store(7, hn::MulAdd(splat(5.25F), hn::Sub(d[3], d[5]), hn::Sub(d[7], d[1])));
  OPDOCK_UNROLLED
  for (int k = 0; k < 3; ++k) {
    // The squares of the three points have the sum 5.25 and the product 1.
    const float p = positive_points[k];
    const Floats sum = splat((p * p) - 5.25F);
    const Floats product = splat(1 / (p * p));
    const Floats even = hn::MulAdd(product, d[2], hn::MulAdd(sum, d[4], d[6]));
    const Floats odd = hn::MulAdd(product, d[1], hn::MulAdd(sum, d[3], d[5]));
    store(1 + (2 * k), hn::MulAdd(splat(p), odd, even));
    store(2 + (2 * k), hn::NegMulAdd(splat(p), odd, even));
  }
}

void input_line(const float* const* given, int64_t channels, conv::Spectrum spectrum) {
  const float* pixels[line_points];  // No store can change a copy.
  std::copy_n(given, line_points, pixels);
  int64_t channel = 0;
  for (; channel + lanes<float> <= channels; channel += lanes<float>)
    to_points(Whole<float>(), pixels, channel, spectrum);
  if (channel < channels) to_points(Part<float>(channels - channel), pixels, channel, spectrum);
}

/// Output i is the sum of pⁱ times the product at p. Infinity counts only in the last.
template <int Outputs, class Access>
HWY_INLINE void from_points(const Access& access, conv::Spectrum spectrum, int64_t channel,
                            const conv::TileTarget& target) {
  const auto at = [&](int point) HWY_ATTR {
    return access.load(spectrum.data + (point * spectrum.pitch) + channel);
  };
  Floats y[Outputs];
  OPDOCK_UNROLLED
  for (int k = 0; k < 3; ++k) {
    const Floats parts[] = {hn::Add(at(1 + (2 * k)), at(2 + (2 * k))),
                            hn::Sub(at(1 + (2 * k)), at(2 + (2 * k)))};
    float power = 1;
    OPDOCK_UNROLLED
    for (int i = 0; i < Outputs; ++i, power *= positive_points[k])
      y[i] = k == 0 ? parts[i % 2] : hn::MulAdd(splat(power), parts[i % 2], y[i]);
  }
  y[0] = hn::Add(y[0], at(0));
  y[Outputs - 1] = hn::Add(y[Outputs - 1], at(7));
  if (target.columns == Outputs)
    return store_finished(target.epilogue, access, target.y, channel, target.position + channel,
                          target.pixel_pitch, y);
  OPDOCK_UNROLLED
  for (int i = 0; i < Outputs - 1; ++i) {
    Floats pixel[] = {y[i]};
    if (i < target.columns)
      store_finished(target.epilogue, access, target.y, channel,
                     target.position + (i * target.pixel_pitch) + channel, 0, pixel);
  }
}

template <int Outputs>
void output_line(conv::Spectrum spectrum, Range channels, const conv::TileTarget target) {
  for_each_vector<float>(channels, [&](const auto& access, int64_t channel) HWY_ATTR {
    from_points<Outputs>(access, spectrum, channel, target);
  });
}

void output_line(conv::Spectrum spectrum, int outputs, Range channels,
                 const conv::TileTarget& target) {
  if (outputs == 4) return output_line<4>(spectrum, channels, target);
  if (outputs == 5) return output_line<5>(spectrum, channels, target);
  output_line<6>(spectrum, channels, target);
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::conv {

void transform_line(Isa isa, const float* const* pixels, int64_t channels, Spectrum spectrum) {
  OPDOCK_FOR_ISA(isa, input_line(pixels, channels, spectrum));
}

void untransform_line(Isa isa, Spectrum spectrum, int outputs, Range channels,
                      const TileTarget& target) {
  OPDOCK_FOR_ISA(isa, output_line(spectrum, outputs, channels, target));
}

}  // namespace opdock::conv
#endif
