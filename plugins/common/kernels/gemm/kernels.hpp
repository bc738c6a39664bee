// The innermost level of a matrix product: register tiles over a block that is in cache.
#pragma once

#include <opdock/types.hpp>

#include "common/kernels/grid.hpp"

namespace opdock::gemm::detail {

/// Some rows of a, times one panel of b over part of its depth. A row of a is read in place as
/// `run_count` runs of contiguous elements; its run j starts at `a + rows[i] + runs[j]`.
template <class T>
struct Block {
  const T* a;
  const int64_t* rows;
  int64_t row_count;
  const int64_t* runs;
  int64_t run_count, run_length;

  const T* b;  ///< One row of `Panels::padded(columns)` elements for each step in depth.
  int64_t columns;

  T* c;  ///< The whole result, in which the block starts at `position` and in `column`.
  int64_t position, column, c_stride;
  bool accumulate;
  const od_epilogue* epilogue;

  uintptr_t next;  ///< The memory that the next block will want, to be fetched meanwhile.
  int64_t next_bytes;
};

/// How a packed b[k, n] lies: panels of `width` columns one after another, each row-major. The last
/// may be narrower, and is padded with zeros to whole vectors. A lone column is not padded.
struct Panels {
  int64_t padded(int64_t columns) const { return (columns + lanes - 1) & -lanes; }

  int64_t width, lanes;  ///< Powers of two.
};

/// A few rows times columns [first, last) of b, over its whole depth. Only b's speed matters.
template <class T>
struct Thin {
  const T* a;  ///< Row i is `k` contiguous elements from `a + rows[i]`.
  const int64_t* rows;
  int64_t row_count, k;
  const T* b;
  int64_t b_stride;  ///< From row to row, if b is not packed.
  Range columns;
  T* c;  ///< The whole result, in which the first row starts at `position`.
  int64_t position, c_stride;
  bool accumulate;
  const od_epilogue* epilogue;
};

/// With so few rows, packing b for one run would take longer than the product.
inline constexpr int64_t few_rows = 8;

/// For one row and a packed b; it reads several panels at once. T is float or double.
template <class T>
void multiply_row(Isa isa, const Thin<T>& thin);

/// For up to `few_rows` and a row-major b.
template <class T>
void multiply_unpacked(Isa isa, const Thin<T>& thin);

/// The most elements of a sum that are added one after another.
template <class T>
inline constexpr int64_t max_depth = 2560 / sizeof(T);

/// The kernel for one type, instruction set and kind of b, and the layout that it reads.
template <class T>
struct Kernel {
  Isa isa;
  void (*run)(const Block<T>& block);
  Panels panels;
};

/// T is float, double or uint64_t; b has n columns.
template <class T>
Kernel<T> kernel_for(Isa isa, int64_t n);

}  // namespace opdock::gemm::detail
