// Quotients and remainders. An integer divisor of zero fails the op; lowest / -1 wraps.
#pragma once

#include <opdock/sdk/map.hpp>

#include "common/formulas/numbers.hpp"

namespace opdock::elementwise {

inline void require_divisor(bool is_nonzero) { require(is_nonzero, "integer division by zero"); }

/// x/y, truncated for integers.
template <class T>
T quotient(T x, T y) {
  if constexpr (std::integral<T>) {
    require_divisor(y != 0);
    if (std::is_signed_v<T> && y == static_cast<T>(-1)) return negated(x);
  }
  return x / y;
}

/// x - trunc(x/y)*y exactly, as C's fmod.
template <class T>
T residue(T x, T y) {
  if constexpr (std::integral<T>) {
    return minus(x, times(quotient(x, y), y));
  } else {
    return std::fmod(x, y);
  }
}

struct Divide {
  using Takes = WideNumbers;
  static constexpr auto doc = "x/y, truncated for integers.";
  static constexpr auto reversed_doc = "y/x, truncated for integers.";
  static constexpr int cost = 4;
  // It is not affine: multiplying by a rounded 1/y would spoil exact quotients.
  static constexpr Algebra algebra = Algebra::quotient;
  template <class T>
  T operator()(T x, T y) const {
    return quotient(x, y);
  }
};

struct SafeDivide {
  using Takes = WideNumbers;
  static constexpr auto doc = "0 if y is 0, else x/y, truncated for integers.";
  static constexpr int cost = 4;
  template <class T>
  T operator()(T x, T y) const {
    return y == 0 ? 0 : quotient(x, y);
  }
};

struct FloorDiv {
  using Takes = WideNumbers;
  static constexpr auto doc = "floor(x/y).";
  static constexpr int cost = 4;
  template <class T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      return quotient(x, y) - (residue(x, y) != 0 && is_negative(x) != is_negative(y));
    } else {
      return std::floor(x / y);
    }
  }
};

struct TruncateDiv {
  using Takes = WideNumbers;
  static constexpr auto doc = "trunc(trunc(x)/trunc(y)).";
  static constexpr int cost = 6;
  template <class T>
  T operator()(T x, T y) const {
    return whole_part(quotient(whole_part(x), whole_part(y)));
  }
};

/// The sign rule depends on the type, as in ND4J.
struct Mod {
  using Takes = WideNumbers;
  static constexpr auto doc = "x - floor(x/y)*y for floats; x - trunc(x/y)*y for integers.";
  static constexpr int cost = 6;
  template <class T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      return residue(x, y);
    } else {
      return x - (std::floor(x / y) * y);
    }
  }
};

/// What the exact remainders have in common: on floats they call libm.
struct ExactRemainder {
  using Takes = WideNumbers;
  static constexpr int cost = 200;
  static constexpr Isa widest = Isa::baseline;
};

struct Fmod : ExactRemainder {
  static constexpr auto doc = "fmod(x, y), the remainder with the sign of x.";
  template <class T>
  T operator()(T x, T y) const {
    return residue(x, y);
  }
};

struct TruncateMod : ExactRemainder {
  static constexpr auto doc = "fmod(trunc(x), trunc(y)), which has the sign of x.";
  static constexpr auto reversed_doc = "fmod(trunc(y), trunc(x)), which has the sign of y.";
  template <class T>
  T operator()(T x, T y) const {
    return residue(whole_part(x), whole_part(y));
  }
};

struct FloorMod : ExactRemainder {
  static constexpr auto doc = "The remainder of x/y with the sign of y.";
  template <class T>
  T operator()(T x, T y) const {
    const T rest = residue(x, y);
    return is_negative(x) == is_negative(y) ? rest : residue(plus(rest, y), y);
  }
};

struct Remainder : ExactRemainder {
  static constexpr auto doc = "x - k*y, where k is the integer nearest to x/y, ties to even.";
  template <class T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      const T rest = residue(x, y);
      const auto beyond = magnitude(y) - magnitude(rest);
      const bool rounds_away =
          magnitude(rest) == beyond ? quotient(x, y) % 2 != 0 : magnitude(rest) > beyond;
      if (!rounds_away) return rest;
      return is_negative(x) == is_negative(y) ? minus(rest, y) : plus(rest, y);
    } else {
      return std::remainder(x, y);
    }
  }
};

}  // namespace opdock::elementwise
