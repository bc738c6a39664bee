// Reductions.
//
// A functor reduces elements of type T through an accumulator A: a number, or a struct of numbers.
//   template <class T> A identity() const     the accumulator of no elements
//   A step(A, T x...) const                   takes in one element of each input
//   A merge(A, A) const                       joins the accumulators of two sets of elements
// Elements are shared out among many accumulators, so `merge` must be associative and commutative
// but for rounding; a functor to which order matters should be `positional`. It may also have:
//   Out finish(A[, int64_t count]) const      the result, if that is not the accumulator itself
//   static constexpr int cost                 its time per element, in additions
//   static constexpr bool positional          `step` takes a Position before the elements
//   static constexpr bool needs_elements      reducing no elements is an error
//   void block(const FoldBlock<...>&) const   used instead of `step`, to make several passes
//   void prepare([const Call&])               called by `Ops` once its params are set
//   Value before(const Value&) const          elementwise work to be done first on each input
#pragma once

#include <opdock/sdk/fold_checks.hpp>
#include <opdock/sdk/map.hpp>

#pragma GCC visibility push(hidden)
namespace opdock {
namespace detail {

/// A functor compiled for one type. As with MapLoop, the code that uses it is shared.
struct FoldLoop {
  DType in, out;
  int64_t accumulator_bytes;
  ByIsa<decltype(od_fold::rows)> rows, columns;
  ByIsa<decltype(od_fold::merge)> merge;
  ByIsa<decltype(od_fold::finish)> finish;
};

template <class F, class T>
struct FoldLoops {
  using A = AccumulatorOf<F, T>;

  static auto result(const F& f, A total, int64_t count) {
    if constexpr (requires { f.finish(total, count); }) {
      return f.finish(total, count);
    } else if constexpr (requires { f.finish(total); }) {
      return f.finish(total);
    } else {
      return total;
    }
  }
  using Out = decltype(result(std::declval<const F&>(), A{}, 0));

  template <bool Rows>
  static int reduce(const void* state, const od_block* whole, void* accumulators, od_run* run) {
    using Block = FoldBlock<T, fold_arity<F, T>, Rows>;
    constexpr bool has_block = FoldsBlocks<const F&, Block>;
    return guarded(run, [&] {
      const LocalCopy<F> f = *static_cast<const F*>(state);
      if (whole->n == 0) {
        const int64_t capacity = whole_groups(whole->lanes);
        for (int64_t lane = 0; lane < capacity; ++lane)
          store_lane<A>(accumulators, capacity, lane, f.template identity<T>());
        return;
      }
      int64_t lanes = Block::max_lanes;
      if constexpr (Rows && has_block)  // A second pass should find the rows in the nearest cache.
        while (lanes * whole->n > OD_MAX_FOLDED && lanes > 1) lanes /= 2;
      for (int64_t begin = 0; begin < whole->lanes; begin += lanes) {
        const int64_t end = whole->lanes - begin > lanes ? begin + lanes : whole->lanes;
        const Block block(*whole, begin, end, accumulators);
        if constexpr (has_block) {
          f.block(block);
        } else {
          const auto totals = block.reduce(f);
          block.set([&](int64_t lane) { return totals[lane]; });
        }
      }
    });
  }

  static int merge(const void* state, void* accumulators, const void* later, int64_t lanes,
                   od_run* run) {
    return guarded(run, [&] {
      const LocalCopy<F> f = *static_cast<const F*>(state);
      const int64_t capacity = whole_groups(lanes);
      each_lane(lanes, [&](int64_t lane) {
        store_lane<A>(accumulators, capacity, lane,
                      f.merge(load_lane<A>(accumulators, capacity, lane),
                              load_lane<A>(later, capacity, lane)));
      });
    });
  }

  static int finish(const void* state, const void* accumulators, void* out, int64_t count,
                    int64_t lanes, od_run* run) {
    return guarded(run, [&] {
      const LocalCopy<F> f = *static_cast<const F*>(state);
      const int64_t capacity = whole_groups(lanes);
      each_lane(lanes, [&](int64_t lane) {
        static_cast<Out*>(out)[lane] = result(f, load_lane<A>(accumulators, capacity, lane), count);
      });
    });
  }

  static constexpr FoldLoop describe() {
    // Only float32 elements repay the size of AVX-512 loops.
    constexpr Isa for_lanes = widest_isa_for<T> == Isa::baseline ? Isa::baseline : Isa::avx2;
    constexpr Isa widest = std::same_as<T, float> ? Isa::avx512 : for_lanes;
    constexpr decltype(od_fold::rows) rows = &reduce<true>;
    constexpr decltype(od_fold::columns) columns = &reduce<false>;
    return {dtype_of<T>(),
            dtype_of<Out>(),
            sizeof(A),
            Stamps<rows>::template table<widest>(),
            Stamps<columns>::template table<widest>(),
            Stamps<&merge>::template table<for_lanes>(),
            Stamps<&finish>::template table<widest>()};
  }
};

/// A reducing functor with its loops, whatever its type.
struct Folder {
  std::span<const FoldLoop> loops;
  int64_t arity;
  bool takes_integers_as_floats, positional, needs_elements;
  od_kernel (*copy)(const void* object);
  Value (*before)(const void* object, const Value& input);
};

template <class F>
Value before_fold([[maybe_unused]] const void* object, const Value& input) {
  if constexpr (requires(const F& f) { f.before(input); }) {
    return static_cast<const F*>(object)->before(input);
  } else {
    return input;
  }
}

template <class F>
concept NeedsElementsToFold = F::needs_elements;

template <class F, class List>
inline constexpr auto fold_loops_for =
    []<class... T>(Types<T...>) { return std::array{FoldLoops<F, T>::describe()...}; }(List{});

template <class F, class List>
inline constexpr Folder folder_for = [] {
  using T = decltype(first_type(List{}));
  if constexpr (is_sound_fold<F>(List{})) {
    return Folder{fold_loops_for<F, List>, fold_arity<F, T>,       std::same_as<List, AsFloats>,
                  Positional<F>,           NeedsElementsToFold<F>, &copy_functor<F>,
                  &before_fold<F>};
  } else {
    return Folder{};
  }
}();

OPDOCK_PREPARING inline Value emit_fold(const Folder& folder, const void* object,
                                        std::vector<Value> inputs, const Shape& axes,
                                        bool keep_dims) {
  require(std::ssize(inputs) == folder.arity, "reduces {} tensors, but got {}", folder.arity,
          inputs.size());
  for (Value& input : inputs) input = folder.before(object, input);
  const auto [loop, stored] = choose_loop(folder.loops, inputs, folder.takes_integers_as_floats,
                                          [](const FoldLoop& offered) { return offered.in; });
  const Shape shape = common_shape(inputs);
  uint32_t reduced = 0;
  for (const int64_t axis : normalize_axes(axes, std::ssize(shape))) {
    require(shape[axis] > 0 || !folder.needs_elements,
            "needs at least one element, but axis {} of {} is empty", axis, shape);
    reduced |= 1U << axis;
  }

  for (Value& input : inputs) input = input.as(loop->in);
  od_call* call = inputs[0].call();
  const Handles handles(inputs);
  od_fold fold{sizeof(od_fold),        folder.copy(object),      loop->accumulator_bytes,
               loop->rows[call->isa],  loop->columns[call->isa], loop->merge[call->isa],
               loop->finish[call->isa]};
  if (folder.positional) fold.kernel.flags |= OD_POSITIONAL;
  Value result(call,
               call->fold(call, &fold, handles.get(), static_cast<int32_t>(loop->out), reduced));
  if (loop->out == loop->in) result = store_as(result, stored);
  if (keep_dims) return result;
  Shape kept;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if ((reduced >> axis & 1) == 0) kept.push_back(shape[axis]);
  return result.reshape(kept);
}

}  // namespace detail

/// Reduces values, broadcast together, over `axes` (none means all), which vanish unless
/// `keep_dims`: `fold<Floats>(f, {x, y}, {-1})`. It computes in their common type, which List must
/// cover. A result of that type is stored as in `map`, so halves give halves.
template <class List, class F>
Value fold(const F& f, const std::vector<Value>& inputs, const Shape& axes = {},
           bool keep_dims = false) {
  return detail::emit_fold(detail::folder_for<F, List>, &f, inputs, axes, keep_dims);
}

/// The same for one value: `fold<Floats>(f, x, {0, 2}, true)`.
template <class List, class F>
Value fold(const F& f, const Value& x, const Shape& axes = {}, bool keep_dims = false) {
  return fold<List>(f, std::vector<Value>{x}, axes, keep_dims);
}

}  // namespace opdock
#pragma GCC visibility pop
