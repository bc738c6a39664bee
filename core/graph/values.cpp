#include "graph/values.hpp"

#include <opdock/message.hpp>

#include "tensor/layout.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {

Tensor Values::allocate(DType dtype, const Shape& shape) {
  const int64_t bytes = checked_size(dtype, shape) * size_of(dtype);
  check_memory(bytes, spare_bytes());
  if (most_bytes_ == std::numeric_limits<int64_t>::max()) return Tensor::empty(dtype, shape);
  const std::shared_ptr<std::byte> memory = allocate_bytes(bytes);
  *used_bytes_ += bytes;
  std::shared_ptr<const void> owner(
      memory.get(), [memory, bytes, used = used_bytes_](const void*) { *used -= bytes; });
  return Tensor::borrow(static_cast<void*>(memory.get()), dtype, shape, {}, std::move(owner));
}

std::shared_ptr<const void> Values::reserve(int64_t bytes) {
  charge(bytes);
  return {nullptr, [bytes, used = used_bytes_](const void*) { *used -= bytes; }};
}

Tensor Values::concatenate(const std::vector<Tensor>& parts, int64_t axis, DType dtype) {
  Shape shape = parts[0].shape();
  int64_t length = 0;
  for (const Tensor& part : parts) {
    if (part.rank() == std::ssize(shape)) shape[axis] = part.dim(axis);
    ensure(part.shape() == shape && !__builtin_add_overflow(length, shape[axis], &length),
           "elements of shapes {} and {} cannot be joined", parts[0].shape(), part.shape());
  }
  shape[axis] = length;
  Tensor joined = allocate(dtype, shape);
  int64_t first = 0;
  for (const Tensor& part : parts) {
    joined.slice(axis, first, part.dim(axis)).copy_from(part);
    first += part.dim(axis);
  }
  return joined;
}

void Values::charge(int64_t bytes) {
  check_memory(bytes, spare_bytes());
  *used_bytes_ += bytes;
}

Tensor Values::copy(const Tensor& tensor, DType dtype) {
  Tensor result = allocate(dtype, tensor.shape());
  result.copy_from(tensor);
  return result;
}

}  // namespace opdock::detail
