// Distances and similarities between two arrays.
#include <opdock/plugin.hpp>

#include "common/reductions/rescaled.hpp"

namespace opdock::reductions {
namespace {

template <class Term>
struct OfDifference {
  template <class T>
  T operator()(T x, T y) const {
    return Term{}(x - y);
  }
};

/// Each input has a scale of its own, as in rescaled.hpp, and the quotient cancels both.
struct Cosine {
  bool as_distance;

  static constexpr int cost = 4;

  template <class T>
  struct Sums {
    T xy, xx, yy;

    Sums scaled(T p, T q) const { return {xy * p * q, xx * p * p, yy * q * q}; }
  };

  template <class T>
  struct Total {
    static constexpr int members = 5;
    T xy, xx, yy, x_scale, y_scale;

    static Total of(Sums<T> given, T p, T q) { return {given.xy, given.xx, given.yy, p, q}; }
    Sums<T> sums() const { return {xy, xx, yy}; }
  };

  struct FirstPass {
    template <class T>
    Sums<T> identity() const {
      return {};
    }
    template <class T>
    Sums<T> step(Sums<T> sums, T x, T y) const {
      return merge(sums, {x * y, x * x, y * y});
    }
    template <class T>
    Sums<T> merge(Sums<T> a, Sums<T> b) const {
      return {a.xy + b.xy, a.xx + b.xx, a.yy + b.yy};
    }
  };

  struct SecondPass;

  template <class T>
  Total<T> identity() const {
    return {0, 0, 0, SafeRange<T>::boost, SafeRange<T>::boost};
  }
  template <class T>
  Total<T> step(Total<T> a, T x, T y) const {
    return Total<T>::of(FirstPass{}.step(a.sums(), x * a.x_scale, y * a.y_scale), a.x_scale,
                        a.y_scale);
  }
  template <class Block, class T = typename Block::Element>
  void block(const Block& block) const {
    const auto sums = block.reduce(FirstPass{});
    int unsafe = 0;
    block.set([&](int64_t lane) {
      unsafe |= is_unsafe(sums[lane]);
      return Total<T>::of(sums[lane], 1, 1);
    });
    if (unsafe != 0) sum_again<SecondPass>(block, sums);
  }
  template <class T>
  Total<T> merge(Total<T> a, Total<T> b) const {
    const T p = std::min(a.x_scale, b.x_scale);
    const T q = std::min(a.y_scale, b.y_scale);
    const auto rescaled = [=](Total<T> part) {
      return part.sums().scaled(p * SafeRange<T>::inverse(part.x_scale),
                                q * SafeRange<T>::inverse(part.y_scale));
    };
    return Total<T>::of(FirstPass{}.merge(rescaled(a), rescaled(b)), p, q);
  }
  template <class T>
  T finish(Total<T> total, int64_t /*count*/) const {
    const auto [xy, xx, yy] = total.sums();
    const T similarity = xy / (std::sqrt(xx) * std::sqrt(yy));
    return as_distance ? 1 - similarity : similarity;
  }

 private:
  template <class T>
  static int is_unsafe(Sums<T> sums) {
    return SafeRange<T>::exceeded_by(sums.xx) | SafeRange<T>::exceeded_by(sums.yy);
  }

  template <class Pass, class Block, class Plain, class T = typename Block::Element>
  [[gnu::noinline]] static void sum_again(const Block block, const Plain& plain) {
    const auto scaled = block.reduce(Pass{}, [&](int64_t lane) {
      return Total<T>{0, 0, 0, SafeRange<T>::scale_for(plain[lane].xx),
                      SafeRange<T>::scale_for(plain[lane].yy)};
    });
    block.set([&](int64_t lane) {
      return is_unsafe(plain[lane]) == 0 ? Total<T>::of(plain[lane], 1, 1) : scaled[lane];
    });
  }
};

struct Cosine::SecondPass : Cosine {
  static constexpr int cost = second_pass_cost;

  template <class T>
  Total<T> merge(Total<T> a, Total<T> b) const {
    return Total<T>::of(FirstPass{}.merge(a.sums(), b.sums()), a.x_scale, a.y_scale);
  }
};

struct Jaccard {
  static constexpr int cost = 4;

  template <class T>
  struct Sums {
    T least, greatest;
  };

  template <class T>
  Sums<T> identity() const {
    return {};
  }
  template <class T>
  Sums<T> step(Sums<T> sums, T x, T y) const {
    return merge(sums, {x < y ? x : y, x > y ? x : y});
  }
  template <class T>
  Sums<T> merge(Sums<T> a, Sums<T> b) const {
    return {a.least + b.least, a.greatest + b.greatest};
  }
  template <class T>
  T finish(Sums<T> sums, int64_t /*count*/) const {
    return 1 - (sums.least / sums.greatest);
  }
};

/// Counts the pairs that are not close.
struct NotClose {
  double eps;

  static constexpr int cost = 10;

  template <class T>
  T identity() const {
    return 0;
  }
  template <class T>
  T step(T count, T x, T y) const {
    const T size = std::max(T{1}, std::max(std::abs(x), std::abs(y)));
    const T allowed = std::isinf(size) ? 0 : static_cast<T>(eps) * size;
    const T distance = x == y ? 0 : std::abs(x - y);
    return count + (distance <= allowed ? T{0} : T{1});
  }
  template <class T>
  T merge(T a, T b) const {
    return a + b;
  }
};

struct Unequal {
  template <class T>
  T operator()(T x, T y) const {
    return x != y ? 1 : 0;
  }
};

}  // namespace
}  // namespace opdock::reductions

OPDOCK_PLUGIN("reduce3", "1.0", ops) {
  using namespace opdock;
  using namespace opdock::reductions;
  using enum Category;
  const auto cosine = [](bool as_distance) {
    return [=](const Call& call) { return fold<AsFloats>(Cosine{as_distance}, call); };
  };
  const auto not_close = [](const Call& call) {
    return fold<AsFloats>(NotClose{std::abs(call.param(2, 1e-5))}, call);
  };
  ops.fold<SumOf<OfDifference<Magnitude>>, AsFloats>("manhattan_distance", {reduce3, 0})
      .doc("sum(|x - y|).");
  ops.fold<Norm2Of<OfDifference<Itself>>, AsFloats>("euclidean_distance", {reduce3, 1})
      .doc("sqrt(sum((x - y)^2)).");
  ops.op("cosine_similarity", {reduce3, 2}, cosine(false))
      .doc("sum(x*y)/(norm2(x)*norm2(y)); NaN if either is all zero.");
  ops.fold<Dot, AsFloats>("dot", {reduce3, 3}).doc("sum(x*y).");
  ops.op("equals_with_eps", {reduce3, 4}, not_close)
      .doc("The number of pairs further apart than eps*max(1, |x|, |y|), so 0 means equal.")
      .params("unused0=0,unused1=0,eps=1e-5");
  ops.op("cosine_distance", {reduce3, 5}, cosine(true)).doc("1 - cosine_similarity.");
  ops.fold<Jaccard, AsFloats>("jaccard_distance", {reduce3, 6})
      .doc("1 - sum(min(x, y))/sum(max(x, y)).");
  ops.fold<MeanOf<Unequal>, AsFloats>("hamming_distance", {reduce3, 7})
      .doc("The fraction of pairs with x != y.");
}
