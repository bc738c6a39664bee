#include <opdock/dlpack.hpp>
#include <opdock/io.hpp>

#include "boundary.hpp"

using namespace opdock;
using namespace opdock::c;

namespace {

Shape sizes(const int64_t* first, int32_t rank) {
  ensure(rank >= 0 && rank <= OD_MAX_RANK, "rank {} is not from 0 to {}", rank, int{OD_MAX_RANK});
  const std::span all = list(first, rank, "the sizes");
  return {all.begin(), all.end()};
}

opdock_status give_tensor(opdock_tensor** result, const auto& make) {
  return give(result, [&] { return new opdock_tensor{make()}; });
}

opdock_status borrow(auto* data, int32_t dtype, int32_t rank, const int64_t* shape,
                     const int64_t* strides, opdock_tensor** tensor) {
  return give_tensor(tensor, [&] {
    return Tensor::borrow(data, DType{dtype}, sizes(shape, rank),
                          strides != nullptr ? sizes(strides, rank) : Shape{});
  });
}

/// The source is taken over even if there is nowhere to put the result.
template <class Managed>
opdock_status take_over(Managed* source, Tensor (*import)(Managed*), opdock_tensor** tensor) {
  if (tensor == nullptr) guarded([&] { import(source); });
  return give_tensor(tensor, [&] { return import(source); });
}

const Tensor& held(const opdock_tensor* tensor) { return required(tensor, "the tensor")->held; }

}  // namespace

opdock_status opdock_tensor_zeros(int32_t dtype, int32_t rank, const int64_t* shape,
                                  opdock_tensor** tensor) {
  return give_tensor(tensor, [&] { return Tensor::zeros(DType{dtype}, sizes(shape, rank)); });
}

opdock_status opdock_tensor_borrow(void* data, int32_t dtype, int32_t rank, const int64_t* shape,
                                   const int64_t* strides, opdock_tensor** tensor) {
  return borrow(data, dtype, rank, shape, strides, tensor);
}

opdock_status opdock_tensor_borrow_const(const void* data, int32_t dtype, int32_t rank,
                                         const int64_t* shape, const int64_t* strides,
                                         opdock_tensor** tensor) {
  return borrow(data, dtype, rank, shape, strides, tensor);
}

opdock_status opdock_tensor_load(const char* path, opdock_tensor** tensor) {
  return give_tensor(tensor, [&] { return load_array(required(path, "the path")); });
}

opdock_status opdock_tensor_save(const opdock_tensor* tensor, const char* path) {
  return guarded([&] { save_array(required(path, "the path"), held(tensor)); });
}

opdock_status opdock_tensor_copy(opdock_tensor* to, const opdock_tensor* from) {
  return guarded([&] { held(to).copy_from(held(from)); });
}

void* opdock_tensor_data(const opdock_tensor* tensor) {
  return tensor != nullptr ? tensor->held.data() : nullptr;
}

int32_t opdock_tensor_dtype(const opdock_tensor* tensor) {
  return tensor != nullptr ? static_cast<int32_t>(tensor->held.dtype()) : 0;
}

int32_t opdock_tensor_rank(const opdock_tensor* tensor) {
  return tensor != nullptr ? static_cast<int32_t>(tensor->held.rank()) : 0;
}

const int64_t* opdock_tensor_shape(const opdock_tensor* tensor) {
  return tensor != nullptr ? tensor->held.shape().data() : nullptr;
}

const int64_t* opdock_tensor_strides(const opdock_tensor* tensor) {
  return tensor != nullptr ? tensor->held.strides().data() : nullptr;
}

int64_t opdock_tensor_size(const opdock_tensor* tensor) {
  return tensor != nullptr ? tensor->held.size() : 0;
}

void opdock_tensor_free(opdock_tensor* tensor) { delete tensor; }

opdock_status opdock_tensor_from_dlpack_versioned(DLManagedTensorVersioned* source,
                                                  opdock_tensor** tensor) {
  return take_over(source, from_dlpack_versioned, tensor);
}

opdock_status opdock_tensor_from_dlpack(DLManagedTensor* source, opdock_tensor** tensor) {
  return take_over(source, from_dlpack, tensor);
}

opdock_status opdock_tensor_to_dlpack_versioned(const opdock_tensor* tensor,
                                                DLManagedTensorVersioned** shared) {
  return give(shared, [&] { return to_dlpack_versioned(held(tensor)); });
}

opdock_status opdock_tensor_to_dlpack(const opdock_tensor* tensor, DLManagedTensor** shared) {
  return give(shared, [&] { return to_dlpack(held(tensor)); });
}
