// Resizing, one axis at a time. Coordinates are computed in float32 as TensorFlow's are, since
// their rounding decides which pixel is the nearest.
#include <algorithm>
#include <cmath>

#include "image.hpp"

namespace opdock::image {
namespace {

enum class Method { bilinear, nearest, bicubic, area };

/// Which input pixels, or taps, make up each output pixel along one axis.
class Sampler {
 public:
  Sampler(Method method, bool align_corners, bool half_pixel, int64_t from, int64_t to)
      : method_(method),
        align_corners_(align_corners),
        half_pixel_(half_pixel),
        from_(from),
        to_(to),
        scale_(align_corners && to > 1 ? float(from - 1) / float(to - 1)
                                       : float(from) / float(to)) {}

  int64_t taps() const {
    switch (method_) {
      case Method::nearest: return 1;
      case Method::bilinear: return 2;
      case Method::bicubic: return 4;
      default: return checked_sum(from_ / std::max<int64_t>(to_ - 1, 1), 3);
    }
  }

  /// Fills two tables of [output pixels, taps]. Each row of weights sums to 1.
  void operator()(const Run& /*run*/, int64_t* sources, double* weights) const {
    const int64_t count = taps();
    for (int64_t pixel = 0; pixel < to_; ++pixel, sources += count, weights += count) {
      const int64_t first = weigh(float(pixel), weights);
      double total = 0;
      for (int64_t tap = 0; tap < count; ++tap) {
        sources[tap] = std::clamp<int64_t>(first + tap, 0, from_ - 1);
        if (method_ == Method::bicubic && half_pixel_ && sources[tap] != first + tap)
          weights[tap] = 0;
        total += weights[tap];
      }
      if (total == 0) total = weights[0] = 1;  // An area of no width.
      for (int64_t tap = 0; tap < count; ++tap) weights[tap] /= total;
    }
  }

 private:
  /// Keys's kernel, at a distance of at most 2.
  double cubic(double distance) const {
    const double a = half_pixel_ ? -0.5 : -0.75;
    const double d = std::abs(distance);
    return d <= 1 ? ((((a + 2) * d) - (a + 3)) * d * d) + 1 : a * (d - 1) * (d - 2) * (d - 2);
  }

  /// Sets the weights of consecutive taps, and returns the first tap.
  int64_t weigh(float pixel, double* weights) const {
    const float centre = (half_pixel_ ? pixel + 0.5F : pixel) * scale_;
    const float position = half_pixel_ ? centre - 0.5F : centre;
    const double below = std::floor(position);
    const double fraction = position - below;
    switch (method_) {
      case Method::nearest:
        weights[0] = 1;
        return convert<int64_t>(align_corners_ ? std::round(centre) : centre);
      case Method::bilinear:
        weights[0] = 1 - fraction;
        weights[1] = fraction;
        return convert<int64_t>(below);
      case Method::bicubic:
        for (int tap = 0; tap < 4; ++tap)  // TensorFlow looks these up in a table of 1,024 steps.
          weights[tap] = cubic((std::rint(fraction * 1024) / 1024) + 1 - tap);
        return convert<int64_t>(below) - 1;
      default:
        const double width = ((pixel + 1) * scale_) - below;
        for (int64_t tap = 0, count = taps(); tap < count; ++tap)
          weights[tap] =
              std::max(std::min<double>(tap + 1, width) - std::max<double>(tap, fraction), 0.0);
        return convert<int64_t>(below);
    }
  }

  Method method_;
  bool align_corners_, half_pixel_;
  int64_t from_, to_;
  float scale_;
};

/// Resamples [lines, from, inner] into [lines, to, inner].
struct Pass {
  int64_t lines, from, to, inner, taps;

  /// Calls `body(input line, output pixel in the line, output pixel in all)` for every pixel.
  template <class Body>
  void visit(int64_t begin, int64_t end, const Body& body) const {
    for (int64_t at = begin, line = begin / to, pixel = begin % to; at < end; ++at) {
      body(line * from, pixel, at);
      if (++pixel == to) pixel = 0, ++line;
    }
  }

  void copy(const Run& run, int64_t bytes, const std::byte* x, const int64_t* sources,
            std::byte* y) const {
    run.parallel_for(lines * to, inner + 32, [&](int64_t begin, int64_t end) {
      visit(begin, end, [&](int64_t line, int64_t pixel, int64_t at) {
        std::memcpy(y + (at * bytes), x + ((line + sources[pixel]) * bytes), bytes);
      });
    });
  }

  template <class T>
  void blend(int64_t begin, int64_t end, const T* x, const int64_t* sources, const T* weights,
             T* y) const {
    visit(begin, end, [&](int64_t line, int64_t pixel, int64_t at) {
      T* sum = y + (at * inner);
      for (int64_t tap = pixel * taps; tap < (pixel + 1) * taps; ++tap) {
        const T* source = x + ((line + sources[tap]) * inner);
        const T weight = weights[tap];
        const bool first = tap == pixel * taps;
        if (weight == 0 && !first) continue;  // So that an infinity does not spread.
        OPDOCK_INDEPENDENT
        for (int64_t i = 0; i < inner; ++i) sum[i] = (first ? 0 : sum[i]) + (weight * source[i]);
      }
    });
  }
};

Value resample(const Call& call, const Value& x, int64_t axis, int64_t size,
               const Sampler& sampler) {
  Shape shape = x.shape();
  shape[axis] = size;
  const Value y = call.allocate(x.dtype(), shape);
  if (y.size() == 0) return y;
  const Pass pass{element_count(shape, 0, axis), x.dim(axis), size, element_count(shape, axis + 1),
                  sampler.taps()};
  const Value sources = call.allocate(DType::int64, {size, pass.taps});
  const Value weights = call.allocate(DType::float64, {size, pass.taps});
  call.run({}, {sources, weights}, sampler);
  if (pass.taps == 1) {
    const int64_t bytes = pass.inner * size_of(x.dtype());
    call.run({x, sources}, {y},
             [=](const Run& run, const std::byte* in, const int64_t* from, std::byte* out) {
               pass.copy(run, bytes, in, from, out);
             });
    return y;
  }
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, sources, weights}, {y},
             [=](const Run& run, const T* in, const int64_t* from, const T* shares, T* out) {
               run.parallel_for(pass.lines * pass.to, (pass.inner + 32) * pass.taps,
                                [&](int64_t begin, int64_t end) {
                                  pass.blend(begin, end, in, from, shares, out);
                                });
             });
  });
  return y;
}

Value resize(const Call& call, Method method, bool align_corners, bool half_pixel) {
  const Value images = expect_rank_from(call.input(0), 3, "the image");
  require(!(align_corners && half_pixel), "align_corners and half_pixel_centres are both true");
  const Shape size = target_size(call, images, 1);
  const bool copies = method == Method::nearest;
  const DType type = copies ? images.dtype() : interpolated_type(images.dtype());
  Value x = images.as(copies ? type : compute_type(type));
  // The pass along the width has the short inner loop, so it gets the fewer rows.
  const int64_t first = size[0] > x.dim(-3) ? 1 : 0;
  for (const int64_t side : {first, 1 - first}) {
    const int64_t axis = x.rank() - 3 + side;
    x = resample(call, x, axis, size[side],
                 Sampler(method, align_corners, half_pixel, x.dim(axis), size[side]));
  }
  return x.as(type);
}

Value image_resize(const Call& call) {
  const int64_t method = call.iarg(0, 0);
  require(method == 0 || method == 1, "the method must be 0 (bilinear) or 1 (nearest), but is {}",
          method);
  require(!call.barg(0, false) && !call.barg(1, false),
          "keeping the aspect ratio and antialiasing are not supported");
  require(call.input_count() > 1, "needs the size as a second input");
  return resize(call, method == 0 ? Method::bilinear : Method::nearest, false, true);
}

}  // namespace

void add_resizing(Ops& ops) {
  const auto add = [&](const char* name, Method method) -> OpSpec& {
    const bool centres = method != Method::area;
    const auto make = [=](const Call& call) {
      return resize(call, method, call.barg(0, false), centres && call.barg(1, false));
    };
    return ops.op(name, make)
        .params(centres ? "height,width,align_corners=false,half_pixel_centres=false"
                        : "height,width,align_corners=false")
        .sample("float32[2,5,4,3] int32[2]=3,9")
        .sample("uint8[4,6,2] --iargs=7,2 --bargs=true");
  };
  add("resize_bilinear", Method::bilinear).doc("Resizes NHWC images by linear interpolation.");
  add("resize_nearest_neighbor", Method::nearest).doc("Resizes NHWC images by repeating pixels.");
  add("resize_bicubic", Method::bicubic).doc("Resizes NHWC images by cubic interpolation.");
  add("resize_area", Method::area)
      .doc("Resizes NHWC images by the mean of the area under a pixel.");
  ops.op("image_resize", image_resize)
      .doc("Resizes NHWC images with half-pixel centres; method 0 is bilinear and 1 nearest.")
      .params("method=0")
      .sample("float32[2,5,4,3] int32[2]=3,9 --iargs=0");
}

}  // namespace opdock::image
