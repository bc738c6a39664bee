// Images have their channels last: [batch, height, width, channels].
#pragma once

#include "common/operands/expect.hpp"

namespace opdock::image {

void add_resizing(Ops& ops);
void add_colour(Ops& ops);
void add_boxes(Ops& ops);
void add_patches(Ops& ops);

/// The sizes of a batch of images.
struct Images {
  int64_t count, height, width, channels;

  /// Where a pixel starts in a dense batch.
  int64_t offset(int64_t image, int64_t row, int64_t column) const {
    return ((((image * height) + row) * width) + column) * channels;
  }
};

inline Images sizes_of(const Value& images) {
  expect_rank(images, 4, "the batch of images");
  return {images.dim(0), images.dim(1), images.dim(2), images.dim(3)};
}

/// The height and width to sample from `images`: in an input if the call has that many, else in its
/// integer arguments.
OPDOCK_PREPARING inline Shape target_size(const Call& call, const Value& images, int64_t input) {
  const Shape size = input < call.input_count()
                         ? expect_shape(call.input(input), {2}, "the size").read()
                         : Shape{call.iarg(0), call.iarg(1)};
  require(size[0] > 0 && size[1] > 0, "the size must be positive, but is {}", size);
  require(images.dim(-3) > 0 && images.dim(-2) > 0, "images of shape {} have no pixels to sample",
          images.shape());
  return size;
}

/// The type of an interpolated image: integer pixels give float32.
inline DType interpolated_type(DType pixels) { return is_float(pixels) ? pixels : DType::float32; }

/// The type in which it is computed.
template <class Pixel>
using Interpolated = std::conditional_t<std::floating_point<Pixel>, Pixel, float>;

}  // namespace opdock::image
