#include "common/kernels/gemm/byte_kernels.hpp"

#include <cstring>

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include "common/kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/gemm/byte_kernels.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/gemm/byte_dots-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

using gemm::detail::byte_group;
using gemm::detail::ByteBlock;

// A tile's sums, a group of each column of b, one of a, and a product fill the registers.
constexpr int max_rows = 6;
constexpr int max_vectors = panel_vectors;
constexpr int64_t panel_width = max_vectors * lanes<int32_t>;
using Tile = int32_t[max_rows][panel_width];

template <class Dot, int Rows, int Vectors>
HWY_NOINLINE void multiply_tile(const ByteBlock& block, int64_t row, int32_t (*tile)[panel_width]) {
  constexpr int64_t vector_bytes = lanes<int32_t> * byte_group;
  Sums sums[Rows][Vectors];
  OPDOCK_UNROLLED
  for (auto& of_row : sums) {
    OPDOCK_UNROLLED
    for (Sums& sum : of_row) sum = hn::Zero(words);
  }
  const int64_t depth = byte_group * block.groups;
  const int64_t pitch = block.a_pitch;
  OPDOCK_UNROLLED
  for (int part = 0; part < Dot::parts; ++part) {
    const uint8_t* const a = block.a + (row * pitch) + (part * depth);
    const int8_t* b = block.b;
    for (int64_t at = 0; at != depth; at += byte_group, b += Vectors * vector_bytes) {
      Sums weights[Vectors];
      OPDOCK_UNROLLED
      for (int v = 0; v < Vectors; ++v) {
        weights[v] = Dot::load(b + (v * vector_bytes), part);
        if (v * vector_bytes % 64 == 0 && part == 0) prefetch_past(b, 4096 + (v * vector_bytes));
      }
      OPDOCK_UNROLLED
      for (int r = 0; r < Rows; ++r) {
        int32_t group = 0;
        std::memcpy(&group, a + (r * pitch) + at, sizeof group);
        const auto x = Dot::spread(group);
        OPDOCK_UNROLLED
        for (int v = 0; v < Vectors; ++v) Dot::add(sums[r][v], x, weights[v]);
      }
    }
  }
  OPDOCK_UNROLLED
  for (int r = 0; r < Rows; ++r) {
    OPDOCK_UNROLLED
    for (int v = 0; v < Vectors; ++v) hn::Store(sums[r][v], words, &tile[r][v * lanes<int32_t>]);
  }
}

/// Stores one vector of each of a tile's rows. It computes in uint32, so that sums wrap.
template <template <class> class Access>
HWY_INLINE void store_column(const ByteBlock& block, Range rows, const Tile& tile, int64_t lane,
                             const Access<int32_t>& integers, const Access<float>& floats) {
  constexpr hn::ScalableTag<uint32_t> bits;
  constexpr hn::ScalableTag<float> reals;
  const gemm::detail::Corrections* fix = block.corrections;
  const int64_t column = block.column + lane;
  const auto times = [&](int32_t factor, const int32_t* from) HWY_ATTR {
    return hn::Mul(splat(static_cast<uint32_t>(factor)),
                   hn::BitCast(bits, integers.load(from + column)));
  };
  const auto excess = fix != nullptr ? times(fix->a_zero, fix->b_sums) : hn::Zero(bits);
  for (int64_t row = rows.first; row < rows.last; ++row) {
    const int64_t position = block.position + (row * block.c_stride) + lane;
    auto sum = hn::Sub(hn::BitCast(bits, hn::Load(words, &tile[row - rows.first][lane])), excess);
    if (block.accumulate) sum = hn::Add(sum, hn::BitCast(bits, floats.load(block.c + position)));
    if (fix != nullptr && fix->a_sums != nullptr)
      sum = hn::Sub(sum, times(fix->a_sums[row], fix->b_zeros));
    if (fix == nullptr || fix->scales == nullptr) {
      floats.store(hn::BitCast(reals, sum), block.c + position);
    } else {
      Vector<float> scaled[] = {hn::Mul(hn::ConvertTo(reals, hn::BitCast(words, sum)),
                                        floats.load(fix->scales + column))};
      store_finished(fix->epilogue, floats, block.c, column, position, 0, scaled);
    }
  }
}

void store_tile(const ByteBlock& given, Range rows, const Tile& tile) {
  const ByteBlock block = given;  // No store can change a copy.
  int64_t lane = 0;
  for (; lane + lanes<float> <= block.columns; lane += lanes<float>)
    store_column<Whole>(block, rows, tile, lane, {}, {});
  if (const int64_t rest = block.columns - lane; rest > 0)
    store_column<Part>(block, rows, tile, lane, Part<int32_t>(rest), Part<float>(rest));
}

template <class Dot, int Vectors = max_vectors>
void multiply_bytes(const ByteBlock& block) {
  if constexpr (Vectors > 1)
    if (block.columns <= (Vectors - 1) * lanes<int32_t>)
      return multiply_bytes<Dot, Vectors - 1>(block);
  HWY_ALIGN Tile tile;
  for (int64_t top = 0; top < block.rows; top += max_rows) {
    const int64_t height = std::min<int64_t>(max_rows, block.rows - top);
    if (height == max_rows) {
      multiply_tile<Dot, max_rows, Vectors>(block, top, tile);
    } else {
      for (int64_t r = 0; r + 2 <= height; r += 2)
        multiply_tile<Dot, 2, Vectors>(block, top + r, tile + r);
      if (height % 2 != 0)
        multiply_tile<Dot, 1, Vectors>(block, top + height - 1, tile + height - 1);
    }
    store_tile(block, {top, top + height}, tile);
  }
}

int32_t copy_bytes(const uint8_t* from, int64_t n, uint8_t flip, uint8_t* to) {
  int32_t sum = 0;
  OPDOCK_INDEPENDENT
  for (int64_t i = 0; i < n; ++i) sum += static_cast<gemm::detail::RowByte>(to[i] = from[i] ^ flip);
  return sum;
}

template <class Dot>
gemm::detail::ByteKernel kernel_with() {
  gemm::detail::ByteKernel kernel{
      &multiply_bytes<Dot>, nullptr, nullptr, &copy_bytes, {panel_width, lanes<int32_t>}};
#if HWY_TARGET == HWY_AVX2
  if constexpr (std::same_as<Dot, Mild>) {
    kernel.run_wide = &multiply_bytes<Wide>;
    kernel.widen = &widen_row;
  }
#endif
  return kernel;
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::gemm::detail {

ByteKernel byte_kernel_for([[maybe_unused]] Isa isa) {
#ifdef __aarch64__
  static const bool has_dot_products = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  return has_dot_products ? N_NEON::kernel_with<N_NEON::Sdot>()
                          : N_NEON::kernel_with<N_NEON::Halves>();
#else
#ifndef HWY_COMPILE_ONLY_STATIC
  if (isa == Isa::avx512 && __builtin_cpu_supports("avx512vnni"))
    return N_AVX3::kernel_with<N_AVX3::Vnni>();
  // A processor with AVX-512 that is held to AVX2 stands for one that has neither.
  if (isa >= Isa::avx2 && __builtin_cpu_supports("avxvnni") && !__builtin_cpu_supports("avx512f"))
    return N_AVX2::kernel_with<N_AVX2::Vnni>();
  if (isa >= Isa::avx2) return N_AVX2::kernel_with<N_AVX2::Mild>();
#endif
  return N_SCALAR::kernel_with<N_SCALAR::Plain>();
#endif
}

}  // namespace opdock::gemm::detail
#endif
