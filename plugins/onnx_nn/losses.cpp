// ONNX's two losses.
#include "onnx_nn.hpp"

namespace opdock::onnx {
namespace {

/// The loss of log-probabilities [N, C, ...] for the call's labels and weights.
OPDOCK_PREPARING Value likelihood_loss(const Call& call, const Value& scores) {
  enum { none, sum, mean };
  const int64_t reduction = choice(call, "reduction", {"none", "sum", "mean"});
  const Shape shape = joined({scores.dim(0)}, subshape(scores.shape(), 2));
  const Value labels =
      expect_shape(expect_integer(call.input(1), "the labels"), shape, "the labels");
  const Value counts =
      call.has_attribute("ignore_index")
          ? call.invoke("not_equals", {labels, call.constant(integer(call, "ignore_index"))})
          : call.constant(true).broadcast(shape);
  const auto class_of = [classes = scores.dim(1)](int64_t label, bool is_counted) {
    require(!is_counted || (label >= 0 && label < classes),
            "label {} is out of range for {} classes", label, classes);
    return is_counted ? label : 0;
  };
  const Value chosen = map<int64_t(int64_t, bool)>(class_of, labels, counts);
  const Value score = call.invoke("onnx.GatherElements", {scores, with_axis(chosen, 1)},
                                  {.attributes = {{"axis", 1}}})
                          .reshape(shape);
  const Value weight =
      call.optional_input(2)
          ? call.invoke("gather",
                        {expect_shape(call.input(2), {scores.dim(1)}, "the weights"), chosen})
          : call.constant(1.0);
  const auto loss_of = [](double s, double w, bool is_counted) { return is_counted ? -s * w : 0; };
  const auto losses = [&](const Value& of) {
    return map<double(double, double, bool)>(loss_of, of, weight, counts);
  };
  Value loss = losses(score);
  if (reduction != none) loss = call.invoke("reduce_sum", loss);
  if (reduction == mean)
    loss = call.invoke("divide", {loss, call.invoke("reduce_sum", losses(call.constant(-1.0)))});
  return loss.as(call.input(0).dtype());
}

OPDOCK_PREPARING Value scores_of(const Call& call) {
  return expect_rank_from(expect_float(call.input(0), "the scores"), 2, "the scores");
}

OPDOCK_PREPARING void cross_entropy(const Call& call) {
  const Value logs = call.invoke("log_softmax", widened(scores_of(call)), {.iargs = {1}});
  call.result(likelihood_loss(call, logs));
  call.result(logs.as(call.input(0).dtype()));
}

OPDOCK_PREPARING OpSpec& with_loss(OpSpec& op) {
  return op.optional_attribute<int64_t>("ignore_index")
      .attribute("reduction", "mean")
      .uses("not_equals", "onnx.GatherElements", "gather", "reduce_sum", "divide")
      .sample("float32[2,5] int64[2]=4,0 float32[5]");
}

}  // namespace

OPDOCK_PREPARING void add_losses(Ops& ops) {
  with_loss(add(
      ops, "NegativeLogLikelihoodLoss", "scores, labels, weights?",
      +[](const Call& call) { return likelihood_loss(call, scores_of(call)); },
      "minus the weighted score of each label."));
  with_loss(add(ops, "SoftmaxCrossEntropyLoss", "scores, labels, weights?", cross_entropy,
                "NegativeLogLikelihoodLoss of the scores' LogSoftmax, and that itself."))
      .uses("log_softmax");
}

}  // namespace opdock::onnx
