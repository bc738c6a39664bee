// Means, norms and variances, whose sums may overflow or underflow although the result does not.
//
// Each block is first summed as it is. A lane that leaves the safe range is summed again with its
// elements times a power of two, which the accumulator records. That second pass is rare, so it is
// kept out of line and marked costly, which makes its code small.
#pragma once

#include <algorithm>

#include "common/reductions/reductions.hpp"
#include "common/reductions/safe_range.hpp"

namespace opdock::reductions {

inline constexpr int second_pass_cost = 16;

/// The sum of the first or second powers of terms that were multiplied by `scale`.
template <class T>
struct Scaled {
  T sum, scale;

  /// The factor that converts a term from this scale to another.
  T ratio_to(T other) const { return other * SafeRange<T>::inverse(scale); }
};

/// The sum of a power of a term, which takes an element of each input.
template <class Term, int Power>
struct PowerSum {
  template <class T>
  Scaled<T> identity() const {
    return {0, SafeRange<T>::boost};
  }
  template <class T, class... In>
    requires std::is_invocable_v<Term, In...>
  Scaled<T> step(Scaled<T> total, In... x) const {
    return {total.sum + raised(Term{}(x...) * total.scale), total.scale};
  }
  template <class Block, class T = typename Block::Element>
  void block(const Block& block) const {
    const auto sums = block.reduce(SumOf<Raised>{});
    int unsafe = 0;
    block.set([&](int64_t lane) {
      unsafe |= SafeRange<T>::exceeded_by(size_of_sum(sums[lane]));
      return Scaled<T>{sums[lane], 1};
    });
    if (unsafe != 0) sum_again(block, sums);
  }
  template <class T>
  Scaled<T> merge(Scaled<T> a, Scaled<T> b) const {
    const T scale = std::min(a.scale, b.scale);
    const auto rescaled = [=](Scaled<T> part) {
      const T ratio = part.ratio_to(scale);
      return Power == 1 ? part.sum * ratio : part.sum * ratio * ratio;
    };
    return {rescaled(a) + rescaled(b), scale};
  }

  /// Sums one lane at the scale that it starts with.
  struct SecondPass;

 private:
  template <class T>
  static T raised(T term) {
    return Power == 1 ? term : term * term;
  }

  struct Raised {
    template <class... In>
      requires std::is_invocable_v<Term, In...>
    auto operator()(In... x) const {
      return raised(Term{}(x...));
    }
  };

  /// A sum of first powers loses nothing by being tiny.
  template <class T>
  static T size_of_sum(T sum) {
    return Power == 1 ? std::abs(sum) + 1 : sum;
  }

  template <class Block, class Sums, class T = typename Block::Element>
  [[gnu::noinline]] static void sum_again(const Block block, const Sums& sums) {
    const auto totals = block.reduce(SecondPass{}, [&](int64_t lane) {
      return Scaled<T>{0, SafeRange<T>::scale_for(size_of_sum(sums[lane]))};
    });
    block.set([&](int64_t lane) {
      return totals[lane].scale == 1 ? Scaled<T>{sums[lane], 1} : totals[lane];
    });
  }
};

template <class Term, int Power>
struct PowerSum<Term, Power>::SecondPass : PowerSum {
  static constexpr int cost = second_pass_cost;

  template <class T>
  Scaled<T> merge(Scaled<T> a, Scaled<T> b) const {
    return {a.sum + b.sum, a.scale};
  }
};

template <class Term>
struct SafeMeanOf : PowerSum<Term, 1> {
  template <class T>
  T finish(Scaled<T> total, int64_t count) const {
    return total.sum / static_cast<T>(count) * total.ratio_to(1);
  }
};

template <class Term>
struct Norm2Of : PowerSum<Term, 2> {
  template <class T>
  T finish(Scaled<T> total, int64_t /*count*/) const {
    return std::sqrt(total.sum) * total.ratio_to(1);
  }
};

using Mean = SafeMeanOf<Itself>;
using Norm2 = Norm2Of<Itself>;

/// Two passes over each block, and Chan's formula to merge blocks. It is 0 for one element or none.
struct Variance {
  bool bias_corrected = true;
  bool root = false;  ///< Gives the standard deviation instead.

  static constexpr int cost = 4;

  /// The mean is `origin + offset`: one number would round away the spread around a large mean.
  template <class T>
  struct Moments {
    static constexpr int members = 5;
    T count, origin, offset, squares, scale;

    Moments rescaled(T other) const {
      const T ratio = other * SafeRange<T>::inverse(scale);
      return {count, origin * ratio, offset * ratio, squares * ratio * ratio, other};
    }
  };

  template <class T>
  Moments<T> identity() const {
    return {0, 0, 0, 0, SafeRange<T>::boost};
  }
  template <class Block, class T = typename Block::Element>
  void block(const Block& block) const {
    const auto count = static_cast<T>(block.size());
    const T share = 1 / count;
    const auto sums = block.reduce(Sum{});
    const auto plain = block.reduce(
        Deviations<false>{}, [&](int64_t lane) { return Sums<T>{sums[lane] * share, 0, 0, 1}; });
    int unsafe = 0;
    block.set([&](int64_t lane) {
      unsafe |= SafeRange<T>::exceeded_by(plain[lane].size());
      return plain[lane].moments(count, share);
    });
    if (unsafe != 0) measure_again(block, plain);
  }
  template <class T>
  Moments<T> merge(Moments<T> first, Moments<T> second) const {
    const T scale = std::min(first.scale, second.scale);
    const Moments<T> a = first.rescaled(scale);
    const Moments<T> b = second.rescaled(scale);
    const T count = a.count + b.count;
    const T gap = (b.origin - a.origin) + (b.offset - a.offset);
    const T shift = gap * (b.count / count);
    return {count, a.origin, a.offset + shift, a.squares + b.squares + (gap * shift * a.count),
            scale};
  }
  template <class T>
  T finish(Moments<T> all, int64_t count) const {
    if (count <= 1) return 0;
    const T squares = all.squares < 0 ? 0 : all.squares;
    const T variance = squares / static_cast<T>(count - bias_corrected);
    const T unit = SafeRange<T>::inverse(all.scale);
    return (root ? std::sqrt(variance) : variance * unit) * unit;
  }

 private:
  /// The deviations of x * scale from `origin`.
  template <class T>
  struct Sums {
    T origin, sum, squares, scale;

    T size() const { return squares + (origin * origin); }
    Moments<T> moments(T count, T share) const {
      const T offset = sum * share;
      return {count, origin, offset, squares - (sum * offset), scale};
    }
  };

  template <bool Scales>
  struct Deviations {
    static constexpr int cost = Scales ? second_pass_cost : Variance::cost;

    template <class T>
    Sums<T> identity() const {
      return {};
    }
    template <class T>
    Sums<T> step(Sums<T> a, T x) const {
      const T deviation = (Scales ? x * a.scale : x) - a.origin;
      return merge(a, {0, deviation, deviation * deviation, 0});
    }
    template <class T>
    Sums<T> merge(Sums<T> a, Sums<T> b) const {
      return {a.origin, a.sum + b.sum, a.squares + b.squares, Scales ? a.scale : 1};
    }
  };

  template <class Block, class Plain, class T = typename Block::Element>
  [[gnu::noinline]] static void measure_again(const Block block, const Plain& plain) {
    const auto count = static_cast<T>(block.size());
    const T share = 1 / count;
    const auto sums = block.reduce(Mean::SecondPass{}, [&](int64_t lane) {
      return Scaled<T>{0, SafeRange<T>::scale_for(plain[lane].size())};
    });
    const auto scaled = block.reduce(Deviations<true>{}, [&](int64_t lane) {
      return Sums<T>{sums[lane].sum * share, 0, 0, sums[lane].scale};
    });
    block.set([&](int64_t lane) {
      return (scaled[lane].scale == 1 ? plain[lane] : scaled[lane]).moments(count, share);
    });
  }
};

}  // namespace opdock::reductions
