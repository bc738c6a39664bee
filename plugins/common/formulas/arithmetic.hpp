// Sums, products and extremes of two operands. family.hpp explains the members of a formula.
#pragma once

#include <opdock/sdk/map.hpp>

#include "common/formulas/numbers.hpp"

namespace opdock::elementwise {

struct Add {
  using Takes = Numbers;
  static constexpr auto doc = "x + y.";
  static constexpr int cost = 1;
  static constexpr Algebra algebra = Algebra::sum;
  template <class T>
  T operator()(T x, T y) const {
    return plus(x, y);
  }
};

struct Subtract {
  using Takes = Numbers;
  static constexpr auto doc = "x - y.";
  static constexpr int cost = 1;
  static constexpr Algebra algebra = Algebra::difference;
  template <class T>
  T operator()(T x, T y) const {
    return minus(x, y);
  }
};

struct ReverseSubtract : Subtract {
  using Takes = WideNumbers;
  static constexpr auto doc = "y - x.";
  static constexpr Algebra algebra = Algebra::affine_in_each;
  template <class T>
  T operator()(T x, T y) const {
    return minus(y, x);
  }
};

struct Multiply {
  using Takes = Numbers;
  static constexpr auto doc = "x*y.";
  static constexpr int cost = 1;
  static constexpr Algebra algebra = Algebra::product;
  template <class T>
  T operator()(T x, T y) const {
    return times(x, y);
  }
};

struct SquaredSubtract {
  using Takes = WideNumbers;
  static constexpr auto doc = "(x - y)^2.";
  template <class T>
  T operator()(T x, T y) const {
    return times(minus(x, y), minus(x, y));
  }
};

struct Copy {
  using Takes = WideTypes;
  static constexpr auto doc = "y, whatever x is.";
  static constexpr int cost = 1;
  template <class T>
  T operator()(T /*x*/, T y) const {
    return y;
  }
};

struct Max {
  using Takes = Numbers;
  static constexpr auto doc = "x if x > y, else y; so a NaN in x is dropped, and one in y is kept.";
  static constexpr int cost = 1;
  template <class T>
  T operator()(T x, T y) const {
    return x > y ? x : y;
  }
};

struct Min {
  using Takes = Numbers;
  static constexpr auto doc = "x if x < y, else y; so a NaN in x is dropped, and one in y is kept.";
  static constexpr int cost = 1;
  template <class T>
  T operator()(T x, T y) const {
    return x < y ? x : y;
  }
};

struct AbsMax {
  using Takes = WideNumbers;
  static constexpr auto doc = "x if |x| > |y|, else y.";
  template <class T>
  T operator()(T x, T y) const {
    return magnitude(x) > magnitude(y) ? x : y;
  }
};

struct AbsMin {
  using Takes = WideNumbers;
  static constexpr auto doc = "x if |x| < |y|, else y.";
  template <class T>
  T operator()(T x, T y) const {
    return magnitude(x) < magnitude(y) ? x : y;
  }
};

struct ReplaceNans {
  using Takes = WideNumbers;
  static constexpr auto doc = "y if x is NaN, else x.";
  template <class T>
  T operator()(T x, T y) const {
    return std::isnan(x) ? y : x;
  }
};

/// The operands are in the reverse of C's order, as in ND4J.
struct Atan2 {
  using Takes = Floats;
  static constexpr auto doc = "atan2(y, x), the angle of the point (x, y).";
  static constexpr auto reversed_doc = "atan2(x, y), the angle of the point (y, x).";
  static constexpr int cost = 300;
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T y) const {
    return std::atan2(y, x);
  }
};

}  // namespace opdock::elementwise
