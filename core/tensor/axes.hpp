// Naming, adding and removing single axes.
#pragma once

#include <opdock/tensor.hpp>
#include <optional>

namespace opdock::detail {

/// An axis in [0, rank), given one that may count from the end. Nothing if it is out of range.
constexpr std::optional<int64_t> axis_within(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

/// A view with a new axis of size 1 at `axis`, which is in [0, rank].
Tensor with_axis(const Tensor& tensor, int64_t axis);

/// A view of one position along `axis`, which is in [0, rank), without that axis.
Tensor at_position(const Tensor& tensor, int64_t axis, int64_t position);

}  // namespace opdock::detail
