// Reducing functors that several plugins use, as in `fold<Floats>(reductions::Mean{}, x, {-1})`.
#pragma once

#include <cmath>
#include <opdock/sdk/fold.hpp>
#include <opdock/sdk/math.hpp>

#include "common/formulas/numbers.hpp"

namespace opdock::reductions {

using elementwise::plus;
using elementwise::times;

// Terms: what a reduction makes of each element.

struct Itself {
  template <class T>
  T operator()(T x) const {
    return x;
  }
};

/// The lowest value of a signed integer type wraps to itself.
struct Magnitude {
  template <class T>
  T operator()(T x) const {
    return convert<T>(elementwise::magnitude(x));
  }
};

struct Squared {
  template <class T>
  T operator()(T x) const {
    return x * x;
  }
};

struct Multiplied {
  template <class T>
  T operator()(T x, T y) const {
    return x * y;
  }
};

/// The sum of a term, which takes an element of each input.
template <class Term>
struct SumOf {
  static constexpr int cost = []() -> int {
    if constexpr (requires { Term::cost; }) return Term::cost;
    return 2;  // That of a map which declares none.
  }();

  template <class T>
  T identity() const {
    return 0;
  }
  template <class T, class... In>
    requires std::is_invocable_v<Term, In...>
  T step(T sum, In... x) const {
    return plus(sum, Term{}(x...));
  }
  template <class T>
  T merge(T a, T b) const {
    return plus(a, b);
  }
};

template <class Term>
struct MeanOf : SumOf<Term> {
  template <class T>
  T finish(T sum, int64_t count) const {
    return sum / static_cast<T>(count);
  }
};

using Sum = SumOf<Itself>;
using Norm1 = SumOf<Magnitude>;
using SquaredNorm = SumOf<Squared>;
using Dot = SumOf<Multiplied>;

struct Product {
  template <class T>
  T identity() const {
    return 1;
  }
  template <class T>
  T step(T product, T x) const {
    return times(product, x);
  }
  template <class T>
  T merge(T a, T b) const {
    return times(a, b);
  }
};

/// The greatest or the least of a term, with NaN skipped.
template <bool Greatest, class Term>
struct Extreme {
  template <class T>
  static bool beats(T x, T best) {
    // Magnitudes compare as unsigned, since that of the lowest integer has wrapped.
    using Key = std::conditional_t<std::same_as<Term, Magnitude>, elementwise::Wrapping<T>, T>;
    return Greatest ? convert<Key>(x) > convert<Key>(best) : convert<Key>(x) < convert<Key>(best);
  }

  template <class T>
  T identity() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (Greatest && std::same_as<Term, Magnitude>) {
      return 0;
    } else if constexpr (std::floating_point<T>) {
      return Greatest ? -Limits::infinity() : Limits::infinity();
    } else {
      return Greatest ? Limits::min() : Limits::max();
    }
  }
  template <class T>
  T step(T best, T x) const {
    return merge(best, Term{}(x));
  }
  template <class T>
  T merge(T best, T x) const {
    return beats(x, best) ? x : best;
  }
};

using Max = Extreme<true, Itself>;
using Min = Extreme<false, Itself>;
using AbsMax = Extreme<true, Magnitude>;
using AbsMin = Extreme<false, Magnitude>;

/// The first position of that extreme, a NaN counting as the worst value.
template <bool Greatest, class Term>
struct ArgExtreme {
  static constexpr bool positional = true;
  static constexpr bool needs_elements = true;
  static constexpr Extreme<Greatest, Term> order{};

  template <class T, class Index>
  struct Best {
    T value;
    Index position;
  };

  /// Within a block, positions are 32-bit, which doubles the speed.
  struct InBlock {
    static constexpr bool positional = true;

    template <class T>
    Best<T, int32_t> identity() const {
      return {order.template identity<T>(), 0};
    }
    template <class T>
    Best<T, int32_t> step(Best<T, int32_t> best, Position at, T x) const {
      const T value = order.step(best.value, x);
      return {value, order.beats(value, best.value) ? at.offset : best.position};
    }
    auto merge(auto a, auto b) const { return ArgExtreme{}.merge(a, b); }
  };

  template <class T>
  Best<T, int64_t> identity() const {
    return {order.template identity<T>(), 0};
  }
  void block(const auto& block) const {
    const auto best = block.reduce(InBlock{});
    block.set([&](int64_t lane) {
      const auto [value, offset] = best[lane];
      return Best<std::remove_const_t<decltype(value)>, int64_t>{value, block.first() + offset};
    });
  }
  template <class T, class Index>
  Best<T, Index> merge(Best<T, Index> a, Best<T, Index> b) const {
    const Index earlier = a.position < b.position ? a.position : b.position;
    const Index winner = order.beats(b.value, a.value) ? b.position : a.position;
    return {order.merge(a.value, b.value), a.value == b.value ? earlier : winner};
  }
  int64_t finish(auto best, int64_t /*count*/) const { return best.position; }
};

using ArgMax = ArgExtreme<true, Itself>;
using ArgMin = ArgExtreme<false, Itself>;

/// A sum whose terms are taken relative to the greatest element, so that they cannot overflow.
/// `Scale` has `Peak`, the fold that finds that element, and `relative(x, peak)`, which is 1 at it.
template <class Scale>
struct ScaledSum {
  static constexpr int cost = 16;

  template <class T>
  struct Total {
    T peak, sum;
  };

  template <class T>
  Total<T> identity() const {
    return {typename Scale::Peak{}.template identity<T>(), 0};
  }
  template <class Block, class T = typename Block::Element>
  void block(const Block& block) const {
    const auto peaks = block.reduce(typename Scale::Peak{});
    const auto totals =
        block.reduce(Terms{scale}, [&](int64_t lane) { return Total<T>{peaks[lane], 0}; });
    block.set([&](int64_t lane) { return totals[lane]; });
  }
  template <class T>
  Total<T> merge(Total<T> a, Total<T> b) const {
    const Total<T> high{a.peak > b.peak ? a.peak : b.peak, a.peak > b.peak ? a.sum : b.sum};
    const Total<T> low{a.peak > b.peak ? b.peak : a.peak, a.peak > b.peak ? b.sum : a.sum};
    return {high.peak, high.sum + (low.sum * scale.relative(low.peak, high.peak))};
  }
  template <class T>
  T finish(Total<T> total, int64_t /*count*/) const {
    return scale.result(total.peak, total.sum);
  }

  Scale scale{};

 private:
  struct Terms {
    static constexpr int cost = ScaledSum::cost;
    Scale scale;

    template <class T>
    Total<T> identity() const {
      return {};
    }
    template <class T>
    Total<T> step(Total<T> a, T x) const {
      return {a.peak, a.sum + scale.relative(x, a.peak)};
    }
    template <class T>
    Total<T> merge(Total<T> a, Total<T> b) const {
      return {a.peak, a.sum + b.sum};
    }
  };
};

struct ExponentialScale {
  using Peak = Max;
  template <class T>
  T relative(T x, T peak) const {
    return math::exp(x == peak ? 0 : x - peak);
  }
  template <class T>
  T result(T peak, T sum) const {
    return peak + math::log(sum);
  }
};

/// NaN if any element is, else the greatest if that is infinite.
using LogSumExp = ScaledSum<ExponentialScale>;

}  // namespace opdock::reductions
