// The loops of a reduction. fold.hpp describes the functors that they run.
#pragma once

#include <cstddef>
#include <opdock/sdk/dispatch.hpp>

namespace opdock {

/// Where an element lies, in row-major order, among those that are reduced to one result.
struct Position {
  int64_t first;   ///< The position of its block.
  int32_t offset;  ///< Its place in that block: enough for a `block` that adds `first` afterwards.

  operator int64_t() const { return first + offset; }
};

#pragma GCC visibility push(hidden)
namespace detail {

template <class F, class T>
using AccumulatorOf = decltype(std::declval<const F&>().template identity<T>());

template <class F>
concept Positional = F::positional;

/// Calls `work` with the members of a struct that has two to four, or five if it says
/// `static constexpr int members = 5`, or else with the whole.
template <class A, class Work>
void with_members(A& whole, const Work& work) {
  if constexpr (requires { requires A::members == 5; }) {
    auto& [a, b, c, d, e] = whole;
    work(a, b, c, d, e);
  } else if constexpr (
      !std::is_aggregate_v<A> || !requires { A{{}, {}}; } || requires { A{{}, {}, {}, {}, {}}; }) {
    work(whole);
  } else if constexpr (requires { A{{}, {}, {}, {}}; }) {
    auto& [a, b, c, d] = whole;
    work(a, b, c, d);
  } else if constexpr (requires { A{{}, {}, {}}; }) {
    auto& [a, b, c] = whole;
    work(a, b, c);
  } else {
    auto& [a, b] = whole;
    work(a, b);
  }
}

/// The number of accumulators in the widest vector, to which areas of them are rounded up.
inline constexpr int64_t lane_group = 16;

constexpr int64_t whole_groups(int64_t lanes) { return (lanes + lane_group - 1) & -lane_group; }

/// Accumulators lie in an area as one array for each member, so that loops over them vectorise.
template <class A>
A load_lane(const void* area, int64_t capacity, int64_t lane) {
  A whole;
  const auto* array = static_cast<const std::byte*>(area);
  with_members(whole, [&]<class... M>(M&... member) {
    ((member = reinterpret_cast<const M*>(array)[lane], array += capacity * sizeof(M)), ...);
  });
  return whole;
}

template <class A>
void store_lane(void* area, int64_t capacity, int64_t lane, A whole) {
  auto* array = static_cast<std::byte*>(area);
  with_members(whole, [&]<class... M>(M&... member) {
    ((reinterpret_cast<M*>(array)[lane] = member, array += capacity * sizeof(M)), ...);
  });
}

/// Calls `body(0)` to `body(Width - 1)` as vectors. g++ would first unroll the loop into scalars.
template <int Width, class Body>
void across(const Body& body) {
  OPDOCK_INDEPENDENT
#ifndef __clang__
#pragma GCC unroll 8
#endif
  for (int i = 0; i < Width; ++i) body(i);
}

/// Calls `body(0)` to `body(lanes - 1)` as vectors, in as little code as will do.
template <class Body>
void each_lane(int64_t lanes, const Body& body) {
  OPDOCK_INDEPENDENT
#ifndef __clang__
#pragma GCC unroll 1
#endif
  for (int64_t lane = 0; lane < lanes; ++lane) body(lane);
}

}  // namespace detail
#pragma GCC visibility pop

/// An accumulator for each lane of a block.
template <class A, int64_t Capacity = OD_MAX_LANES + detail::lane_group>
class Lanes {
 public:
  A operator[](int64_t lane) const { return detail::load_lane<A>(area_, pitch, lane); }
  void set(int64_t lane, A value) { detail::store_lane(area_, pitch, lane, value); }

 private:
  static constexpr int64_t pitch = Capacity < 8 ? 8 : Capacity;  // So that every member is aligned.
  alignas(64) std::byte area_[pitch * sizeof(A)];
};

/// Part of a reduction, small enough to stay in cache: `size()` elements of each input for each of
/// several results, or lanes. They lie in rows, one for each lane, or else in columns.
template <class T, size_t Inputs, bool Rows>
class FoldBlock {
 public:
  using Element = T;

  /// The most lanes that a block may have.
  static constexpr int64_t max_lanes = OD_MAX_LANES / (Rows ? detail::lane_group : 1);

  /// The lanes [begin, end) of a block of the C interface.
  FoldBlock(const od_block& block, int64_t begin, int64_t end, void* accumulators)
      : first_(block.first),
        size_(block.n),
        lanes_(end - begin),
        begin_(begin),
        capacity_(detail::whole_groups(block.lanes)),
        accumulators_(accumulators) {
    for (size_t k = 0; k < Inputs; ++k) {
      pitch_[k] = block.pitch[k];
      in_[k] = static_cast<const T*>(block.in[k]) + (begin * lane_step(k));
    }
  }

  /// The number of elements in each lane, which is at least 1, and the position of the first.
  int64_t size() const { return size_; }
  int64_t first() const { return first_; }

  /// Runs the `step` and `merge` of any functor over each lane.
  template <class F>
  OPDOCK_DETAIL_HIDDEN auto reduce(const F& f) const {
    return reduce(f, [&](int64_t /*lane*/) { return f.template identity<T>(); });
  }

  /// The same with `start(lane)` as the identity, which lets one pass hand a value to the next.
  template <class F, class Start>
  OPDOCK_DETAIL_HIDDEN auto reduce(const F& f, const Start& start) const {
    Lanes<detail::AccumulatorOf<F, T>> totals;
    if constexpr (Rows) {
      for (int64_t lane = 0; lane < lanes_; ++lane) spread_row(f, start(lane), lane, totals);
      merge_partials(f, totals);
    } else {
      detail::each_lane(lanes_, [&](int64_t lane) { totals.set(lane, start(lane)); });
      for (int64_t row = 0; row < size_; row += rows_per_pass)
        add_rows(f, row, size_ - row > rows_per_pass ? row + rows_per_pass : size_, totals);
    }
    return totals;
  }

  /// Makes `result(lane)` the accumulator of each lane.
  template <class Result>
  OPDOCK_DETAIL_HIDDEN void set(const Result& result) const {
    detail::each_lane(lanes_, [&](int64_t lane) {
      detail::store_lane(accumulators_, capacity_, begin_ + lane, result(lane));
    });
  }

 private:
  static constexpr int narrow = detail::lane_group;
  static constexpr int64_t rows_per_pass = 8;  // As many streams as the prefetcher follows.

  /// How many accumulators advance together: enough to hide the latency of cheap float arithmetic.
  template <class F>
  OPDOCK_DETAIL_HIDDEN static constexpr int wide = [] {
    if constexpr (requires { F::cost; })
      if (F::cost > 8) return narrow;
    if (!std::floating_point<T>) return narrow;
    return sizeof(T) <= 4 && sizeof(detail::AccumulatorOf<F, T>) <= 4 ? 64 : 32;
  }();

  int64_t lane_step(size_t k) const { return Rows ? pitch_[k] : 1; }
  int64_t element_step(size_t k) const { return Rows ? 1 : pitch_[k]; }

  /// Takes in element `i + extra` of a lane. A vector loop varies `extra` or `lane`.
  template <class F, class A>
  OPDOCK_DETAIL_HIDDEN A step(const F& f, A total, int64_t lane, int64_t i, int extra = 0) const {
    return [&]<size_t... K>(std::index_sequence<K...>) -> A {
      const auto at = [&](size_t k) {
        return in_[k][(lane * lane_step(k)) + (i * element_step(k)) + extra];
      };
      if constexpr (detail::Positional<F>) {
        return f.step(total, Position{first_, static_cast<int32_t>(i) + extra}, at(K)...);
      } else {
        return f.step(total, at(K)...);
      }
    }(std::make_index_sequence<Inputs>{});
  }

  /// Asks for `Count` elements some way past `now`. The lightest loops run far enough ahead by
  /// themselves, and are slower with it.
  template <int Count>
  [[gnu::always_inline]] static void prefetch(const T* now) {
    const uintptr_t ahead = reinterpret_cast<uintptr_t>(now) + 2048;
    for (size_t at = 0; at < Count * sizeof(T); at += 64)
      __builtin_prefetch(
          reinterpret_cast<void*>(ahead + at));  // NOLINT(*-int-to-ptr): past the end.
  }

  /// Reduces a row to `narrow` partial results, in a way that depends on its size alone.
  template <class F, class A>
  OPDOCK_DETAIL_HIDDEN void spread_row(const F& f, A start, int64_t lane, Lanes<A>& all) const {
    constexpr int width = wide<F>;
    Lanes<A, narrow> few;
    int64_t i = 0;
    if (width > narrow && size_ >= 2 * width) {
      Lanes<A, width> many;
      detail::across<width>([&](int j) { many.set(j, start); });
      if constexpr (width == 4 * narrow) {
        // Light loops wait for memory, which gives two pages at once faster than one after another.
        constexpr int half = width / 2;
        constexpr int64_t page = 4096 / sizeof(T);
        for (; i + (4 * page) <= size_; i += 2 * page)
          for (const int64_t end = i + (2 * page); i < end; i += half) {
            detail::across<half>([&](int j) { many.set(j, step(f, many[j], lane, i, j)); });
            detail::across<half>([&](int j) {
              many.set(half + j, step(f, many[half + j], lane, i + (2 * page), j));
            });
          }
      }
      for (; i + width <= size_; i += width) {
        if constexpr (width < 4 * narrow) prefetch<width>(in_[0] + (lane * pitch_[0]) + i);
        detail::across<width>([&](int j) { many.set(j, step(f, many[j], lane, i, j)); });
      }
      detail::across<narrow>([&](int j) {
        const A half = f.merge(many[j], many[j + (width / 2)]);
        if constexpr (width == 4 * narrow) {
          few.set(j, f.merge(half, f.merge(many[j + narrow], many[j + (3 * narrow)])));
        } else {
          few.set(j, half);
        }
      });
    } else {
      detail::across<narrow>([&](int j) { few.set(j, start); });
    }
    for (; i + narrow <= size_; i += narrow)
      detail::across<narrow>([&](int j) { few.set(j, step(f, few[j], lane, i, j)); });
    const int64_t base = lane * narrow;
    detail::across<narrow>([&](int j) { all.set(base + j, few[j]); });
#pragma GCC unroll 1
    for (int j = 0; j < (size_ & (narrow - 1)); ++j)
      all.set(base + j, step(f, all[base + j], lane, i, j));
  }

  /// Merges neighbours until each row has one result. All rows go at once, padded to whole vectors.
  template <class F, class A>
  OPDOCK_DETAIL_HIDDEN void merge_partials(const F& f, Lanes<A>& all) const {
#pragma GCC unroll 1
    for (int64_t count = lanes_ * narrow; count > lanes_; count /= 2) {
      const int64_t end = detail::whole_groups(count);
      detail::across<narrow>([&](int j) { all.set(end + j, f.template identity<T>()); });
      for (int64_t i = 0; i < count / 2; i += narrow)
        detail::across<narrow>(
            [&](int j) { all.set(i + j, f.merge(all[2 * (i + j)], all[(2 * (i + j)) + 1])); });
    }
  }

  /// Takes the elements [begin, end) of every column into its total.
  template <class F, class A>
  OPDOCK_DETAIL_HIDDEN void add_rows(const F& f, int64_t begin, int64_t end,
                                     Lanes<A>& totals) const {
    int64_t lane = 0;
    const auto tiles = [&]<int Width>() {
#pragma GCC unroll 1
      for (; lane + Width <= lanes_; lane += Width) {
        Lanes<A, Width> tile;
        detail::across<Width>([&](int j) { tile.set(j, totals[lane + j]); });
        int64_t i = begin;
        do {
          detail::across<Width>([&](int j) { tile.set(j, step(f, tile[j], lane + j, i)); });
        } while (++i < end);
        detail::across<Width>([&](int j) { totals.set(lane + j, tile[j]); });
      }
    };
    if constexpr (wide<F> > narrow) tiles.template operator()<wide<F>>();
    tiles.template operator()<narrow>();
    tiles.template operator()<1>();
  }

  const T* in_[Inputs];
  int64_t pitch_[Inputs];
  int64_t first_, size_, lanes_, begin_, capacity_;
  void* accumulators_;
};

}  // namespace opdock
