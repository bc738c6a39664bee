#include "common/kernels/gemm/layout.hpp"

#include "common/operands/results.hpp"

namespace opdock::gemm::detail {
namespace {

/// Axes [first, last) of a value, merged where their strides allow. There is at least one.
OPDOCK_PREPARING std::vector<Axis> merged_axes(const Value& value, int64_t first, int64_t last) {
  std::vector<Axis> axes;
  for (int64_t i = first; i < last; ++i) {
    const Axis axis{value.dim(i), value.stride(i)};
    if (axis.size == 1) continue;
    if (axes.empty() || axes.back().stride != axis.size * axis.stride) axes.push_back({1, 0});
    axes.back() = {axes.back().size * axis.size, axis.stride};
  }
  if (axes.empty()) axes.push_back({1, 1});
  return axes;
}

}  // namespace

OPDOCK_PREPARING Layout::Layout(const Call& call, const Value& a, const Value& b, int64_t batch,
                                int64_t depth, int64_t columns, int64_t grain)
    : rows(merged_axes(a, batch, a.rank() - depth)),
      runs(merged_axes(a, a.rank() - depth, a.rank())),
      m(element_count(a.shape(), batch, a.rank() - depth)),
      n(columns),
      run_count(element_count(a.shape(), a.rank() - depth)),
      run_length(runs.back().stride == 1 ? std::exchange(runs.back().size, 1) : 1),
      a_matrices_(merged_axes(a, 0, batch)),
      b_matrices_(merged_axes(b, 0, batch)),
      depth_(depth),
      all_rows_(a.size() / run_count),
      grid_(call.threads(), all_rows_ / m, m, n, run_count, grain) {
  run_count /= run_length;
  if (runs.size() > 1 && runs.back().size == 1) runs.pop_back();
  const std::vector<Axis> all = merged_axes(a, 0, a.rank() - depth);
  if (all.size() == 1 && depth < OD_MAX_RANK) a_row_stride_ = all[0].stride;
}

/// Enough to repay fetching b, from whichever cache holds it.
int64_t Layout::fewest_rows(int64_t b_bytes) {
  return b_bytes <= (128 << 10) ? 24 : b_bytes <= (512 << 10) ? 48 : 144;
}

OPDOCK_PREPARING Value Layout::as_read(const Value& a) const {
  if (!a_row_stride_) return a.strided();
  return a
      .view(0, joined({all_rows_}, subshape(a.shape(), a.rank() - depth_)),
            joined({*a_row_stride_}, subshape(a.strides(), a.rank() - depth_)))
      .strided();
}

}  // namespace opdock::gemm::detail
