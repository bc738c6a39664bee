// Arithmetic on shapes and axes. Bad values fail the op.
#pragma once

#include <opdock/sdk/require.hpp>

#pragma GCC visibility push(hidden)
namespace opdock {

/// a * b, for sizes that come from arguments and so might overflow.
inline int64_t checked_product(int64_t a, int64_t b) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "the size {} x {} is too large", a, b);
  return product;
}

/// a + b, likewise.
inline int64_t checked_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size {} + {} is too large", a, b);
  return sum;
}

/// The number of elements in the axes [first, last) of a shape; by default, in all.
OPDOCK_PREPARING inline int64_t element_count(const Shape& shape, int64_t first = 0,
                                              int64_t last = OD_MAX_RANK) {
  int64_t count = 1;
  for (int64_t axis = first; axis < last && axis < std::ssize(shape); ++axis)
    count = checked_product(count, shape[axis]);
  return count;
}

/// An axis in [0, rank), given one that may count from the end.
inline int64_t normalize_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

/// Axes in ascending order with no repeats. As in ND4J, none means all, and so do the single value
/// 2147483647 and axis 0 of rank 0.
OPDOCK_PREPARING inline Shape normalize_axes(const Shape& axes, int64_t rank) {
  const bool all = axes.empty() || axes == Shape{std::numeric_limits<int32_t>::max()};
  uint64_t chosen = all ? ~uint64_t{0} : 0;
  if (!all)
    for (const int64_t axis : axes)
      if (rank > 0 || axis != 0) chosen |= uint64_t{1} << normalize_axis(axis, rank);
  Shape sorted;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (chosen >> axis & 1) sorted.push_back(axis);
  return sorted;
}

/// The shape to which NumPy broadcasts two others.
OPDOCK_PREPARING inline Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& other = a.size() >= b.size() ? b : a;
  for (size_t axis = 0; axis < other.size(); ++axis) {
    int64_t& size = result[result.size() - other.size() + axis];
    require(size == other[axis] || size == 1 || other[axis] == 1,
            "shapes {} and {} do not broadcast together", a, b);
    if (size == 1) size = other[axis];
  }
  return result;
}

}  // namespace opdock
#pragma GCC visibility pop
