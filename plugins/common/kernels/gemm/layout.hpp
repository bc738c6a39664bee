// Where the operands of a product lie, and which part of it each thread computes.
#pragma once

#include <opdock/sdk/call.hpp>
#include <span>

#include "common/kernels/grid.hpp"

namespace opdock::gemm::detail {

struct Axis {
  int64_t size, stride;
};

/// Writes the offsets of some positions, counted in row-major order, along at least one axis. That
/// of position 0 is `origin`.
inline void list_offsets(std::span<const Axis> axes, Range positions, int64_t* offsets,
                         int64_t origin = 0) {
  const Axis inner = axes.back();
  if (axes.size() == 1) {
    for (int64_t at = origin + (positions.first * inner.stride); positions.first++ < positions.last;
         at += inner.stride)
      *offsets++ = at;
    return;
  }
  for (int64_t position = positions.first; position < positions.last;) {
    int64_t offset = origin;
    int64_t rest = position;
    for (size_t i = axes.size() - 1; i > 0; --i) {
      offset += rest % axes[i].size * axes[i].stride;
      rest /= axes[i].size;
    }
    offset += rest * axes[0].stride;
    const int64_t count = std::min(inner.size - (position % inner.size), positions.last - position);
    for (int64_t i = 0; i < count; ++i) *offsets++ = offset + (i * inner.stride);
    position += count;
  }
}

/// Some rows and columns of one matrix of a product. Offsets are from the task's pointers.
struct Share {
  int64_t a_offset, b_offset;  ///< Of its matrices.
  int64_t position;            ///< Of its row 0 in the result.
  Range rows, columns;
};

/// A product as a task that runs by rows. A row of a is `run_count` runs of contiguous elements.
class Layout {
 public:
  /// For a[batch..., rows..., depth...], with `depth` such axes, and a b whose first `batch` axes
  /// count its matrices. Threads divide the n columns at multiples of `grain`.
  Layout(const Call& call, const Value& a, const Value& b, int64_t batch, int64_t depth, int64_t n,
         int64_t grain);

  int64_t k() const { return run_count * run_length; }

  /// Runs `kernel` on `reads`, which it takes whole, and then a. `b_bytes` is the size of a matrix
  /// of b.
  template <class Kernel>
  void launch(std::vector<Value> reads, const Value& a, const Value& c, int64_t b_bytes,
              uint32_t flags, Kernel kernel) const {
    const RowOptions options{std::ssize(reads) + (a_row_stride_ ? 0 : 1), fewest_rows(b_bytes),
                             flags};
    reads.push_back(as_read(a));
    Call(a.call()).run_rows(reads, {c.reshape({all_rows_, n})}, std::move(kernel), options);
  }

  /// Calls `compute(const Share&)` for all of a run's rows, on its threads.
  template <class Compute>
  void for_each_share(const Run& run, const Compute& compute) const {
    const Range wanted{run.first_row(), run.first_row() + run.row_count()};
    if (wanted.size() < all_rows_ || grid_.cells() == 1)
      return by_matrices(wanted, {0, n}, wanted.first, compute);
    run.parallel_for(grid_.cells(), Grid::cell_cost, [&](int64_t first, int64_t last) {
      for (int64_t cell = first; cell < last; ++cell)
        by_matrices(grid_.rows(cell), grid_.columns(cell), 0, compute);
    });
  }

  std::vector<Axis> rows, runs;
  int64_t m, n, run_count, run_length;

 private:
  static int64_t fewest_rows(int64_t b_bytes);
  Value as_read(const Value& a) const;

  /// The task's pointers are to row `origin`.
  template <class Compute>
  void by_matrices(Range part, Range columns, int64_t origin, const Compute& compute) const {
    for (int64_t matrix = part.first / m; matrix * m < part.last; ++matrix) {
      const int64_t top = matrix * m;
      Share share{0,
                  0,
                  (top - origin) * n,
                  {std::max(part.first, top) - top, std::min(part.last - top, m)},
                  columns};
      list_offsets(a_matrices_, {matrix, matrix + 1}, &share.a_offset,
                   -origin * a_row_stride_.value_or(0));
      list_offsets(b_matrices_, {matrix, matrix + 1}, &share.b_offset);
      compute(share);
    }
  }

  std::vector<Axis> a_matrices_, b_matrices_;
  int64_t depth_, all_rows_;
  std::optional<int64_t> a_row_stride_;  ///< If all the rows of a lie evenly.
  Grid grid_;
};

}  // namespace opdock::gemm::detail
