// Products with so few rows that they take as long as reading b does.
#include "common/kernels/gemm/kernels.hpp"
#include "common/kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/gemm/thin_kernels.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

using gemm::detail::max_depth;
using gemm::detail::Thin;

/// Puts the sums over one block of the depth into the result.
template <class T>
HWY_NOINLINE void store_sums(const Thin<T>& thin, int64_t row, Range columns, Range depth,
                             const T* sums) {
  const od_epilogue* epilogue = depth.last == thin.k ? thin.epilogue : nullptr;
  const bool accumulates = thin.accumulate || depth.first > 0;
  const int64_t start = thin.position + (row * thin.c_stride);
  T* const c = thin.c;
  for (int64_t column = columns.first; column < columns.last;
       column += lanes<T>, sums += lanes<T>) {
    const Part<T> part(columns.last - column);
    Vector<T> sum[] = {Whole<T>().load(sums)};
    if (accumulates) sum[0] = hn::Add(sum[0], part.load(c + start + column));
    store_finished(epilogue, part, c, column, start + column, 0, sum);
  }
}

/// Calls `body(Range)` for blocks of the depth, as the tiles of a larger product cut it.
template <class T, class Body>
HWY_INLINE void for_each_block(int64_t k, const Body& body) {
  const int64_t blocks = std::max<int64_t>(divide_up(k, max_depth<T>), 1);
  for (int64_t block = 0; block < blocks; ++block) body(Range{0, k}.part(block, blocks));
}

/// One row times `Panels` panels of `Vectors` each.
template <class T, int Panels, int Vectors>
void multiply_panels(const Thin<T>& thin, int64_t column) {
  constexpr int64_t width = Vectors * lanes<T>;
  const T* const a = thin.a + thin.rows[0];
  const int64_t panel_size = width * thin.k;
  for_each_block<T>(thin.k, [&](Range depth) HWY_ATTR {
    Vector<T> sums[Panels * Vectors];
    OPDOCK_UNROLLED
    for (Vector<T>& sum : sums) sum = splat<T>(0);
    const T* b = thin.b + (column * thin.k) + (depth.first * width);
    for (int64_t k = depth.first; k < depth.last; ++k, b += width) {
      const Vector<T> x = splat(a[k]);
      OPDOCK_UNROLLED
      for (int i = 0; i < Panels * Vectors; ++i) {
        const T* from = b + (i / Vectors * panel_size) + (i % Vectors * lanes<T>);
        if (lanes<T> > 1 && i % Vectors * sizeof x % 64 == 0) prefetch_past(from, 1024);
        sums[i] = hn::MulAdd(x, Whole<T>().load(from), sums[i]);
      }
    }
    T stored[Panels * width];
    OPDOCK_UNROLLED
    for (int i = 0; i < Panels * Vectors; ++i) Whole<T>().store(sums[i], stored + (i * lanes<T>));
    store_sums(thin, 0, {column, std::min(column + (Panels * width), thin.columns.last)}, depth,
               stored);
  });
}

template <class T, int Vectors = panel_vectors>
void multiply_panel(const Thin<T>& thin, int64_t column) {
  if constexpr (Vectors > 1)
    if (thin.columns.last - column <= (Vectors - 1) * lanes<T>)
      return multiply_panel<T, Vectors - 1>(thin, column);
  multiply_panels<T, 1, Vectors>(thin, column);
}

template <class T>
void multiply_row(const Thin<T>& thin) {
  constexpr int64_t width = panel_vectors * lanes<T>;
  constexpr int panels = 8 / panel_vectors;  // Eight sums hide the latency of the arithmetic.
  int64_t column = thin.columns.first;
  for (; column + (panels * width) <= thin.columns.last; column += panels * width)
    multiply_panels<T, panels, panel_vectors>(thin, column);
  for (; column < thin.columns.last; column += width) multiply_panel(thin, column);
}

/// Adds `Count` rows of b, each times its element of a, to n sums.
template <int Count, class T>
HWY_INLINE void add_rows(const T* a, const T* b, int64_t b_stride, int64_t n, T* sums) {
  Vector<T> x[Count];
  OPDOCK_UNROLLED
  for (int i = 0; i < Count; ++i) x[i] = splat(a[i]);
  const auto add = [&](const auto& access, int64_t column) HWY_ATTR {
    Vector<T> sum = Whole<T>().load(sums + column);
    OPDOCK_UNROLLED
    for (int i = 0; i < Count; ++i)
      sum = hn::MulAdd(x[i], access.load(b + (i * b_stride) + column), sum);
    Whole<T>().store(sum, sums + column);
  };
  int64_t column = 0;
  for (; column + lanes<T> <= n; column += lanes<T>) add(Whole<T>(), column);
  if (lanes<T> > 1 && column < n) add(Part<T>(n - column), column);
}

template <class T>
void multiply_unpacked(const Thin<T>& thin) {
  constexpr int64_t room = (16 << 10) / sizeof(T);  // For sums, in the first cache.
  constexpr int streams = 4;
  HWY_ALIGN T sums[room];
  const int64_t widest = room / thin.row_count / lanes<T> * lanes<T>;
  for (int64_t first = thin.columns.first; first < thin.columns.last; first += widest) {
    const Range columns{first, std::min(first + widest, thin.columns.last)};
    const int64_t pitch = round_up(columns.size(), lanes<T>);
    for_each_block<T>(thin.k, [&](Range depth) HWY_ATTR {
      std::fill_n(sums, thin.row_count * pitch, 0);
      for (int64_t k = depth.first; k < depth.last;) {
        const bool is_full = k + streams <= depth.last;
        const T* b = thin.b + (k * thin.b_stride) + first;
        for (int64_t row = 0; row < thin.row_count; ++row) {
          const T* a = thin.a + thin.rows[row] + k;
          if (is_full)
            add_rows<streams>(a, b, thin.b_stride, columns.size(), sums + (row * pitch));
          else
            add_rows<1>(a, b, thin.b_stride, columns.size(), sums + (row * pitch));
        }
        k += is_full ? streams : 1;
      }
      for (int64_t row = 0; row < thin.row_count; ++row)
        store_sums(thin, row, columns, depth, sums + (row * pitch));
    });
  }
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::gemm::detail {

template <class T>
void multiply_row(Isa isa, const Thin<T>& thin) {
  OPDOCK_FOR_ISA(isa, multiply_row(thin));
}

template <class T>
void multiply_unpacked(Isa isa, const Thin<T>& thin) {
  OPDOCK_FOR_ISA(isa, multiply_unpacked(thin));
}

template void multiply_row(Isa, const Thin<float>&);
template void multiply_row(Isa, const Thin<double>&);
template void multiply_unpacked(Isa, const Thin<float>&);
template void multiply_unpacked(Isa, const Thin<double>&);

}  // namespace opdock::gemm::detail
#endif
