// The formulas that only the scalar family has.
#pragma once

#include "common/formulas/activation.hpp"
#include "common/formulas/power.hpp"

namespace opdock::elementwise {

struct Relu6 : Relu {
  static constexpr auto doc = "relu(x, y), but at most 6.";
  template <class T>
  T operator()(T x, T y) const {
    return Relu{}(x, y) > 6 ? 6 : Relu{}(x, y);
  }
};

struct UnitStep {
  using Takes = WideNumbers;
  static constexpr auto doc = "1 if x > y, else 0.";
  template <class T>
  T operator()(T x, T y) const {
    return x > y ? 1 : 0;
  }
};

struct ClipSymmetric {
  using Takes = WideNumbers;
  static constexpr auto doc = "y if x > y, else -y if x < -y and the type is signed, else x.";

  // A narrow unsigned x may be widened to a signed type, but then y is never negative.
  template <class T>
  T operator()(T x, T y) const {
    return clamped(x, std::is_signed_v<T> ? negated(y) : 0, y);
  }
};

struct LeakyReluDerivative {
  using Takes = Floats;
  static constexpr auto doc = "1 if x >= 0, else y.";
  template <class T>
  T operator()(T x, T y) const {
    return x >= 0 ? 1 : y;
  }
};

struct ScalarElu {
  using Takes = Floats;
  static constexpr auto doc = "x if x >= 0, else y*(exp(x) - 1); y is usually 1.";
  static constexpr int cost = 12;
  template <class T>
  T operator()(T x, T y) const {
    return elu(x, y);
  }
};

struct EluDerivative : ScalarElu {
  static constexpr auto doc = "1 if x >= 0, else y*exp(x).";
  template <class T>
  T operator()(T x, T y) const {
    return elu_derivative(x, y);
  }
};

struct LabelSmooth {
  using Takes = Floats;
  static constexpr auto doc = "x*(1 - y) + y/2.";
  template <class T>
  T operator()(T x, T y) const {
    return (x * (1 - y)) + (y / 2);
  }
};

struct LogBase {
  using Takes = Floats;
  static constexpr auto doc = "ln(x)/ln(y).";
  static constexpr int cost = 16;
  template <class T>
  T operator()(T x, T y) const {
    return math::log(x) / math::log(y);
  }
};

struct ReversePow {
  using Takes = Pow::Takes;
  static constexpr auto doc = "y^x, with the rules of pow.";
  static constexpr int cost = Pow::cost;

  template <std::integral T>
  T operator()(T x, T y) const {
    return Pow{}(y, x);
  }
  template <std::floating_point T>
  void block(Stretch stretch, T* out, const T* x, const T* y) const {
    Pow{}.block(stretch, out, y, x);
  }
};

}  // namespace opdock::elementwise
