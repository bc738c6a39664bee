// How ND4J's categories hand operands and params to an elementwise functor.
#pragma once

#include <opdock/sdk/map.hpp>

namespace opdock::detail {

/// A float argument on its way into a member of any arithmetic type.
struct Param {
  template <class T>
    requires std::is_arithmetic_v<T>
  operator T() const {
    return convert<T>(value);
  }
  double value;
};

template <class F, class... Given>
F from_params(const od_call& call, Given... given) {
  if constexpr (std::is_aggregate_v<F> && requires { F{given..., Param{}}; })
    if (call.param_count > int64_t{sizeof...(Given)})
      return from_params<F>(call, given..., Param{call.params[sizeof...(Given)]});
  return F{given...};
}

/// A functor whose leading members hold the call's float arguments; the rest keep their defaults.
template <class F>
F configured(const Call& call) {
  F f = from_params<F>(*call.handle());
  if constexpr (requires { f.prepare(call); }) f.prepare(call);
  return f;
}

template <class F, class T, class... In>
constexpr size_t arity_of() {
  static_assert(sizeof...(In) <= OD_MAX_OPERANDS, "the functor cannot be called with its types");
  if constexpr (std::is_invocable_v<const F&, In...> || HasBlock<F, T, In...> ||
                HasBlock<F, bool, In...>) {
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
  if constexpr (sizeof...(Operand) < arity_of<F, T, T>()) {
    return map_call<List, F, Value, Operand...>(call, f);
  } else {
    return map_call(call, functor_for<F, List, Operand...>, &f, sizeof...(Operand));
  }
}

}  // namespace opdock::detail
