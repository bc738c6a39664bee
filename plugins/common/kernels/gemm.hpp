// Matrix products for the standard plugins. To use them, a plugin's CMakeLists.txt ends with
//   include(../common/kernels/gemm.cmake)
//   target_link_libraries(plugin_NAME PRIVATE opdock_gemm)
#pragma once

#include <algorithm>
#include <opdock/sdk/call.hpp>

namespace opdock::gemm {

inline bool is_byte(DType dtype) { return is_integer(dtype) && size_of(dtype) == 1; }

/// The most products of 8-bit integers, less their zero points, whose sum surely fits in int32.
inline constexpr int64_t most_exact_terms = 1 << 15;

/// The zero points to subtract from two factors of 8-bit integers. Their product is then exact, as
/// int32, or with `scales` it is scaled as float32.
struct Quantisation {
  Value a_zero;                   ///< Of rank 0.
  Value b_zeros;                  ///< For each column, or one for all.
  std::optional<Value> scales{};  ///< Likewise.
};

struct QuantisedFactors {
  Value a, b;
  Quantisation quantisation;
};

/// The integers that a and b[..., n] were dequantised from, if their product can be made of those.
std::optional<QuantisedFactors> quantised_factors(const Call& call, const Value& a, const Value& b);

/// NumPy's `matmul`, on any strides. The result has the inputs' common `compute_type`, so half
/// types give float32; integers wrap. Maps that follow it, such as a bias, may be merged into it.
Value matmul(const Call& call, const Value& a, const Value& b,
             const Quantisation* quantisation = nullptr);

/// NumPy's `tensordot(a, b, axes)`: sums over the last `axes` axes of a and the first of b, with
/// types as for `matmul`. If its last stride is 1, a is read in place, even if it overlaps itself.
Value contract(const Call& call, const Value& a, const Value& b, int64_t axes,
               const Quantisation* quantisation = nullptr);

/// `contract` for each position of the first axis of a and b, whose last axis alone is not summed.
Value contract_each(const Call& call, const Value& a, const Value& b, int64_t axes);

/// The float matrices b[..., k, n], of any strides, rearranged for `multiply`. The result has shape
/// [..., size], one row for each matrix, in b's `compute_type`. Constants are packed only once.
Value pack(const Call& call, const Value& b);

/// c = a·b, or c += a·b, of float or double. Strides count elements from one row to the next.
template <class T>
struct Product {
  int64_t m, n, k;
  const T* a;  ///< [m, k]
  int64_t a_stride;
  const T* b;  ///< [k, n], from `pack`
  T* c;        ///< [m, n], apart from a
  int64_t c_stride;
  bool accumulate = false;
  const T* next = nullptr;  ///< A packed matrix like b that will be used next, to be prefetched.
};

/// Where threads may divide a product's columns between them: at multiples of this.
inline constexpr int64_t column_grain = 64;

/// Computes columns [first, last) of a product on the calling thread, from inside a task. `isa` is
/// the task's; `first` is a multiple of `column_grain`, and so is `last` unless it is n.
template <class T>
void multiply(Isa isa, const Product<T>& product, int64_t first, int64_t last);

/// The whole product, on the run's threads. `threads` is `Call::threads()`.
template <class T>
void multiply(const Run& run, int64_t threads, const Product<T>& product);

/// How many rows of a product with `n` columns to compute at once, where its result is scratch:
/// as many as stay in cache, or else enough to repay fetching b.
inline int64_t rows_at_once(int64_t n) {
  constexpr int64_t cached_elements = 1 << 18;
  constexpr int64_t enough_rows = 144;
  return std::max(cached_elements / std::max<int64_t>(n, 1), enough_rows);
}

}  // namespace opdock::gemm
