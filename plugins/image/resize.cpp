// Resizing, one axis at a time.
#include <algorithm>
#include <cmath>

#include "image.hpp"
#include "sampler.hpp"

namespace opdock::image {
namespace {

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

  /// Sets `sums` to `count` elements of an output pixel. `x` is the first of those in its line.
  template <class Total, class Pixel>
  [[gnu::always_inline]] void sum_taps(const Pixel* x, const int64_t* sources,
                                       const double* weights, int64_t count, Total* sums) const {
    int64_t tap = 0;
    while (tap + 1 < taps && weights[tap] == 0) ++tap;  // So that an infinity does not spread.
    const auto add = [&](const auto& earlier) {
      const Pixel* source = x + (sources[tap] * inner);
      const auto weight = static_cast<Total>(weights[tap]);
      OPDOCK_INDEPENDENT
      for (int64_t i = 0; i < count; ++i)
        sums[i] = earlier(i) + (weight * convert<Total>(source[i]));
    };
    add([](int64_t /*i*/) { return Total{0}; });
    while (++tap < taps)
      if (weights[tap] != 0) add([=](int64_t i) { return sums[i]; });
  }

  template <class Pixel, class T>
  void blend(int64_t begin, int64_t end, const Pixel* x, const int64_t* sources,
             const double* weights, T* y) const {
    constexpr int64_t short_sum = 64;  // More taps would drift in float32.
    if (inner <= 4)                    // Too few channels for vectors to pay.
      return visit(begin, end, [&](int64_t line, int64_t pixel, int64_t at) {
        for (int64_t i = 0; i < inner; ++i) {
          double sum = 0;
          for (int64_t tap = pixel * taps; tap < (pixel + 1) * taps; ++tap)
            if (weights[tap] != 0)
              sum += weights[tap] * convert<double>(x[((line + sources[tap]) * inner) + i]);
          y[(at * inner) + i] = static_cast<T>(sum);
        }
      });
    if (taps <= short_sum)
      return visit(begin, end, [&](int64_t line, int64_t pixel, int64_t at) {
        sum_taps(x + (line * inner), sources + (pixel * taps), weights + (pixel * taps), inner,
                 y + (at * inner));
      });
    visit(begin, end, [&](int64_t line, int64_t pixel, int64_t at) {
      constexpr int64_t stretch = 512;
      double sums[stretch];
      for (int64_t first = 0; first < inner; first += stretch) {
        const int64_t count = std::min(stretch, inner - first);
        sum_taps(x + (line * inner) + first, sources + (pixel * taps), weights + (pixel * taps),
                 count, sums);
        std::copy_n(sums, count, y + (at * inner) + first);
      }
    });
  }
};

/// Along an axis, each position of the result sums those of x in a row of `sources`, times
/// `weights`.
Value resample(const Call& call, const Value& x, int64_t axis, const Value& sources,
               const Value& weights) {
  Shape shape = x.shape();
  shape[axis] = sources.dim(0);
  const bool copies = sources.dim(1) == 1;
  const Value y =
      call.allocate(copies ? x.dtype() : compute_type(interpolated_type(x.dtype())), shape);
  if (y.size() == 0) return y;
  const Pass pass{element_count(shape, 0, axis), x.dim(axis), shape[axis],
                  element_count(shape, axis + 1), sources.dim(1)};
  if (copies) {
    const int64_t bytes = pass.inner * size_of(x.dtype());
    call.run({x, sources}, {y},
             [=](const Run& run, const std::byte* in, const int64_t* from, std::byte* out) {
               pass.copy(run, bytes, in, from, out);
             });
    return y;
  }
  dispatch<AllTypes>(x.dtype(), [&]<class Pixel>() {
    using T = Interpolated<Pixel>;
    call.run(
        {x, sources, weights}, {y},
        [=](const Run& run, const Pixel* in, const int64_t* from, const double* shares, T* out) {
          run.parallel_for(
              pass.lines * pass.to, (pass.inner + 32) * pass.taps,
              [&](int64_t begin, int64_t end) { pass.blend(begin, end, in, from, shares, out); });
        });
  });
  return y;
}

Value resample(const Call& call, const Value& x, int64_t axis, int64_t size,
               const Sampler& sampler) {
  const int64_t taps = sampler.taps();
  const Value sources = call.allocate(DType::int64, {size, taps});
  const Value weights = call.allocate(DType::float64, {size, taps});
  call.run({}, {sources, weights}, sampler);
  return resample(call, x, axis, sources, weights);
}

/// Works on x in the order in which it lies, so that channels-last images stay so.
OPDOCK_PREPARING Value resample_by_tables(const Call& call) {
  Value x = call.input(0);
  int64_t axis = normalize_axis(call.attribute<int64_t>("axis"), x.rank());
  const Value given = expect_integer(expect_rank(call.input(1), 2, "the sources"), "the sources");
  const Value weights = expect_shape(call.input(2), given.shape(), "the weights");
  require(given.dim(1) > 0, "it needs at least one tap");
  const auto checked = [size = x.dim(axis)](int64_t source) {
    require(source >= 0 && source < size, "source {} is out of range for size {}", source, size);
    return source;
  };
  const bool is_channels_last = x.rank() > 2 && x.stride(1) < x.stride(-1) && axis > 1;
  if (is_channels_last) x = x.move_axis(1, -1), --axis;
  const Value y = resample(call, x, axis, map<int64_t(int64_t)>(checked, given), weights);
  return is_channels_last ? y.move_axis(-1, 1) : y;
}

Value resize(const Call& call, const Value& images, const Shape& size, const Sampling& sampling) {
  Value x = images;
  // The pass along the width has the short inner loop, so it gets the fewer rows.
  const int64_t first = size[0] > x.dim(-3) ? 1 : 0;
  for (const int64_t side : {first, 1 - first}) {
    const int64_t axis = x.rank() - 3 + side;
    x = resample(call, x, axis, size[side], Sampler(sampling, x.dim(axis), size[side]));
  }
  return sampling.method == Method::nearest ? x : x.as(interpolated_type(images.dtype()));
}

/// TensorFlow 1's ops, each of which has one method.
Value resize_by(Method method, const Call& call) {
  const Value images = expect_rank_from(call.input(0), 3, "the image");
  const bool align_corners = call.barg(0, false);
  const bool half_pixel = method != Method::area && call.barg(1, false);
  require(!(align_corners && half_pixel), "align_corners and half_pixel_centres are both true");
  return resize(call, images, target_size(call, images, 1),
                {method, align_corners, half_pixel, false, half_pixel ? -0.5 : -0.75});
}

/// To keep the aspect ratio, ND4J still resizes to the size asked for, but into a result whose
/// width goes with that height. Columns are cut off or left as zeros. Two of its methods ignore the
/// result's width altogether, and leave the zeros at the very end.
Value in_aspect_of(const Value& images, const Value& resized, const Sampling& sampling) {
  const double ratio = double(images.dim(-3)) / double(images.dim(-2));
  const auto width = convert<int64_t>(std::ceil(double(resized.dim(-3)) / ratio));
  if (width <= resized.dim(-2)) return resized.slice(-2, 0, width);
  if (sampling.method == Method::area ||
      (sampling.method == Method::bicubic && !sampling.antialias)) {
    Shape shape = resized.shape();
    shape[shape.size() - 2] = width;
    return resized.reshape({resized.size()})
        .pad({0, element_count(shape) - resized.size()})
        .reshape(shape);
  }
  Shape widths(2 * resized.rank());
  widths[widths.size() - 3] = width - resized.dim(-2);
  return resized.pad(widths);
}

Value image_resize(const Call& call) {
  const auto method = Method(call.iarg(0, 0));
  require(method >= Method::bilinear && method <= Method::mitchell,
          "the method must be from 0 to 7, but is {}", call.iarg(0, 0));
  const int64_t half_pixel_mode = method == Method::nearest ? 2 : 1;
  require(call.iarg(1, half_pixel_mode) == half_pixel_mode && call.iarg(2, 0) == 0 &&
              call.barg(2, true),
          "only the default coordinates, rounding and edges are supported");
  require(call.input_count() > 1, "needs the size as a second input");
  const Value images = expect_rank_from(call.input(0), 3, "the image");
  const Sampling sampling{method, false, method != Method::area, call.barg(1, false),
                          call.param(0, -0.5)};
  const Value resized = resize(call, images, target_size(call, images, 1), sampling);
  return call.barg(0, false) ? in_aspect_of(images, resized, sampling) : resized;
}

}  // namespace

void add_resizing(Ops& ops) {
  ops.op("resample", resample_by_tables)
      .doc(
          "Along an axis, sums of the positions of x in each row of a table, times those of a "
          "table of weights. A lone tap is copied. Otherwise only float64 stays so; the rest give "
          "float32.")
      .attribute<int64_t>("axis")
      .sample(
          "float32[2,5,7] int64[3,2]=0,1,0,0,1,1 float64[3,2]=0.5,0.5,1,0,0.25,0.75 --attr=axis=1");
  const auto add = [&](const char* name, Method method) -> OpSpec& {
    const bool centres = method != Method::area;
    return ops.op(name, [=](const Call& call) { return resize_by(method, call); })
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
      .doc("Resizes NHWC images with half-pixel centres. Methods 0 to 7 are bilinear, nearest,")
      .doc("bicubic, area, Gaussian, Lanczos 3, Lanczos 5 and Mitchell's cubic.")
      .params("cubic_coefficient=-0.5,method=0,keep_aspect_ratio=false,antialias=false")
      .sample("uint8[2,9,4,3] int32[2]=3,9 --iargs=5 --bargs=false,true")
      .sample("float32[2,5,4,3] int32[2]=3,9 --iargs=0");
}

}  // namespace opdock::image
