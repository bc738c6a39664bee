// The position of an extreme in rows of a few floats, such as the scores of a few classes. As a
// fold, they would first be split into columns, and pass through accumulators in memory.
#pragma once

#include <opdock/plugin.hpp>

#include "common/operands/results.hpp"

namespace opdock::reductions {

/// The kernel, for rows of `length` elements. `Arg` is ArgMax or ArgMin.
template <class Arg>
struct ShortRows {
  static constexpr int longest = 4;

  template <int Length = 2>
  void find(const float* x, int64_t rows, int64_t* positions) const {
    if constexpr (Length < longest)
      if (length > Length) return find<Length + 1>(x, rows, positions);
    OPDOCK_INDEPENDENT
    for (int64_t row = 0; row < rows; ++row) {
      float best = Arg::order.template identity<float>();
      int32_t position = 0;
#pragma GCC unroll 4
      for (int i = 0; i < Length; ++i) {
        const float value = x[(row * Length) + i];
        position = Arg::order.beats(value, best) ? i : position;
        best = Arg::order.merge(best, value);
      }
      positions[row] = static_cast<uint32_t>(position);
    }
  }

  void operator()(const Run& run, const float* x, int64_t* positions) const {
    run.parallel_for(run.row_count(), 2 * length, [&](int64_t first, int64_t last) {
      vectorized(run.isa(), [&] { find(x + (first * length), last - first, positions + first); });
    });
  }

  int64_t length;
};

/// The positions, if `axes` is the last axis of a large float32 x, and that is short and dense.
/// Otherwise nothing, and the caller must fold.
template <class Arg>
OPDOCK_PREPARING std::optional<Value> position_in_short_rows(const Value& x, const Shape& axes,
                                                             bool keep_dims) {
  constexpr int64_t fewest_elements = 256;
  if (x.dtype() != DType::float32 || x.size() < fewest_elements || axes.size() != 1 ||
      normalize_axis(axes[0], x.rank()) != x.rank() - 1 || x.stride(-1) != 1 || x.dim(-1) < 2 ||
      x.dim(-1) > ShortRows<Arg>::longest)
    return {};
  const Call call(x.call());
  const Value positions = call.allocate(DType::int64, {x.size() / x.dim(-1)});
  call.run_rows({x.reshape({positions.size(), x.dim(-1)})}, {positions}, ShortRows<Arg>{x.dim(-1)});
  return positions.reshape(
      joined(subshape(x.shape(), 0, x.rank() - 1), Shape(keep_dims ? 1 : 0, 1)));
}

}  // namespace opdock::reductions
