// The table behind Java's handles. A handle holds a number that is never reused, not an address,
// and a call holds its own reference to what it looks up. So any thread may close at any moment.
#pragma once

#include <opdock/graph.hpp>
#include <variant>

#include "boundary.hpp"

namespace opdock::java {

using Resource = std::variant<Tensor, OpClass, Graph>;

inline int64_t byte_count(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype()); }

/// The number for a new handle. `bytes` is the memory that closing it would free.
jlong open(JNIEnv* env, Resource resource, int64_t bytes = 0);

/// The same for tensors that own their memory.
jlong open_tensor(JNIEnv* env, const Tensor& tensor);
jlongArray open_tensors(JNIEnv* env, const std::vector<Tensor>& tensors);

/// Throws if the handle is null or closed.
std::shared_ptr<const Resource> resource_of(JNIEnv* env, jobject handle, const char* what);

inline Tensor tensor_of(JNIEnv* env, jobject handle) {
  return std::get<Tensor>(*resource_of(env, handle, "a tensor"));
}

}  // namespace opdock::java
