// ONNX's reductions and scans.
#include "common/operands/onnx.hpp"

namespace opdock::onnx {
namespace {

/// Reduces x over some axes, which must not be none, and keeps them.
using Reducer = Value (*)(const Call& call, const Value& x, const Shape& axes);

/// Half floats as float32, and integers as float64.
OPDOCK_PREPARING Value as_real(const Value& x) { return widened(as_float(x)); }

/// The standard maximum and minimum skip NaN, where ONNX's give it.
struct GreatestOrNan {
  static constexpr int cost = 1;
  template <class T>
  T identity() const {
    return -std::numeric_limits<T>::infinity();
  }
  template <class T>
  T step(T best, T x) const {
    return merge(best, x);
  }
  template <class T>
  T merge(T a, T b) const {
    return b > a || std::isnan(b) ? b : a;
  }
};

OPDOCK_PREPARING Value greatest(const Call& /*call*/, const Value& x, const Shape& axes) {
  if (is_float(x.dtype())) return fold<Floats>(GreatestOrNan{}, x, axes, true);
  return reduced("reduce_max", x.dtype() == DType::boolean ? x.as(DType::uint8) : x, axes);
}

OPDOCK_PREPARING Value least(const Call& call, const Value& x, const Shape& axes) {
  const auto negated = [&](const Value& v) {
    return call.invoke("transform_same/neg", widened(v));
  };
  if (is_float(x.dtype())) return negated(greatest(call, negated(x), axes));
  return reduced("reduce_min", x.dtype() == DType::boolean ? x.as(DType::uint8) : x, axes);
}

OPDOCK_PREPARING Value sum(const Call& /*call*/, const Value& x, const Shape& axes) {
  return reduced("reduce_sum", widened(x), axes);
}

OPDOCK_PREPARING Value product(const Call& /*call*/, const Value& x, const Shape& axes) {
  return reduced("reduce_prod", x, axes);
}

OPDOCK_PREPARING Value mean(const Call& /*call*/, const Value& x, const Shape& axes) {
  return reduced("reduce_mean", as_real(x), axes);
}

OPDOCK_PREPARING Value sum_of_magnitudes(const Call& call, const Value& x, const Shape& axes) {
  return sum(call, call.invoke("transform_same/abs", widened(x)), axes);
}

OPDOCK_PREPARING Value sum_of_squares(const Call& call, const Value& x, const Shape& axes) {
  return sum(call, call.invoke("transform_same/square", widened(x)), axes);
}

OPDOCK_PREPARING Value norm(const Call& /*call*/, const Value& x, const Shape& axes) {
  return reduced("reduce_norm2", as_real(x), axes);
}

OPDOCK_PREPARING Value log_sum(const Call& call, const Value& x, const Shape& axes) {
  return call.invoke("transform_strict/log", sum(call, as_real(x), axes));
}

OPDOCK_PREPARING Value log_sum_exp(const Call& /*call*/, const Value& x, const Shape& axes) {
  return reduced("reduce_logsumexp", as_real(x), axes);
}

OPDOCK_PREPARING Value without(const Shape& axes, const Value& x) {
  Shape sizes;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (std::ranges::count(axes, axis) == 0) sizes.push_back(x.dim(axis));
  return x.reshape(sizes);
}

struct Reduction {
  Reducer reduce;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    Shape axes = given_list(call, 1, "axes").value_or(Shape{});
    for (int64_t& axis : axes) axis = normalize_axis(axis, x.rank());
    if (axes.empty() && !flag(call, "noop_with_empty_axes")) axes = counting(0, x.rank());
    // With no axis to reduce, the rest of the formula still applies.
    if (axes.empty()) return reduce(call, with_axis(x, 0), {0}).as(x.dtype()).reshape(x.shape());
    const Value y = reduce(call, x, axes).as(x.dtype());
    return flag(call, "keepdims") ? y : without(axes, y);
  }
};

struct GlobalPool {
  Reducer reduce;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = expect_rank_from(expect_float(call.input(0), "x"), 3, "x");
    return reduce(call, x, counting(2, x.rank())).as(x.dtype());
  }
};

struct ArgExtreme {
  const char* callee;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    const int64_t axis = normalize_axis(integer(call, "axis"), x.rank());
    const int64_t last = x.dim(axis) - 1;
    const Value found =
        flag(call, "select_last_index")
            ? map<int64_t(int64_t)>([last](int64_t position) { return last - position; },
                                    reduced(callee, flipped(x, axis), {axis}))
            : reduced(callee, x, {axis});
    return flag(call, "keepdims") ? found : without({axis}, found);
  }
};

struct Scan {
  const char* callee;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Value x = call.input(0);
    const int64_t axis = normalize_axis(read_integer(call.input(1), "the axis"), x.rank());
    return call.invoke(callee, x,
                       {.iargs = {integer(call, "exclusive"), integer(call, "reverse"), axis}});
  }
};

OPDOCK_PREPARING void add_reductions(Ops& ops) {
  struct Row {
    const char* type;
    Reducer reduce;
    const char *uses, *doc;
  };
  constexpr Row rows[] = {
      {"ReduceSum", sum, "reduce_sum", "the sum over the axes, by default all."},
      {"ReduceProd", product, "reduce_prod", "the product."},
      {"ReduceMean", mean, "reduce_mean", "the mean, truncated for integers."},
      {"ReduceMax", greatest, "reduce_max", "the greatest; NaN if any is."},
      {"ReduceMin", least, "reduce_min,transform_same/neg", "the least; NaN if any is."},
      {"ReduceL1", sum_of_magnitudes, "reduce_sum,transform_same/abs", "the sum of |x|."},
      {"ReduceL2", norm, "reduce_norm2", "sqrt(sum(x^2))."},
      {"ReduceSumSquare", sum_of_squares, "reduce_sum,transform_same/square", "sum(x^2)."},
      {"ReduceLogSum", log_sum, "reduce_sum,transform_strict/log", "ln(sum(x))."},
      {"ReduceLogSumExp", log_sum_exp, "reduce_logsumexp", "ln(sum(exp(x)))."}};
  for (const auto& [type, reduce, uses, doc] : rows)
    add(ops, type, "x, axes?", Reduction{reduce}, doc)
        .attribute("keepdims", 1)
        .attribute("noop_with_empty_axes", 0)
        .optional_attribute<Shape>("axes")
        .uses(uses)
        .sample("float32[5,37] int64[1]=-1");
  add(ops, "GlobalAveragePool", "x", GlobalPool{mean}, "the mean of each channel of each image.")
      .uses("reduce_mean")
      .sample("float32[2,3,5,7]");
  add(ops, "GlobalMaxPool", "x", GlobalPool{greatest},
      "the greatest of each channel of each image.")
      .sample("float32[2,3,5,7]");
  for (const auto& [type, callee] : {std::pair{"ArgMax", "argmax"}, {"ArgMin", "argmin"}})
    add(ops, type, "x", ArgExtreme{callee},
        "the first or last position of the extreme along an axis.")
        .attribute("axis", 0)
        .attribute("keepdims", 1)
        .attribute("select_last_index", 0)
        .uses(callee)
        .sample("float32[5,37] --attr=axis=1 --attr=select_last_index=1");
  for (const auto& [type, callee] : {std::pair{"CumSum", "cumsum"}, {"CumProd", "cumprod"}})
    add(ops, type, "x, axis", Scan{callee}, "the running total along an axis.")
        .attribute("exclusive", 0)
        .attribute("reverse", 0)
        .uses(callee)
        .sample("float32[5,9] int64[]=1");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_reduce", "1.0", ops) { opdock::onnx::add_reductions(ops); }
