// Ops that reduce the slices of a tensor that have the same id.
#include "common/formulas/float_format.hpp"
#include "updates.hpp"

namespace opdock::indexing {
namespace {

enum class Reduction { sum, mean, sqrt_n, prod, max, min };

/// How often each id occurs, in a shape that broadcasts to the `sizes` of the result.
OPDOCK_PREPARING Value member_counts(const Call& call, const Shape& sizes) {
  const Value counts = call.allocate(DType::uint64, joined({sizes[0]}, Shape(sizes.size() - 1, 1)));
  counts.assign(call.constant(false));
  update(call, counts, slices_at({sizes[0]}, call.input(1), Negative::skipped), call.constant(true),
         summing_widely(DType::uint8));
  return counts;
}

/// The means of 64-bit integers. Their sums need 128 bits, so the high and low halves are summed
/// separately.
OPDOCK_PREPARING Value long_means(const Call& call, const Value& x, const Slices& slices,
                                  const Value& counts, const Shape& sizes) {
  const auto sums_of = [&](bool is_high) {
    const auto half = [is_high, is_signed = x.dtype() == DType::int64](int64_t v) {
      return !is_high ? v & UINT32_MAX : is_signed ? v >> 32 : (v >> 32) & UINT32_MAX;
    };
    const Value table = call.allocate(DType::int64, sizes);
    table.assign(call.constant(false));
    update(call, table, slices, map<int64_t(int64_t)>(half, x), combining<Add>(DType::int64));
    return table;
  };
  const auto mean = [](int64_t high, uint64_t low, int64_t count) {
    __extension__ using Long = __int128;
    return count == 0 ? 0 : static_cast<int64_t>(((Long{high} << 32) + low) / count);
  };
  return map<int64_t(int64_t, uint64_t, int64_t)>(mean, sums_of(true), sums_of(false), counts)
      .as(x.dtype());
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
    for_each_integer(call.input(1), "ids", [&](int64_t id) {
      require(id >= last, "ids must be sorted and not negative, but {} is below {}", id, last);
      last = id;
    });
    return call.input(1).size() > 0 ? checked_sum(last, 1) : 0;
  }

  /// The result for a segment with no members, as in TensorFlow.
  double if_empty(DType dtype) const {
    const double largest = float_format(dtype).greatest;  // Saturates in an integer type.
    if (reduction == Reduction::prod) return 1;
    if (reduction == Reduction::min && !sorted) return largest;
    if (reduction == Reduction::max && !sorted && dtype != DType::boolean) return -largest;
    return 0;
  }

  Rule rule(DType dtype) const {
    switch (reduction) {
      case Reduction::prod: return combining<Multiply>(dtype);
      case Reduction::max: return combining<Max>(dtype);
      case Reduction::min: return combining<Min>(dtype);
      case Reduction::sum: return summing<Add>(dtype);
      default: return summing_widely(dtype);
    }
  }

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    const Value ids = call.input(1);
    require(subshape(x.shape(), 0, ids.rank()) == ids.shape(),
            "shape {} must start with the shape of the ids, {}", x.shape(), ids.shape());
    const Shape sizes = joined({count(call)}, subshape(x.shape(), ids.rank()));
    const Slices slices = slices_at(sizes, ids, Negative::skipped);
    if (reduction == Reduction::mean && is_integer(x.dtype()) && size_of(x.dtype()) == 8)
      return long_means(call, x, slices, member_counts(call, sizes), sizes);
    const Rule chosen = rule(x.dtype());
    const Value members = x.as(chosen.updates).dense();
    const Value table = call.allocate(chosen.table, sizes);
    table.assign(call.constant(if_empty(x.dtype())).as(x.dtype()));
    // An extreme starts from any member, since what an empty segment gives is not neutral.
    if (reduction == Reduction::max || reduction == Reduction::min)
      update(call, table, slices, members, replacing(chosen.table));
    update(call, table, slices, members, chosen);
    if (reduction != Reduction::mean && reduction != Reduction::sqrt_n) return table.as(x.dtype());
    Value divisor = member_counts(call, sizes).as(chosen.table);
    if (reduction == Reduction::sqrt_n) {
      require(is_float(x.dtype()), "x must have a float type, but has {}", x.dtype());
      divisor = map<double(double)>([](double n) { return std::sqrt(n); }, divisor);
    }
    return map<Types<double, int64_t, uint64_t>>(elementwise::SafeDivide{}, table, divisor)
        .as(x.dtype());
  }
};

OPDOCK_PREPARING void add_reduction(Ops& ops, const std::string& name, Reduction reduction,
                                    const char* result) {
  if (reduction != Reduction::sqrt_n)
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

OPDOCK_PREPARING void add_segments(Ops& ops) {
  add_reduction(ops, "sum", Reduction::sum, "The sum");
  add_reduction(ops, "mean", Reduction::mean, "The mean");
  add_reduction(ops, "sqrt_n", Reduction::sqrt_n, "The sum, over the root of the count,");
  add_reduction(ops, "prod", Reduction::prod, "The product");
  add_reduction(ops, "max", Reduction::max, "The maximum");
  add_reduction(ops, "min", Reduction::min, "The minimum");
}

}  // namespace opdock::indexing
