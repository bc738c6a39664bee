// Marking the greatest element of each sub-array.
#pragma once

#include "common/operands/integer_inputs.hpp"

namespace opdock::reductions {

/// True at one element of each sub-array over `axes`, and false elsewhere. `arg_max()` gives the
/// row-major positions of those elements, with the axes kept; it is not called if x is empty.
template <class ArgMax>
Value is_max(const Call& call, const Value& x, const Shape& axes, const ArgMax& arg_max) {
  Shape sub_array(x.rank(), 1);
  for (const int64_t axis : normalize_axes(axes, x.rank())) sub_array[axis] = x.dim(axis);
  if (x.size() == 0) return x.as(DType::boolean);
  const Value greatest = arg_max();
  return map<bool(int64_t, int64_t)>([](int64_t a, int64_t b) { return a == b; }, greatest,
                                     generate<int64_t()>(call, common::Progression{}, sub_array));
}

}  // namespace opdock::reductions
