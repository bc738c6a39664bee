// The middle level of a matrix product: one thread's share, cut into blocks that stay in cache.
#pragma once

#include <span>

#include "common/kernels/epilogue.hpp"
#include "common/kernels/gemm/kernels.hpp"
#include "common/kernels/gemm/layout.hpp"

namespace opdock::gemm::detail {

/// c = a·b, where a's rows start along the axes `rows`, and each is made of `run_count` runs that
/// start along the axes `runs`.
template <class T>
struct Job {
  Kernel<T> kernel;
  const T* a;
  int64_t a_offset;
  std::span<const Axis> rows, runs;
  int64_t run_count, run_length;
  const T* b;
  int64_t b_stride;  ///< From row to row, if b is not packed; else 0.
  int64_t n;
  T* c;
  int64_t position, c_stride;  ///< Where row 0 is in c, and the step to the next.
  bool accumulate;
  const T* next;   ///< The packed matrix that will be used after this one, or null.
  const Run* run;  ///< The task whose epilogue applies, or null.
};

/// The depth of a product in blocks, each of several whole runs or of a piece of one.
class DepthBlocks {
 public:
  static constexpr int64_t max_runs = 128;

  DepthBlocks(int64_t run_count, int64_t run_length, int64_t deepest)
      : runs_{0, run_count},
        elements_{0, run_length},
        pieces_(run_length <= deepest ? 1 : divide_up(run_length, deepest)),
        groups_(run_count == 1
                    ? 1
                    : divide_up(run_count,
                                std::clamp<int64_t>(deepest / std::max<int64_t>(run_length, 1), 1,
                                                    max_runs))) {}

  int64_t count() const { return groups_ * pieces_; }
  Range runs(int64_t block) const { return runs_.part(block / pieces_, groups_); }
  Range elements(int64_t block) const { return elements_.part(block % pieces_, pieces_); }

 private:
  Range runs_, elements_;
  int64_t pieces_, groups_;
};

template <class T>
void compute_thin(const Job<T>& job, Range rows, Range columns) {
  int64_t offsets[few_rows];
  list_offsets(job.rows, rows, offsets, job.a_offset);
  const int64_t position = job.position + (rows.first * job.c_stride);
  const Thin<T> thin{
      job.a,    offsets,      rows.size(),    job.run_length,
      job.b,    job.b_stride, columns,        job.c,
      position, job.c_stride, job.accumulate, job.run != nullptr ? job.run->epilogue() : nullptr};
  (job.b_stride != 0 ? multiply_unpacked<T> : multiply_row<T>)(job.kernel.isa, thin);
  if (job.run != nullptr)
    activate(*job.run, job.c + position + columns.first, rows.size(), columns.size(), job.c_stride);
}

/// Computes part of a product. `columns` starts at a panel, and ends at one or at n.
template <class T>
void compute(const Job<T>& job, Range rows, Range columns) {
  if constexpr (std::floating_point<T>)
    if (job.b_stride != 0 || (rows.size() == 1 && job.run_count == 1 && job.n > 1))
      return compute_thin(job, rows, columns);
  // A block of a and two of b share the second-level cache, from which the tiles stream them. If
  // all of b stays there anyway, a shorter block of a can stay in the first level.
  constexpr int64_t size = sizeof(T);
  constexpr int64_t max_rows = 144;
  constexpr int64_t small_b = 128 * 1024 / size;
  const int64_t k = job.run_count * job.run_length;
  const int64_t row_blocks =
      k * columns.size() <= small_b ? divide_up(rows.size(), 48) : divide_up(rows.size(), max_rows);
  const DepthBlocks depths(job.run_count, job.run_length, max_depth<T>);
  const Panels panels = job.kernel.panels;
  const auto width_at = [&](int64_t column) { return std::min(panels.width, job.n - column); };
  const auto panel_at = [&](const T* b, int64_t column, int64_t depth) {
    return b + (column * k) + (depth * panels.padded(width_at(column)));
  };

  int64_t row_offsets[max_rows];
  int64_t run_offsets[DepthBlocks::max_runs];
  Block<T> block{};
  block.rows = row_offsets;
  block.runs = run_offsets;
  block.c = job.c;
  block.c_stride = job.c_stride;
  for (int64_t row_block = 0; row_block < row_blocks; ++row_block) {
    const Range part = rows.part(row_block, row_blocks);
    const int64_t position = job.position + (part.first * job.c_stride);
    list_offsets(job.rows, part, row_offsets, job.a_offset);
    block.row_count = part.size();
    int64_t depth = 0;
    for (int64_t step = 0; step < depths.count(); ++step) {
      const bool is_last = step + 1 == depths.count();
      const Range runs = depths.runs(step);
      const Range elements = depths.elements(step);
      const int64_t extent = runs.size() * elements.size();
      list_offsets(job.runs, runs, run_offsets);
      block.a = job.a + elements.first;
      block.run_count = runs.size();
      block.run_length = elements.size();
      block.accumulate = job.accumulate || step > 0;
      block.epilogue = is_last && job.run != nullptr ? job.run->epilogue() : nullptr;
      for (int64_t column = columns.first; column < columns.last; column += panels.width) {
        const T* next = job.next != nullptr ? panel_at(job.next, columns.first, 0) : nullptr;
        if (column + panels.width < columns.last) {
          next = panel_at(job.b, column + panels.width, depth);
        } else if (!is_last || row_block + 1 < row_blocks) {
          next = panel_at(job.b, columns.first, is_last ? 0 : depth + extent);
        }
        block.b = panel_at(job.b, column, depth);
        block.columns = width_at(column);
        block.column = column;
        block.position = position + column;
        block.next = reinterpret_cast<uintptr_t>(next != nullptr ? next : block.b);
        block.next_bytes = next != nullptr ? extent * panels.width * size : 0;
        job.kernel.run(block);
      }
      depth += extent;
    }
    if (job.run != nullptr)
      activate(*job.run, job.c + position + columns.first, part.size(), columns.size(),
               job.c_stride);
  }
}

}  // namespace opdock::gemm::detail
