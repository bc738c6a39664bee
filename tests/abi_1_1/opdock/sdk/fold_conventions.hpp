// How ND4J's categories hand operands and axes to a reduction.
#pragma once

#include <opdock/sdk/fold.hpp>

#pragma GCC visibility push(hidden)
namespace opdock {

/// The axes that a call asks to reduce, as given: those in the input after its `operands`, else in
/// `Args::axes`, else, for a custom op, its integer arguments.
OPDOCK_PREPARING inline Shape requested_axes(const Call& call, int64_t operands = 1) {
  if (call.input_count() <= operands)
    return call.axes().empty() && call.category() == Category::custom ? call.iargs() : call.axes();
  const Value axes = call.input(operands);
  require(axes.size() == 0 || is_integer(axes.dtype()), "its axes must be integers, but are {}",
          axes.dtype());
  require(axes.size() <= 2 * int64_t{OD_MAX_RANK}, "got {} axes, which is too many", axes.size());
  return axes.read();
}

namespace detail {

/// The sub-arrays of x along `axes`, as the rows of a matrix.
OPDOCK_PREPARING inline Value sub_arrays(const Value& x, const Shape& axes) {
  const Shape inner = normalize_axes(axes, x.rank());
  Shape order;
  auto next = inner.begin();
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (next != inner.end() && *next == axis) {
      ++next;
    } else {
      order.push_back(axis);
    }
  const int64_t outer = std::ssize(order);
  for (const int64_t axis : inner) order.push_back(axis);
  const Value moved = x.permute(order);
  return moved.reshape(
      {element_count(moved.shape(), 0, outer), element_count(moved.shape(), outer)});
}

/// reduce3 pairs the sub-arrays of x with those of y, with y itself, or each with each.
OPDOCK_PREPARING inline Value fold_pairs(const Call& call, const Folder& folder, const void* object,
                                         const Shape& axes) {
  const Value x = call.input(0);
  const Value y = call.input(1);
  require(x.dtype() == y.dtype(), "its inputs must have one type, but are {} and {}", x.dtype(),
          y.dtype());
  if (call.all_distances()) {
    const Value p = sub_arrays(x, axes);
    const Value q = sub_arrays(y, axes);
    require(p.dim(1) == q.dim(1), "along axes {}, x has sub-arrays of {} elements and y of {}",
            axes, p.dim(1), q.dim(1));
    return emit_fold(folder, object, {p.reshape({p.dim(0), 1, p.dim(1)}), q}, {2}, false);
  }
  if (x.shape() == y.shape()) return emit_fold(folder, object, {x, y}, axes, call.keep_dims());
  Shape one(x.rank(), 1);
  for (const int64_t axis : normalize_axes(axes, x.rank())) one[axis] = x.dim(axis);
  require(y.size() == element_count(one),
          "y must have the shape of x, {}, or the {} elements of one sub-array, but has shape {}",
          x.shape(), element_count(one), y.shape());
  return emit_fold(folder, object, {x, y.reshape(one)}, axes, call.keep_dims());
}

OPDOCK_PREPARING inline Value fold_call(const Call& call, const Folder& folder,
                                        const void* object) {
  using enum Category;
  const Category category = call.category();
  std::vector<Value> inputs = call.inputs();
  const bool has_axes = std::ssize(inputs) == folder.arity + 1;
  require(has_axes || std::ssize(inputs) == folder.arity,
          "takes {} input{} and optional axes, but got {} inputs", folder.arity,
          folder.arity == 1 ? "" : "s", inputs.size());
  const Shape axes = requested_axes(call, folder.arity);
  if (category == reduce3 && folder.arity == 2) return fold_pairs(call, folder, object, axes);
  if (has_axes && axes.empty() && category != custom && category != index_reduce) return inputs[0];
  if (has_axes) inputs.pop_back();
  const bool keep_dims = call.keep_dims() || (category == custom && call.barg(0, false));
  return emit_fold(folder, object, inputs, axes, keep_dims);
}

}  // namespace detail

/// Reduces a call's inputs as its category says, as `Ops::fold` does.
template <class List, class F>
Value fold(const F& f, const Call& call) {
  return detail::fold_call(call, detail::folder_for<F, List>, &f);
}

}  // namespace opdock
#pragma GCC visibility pop
