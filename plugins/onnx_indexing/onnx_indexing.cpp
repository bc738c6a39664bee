// ONNX's gathers, scatters and masks. Each turns its indices into row numbers for a standard op.
#include "common/operands/onnx.hpp"

namespace opdock::onnx {
namespace {

int64_t from_start(int64_t index, int64_t size) {
  require(index >= -size && index < size, "index {} is out of range for size {}", index, size);
  return index < 0 ? index + size : index;
}

/// One more coordinate of a row-major position.
struct Descend {
  static constexpr Isa widest = Isa::baseline;
  int64_t size;

  int64_t operator()(int64_t position, int64_t index) const {
    return (position * size) + from_start(index, size);
  }
};

/// The row-major positions in a grid of these sizes. The coordinates broadcast together.
OPDOCK_PREPARING Value locate(const Call& call, const Shape& sizes,
                              const std::vector<Value>& coordinates) {
  element_count(sizes);  // Fails if a position could overflow.
  Value position = call.constant(int64_t{0});
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    position = map<int64_t(int64_t, int64_t)>(Descend{sizes[axis]}, position, coordinates[axis]);
  return position;
}

/// x as a table whose rows span its first `axes` axes.
OPDOCK_PREPARING Value as_rows(const Value& x, int64_t axes) {
  return x.reshape(joined({element_count(x.shape(), 0, axes)}, subshape(x.shape(), axes)));
}

/// Rows of `as_rows(x, axes)`.
struct Rows {
  Value numbers;
  int64_t axes;
};

/// Each index stands for the element at its own place, but for the one axis.
OPDOCK_PREPARING Rows rows_of_elements(const Call& call) {
  const Value x = call.input(0);
  const Value indices =
      expect_integer(expect_rank(call.input(1), x.rank(), "the indices"), "the indices");
  const int64_t chosen = normalize_axis(integer(call, "axis"), x.rank());
  std::vector<Value> coordinates;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    require(axis == chosen || indices.dim(axis) <= x.dim(axis), "indices {} do not fit within {}",
            indices.shape(), x.shape());
    coordinates.push_back(axis == chosen ? indices
                                         : positions(call, indices.dim(axis), axis, x.rank()));
  }
  return {locate(call, x.shape(), coordinates), x.rank()};
}

/// The last axis of the indices holds the coordinates that follow those of the batch.
OPDOCK_PREPARING Rows rows_of_coordinates(const Call& call, int64_t batch) {
  const Value x = call.input(0);
  const Value indices =
      expect_integer(expect_rank_from(call.input(1), 1, "the indices"), "the indices");
  const int64_t last = indices.rank() - 1;
  require(batch >= 0 && batch <= last && indices.dim(last) <= x.rank() - batch &&
              subshape(x.shape(), 0, batch) == subshape(indices.shape(), 0, batch),
          "indices {} with {} batch axes do not suit {}", indices.shape(), batch, x.shape());
  const int64_t axes = batch + indices.dim(last);
  std::vector<Value> coordinates;
  coordinates.reserve(axes);
  for (int64_t axis = 0; axis < axes; ++axis)
    coordinates.push_back(axis < batch ? positions(call, x.dim(axis), axis, last)
                                       : picked(indices, last, axis - batch));
  return {locate(call, subshape(x.shape(), 0, axes), coordinates)
              .broadcast(subshape(indices.shape(), 0, last)),
          axes};
}

OPDOCK_PREPARING Value gathered(const Call& call, const Rows& rows) {
  return call.invoke("gather", {as_rows(call.input(0), rows.axes), rows.numbers});
}

OPDOCK_PREPARING Value scattered(const Call& call, const Rows& rows, const Value& updates,
                                 const char* callee) {
  const Value x = call.input(0);
  const Shape shape = joined(rows.numbers.shape(), subshape(x.shape(), rows.axes));
  require(updates.shape() == shape, "the updates must have shape {}, but have {}", shape,
          updates.shape());
  return call.invoke(callee, {as_rows(x, rows.axes), rows.numbers, updates}).reshape(x.shape());
}

constexpr const char* scatters[] = {"scatter_upd", "scatter_add", "scatter_mul", "scatter_max",
                                    "scatter_min"};

OPDOCK_PREPARING Value reduced_into(const Call& call, const Rows& rows) {
  return scattered(call, rows, input_like(call, 2),
                   scatters[choice(call, "reduction", {"none", "add", "mul", "max", "min"})]);
}

OPDOCK_PREPARING Value tensor_scatter(const Call& call) {
  const Value cache = call.input(0);
  const Value update = expect_rank(input_like(call, 1), cache.rank(), "the update");
  const int64_t axis = normalize_axis(integer(call, "axis"), cache.rank());
  const int64_t room = cache.dim(axis);
  require(axis > 0 && update.dim(axis) <= room, "update {} does not fit {} along axis {}",
          update.shape(), cache.shape(), axis);
  const Value starts = call.optional_input(2)
                           ? expect_shape(call.input(2), {cache.dim(0)}, "the write indices")
                           : call.constant(int64_t{0});
  const int64_t wraps = choice(call, "mode", {"linear", "circular"});
  const auto place = [=](int64_t start, int64_t step) {
    require(start >= 0 && (wraps != 0 || start < room - step),
            "cannot write from position {} of a cache of {}", start, room);
    return ((start % room) + step) % room;
  };
  std::vector<Value> coordinates;
  for (int64_t k = 0; k <= axis; ++k)
    coordinates.push_back(positions(call, k < axis ? cache.dim(k) : update.dim(k), k, axis + 1));
  coordinates.back() =
      map<int64_t(int64_t, int64_t)>(place, placed_at(starts, 0, axis + 1), coordinates.back());
  return scattered(call,
                   {locate(call, subshape(cache.shape(), 0, axis + 1), coordinates), axis + 1},
                   update, "scatter_upd");
}

OPDOCK_PREPARING Value gather(const Call& call) {
  return call.invoke("gather", {call.input(0), call.input(1)}, {.iargs = {integer(call, "axis")}});
}

/// The standard `select` would lay a vector of conditions along the first axis.
OPDOCK_PREPARING Value where(const Call& call) {
  const Value condition = call.input(0);
  const Value x = call.input(1);
  return call.invoke("select", {condition.broadcast(broadcast_shapes(condition.shape(), x.shape())),
                                x, input_like(call, 2, 1)});
}

OPDOCK_PREPARING Value non_zero(const Call& call) {
  return call.invoke("Where", call.input(0)).permute({1, 0});
}

OPDOCK_PREPARING Value compress(const Call& call) {
  const Value x = call.input(0);
  const Value chosen =
      picked(call.invoke("Where", expect_rank(call.input(1), 1, "the condition")), 1, 0);
  return call.invoke("gather", {call.has_attribute("axis") ? x : x.reshape({x.size()}), chosen},
                     {.iargs = {integer_or(call, "axis", 0)}});
}

OPDOCK_PREPARING Value one_hot(const Call& call) {
  const Value indices = call.input(0);
  const int64_t rank = indices.rank() + 1;
  const int64_t axis = normalize_axis(integer(call, "axis"), rank);
  const int64_t depth = call.input(1).read_one();
  require(depth >= 0, "the depth must not be negative, but is {}", depth);
  const Value values = expect_shape(call.input(2), {2}, "the values");
  const auto is_hot = [depth](int64_t index, int64_t place) {
    return index == place || index == place - depth;
  };
  const Value hot = map<bool(int64_t, int64_t)>(is_hot, with_axis(indices, axis),
                                                positions(call, depth, axis, rank));
  return call.invoke("select", {hot, picked(values, 0, 1), picked(values, 0, 0)});
}

OPDOCK_PREPARING Value reverse_sequence(const Call& call) {
  return call.invoke("reverse_sequence", call.inputs(),
                     {.iargs = {integer(call, "time_axis"), integer(call, "batch_axis")}});
}

OPDOCK_PREPARING OpSpec& with_reduction(OpSpec& op) {
  for (const char* callee : scatters) op.uses(callee);
  return op.attribute("reduction", "none");
}

OPDOCK_PREPARING void add_indexing(Ops& ops) {
  add(ops, "Gather", "x, indices", gather, "the slices of x at the indices along an axis.")
      .attribute("axis", 0)
      .uses("gather")
      .sample("float32[4,3] int64[2,2]=3,0,-1,1");
  add(
      ops, "GatherElements", "x, indices",
      +[](const Call& call) { return gathered(call, rows_of_elements(call)); },
      "for each index, the element of x at its place, but with that coordinate along an axis.")
      .attribute("axis", 0)
      .uses("gather")
      .sample("float32[4,3] int64[2,2]=3,0,-1,1");
  add(
      ops, "GatherND", "x, indices",
      +[](const Call& call) {
        return gathered(call, rows_of_coordinates(call, integer(call, "batch_dims")));
      },
      "the slices of x whose leading coordinates lie along the last axis of the indices.")
      .attribute("batch_dims", 0)
      .uses("gather")
      .sample("float32[2,3,4] int64[2,2]=1,-1,0,0");
  for (const char* type : {"ScatterElements", "Scatter"})
    with_reduction(add(
                       ops, type, "x, indices, updates",
                       +[](const Call& call) { return reduced_into(call, rows_of_elements(call)); },
                       "x with updates at the places that GatherElements would read."))
        .attribute("axis", 0)
        .sample("float32[4,3] int64[2,2]=3,0,-1,1 float32[2,2] --attr=reduction=add");
  with_reduction(
      add(
          ops, "ScatterND", "x, indices, updates",
          +[](const Call& call) { return reduced_into(call, rows_of_coordinates(call, 0)); },
          "x with updates at the slices that GatherND would read."))
      .sample("float32[2,3,4] int64[2,2]=1,-1,0,0 float32[2,4]");
  add(ops, "TensorScatter", "cache, update, write_indices?", tensor_scatter,
      "the cache with each example's update written from its index along an axis.")
      .attribute("axis", -2)
      .attribute("mode", "linear")
      .uses("scatter_upd")
      .sample("float32[2,7,4] float32[2,3,4] int64[2]=0,6 --attr=mode=circular");
  add(ops, "Where", "condition, x, y", where, "x where the condition holds, else y.")
      .uses("select")
      .sample("bool[3]=1,0,1 float32[3,3] float32[3,1]");
  add(ops, "NonZero", "x", non_zero,
      "the coordinates of its non-zero elements, a row for each axis.")
      .uses("Where");
  add(ops, "Compress", "x, condition", compress,
      "the slices along an axis, or else the elements, for which the condition holds.")
      .optional_attribute<int64_t>("axis")
      .uses("Where", "gather")
      .sample("float32[3,4] bool[3]=1,0,1 --attr=axis=0");
  add(ops, "OneHot", "indices, depth, values", one_hot,
      "a new axis that has the second value at each index, and the first elsewhere.")
      .attribute("axis", -1)
      .uses("select")
      .sample("int64[3]=0,-1,7 int64[]=4 float32[2]");
  add(ops, "ReverseSequence", "x, lengths", reverse_sequence,
      "x with the first steps of each example reversed.")
      .attribute("batch_axis", 1)
      .attribute("time_axis", 0)
      .uses("reverse_sequence")
      .sample("float32[4,2,3] int64[2]=3,4");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_indexing", "1.0", ops) { opdock::onnx::add_indexing(ops); }
