// Ops that report a tensor's shape, or give its elements another.
#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

OPDOCK_PREPARING Value as_vector(const Call& call, const Shape& sizes) {
  return call.constant(sizes, {std::ssize(sizes)});
}

OPDOCK_PREPARING Value shape_of(const Call& call) { return as_vector(call, call.input(0).shape()); }

OPDOCK_PREPARING void shapes_of(const Call& call) {
  call.result(shape_of(call));
  for (int64_t index = 1; index < call.input_count(); ++index)
    call.result(as_vector(call, call.input(index).shape()));
}

OPDOCK_PREPARING Value rank(const Call& call) { return call.constant(call.input(0).rank()); }

OPDOCK_PREPARING Value size(const Call& call) { return call.constant(call.input(0).size()); }

OPDOCK_PREPARING Value size_at(const Call& call) {
  return call.constant(call.input(0).dim(iarg_or_input(call, 0, 1, "the axis")));
}

OPDOCK_PREPARING Value broadcast_dynamic_shape(const Call& call) {
  return as_vector(call, broadcast_shapes(read_shape(call.input(0)), read_shape(call.input(1))));
}

OPDOCK_PREPARING int64_t product_of_positive(const Shape& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes)
    if (size > 0) product = checked_product(product, size);
  return product;
}

/// `wanted` with its -1, if any, worked out. If it has a zero, zeros are left out on both sides.
OPDOCK_PREPARING Shape inferred(const Value& x, const Shape& wanted) {
  Shape sizes = wanted;
  int64_t* unknown = nullptr;
  int64_t total = x.size();
  for (int64_t& size : sizes) {
    require(size >= 0 || (size == -1 && unknown == nullptr),
            "shape {} may have one -1 and no other negative size", wanted);
    if (size == -1) unknown = &size;
    if (size == 0) total = product_of_positive(x.shape());
  }
  if (unknown != nullptr) *unknown = total / product_of_positive(wanted);
  require(element_count(sizes) == x.size(), "the {} elements of shape {} do not fit shape {}",
          x.size(), x.shape(), wanted);
  return sizes;
}

OPDOCK_PREPARING Value reshape(const Call& call) {
  Shape wanted = input_or_iargs(call, 1, "the sizes of a shape");
  if (call.input_count() < 2) wanted = call.shape().value_or(without_order_marker(wanted));
  return call.input(0).reshape(inferred(call.input(0), wanted));
}

OPDOCK_PREPARING Value permute(const Call& call) {
  const Shape axes = input_or_iargs(call, 1, "axes");
  return axes.empty() ? with_axes_reversed(call.input(0)) : call.input(0).permute(axes);
}

OPDOCK_PREPARING Value expand_dims(const Call& call) {
  return with_axis(call.input(0), iarg_or_input(call, 0, 1, "the axis"));
}

OPDOCK_PREPARING Value squeeze(const Call& call) {
  const Value x = call.input(0);
  const Shape axes = call.iargs().empty() ? input_or_iargs(call, 1, "axes") : call.iargs();
  Shape sizes = x.shape();
  for (const int64_t axis : normalize_axes(axes, x.rank()))
    if (sizes[axis] == 1) sizes[axis] = -1;
  std::erase(sizes, -1);
  return x.reshape(sizes);
}

OPDOCK_PREPARING Value flatten_2d(const Call& call) {
  const Value x = call.input(0);
  return flattened_at(x, call.iarg(0));
}

OPDOCK_PREPARING Value broadcast_to(const Call& call) {
  return call.input(0).broadcast(read_shape(call.input(1)));
}

}  // namespace

OPDOCK_PREPARING Shape without_order_marker(const Shape& arguments) {
  const bool marked = !arguments.empty() && (arguments[0] == -'c' || arguments[0] == -'f');
  return subshape(arguments, marked ? 1 : 0);
}

OPDOCK_PREPARING void add_reshaping(Ops& ops) {
  ops.op("shape_of", shape_of).alias("shape").doc("The sizes of the axes of x, as a vector");
  ops.op("shapes_of", shapes_of).doc("The shape of each input");
  ops.op("rank", rank).doc("The number of axes of x");
  ops.op("size", size).doc("The number of elements of x");
  ops.op("is_numeric_tensor",
         [](const Call& call) { return call.constant(call.input(0).dtype() != DType::boolean); })
      .doc("Whether x has any type but bool");
  ops.op("size_at", size_at)
      .doc("The size of one axis of x")
      .optional_attribute<int64_t>("axis")
      .sample("float32[2,3] --iargs=1");
  ops.op("broadcast_dynamic_shape", broadcast_dynamic_shape)
      .doc("The shape to which two shapes broadcast")
      .sample("int32[2]=2,1 int32[1]=3");
  ops.op("reshape", reshape)
      .alias("set_shape")
      .doc(
          "x in row-major order under the shape in the second input or the arguments; one -1 is "
          "inferred")
      .optional_attribute<Shape>("sizes")
      .sample("float32[2,3] int64[2]=3,-1");
  for (const char* name : {"permute", "transpose"})
    ops.op(name, permute)
        .doc("x with its axes in the order of the second input or the arguments, else reversed")
        .optional_attribute<Shape>("axes")
        .sample("float32[2,3,4] --iargs=2,0,1");
  ops.op("expand_dims", expand_dims)
      .doc("x with a new axis of size 1")
      .optional_attribute<int64_t>("axis")
      .sample("float32[2,3] --iargs=-1");
  ops.op("squeeze", squeeze)
      .doc("x without those of the given axes, by default all, that have size 1")
      .optional_attribute<Shape>("axes")
      .sample("float32[2,1,3]");
  ops.op("flatten_2d", flatten_2d)
      .doc("x as a matrix: the axes before `axis` merged, then the rest")
      .optional_attribute<int64_t>("axis")
      .sample("float32[2,3,4] --iargs=1");
  ops.op("broadcast_to", broadcast_to)
      .doc("x repeated to the shape in the second input, as in NumPy")
      .sample("float32[3] int64[2]=2,3");
}

}  // namespace opdock::shape_ops
