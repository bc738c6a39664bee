// Ops that write or combine slices into the places that indices name, in the order of the indices.
#include "updates.hpp"

namespace opdock::indexing {
namespace {

OPDOCK_PREPARING Value scattered(const Call& call, const Value& x, const Slices& slices,
                                 const Value& updates, Rules rules) {
  const Rule rule = rules.choose(x.dtype(), slices);
  const Value table = call.allocate(rule.table, x.shape());
  table.assign(x);
  update(call, table, slices, updates.as(x.dtype()), rule);
  return table.as(x.dtype());
}

struct Scatter {
  Rules rules;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    return scattered(call, x, slices_at(x.shape(), call.input(1)), call.input(2), rules);
  }
};

struct ScatterNd {
  Rules rules;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    return scattered(call, x, slices_at_coordinates(x.shape(), call.input(1)), call.input(2),
                     rules);
  }
};

OPDOCK_PREPARING Value scatter_nd(const Call& call) {
  const Value updates = call.input(1);
  const Shape sizes = read_shape(call.input(2));
  return scattered(call, call.constant(false).as(updates.dtype()).broadcast(sizes),
                   slices_at_coordinates(sizes, call.input(0)), updates, adding<Add>);
}

OPDOCK_PREPARING Value sparse_to_dense(const Call& call) {
  const Shape sizes = read_shape(call.input(1));
  const Value values = call.input(2).reshape({call.input(2).size()});
  const Value fill = call.input_count() > 3 ? call.input(3) : call.constant(false);
  require(fill.size() == 1, "the default must be a single value, but has shape {}", fill.shape());
  const Shape coordinates{values.size(), std::ssize(sizes)};
  require(call.input(0).size() == element_count(coordinates),
          "{} values in shape {} need coordinates of shape {}, but got {}", values.size(), sizes,
          coordinates, call.input(0).shape());
  return scattered(call, fill.reshape({}).as(values.dtype()).broadcast(sizes),
                   slices_at_coordinates(sizes, call.input(0).reshape(coordinates)), values,
                   {replacing});
}

OPDOCK_PREPARING Value dynamic_stitch(const Call& call) {
  const int64_t count = call.iarg(0, call.input_count() / 2);
  require(count > 0 && count <= call.input_count() / 2,
          "needs {} arrays of indices, then as many of data, but got {} inputs", count,
          call.input_count());
  int64_t last = -1;
  for (int64_t k = 0; k < count; ++k)
    for_each_integer(call.input(k), "indices", [&](int64_t index) {
      require(index >= 0, "index {} is negative", index);
      last = std::max(last, index);
    });
  const Value first = call.input(count);
  const int64_t leading = std::min(call.input(0).rank(), first.rank());
  const Shape sizes = joined({checked_sum(last, 1)}, subshape(first.shape(), leading));
  const Value table = call.allocate(first.dtype(), sizes);
  table.assign(call.constant(false));
  for (int64_t k = 0; k < count; ++k)
    update(call, table, slices_at(sizes, call.input(k)), call.input(count + k),
           replacing(table.dtype()));
  return table;
}

OPDOCK_PREPARING OpSpec& add_scatter(Ops& ops, const char* name, Rules rules, const char* verb) {
  return ops.op(name, Scatter{rules})
      .doc("x with the rows at the indices in the second input")
      .doc(verb)
      .doc("those of the third")
      .sample("float32[4,3] int32[3]=2,0,2 float32[3,3]");
}

OPDOCK_PREPARING void add_scatter_nd(Ops& ops, const char* name, Rules rules, const char* verb) {
  ops.op(name, ScatterNd{rules})
      .doc("x with the slices at the coordinates in the second input")
      .doc(verb)
      .doc("those of the third")
      .sample("float32[2,3,4] int32[2,2]=1,2,0,0 float32[2,4]");
}

}  // namespace

OPDOCK_PREPARING void add_scattering(Ops& ops) {
  add_scatter(ops, "scatter_upd", {replacing}, "replaced by").alias("ScatterUpdate,scatter_update");
  add_scatter(ops, "scatter_add", adding<Add>, "increased by").alias("ScatterAdd");
  add_scatter(ops, "scatter_sub", adding<Subtract>, "decreased by");
  add_scatter(ops, "scatter_mul", {combining<Multiply>}, "multiplied by");
  add_scatter(ops, "scatter_div", {combining<Divide>}, "divided by");
  add_scatter(ops, "scatter_max", {combining<Max>}, "raised to at least");
  add_scatter(ops, "scatter_min", {combining<Min>}, "lowered to at most");
  add_scatter_nd(ops, "scatter_nd_update", {replacing}, "replaced by");
  add_scatter_nd(ops, "scatter_nd_add", adding<Add>, "increased by");
  add_scatter_nd(ops, "scatter_nd_sub", adding<Subtract>, "decreased by");
  ops.op("scatter_nd", scatter_nd)
      .doc("Given coordinates, slices and a shape: scatter_nd_add into zeros")
      .sample("int32[2,1]=3,0 float32[2,3] int32[2]=4,3");
  ops.op("compat_sparse_to_dense", sparse_to_dense)
      .doc("Given coordinates, a shape, values and a default (0): the dense tensor")
      .sample("int64[2,2]=0,1,2,0 int64[2]=3,2 float32[2] float32[]");
  ops.op("dynamic_stitch", dynamic_stitch)
      .doc("Given n arrays of indices, then n of rows: each row at its index, the last winning")
      .params("n")
      .sample("int32[2]=2,0 int32[1]=1 float32[2,3] float32[1,3] --iargs=2");
}

}  // namespace opdock::indexing
