// Formulas on the bits of integers.
#pragma once

#include <bit>

#include "common/formulas/family.hpp"
#include "common/formulas/numbers.hpp"

namespace opdock::elementwise {

struct OnBits {
  using Takes = Integers;
  static constexpr int cost = 1;
};

struct BitAnd : OnBits {
  static constexpr auto doc = "The bitwise and of x and y.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(x & y);
  }
};

struct BitOr : OnBits {
  static constexpr auto doc = "The bitwise or of x and y.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(x | y);
  }
};

struct BitXor : OnBits {
  static constexpr auto doc = "The bitwise exclusive or of x and y.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(x ^ y);
  }
};

/// Even 8- and 16-bit types count modulo 32, as in ND4J.
template <class T>
int shift_count(T y) {
  return static_cast<int>(y & (sizeof(T) == 8 ? 63 : 31));
}

struct ShiftLeft : OnBits {
  static constexpr auto doc = "x shifted left by y modulo 32 bits, or 64 for 64-bit types.";
  template <class T>
  T operator()(T x, T y) const {
    return convert<T>(convert<Wrapping<T>>(x) << shift_count(y));
  }
};

struct ShiftRight : OnBits {
  static constexpr auto doc =
      "x shifted right by y modulo 32 bits, or 64 for 64-bit types, keeping its sign.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(x >> shift_count(y));
  }
};

struct RotateLeft : OnBits {
  static constexpr auto doc = "The bits of x rotated left by y.";
  template <class T>
  T operator()(T x, T y) const {
    return static_cast<T>(std::rotl(static_cast<std::make_unsigned_t<T>>(x), shift_count(y)));
  }
};

struct RotateRight : OnBits {
  static constexpr auto doc = "The bits of x rotated right by y.";
  template <class T>
  T operator()(T x, T y) const {
    return RotateLeft{}(x, negated(y));
  }
};

/// ND4J's "logical" ops are bitwise on int32, and so are logical only on 0 and 1.
template <class Bitwise>
struct OnInt32 {
  using Takes = WideTypes;
  static constexpr int cost = 30;
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T y) const {
    return convert<T>(Bitwise{}(convert<int32_t>(x), convert<int32_t>(y)));
  }
};

struct LogicalAnd : OnInt32<BitAnd> {
  static constexpr auto doc = "The bitwise and of x and y as int32.";
};

struct LogicalOr : OnInt32<BitOr> {
  static constexpr auto doc = "The bitwise or of x and y as int32.";
};

struct LogicalXor : OnInt32<BitXor> {
  static constexpr auto doc = "The bitwise exclusive or of x and y as int32.";
};

struct EitherIsZero {
  bool operator()(int32_t x, int32_t y) const { return x == 0 || y == 0; }
};

struct LogicalNand : OnInt32<EitherIsZero> {
  static constexpr auto doc = "1 if x or y is 0 as int32, else 0.";
};

/// The rows of scalar_int, pairwise_int and broadcast_int, which are numbered alike.
template <Category Of>
void add_bit_ops(Ops& ops) {
  const Family family(ops, Of);
  family.add<ShiftLeft>(0, "shift_left");
  family.add<ShiftRight>(1, "shift_right");
  family.add<RotateLeft>(2, "rotate_left");
  family.add<RotateRight>(3, "rotate_right");
  family.add<BitAnd>(4, "bit_and");
  family.add<BitOr>(5, "bit_or");
  family.add<BitXor>(6, "bit_xor");
}

}  // namespace opdock::elementwise
