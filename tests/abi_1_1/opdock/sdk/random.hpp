// Random ops, on ND4J's generator. A draw is a function of the generator's state and an index, so
// it vectorises, and threads cannot change it.
//
// A functor has `T operator()(Draw<T> draw, T x...) const` for float and double, with up to two
// inputs. It may have several of these, to make inputs optional, and `cost` and `prepare` as a
// map's functor may.
#pragma once

#include <opdock/sdk/map.hpp>
#include <opdock/sdk/math.hpp>

namespace opdock {

#pragma GCC visibility push(hidden)

/// The 32 random bits at an index, of which only the low half matters.
constexpr uint32_t random_word(Generator generator, uint32_t index) {
  const auto node = static_cast<uint32_t>(generator.node);
  const uint32_t k = index + 2;
  const uint32_t a = static_cast<uint32_t>(generator.root) | (k * (node + 24243287));
  const uint32_t b = node ^ (k * (a + 723829));
  return std::rotl((a ^ b) * 0x9E3779BB, 5) * 5;
}

/// The draw at an index: a multiple of 2^-23 in [0, 1).
template <std::floating_point T>
constexpr T random_uniform(Generator generator, uint32_t index) {
  return static_cast<T>(static_cast<int32_t>(random_word(generator, index) >> 9)) * T(0x1p-23);
}

namespace detail {

/// The Taylor series of cos(x) for N = 0 and of sin(x)/x for N = 1, in -x^2, for |x| <= pi/4.
template <int N, class T>
T circular_series([[maybe_unused]] T minus_square, double coefficient = 1) {
  if constexpr (N >= (sizeof(T) == 4 ? 8 : 16)) {
    return static_cast<T>(coefficient);
  } else {
    const T higher = circular_series<N + 2>(minus_square, coefficient / ((N + 1) * (N + 2)));
    return std::fma(higher, minus_square, static_cast<T>(coefficient));
  }
}

}  // namespace detail

#pragma GCC visibility pop

/// Two independent standard normal numbers.
template <std::floating_point T>
struct NormalPair {
  T cosine, sine;
};

/// Box and Muller's pair, with its radius drawn at `index` and its angle at `index + apart`.
template <std::floating_point T>
OPDOCK_DETAIL_HIDDEN NormalPair<T> random_normal_pair(Generator generator, uint32_t index,
                                                      uint32_t apart) {
  const auto positive = [&](uint32_t at) {
    return T(1e-5) + (random_uniform<T>(generator, at) * (1 - T(1e-5)));
  };
  const T radius = std::sqrt(-2 * math::log(positive(index)));
  const T quarters = 4 * positive(index + apart);
  const auto quadrant = static_cast<int32_t>(quarters + T(0.5));  // NOLINT(*-incorrect-roundings)
  const T angle = (quarters - static_cast<T>(quadrant)) * (std::numbers::pi_v<T> / 2);
  const T signed_radius = (quadrant & 2) != 0 ? -radius : radius;
  const T x = signed_radius * detail::circular_series<0>(-angle * angle);
  const T y = signed_radius * angle * detail::circular_series<1>(-angle * angle);
  return {(quadrant & 1) != 0 ? -y : x, (quadrant & 1) != 0 ? x : y};
}

/// The random numbers of one output element.
template <std::floating_point T>
struct Draw {
  Generator generator;
  uint32_t index;       ///< The element's row-major position, modulo 2^32.
  uint32_t half;        ///< Half of the number of elements, rounded up, likewise.
  bool in_second_half;  ///< Whether the position is at least that.

  /// Uniform in [0, 1), with 23 bits. An element has one such number, however often it asks.
  T uniform() const { return random_uniform<T>(generator, index); }

  /// Standard normal. Elements half the output apart share a pair.
  T normal() const {
    const auto pair = random_normal_pair<T>(generator, index - (in_second_half ? half : 0), half);
    return in_second_half ? pair.sine : pair.cosine;
  }
};

#pragma GCC visibility push(hidden)

/// The shape that a random op is to fill: the one requested, else that of its first input.
OPDOCK_PREPARING inline Shape random_shape(const Call& call) {
  if (const auto shape = call.shape()) return *shape;
  require(call.input_count() > 0, "needs a shape, or an input whose shape it can take");
  return call.input(0).shape();
}

/// Its type: the one requested, else that of its first input if that is a float, else float32.
OPDOCK_PREPARING inline DType random_dtype(const Call& call) {
  const bool has_float = call.input_count() > 0 && is_float(call.input(0).dtype());
  const DType dtype = call.dtype(has_float ? call.input(0).dtype() : DType::float32);
  require(is_float(dtype), "gives floats, but was asked for {}", dtype);
  return dtype;
}

/// An input that has a value for each element of `shape`, or that broadcasts to it.
OPDOCK_PREPARING inline Value per_element(const Value& input, const Shape& shape) {
  return input.size() == element_count(shape) ? input.reshape(shape) : input.broadcast(shape);
}

namespace detail {

/// A random functor as a map's.
template <class F>
struct Drawing {
  static constexpr int cost = 8 + cost_of<F>();

  template <class T, class... In>
  void block(Stretch stretch, T* out, const In*... in) const {
    const LocalCopy<F> local = f;
    const int64_t ahead = half - stretch.first;
    for (int64_t begin = 0; begin < stretch.size;) {
      const bool second = begin >= ahead;
      const int64_t end = second || ahead > stretch.size ? stretch.size : ahead;
      Draw<T> draw{stretch.generator, static_cast<uint32_t>(stretch.first + begin),
                   static_cast<uint32_t>(half), second};
      OPDOCK_INDEPENDENT
#ifndef __clang__
#pragma GCC unroll 1
#endif
      for (int64_t i = begin; i < end; ++i, ++draw.index) out[i] = local(draw, in[i]...);
      begin = end;
    }
  }

  F f;
  int64_t half;
};

/// Runs the functor's overload with the most inputs that the call has, out of those in Operand.
template <class F, class... Operand>
Value draw_with(const F& f, const Call& call, Types<Operand...> /*most*/) {
  constexpr int64_t count = sizeof...(Operand);
  if constexpr (std::is_invocable_v<const F&, Draw<float>, Repeat<float, Operand>...>) {
    if (call.input_count() >= count) {
      const Shape shape = random_shape(call);
      const DType dtype = random_dtype(call);
      const int64_t size = element_count(shape);
      std::vector<Value> in;
      while (std::ssize(in) < count) in.push_back(per_element(call.input(std::ssize(in)), shape));
      return dispatch<Floats>(dtype,
                              [&]<class T>() {
                                const Drawing<F> drawing{f, size - (size / 2)};
                                return generate<T(Repeat<T, Operand>...)>(call, drawing, shape, in,
                                                                          true);
                              })
          .as(dtype);
    }
  }
  if constexpr (count > 0) {
    using Fewer = std::conditional_t<(count > 1), Types<Value>, Types<>>;
    return draw_with(f, call, Fewer{});
  } else {
    fail("needs more than the {} inputs that it got", call.input_count());
  }
}

}  // namespace detail

/// Fills a call's `random_shape` by a random functor, as `Ops::random` does. Inputs that the
/// functor has no use for are ignored.
template <class F>
Value draw(const F& f, const Call& call) {
  static_assert(
      std::is_invocable_v<const F&, Draw<float>> ||
          std::is_invocable_v<const F&, Draw<float>, float> ||
          std::is_invocable_v<const F&, Draw<float>, float, float>,
      "opdock: give the functor `T operator()(Draw<T> draw, T x...) const`, with the const");
  return detail::draw_with(f, call, Types<Value, Value>{});
}

#pragma GCC visibility pop

}  // namespace opdock
