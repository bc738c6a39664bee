// Views of a value that several plugins take, beyond those that `Value` itself offers.
#pragma once

#include <algorithm>
#include <optional>

#include "common/operands/results.hpp"

namespace opdock {

/// With a new axis of size 1; -1 appends it.
OPDOCK_PREPARING inline Value with_axis(const Value& x, int64_t axis) {
  axis = normalize_axis(axis, x.rank() + 1);
  return x.reshape(joined(joined(subshape(x.shape(), 0, axis), {1}), subshape(x.shape(), axis)));
}

/// One position of an axis, counted from the start, without that axis.
OPDOCK_PREPARING inline Value picked(const Value& x, int64_t axis, int64_t position) {
  return x.slice(axis, position, 1)
      .reshape(joined(subshape(x.shape(), 0, axis), subshape(x.shape(), axis + 1)));
}

/// Python's `begin:end:step` along an axis. A missing bound is open, and the step is not 0.
OPDOCK_PREPARING inline Value python_slice(const Value& x, int64_t axis,
                                           std::optional<int64_t> begin, std::optional<int64_t> end,
                                           int64_t step) {
  const int64_t size = x.dim(axis);
  if (size == 0) return x;
  step = std::clamp(step, -size, size);
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto place = [&](std::optional<int64_t> bound, int64_t open) {
    return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, low, high) : open;
  };
  const int64_t first = place(begin, step > 0 ? low : high);
  const int64_t last = place(end, step > 0 ? high : low);
  const int64_t distance = step > 0 ? last - first : first - last;
  return x.slice(axis, first, distance > 0 ? ((distance - 1) / std::abs(step)) + 1 : 0, step);
}

/// Running backwards along an axis.
OPDOCK_PREPARING inline Value flipped(const Value& x, int64_t axis) {
  return x.slice(axis, x.dim(axis) - 1, x.dim(axis), -1);
}

/// With the axes in reverse order.
OPDOCK_PREPARING inline Value with_axes_reversed(const Value& x) {
  Shape axes(x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) axes[axis] = x.rank() - 1 - axis;
  return x.permute(axes);
}

/// A matrix whose rows span the axes before `axis`, which may be the rank or count from the end.
OPDOCK_PREPARING inline Value flattened_at(const Value& x, int64_t axis) {
  if (axis != x.rank()) axis = normalize_axis(axis, x.rank());
  return x.reshape({element_count(x.shape(), 0, axis), element_count(x.shape(), axis)});
}

/// The main diagonals of the matrices in the last two axes.
OPDOCK_PREPARING inline Value diagonals(const Value& matrices) {
  const int64_t length = std::min(matrices.dim(-2), matrices.dim(-1));
  const int64_t step = length > 1 ? checked_sum(matrices.stride(-2), matrices.stride(-1)) : 0;
  const int64_t batch_rank = matrices.rank() - 2;
  return matrices.view(0, joined(subshape(matrices.shape(), 0, batch_rank), {length}),
                       joined(subshape(matrices.strides(), 0, batch_rank), {step}));
}

}  // namespace opdock
