// Windows with any number of axes and uneven padding, as ops take them by name.
#pragma once

#include "common/operands/window.hpp"

namespace opdock {

OPDOCK_PREPARING inline OpSpec& with_general_window(OpSpec& op) {
  return op.attribute("strides", Shape{})
      .attribute("dilations", Shape{})
      .attribute("pads", Shape{});
}

/// An attribute that lists `count` numbers, or none to mean `fallback` for each.
OPDOCK_PREPARING inline Shape list_or(const Call& call, const char* name, int64_t count,
                                      int64_t fallback) {
  const auto list = call.attribute<Shape>(name);
  require(list.empty() || std::ssize(list) == count, "{} must have {} entries, but is {}", name,
          count, list);
  return list.empty() ? Shape(count, fallback) : list;
}

/// The pads are those before each axis, and then those after.
class GeneralWindow {
 public:
  OPDOCK_PREPARING GeneralWindow(const Call& call, const Shape& kernel) {
    const int64_t rank = std::ssize(kernel);
    const Shape strides = list_or(call, "strides", rank, 1);
    const Shape dilations = list_or(call, "dilations", rank, 1);
    const Shape pads = list_or(call, "pads", 2 * rank, 0);
    for (int64_t i = 0; i < rank; ++i) {
      require(kernel[i] > 0 && strides[i] > 0 && dilations[i] > 0,
              "the kernel, strides and dilations must be positive, but are {}, {} and {}", kernel,
              strides, dilations);
      axes.push_back({1, 1, kernel[i], strides[i], dilations[i], pads[i]});
      after.push_back(pads[rank + i]);
      // Fails on huge values. `fit` bounds the size likewise, so no position can overflow.
      for (const int64_t term : {pads[i], after[i], strides[i], axes[i].extent()})
        checked_product(16, term);
    }
  }

  /// Slides it over these sizes. With `rounds_up`, a last window may reach past the padding, though
  /// it may not start in it.
  OPDOCK_PREPARING void fit(const Shape& sizes, bool rounds_up = false) {
    require(sizes.size() == axes.size(), "a kernel of {} does not suit images of {}",
            list(&WindowAxis::kernel), sizes);
    for (size_t i = 0; i < axes.size(); ++i) {
      WindowAxis& axis = axes[i];
      require(axis.padding >= 0 && after[i] >= 0, "pads must not be negative");
      axis.input = checked_product(16, sizes[i]) / 16;
      const int64_t room =
          axis.input + axis.padding + after[i] - axis.extent() + (rounds_up ? axis.stride - 1 : 0);
      // ONNX's division truncates, so one window may overhang by less than a stride.
      const bool fits = room >= 0 || (!rounds_up && axis.input > 0 && room > -axis.stride);
      require(fits || axis.input == 0,
              "a window that spans {} does not fit an axis of size {} with pads {} and {}",
              axis.extent(), axis.input, axis.padding, after[i]);
      axis.output = fits ? (room / axis.stride) + 1 : 0;
      if (rounds_up && axis.output > 0 && axis.start(axis.output - 1) >= axis.input) --axis.output;
    }
  }

  /// Finds the images over which it would slide in these many steps. Negative pads enlarge them.
  OPDOCK_PREPARING void fit_transposed(const Shape& steps) {
    for (size_t i = 0; i < axes.size(); ++i) {
      WindowAxis& axis = axes[i];
      axis.output = steps[i];
      const int64_t spread = checked_product(16, checked_product(steps[i] - 1, axis.stride)) / 16;
      axis.input = spread + axis.extent() - axis.padding - after[i];
      require(axis.input >= 0, "pads {} and {} leave nothing of an axis of size {}", axis.padding,
              after[i], spread + axis.extent());
    }
  }

  OPDOCK_PREPARING Shape list(int64_t WindowAxis::* member) const {
    Shape values;
    for (const WindowAxis& axis : axes) values.push_back(axis.*member);
    return values;
  }

  std::vector<WindowAxis> axes;
  Shape after;
};

/// For the kernels, which take 1 to 3 axes.
OPDOCK_PREPARING inline Window window_of(std::span<const WindowAxis> axes) {
  require(!axes.empty() && axes.size() <= 3, "takes 1 to 3 spatial axes, but got {}", axes.size());
  Window window{std::ssize(axes)};
  std::ranges::copy(axes, window.spatial().begin());
  return window;
}

}  // namespace opdock
