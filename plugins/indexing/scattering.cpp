// Ops that write or combine slices into the places that indices name, in the order of the indices.
#include <algorithm>

#include "common/arithmetic.hpp"
#include "common/division.hpp"
#include "indexing.hpp"

namespace opdock::indexing {
namespace {

using elementwise::Add;
using elementwise::Copy;
using elementwise::Divide;
using elementwise::Multiply;
using elementwise::Subtract;

/// An extreme that stays NaN once it is, so that the order of the updates does not matter.
template <class Extreme>
struct KeepingNan {
  template <class T>
  T operator()(T old, T update) const {
    return std::isnan(old) ? old : Extreme{}(old, update);
  }
};
using Max = KeepingNan<elementwise::Max>;
using Min = KeepingNan<elementwise::Min>;

/// `count` updates of `width` elements, of which those for rows [low, high) are to be applied.
struct Share {
  const int64_t* rows;
  int64_t count, width, low, high;
};

using Loop = void (*)(Share share, const void* updates, void* table);

template <class F, class Total, class T = Total>
void apply(Share share, const void* updates, void* table) {
  for (int64_t i = 0; i < share.count; ++i) {
    if (share.rows[i] < share.low || share.rows[i] >= share.high) continue;
    Total* __restrict row = static_cast<Total*>(table) + (share.rows[i] * share.width);
    const T* update = static_cast<const T*>(updates) + (i * share.width);
    for (int64_t j = 0; j < share.width; ++j) row[j] = F{}(row[j], Total{update[j]});
  }
}

/// How updates of some type are applied: the loop, and the types that it wants.
struct Rule {
  Loop loop;
  DType table, updates;
};

using RuleFor = Rule (*)(DType dtype);

OPDOCK_PREPARING Rule replacing(DType dtype) {
  return {by_size(dtype, []<class T>() -> Loop { return &apply<Copy, T>; }), dtype, dtype};
}

template <class F>
OPDOCK_PREPARING Rule combining(DType dtype) {
  const DType wide = wide_type(dtype);
  return {dispatch<WideTypes>(wide, []<class T>() -> Loop { return &apply<F, T>; }), wide, wide};
}

/// In 64 bits, so that long sums do not drift, nor means overflow.
OPDOCK_PREPARING Rule summing(DType dtype) {
  if (wide_type(dtype) == DType::float32)
    return {&apply<Add, double, float>, DType::float64, DType::float32};
  return combining<Add>(wide_type(dtype) == DType::int32 ? DType::int64 : dtype);
}

/// Applies updates to `table`, which comes from `allocate`. Each thread owns a range of its rows.
OPDOCK_PREPARING void update(const Call& call, const Value& table, const Slices& slices,
                             const Value& updates, const Rule& rule) {
  const int64_t count = slices.rows.size();
  if (count == 0) return;
  require(updates.rank() == 0 || updates.shape() == slices.shape,
          "these indices into {} need data of shape {}, but got {}", table.shape(), slices.shape,
          updates.shape());
  const int64_t height = element_count(table.shape(), 0, slices.axes);
  const int64_t width = element_count(table.shape(), slices.axes);
  const int64_t parts = width >= 16 ? call.threads() : 1;  // Each part scans all the indices.
  const int64_t band = (height / parts) + 1;
  call.run({slices.rows, updates.as(rule.updates).broadcast(slices.shape)}, {table},
           [=, loop = rule.loop](const Run& run, const int64_t* rows, const std::byte* in,
                                 std::byte* out) {
             run.parallel_for(parts, count * width / parts, [&](int64_t begin, int64_t end) {
               loop({rows, count, width, begin * band, end * band}, in, out);
             });
           });
}

OPDOCK_PREPARING Value scattered(const Call& call, const Value& x, const Slices& slices,
                                 const Value& updates, RuleFor rule_for) {
  const Rule rule = rule_for(x.dtype());
  const Value table = call.allocate(rule.table, x.shape());
  table.assign(x);
  update(call, table, slices, updates.as(x.dtype()), rule);
  return table.as(x.dtype());
}

struct Scatter {
  RuleFor rule_for;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    return scattered(call, x, slices_at(call, x.shape(), call.input(1)), call.input(2), rule_for);
  }
};

struct ScatterNd {
  RuleFor rule_for;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    return scattered(call, x, slices_at_coordinates(call, x.shape(), call.input(1)), call.input(2),
                     rule_for);
  }
};

OPDOCK_PREPARING Value scatter_nd(const Call& call) {
  const Value updates = call.input(1);
  const Shape sizes = read_shape(call.input(2));
  return scattered(call, call.constant(false).as(updates.dtype()).broadcast(sizes),
                   slices_at_coordinates(call, sizes, call.input(0)), updates, combining<Add>);
}

OPDOCK_PREPARING Value dynamic_stitch(const Call& call) {
  const int64_t count = call.iarg(0, call.input_count() / 2);
  require(count > 0 && count <= call.input_count() / 2,
          "needs {} arrays of indices, then as many of data, but got {} inputs", count,
          call.input_count());
  int64_t last = -1;
  for (int64_t k = 0; k < count; ++k)
    for (const int64_t index : integers(call.input(k), "indices")) last = std::max(last, index);
  const Value first = call.input(count);
  const int64_t leading = std::min(call.input(0).rank(), first.rank());
  const Shape sizes = joined({checked_sum(last, 1)}, subshape(first.shape(), leading));
  const Value table = call.allocate(first.dtype(), sizes);
  table.assign(call.constant(false));
  for (int64_t k = 0; k < count; ++k) {
    for (const int64_t index : integers(call.input(k), "indices"))
      require(index >= 0, "index {} is negative", index);
    update(call, table, slices_at(call, sizes, call.input(k)), call.input(count + k),
           replacing(table.dtype()));
  }
  return table;
}

enum class Reduction { sum, mean, prod, max, min };

/// The largest finite value of a type, or more if converting to the type saturates.
constexpr double largest(DType dtype) {
  switch (dtype) {
    case DType::float16: return 0x1.ffcp15;
    case DType::bfloat16: return 0x1.fep127;
    case DType::float32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

/// Reduces the slices of x that have the same id.
struct Segments {
  Reduction reduction;
  bool sorted;

  OPDOCK_PREPARING int64_t count(const Call& call) const {
    if (!sorted) {
      const int64_t given =
          call.input_count() > 2 ? read_integer(call.input(2), "the count") : call.iarg(0);
      require(given >= 0, "the count must not be negative, but is {}", given);
      return given;
    }
    int64_t last = 0;
    for (const int64_t id : integers(call.input(1), "ids")) {
      require(id >= last, "ids must be sorted and not negative, but {} is below {}", id, last);
      last = id;
    }
    return call.input(1).size() > 0 ? checked_sum(last, 1) : 0;
  }

  /// The result for a segment with no members, as in TensorFlow.
  double if_empty(DType dtype) const {
    if (reduction == Reduction::prod) return 1;
    if (reduction == Reduction::min && !sorted) return largest(dtype);
    if (reduction == Reduction::max && !sorted && dtype != DType::boolean) return -largest(dtype);
    return 0;
  }

  Rule rule(DType dtype) const {
    switch (reduction) {
      case Reduction::prod: return combining<Multiply>(dtype);
      case Reduction::max: return combining<Max>(dtype);
      case Reduction::min: return combining<Min>(dtype);
      default: return summing(dtype);
    }
  }

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    const Value ids = call.input(1);
    require(subshape(x.shape(), 0, ids.rank()) == ids.shape(),
            "shape {} must start with the shape of the ids, {}", x.shape(), ids.shape());
    const Shape sizes = joined({count(call)}, subshape(x.shape(), ids.rank()));
    const Slices slices = slices_at(call, sizes, ids, Negative::skipped);
    const Rule chosen = rule(x.dtype());
    const Value members = x.as(chosen.updates).dense();
    const Value table = call.allocate(chosen.table, sizes);
    table.assign(call.constant(if_empty(x.dtype())).as(x.dtype()));
    // An extreme starts from any member, since what an empty segment gives is not neutral.
    if (reduction == Reduction::max || reduction == Reduction::min)
      update(call, table, slices, members, replacing(chosen.table));
    update(call, table, slices, members, chosen);
    if (reduction != Reduction::mean) return table.as(x.dtype());
    const Value counts =
        call.allocate(chosen.table, joined({sizes[0]}, Shape(sizes.size() - 1, 1)));
    counts.assign(call.constant(false));
    update(call, counts, {slices.rows, 1, ids.shape()}, call.constant(true), summing(chosen.table));
    return map<Types<double, int64_t, uint64_t>>(elementwise::SafeDivide{}, table, counts)
        .as(x.dtype());
  }
};

OPDOCK_PREPARING OpSpec& add_scatter(Ops& ops, const char* name, RuleFor rule, const char* verb) {
  return ops.op(name, Scatter{rule})
      .doc("x with the rows at the indices in the second input")
      .doc(verb)
      .doc("those of the third")
      .sample("float32[4,3] int32[3]=2,0,2 float32[3,3]");
}

OPDOCK_PREPARING void add_scatter_nd(Ops& ops, const char* name, RuleFor rule, const char* verb) {
  ops.op(name, ScatterNd{rule})
      .doc("x with the slices at the coordinates in the second input")
      .doc(verb)
      .doc("those of the third")
      .sample("float32[2,3,4] int32[2,2]=1,2,0,0 float32[2,4]");
}

OPDOCK_PREPARING void add_segments(Ops& ops, const std::string& name, Reduction reduction,
                                   const char* result) {
  ops.op("segment_" + name, Segments{reduction, true})
      .doc(result)
      .doc("of the rows of x for each of the sorted ids in the second input")
      .sample("float32[4,3] int32[4]=0,0,2,2");
  ops.op("unsorted_segment_" + name, Segments{reduction, false})
      .doc(result)
      .doc("of the rows of x for each id in the second input, below the third or `count`")
      .params("count")
      .sample("float32[4,3] int32[4]=2,0,-1,2 int32[]=3");
}

}  // namespace

OPDOCK_PREPARING void add_scattering(Ops& ops) {
  add_scatter(ops, "scatter_upd", replacing, "replaced by").alias("ScatterUpdate,scatter_update");
  add_scatter(ops, "scatter_add", combining<Add>, "increased by").alias("ScatterAdd");
  add_scatter(ops, "scatter_sub", combining<Subtract>, "decreased by");
  add_scatter(ops, "scatter_mul", combining<Multiply>, "multiplied by");
  add_scatter(ops, "scatter_div", combining<Divide>, "divided by");
  add_scatter(ops, "scatter_max", combining<Max>, "raised to at least");
  add_scatter(ops, "scatter_min", combining<Min>, "lowered to at most");
  add_scatter_nd(ops, "scatter_nd_update", replacing, "replaced by");
  add_scatter_nd(ops, "scatter_nd_add", combining<Add>, "increased by");
  add_scatter_nd(ops, "scatter_nd_sub", combining<Subtract>, "decreased by");
  ops.op("scatter_nd", scatter_nd)
      .doc("Given coordinates, slices and a shape: scatter_nd_add into zeros")
      .sample("int32[2,1]=3,0 float32[2,3] int32[2]=4,3");
  ops.op("dynamic_stitch", dynamic_stitch)
      .doc("Given n arrays of indices, then n of rows: each row at its index, the last winning")
      .params("n")
      .sample("int32[2]=2,0 int32[1]=1 float32[2,3] float32[1,3] --iargs=2");
  add_segments(ops, "sum", Reduction::sum, "The sum");
  add_segments(ops, "mean", Reduction::mean, "The mean");
  add_segments(ops, "prod", Reduction::prod, "The product");
  add_segments(ops, "max", Reduction::max, "The maximum");
  add_segments(ops, "min", Reduction::min, "The minimum");
}

}  // namespace opdock::indexing
