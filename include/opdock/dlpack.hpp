// Zero-copy exchange of tensors with other libraries. Only this header needs DLPack's own, so
// opdock.hpp leaves it out.
#pragma once

#include <dlpack/dlpack.h>

#include <memory>
#include <opdock/tensor.hpp>
#include <string>

namespace opdock {
namespace detail {

inline DLDataType dlpack_type(DType dtype) {
  constexpr uint8_t bool_code = 6;  // kDLBool, which DLPack names from version 0.8.
  const auto bits = static_cast<uint8_t>(8 * size_of(dtype));
  if (dtype == DType::boolean) return {bool_code, bits, 1};
  if (dtype == DType::bfloat16) return {kDLBfloat, bits, 1};
  if (is_float(dtype)) return {kDLFloat, bits, 1};
  if (dtype < DType::uint8) return {kDLInt, bits, 1};
  return {kDLUInt, bits, 1};
}

inline DType dtype_from(DLDataType type) {
  for (int32_t code = OD_BOOL; code <= OD_BFLOAT16; ++code) {
    const DLDataType known = dlpack_type(DType{code});
    if (is_valid(DType{code}) && known.code == type.code && known.bits == type.bits &&
        known.lanes == type.lanes)
      return DType{code};
  }
  throw Error("no element type matches DLPack's code " + std::to_string(type.code) + " with " +
              std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) + " lanes");
}

}  // namespace detail

/// Shares a tensor's memory, which then lives until the receiver calls the result's `deleter`.
/// DLManagedTensor cannot say that memory is read-only, so such a tensor is refused.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Tensor& tensor) {
  if (!tensor.is_writable()) throw Error("cannot share a read-only tensor through DLPack");
  struct Export {
    Tensor owner;
    Shape shape, strides;
    DLManagedTensor managed{};
  };
  auto* held = new Export{tensor, tensor.shape(), tensor.strides()};
  held->managed.dl_tensor = {.data = tensor.data(),
                             .device = {kDLCPU, 0},
                             .ndim = static_cast<int>(tensor.rank()),
                             .dtype = detail::dlpack_type(tensor.dtype()),
                             .shape = held->shape.data(),
                             .strides = held->strides.data(),
                             .byte_offset = 0};
  held->managed.manager_ctx = held;
  held->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return &held->managed;
}

/// Borrows CPU memory, which must outlive every view of it unless `owner` sees to that.
inline Tensor from_dlpack(const DLTensor& source, std::shared_ptr<const void> owner = {}) {
  if (source.device.device_type != kDLCPU) {
    throw Error("a DLPack tensor must be on the CPU, but has device type " +
                std::to_string(source.device.device_type));
  }
  if (source.ndim < 0 || source.ndim > OD_MAX_RANK || (source.ndim > 0 && source.shape == nullptr))
    throw Error("a DLPack tensor has no usable shape of rank " + std::to_string(source.ndim));
  const auto list = [&](const int64_t* first) {
    return first == nullptr ? Shape{} : Shape(first, first + source.ndim);
  };
  void* first = source.data ? static_cast<char*>(source.data) + source.byte_offset : nullptr;
  return Tensor::borrow(first, detail::dtype_from(source.dtype), list(source.shape),
                        list(source.strides), std::move(owner));
}

/// Takes a tensor over. Its `deleter` runs when the last view is gone, or at once if this throws.
inline Tensor from_dlpack(DLManagedTensor* source) {
  if (source == nullptr) throw Error("the DLPack tensor is null");
  const std::shared_ptr<DLManagedTensor> owner(source, [](DLManagedTensor* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  return from_dlpack(source->dl_tensor, owner);
}

}  // namespace opdock
