// The operands of the ops that multiply 8-bit integers.
#pragma once

#include "common/kernels/gemm.hpp"

namespace opdock {

/// From the inputs (a, b, a's zero point, b's zero points), for a result with so many columns.
OPDOCK_PREPARING inline gemm::Quantisation zero_points(const Call& call, int64_t columns) {
  for (const int64_t factor : {0, 1}) {
    const DType type = call.input(factor).dtype();
    require(gemm::is_byte(type) && call.input(factor + 2).dtype() == type,
            "a factor and its zero point must both be int8 or both uint8, but are {} and {}", type,
            call.input(factor + 2).dtype());
  }
  const Value first = call.input(2);
  const Value second = call.input(3);
  require(first.size() == 1 && (second.size() == 1 || second.shape() == Shape{columns}),
          "the zero points must be one, and then one or {}, but have shapes {} and {}", columns,
          first.shape(), second.shape());
  return {first.reshape({}), second.reshape({second.size()})};
}

}  // namespace opdock
