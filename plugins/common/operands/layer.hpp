// What dense and convolution layers have in common.
#pragma once

#include <opdock/sdk/map.hpp>

#include "common/operands/results.hpp"

namespace opdock {

struct AddBias {
  static constexpr Algebra algebra = Algebra::sum;
  template <class T>
  T operator()(T x, T bias) const {
    return x + bias;
  }
};

/// y plus a bias, given as a vector or a single row or column, along its last axis.
inline Value add_bias(const Value& y, const Value& bias) {
  const int64_t count = y.dim(-1);
  require(bias.size() == count && (bias.rank() < 2 || bias.shape() == Shape{1, count} ||
                                   bias.shape() == Shape{count, 1}),
          "the bias must have shape [{}], but has {}", count, bias.shape());
  return map<Floats>(AddBias{}, y, bias.reshape({count}).as(y.dtype()));
}

}  // namespace opdock
