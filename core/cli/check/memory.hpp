// Tensors placed so that a kernel's mistakes show.
#pragma once

#include <opdock/tensor.hpp>

namespace opdock::cli {

/// Bytes on either side of a guarded tensor: a few of the widest vectors, keeping its alignment.
inline constexpr int64_t guard_bytes = 256;

/// Whatever a kernel leaves unwritten, or writes astray, differs from one of these. The first is
/// NaN in every float type.
inline constexpr uint8_t poisons[] = {0xFF, 0x00};

/// Zeroed pages, which a child process shares.
std::shared_ptr<std::byte> map_pages(size_t bytes);

int64_t bytes_of(const Tensor& tensor);

/// Equal types, shapes and bits, but that any NaN matches any other.
bool same_bits(const Tensor& a, const Tensor& b);

/// A row-major tensor between two guard zones, all three filled with one byte.
class Guarded {
 public:
  Guarded(DType dtype, const Shape& shape, uint8_t poison);

  const Tensor& tensor() const { return tensor_; }
  bool intact() const;

 private:
  Tensor whole_, tensor_;
  uint8_t poison_;
};

/// `at_page_end` is row-major, and reading past its last element crashes.
enum class Layout { row_major, at_page_end, column_major, gapped, reversed };

/// A copy of the elements in that layout.
Tensor laid_out(const Tensor& source, Layout layout);

}  // namespace opdock::cli
