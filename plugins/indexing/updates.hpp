// Writing or combining slices into the rows of a table that indices name, in their order.
#pragma once

#include <algorithm>

#include "common/formulas/arithmetic.hpp"
#include "common/formulas/division.hpp"
#include "indexing.hpp"

namespace opdock::indexing {

using elementwise::Add;
using elementwise::Copy;
using elementwise::Divide;
using elementwise::Multiply;
using elementwise::Subtract;

/// An extreme that stays NaN once it is, so that the order of the updates does not matter.
template <class Extreme>
struct KeepingNan {
  template <class T>
  T operator()(T old, T update) const {
    return std::isnan(old) ? old : Extreme{}(old, update);
  }
};
using Max = KeepingNan<elementwise::Max>;
using Min = KeepingNan<elementwise::Min>;

/// `count` updates of `width` elements, of which those for rows [low, high) are to be applied.
struct Share {
  const int64_t* rows;
  int64_t count, width, low, high;
};

using UpdateFunction = void (*)(Share share, const void* updates, void* table);

template <class F, class Total, class T = Total>
void apply(Share share, const void* updates, void* table) {
  for (int64_t i = 0; i < share.count; ++i) {
    if (share.rows[i] < share.low || share.rows[i] >= share.high) continue;
    Total* __restrict row = static_cast<Total*>(table) + (share.rows[i] * share.width);
    const T* update = static_cast<const T*>(updates) + (i * share.width);
    for (int64_t j = 0; j < share.width; ++j) row[j] = F{}(row[j], convert<Total>(update[j]));
  }
}

/// How updates of some type are applied: the loop, and the types that it wants.
struct Rule {
  UpdateFunction loop;
  DType table, updates;
};

using RuleFor = Rule (*)(DType dtype);

/// A rule, and the one to use instead if there are enough updates for a sum to drift.
struct Rules {
  RuleFor few, many = few;

  Rule choose(DType dtype, const Slices& slices) const {
    return (slices.count <= 64 ? few : many)(dtype);
  }
};

OPDOCK_PREPARING inline Rule replacing(DType dtype) {
  return {by_size(dtype, []<class T>() -> UpdateFunction { return &apply<Copy, T>; }), dtype,
          dtype};
}

/// Arithmetic on bool is done in int32.
constexpr DType numeric(DType dtype) {
  return dtype == DType::boolean ? DType::int32 : compute_type(dtype);
}

template <class F>
OPDOCK_PREPARING Rule combining(DType dtype) {
  return dispatch<Numbers>(
      numeric(dtype), []<class T>() { return Rule{&apply<F, T>, dtype_of<T>(), dtype_of<T>()}; });
}

/// Into 64 bits, so that means do not overflow.
OPDOCK_PREPARING inline Rule summing_widely(DType dtype) {
  return dispatch<Numbers>(numeric(dtype), []<class T>() {
    using Total = std::conditional_t<std::floating_point<T>, double,
                                     std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
    return Rule{&apply<Add, Total, T>, dtype_of<Total>(), dtype_of<T>()};
  });
}

/// Floats go into float64, so that long sums do not drift.
template <class F>
OPDOCK_PREPARING Rule summing(DType dtype) {
  if (compute_type(dtype) != DType::float32) return combining<F>(dtype);
  return {&apply<F, double, float>, DType::float64, DType::float32};
}

template <class F>
inline constexpr Rules adding{combining<F>, summing<F>};

/// Applies updates to `table`, which comes from `allocate`. Each thread owns a range of its rows.
OPDOCK_PREPARING inline void update(const Call& call, const Value& table, const Slices& slices,
                                    const Value& updates, const Rule& rule) {
  const int64_t count = slices.count;
  if (count == 0) return;
  require(updates.rank() == 0 || updates.shape() == slices.shape,
          "these indices into {} need data of shape {}, but got {}", table.shape(), slices.shape,
          updates.shape());
  const int64_t height = element_count(table.shape(), 0, slices.axes());
  const int64_t width = element_count(table.shape(), slices.axes());
  const int64_t parts = width >= 16 ? call.threads() : 1;  // Each part scans all the indices.
  const int64_t band = (height / parts) + 1;
  const int64_t bytes = width * size_of(rule.updates);
  call.run({slices.coordinates, updates.as(rule.updates).broadcast(slices.shape)}, {table},
           [=, loop = rule.loop, locate = slices.locator](const Run& run, const std::byte* indices,
                                                          const std::byte* in, std::byte* out) {
             run.parallel_for(parts, count * width / parts, [&](int64_t begin, int64_t end) {
               int64_t rows[Locator::block];
               for (int64_t first = 0; first < count; first += Locator::block) {
                 const int64_t n = std::min(Locator::block, count - first);
                 locate(indices, first, n, rows);
                 loop({rows, n, width, begin * band, end * band}, in + (first * bytes), out);
               }
             });
           });
}

}  // namespace opdock::indexing
