// Formulas for `lines::apply`. Each subtracts a line's maximum first, so that nothing overflows.
#pragma once

#include "common/reductions/lines.hpp"

namespace opdock {

/// e^x for x <= 0, times a power of two that keeps it normal for as long as e^x itself is not 0.
/// That takes a third less work than `math::exp`, and dividing by a sum of these cancels the
/// factor.
template <class T>
[[gnu::always_inline]] inline T raised_exp(T x) {
  using namespace math::detail;
  constexpr T lowest = -(exp_limit<T> + 4);
  constexpr int raised = 8 * sizeof(T);
  const Reduced<T, exponent_bias<T> + 64 + raised> reduced(x < lowest ? lowest : x);
  return shrunken_exp(reduced.rest) * power_of_two(reduced.rounded);
}

struct Softmax {
  static constexpr int cost = 12;

  template <class Lines, class T>
  void operator()(const Lines& lines, const T* x, T* y) const {
    const auto top = lines.max([=](int64_t i, int) { return x[i]; });
    const auto sum =
        lines.sum([&](int64_t i, int line) { return y[i] = raised_exp(x[i] - top[line]); });
    const auto scale = lines.per_line([&](int line) { return 1 / sum[line]; });
    lines.each([&](int64_t i, int line) { y[i] *= scale[line]; });
  }
};

struct LogSoftmax {
  static constexpr int cost = 12;

  template <class Lines, class T>
  void operator()(const Lines& lines, const T* x, T* y) const {
    const auto top = lines.max([=](int64_t i, int) { return x[i]; });
    const auto sum = lines.sum([&](int64_t i, int line) { return math::exp(x[i] - top[line]); });
    const auto shift = lines.per_line([&](int line) { return math::log(sum[line]); });
    lines.each([&](int64_t i, int line) { y[i] = (x[i] - top[line]) - shift[line]; });
  }
};

}  // namespace opdock
