// How ND4J's categories hand operands and params to an elementwise functor.
#pragma once

#include <opdock/sdk/map.hpp>

#pragma GCC visibility push(hidden)
namespace opdock::detail {

/// A float argument on its way into any arithmetic type, or into a float alone.
template <bool FloatsOnly = false>
struct Param {
  template <class T>
    requires(FloatsOnly ? std::is_floating_point_v<T> : std::is_arithmetic_v<T>)
  operator T() const {
    return convert<T>(value);
  }
  double value;
};

template <class F, class... Given>
F with_members_set(const od_call& call, Given... given) {
  if constexpr (requires { F{given..., Param<>{}}; })
    if (call.param_count > int64_t{sizeof...(Given)})
      return with_members_set<F>(call, given..., Param<>{call.params[sizeof...(Given)]});
  return F{given...};
}

template <class F>
concept ReadsCall = requires(F& f, Call& call) { f.prepare(call); };

/// Uses the constructor that takes the most of the float arguments. `takes_more` says that one was
/// passed over for lack of them. A functor that reads the call has the last word on its arguments.
template <class F, size_t... I>
F constructed(const od_call& call, std::index_sequence<I...> /*arguments*/, bool takes_more) {
  using Argument = Param<ReadsCall<F>>;
  constexpr int64_t count = sizeof...(I);
  constexpr bool fits = std::is_constructible_v<F, Repeat<Argument, decltype(I)>...>;
  if constexpr (fits) {
    const bool may_ignore = ReadsCall<F> || (!takes_more && (count > 0 || std::is_empty_v<F>));
    if (call.param_count == count || (call.param_count > count && may_ignore))
      return F(Argument{call.params[I]}...);
  }
  if constexpr (count > 0) {
    return constructed<F>(call, std::make_index_sequence<count - 1>{}, takes_more || fits);
  } else {
    fail("its functor has no constructor for the {} float arguments that it got", call.param_count);
  }
}

template <class F>
F prepared(F f, Call call) {
  if constexpr (requires { f.prepare(std::as_const(call)); }) {
    f.prepare(std::as_const(call));
  } else if constexpr (ReadsCall<F>) {
    f.prepare(call);
  } else if constexpr (requires { f.prepare(); }) {
    f.prepare();
  }
  return f;
}

/// A functor whose leading members, or whose constructor, took the call's float arguments.
template <class F>
F configured(const Call& call) {
  constexpr size_t most_arguments = 16;
  if constexpr (std::is_aggregate_v<F>) {
    return prepared(with_members_set<F>(*call.handle()), call);
  } else {
    return prepared(
        constructed<F>(*call.handle(), std::make_index_sequence<most_arguments>{}, false), call);
  }
}

/// The fewest inputs of type T that F, a reference, has a kernel for; 0 if it has none.
template <class F, class T, class... In>
constexpr size_t arity_of() {
  if constexpr (sizeof...(In) > OD_MAX_OPERANDS) {
    return 0;
  } else if constexpr (Maps<F, T, In...>) {
    return sizeof...(In);
  } else {
    return arity_of<F, T, In..., T>();
  }
}

/// y reshaped to run along `axes` of x and repeat over the others.
OPDOCK_PREPARING inline Value along_axes(const Value& x, const Value& y, const Shape& axes) {
  Shape spread(x.rank(), 1);
  Shape wanted;
  for (const int64_t axis : normalize_axes(axes, x.rank())) {
    spread[axis] = x.dim(axis);
    if (x.dim(axis) != 1) wanted.push_back(x.dim(axis));
  }
  Shape given = y.shape();
  std::erase(given, 1);
  require(given == wanted, "along axes {} of {}, y must have shape {}, but has {}", axes, x.shape(),
          wanted, y.shape());
  return y.reshape(spread);
}

/// The call's tensors as `arity` operands that broadcast together.
OPDOCK_PREPARING inline std::vector<Value> map_operands(const Call& call, int64_t arity) {
  using enum Category;
  const Category category = call.category();
  const bool is_scalar = category == scalar || category == scalar_bool || category == scalar_int;
  std::vector<Value> in = call.inputs();
  if (arity == 2 && in.size() == 1) {
    if (const auto operand = call.scalar()) return {in[0], operand->as(in[0].dtype())};
    require(!is_scalar, "needs a scalar, or a second input of one element");
  }
  require(std::ssize(in) == arity, "takes {} input{}, but got {}", arity, arity == 1 ? "" : "s",
          in.size());
  if (arity != 2 || category == custom) return in;
  if (is_scalar) {
    require(in[1].size() == 1, "its second input must hold one element, but has shape {}",
            in[1].shape());
    return {in[0], in[1].reshape({}).as(in[0].dtype())};
  }
  require(in[0].dtype() == in[1].dtype(), "its inputs must have one type, but are {} and {}",
          in[0].dtype(), in[1].dtype());
  if (category == pairwise || category == pairwise_bool || category == pairwise_int)
    require(in[0].shape() == in[1].shape(), "its inputs must have one shape, but have {} and {}",
            in[0].shape(), in[1].shape());
  else if (!call.axes().empty())
    in[1] = along_axes(in[0], in[1], call.axes());
  return in;
}

OPDOCK_PREPARING inline Value map_call(const Call& call, const Functor& functor, const void* object,
                                       int64_t arity) {
  return map_in_common_type(functor, object, map_operands(call, arity));
}

template <class List, class F, class... Operand>
Value map_call(const Call& call, const F& f) {
  using T = decltype(first_type(List{}));
  constexpr size_t arity = arity_of<const F&, T, T>();
  if constexpr (arity == 0) {
    refuse_functor<F, (arity_of<F&, T, T>() > 0)>();
    return call.input(0);
  } else if constexpr (sizeof...(Operand) < arity) {
    return map_call<List, F, Value, Operand...>(call, f);
  } else {
    return map_call(call, functor_for<F, List, Operand...>, &f, sizeof...(Operand));
  }
}

}  // namespace opdock::detail
#pragma GCC visibility pop
