#pragma once

#include <numeric>

#include "common/reductions/reductions.hpp"

namespace opdock::elementwise {

struct Positions {
  void block(Stretch stretch, int64_t* out) const {
    std::iota(out, out + stretch.size, stretch.first);
  }
};

/// True at the element that arg_max picks in each sub-array over `axes`, and false elsewhere.
inline Value is_max(const Call& call, const Value& x, const Shape& axes) {
  Shape sub_array(x.rank(), 1);
  for (const int64_t axis : normalize_axes(axes, x.rank())) sub_array[axis] = x.dim(axis);
  if (x.size() == 0) return x.as(DType::boolean);

  const bool widens = is_integer(x.dtype()) && x.dtype() != DType::uint64;
  const Value picked = fold<Types<float, double, int64_t, uint64_t>>(
      reductions::ArgMax{}, widens ? x.as(DType::int64) : x, axes, true);
  return map<bool(int64_t, int64_t)>([](int64_t a, int64_t b) { return a == b; }, picked,
                                     generate<int64_t()>(call, Positions{}, sub_array));
}

}  // namespace opdock::elementwise
