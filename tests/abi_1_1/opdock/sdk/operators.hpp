// Arithmetic and comparisons on Values. They are maps compiled into the op that writes them, so
// they need no other plugin.
//
// Operands broadcast, and are converted to their `common_type`. A number takes the type of the
// value beside it, and an integer must fit that. Integers wrap. They become float32 in a division
// or beside a fraction, and float64 to be compared with a fraction.
#pragma once

#include <functional>
#include <opdock/sdk/map.hpp>

#pragma GCC visibility push(hidden)
namespace opdock {
namespace detail {

template <class X, class Y>
concept ValueOperands =
    (std::same_as<X, Value> && (std::same_as<Y, Value> || std::is_arithmetic_v<Y>)) ||
    (std::is_arithmetic_v<X> && std::same_as<Y, Value>);

template <class Operator, Algebra Declared = Algebra::none>
struct Arithmetic {
  static constexpr Algebra algebra = Declared;
  template <class T>
  T operator()(T x, T y) const {
    if constexpr (std::integral<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      return static_cast<T>(Operator{}(static_cast<Unsigned>(x), static_cast<Unsigned>(y)));
    } else {
      return Operator{}(x, y);
    }
  }
};

struct Negative {
  static constexpr Algebra algebra = Algebra::affine;
  template <class T>
  T operator()(T x) const {
    return std::integral<T> ? Arithmetic<std::minus<>>{}(T{0}, x) : -x;
  }
};

/// Whether an integer type has a number, which is given by its sign and its bits.
constexpr bool has_number(DType type, bool is_negative, uint64_t bits) {
  const bool is_signed = type < DType::uint8;
  const int64_t digits = (8 * size_of(type)) - (is_signed ? 1 : 0);
  return (is_signed || !is_negative) &&
         (digits == 64 || (is_negative ? ~bits : bits) >> digits == 0);
}

/// The type in which to combine a value with another operand. `fractions` is for an integer value
/// beside a float number.
OPDOCK_PREPARING inline DType type_beside(const Value& x, const Value& y, DType /*fractions*/) {
  const DType type = common_type(x.dtype(), y.dtype());
  require(type != DType::int64 || (x.dtype() != DType::uint64 && y.dtype() != DType::uint64),
          "no integer type holds both {} and {}; convert one first", x.dtype(), y.dtype());
  return type;
}

template <class Number>
OPDOCK_PREPARING DType type_beside(const Value& x, Number number, DType fractions) {
  if (is_float(x.dtype()) || std::same_as<Number, bool>) return x.dtype();
  if constexpr (std::integral<Number>) {
    const DType type = x.dtype() == DType::boolean ? DType::int64 : x.dtype();
    const bool is_negative = std::is_signed_v<Number> && convert<int64_t>(number) < 0;
    require(has_number(type, is_negative, convert<uint64_t>(number)),
            "the number {} does not fit {}", convert<double>(number), type);
    return type;
  } else {
    return fractions;
  }
}

/// An operand in the type that computes `type`. With `rounds`, a number is first rounded to `type`,
/// as comparing it with a half float needs.
template <class Operand>
Value operand_as(const Value& beside, const Operand& operand, DType type, bool rounds) {
  if constexpr (std::same_as<Operand, Value>) {
    return operand.as(compute_type(type));
  } else {
    const Value number = Call(beside.call()).constant(operand);
    return (rounds ? number.as(type) : number).as(compute_type(type));
  }
}

template <class X, class Y>
Value value_among(const X& x, const Y& y) {
  if constexpr (std::same_as<X, Value>) {
    return x;
  } else {
    return y;
  }
}

template <class X, class Y>
const auto& other_among(const X& x, const Y& y) {
  if constexpr (std::same_as<X, Value>) {
    return y;
  } else {
    return x;
  }
}

template <class Other>
DType quotient_type(const Value& value, const Other& other) {
  DType type = value.dtype();
  if constexpr (std::same_as<Other, Value>) type = common_type(type, other.dtype());
  return is_float(type) ? type : DType::float32;
}

template <class List, class F, class X, class Y>
OPDOCK_PREPARING Value operate(const X& x, const Y& y) {
  constexpr bool compares = std::same_as<List, WideTypes>;
  const Value value = value_among(x, y);
  const DType type =
      std::same_as<List, Floats>
          ? quotient_type(value, other_among(x, y))
          : type_beside(value, other_among(x, y), compares ? DType::float64 : DType::float32);
  const Value result =
      map<List>(F{}, operand_as(value, x, type, compares), operand_as(value, y, type, compares));
  return compares ? result : store_as(result, type);
}

/// A map is quickest with a single number as its last operand.
template <class F, class X, class Y>
Value operate_either_way(const X& x, const Y& y) {
  if constexpr (std::same_as<X, Value>) {
    return operate<WideNumbers, F>(x, y);
  } else {
    return operate<WideNumbers, F>(y, x);
  }
}

}  // namespace detail

template <class X, class Y>
  requires detail::ValueOperands<X, Y>
Value operator+(const X& x, const Y& y) {
  return detail::operate_either_way<detail::Arithmetic<std::plus<>, Algebra::sum>>(x, y);
}

template <class X, class Y>
  requires detail::ValueOperands<X, Y>
Value operator-(const X& x, const Y& y) {
  return detail::operate<WideNumbers, detail::Arithmetic<std::minus<>, Algebra::difference>>(x, y);
}

template <class X, class Y>
  requires detail::ValueOperands<X, Y>
Value operator*(const X& x, const Y& y) {
  return detail::operate_either_way<detail::Arithmetic<std::multiplies<>, Algebra::product>>(x, y);
}

template <class X, class Y>
  requires detail::ValueOperands<X, Y>
Value operator/(const X& x, const Y& y) {
  return detail::operate<Floats, detail::Arithmetic<std::divides<>, Algebra::quotient>>(x, y);
}

template <std::same_as<Value> X>
Value operator-(const X& x) {
  return map<WideNumbers>(detail::Negative{}, x);
}

#define OPDOCK_DETAIL_COMPARISON(symbol, Functor)                                         \
  template <class X, class Y>                                                             \
    requires detail::ValueOperands<X, Y>                                                  \
  Value operator symbol(const X& x, const Y& y) {                                         \
    return detail::operate<WideTypes, Functor<>>(x, y); /* NOLINT(*-macro-parentheses) */ \
  }
OPDOCK_DETAIL_COMPARISON(==, std::equal_to)
OPDOCK_DETAIL_COMPARISON(!=, std::not_equal_to)
OPDOCK_DETAIL_COMPARISON(<, std::less)
OPDOCK_DETAIL_COMPARISON(<=, std::less_equal)
OPDOCK_DETAIL_COMPARISON(>, std::greater)
OPDOCK_DETAIL_COMPARISON(>=, std::greater_equal)
#undef OPDOCK_DETAIL_COMPARISON

#define OPDOCK_DETAIL_ASSIGNMENT(symbol, compound)   \
  template <class Y>                                 \
    requires detail::ValueOperands<Value, Y>         \
  Value& operator compound(Value & x, const Y & y) { \
    return x = x symbol y;                           \
  }
OPDOCK_DETAIL_ASSIGNMENT(+, +=)
OPDOCK_DETAIL_ASSIGNMENT(-, -=)
OPDOCK_DETAIL_ASSIGNMENT(*, *=)
OPDOCK_DETAIL_ASSIGNMENT(/, /=)
#undef OPDOCK_DETAIL_ASSIGNMENT

}  // namespace opdock
#pragma GCC visibility pop
