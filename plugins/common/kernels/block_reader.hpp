// Reading a tensor as a wider type, a block at a time. A kernel that takes std::byte and reads it
// this way serves every type, with no converted copy of the whole tensor.
#pragma once

#include <algorithm>
#include <opdock/sdk/dispatch.hpp>
#include <opdock/sdk/value.hpp>

namespace opdock {

template <class T>
class BlockReader {
 public:
  static constexpr int64_t block = 512;

  /// For dense elements of any `compute_type`, such as `widened` gives.
  OPDOCK_PREPARING explicit BlockReader(DType dtype)
      : convert_(dispatch<AllTypes>(dtype, []<class From>() { return &convert_from<From>; })) {}

  /// Converts `n` elements of x, from `first`.
  void read(const std::byte* x, int64_t first, int64_t n, T* out) const {
    convert_(x, first, n, out);
  }

  /// Calls `visit(position, element)` for the first `n` elements of x, in order.
  template <class Visit>
  void for_each(const std::byte* x, int64_t n, const Visit& visit) const {
    T values[block];
    for (int64_t first = 0; first < n; first += block) {
      const int64_t count = std::min(block, n - first);
      read(x, first, count, values);
      for (int64_t i = 0; i < count; ++i) visit(first + i, values[i]);
    }
  }

 private:
  template <class From>
  static void convert_from(const std::byte* x, int64_t first, int64_t n, T* __restrict out) {
    for (int64_t i = 0; i < n; ++i)
      out[i] = convert<T>(reinterpret_cast<const From*>(x)[first + i]);
  }

  void (*convert_)(const std::byte*, int64_t, int64_t, T*);
};

}  // namespace opdock
