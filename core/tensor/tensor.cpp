#include <cstring>
#include <opdock/message.hpp>
#include <opdock/runtime.hpp>
#include <opdock/tensor.hpp>

#include "tensor/axes.hpp"
#include "tensor/cast.hpp"
#include "tensor/layout.hpp"
#include "tensor/memory.hpp"
#include "tensor/sweeps.hpp"
#include "tensor/tile.hpp"

namespace opdock {

using detail::ensure;

namespace {

int64_t axis_in(const Shape& shape, int64_t axis) {
  const std::optional<int64_t> found = detail::axis_within(axis, std::ssize(shape));
  ensure(found.has_value(), "axis {} is out of range for shape {}", axis, shape);
  return *found;
}

bool overlap(const Tensor& a, const Tensor& b) {
  const detail::Extent in_a = detail::extent_of(a.dtype(), a.shape(), a.strides());
  const detail::Extent in_b = detail::extent_of(b.dtype(), b.shape(), b.strides());
  const auto gap = reinterpret_cast<intptr_t>(b.data()) - reinterpret_cast<intptr_t>(a.data());
  return gap + in_b.low < in_a.high && in_a.low < gap + in_b.high;
}

/// For tensors of one type and shape, not empty, that do not overlap.
void copy_elements(const Tensor& to, const Tensor& from) {
  const detail::Dims strides[] = {to.strides(), from.strides()};
  auto sweeps = detail::merged_sweeps(to.shape(), detail::memory_order(to.strides()),
                                      {&strides[0], &strides[1]});
  const detail::Sweep columns = detail::take_innermost(sweeps, 2);
  const detail::Sweep rows = detail::take_rows(sweeps, columns);
  const detail::TileCopy copy = detail::tile_copy(to.dtype(), isa());
  for (int64_t turn = 0, turns = detail::turns_of(sweeps); turn < turns; ++turn) {
    int64_t offsets[2] = {};
    detail::add_offsets(sweeps, turn, offsets);
    const auto tile = [&](const Tensor& tensor, int k) {
      return detail::Tile{static_cast<std::byte*>(tensor.data()) + offsets[k] * size_of(to.dtype()),
                          rows.strides[k], columns.strides[k]};
    };
    copy(tile(to, 0), tile(from, 1), rows.size, columns.size);
  }
}

}  // namespace

DType dtype_named(std::string_view text) {
  std::string known;
  for (int code = OD_BOOL; code <= OD_BFLOAT16; ++code) {
    const std::string_view candidate = name(static_cast<DType>(code));
    if (candidate.empty()) continue;
    if (candidate == text) return static_cast<DType>(code);
    known.append(known.empty() ? "" : ", ").append(candidate);
  }
  detail::throw_error("there is no element type '{}'; the types are {}", text, known);
}

Tensor Tensor::empty(DType dtype, Shape shape) {
  auto memory = detail::allocate_bytes(detail::checked_size(dtype, shape) * size_of(dtype));
  void* data = memory.get();
  return borrow(data, dtype, std::move(shape), {}, std::move(memory));
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
  Tensor tensor = empty(dtype, std::move(shape));
  std::memset(tensor.data_, 0, tensor.size_ * size_of(dtype));
  return tensor;
}

Tensor Tensor::borrow(void* data, DType dtype, Shape shape, Shape strides,
                      std::shared_ptr<const void> owner) {
  const int64_t size = detail::checked_size(dtype, shape);
  if (strides.empty()) {
    strides = detail::row_major_strides(shape);
  } else {
    ensure(strides.size() == shape.size(), "strides {} do not fit shape {}", strides, shape);
    detail::extent_of(dtype, shape, strides);
  }
  ensure(data != nullptr || size == 0, "a tensor of shape {} cannot borrow a null pointer", shape);
  ensure((reinterpret_cast<uintptr_t>(data) & (size_of(dtype) - 1)) == 0,
         "memory for {} must be aligned to {} bytes", dtype, size_of(dtype));
  return {data, dtype, size, std::move(shape), std::move(strides), std::move(owner)};
}

Tensor Tensor::borrow(const void* data, DType dtype, Shape shape, Shape strides,
                      std::shared_ptr<const void> owner) {
  Tensor tensor = borrow(const_cast<void*>(data), dtype, std::move(shape), std::move(strides),
                         std::move(owner));
  tensor.writable_ = false;
  return tensor;
}

int64_t Tensor::dim(int64_t axis) const { return shape_[axis_in(shape_, axis)]; }

bool Tensor::is_contiguous() const { return detail::is_row_major(shape_, strides_); }

void* Tensor::checked_data(DType wanted) const {
  ensure(wanted == dtype_, "the tensor holds {}, not {}", dtype_, wanted);
  return data_;
}

Tensor Tensor::view(int64_t offset, Shape shape, Shape strides) const {
  void* first = static_cast<std::byte*>(data_) + (size_ == 0 ? 0 : offset * size_of(dtype_));
  Tensor tensor = borrow(first, dtype_, std::move(shape), std::move(strides), owner_);
  tensor.writable_ = writable_;
  return tensor;
}

Tensor Tensor::permute(const Shape& axes) const {
  Shape sizes;
  Shape steps;
  uint64_t seen = 0;
  for (const int64_t given : axes) {
    const int64_t axis = axis_in(shape_, given);
    seen |= uint64_t{1} << axis;
    sizes.push_back(shape_[axis]);
    steps.push_back(strides_[axis]);
  }
  ensure(axes.size() == shape_.size() && seen + 1 == uint64_t{1} << rank(),
         "{} is not a permutation of the axes of {}", axes, shape_);
  return view(0, std::move(sizes), std::move(steps));
}

Tensor Tensor::slice(int64_t axis, int64_t first, int64_t count, int64_t step) const {
  axis = axis_in(shape_, axis);
  int64_t reach = 0;
  const bool fits = count > 0 && first >= 0 && first < shape_[axis] &&
                    !__builtin_mul_overflow(count - 1, step, &reach) && reach >= -first &&
                    reach < shape_[axis] - first;
  ensure(count == 0 || fits, "{} positions from {} in steps of {} do not fit axis {} of {}", count,
         first, step, axis, shape_);
  Shape sizes = shape_;
  Shape steps = strides_;
  sizes[axis] = count;
  if (count > 1) steps[axis] *= step;
  return view(count > 0 ? first * strides_[axis] : 0, std::move(sizes), std::move(steps));
}

Tensor Tensor::broadcast(const Shape& shape) const {
  return view(0, shape, detail::broadcast_strides(shape_, strides_, shape));
}

Tensor Tensor::reshape(const Shape& shape) const {
  ensure(detail::checked_size(dtype_, shape) == size_, "cannot reshape {} to {}", shape_, shape);
  if (auto steps = detail::reshaped_strides(shape_, strides_, shape))
    return view(0, shape, *std::move(steps));
  return clone().view(0, shape, {});
}

Tensor Tensor::astype(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor result = empty(dtype, shape_);
  const Tensor dense = contiguous();
  const void* source = dense.data_;
  detail::cast_function(dtype_, dtype, isa())(nullptr, &source, result.data_, 0, size_, nullptr);
  return result;
}

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : clone(); }

Tensor Tensor::clone() const {
  Tensor result = empty(dtype_, shape_);
  if (size_ > 0) copy_elements(result, *this);
  return result;
}

void Tensor::copy_from(const Tensor& source) const {
  ensure(writable_, "the tensor borrows memory that is read-only");
  Tensor from = source.astype(dtype_);
  if (overlap(*this, from)) from = from.clone();
  from = from.broadcast(shape_);
  if (size_ > 0) copy_elements(*this, from);
}

}  // namespace opdock
