// The formulas that only the pairwise family has.
#pragma once

#include <opdock/sdk/math.hpp>

#include "common/formulas/condition.hpp"

namespace opdock::elementwise {

struct Axpy {
  double alpha = 1;

  using Takes = WideNumbers;
  static constexpr auto doc = "alpha*x + y.";
  static constexpr FloatAttribute attributes[] = {{"alpha", 1}};
  void prepare(const Call& call) { alpha = as_element(call, alpha); }
  template <class T>
  T operator()(T x, T y) const {
    return plus(times(convert<T>(alpha), x), y);
  }
};

struct CompareAndReplace : Conditional {
  static constexpr auto doc = "y if x meets condition `mode`, else x; `set` is not used.";
  template <class T>
  T operator()(T x, T y) const {
    return condition_(x) ? y : x;
  }
};

struct RelativeError {
  using Takes = Floats;
  static constexpr auto doc = "|x - y|/(|x| + |y|), or 0 if both are 0.";
  static constexpr int cost = 6;
  template <class T>
  T operator()(T x, T y) const {
    const T total = std::abs(x) + std::abs(y);
    return total == 0 ? 0 : std::abs(x - y) / total;
  }
};

struct BinaryRelativeError {
  double threshold = 0;

  using Takes = Floats;
  static constexpr auto doc = "1 if relative_error(x, y) > threshold, else 0.";
  static constexpr FloatAttribute attributes[] = {{"threshold", 0}};
  static constexpr int cost = 6;
  template <class T>
  T operator()(T x, T y) const {
    return RelativeError{}(x, y) > convert<T>(threshold) ? 1 : 0;
  }
};

struct BinaryMinAbsRelativeError {
  double rel_threshold = 0;
  double abs_threshold = 0;

  using Takes = Floats;
  static constexpr auto doc =
      "1 if relative_error(x, y) > rel_threshold and |x - y| >= abs_threshold, else 0.";
  static constexpr FloatAttribute attributes[] = {{"rel_threshold", 0}, {"abs_threshold", 0}};
  static constexpr int cost = 6;
  template <class T>
  T operator()(T x, T y) const {
    const T exceeds = BinaryRelativeError{rel_threshold}(x, y);
    return std::abs(x - y) >= convert<T>(abs_threshold) ? exceeds : 0;
  }
};

struct LogPoissonLoss {
  using Takes = Floats;
  static constexpr auto doc = "exp(y) - x*y, for a target x and the log y of a prediction.";
  static constexpr int cost = 12;
  template <class T>
  T operator()(T x, T y) const {
    return math::exp(y) - (x * y);
  }
};

/// Stirling's term is added for every x, as in ND4J.
struct LogPoissonLossFull {
  using Takes = Floats;
  static constexpr auto doc = "exp(y) - x*y + x*ln(x) - x + ln(2*pi*x)/2; NaN for x <= 0.";
  static constexpr int cost = 24;
  template <class T>
  T operator()(T x, T y) const {
    constexpr T log_two_pi = 1.8378770664093453;
    const T log_x = math::log(x);
    return LogPoissonLoss{}(x, y) + ((x * log_x) - x + ((log_two_pi + log_x) / 2));
  }
};

}  // namespace opdock::elementwise
