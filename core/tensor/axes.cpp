#include "tensor/axes.hpp"

namespace opdock::detail {

Tensor with_axis(const Tensor& tensor, int64_t axis) {
  Shape shape = tensor.shape();
  shape.insert(shape.begin() + axis, 1);
  return tensor.reshape(shape);
}

Tensor at_position(const Tensor& tensor, int64_t axis, int64_t position) {
  Shape shape = tensor.shape();
  shape.erase(shape.begin() + axis);
  return tensor.slice(axis, position, 1).reshape(shape);
}

}  // namespace opdock::detail
