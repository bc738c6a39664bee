// ONNX's normalisations. Half floats are computed as float32, whatever `stash_type` says.
#include "onnx_nn.hpp"

namespace opdock::onnx {
namespace {

/// Applies f in float64. Statistics are small, so a kernel for each type would not pay.
template <class F>
OPDOCK_PREPARING Value of_statistic(const F& f, const Value& statistic) {
  return map<double(double)>(f, statistic).as(statistic.dtype());
}

OPDOCK_PREPARING Value inverse_deviation(const Call& call, const Value& variance) {
  return of_statistic(
      [epsilon = real(call, "epsilon")](double v) { return 1 / std::sqrt(v + epsilon); }, variance);
}

OPDOCK_PREPARING Value standardized(const Call& call, const Value& x, const Shape& axes) {
  return call.invoke("standardize", widened(expect_float(x, "x")),
                     {.attributes = {{"axes", axes}, {"epsilon", real(call, "epsilon")}}});
}

/// In the type of the op's first input.
OPDOCK_PREPARING Value scaled_and_shifted(const Call& call, const Value& y, const Value& scale,
                                          const std::optional<Value>& bias) {
  const Value scaled = times(y, scale.broadcast(y.shape()));
  return (bias ? call.invoke("add", {scaled, bias->as(y.dtype()).broadcast(y.shape())}) : scaled)
      .as(call.input(0).dtype());
}

/// An input with a number for each position of axis 1.
OPDOCK_PREPARING Value per_channel(const Call& call, int64_t index, const Value& x) {
  return placed_at(expect_shape(call.input(index), {x.dim(1)}, "a parameter"), 1, x.rank());
}

OPDOCK_PREPARING Shape trailing_axes(const Call& call) {
  const int64_t rank = call.input(0).rank();
  return counting(normalize_axis(integer(call, "axis"), rank), rank);
}

OPDOCK_PREPARING void layer_normalization(const Call& call) {
  const Value x = call.input(0);
  const Shape axes = trailing_axes(call);
  call.result(
      scaled_and_shifted(call, standardized(call, x, axes), call.input(1), call.optional_input(2)));
  if (!wants(call, 1)) return;
  const DType stash = named_type(call, "stash_type");
  call.result(reduced("reduce_mean", widened(x), axes).as(stash));
  call.result(inverse_deviation(call, reduced("reduce_variance", widened(x), axes)).as(stash));
}

OPDOCK_PREPARING Value rms_normalization(const Call& call) {
  const Value x = widened(expect_float(call.input(0), "x"));
  const Value y =
      times(x, inverse_deviation(call, reduced("reduce_mean", times(x, x), trailing_axes(call))));
  return times(y, call.input(1).broadcast(y.shape())).as(call.input(1).dtype());
}

OPDOCK_PREPARING Value instance_normalization(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 3, "x");
  return scaled_and_shifted(call, standardized(call, x, counting(2, x.rank())),
                            per_channel(call, 1, x), per_channel(call, 2, x));
}

/// The scale and the bias are for each channel, but before opset 21 for each group.
OPDOCK_PREPARING Value group_normalization(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 2, "x");
  const int64_t groups = integer(call, "num_groups");
  require(groups > 0 && x.dim(1) % groups == 0, "{} channels do not divide into {} groups",
          x.dim(1), groups);
  Value y = standardized(
      call, x.reshape({x.dim(0), groups, x.dim(1) / groups, element_count(x.shape(), 2)}), {2, 3});
  if (!is_before(call, 21) || call.input(1).size() != groups) y = y.reshape(x.shape());
  return scaled_and_shifted(call, y, per_channel(call, 1, y), per_channel(call, 2, y))
      .reshape(x.shape());
}

OPDOCK_PREPARING bool is_training(const Call& call) {
  if (is_before(call, 7)) return !flag(call, "is_test");
  return is_before(call, 14) ? wants(call, 1) : flag(call, "training_mode");
}

OPDOCK_PREPARING void batch_normalization(const Call& call) {
  const Value given = expect_rank_from(call.input(0), 1, "x");
  const Value x = given.rank() == 1 ? with_axis(given, 1) : given;
  const bool is_spatial = flag(call, "spatial") || call.input(1).size() == x.dim(1);
  const Shape own_axes = is_spatial ? Shape{1} : counting(1, x.rank());
  const Shape other_axes = is_spatial ? joined({0}, counting(2, x.rank())) : Shape{0};
  const bool trains = is_training(call);
  const auto statistic = [&](int64_t index, const char* callee) {
    const Value saved = call.input(index);
    return trains ? reduced(callee, widened(x), other_axes).reshape(saved.shape()) : saved;
  };
  const Value mean = statistic(3, "reduce_mean");
  const Value variance = statistic(4, "reduce_variance");
  call.result(call.invoke("batchnorm", {x, mean, variance, call.input(1), call.input(2)},
                          {.params = {real(call, "epsilon")}, .iargs = joined({1, 1}, own_axes)})
                  .reshape(given.shape()));
  if (!trains) return;
  const auto running = [momentum = real(call, "momentum")](double earlier, double now) {
    return (earlier * momentum) + (now * (1 - momentum));
  };
  const DType type = call.input(3).dtype();
  call.result(map<double(double, double)>(running, call.input(3), mean).as(type));
  call.result(map<double(double, double)>(running, call.input(4), variance).as(type));
  if (!is_before(call, 14)) return;
  call.result(mean.as(type));
  call.result(inverse_deviation(call, variance).as(type));
}

OPDOCK_PREPARING Value mean_variance_normalization(const Call& call) {
  const Value x = widened(expect_float(call.input(0), "x"));
  const auto axes = call.attribute<Shape>("axes");
  const Value scale = of_statistic([](double deviation) { return 1 / (deviation + 1e-9); },
                                   reduced("reduce_stdev", x, axes));
  return times(call.invoke("subtract", {x, reduced("reduce_mean", x, axes)}), scale)
      .as(call.input(0).dtype());
}

OPDOCK_PREPARING Value lp_normalization(const Call& call) {
  const Value x = widened(expect_float(call.input(0), "x"));
  const int64_t p = integer(call, "p");
  require(p == 1 || p == 2, "p must be 1 or 2, but is {}", p);
  const Value norm = reduced(p == 1 ? "reduce_norm1" : "reduce_norm2", x,
                             {normalize_axis(integer(call, "axis"), x.rank())});
  return call.invoke("divide_no_nan", {x, norm}).as(call.input(0).dtype());
}

OPDOCK_PREPARING Value lrn(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 2, "x").move_axis(1, -1);
  const int64_t size = integer(call, "size");
  require(size > 0, "size must be positive, but is {}", size);
  const Value pixels = x.reshape({1, 1, element_count(x.shape(), 0, x.rank() - 1), x.dim(-1)});
  return call
      .invoke(
          "lrn", pixels,
          {.params = {real(call, "bias"), real(call, "alpha") / double(size), real(call, "beta")},
           .iargs = {(size - 1) / 2, size / 2}})
      .reshape(x.shape())
      .move_axis(-1, 1);
}

}  // namespace

OPDOCK_PREPARING void add_normalisation(Ops& ops) {
  constexpr auto standardizing = "standardize,multiply,add";
  add(ops, "LayerNormalization", "x, scale, bias?", layer_normalization,
      "x standardised over the axes from `axis` on, scaled and shifted; its mean; 1 over its "
      "deviation.")
      .attribute("axis", -1)
      .attribute("epsilon", 1e-5)
      .attribute("stash_type", 1)
      .uses(standardizing, "reduce_mean", "reduce_variance")
      .sample("float32[3,40] float32[40] float32[40]");
  add(ops, "RMSNormalization", "x, scale", rms_normalization,
      "x over its root mean square along the axes from `axis` on, scaled.")
      .attribute("axis", -1)
      .attribute("epsilon", 1e-5)
      .attribute("stash_type", 1)
      .uses("multiply", "reduce_mean")
      .sample("float32[3,40] float32[40]");
  add(ops, "InstanceNormalization", "x, scale, bias", instance_normalization,
      "each channel of each image standardised, scaled and shifted.")
      .attribute("epsilon", 1e-5)
      .uses(standardizing)
      .sample("float32[2,3,5,7] float32[3] float32[3]");
  add(ops, "GroupNormalization", "x, scale, bias", group_normalization,
      "each group of channels of each image standardised, scaled and shifted.")
      .attribute<int64_t>("num_groups")
      .attribute("epsilon", 1e-5)
      .attribute("stash_type", 1)
      .uses(standardizing)
      .sample("float32[3,4,5] float32[4] float32[4] --attr=num_groups=2");
  add(ops, "BatchNormalization", "x, scale, bias, mean, variance", batch_normalization,
      "scale*(x - mean)/sqrt(variance + epsilon) + bias; in training, by the statistics of x, and "
      "then the running ones.")
      .attribute("epsilon", 1e-5)
      .attribute("momentum", 0.9)
      .attribute("training_mode", 0)
      .attribute("spatial", 1)
      .attribute("is_test", 0)
      .uses("batchnorm", "reduce_mean", "reduce_variance")
      .sample("float32[2,3,4] float32[3] float32[3] float32[3] float32[3]");
  add(ops, "MeanVarianceNormalization", "x", mean_variance_normalization,
      "(x - mean)/deviation over the axes.")
      .attribute("axes", {0, 2, 3})
      .uses("reduce_mean", "reduce_stdev", "subtract", "multiply")
      .sample("float32[2,3,4,5]");
  add(ops, "LpNormalization", "x", lp_normalization,
      "x over its p-norm along an axis, or 0 if that is.")
      .attribute("axis", -1)
      .attribute("p", 2)
      .uses("reduce_norm1", "reduce_norm2", "divide_no_nan");
  add(ops, "LRN", "x", lrn,
      "x/(bias + alpha*m)^beta, where m is the mean of x^2 over `size` channels.")
      .attribute<int64_t>("size")
      .attribute("alpha", 1e-4)
      .attribute("beta", 0.75)
      .attribute("bias", 1.0)
      .uses("lrn")
      .sample("float32[2,9,3,5] --attr=size=4");
}

}  // namespace opdock::onnx
