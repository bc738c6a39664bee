// ONNX's ops that copy no elements, and so give views; and the plugin itself.
#include "common/kernels/grid.hpp"
#include "onnx_shape.hpp"

namespace opdock::onnx {
namespace {

OPDOCK_PREPARING Value shape_of(const Call& call) {
  const Value x = call.input(0);
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = bound(integer(call, "start"));
  const Shape sizes =
      subshape(x.shape(), start, std::max(start, bound(integer_or(call, "end", x.rank()))));
  return call.constant(sizes, {std::ssize(sizes)});
}

OPDOCK_PREPARING Value reshape(const Call& call) {
  const Value x = call.input(0);
  const Shape given = read_list(call.input(1), "the shape");
  Shape sizes = given;
  int64_t open = -1;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    require(sizes[axis] >= 0 || (sizes[axis] == -1 && open < 0),
            "shape {} may have one -1, and no other negative size", given);
    if (sizes[axis] == 0 && !flag(call, "allowzero")) sizes[axis] = x.dim(axis);
    if (sizes[axis] == -1) sizes[open = axis] = 1;
  }
  if (open < 0) return x.reshape(sizes);
  const int64_t known = element_count(sizes);
  if (known > 0) {
    require(x.size() % known == 0, "cannot reshape {} to {}", x.shape(), given);
    sizes[open] = x.size() / known;
    return x.reshape(sizes);
  }
  // An empty tensor: the open size is what the other axes leave, once the empty ones are set aside.
  const auto filled = [](Shape shape) { return std::erase(shape, 0), element_count(shape); };
  require(!flag(call, "allowzero") && filled(x.shape()) % filled(sizes) == 0,
          "cannot reshape {} to {}", x.shape(), given);
  sizes[open] = filled(x.shape()) / filled(sizes);
  return x.reshape(sizes);
}

OPDOCK_PREPARING Value flatten(const Call& call) {
  const Value x = call.input(0);
  return flattened_at(x, integer(call, "axis"));
}

OPDOCK_PREPARING Value squeeze(const Call& call) {
  const Value x = call.input(0);
  Shape axes = given_list(call, 1, "axes").value_or(Shape{});
  for (int64_t& axis : axes) {
    require(x.dim(axis) == 1, "axis {} of {} does not have size 1", axis, x.shape());
    axis = normalize_axis(axis, x.rank());
  }
  Shape sizes;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (axes.empty() ? x.dim(axis) != 1 : std::ranges::count(axes, axis) == 0)
      sizes.push_back(x.dim(axis));
  return x.reshape(sizes);
}

OPDOCK_PREPARING Value unsqueeze(const Call& call) {
  const Value x = call.input(0);
  const Shape given = required_list(call, 1, "axes");
  const int64_t rank = x.rank() + std::ssize(given);
  const Shape axes = distinct_axes(given, rank);
  Shape sizes;
  for (int64_t axis = 0, next = 0; axis < rank; ++axis)
    sizes.push_back(std::ranges::count(axes, axis) > 0 ? 1 : x.dim(next++));
  return x.reshape(sizes);
}

OPDOCK_PREPARING Value transpose(const Call& call) {
  const Value x = call.input(0);
  const auto order = call.attribute<Shape>("perm");
  return order.empty() ? with_axes_reversed(x) : x.permute(order);
}

OPDOCK_PREPARING Value expand(const Call& call) {
  const Value x = call.input(0);
  return x.broadcast(broadcast_shapes(x.shape(), read_shape(call.input(1))));
}

OPDOCK_PREPARING Value slice(const Call& call) {
  Value x = call.input(0);
  const Shape starts = required_list(call, 1, "starts");
  const Shape ends = required_list(call, 2, "ends");
  const Shape axes = distinct_axes(
      given_list(call, 3, "axes").value_or(counting(0, std::ssize(starts))), x.rank());
  const Shape steps =
      call.optional_input(4) ? read_list(call.input(4), "steps") : Shape(starts.size(), 1);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts {}, ends {}, axes {} and steps {} must be equally long", starts, ends, axes, steps);
  for (size_t k = 0; k < axes.size(); ++k) {
    require(steps[k] != 0, "a step must not be 0");
    // Unlike Python, ONNX takes a start before the axis as its first position, even going
    // backwards.
    x = python_slice(x, axes[k], std::max(starts[k], -x.dim(axes[k])), ends[k], steps[k]);
  }
  return x;
}

OPDOCK_PREPARING void split(const Call& call) {
  const Value x = call.input(0);
  const int64_t axis = integer(call, "axis");
  const int64_t length = x.dim(axis);
  Shape sizes = given_list(call, 1, "split").value_or(Shape{});
  if (sizes.empty()) {
    const int64_t count = integer_or(call, "num_outputs", call.output_count());
    common::require_part_count(count);
    require(count > 0, "needs the sizes of the parts, or their number");
    require(length % count == 0 || !is_before(call, 18), "an axis of {} has no {} equal parts",
            length, count);
    const int64_t each = divide_up(length, count);
    for (int64_t left = length; std::ssize(sizes) < count; left -= sizes.back())
      sizes.push_back(std::min(each, left));
  }
  int64_t first = 0;
  for (const int64_t size : sizes) {
    call.result(x.slice(axis, first, size));
    first += size;
  }
  require(first == length, "the sizes {} do not add up to {}", sizes, length);
}

OPDOCK_PREPARING Value constant_of_shape(const Call& call) {
  const Value value =
      call.has_attribute("value") ? call.attribute<Value>("value") : call.constant(0.0F);
  return expect_shape(value, {}, "the value").broadcast(read_shape(call.input(0)));
}

OPDOCK_PREPARING Value bit_cast(const Call& call) {
  const Value x = call.input(0);
  const DType type = named_type(call, "to");
  require(size_of(type) == size_of(x.dtype()), "{} and {} differ in width", x.dtype(), type);
  return type == DType::boolean ? x.as(type) : x.view(0, x.shape(), x.strides(), type);
}

}  // namespace

OPDOCK_PREPARING void add_views(Ops& ops) {
  add(ops, "Identity", "x", +[](const Call& call) { return call.input(0); }, "x.");
  add(ops, "Shape", "x", shape_of, "the sizes of some axes of x.")
      .attribute("start", 0)
      .optional_attribute<int64_t>("end");
  add(
      ops, "Size", "x", +[](const Call& call) { return call.constant(call.input(0).size()); },
      "the number of elements.");
  add(ops, "Reshape", "x, shape", reshape,
      "x under another shape, in which -1 is inferred, and 0 copies a size unless allowzero.")
      .attribute("allowzero", 0)
      .sample("float32[2,3,4] int64[2]=0,-1");
  add(ops, "Flatten", "x", flatten, "a matrix of the axes before `axis` by the rest.")
      .attribute("axis", 1);
  add(ops, "Squeeze", "x, axes?", squeeze, "x without these axes of size 1, by default all.")
      .optional_attribute<Shape>("axes")
      .sample("float32[2,1,3] int64[1]=1");
  add(ops, "Unsqueeze", "x, axes?", unsqueeze, "x with new axes of size 1.")
      .optional_attribute<Shape>("axes")
      .sample("float32[2,3] int64[2]=0,-1");
  add(ops, "Transpose", "x", transpose, "x with its axes in this order, by default reversed.")
      .attribute("perm", Shape{});
  add(ops, "Expand", "x, shape", expand, "x broadcast against a shape.")
      .sample("float32[3,1] int64[3]=2,1,4");
  add(ops, "Slice", "x, starts?, ends?, axes?, steps?", slice, "x[start:end:step] along some axes.")
      .optional_attribute<Shape>("starts")
      .optional_attribute<Shape>("ends")
      .optional_attribute<Shape>("axes")
      .sample("float32[5,7] int64[1]=-1 int64[1]=0 int64[1]=1 int64[1]=-2");
  add(ops, "Split", "x, split?", split, "parts of these sizes along an axis, or else equal ones.")
      .attribute("axis", 0)
      .optional_attribute<int64_t>("num_outputs")
      .optional_attribute<Shape>("split")
      .sample("float32[5,3] --attr=num_outputs=2");
  add(ops, "ConstantOfShape", "shape", constant_of_shape, "one value throughout, by default 0.")
      .optional_attribute<Value>("value")
      .sample("int64[2]=2,3");
  add(ops, "BitCast", "x", bit_cast, "the bits of x as another type of the same width.")
      .attribute<int64_t>("to")
      .sample("float32[3,5] --attr=to=6");
}

}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_shape", "1.0", ops) {
  opdock::onnx::add_views(ops);
  opdock::onnx::add_copies(ops);
}
