// Formulas for `lines::apply`. Each subtracts a line's maximum first, so that nothing overflows.
#pragma once

#include "common/reductions/lines.hpp"

namespace opdock {

struct Softmax {
  static constexpr int cost = 12;

  template <class Lines, class T>
  void operator()(const Lines& lines, const T* x, T* y) const {
    const auto top = lines.max([=](int64_t i, int) { return x[i]; });
    const auto sum =
        lines.sum([&](int64_t i, int line) { return y[i] = math::exp(x[i] - top[line]); });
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
