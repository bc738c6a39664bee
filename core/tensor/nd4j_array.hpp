// ND4J's saved arrays, as graphs and single-array files both hold them.
#pragma once

#include <cstddef>
#include <opdock/tensor.hpp>
#include <span>

namespace opdock::detail {

/// What ND4J's "shape info" says about an array, checked against the buffer that came with it.
class Nd4jLayout {
 public:
  /// `available` is the number of elements in the buffer. The array never has more than that.
  Nd4jLayout(std::span<const int64_t> shape_info, int64_t available);

  /// How many elements of the buffer are needed, from its start.
  int64_t extent() const { return extent_; }

  /// The row-major array, given a vector of those elements. It copies only if it has to.
  Tensor arrange(const Tensor& buffer) const;

 private:
  Shape shape_, strides_;
  int64_t extent_ = 0;
};

/// Fills a contiguous tensor from saved elements, which are either its own memory or apart from it,
/// and need not be aligned. Any byte but 0 makes a bool true.
void decode_elements(const void* saved, bool big_endian, const Tensor& target);

/// A row-major tensor that owns its elements.
Tensor decode_nd4j_array(std::span<const int64_t> shape_info, DType dtype,
                         std::span<const std::byte> elements, bool big_endian);

}  // namespace opdock::detail
