#pragma once

#include <cstddef>
#include <memory>
#include <opdock/tensor.hpp>

namespace opdock::detail {

/// A cache line, and the widest vector.
inline constexpr int64_t alignment = 64;

/// Aligned, uninitialised memory. Throws Error if it is not to be had.
std::shared_ptr<std::byte> allocate_bytes(int64_t bytes);

/// Throws the Error of a run that needs more memory than its caller allows.
void check_memory(int64_t bytes, int64_t most_bytes);

struct TensorAccess {
  static const std::shared_ptr<const void>& owner(const Tensor& tensor) { return tensor.owner_; }
};

}  // namespace opdock::detail
