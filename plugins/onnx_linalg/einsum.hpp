#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

/// The op must use "matmul" and "multiply".
Value einsum(const Call& call);

}  // namespace opdock::onnx
