// Ops that put tensors, or the pieces of one, end to end.
#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

OPDOCK_PREPARING std::vector<Value> parts_of(const Call& call, int64_t count) {
  require(count > 0, "needs at least one tensor to join");
  std::vector<Value> parts = call.inputs();
  parts.erase(parts.begin() + count, parts.end());
  return parts;
}

OPDOCK_PREPARING Value concat(const Call& call) {
  const bool axis_is_input = call.barg(0, false);
  std::vector<Value> parts = parts_of(call, call.input_count() - (axis_is_input ? 1 : 0));
  const int64_t axis =
      axis_is_input ? read_integer(call.input(std::ssize(parts)), "the axis") : call.iarg(0);
  const DType dtype = call.dtype(result_type(parts));
  std::vector<Value> filled;
  for (Value& part : parts) {
    if (part.rank() == 0) part = part.reshape({1});
    if (part.size() > 0) filled.push_back(part);
  }
  return concatenate(call, filled.empty() ? parts : filled, axis, dtype);
}

OPDOCK_PREPARING Value stack(const Call& call) {
  std::vector<Value> parts = parts_of(call, call.input_count());
  const Shape sizes = parts[0].shape();
  for (Value& part : parts) {
    require(part.shape() == sizes, "its inputs must have one shape, but have {} and {}", sizes,
            part.shape());
    part = with_axis(part, call.iarg(0, 0));
  }
  return concatenate(call, parts, call.iarg(0, 0), call.dtype(result_type(parts)));
}

OPDOCK_PREPARING Value flatten(const Call& call) {
  const int64_t order = call.iarg(0, 'c');
  require(order == 'c' || order == 'f',
          "the order must be 99 (row-major) or 102 (column-major), but is {}", order);
  std::vector<Value> parts = parts_of(call, call.input_count());
  for (Value& part : parts)
    part = (order == 'f' ? with_axes_reversed(part) : part).reshape({part.size()});
  return concatenate(call, parts, 0, call.dtype(result_type(parts)));
}

/// `shift` is in [0, size of the axis).
OPDOCK_PREPARING Value rolled(const Call& call, const Value& x, int64_t axis, int64_t shift) {
  if (shift == 0) return x;
  const int64_t kept = x.dim(axis) - shift;
  return concatenate(call, {x.slice(axis, kept, shift), x.slice(axis, 0, kept)}, axis, x.dtype());
}

OPDOCK_PREPARING Value roll(const Call& call) {
  const Value x = call.input(0);
  const bool from_inputs = call.input_count() > 1;
  const Shape shifts = from_inputs ? read_list(call.input(1), "shifts") : Shape{call.iarg(0)};
  Shape axes = from_inputs ? Shape{} : subshape(call.iargs(), 1);
  if (call.input_count() > 2) axes = read_list(call.input(2), "axes");
  Value result = axes.empty() ? x.reshape({x.size()}) : x;
  if (axes.empty()) axes.push_back(0);
  require(shifts.size() == axes.size() || shifts.size() == 1 || axes.size() == 1,
          "shifts {} do not pair up with axes {}", shifts, axes);
  Shape total(result.rank());
  for (size_t k = 0; k < (axes.size() == 1 ? shifts : axes).size(); ++k) {
    const int64_t axis = normalize_axis(axes[k % axes.size()], result.rank());
    const int64_t size = result.dim(axis);
    if (size == 0) continue;
    const int64_t shift = checked_sum(total[axis], shifts[k % shifts.size()] % size) % size;
    total[axis] = shift < 0 ? shift + size : shift;
  }
  for (int64_t axis = 0; axis < result.rank(); ++axis)
    result = rolled(call, result, axis, total[axis]);
  return result.reshape(x.shape());
}

}  // namespace

OPDOCK_PREPARING Value concatenate(const Call& call, const std::vector<Value>& parts, int64_t axis,
                                   DType dtype) {
  axis = normalize_axis(axis, parts[0].rank());
  if (parts.size() == 1) return parts[0].as(dtype);
  Shape sizes = parts[0].shape();
  int64_t total = 0;
  const Value* largest = parts.data();
  for (const Value& part : parts) {
    if (part.rank() > axis) sizes[axis] = part.dim(axis);
    require(part.shape() == sizes, "shapes {} and {} may differ only along axis {}",
            parts[0].shape(), part.shape(), axis);
    total = checked_sum(total, sizes[axis]);
    if (part.size() > largest->size()) largest = &part;
  }
  sizes[axis] = total;
  const Value result = call.allocate_like(*largest, dtype, sizes);
  int64_t first = 0;
  for (const Value& part : parts) {
    result.slice(axis, first, part.dim(axis)).assign(part);
    first += part.dim(axis);
  }
  return result;
}

OPDOCK_PREPARING void add_joining(Ops& ops) {
  ops.op("concat", concat)
      .alias("concat_v2,concatv2,ParallelConcat")
      .doc("The inputs end to end along an axis; empty ones are skipped, and a scalar is a vector")
      .optional_attribute<int64_t>("axis")
      .attribute("axis_is_last_input", false)
      .sample("float32[2,3] float32[2,1] --iargs=1");
  ops.op("stack", stack)
      .alias("pack,Pack,parallel_stack")
      .doc("The inputs joined along a new axis")
      .attribute("axis", 0)
      .sample("float32[2,3] float32[2,3] --iargs=1");
  ops.op("flatten", flatten)
      .doc("The elements of all inputs as one vector, row-major (99) or column-major (102)")
      .params("order=99")
      .sample("float32[2,3] float32[4]");
  ops.op("roll", roll)
      .doc("x rotated by the shifts in the second input along the axes in the third, as in NumPy")
      .params("shift,axes...")
      .sample("float32[3,4] int32[2]=1,-1 int32[2]=0,1");
}

}  // namespace opdock::shape_ops
