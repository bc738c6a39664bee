// Which input pixels, or taps, make up each output pixel of a resize, along one axis.
#pragma once

#include <opdock/sdk/run.hpp>

namespace opdock::image {

/// The values are those of ND4J's `image_resize`.
enum class Method : int64_t {
  bilinear,
  nearest,
  bicubic,
  area,
  gaussian,
  lanczos3,
  lanczos5,
  mitchell
};

struct Sampling {
  Method method;
  bool align_corners = false;
  bool half_pixel = false;
  bool antialias = false;  ///< Widens the kernel by the factor by which an image shrinks.
  double cubic_coefficient = -0.75;
};

/// Coordinates are computed in float32 as TensorFlow's are, since their rounding decides which
/// pixel is the nearest.
class Sampler {
 public:
  Sampler(const Sampling& sampling, int64_t from, int64_t to);

  int64_t taps() const;

  /// Fills two tables of [output pixels, taps]. Each row of weights sums to 1.
  void operator()(const Run& run, int64_t* sources, double* weights) const;

 private:
  bool is_spread() const;
  double radius() const;
  double kernel(double distance) const;
  int64_t weigh(float pixel, double* weights) const;

  Sampling sampling_;
  int64_t from_, to_;
  float scale_;
  double widening_;
};

}  // namespace opdock::image
