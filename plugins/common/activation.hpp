// Activations that several plugins use.
#pragma once

#include <opdock/sdk/math.hpp>

namespace opdock::elementwise {

template <class T>
[[gnu::always_inline]] inline T elu(T x, T alpha) {
  return x >= 0 ? x : alpha * math::expm1(x);
}

template <class T>
[[gnu::always_inline]] inline T elu_derivative(T x, T alpha) {
  return x >= 0 ? 1 : alpha * math::exp(x);
}

/// ln(1 + e^x), with no overflow.
template <class T>
[[gnu::always_inline]] inline T softplus(T x) {
  return (x > 0 ? x : 0) + math::log1p(math::exp(-std::abs(x)));
}

}  // namespace opdock::elementwise
