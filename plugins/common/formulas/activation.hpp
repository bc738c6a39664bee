// Activations that several plugins use.
#pragma once

#include <opdock/sdk/map.hpp>
#include <opdock/sdk/math.hpp>

#include "common/formulas/attributes.hpp"
#include "common/formulas/numbers.hpp"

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

template <class T>
T softsign(T x) {
  return x / (1 + std::abs(x));
}

template <class T>
T hard_sigmoid(T x, T alpha = T(0.2), T beta = T(0.5)) {
  return clamped((alpha * x) + beta, 0, 1);
}

struct Relu {
  using Takes = WideNumbers;
  static constexpr auto doc = "y if x < y, else x; y is usually 0.";
  static constexpr int cost = 1;
  static constexpr Algebra algebra = Algebra::clamp;
  template <class T>
  T operator()(T x, T y) const {
    return x < y ? y : x;
  }
};

struct LeakyRelu {
  using Takes = Floats;
  static constexpr auto doc = "y*x if x < 0, else x; y is usually 0.01.";
  template <class T>
  T operator()(T x, T y) const {
    return x < 0 ? y * x : x;
  }
};

struct Elu {
  double alpha = 1;

  using Takes = Floats;
  static constexpr auto doc = "x if x >= 0, else alpha*(exp(x) - 1).";
  static constexpr FloatAttribute attributes[] = {{"alpha", 1}};
  static constexpr int cost = 12;
  template <class T>
  T operator()(T x) const {
    return elu(x, convert<T>(alpha));
  }
};

struct ScaledTanh {
  double a = 1;
  double b = 1;

  using Takes = Floats;
  static constexpr auto doc = "a*tanh(b*x).";
  static constexpr FloatAttribute attributes[] = {{"a", 1}, {"b", 1}};
  static constexpr int cost = 14;
  template <class T>
  T operator()(T x) const {
    return convert<T>(a) * math::tanh(convert<T>(b) * x);
  }
};

struct Affine {
  double a = 1;
  double b = 0;

  using Takes = Floats;
  static constexpr auto doc = "a*x + b.";
  static constexpr FloatAttribute attributes[] = {{"a", 1}, {"b", 0}};
  static constexpr Algebra algebra = Algebra::affine;
  template <class T>
  T operator()(T x) const {
    return (convert<T>(a) * x) + convert<T>(b);
  }
};

struct ClipByValue {
  double lo = -HUGE_VAL;
  double hi = HUGE_VAL;

  using Takes = WideNumbers;
  static constexpr auto doc = "hi if x > hi, else lo if x < lo, else x.";
  static constexpr FloatAttribute attributes[] = {{"lo", -HUGE_VAL}, {"hi", HUGE_VAL}};
  static constexpr Algebra algebra = Algebra::clamp;
  void prepare(const Call& call) { *this = {as_element(call, lo), as_element(call, hi)}; }
  template <class T>
  T operator()(T x) const {
    return clamped(x, convert<T>(lo), convert<T>(hi));
  }
};

}  // namespace opdock::elementwise
