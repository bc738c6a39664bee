// The named forms of the reductions that give a value.
#include <functional>

#include "common/operands/expect.hpp"
#include "common/reductions/rescaled.hpp"
#include "statistics.hpp"

namespace opdock::statistics {
namespace {

using namespace reductions;

/// The types in which sums and products are compiled.
using Summed = Types<float, double, int64_t>;

/// A flag that may be among the bool arguments or else among the floats.
bool flag(const Call& call, int64_t index) { return call.barg(index, call.param(index, 0) != 0); }

template <class List, class F>
Value reduce(const F& f, const Call& call, const Value& x) {
  return fold<List>(f, x, requested_axes(call), call.keep_dims() || flag(call, 0));
}

/// The input as floats. Integers become float32, unless the result is to be float64.
Value real_input(const Call& call) {
  const Value x = call.input(0);
  if (!is_integer(x.dtype())) return x;
  return x.as(call.dtype(DType::float32) == DType::float64 ? DType::float64 : DType::float32);
}

template <class F>
Value in_own_type(const Call& call) {
  return reduce<Numbers>(F{}, call, call.input(0));
}

template <class F>
Value in_floats(const Call& call) {
  return reduce<Floats>(F{}, call, real_input(call));
}

/// For wrapping arithmetic, which gives the same low bits in any integer type.
template <class F>
Value wrapping(const Call& call) {
  const Value x = call.input(0);
  const Value wide = is_integer(x.dtype()) ? x.as(DType::int64) : x;
  return reduce<Summed>(F{}, call, wide).as(x.dtype());
}

template <bool Root>
Value spread(const Call& call) {
  return reduce<Floats>(Variance{flag(call, 1), Root}, call, real_input(call));
}

void moments(const Call& call) {
  call.result(in_floats<Mean>(call));
  call.result(reduce<Floats>(Variance{false}, call, real_input(call)));
}

Value l2_loss(const Call& call) {
  const Value x = real_input(call);
  const Value sum = fold<Floats>(SquaredNorm{}, x.as(compute_type(x.dtype())));
  return map<Floats>([](auto v) { return v / 2; }, sum).as(x.dtype());
}

/// TensorFlow would first subtract a third input. ND4J ignores it.
void sufficient_statistics(const Call& call) {
  const Value x = real_input(call);
  const Shape axes = requested_axes(call);
  double count = 1;
  for (const int64_t axis : normalize_axes(axes, x.rank())) count *= double(x.dim(axis));
  call.result(call.constant(count).as(x.dtype()));
  call.result(fold<Summed>(Sum{}, x, axes));
  // The input is cast again: a cast with two readers would be stored, rather than fused.
  call.result(fold<Floats>(SquaredNorm{}, real_input(call), axes));
}

void normalize_moments(const Call& call) {
  const Value count = call.input(0);
  const Value sum = call.input(1);
  const DType type = is_float(sum.dtype()) ? sum.dtype() : DType::float32;
  const auto mean = [shift = call.param(0, 0)](double n, double s) { return (s / n) + shift; };
  const auto variance = [](double n, double s, double squares) {
    return (squares / n) - ((s / n) * (s / n));
  };
  call.result(map<double(double, double)>(mean, count, sum).as(type));
  call.result(map<double(double, double, double)>(variance, count, sum, call.input(2)).as(type));
}

Value zero_fraction(const Call& call) {
  const Value zeros = map<double(bool)>([](bool x) { return x ? 0.0 : 1.0; }, call.input(0));
  return fold<Floats>(Mean{}, zeros);
}

/// Whether no element and the next, in row-major order, are `OutOfOrder`. As in ND4J, NaN never is.
template <class OutOfOrder>
Value is_ordered(const Call& call) {
  const Value x = call.input(0).reshape({call.input(0).size()});
  if (x.size() < 2) return call.constant(true);
  const Value faults =
      map<WideTypes>(OutOfOrder{}, x.slice(0, 0, x.size() - 1), x.slice(0, 1, x.size() - 1));
  const Value count = fold<Summed>(Sum{}, faults.as(DType::int64));
  return map<bool(bool)>(std::logical_not<>{}, count);
}

struct Falls : std::greater<> {
  static constexpr Isa widest = Isa::baseline;
};

struct FailsToRise : std::greater_equal<> {
  static constexpr Isa widest = Isa::baseline;
};

/// As in ND4J, a negative integer has all the bits of its int64.
Value bits_hamming_distance(const Call& call) {
  const Value x = expect_integer(call.input(0), "x");
  const Value y = expect_shape(expect_integer(call.input(1), "y"), x.shape(), "y");
  const auto differing = [](uint64_t a, uint64_t b) { return std::popcount(a ^ b); };
  return fold<Summed>(Sum{}, map<int64_t(uint64_t, uint64_t)>(differing, x, y));
}

}  // namespace

void add_totals(Ops& ops) {
  const auto add = [&](const char* name, auto* make, const char* doc) -> OpSpec& {
    return ops.op(name, make)
        .doc(doc)
        .doc("Axes are the second input or else the integer arguments; none means all.")
        .params("axes...,keep_dims=0")
        .sample("float32[5,37] --iargs=1")
        .sample("float64[3,4,5] int32[2]=0,2 --bargs=true");
  };
  add("reduce_sum", wrapping<Sum>, "The sum of x.");
  add("reduce_prod", wrapping<Product>, "The product of x.");
  add("reduce_max", in_own_type<Max>, "The greatest x, skipping NaN.");
  add("reduce_min", in_own_type<Min>, "The least x, skipping NaN.");
  add("reduce_mean", in_floats<Mean>, "The mean of x.");
  add("reduce_norm1", in_floats<Norm1>, "The sum of |x|.");
  add("reduce_norm2", in_floats<Norm2>, "sqrt(sum(x^2)).");
  add("reduce_logsumexp", in_floats<LogSumExp>, "ln(sum(exp(x))), without overflow.");
  add("reduce_variance", spread<false>, "sum((x - mean)^2) over n, or over n - 1 if unbiased.")
      .params("unbiased=0");
  add("reduce_stdev", spread<true>, "The square root of reduce_variance.").params("unbiased=0");
  add("moments", moments, "The mean of x, and its variance over n.");
  ops.op("l2_loss", l2_loss).doc("Half the sum of x^2, as a scalar.");
  ops.op("sufficient_statistics", sufficient_statistics)
      .doc("The count, the sum and the sum of squares of x over the axes in the second input.")
      .sample("float32[3,4,5] int32[2]=0,2");
  ops.op("normalize_moments", normalize_moments)
      .doc("The mean, plus shift, and the variance, for inputs (count, sum, sum of squares).")
      .params("shift=0")
      .sample("float32[] float32[5] float32[5] --params=0.5");
  ops.op("zero_fraction", zero_fraction).doc("The fraction of x that is zero, as float64.");
  ops.op("is_non_decreasing", is_ordered<Falls>)
      .doc("Whether no element is greater than the next, in row-major order.");
  ops.op("is_strictly_increasing", is_ordered<FailsToRise>)
      .doc("Whether no element is greater than or equal to the next, in row-major order.");
  ops.op("bits_hamming_distance", bits_hamming_distance)
      .doc("The number of bits in which x and y differ, each element taken as 64 bits.")
      .sample("int32[3,5] int32[3,5]");
}

}  // namespace opdock::statistics
