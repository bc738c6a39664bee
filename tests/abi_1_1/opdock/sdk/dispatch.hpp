// Choosing code by element type and by instruction set.
#pragma once

#include <array>
#include <opdock/sdk/require.hpp>

namespace opdock {

/// The C++ types for which a kernel is compiled. With float in the list, it also takes float16 and
/// bfloat16, which are widened on the way in and rounded on the way out.
template <class... T>
struct Types {};

using Floats = Types<float, double>;
using Integers = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using Numbers =
    Types<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>;
using AllTypes = Types<float, double, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                       uint32_t, uint64_t, bool>;

/// Floats, for an op that also takes integers and treats them as float32.
struct AsFloats : Floats {};

#pragma GCC visibility push(hidden)

/// The type in which elements stored as `dtype` are computed.
constexpr DType compute_type(DType dtype) {
  return dtype == DType::float16 || dtype == DType::bfloat16 ? DType::float32 : dtype;
}

/// The type in which to combine two others: a float beats an integer, and the wider the narrower.
constexpr DType common_type(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  if (is_float(a))
    return a == DType::float64 || b == DType::float64 ? DType::float64 : DType::float32;
  if ((a < DType::uint8) != (b < DType::uint8)) return DType::int64;
  return size_of(a) > size_of(b) ? a : b;
}

namespace detail {

/// The type that inputs of `dtype` count as for an op compiled for List.
template <class List>
constexpr DType taken_as(DType dtype) {
  return std::same_as<List, AsFloats> && is_integer(dtype) ? DType::float32 : dtype;
}

template <class First, class... Rest>
First first_type(Types<First, Rest...>);

constexpr uint32_t type_bit(DType dtype) { return 1U << static_cast<int>(dtype); }

/// Fails the op, naming the types whose bits are in `offered`.
[[noreturn]] OPDOCK_PREPARING inline void refuse_type(DType dtype, uint32_t offered) {
  std::string names;
  for (int code = 0; code <= OD_BFLOAT16; ++code)
    if ((offered & type_bit(compute_type(DType(code)))) != 0)
      names.append(names.empty() ? "" : ", ").append(name(DType(code)));
  fail("does not take {}; it takes {}", dtype, names);
}

template <class Work, class First, class... Rest>
auto dispatch_in(Types<First, Rest...> /*list*/, DType dtype, uint32_t tried, Work& work) {
  if (compute_type(dtype) == dtype_of<First>()) return work.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch_in(Types<Rest...>{}, dtype, tried | type_bit(dtype_of<First>()), work);
  } else {
    refuse_type(dtype, tried | type_bit(dtype_of<First>()));
  }
}

/// Something for each instruction set.
template <class T>
using ByIsa = std::array<T, 3>;

// Sanitizer builds define OPDOCK_BASELINE_ONLY: the wider copies are the same source.
#if defined(__x86_64__) && !defined(OPDOCK_BASELINE_ONLY)
inline constexpr Isa widest_isa = Isa::avx512;
#define OPDOCK_DETAIL_TARGET(features) gnu::target(features),
#else
inline constexpr Isa widest_isa = Isa::baseline;
#define OPDOCK_DETAIL_TARGET(features)
#endif

/// Copies of `Function`, each compiled with all that it calls for one instruction set.
template <auto Function>
struct Stamps;

template <class Result, class... Params, Result (*Function)(Params...)>
struct Stamps<Function> {
  [[gnu::flatten]] static Result baseline(Params... params) { return Function(params...); }

  [[OPDOCK_DETAIL_TARGET("avx2,fma,f16c,bmi2") gnu::flatten]] static Result avx2(Params... params) {
    return Function(params...);
  }

  [[OPDOCK_DETAIL_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c,bmi2")
          gnu::flatten]] static Result
  avx512(Params... params) {
    return Function(params...);
  }

  /// The copy to use with each instruction set. None wider than Widest is compiled.
  template <Isa Widest = Isa::avx512>
  static constexpr ByIsa<Result (*)(Params...)> table() {
    if constexpr (Widest == Isa::baseline || widest_isa == Isa::baseline) {
      return {&baseline, &baseline, &baseline};
    } else if constexpr (Widest == Isa::avx2) {
      return {&baseline, &avx2, &avx2};
    } else {
      return {&baseline, &avx2, &avx512};
    }
  }
};

#undef OPDOCK_DETAIL_TARGET

/// The widest copy worth its size for loops over T. Narrow integers wait for memory anyway.
template <class T>
inline constexpr Isa widest_isa_for = std::floating_point<T>                  ? Isa::avx512
                                      : std::is_signed_v<T> && sizeof(T) >= 4 ? Isa::avx2
                                                                              : Isa::baseline;

template <class Work>
[[gnu::always_inline]] inline void call_work(const Work& work) {
  work();
}

}  // namespace detail

/// Calls `work.operator()<T>()` with the T of List that computes `dtype`, or fails the op:
/// `dispatch<Floats>(x.dtype(), [&]<class T>() { ... })`.
template <class List, class Work>
auto dispatch(DType dtype, Work work) {
  return detail::dispatch_in(List{}, detail::taken_as<List>(dtype), 0, work);
}

/// Runs `work`, and all that it calls, as compiled for `isa`. Put the loops of a task in here.
template <class Work>
void vectorized(Isa isa, const Work& work) {
  detail::Stamps<&detail::call_work<Work>>::table()[static_cast<size_t>(isa)](work);
}

#pragma GCC visibility pop

}  // namespace opdock

/// Put before a loop whose iterations do not depend on each other, so that it is vectorised with no
/// test for overlap.
#ifdef __clang__
#define OPDOCK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define OPDOCK_INDEPENDENT _Pragma("GCC ivdep")
#endif
