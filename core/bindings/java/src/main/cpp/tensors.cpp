#include <cstring>
#include <opdock/weights_format.hpp>

#include "handles.hpp"

namespace opdock::java {
namespace {

/// `copy(elements)` gets the address of a Java array's elements, and must do nothing but copy.
void with_elements(JNIEnv* env, jarray array, jint mode, const auto& copy) {
  void* const elements = env->GetPrimitiveArrayCritical(array, nullptr);
  ensure(elements != nullptr, "the JVM is out of memory");
  copy(elements);
  env->ReleasePrimitiveArrayCritical(array, elements, mode);
}

/// The bytes from a tensor's first element to the end of its last.
int64_t reach_of(const Tensor& tensor) {
  int64_t last = 0;
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    ensure(tensor.strides()[axis] >= 0, "strides {} must not be negative", tensor.strides());
    last += (tensor.dim(axis) - 1) * tensor.strides()[axis];
  }
  return tensor.size() == 0 ? 0 : (last + 1) * size_of(tensor.dtype());
}

}  // namespace

OPDOCK_NATIVE(jlong, tensorOf, jarray values, jint dtype, jlongArray shape) {
  return guarded(env, [&] {
    const Tensor flat = Tensor::empty(DType{dtype}, {env->GetArrayLength(values)});
    const Tensor tensor = flat.reshape(integers_of(env, shape));
    with_elements(env, values, JNI_ABORT, [&](const void* elements) {
      std::memcpy(flat.data(), elements, byte_count(flat));
    });
    return open_tensor(env, tensor);
  });
}

OPDOCK_NATIVE(jlong, zeros, jint dtype, jlongArray shape) {
  return guarded(
      env, [&] { return open_tensor(env, Tensor::zeros(DType{dtype}, integers_of(env, shape))); });
}

OPDOCK_NATIVE(jlong, wrap, jobject buffer, jlong first_byte, jlong bytes, jboolean is_read_only,
              jint dtype, jlongArray shape, jlongArray strides) {
  return guarded(env, [&] {
    auto* const start = static_cast<std::byte*>(env->GetDirectBufferAddress(buffer));
    void* const first = start != nullptr ? start + first_byte : nullptr;
    const auto borrow = [&](auto* data) {
      return Tensor::borrow(data, DType{dtype}, integers_of(env, shape), integers_of(env, strides));
    };
    const Tensor tensor =
        is_read_only != JNI_FALSE ? borrow(static_cast<const void*>(first)) : borrow(first);
    const int64_t reach = reach_of(tensor);
    ensure(reach <= bytes, "{} with strides {} needs {} bytes, but the buffer has {} left",
           detail::to_text(tensor.dtype(), tensor.shape()), tensor.strides(), reach, bytes);
    return open(env, tensor);
  });
}

OPDOCK_NATIVE(jlong, loadTensor, jbyteArray path) {
  return guarded(env, [&] { return open_tensor(env, load_array(text_of(env, path))); });
}

OPDOCK_NATIVE(void, saveTensor, jobject tensor, jbyteArray path) {
  guarded(env, [&] { save_array(text_of(env, path), tensor_of(env, tensor)); });
}

OPDOCK_NATIVE(jint, dtype, jobject tensor) {
  return guarded(env, [&] { return static_cast<jint>(tensor_of(env, tensor).dtype()); });
}

OPDOCK_NATIVE(jlongArray, shape, jobject tensor) {
  return guarded(env, [&] { return longs_of(env, tensor_of(env, tensor).shape()); });
}

OPDOCK_NATIVE(jlong, size, jobject tensor) {
  return guarded(env, [&] { return tensor_of(env, tensor).size(); });
}

OPDOCK_NATIVE(void, read, jobject tensor, jint dtype, jarray values) {
  guarded(env, [&] {
    Tensor dense = tensor_of(env, tensor).contiguous();
    if (dense.dtype() == DType::boolean)  // A buffer may hold any byte, and a boolean[] must not.
      dense = Tensor::borrow(dense.data(), DType::uint8, dense.shape()).astype(DType::boolean);
    dense = dense.astype(DType{dtype});
    if (dense.size() == 0) return;
    with_elements(env, values, 0,
                  [&](void* elements) { std::memcpy(elements, dense.data(), byte_count(dense)); });
  });
}

OPDOCK_NATIVE(jlong, convert, jobject tensor, jint dtype) {
  return guarded(env, [&] {
    const Tensor source = tensor_of(env, tensor);
    return open_tensor(
        env, source.dtype() == DType{dtype} ? source.clone() : source.astype(DType{dtype}));
  });
}

OPDOCK_NATIVE(jlong, convertWeights, jobject weights, jint from, jint to) {
  return guarded(env, [&] {
    return open_tensor(
        env, convert_weights(tensor_of(env, weights), WeightsFormat{from}, WeightsFormat{to}));
  });
}

}  // namespace opdock::java
