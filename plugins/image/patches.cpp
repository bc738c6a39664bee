// Cutting pieces out of images.
#include <algorithm>
#include <cmath>

#include "image.hpp"

namespace opdock::image {
namespace {

Value extract_image_patches(const Call& call) {
  const Images images = sizes_of(call.input(0));
  const bool same = call.iarg(6) != 0;
  Shape shape{images.count, 0, 0, call.iarg(0), call.iarg(1), images.channels};
  Shape widths(8);
  for (int64_t side = 0; side < 2; ++side) {
    const int64_t size = call.input(0).dim(1 + side);
    const int64_t stride = call.iarg(2 + side);
    require(call.iarg(side) > 0 && stride > 0 && call.iarg(4 + side) > 0,
            "sizes, strides and dilations must be positive, but the arguments are {}",
            call.iargs());
    const int64_t reach = checked_product(call.iarg(side) - 1, call.iarg(4 + side));
    const int64_t starts = same ? size : size - reach;
    if (starts <= 0) continue;
    shape[1 + side] = ((starts - 1) / stride) + 1;
    const int64_t padding =
        std::max<int64_t>(((shape[1 + side] - 1) * stride) - size + 1 + reach, 0);
    widths[2 + (2 * side)] = padding / 2;
    widths[3 + (2 * side)] = padding - (padding / 2);
  }
  const Shape joined{shape[0], shape[1], shape[2], element_count(shape, 3)};
  if (element_count(joined) == 0) return call.allocate(call.input(0).dtype(), joined);
  const Value x = call.input(0).pad(widths);
  Shape steps{x.stride(0), 0, 0, 0, 0, x.stride(3)};
  for (int64_t k = 0; k < 4; ++k)  // Two strides, then two dilations.
    if (shape[1 + k] > 1) steps[1 + k] = checked_product(x.stride(1 + (k % 2)), call.iarg(2 + k));
  return x.view(0, shape, steps).reshape(joined);
}

/// A point on one axis of an image, between two pixels.
struct Point {
  bool inside = false;
  int64_t low = 0, high = 0;
  float fraction = 0;
};

template <class Pixel>
struct CropAndResize {
  using T = Interpolated<Pixel>;

  Images images, crops;
  bool nearest;
  T outside;

  /// Point `index` of `count`, evenly spaced from `start` to `stop`, which are fractions of `size`.
  Point locate(float start, float stop, int64_t index, int64_t count, int64_t size) const {
    const auto last = float(size - 1);
    float at = count > 1
                   ? (start * last) + (float(index) * ((stop - start) * last / float(count - 1)))
                   : 0.5F * (start + stop) * last;
    if (!(at >= 0 && at <= last)) return {};
    if (nearest) at = std::round(at);
    const int64_t low = std::min(convert<int64_t>(at), size - 1);
    return {true, low, std::min(low + 1, size - 1), at - float(low)};
  }

  void sample_row(const Pixel* x, int64_t image, const float* box, int64_t row, T* out) const {
    const auto mix = [](T a, T b, float share) { return share == 0 ? a : a + ((b - a) * share); };
    const Point v = locate(box[0], box[2], row, crops.height, images.height);
    for (int64_t column = 0; column < crops.width; ++column) {
      const Point h = locate(box[1], box[3], column, crops.width, images.width);
      const auto across = [&](int64_t line, int64_t channel) {
        return mix(convert<T>(x[images.offset(image, line, h.low) + channel]),
                   convert<T>(x[images.offset(image, line, h.high) + channel]), h.fraction);
      };
      for (int64_t c = 0; c < images.channels; ++c)
        *out++ =
            v.inside && h.inside ? mix(across(v.low, c), across(v.high, c), v.fraction) : outside;
    }
  }

  void operator()(const Run& run, const Pixel* x, const float* boxes, const int64_t* owners,
                  T* y) const {
    for (int64_t box = 0; box < crops.count; ++box)
      require(owners[box] >= 0 && owners[box] < images.count,
              "box {} is in image {}, but there are {} images", box, owners[box], images.count);
    const int64_t row_size = crops.width * crops.channels;
    run.parallel_for(crops.count * crops.height, 32 * row_size, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t box = row / crops.height;
        sample_row(x, owners[box], boxes + (4 * box), row % crops.height, y + (row * row_size));
      }
    });
  }
};

Value crop_and_resize(const Call& call) {
  const Value x = call.input(0);
  const Images images = sizes_of(x);
  const int64_t count = expect_rank(call.input(1), 2, "the list of boxes").dim(0);
  const Value boxes = expect_shape(call.input(1), {count, 4}, "the list of boxes");
  const Value owners = expect_shape(call.input(2), {count}, "the list of the boxes' images");
  require(call.input_count() > 3, "needs the size as a fourth input");
  const Shape size = target_size(call, x, 3);
  const int64_t method = call.iarg(0, 0);
  require(method == 0 || method == 1, "the method must be 0 (bilinear) or 1 (nearest), but is {}",
          method);
  const Images crops{count, size[0], size[1], images.channels};
  return dispatch<Numbers>(x.dtype(), [&]<class Pixel>() {
    using T = Interpolated<Pixel>;
    const Value y = call.allocate(dtype_of<T>(), {count, size[0], size[1], images.channels});
    call.run({x, boxes, owners}, {y},
             CropAndResize<Pixel>{images, crops, method == 1, T(call.param(0, 0))});
    return y.as(interpolated_type(x.dtype()));
  });
}

}  // namespace

void add_patches(Ops& ops) {
  ops.op("extract_image_patches", extract_image_patches)
      .doc("Each window of NHWC images, flattened into the channels of one pixel.")
      .params("height,width,stride_h,stride_w,dilation_h,dilation_w,same")
      .sample("float32[2,6,5,3] --iargs=2,3,2,1,2,1,1");
  ops.op("crop_and_resize", crop_and_resize)
      .doc("Samples boxes (top, left, bottom, right, as fractions) of NHWC images at one size.")
      .params("method=0,outside=0")
      .sample("float32[2,5,4,3] float32[2,4]=0,0,1,1,0.9,0.2,0.1,1.3 int32[2]=1,0 int32[2]=3,4");
}

}  // namespace opdock::image
