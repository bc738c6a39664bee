// Bounding boxes, each given as (top, left, bottom, right).
#include <algorithm>
#include <cmath>

#include "common/operands/integer_inputs.hpp"
#include "image.hpp"

namespace opdock::image {
namespace {

/// A box whose corners may have come in either order. Its areas cannot overflow in float64.
class Box {
 public:
  explicit Box(const float* corners)
      : top_(std::min(corners[0], corners[2])),
        left_(std::min(corners[1], corners[3])),
        bottom_(std::max(corners[0], corners[2])),
        right_(std::max(corners[1], corners[3])) {}

  /// Intersection over union.
  float overlap(const Box& other) const {
    const double height = std::min(bottom_, other.bottom_) - std::max(top_, other.top_);
    const double width = std::min(right_, other.right_) - std::max(left_, other.left_);
    if (height <= 0 || width <= 0) return 0;
    return float(height * width / (area() + other.area() - (height * width)));
  }

 private:
  double area() const { return (bottom_ - top_) * (right_ - left_); }

  double top_, left_, bottom_, right_;
};

/// Picks boxes by falling score, leaving out each that `clashes(chosen, candidate, max_overlap)`.
/// The size of the result depends on the elements, so all the work is done while preparing.
template <class Clashes>
Value suppress(const Call& call, int64_t count, const Clashes& clashes) {
  const auto scores =
      common::elements<double>(expect_shape(call.input(1), {count}, "the list of scores"));
  const auto threshold = [&](int64_t index, double fallback) {
    return call.input_count() > 3 + index ? call.input(3 + index).read_one<double>()
                                          : call.param(index, fallback);
  };
  const int64_t most = call.input_count() > 2 ? call.input(2).read_one() : call.iarg(0);
  const auto max_overlap = float(threshold(0, 0.5));
  double min_score = threshold(1, -std::numeric_limits<double>::infinity());
  if (call.input(1).dtype() != DType::float64) min_score = float(min_score);
  require(most >= 0, "the number of boxes to keep must not be negative, but is {}", most);
  // Imported graphs hold overlaps outside 0..1, which suppress every other box or none.
  require(!std::isnan(max_overlap), "the overlap must be a number, but is NaN");

  const std::span<int64_t> order = call.scratch<int64_t>(count);
  int64_t candidates = 0;
  for (int64_t box = 0; box < count; ++box)
    if (scores[box] > min_score) order[candidates++] = box;
  std::ranges::sort(order.first(candidates), [&](int64_t a, int64_t b) {
    return scores[a] == scores[b] ? a < b : scores[a] > scores[b];
  });
  int64_t chosen = 0;
  for (int64_t next = 0; next < candidates && chosen < most; ++next) {
    const auto rules_out = [&](int64_t box) { return clashes(box, order[next], max_overlap); };
    if (std::ranges::none_of(order.first(chosen), rules_out)) order[chosen++] = order[next];
  }
  return common::constant_vector(call, order.first(chosen));
}

Value non_max_suppression(const Call& call) {
  const int64_t count = expect_rank(call.input(0), 2, "the list of boxes").dim(0);
  const auto corners =
      common::elements<float>(expect_shape(call.input(0), {count, 4}, "the list of boxes"));
  return suppress(call, count, [&](int64_t chosen, int64_t candidate, float limit) {
    return Box(&corners[4 * chosen]).overlap(Box(&corners[4 * candidate])) > limit;
  });
}

/// As in ND4J, an overlap that equals the limit is too much.
Value suppression_by_overlaps(const Call& call) {
  const int64_t count = expect_rank(call.input(0), 2, "the overlaps").dim(0);
  const auto overlaps =
      common::elements<float>(expect_shape(call.input(0), {count, count}, "the overlaps"));
  return suppress(call, count, [&](int64_t chosen, int64_t candidate, float limit) {
    return overlaps[(candidate * count) + chosen] >= limit;
  });
}

struct DrawBoxes {
  Images images;
  int64_t boxes_per_image, colour_count, element_bytes;

  void operator()(const Run& /*run*/, const float* boxes, const std::byte* colours,
                  std::byte* canvas) const {
    const int64_t pixel_bytes = images.channels * element_bytes;
    for (int64_t image = 0; image < images.count; ++image)
      for (int64_t box = 0; box < boxes_per_image; ++box, boxes += 4)
        outline(boxes, [&](int64_t row, int64_t column) {
          if (row >= 0 && row < images.height && column >= 0 && column < images.width)
            std::memcpy(canvas + (images.offset(image, row, column) * element_bytes),
                        colours + (box % colour_count * pixel_bytes), pixel_bytes);
        });
  }

  template <class Paint>
  void outline(const float* box, const Paint& paint) const {
    const auto pixel = [](float fraction, int64_t size) {
      return convert<int64_t>(fraction * float(size - 1));
    };
    const int64_t top = pixel(box[0], images.height);
    const int64_t left = pixel(box[1], images.width);
    const int64_t bottom = pixel(box[2], images.height);
    const int64_t right = pixel(box[3], images.width);
    if (top > bottom || left > right) return;
    for (int64_t row = std::max<int64_t>(top, 0); row <= bottom && row < images.height; ++row)
      for (const int64_t column : {left, right}) paint(row, column);
    for (int64_t column = std::max<int64_t>(left, 0); column <= right && column < images.width;
         ++column)
      for (const int64_t row : {top, bottom}) paint(row, column);
  }
};

/// TensorFlow's ten colours, in RGBA.
Value default_colours(const Call& call) {
  return call.constant<float>(
      {1,   1,   0, 1, 0,   0, 1, 1, 1, 0, 0,   1, 0, 1, 0, 1, 0.5, 0, 0.5, 1,
       0.5, 0.5, 0, 1, 0.5, 0, 0, 1, 0, 0, 0.5, 1, 0, 1, 1, 1, 1,   0, 1,   1},
      {10, 4});
}

Value draw_bounding_boxes(const Call& call) {
  const Value x = call.input(0);
  const Images images = sizes_of(x);
  const int64_t count = expect_rank(call.input(1), 3, "the list of boxes").dim(1);
  const Value boxes = expect_shape(call.input(1), {images.count, count, 4}, "the list of boxes");
  const bool has_colours = call.input_count() > 2 && call.input(2).size() > 0;
  const Value colours = has_colours ? call.input(2) : default_colours(call);
  require(colours.rank() == 2 && colours.dim(1) >= images.channels,
          "the colours must be rows of at least {} channels, but have shape {}", images.channels,
          colours.shape());
  const Value y = call.allocate(x.dtype(), x.shape());
  y.assign(x);
  call.run({boxes, colours.slice(1, 0, images.channels).as(x.dtype())}, {y},
           DrawBoxes{images, count, colours.dim(0), size_of(x.dtype())});
  return y;
}

}  // namespace

void add_boxes(Ops& ops) {
  for (const char* name : {"non_max_suppression", "non_max_suppression_v3"})
    ops.op(name, non_max_suppression)
        .doc("The indices of boxes by falling score, less those that overlap one already chosen.")
        .params("max_count,max_overlap=0.5,min_score=-inf")
        .sample("float32[9,4] float32[9] int32[]=4");
  ops.op("non_max_suppression_overlaps", suppression_by_overlaps)
      .doc("non_max_suppression, given the square matrix of overlaps in the place of the boxes.")
      .params("max_count,max_overlap=0.5,min_score=-inf")
      .sample("float32[9,9] float32[9] --iargs=4 --params=1");
  ops.op("draw_bounding_boxes", draw_bounding_boxes)
      .doc("NHWC images with the outlines of boxes, given as fractions, in the colours in turn.")
      .sample("float32[1,6,7,3] float32[1,2,4]=0.2,0.2,0.8,0.9,-1,0.5,0.5,2 float32[2,3]");
}

}  // namespace opdock::image
