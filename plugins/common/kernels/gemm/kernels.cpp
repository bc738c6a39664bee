#include "common/kernels/gemm/kernels.hpp"

#include "common/kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/gemm/kernels.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

using gemm::detail::Block;

// A tile's sums, one row of b and one element of a fill the registers.
constexpr int max_rows = 6;
template <class T>
constexpr int max_vectors = std::integral<T> ? 2 : panel_vectors;  // Integers need temporaries.

/// Where prefetching has got to, and how far it moves with each step in depth.
struct Ahead {
  uintptr_t address, step;
};

/// Highway 1.0 has no MulAdd for vectors of integers.
template <class V>
HWY_INLINE V multiply_add(V x, V y, V sum) {
  if constexpr (std::integral<hn::TFromV<V>>) {
    return hn::Add(hn::Mul(x, y), sum);
  } else {
    return hn::MulAdd(x, y, sum);
  }
}

template <class T, int Rows, class Access>
HWY_INLINE void store_sums(const Block<T>& block, const Access& access, int64_t column,
                           int64_t position, Vector<T> (&sums)[Rows]) {
  if (block.accumulate) {
    OPDOCK_UNROLLED
    for (int r = 0; r < Rows; ++r)
      sums[r] = hn::Add(sums[r], access.load(block.c + position + (r * block.c_stride)));
  }
  store_finished(block.epilogue, access, block.c, column, position, block.c_stride, sums);
}

/// Computes some of a block's rows, in tiles of `Rows` by `Vectors`.
template <class T, int Rows, int Vectors>
void multiply_tiles(const Block<T>& block, Range rows, Ahead ahead) {
  const Whole<T> whole;
  for (int64_t row = rows.first; row < rows.last; row += Rows) {
    const T* a[Rows];
    Vector<T> sums[Vectors][Rows];
    OPDOCK_UNROLLED
    for (int r = 0; r < Rows; ++r) {
      a[r] = block.a + block.rows[row + r];
      OPDOCK_UNROLLED
      for (int v = 0; v < Vectors; ++v) sums[v][r] = splat<T>(0);
    }

    const T* b = block.b;
    for (int64_t run = 0; run < block.run_count; ++run) {
      const int64_t end = block.runs[run] + block.run_length;
      for (int64_t k = block.runs[run]; k != end; ++k) {
        Vector<T> weights[Vectors];
        OPDOCK_UNROLLED
        for (int v = 0; v < Vectors; ++v) weights[v] = whole.load(b + (v * lanes<T>));
        b += Vectors * lanes<T>;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may run past the end, as no pointer may.
        __builtin_prefetch(reinterpret_cast<const void*>(ahead.address), 0, 2);
        ahead.address += ahead.step;
        OPDOCK_UNROLLED
        for (int r = 0; r < Rows; ++r) {
          const Vector<T> x = splat(a[r][k]);
          OPDOCK_UNROLLED
          for (int v = 0; v < Vectors; ++v) sums[v][r] = multiply_add(x, weights[v], sums[v][r]);
        }
      }
    }

    const int64_t position = block.position + (row * block.c_stride);
    constexpr int64_t last = (Vectors - 1) * lanes<T>;
    OPDOCK_UNROLLED
    for (int v = 0; v < Vectors - 1; ++v)
      store_sums(block, whole, block.column + (v * lanes<T>), position + (v * lanes<T>), sums[v]);
    store_sums(block, Part<T>(block.columns - last), block.column + last, position + last,
               sums[Vectors - 1]);
  }
}

template <class T, int... I>
constexpr auto list_tiles(std::integer_sequence<int, I...> /*indices*/) {
  return std::array{&multiply_tiles<T, 1 + (I % max_rows), 1 + (I / max_rows)>...};
}

/// Cuts a block into tiles whose heights differ by at most 1, so that none is needlessly short.
template <class T>
void multiply_block(const Block<T>& block) {
  static constexpr auto all =
      list_tiles<T>(std::make_integer_sequence<int, max_rows * max_vectors<T>>());
  const auto* by_height = &all[(divide_up(block.columns, lanes<T>) - 1) * max_rows];
  const int64_t tiles = divide_up(block.row_count, max_rows);
  const int64_t height = block.row_count / tiles;
  const int64_t taller = block.row_count % tiles;
  const int64_t split = taller * (height + 1);

  constexpr int64_t cache_line = 64;
  const int64_t depth = std::max<int64_t>(block.run_count * block.run_length, 1);
  const uintptr_t step = std::min(divide_up(block.next_bytes, tiles * depth), cache_line);
  if (taller > 0) by_height[height](block, {0, split}, {block.next, step});
  by_height[height - 1](block, {split, block.row_count},
                        {block.next + (taller * depth * step), step});
}

/// For a b of one column: the vectors run along the depth.
template <class T>
void multiply_column(const Block<T>& block) {
  constexpr int chains = 4;
  const Whole<T> whole;
  for (int64_t row = 0; row < block.row_count; ++row) {
    Vector<T> sums[chains] = {splat<T>(0), splat<T>(0), splat<T>(0), splat<T>(0)};
    for (int64_t run = 0; run < block.run_count; ++run) {
      const T* a = block.a + block.rows[row] + block.runs[run];
      const T* b = block.b + (run * block.run_length);
      int64_t k = 0;
      while (k + (chains * lanes<T>) <= block.run_length) {
        OPDOCK_UNROLLED
        for (Vector<T>& sum : sums) {
          sum = multiply_add(whole.load(a + k), whole.load(b + k), sum);
          k += lanes<T>;
        }
      }
      for (; k < block.run_length; k += lanes<T>) {
        const Part<T> part(block.run_length - k);
        sums[0] = multiply_add(part.load(a + k), part.load(b + k), sums[0]);
      }
    }
    Vector<T> total[] = {hn::SumOfLanes(
        hn::ScalableTag<T>(), hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])))};
    store_sums(block, Part<T>(1), 0, block.position + (row * block.c_stride), total);
  }
}

template <class T>
gemm::detail::Kernel<T> choose_kernel(Isa isa, int64_t n) {
  if (n == 1) return {isa, &multiply_column<T>, {1, 1}};
  return {isa, &multiply_block<T>, {max_vectors<T> * lanes<T>, lanes<T>}};
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::gemm::detail {

template <class T>
Kernel<T> kernel_for(Isa isa, int64_t n) {
  if constexpr (std::integral<T>) {
    return OPDOCK_BASELINE::choose_kernel<T>(isa, n);
  } else {
    return OPDOCK_FOR_ISA(isa, choose_kernel<T>(isa, n));
  }
}

template Kernel<float> kernel_for(Isa, int64_t);
template Kernel<double> kernel_for(Isa, int64_t);
template Kernel<uint64_t> kernel_for(Isa, int64_t);

}  // namespace opdock::gemm::detail
#endif
