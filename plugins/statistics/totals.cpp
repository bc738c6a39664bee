// The named forms of the reductions that give a value.
#include "common/reductions.hpp"
#include "statistics.hpp"

namespace opdock::statistics {
namespace {

using namespace reductions;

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
  return reduce<Types<float, double, int64_t>>(F{}, call, wide).as(x.dtype());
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
}

}  // namespace opdock::statistics
