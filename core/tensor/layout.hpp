// Arithmetic on shapes and strides.
#pragma once

#include <opdock/types.hpp>
#include <optional>

#include "tensor/dims.hpp"

namespace opdock::detail {

/// The number of elements. Throws unless the type and the shape are valid and their bytes can be
/// counted in 64 bits.
int64_t checked_size(DType dtype, DimsView shape);

/// The number of elements of a shape known to be valid.
int64_t size_of_shape(DimsView shape);

Dims row_major_strides(DimsView shape);

bool is_row_major(DimsView shape, DimsView strides);

/// The axes from the largest stride to the smallest, ties staying in order.
Dims memory_order(DimsView strides);

/// Strides that show the same elements, in the same order, under `wanted`, if there are any.
std::optional<Dims> reshaped_strides(DimsView shape, DimsView strides, DimsView wanted);

/// Strides that repeat the elements over `wanted`; 0 for each axis of size 1. Throws if NumPy could
/// not broadcast the shape to it.
Dims broadcast_strides(DimsView shape, DimsView strides, DimsView wanted);

/// The bytes [low, high) that a layout touches, from its first element. Both are 0 if it is empty.
struct Extent {
  int64_t low = 0;
  int64_t high = 0;
};
Extent extent_of(DType dtype, DimsView shape, DimsView strides);

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

}  // namespace opdock::detail
