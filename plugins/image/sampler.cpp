#include "sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opdock/sdk/shape.hpp>

#include "common/formulas/cubic.hpp"

namespace opdock::image {
namespace {

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// Mitchell and Netravali's kernel with B = C = 1/3, at a distance of at most 2.
double mitchell_cubic(double d) {
  return (d < 1 ? (((21 * d) - 36) * d * d) + 16 : (8 - (7 * d)) * (d - 2) * (d - 2)) / 18;
}

}  // namespace

Sampler::Sampler(const Sampling& sampling, int64_t from, int64_t to)
    : sampling_(sampling),
      from_(from),
      to_(to),
      scale_(sampling.align_corners && to > 1 ? float(from - 1) / float(to - 1)
                                              : float(from) / float(to)),
      widening_(sampling.antialias ? std::max(scale_, 1.0F) : 1) {}

/// True if the taps are all the pixels within the kernel's radius, and not a fixed few.
bool Sampler::is_spread() const {
  using enum Method;
  return sampling_.method >= gaussian ||
         (sampling_.antialias && (sampling_.method == bilinear || sampling_.method == bicubic));
}

double Sampler::radius() const {
  switch (sampling_.method) {
    case Method::bilinear: return 1;
    case Method::gaussian: return 1.5;
    case Method::lanczos3: return 3;
    case Method::lanczos5: return 5;
    default: return 2;
  }
}

double Sampler::kernel(double distance) const {
  const double d = std::abs(distance);
  if (d >= radius()) return 0;
  switch (sampling_.method) {
    case Method::bilinear: return 1 - d;
    case Method::bicubic: return keys_cubic(d, sampling_.cubic_coefficient);
    case Method::gaussian: return std::exp(-2 * d * d);
    case Method::mitchell: return mitchell_cubic(d);
    default: return d > 0 && d == std::floor(d) ? 0 : sinc(d) * sinc(d / radius());
  }
}

int64_t Sampler::taps() const {
  if (is_spread())
    return std::min(convert<int64_t>(std::ceil(2 * radius() * widening_) + 1),
                    std::max<int64_t>(from_, 2));
  switch (sampling_.method) {
    case Method::nearest: return 1;
    case Method::bilinear: return 2;
    case Method::bicubic: return 4;
    default: return checked_sum(from_ / std::max<int64_t>(to_ - 1, 1), 3);
  }
}

void Sampler::operator()(const Run& /*run*/, int64_t* sources, double* weights) const {
  const int64_t count = taps();
  // Otherwise a tap that lies outside repeats the pixel at the edge.
  const bool drops_outside =
      is_spread() || (sampling_.method == Method::bicubic && sampling_.half_pixel);
  for (int64_t pixel = 0; pixel < to_; ++pixel, sources += count, weights += count) {
    const int64_t first = weigh(float(pixel), weights);
    double total = 0;
    for (int64_t tap = 0; tap < count; ++tap) {
      sources[tap] = std::clamp<int64_t>(first + tap, 0, from_ - 1);
      if (drops_outside && sources[tap] != first + tap) weights[tap] = 0;
      total += weights[tap];
    }
    if (total == 0) total = weights[0] = 1;  // An area of no width.
    for (int64_t tap = 0; tap < count; ++tap) weights[tap] /= total;
  }
}

/// Sets the weights of consecutive taps, and returns the first tap.
int64_t Sampler::weigh(float pixel, double* weights) const {
  const float centre = (sampling_.half_pixel ? pixel + 0.5F : pixel) * scale_;
  const float position = sampling_.half_pixel ? centre - 0.5F : centre;
  const int64_t count = taps();
  if (is_spread()) {
    const double first = std::max(std::ceil(position - (radius() * widening_)), 0.0);
    for (int64_t tap = 0; tap < count; ++tap)
      weights[tap] = kernel((first + double(tap) - position) / widening_);
    return convert<int64_t>(first);
  }
  const double below = std::floor(position);
  const double fraction = position - below;
  switch (sampling_.method) {
    case Method::nearest:
      weights[0] = 1;
      return convert<int64_t>(sampling_.align_corners ? std::round(centre) : centre);
    case Method::bilinear:
      weights[0] = 1 - fraction;
      weights[1] = fraction;
      return convert<int64_t>(below);
    case Method::bicubic:
      for (int tap = 0; tap < 4; ++tap)  // TensorFlow looks these up in a table of 1,024 steps.
        weights[tap] = kernel((std::rint(fraction * 1024) / 1024) + 1 - tap);
      return convert<int64_t>(below) - 1;
    default:
      const double width = ((pixel + 1) * scale_) - below;
      for (int64_t tap = 0; tap < count; ++tap)
        weights[tap] =
            std::max(std::min<double>(tap + 1, width) - std::max<double>(tap, fraction), 0.0);
      return convert<int64_t>(below);
  }
}

}  // namespace opdock::image
