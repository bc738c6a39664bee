// Zero-copy exchange of tensors with other libraries. Only this header needs DLPack's own, so
// opdock.hpp leaves it out.
#pragma once

#include <dlpack/dlpack.h>

#include <memory>
#include <opdock/tensor.hpp>
#include <string>

#ifndef DLPACK_MAJOR_VERSION
/// DLPack 1's tensor, for a header older than that, such as Debian 12's.
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace opdock {
namespace detail {

inline constexpr uint64_t dlpack_read_only = 1;  // DLPACK_FLAG_BITMASK_READ_ONLY.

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

template <class Managed>
Managed* dlpack_export(const Tensor& tensor) {
  struct Export {
    Tensor owner;
    Shape shape, strides;
    Managed managed{};
  };
  auto* held = new Export{tensor, tensor.shape(), tensor.strides()};
  held->managed.dl_tensor = {.data = tensor.data(),
                             .device = {kDLCPU, 0},
                             .ndim = static_cast<int>(tensor.rank()),
                             .dtype = dlpack_type(tensor.dtype()),
                             .shape = held->shape.data(),
                             .strides = held->strides.data(),
                             .byte_offset = 0};
  held->managed.manager_ctx = held;
  held->managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  return &held->managed;
}

template <class Managed>
std::shared_ptr<Managed> dlpack_owner(Managed* source) {
  if (source == nullptr) throw Error("the DLPack tensor is null");
  return {source, [](Managed* self) {
            if (self->deleter != nullptr) self->deleter(self);
          }};
}

}  // namespace detail

/// Shares a tensor's memory, which then lives until the receiver calls the result's `deleter`.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor) {
  auto* managed = detail::dlpack_export<DLManagedTensorVersioned>(tensor);
  managed->version = {1, 0};
  managed->flags = tensor.is_writable() ? 0 : detail::dlpack_read_only;
  return managed;
}

/// The same as the kind that DLPack 1 deprecates. That cannot say that memory is read-only, so such
/// a tensor is refused.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Tensor& tensor) {
  if (!tensor.is_writable()) throw Error("cannot share a read-only tensor through DLPack");
  return detail::dlpack_export<DLManagedTensor>(tensor);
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
  const auto owner = detail::dlpack_owner(source);
  return from_dlpack(source->dl_tensor, owner);
}

/// The same for any version 1.x. The result is read-only if the tensor's flags say so.
inline Tensor from_dlpack_versioned(DLManagedTensorVersioned* source) {
  const auto owner = detail::dlpack_owner(source);
  if (source->version.major != 1) {
    throw Error("a DLPack tensor must be of version 1, but is of version " +
                std::to_string(source->version.major));
  }
  Tensor tensor = from_dlpack(source->dl_tensor, owner);
  if ((source->flags & detail::dlpack_read_only) == 0) return tensor;
  return Tensor::borrow(static_cast<const void*>(tensor.data()), tensor.dtype(), tensor.shape(),
                        tensor.strides(), owner);
}

}  // namespace opdock
