// Elementwise kernels.
//
// A functor has `T operator()(T x...) const`, or returns a type of its own; see `map`. It may also
// have:
//   static constexpr int cost          its time per element, in additions
//   static constexpr Algebra algebra   what the host may assume of it
//   static constexpr Isa widest        no copy is compiled for a wider instruction set
//   void block(Stretch, T* out, const T* x...) const    a hand-written loop, used instead
//   void prepare([const Call&])        called by `Ops` once its params are set, to check or refine
#pragma once

#include <opdock/sdk/call.hpp>
#include <span>

namespace opdock {

/// What a functor declares so that it can be merged with its neighbours. The host may compute those
/// that name a whole formula by itself, with the same bits.
enum class Algebra : uint32_t {
  none = 0,
  affine = OD_AFFINE,                             ///< a*x + b of its first input, for fixed others
  affine_in_each = OD_AFFINE | OD_AFFINE_SECOND,  ///< the same of either of two inputs
  sum = OD_AFFINE | OD_AFFINE_SECOND | OD_SUM,    ///< x + y
  clamp = OD_CLAMP,  ///< its first input limited to a range, with NaN staying NaN
  difference = affine_in_each | OD_DIFFERENCE,  ///< x - y
  product = affine_in_each | OD_PRODUCT,        ///< x * y
  quotient = OD_QUOTIENT,                       ///< x / y
  magnitude = OD_MAGNITUDE,                     ///< |x|
  square_root = OD_SQUARE_ROOT,                 ///< sqrt(x)
  dequantised = OD_DEQUANTISED,                 ///< (x - y) * z, for 8-bit integers x and y
};

/// Numbers, for a map that would rather be small than fast on narrow integers: those are widened on
/// the way in and wrap on the way out. WideTypes takes bool in the same way.
struct WideNumbers : Types<float, double, int32_t, int64_t, uint64_t> {};
struct WideTypes : WideNumbers {};

/// The narrowest of WideTypes that holds every value of a type.
constexpr DType wide_type(DType dtype) {
  if (is_float(dtype)) return compute_type(dtype);
  if (size_of(dtype) < 4) return DType::int32;
  return dtype == DType::uint32 ? DType::int64 : dtype;
}

/// The elements that a block kernel is to compute. Its output may be exactly one of its inputs.
struct Stretch {
  int64_t size;
  int64_t first;        ///< The row-major position of the first, if flagged OD_POSITIONAL.
  Generator generator;  ///< The state to draw from, if flagged OD_DRAWS.
};

#pragma GCC visibility push(hidden)

namespace detail {

template <class F>
constexpr int32_t cost_of() {
  if constexpr (requires { F::cost; }) {
    return F::cost;
  } else {
    return 2;
  }
}

template <class F>
constexpr uint32_t algebra_of() {
  if constexpr (requires { F::algebra; }) {
    return static_cast<uint32_t>(F::algebra);
  } else {
    return 0;
  }
}

template <class F>
constexpr Isa widest_of() {
  if constexpr (requires { F::widest; }) {
    return F::widest;
  } else {
    return Isa::avx512;
  }
}

/// A bit for each type that List takes by widening it.
template <class List>
inline constexpr uint32_t widened_types =
    (std::derived_from<List, WideNumbers> ? type_bit(DType::int8) | type_bit(DType::int16) |
                                                type_bit(DType::uint8) | type_bit(DType::uint16) |
                                                type_bit(DType::uint32)
                                          : 0) |
    (std::same_as<List, WideTypes> ? type_bit(DType::boolean) : 0);

// A set limit also keeps g++ from unrolling the scalar tail, which would be most of the code.
#ifdef __clang__
#define OPDOCK_DETAIL_MAP_LOOP OPDOCK_INDEPENDENT
#else
#define OPDOCK_DETAIL_MAP_LOOP \
  OPDOCK_INDEPENDENT           \
  _Pragma("GCC unroll 1")
#endif

template <class Ref, class Out, class... In>
concept HasBlock =
    requires(Ref f, Stretch stretch, Out* out, const In*... in) { f.block(stretch, out, in...); };

/// A copy on the stack cannot alias the output, so its members stay in registers.
template <class F>
using LocalCopy =
    std::conditional_t<std::is_trivially_copyable_v<F> && sizeof(F) <= 128, F, const F&>;

/// A functor compiled for one signature. Only this much is made for each functor and type: the
/// code that uses it is shared, which keeps plugins small and quick to build.
struct MapLoop {
  DType in[OD_MAX_OPERANDS];
  DType out;
  ByIsa<od_map_function> all, uniform;
};

template <class F, class Signature>
struct MapLoops;

template <class F, class Out, class... In>
struct MapLoops<F, Out(In...)> {
  static constexpr Isa useful = std::floating_point<Out> || (std::floating_point<In> || ...)
                                    ? Isa::avx512
                                : ((widest_isa_for<In> > Isa::baseline) || ...) ? Isa::avx2
                                                                                : Isa::baseline;
  static constexpr Isa widest = useful < widest_of<F>() ? useful : widest_of<F>();

  [[gnu::always_inline]] static int all(const void* state, const void* const* in, void* out,
                                        int64_t first, int64_t n, od_run* run) {
    try {
      apply(*static_cast<const F*>(state), {n, first, {run->seed[0], run->seed[1]}},
            static_cast<Out*>(out), in, std::index_sequence_for<In...>{});
      return OD_OK;
    } catch (...) {
      return report(run);
    }
  }

  /// For two float inputs, the second being a single value.
  [[gnu::always_inline, gnu::flatten]] static int uniform(const void* state, const void* const* in,
                                                          void* out, int64_t /*first*/, int64_t n,
                                                          od_run* run) {
    try {
      const Local f = *static_cast<const F*>(state);
      const auto* x = static_cast<const float*>(in[0]);
      const float y = *static_cast<const float*>(in[1]);
      auto* z = static_cast<Out*>(out);
      OPDOCK_DETAIL_MAP_LOOP
      for (int64_t i = 0; i < n; ++i) z[i] = static_cast<Out>(f(x[i], y));
      return OD_OK;
    } catch (...) {
      return report(run);
    }
  }

  static constexpr MapLoop describe() {
    MapLoop loop{{dtype_of<In>()...}, dtype_of<Out>(), Stamps<&all>::template table<widest>(), {}};
    if constexpr (std::same_as<Types<In...>, Types<float, float>> &&
                  !HasBlock<const F&, Out, In...> && widest > Isa::baseline)
      loop.uniform = Stamps<&uniform>::template table<widest>();
    return loop;
  }

 private:
  using Local = LocalCopy<F>;

  template <size_t... I>
  [[gnu::always_inline]] static void apply(const F& f, Stretch stretch, Out* out,
                                           [[maybe_unused]] const void* const* in,
                                           std::index_sequence<I...> /*indices*/) {
    if constexpr (HasBlock<const F&, Out, In...>) {
      f.block(stretch, out, static_cast<const In*>(in[I])...);
    } else {
      loop(f, stretch.size, out, static_cast<const In*>(in[I])...);
    }
  }

  [[gnu::always_inline, gnu::flatten]] static void loop(const Local f, int64_t n, Out* out,
                                                        const In*... in) {
    OPDOCK_DETAIL_MAP_LOOP
    for (int64_t i = 0; i < n; ++i) out[i] = static_cast<Out>(f(in[i]...));
  }
};

#undef OPDOCK_DETAIL_MAP_LOOP

template <class T, class>
using Repeat = T;

/// Whether F, which is a reference, has a kernel for these inputs.
template <class F, class T, class... In>
concept Maps = std::is_invocable_v<F, In...> || HasBlock<F, T, In...> || HasBlock<F, bool, In...>;

/// Stops the build, once, for a functor that does not fit its call.
template <class F, bool IfNotConst>
constexpr void refuse_functor() {
  static_assert(!IfNotConst,
                "opdock: mark the functor's operator() or block const, and no lambda mutable: "
                "many threads run it at once");
  static_assert(IfNotConst,
                "opdock: give the functor `T operator()(T x...) const`, for each listed type and "
                "1 to 8 inputs");
}

template <class F, class T, class... Operand>
inline constexpr bool maps_over = Maps<F, T, Repeat<T, Operand>...>;

/// What the functor gives for inputs of type T.
template <class F, class T, class... Operand>
constexpr auto returned_for() {
  if constexpr (std::is_invocable_v<const F&, Repeat<T, Operand>...>) {
    using Result = std::invoke_result_t<const F&, Repeat<T, Operand>...>;
    return std::type_identity<std::remove_cvref_t<Result>>{};
  } else {
    constexpr bool keeps_type = HasBlock<const F&, T, Repeat<T, Operand>...>;
    return std::type_identity<std::conditional_t<keeps_type, T, bool>>{};
  }
}

template <class F, class T, class... Operand>
using Returned = typename decltype(returned_for<F, T, Operand...>())::type;

/// Whether the functor gives one type whatever it takes, and not just by C++'s promotions: a
/// literal such as 1 makes an `int`, and one such as 0.5 makes a `double` of any float.
template <class F, class... Operand, class... T>
constexpr bool has_own_type(Types<T...> list) {
  using R = Returned<F, decltype(first_type(list)), Operand...>;
  if constexpr (std::is_arithmetic_v<R>) {
    return (std::same_as<Returned<F, T, Operand...>, R> && ...) && !(std::same_as<T, R> && ...) &&
           !std::same_as<R, int> && sizeof(R) <= 8 &&
           (std::integral<R> || (std::integral<T> && ...));
  } else {
    return false;
  }
}

template <class F, bool OwnType, class T, class... Operand>
constexpr MapLoop loop_over() {
  using R = Returned<F, T, Operand...>;
  using Out = std::conditional_t<OwnType || std::same_as<R, bool>, R, T>;
  return MapLoops<F, Out(Repeat<T, Operand>...)>::describe();
}

/// A functor with its loops, whatever its type.
struct Functor {
  std::span<const MapLoop> loops;
  bool takes_integers_as_floats, has_own_type;
  uint32_t widened;
  od_kernel (*copy)(const void* object);
};

template <class F>
od_kernel copy_functor(const void* object) {
  return kernel_with(*static_cast<const F*>(object), algebra_of<F>(), cost_of<F>());
}

template <class F, class... Operand, class... T>
constexpr auto loops_over(Types<T...> /*list*/) {
  if constexpr ((maps_over<const F&, T, Operand...> && ...)) {
    constexpr bool own_type = has_own_type<F, Operand...>(Types<T...>{});
    return std::pair{std::array{loop_over<F, own_type, T, Operand...>()...}, own_type};
  } else {
    refuse_functor<F, (maps_over<F&, T, Operand...> && ...)>();
    return std::pair{std::array<MapLoop, 1>{}, false};
  }
}

template <class F, class... Operand, class Out, class... In>
constexpr auto loops_over(std::type_identity<Out(In...)> /*signature*/) {
  if constexpr (Maps<const F&, Out, In...>) {
    return std::pair{std::array{MapLoops<F, Out(In...)>::describe()}, true};
  } else {
    refuse_functor<F, Maps<F&, Out, In...>>();
    return std::pair{std::array<MapLoop, 1>{}, false};
  }
}

/// The loops for a list of types or a signature, and whether their results have a type of their
/// own.
template <class F, class Kind, class... Operand>
inline constexpr auto loops_for = loops_over<F, Operand...>(
    std::conditional_t<std::is_function_v<Kind>, std::type_identity<Kind>, Kind>{});

template <class F, class Kind, class... Operand>
inline constexpr Functor functor_for{
    loops_for<F, Kind, Operand...>.first, std::same_as<Kind, AsFloats>,
    loops_for<F, Kind, Operand...>.second, widened_types<Kind>, &copy_functor<F>};

/// Converts a result to its stored type. If that is a half float, further work in the same op reads
/// the unrounded value.
inline Value store_as(const Value& result, DType dtype) {
  od_call* const call = result.call();
  return {call, call->store_as(call, result.handle(), static_cast<int32_t>(dtype))};
}

OPDOCK_PREPARING inline Value emit_map(od_call* call, const Functor& functor, const MapLoop& loop,
                                       const void* object, uint32_t flags, const Shape& shape,
                                       std::vector<Value> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = inputs[i].as(loop.in[i]);
  const Handles handles(inputs);
  od_map map{sizeof(od_map), functor.copy(object), loop.all[call->isa], loop.uniform[call->isa]};
  map.kernel.flags |= flags;
  return {call,
          call->map(call, &map, handles.get(), static_cast<int32_t>(loop.out), as_ints(shape))};
}

OPDOCK_PREPARING inline Shape common_shape(const std::vector<Value>& inputs) {
  Shape shape;
  for (const Value& input : inputs) shape = broadcast_shapes(shape, input.shape());
  return shape;
}

/// The loop for the inputs' common type, and the type in which to store a result of that type.
template <class Compiled, class InputType>
OPDOCK_PREPARING std::pair<const Compiled*, DType> choose_loop(std::span<const Compiled> loops,
                                                               const std::vector<Value>& inputs,
                                                               bool takes_integers_as_floats,
                                                               InputType input_type,
                                                               uint32_t widened = 0) {
  DType common = inputs[0].dtype();
  DType stored = common;
  for (const Value& input : inputs) {
    common = common_type(common, input.dtype());
    if (stored == DType::boolean || (!is_float(stored) && is_float(input.dtype())))
      stored = input.dtype();
  }
  if (takes_integers_as_floats && is_integer(common)) common = stored = DType::float32;
  if ((widened & type_bit(common)) != 0) common = wide_type(common);
  uint32_t offered = widened;
  for (const Compiled& loop : loops) {
    if (input_type(loop) == compute_type(common)) return {&loop, stored};
    offered |= type_bit(input_type(loop));
  }
  refuse_type(common, offered);
}

/// Picks the loop for the inputs' common type, and converts on the way in and out.
OPDOCK_PREPARING inline Value map_in_common_type(const Functor& functor, const void* object,
                                                 const std::vector<Value>& inputs) {
  const auto [loop, stored] = choose_loop(
      functor.loops, inputs, functor.takes_integers_as_floats,
      [](const MapLoop& offered) { return offered.in[0]; }, functor.widened);
  const Value result =
      emit_map(inputs[0].call(), functor, *loop, object, 0, common_shape(inputs), inputs);
  return functor.has_own_type || loop->out == DType::boolean ? result : store_as(result, stored);
}

}  // namespace detail

/// Applies a functor to values, broadcast together as in NumPy.
///
/// `map<Floats>(f, x, y)` computes in the inputs' common type, which the list must cover. The
/// result has the type of the first float input, or failing that of the first. It has the functor's
/// own type if that is bool, or is the same for the whole list and is an integer other than `int`,
/// or a float made from integers. `map<float(bool, float)>(f, c, x)` converts to exactly those
/// types.
///
/// A half result is rounded only where the op gives it out, or asks for that with `as`.
template <class Kind, class F, std::same_as<Value>... More>
Value map(const F& f, const Value& x, const More&... more) {
  const detail::Functor& functor = detail::functor_for<F, Kind, Value, More...>;
  const std::vector<Value> inputs{x, more...};
  if constexpr (std::is_function_v<Kind>) {
    return detail::emit_map(x.call(), functor, functor.loops[0], &f, 0,
                            detail::common_shape(inputs), inputs);
  } else {
    return detail::map_in_common_type(functor, &f, inputs);
  }
}

/// Fills `shape` by a functor whose `block` works from positions, and from any inputs, broadcast to
/// that shape: `generate<float()>(call, f, shape)`. With `draws`, it also gets a generator.
template <class Signature, class F>
Value generate(const Call& call, const F& f, const Shape& shape,
               const std::vector<Value>& inputs = {}, bool draws = false) {
  const uint32_t flags = OD_POSITIONAL | (draws ? uint32_t{OD_DRAWS} : 0);
  const detail::Functor& functor = detail::functor_for<F, Signature>;
  return detail::emit_map(call.handle(), functor, functor.loops[0], &f, flags, shape, inputs);
}

#pragma GCC visibility pop

}  // namespace opdock
