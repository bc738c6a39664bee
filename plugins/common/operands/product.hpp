// Matrix products through the ops of the linalg plugin, so that they are not compiled again.
#pragma once

#include <opdock/sdk/call.hpp>

namespace opdock {

/// The inputs in the type that computes their product, so that the result is not rounded to a half.
OPDOCK_PREPARING inline std::vector<Value> factors(const Value& a, const Value& b) {
  const DType type = compute_type(common_type(a.dtype(), b.dtype()));
  return {a.as(type), b.as(type)};
}

/// a @ b, in their common `compute_type`. The op must use "matmul".
inline Value product(const Value& a, const Value& b) {
  return Call(a.call()).invoke("matmul", factors(a, b));
}

}  // namespace opdock
