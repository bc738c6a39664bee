// Losses. The weighted ones take (predictions, weights, labels).
#include "loss.hpp"

#include "common/formulas/activation.hpp"
#include "common/formulas/arithmetic.hpp"
#include "common/formulas/division.hpp"
#include "common/operands/expect.hpp"
#include "common/reductions/rescaled.hpp"
#include "common/reductions/softmax.hpp"

namespace opdock::loss {
namespace {

enum Reduction : int64_t { none, sum, mean_by_weight, mean_by_count };

Value total(const Value& x, const Shape& axes = {}) {
  return fold<Floats>(reductions::Sum{}, x, axes);
}

/// Predictions and labels of one shape, in the type in which the former are computed.
std::pair<Value, Value> operands(const Call& call, int64_t labels) {
  const Value p = expect_float(call.input(0), "the first input");
  const DType type = compute_type(p.dtype());
  return {p.as(type), expect_shape(call.input(labels), p.shape(), "the labels").as(type)};
}

Value weighted(const Call& call, const Value& errors) {
  const int64_t reduction = call.iarg(0);
  require(reduction >= none && reduction <= mean_by_count,
          "the reduction must be from 0 to 3, but is {}", reduction);
  Value weights = call.input(1).as(errors.dtype());
  if (weights.rank() > errors.rank())
    weights = expect_shape(weights, weights.size() == 1 ? Shape{} : errors.shape(), "the weights");
  weights = weights.broadcast(errors.shape());
  Value loss = map<Floats>(elementwise::Multiply{}, errors, weights);
  if (reduction != none) loss = total(loss);
  if (reduction == mean_by_count) weights = weights.as(DType::boolean).as(errors.dtype());
  if (reduction >= mean_by_weight)
    loss = map<Floats>(elementwise::SafeDivide{}, loss, total(weights));
  return loss.as(call.input(0).dtype());
}

struct AbsoluteError {
  template <class T>
  T operator()(T p, T y) const {
    return std::abs(p - y);
  }
};

struct LogError {
  static constexpr int cost = 20;
  double epsilon = 0;

  template <class T>
  T operator()(T p, T y) const {
    return (-y * math::log(p + T(epsilon))) - ((1 - y) * math::log(1 - p + T(epsilon)));
  }
};

/// A label moved towards an even spread over the classes.
struct Smooth {
  double smoothing, classes;

  template <class T>
  T operator()(T y) const {
    return (y * T(1 - smoothing)) + T(smoothing / classes);
  }
};

struct SigmoidError {
  static constexpr int cost = 24;
  double smoothing = 0;

  /// ln(1 + e^p) - p*y, arranged so that the large terms cancel first.
  template <class T>
  T operator()(T p, T y) const {
    return (std::max<T>(p, 0) - (p * Smooth{smoothing, 2}(y))) +
           elementwise::softplus(-std::abs(p));
  }
};

struct Hinge {
  template <class T>
  T operator()(T p, T y) const {
    const T margin = 1 - (((2 * y) - 1) * p);
    return margin < 0 ? 0 : margin;
  }
};

struct Huber {
  double delta;

  template <class T>
  T operator()(T p, T y) const {
    const T error = std::abs(p - y);
    return error <= T(delta) ? error * error / 2 : T(delta) * (error - (T(delta) / 2));
  }
};

struct PoissonError {
  static constexpr int cost = 24;
  bool is_full;  ///< Adds Stirling's approximation to ln(y!), but 0 for a count of 0.

  template <class T>
  T operator()(T log_p, T y) const {
    const T stirling = ((y + T(0.5)) * math::log(y)) - y + T(std::log(2 * std::numbers::pi) / 2);
    return math::exp(log_p) - (y * log_p) + (is_full && y != 0 ? stirling : 0);
  }
};

template <class Error>
Value elementwise_loss(const Call& call, const Error& error) {
  const auto [p, y] = operands(call, 2);
  return weighted(call, map<Floats>(error, p, y));
}

/// In float64, since the terms of the full loss all but cancel for a large count.
Value poisson_loss(const Call& call) {
  const auto [p, y] = operands(call, 2);
  const PoissonError error{call.iarg(1, 0) != 0};
  return weighted(call, map<double(double, double)>(error, p, y).as(p.dtype()));
}

Value log_softmax(const Call& call, const Value& logits) {
  return lines::apply<LogSoftmax>(call, logits, {normalize_axis(-1, logits.rank())});
}

/// As in ND4J, smoothing counts the classes along axis 1, even where more axes follow.
Value cross_entropy(const Call& call, int64_t labels, double smoothing) {
  const auto [logits, y] = operands(call, labels);
  const Smooth smooth{smoothing, double(logits.dim(logits.rank() > 1 ? 1 : -1))};
  const auto term = [=]<class T>(T log_p, T label) {
    const T share = smooth(label);
    return share == 0 && std::isinf(log_p) ? 0 : -share * log_p;
  };
  return total(map<Floats>(term, log_softmax(call, logits), y), {-1});
}

/// Unreduced, ND4J gives the losses of a matrix as a column.
Value softmax_loss(const Call& call) {
  const Value loss = weighted(call, cross_entropy(call, 2, call.param(0, 0)));
  return call.iarg(0) == none && loss.rank() < 2 ? loss.reshape({loss.size(), 1}) : loss;
}

Value cosine_loss(const Call& call) {
  const auto [p, y] = operands(call, 2);
  const Value dots = fold<Floats>(reductions::Sum{}, map<Floats>(elementwise::Multiply{}, p, y),
                                  {normalize_axis(call.iarg(1), p.rank())}, true);
  return weighted(call, map<Floats>([](auto dot) { return 1 - dot; }, dots));
}

/// ND4J's 4(n sum(d^2) - sum(d)^2)/(n(n - 1)) for each example, where d = p - y and n is the size
/// of axis 1. It is worked out from the variance of d, since those two sums cancel.
Value pairwise_loss(const Call& call) {
  const auto [p, y] = operands(call, 2);
  require(p.rank() >= 2, "the predictions must have rank 2 or more, but have shape {}", p.shape());
  const int64_t size = element_count(p.shape(), 1);
  const Value d =
      map<double(double, double)>(elementwise::Subtract{}, p, y).reshape({p.dim(0), size});
  const auto formula = [n = double(p.dim(1)), all = double(size)](double mean, double variance) {
    const double surplus = all == n ? 0 : (all - n) * mean * mean;
    return 4 * all * ((n * variance) - surplus) / (n * (n - 1));
  };
  const Value errors =
      map<double(double, double)>(formula, fold<Types<double>>(reductions::Mean{}, d, {1}),
                                  fold<Types<double>>(reductions::Variance{false}, d, {1}));
  Shape shape(p.rank(), 1);
  shape[0] = p.dim(0);
  return weighted(call, errors.reshape(shape).as(p.dtype()));
}

/// (1 - y)x + (1 + (w - 1)y) ln(1 + e^-x), as two terms that cannot cancel.
Value weighted_logistic_loss(const Call& call) {
  const Value x = expect_float(call.input(1), "the logits");
  const DType type = compute_type(x.dtype());
  const auto formula = [](auto logit, auto y, auto weight) {
    return ((1 - y) * elementwise::softplus(logit)) + (weight * y * elementwise::softplus(-logit));
  };
  return map<Floats>(formula, x, expect_shape(call.input(0), x.shape(), "the labels").as(type),
                     call.input(2).as(type).broadcast(x.shape()));
}

Value sparse_cross_entropy(const Call& call) {
  const Value logits = expect_rank_from(call.input(1), 1, "the logits");
  const int64_t classes = logits.dim(-1);
  Shape shape = logits.shape();
  shape.pop_back();
  const Value labels =
      expect_shape(expect_integer(call.input(0), "the labels"), shape, "the labels");
  const Value loss = call.allocate(compute_type(logits.dtype()), shape);
  const int64_t count = loss.size();
  dispatch<Floats>(logits.dtype(), [&]<class T>() {
    call.run({log_softmax(call, logits), labels}, {loss},
             [=](const Run&, const T* log_p, const int64_t* label, T* out) {
               for (int64_t i = 0; i < count; ++i) {
                 require(label[i] >= 0 && label[i] < classes, "label {} is not one of {} classes",
                         label[i], classes);
                 out[i] = -log_p[(i * classes) + label[i]];
               }
             });
  });
  return loss.as(logits.dtype());
}

void add_ops(Ops& ops) {
  const auto add = [&](const char* name, auto make) -> OpSpec& {
    return ops.op(name, make)
        .sample(
            "float32[2,3]=0.1,0.9,0.5,0.3,0.2,0.7 float32[2,1] float32[2,3] --iargs=2 "
            "--params=0.1");
  };
  add("mean_sqerr_loss",
      [](const Call& call) { return elementwise_loss(call, elementwise::SquaredSubtract{}); })
      .doc("The weighted (p - y)^2, for inputs (p, weights, y).")
      .params("reduction");
  add("absolute_difference_loss",
      [](const Call& call) { return elementwise_loss(call, AbsoluteError{}); })
      .doc("The weighted |p - y|, for inputs (p, weights, y).")
      .params("reduction");
  add("log_loss",
      [](const Call& call) { return elementwise_loss(call, LogError{call.param(0, 0)}); })
      .doc("The weighted binary cross entropy of probabilities p, for inputs (p, weights, y).")
      .params("epsilon=0,reduction");
  add("sigm_cross_entropy_loss",
      [](const Call& call) { return elementwise_loss(call, SigmoidError{call.param(0, 0)}); })
      .doc("The weighted binary cross entropy of logits p, for inputs (p, weights, y).")
      .params("smoothing=0,reduction");
  add("hinge_loss", [](const Call& call) { return elementwise_loss(call, Hinge{}); })
      .doc("The weighted max(0, 1 - (2y - 1)p), for inputs (p, weights, y).")
      .params("reduction");
  add("huber_loss", [](const Call& call) { return elementwise_loss(call, Huber{call.param(0)}); })
      .doc("The weighted (p - y)^2/2, linear beyond delta, for inputs (p, weights, y).")
      .params("delta,reduction");
  add("log_poisson_loss", poisson_loss)
      .doc("The weighted exp(p) - y*p, and if full Stirling's ln(y!), for inputs (p, weights, y).")
      .params("reduction,full=0");
  add("mean_pairwssqerr_loss", pairwise_loss)
      .doc("The weighted 4 times the variance of p - y in each row, for inputs (p, weights, y).")
      .params("reduction");
  ops.op("cosine_distance_loss", cosine_loss)
      .doc("The weighted 1 - sum(p*y) along an axis, for inputs (p, weights, y).")
      .params("reduction,axis")
      .sample("float32[2,3] float32[2,1] float32[2,3] --iargs=2,1");
  ops.op("weighted_cross_entropy_with_logits", weighted_logistic_loss)
      .doc("The binary cross entropy with its positive term times w, for inputs (y, logits, w).")
      .sample("float32[2,3] float32[2,3] float32[3]");
  add("softmax_cross_entropy_loss", softmax_loss)
      .doc("The weighted cross entropy along the last axis, for inputs (logits, weights, labels).")
      .params("smoothing=0,reduction");
  ops.op("softmax_cross_entropy_loss_with_logits",
         [](const Call& call) { return cross_entropy(call, 1, 0).as(call.input(0).dtype()); })
      .doc("-sum(labels*log_softmax(logits)) along the last axis, for inputs (logits, labels).")
      .sample("float32[3,4] float32[3,4]");
  ops.op("sparse_softmax_cross_entropy_loss_with_logits", sparse_cross_entropy)
      .doc("-log_softmax(logits) at the class of each label, for inputs (labels, logits).")
      .sample("int32[3]=2,0,3 float32[3,4]");
}

}  // namespace
}  // namespace opdock::loss

OPDOCK_PLUGIN("loss", "1.0", ops) {
  opdock::loss::add_ops(ops);
  opdock::loss::add_ctc(ops);
}
