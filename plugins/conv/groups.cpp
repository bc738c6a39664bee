// Convolutions whose channels fall into groups.
#include "common/operands/results.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

/// A view of the last axis as [groups, the rest], with the groups moved to the front.
OPDOCK_PREPARING Value by_groups(const Value& x, int64_t groups) {
  const Shape shape = joined(subshape(x.shape(), 0, x.rank() - 1), {groups, x.dim(-1) / groups});
  return x.reshape(shape).move_axis(-2, 0);
}

/// The reverse.
OPDOCK_PREPARING Value ungrouped(const Value& x) {
  return x.move_axis(0, -2).reshape(
      joined(subshape(x.shape(), 1, x.rank() - 1), {x.dim(0) * x.dim(-1)}));
}

}  // namespace

OPDOCK_PREPARING Value grouped(const Call& call, const Value& x, const Value& weights,
                               const Window& window) {
  const int64_t groups = x.dim(-1) / weights.dim(-2);
  if (groups == 1) return dense(call, x, weights, window);
  if (weights.dim(-2) > 1)
    return ungrouped(gemm::contract_each(call, by_groups(windows_of(x, window), groups),
                                         by_groups(weights, groups), window.rank + 1));
  const Shape filters =
      joined(window.list(&WindowAxis::kernel), {groups, weights.dim(-1) / groups});
  return depthwise(call, x, weights.reshape(filters), window);
}

OPDOCK_PREPARING Value grouped_transposed(const Call& call, const Value& x, const Value& weights,
                                          const Window& window, int64_t groups) {
  if (groups == 1) return transposed(call, x, weights, window);
  if (has_even_phases(call, window)) return by_phases(call, x, weights, window, groups);
  const Value columns = by_groups(weights, groups).move_axis(-1, 1);
  const Value shares = gemm::contract_each(
      call, by_groups(x, groups),
      columns.reshape({groups, columns.dim(1), element_count(columns.shape(), 2)}), 1);
  const Shape windows =
      joined(subshape(shares.shape(), 0, shares.rank() - 1), subshape(columns.shape(), 2));
  return sum_of_windows(call, ungrouped(shares.reshape(windows)), window);
}

}  // namespace opdock::conv
