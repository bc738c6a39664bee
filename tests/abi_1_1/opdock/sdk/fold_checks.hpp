// What a reduction's functor has. A member that is meant for the SDK, but that it cannot call,
// stops the build with one message.
#pragma once

#include <opdock/sdk/fold_block.hpp>
#include <opdock/sdk/value.hpp>

#pragma GCC visibility push(hidden)
namespace opdock::detail {

// In each of these, Ref is `const F&`, or `F&` to learn whether only the const is missing.

template <class Ref, class A, class... In>
concept Steps = (Positional<std::remove_cvref_t<Ref>> && requires(Ref f, A total, In... in) {
                  f.step(total, Position{}, in...);
                }) || (!Positional<std::remove_cvref_t<Ref>> && requires(Ref f, A total, In... in) {
                  f.step(total, in...);
                });

/// The number of inputs that `step` takes; 0 if there is none.
template <class Ref, class T, class... In>
constexpr size_t step_arity() {
  if constexpr (sizeof...(In) > OD_MAX_OPERANDS) {
    return 0;
  } else if constexpr (Steps<Ref, AccumulatorOf<std::remove_cvref_t<Ref>, T>, In...>) {
    return sizeof...(In);
  } else {
    return step_arity<Ref, T, In..., T>();
  }
}

/// A functor with a `block` and no `step` takes one input.
template <class F, class T>
inline constexpr size_t fold_arity = step_arity<const F&, T, T>() > 0 ? step_arity<const F&, T, T>()
                                                                      : 1;

template <class Ref, class Block>
concept FoldsBlocks = requires(Ref f, const Block& block) { f.block(block); };

template <class Ref, class A>
concept Finishes = requires(Ref f, A total, int64_t count) { f.finish(total, count); } ||
                   requires(Ref f, A total) { f.finish(total); };

template <class Ref>
concept WorksBefore = requires(Ref f, const Value& input) { f.before(input); };

struct NamedFinish {
  int finish;
};

template <class F>
struct BesideFinish : F, NamedFinish {};

/// Whether F has a function of that name at all, which then makes the name ambiguous.
template <class F>
concept NamesFinish = !std::is_final_v<F> && !requires(F& f) { f.finish = f.finish; } &&
                      !requires { &BesideFinish<F>::finish; };

template <class F, class... T>
constexpr bool finishes_soundly() {
  if constexpr ((Finishes<const F&, AccumulatorOf<F, T>> && ...)) {
    return true;
  } else {
    const auto is_not_needed = []<class A>(std::type_identity<A>) {
      return Finishes<const F&, A> || (std::is_arithmetic_v<A> && !Finishes<F&, A>);
    };
    return (is_not_needed(std::type_identity<AccumulatorOf<F, T>>{}) && ...) &&
           ((Finishes<const F&, AccumulatorOf<F, T>> || ...) || !NamesFinish<F>);
  }
}

template <class F, class First, class... Rest>
constexpr bool is_sound_fold(Types<First, Rest...> /*list*/) {
  constexpr bool never = sizeof(F) == 0;
  if constexpr (!requires { typename AccumulatorOf<F, First>; }) {
    static_assert(never, "opdock: give the functor `template <class T> A identity() const`");
  } else {
    using A = AccumulatorOf<F, First>;
    using Block = FoldBlock<First, fold_arity<F, First>, true>;
    constexpr bool has_block = FoldsBlocks<const F&, Block>;
    if constexpr (!std::is_trivially_copyable_v<A>) {
      static_assert(never, "opdock: make the accumulator a number, or a struct of numbers");
    } else if constexpr (!has_block && FoldsBlocks<F&, Block>) {
      static_assert(never, "opdock: mark the functor's block const");
    } else if constexpr (!has_block && step_arity<const F&, First, First>() == 0) {
      static_assert(never, "opdock: give the functor `A step(A total, T x...) const`");
    } else if constexpr (!requires(const F& f, A total) { f.merge(A(total), A(total)); }) {
      static_assert(never, "opdock: give the functor `A merge(A a, A b) const`");
    } else if constexpr (!finishes_soundly<F, First, Rest...>()) {
      static_assert(never,
                    "opdock: declare a public `finish(A total, int64_t count) const`, with the "
                    "const; the count may be left out");
    } else if constexpr (!WorksBefore<const F&> && WorksBefore<F&>) {
      static_assert(never, "opdock: mark the functor's before const");
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace opdock::detail
#pragma GCC visibility pop
