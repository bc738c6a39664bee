// The shape and the type of a result, from those of its operands.
#pragma once

#include <algorithm>
#include <opdock/sdk/dispatch.hpp>
#include <opdock/sdk/value.hpp>

namespace opdock {

/// The axes [first, last) of a shape; by default, to its end.
OPDOCK_PREPARING inline Shape subshape(const Shape& shape, int64_t first,
                                       int64_t last = std::numeric_limits<int64_t>::max()) {
  return {shape.begin() + first, shape.begin() + std::min(last, std::ssize(shape))};
}

/// The axes of one shape, then those of another.
OPDOCK_PREPARING inline Shape joined(Shape front, const Shape& back) {
  for (const int64_t size : back) front.push_back(size);
  return front;
}

/// The type of a result made of the elements of several inputs: the first float's, else the
/// first's.
OPDOCK_PREPARING inline DType result_type(const std::vector<Value>& inputs) {
  for (const Value& input : inputs)
    if (is_float(input.dtype())) return input.dtype();
  return inputs.front().dtype();
}

/// x in the type that computes it, so that a half float is rounded only once, at the end.
OPDOCK_PREPARING inline Value widened(const Value& x) { return x.as(compute_type(x.dtype())); }

}  // namespace opdock
