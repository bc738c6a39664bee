// The geometry of convolution and pooling: a window that slides over channels-last images.
#pragma once

#include <array>
#include <opdock/sdk/ops.hpp>
#include <span>

#include "common/kernels/grid.hpp"

namespace opdock {

/// How a window is placed at the borders. The values are ND4J's.
enum class Mode { valid, same, causal };

/// Along one axis, tap t of output position j reads input position `start(j) + t * dilation`.
struct WindowAxis {
  int64_t start(int64_t position) const { return (position * stride) - padding; }

  /// The input positions from the first tap to the last.
  int64_t extent() const { return checked_sum(checked_product(kernel - 1, dilation), 1); }

  /// The taps of an output position that fall inside the input.
  Range taps(int64_t position) const {
    const int64_t from = start(position);
    const int64_t last = from < input ? std::min(kernel, divide_up(input - from, dilation)) : 0;
    return {from < 0 ? std::min(last, divide_up(-from, dilation)) : 0, last};
  }

  int64_t input = 1, output = 1;
  int64_t kernel = 1, stride = 1, dilation = 1;
  int64_t padding = 0;  ///< Before the first element. It may be negative.
};

/// A window over images [batch, spatial axes..., channels].
struct Window {
  /// The axes that the op has. The others, which come first, are of size 1.
  std::span<WindowAxis> spatial() { return std::span(axes).last(rank); }
  std::span<const WindowAxis> spatial() const { return std::span(axes).last(rank); }

  /// One member of each of those axes.
  Shape list(int64_t WindowAxis::* member) const {
    Shape values;
    for (const WindowAxis& axis : spatial()) values.push_back(axis.*member);
    return values;
  }

  /// [batch, `side` of each axis..., channels].
  Shape image_shape(int64_t batch, int64_t WindowAxis::* side, int64_t channels) const {
    Shape shape = list(side);
    shape.insert(shape.begin(), batch);
    shape.push_back(channels);
    return shape;
  }

  int64_t rank;
  Mode mode = Mode::valid;
  std::array<WindowAxis, 3> axes{};
};

/// The window of an op whose integer arguments start with `rank` each of kernel sizes, strides,
/// paddings and dilations, and then the mode. Kernel sizes are not checked.
OPDOCK_PREPARING inline Window read_window(const Call& call, int64_t rank) {
  const int64_t mode = call.iarg(4 * rank);
  require(mode >= 0 && mode <= 2, "the mode must be 0 (valid), 1 (same) or 2 (causal), but is {}",
          mode);
  Window window{rank, static_cast<Mode>(mode)};
  for (int64_t i = 0; WindowAxis & axis : window.spatial()) {
    axis.kernel = call.iarg(i);
    axis.stride = call.iarg(rank + i);
    axis.padding = window.mode == Mode::valid ? call.iarg((2 * rank) + i) : 0;
    axis.dilation = call.iarg((3 * rank) + i);
    require(axis.stride > 0, "strides must be positive, but one is {}", axis.stride);
    require(axis.padding >= 0, "paddings must not be negative, but one is {}", axis.padding);
    require(axis.dilation > 0, "dilations must be positive, but one is {}", axis.dilation);
    ++i;
  }
  return window;
}

/// Declares those arguments as attributes: kH, kW, sH, ..., mode.
OPDOCK_PREPARING inline OpSpec& with_window(OpSpec& op, int64_t rank) {
  for (const char setting : {'k', 's', 'p', 'd'})
    for (int64_t axis = 3 - rank; axis < 3; ++axis) {
      const char label[] = {setting, rank == 1 ? '\0' : "DHW"[axis], '\0'};
      if (setting == 'k') {
        op.attribute<int64_t>(label);
      } else {
        op.attribute(label, setting == 'p' ? 0 : 1);
      }
    }
  return op.attribute("mode", 0);
}

/// Sets the sizes and the padding for inputs of this channels-last shape. Afterwards no position
/// that the window reaches can overflow.
OPDOCK_PREPARING inline void fit_window(Window& window, const Shape& images) {
  for (int64_t i = 1; WindowAxis & axis : window.spatial()) {
    require(axis.kernel > 0, "kernel sizes must be positive, but are {}",
            window.list(&WindowAxis::kernel));
    axis.input = images[i++];
    const int64_t extent = axis.extent();
    const int64_t padded = checked_sum(axis.input, checked_product(2, axis.padding));
    checked_product(2, checked_sum(padded, checked_sum(extent, axis.stride)));
    if (window.mode == Mode::valid) {
      require(extent <= padded || axis.input == 0,
              "a window that spans {} does not fit an axis of size {} with padding {}", extent,
              axis.input, axis.padding);
      axis.output = extent <= padded ? ((padded - extent) / axis.stride) + 1 : 0;
    } else {
      axis.output = divide_up(axis.input, axis.stride);
      const int64_t excess = ((axis.output - 1) * axis.stride) + extent - axis.input;
      axis.padding = window.mode == Mode::same ? excess / 2 : extent - 1;
    }
  }
}

/// Where an op's images keep their channels. Ops compute channels-last and return a view, so a
/// chain of channels-first ops never moves its data.
class ImageLayout {
 public:
  /// `layout` is 0 for channels first and 1 for channels last.
  ImageLayout(int64_t layout, int64_t spatial_rank) : first_(layout == 0), rank_(spatial_rank + 2) {
    require(layout == 0 || layout == 1,
            "the layout must be 0 (channels first) or 1 (channels last), but is {}", layout);
  }

  int64_t channel_axis() const { return first_ ? 1 : rank_ - 1; }

  Value to_channels_last(const Value& images) const {
    require(images.rank() == rank_, "the images must have rank {}, but have shape {}", rank_,
            images.shape());
    return first_ ? images.move_axis(1, -1) : images;
  }

  Value from_channels_last(const Value& images) const {
    return first_ ? images.move_axis(-1, 1) : images;
  }

 private:
  bool first_;
  int64_t rank_;
};

/// Consecutive output pixels of one row that have the same taps inside the input.
struct Sweep {
  int64_t count;
  std::array<Range, 3> taps;
  int64_t source;  ///< The offset in the input of the first pixel's first such tap.
  int64_t target;  ///< The offset of the first pixel in the output.
};

/// A window over dense images with as many channels out as in. Offsets count elements.
class Sliding {
 public:
  /// The output must not be empty.
  OPDOCK_PREPARING Sliding(const Window& window, int64_t batch, int64_t channel_count)
      : axes(window.axes), channels(channel_count), rows(batch * axes[0].output * axes[1].output) {
    int64_t pitch = channels;
    for (int i = 2; i >= 0; --i) {
      pitches_[i] = pitch;
      tap_steps[i] = std::min(axes[i].dilation, axes[i].input) * pitch;
      pitch = checked_product(pitch, axes[i].input);
    }
    image_size_ = pitch;
    const WindowAxis& across = axes[2];
    pixel_step = std::min(across.stride, across.input) * channels;
    const int64_t room = across.input + across.padding - across.extent();
    interior_end_ = room < 0 ? 0 : std::min(across.output, (room / across.stride) + 1);
  }

  int64_t row_size() const { return axes[2].output * channels; }

  /// The most taps of one output that can lie inside the input.
  int64_t taps() const {
    int64_t count = 1;
    for (const WindowAxis& axis : axes) count *= std::min(axis.kernel, axis.input);
    return count;
  }

  /// As many taps as may be added one after another.
  static constexpr int64_t short_sum = 64;

  /// The time that an output row takes, for `Run::parallel_for`.
  int64_t row_cost() const { return convert<int64_t>(double(row_size()) * double(taps())); }

  /// Calls `visit(const Sweep&)` for each part of an output row, in order.
  template <class Visit>
  [[gnu::always_inline]] void for_each_sweep(int64_t row, const Visit& visit) const {
    const int64_t plane = row / axes[1].output;
    const int64_t at[] = {plane % axes[0].output, row % axes[1].output};
    Sweep sweep{0, {axes[0].taps(at[0]), axes[1].taps(at[1])}, 0, 0};
    const int64_t row_source = (plane / axes[0].output * image_size_) +
                               offset(0, at[0], sweep.taps[0]) + offset(1, at[1], sweep.taps[1]);
    for (int64_t pixel = 0; pixel < axes[2].output; pixel += sweep.count) {
      sweep.taps[2] = axes[2].taps(pixel);
      sweep.count = sweep.taps[2].size() == axes[2].kernel ? interior_end_ - pixel : 1;
      sweep.source = row_source + offset(2, pixel, sweep.taps[2]);
      sweep.target = (row * row_size()) + (pixel * channels);
      visit(sweep);
    }
  }

  std::array<WindowAxis, 3> axes;
  int64_t channels, rows;
  std::array<int64_t, 3> tap_steps{};  ///< In the input, from one tap to the next along each axis.
  int64_t pixel_step = 0;              ///< The same from one pixel of a sweep to the next.

 private:
  int64_t offset(int axis, int64_t position, Range taps) const {
    if (taps.size() == 0) return 0;
    return (axes[axis].start(position) + (taps.first * axes[axis].dilation)) * pitches_[axis];
  }

  std::array<int64_t, 3> pitches_{};
  int64_t image_size_ = 0;
  int64_t interior_end_ = 0;  // The end of the pixels of a row whose taps are all inside.
};

}  // namespace opdock
