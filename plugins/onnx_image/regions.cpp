// Pooling over regions of images: RoiAlign and MaxRoiPool.
#include "onnx_image.hpp"

namespace opdock::onnx {
namespace {

/// Channels-last images, and the bins into which each region is divided.
struct Regions {
  int64_t images, height, width, channels;
  int64_t count, rows, columns;
  double scale;

  /// Calls `fill(region, row, column, image's pixels, bin's channels)` for every bin.
  template <class T, class Fill>
  void for_each_bin(const Run& run, const T* x, const int64_t* owners, T* y,
                    const Fill& fill) const {
    run.parallel_for(count * rows * columns, 16 * (channels + 16), [&](int64_t begin, int64_t end) {
      for (int64_t bin = begin; bin < end; ++bin) {
        const int64_t region = bin / columns / rows;
        require(owners[region] >= 0 && owners[region] < images, "there is no image {} among {}",
                owners[region], images);
        fill(region, bin / columns % rows, bin % columns,
             x + (owners[region] * height * width * channels), y + (bin * channels));
      }
    });
  }
};

/// The evenly spaced samples of one bin along an axis. Only those in [first, last) can meet the
/// image, which bounds the work whatever the box.
struct BinSamples {
  BinSamples(double from, double length, int64_t bin, int64_t bins, int64_t ratio, int64_t size)
      : count(ratio > 0 ? double(ratio) : std::ceil(length / double(bins))),
        step(length / double(bins) / count),
        start(from + (double(bin) * length / double(bins)) + (step / 2)) {
    require(std::isfinite(from + length), "a box must be finite");
    last = convert<int64_t>(count);
    if (!(step > 0 && count > 0)) return;  // An inverted box may have a negative count.
    first = convert<int64_t>(std::clamp(std::floor((-1 - start) / step), 0.0, count));
    last = convert<int64_t>(std::clamp(std::ceil((double(size) - start) / step) + 1, 0.0, count));
    if (ratio <= 0) last = first + std::min(last - first, (2 * size) + 8);
  }

  /// Two pixels and their weights, which are 0 for a sample outside the image.
  std::array<std::pair<int64_t, double>, 2> taps(int64_t index, int64_t size) const {
    const double position = start + (double(index) * step);
    if (position < -1 || position > double(size)) return {};
    const double inside = std::clamp(position, 0.0, double(size - 1));
    const auto low = int64_t(inside);
    return {
        {{low, 1 - (inside - double(low))}, {std::min(low + 1, size - 1), inside - double(low)}}};
  }

  bool is_cut() const { return double(last - first) < count; }

  double count, step, start;
  int64_t first = 0, last = 0;
};

template <class T>
struct Align {
  Regions regions;
  int64_t ratio, takes_greatest, is_half_pixel;

  void operator()(const Run& run, const T* x, const double* boxes, const int64_t* owners,
                  T* y) const {
    const Regions& r = regions;
    r.for_each_bin(run, x, owners, y,
                   [&](int64_t region, int64_t row, int64_t column, const T* image, T* out) {
                     const auto samples = [&](int64_t side, int64_t bin, int64_t bins,
                                              int64_t size) {
                       const double* const box = boxes + (4 * region) + side;
                       const double from = float(box[0] * r.scale);
                       const double length = float(float(box[2] * r.scale) - from);
                       return is_half_pixel != 0
                                  ? BinSamples(from - 0.5, length, bin, bins, ratio, size)
                                  : BinSamples(from, std::max(length, 1.0), bin, bins, ratio, size);
                     };
                     pool(samples(1, row, r.rows, r.height), samples(0, column, r.columns, r.width),
                          image, out);
                   });
  }

  /// As ONNX defines it, the greatest is that of the weighted pixels, not of the samples.
  void pool(const BinSamples& down, const BinSamples& across, const T* image, T* out) const {
    const int64_t channels = regions.channels;
    const bool has_zero = down.is_cut() || across.is_cut() || !(down.count > 0 && across.count > 0);
    std::fill_n(out, channels, takes_greatest != 0 && !has_zero ? -T(INFINITY) : 0);
    const double share = takes_greatest != 0 ? 1 : 1 / (down.count * across.count);
    for (int64_t i = down.first; i < down.last; ++i)
      for (int64_t j = across.first; j < across.last; ++j)
        for (const auto& [row, row_weight] : down.taps(i, regions.height))
          for (const auto& [column, column_weight] : across.taps(j, regions.width)) {
            const T* pixel = image + (((row * regions.width) + column) * channels);
            const auto weight = T(row_weight * column_weight * share);
            for (int64_t c = 0; c < channels; ++c)
              out[c] = takes_greatest != 0 ? std::max(out[c], weight * pixel[c])
                                           : out[c] + (weight * pixel[c]);
          }
  }
};

template <class T>
struct MaxPool {
  Regions regions;

  void operator()(const Run& run, const T* x, const double* boxes, const int64_t* owners,
                  T* y) const {
    const Regions& r = regions;
    r.for_each_bin(run, x, owners, y,
                   [&](int64_t region, int64_t row, int64_t column, const T* image, T* out) {
                     const auto span = [&](int64_t side, int64_t bin, int64_t bins, int64_t size) {
                       const double* const box = boxes + (4 * region) + side;
                       const float from = std::round(float(box[0] * r.scale));
                       const float each =
                           std::max(std::round(float(box[2] * r.scale)) - from + 1, 1.0F) /
                           float(bins);
                       const auto within = [&](float place) {
                         return std::clamp<int64_t>(convert<int64_t>(from + place), 0, size);
                       };
                       return std::pair(within(std::floor(float(bin) * each)),
                                        within(std::ceil(float(bin + 1) * each)));
                     };
                     const auto [top, bottom] = span(1, row, r.rows, r.height);
                     const auto [left, right] = span(0, column, r.columns, r.width);
                     std::fill_n(out, r.channels, top < bottom && left < right ? -T(INFINITY) : 0);
                     for (int64_t i = top; i < bottom; ++i)
                       for (int64_t j = left; j < right; ++j)
                         for (int64_t c = 0; c < r.channels; ++c)
                           out[c] = std::max(out[c], image[(((i * r.width) + j) * r.channels) + c]);
                   });
  }
};

/// `boxes` are [count, 4], as (left, top, right, bottom), and `owners` their images.
template <template <class> class Kernel, class... Settings>
OPDOCK_PREPARING Value pool_regions(const Call& call, const Value& boxes, const Value& owners,
                                    const Shape& bins, Settings... settings) {
  const Value x = expect_rank(call.input(0), 4, "x").move_axis(1, -1);
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "cannot pool into {} bins", bins);
  require(x.dim(1) > 0 && x.dim(2) > 0, "the images have no pixels");
  const Regions regions{x.dim(0),     x.dim(1), x.dim(2), x.dim(3),
                        boxes.dim(0), bins[0],  bins[1],  real(call, "spatial_scale")};
  const Value y =
      call.allocate(compute_type(x.dtype()), {boxes.dim(0), bins[0], bins[1], x.dim(3)});
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, boxes, owners}, {y}, Kernel<T>{regions, settings...});
  });
  return y.as(x.dtype()).move_axis(-1, 1);
}

OPDOCK_PREPARING Value boxes_of(const Call& call, int64_t width) {
  const Value boxes = expect_rank(call.input(1), 2, "the boxes");
  return expect_shape(boxes, {boxes.dim(0), width}, "the boxes");
}

OPDOCK_PREPARING Value roi_align(const Call& call) {
  constexpr int64_t most_ratio = 256;
  const Value boxes = boxes_of(call, 4);
  const int64_t ratio = integer(call, "sampling_ratio");
  require(ratio <= most_ratio, "sampling_ratio is {}, over the limit of {}", ratio, most_ratio);
  const int64_t is_half_pixel =
      call.has_attribute("coordinate_transformation_mode")
          ? choice(call, "coordinate_transformation_mode", {"output_half_pixel", "half_pixel"})
          : !is_before(call, 16);
  return pool_regions<Align>(call, boxes,
                             expect_shape(call.input(2), {boxes.dim(0)}, "the indices"),
                             {integer(call, "output_height"), integer(call, "output_width")}, ratio,
                             choice(call, "mode", {"avg", "max"}), is_half_pixel);
}

OPDOCK_PREPARING Value max_roi_pool(const Call& call) {
  const Value boxes = boxes_of(call, 5);
  return pool_regions<MaxPool>(call, boxes.slice(1, 1, 4), picked(boxes, 1, 0),
                               call.attribute<Shape>("pooled_shape"));
}

}  // namespace

OPDOCK_PREPARING void add_regions(Ops& ops) {
  add(ops, "RoiAlign", "x, boxes, batch_indices", roi_align,
      "each box divided into bins, each of which pools some interpolated samples.")
      .attribute("mode", "avg")
      .attribute("output_height", 1)
      .attribute("output_width", 1)
      .attribute("sampling_ratio", 0)
      .attribute("spatial_scale", 1.0)
      .optional_attribute<std::string>("coordinate_transformation_mode")
      .sample("float32[2,3,5,7] float32[1,4]=0.5,1,6,4 int64[1]=1 --attr=output_width=3");
  add(ops, "MaxRoiPool", "x, boxes", max_roi_pool,
      "each box divided into bins, and the greatest pixel of each.")
      .attribute("spatial_scale", 1.0)
      .attribute<Shape>("pooled_shape")
      .sample("float32[2,3,6,7] float32[1,5]=1,0,1,6,4 --attr=pooled_shape=2,3");
}

}  // namespace opdock::onnx
