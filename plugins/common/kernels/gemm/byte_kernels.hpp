// The innermost level of a product of 8-bit integers, whose sums are exact.
#pragma once

#include <opdock/abi.h>

#include <opdock/types.hpp>

#include "common/kernels/gemm/kernels.hpp"

namespace opdock::gemm::detail {

/// What turns sums of the stored bytes into a result, for the columns of one panel.
struct Corrections {
  int32_t a_zero;
  const int32_t* b_sums;  ///< Of each column.
  const int32_t* b_zeros;
  const int32_t* a_sums;  ///< Of each row, less its zero points; null if `b_zeros` are all 0.
  const float* scales;    ///< Null for a result of int32.
  const od_epilogue* epilogue;
};

/// The bytes of a column of b that lie side by side, and meet as many of a in one lane.
inline constexpr int64_t byte_group = 4;

/// The type as which the kernels read a: x86 multiplies unsigned bytes by signed ones, and NEON two
/// of a kind.
#ifdef __aarch64__
using RowByte = int8_t;
#else
using RowByte = uint8_t;
#endif

/// Some rows of a, as RowByte, times one panel of b, as int8, over part of its depth.
struct ByteBlock {
  const uint8_t* a;
  int64_t a_pitch, rows;
  const int8_t* b;
  int64_t groups, columns;
  float* c;  ///< The whole result, as in Block. Until the last block it holds the bits of int32.
  int64_t position, column, c_stride;
  bool accumulate;
  const Corrections* corrections;  ///< For the last block.
};

/// AVX2 adds the products of two neighbouring bytes in 16 bits, which saturate unless the two of b
/// are mild.
constexpr bool are_mild(int first, int second) {
  return first + second <= 128 && first + second >= -128;
}

struct ByteKernel {
  void (*run)(const ByteBlock& block);
  /// Null if `run` is always exact. Otherwise a slower one for panels that are not mild, which
  /// takes each row of a as `widen` leaves it: twice as long.
  void (*run_wide)(const ByteBlock& block);
  void (*widen)(uint8_t* row, int64_t groups);
  /// Copies n elements of a, with the bits of `flip` inverted, and gives their sum.
  int32_t (*copy)(const uint8_t* from, int64_t n, uint8_t flip, uint8_t* to);
  Panels panels;
};

ByteKernel byte_kernel_for(Isa isa);

}  // namespace opdock::gemm::detail
