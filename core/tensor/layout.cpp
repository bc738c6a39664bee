#include "tensor/layout.hpp"

#include <algorithm>
#include <numeric>
#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

// Leaves room to add and round sizes without further checks.
constexpr int64_t most_bytes = int64_t{1} << 56;

}  // namespace

int64_t checked_size(DType dtype, DimsView shape) {
  ensure(is_valid(dtype), "there is no element type {}", static_cast<int>(dtype));
  ensure(shape.size() <= OD_MAX_RANK, "rank {} is over the limit of {}", shape.size(),
         int{OD_MAX_RANK});
  int64_t bytes = size_of(dtype);
  for (const int64_t size : shape) {
    ensure(size >= 0, "shape {} has a negative size", shape);
    ensure(!__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes) && bytes < most_bytes,
           "shape {} is too large", shape);
  }
  return size_of_shape(shape);
}

int64_t size_of_shape(DimsView shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

Dims row_major_strides(DimsView shape) {
  Dims strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  return strides;
}

bool is_row_major(DimsView shape, DimsView strides) {
  int64_t expected = 1;
  bool matches = true;
  for (size_t axis = shape.size(); axis-- > 0;) {
    matches = matches && (shape[axis] == 1 || strides[axis] == expected);
    expected *= shape[axis];
  }
  return matches || expected == 0;
}

Dims memory_order(DimsView strides) {
  Dims axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) {
    return std::pair(std::abs(strides[a]), b) > std::pair(std::abs(strides[b]), a);
  });
  return axes;
}

std::optional<Dims> reshaped_strides(DimsView shape, DimsView strides, DimsView wanted) {
  if (is_row_major(shape, strides)) return row_major_strides(wanted);
  // From the last axis up, each new axis is cut from a run of evenly spaced elements.
  Dims result(wanted.size());
  size_t next = shape.size();
  int64_t run = 1;
  int64_t step = 1;
  for (size_t axis = wanted.size(); axis-- > 0;) {
    while (run % wanted[axis] != 0) {
      if (next == 0) return std::nullopt;
      if (shape[--next] == 1) continue;
      if (run == 1) step = strides[next];
      if (strides[next] != step * run) return std::nullopt;
      run *= shape[next];
    }
    result[axis] = step;
    step *= wanted[axis];
    run /= wanted[axis];
  }
  return result;
}

Dims broadcast_strides(DimsView shape, DimsView strides, DimsView wanted) {
  ensure(shape.size() <= wanted.size(), "shape {} does not broadcast to {}", shape, wanted);
  Dims result(wanted.size(), 0);
  const size_t added = wanted.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    ensure(shape[axis] == wanted[added + axis], "shape {} does not broadcast to {}", shape, wanted);
    result[added + axis] = strides[axis];
  }
  return result;
}

Extent extent_of(DType dtype, DimsView shape, DimsView strides) {
  Extent extent{0, size_of(dtype)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t reach = 0;
    const int64_t steps = std::max<int64_t>(shape[axis] - 1, 1) * size_of(dtype);
    ensure(!__builtin_mul_overflow(steps, strides[axis], &reach) && reach < most_bytes &&
               reach > -most_bytes,
           "strides {} are too large for shape {}", strides, shape);
    if (shape[axis] > 1) (reach < 0 ? extent.low : extent.high) += reach;
  }
  return size_of_shape(shape) == 0 ? Extent{} : extent;
}

}  // namespace opdock::detail
