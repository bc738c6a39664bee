// Attention as ND4J lays it out: features before time, as in [batch, features, steps].
#include "common/kernels/grid.hpp"
#include "common/operands/expect.hpp"
#include "common/operands/product.hpp"
#include "common/reductions/softmax.hpp"

namespace opdock::attention {
namespace {

Value transposed(const Value& x) { return x.move_axis(-1, -2); }

/// Both have time before features: [batch, heads?, queries, features or keys]. The weights
/// are whole only if the call asks for them.
struct Attended {
  Value values, weights;
};

/// Attends with q, k and v of [batch, heads?, features, steps].
Attended attend(const Call& call, const Value& q, const Value& k, const Value& v,
                int64_t mask_input) {
  bool fit = k.rank() == q.rank() && v.rank() == q.rank() && k.dim(-2) == q.dim(-2) &&
             v.dim(-1) == k.dim(-1);
  for (int64_t axis = 0; fit && axis < q.rank() - 2; ++axis)
    fit = k.dim(axis) == q.dim(axis) && v.dim(axis) == q.dim(axis);
  require(fit, "queries {}, keys {} and values {} do not fit together", q.shape(), k.shape(),
          v.shape());
  Shape per_key(q.rank(), 1);
  per_key.front() = k.dim(0);
  per_key.back() = k.dim(-1);
  const Value mask = call.input_count() > mask_input
                         ? expect_shape(call.input(mask_input), per_key, "the mask")
                         : call.constant(1.0F);
  const double scale = call.iarg(0) != 0 && q.dim(-2) > 0 ? 1 / std::sqrt(q.dim(-2)) : 1;
  const auto attend_with = [&](const Value& queries) -> Attended {
    const Value products = product(transposed(queries), k);
    const Value scores =
        map<Floats>([=]<class T>(T x, T kept) { return (x * T(scale)) + (T(1e9) * (kept - 1)); },
                    products, mask.as(products.dtype()));
    const Value weights = lines::apply<Softmax>(call, scores, {q.rank() - 1});
    return {product(weights, transposed(v)), weights};
  };

  // Unless the weights are wanted, the queries take turns, so that the scores stay no larger than
  // the inputs, or than a few megabytes.
  constexpr int64_t most_turns = 1024;
  const int64_t queries = q.dim(-1);
  const int64_t scores_of_one =
      checked_product(element_count(q.shape(), 0, q.rank() - 2), k.dim(-1));
  const int64_t room = std::max<int64_t>(k.size() + v.size(), 1 << 20);
  const int64_t at_once =
      std::max(room / std::max<int64_t>(scores_of_one, 1), divide_up(queries, most_turns));
  if (call.iarg(1) != 0 || queries <= at_once) return attend_with(q);
  std::optional<Value> values;
  for (int64_t first = 0;; first += at_once) {
    const int64_t count = std::min(at_once, queries - first);
    const Attended part = attend_with(q.slice(-1, first, count));
    Shape shape = part.values.shape();
    shape[shape.size() - 2] = queries;
    if (!values) values = call.allocate(part.values.dtype(), shape);
    values->slice(-2, first, count).assign(part.values);
    if (first + count == queries) return {*values, part.weights};
  }
}

void give(const Call& call, const Attended& attended) {
  const DType type = call.input(0).dtype();
  call.result(transposed(attended.values).as(type));
  if (call.iarg(1) != 0) call.result(transposed(attended.weights).as(type));
}

void dot_product_attention(const Call& call) {
  const Value q = expect_float(call.input(0), "the queries");
  require(q.rank() == 3 || q.rank() == 4, "the queries must have rank 3 or 4, but have shape {}",
          q.shape());
  give(call, attend(call, q, call.input(1), call.input(2), 3));
}

/// Input `index`, projected for each head: [batch, heads, features, steps].
Value project(const Call& call, int64_t index) {
  const Value x = expect_rank(expect_float(call.input(index), "a sequence"), 3, "a sequence");
  const Value w = expect_rank(call.input(3 + index), 3, "a projection");
  require(w.dim(2) == x.dim(1), "projection {} takes {} features, but sequence {} has {}",
          w.shape(), w.dim(2), x.shape(), x.dim(1));
  return call.invoke("tensormmul", factors(x, w), {.iargs = {1, 1, 1, 2}}).move_axis(1, -1);
}

void multi_head_dot_product_attention(const Call& call) {
  const auto [values, weights] =
      attend(call, project(call, 0), project(call, 1), project(call, 2), 7);
  const int64_t heads = values.dim(1);
  const int64_t features = values.dim(3);
  const int64_t outputs = expect_rank(call.input(6), 2, "the output projection").dim(1);
  const Value w = expect_shape(call.input(6), {checked_product(heads, features), outputs},
                               "the output projection");
  const Value joined =
      call.invoke("tensormmul", factors(values, w.reshape({heads, features, outputs})),
                  {.iargs = {2, 1, 3, 2, 0, 1}});
  give(call, {joined, weights});
}

void add_ops(Ops& ops) {
  ops.op("dot_product_attention", dot_product_attention)
      .doc("v softmax(k^T q) for inputs (q, k, v, mask?), and if asked the softmax itself.")
      .attribute<int64_t>("scaled")
      .attribute<int64_t>("give_weights")
      .uses("matmul")
      .sample("float32[2,4,3] float32[2,4,5] float32[2,6,5] --iargs=1,1")
      .sample("float32[1,2,4,3] float32[1,2,4,2] float32[1,2,5,2] float32[1,2]=1,0 --iargs=0,0");
  ops.op("multi_head_dot_product_attention", multi_head_dot_product_attention)
      .doc(
          "dot_product_attention between projections, for inputs (q, k, v, Wq, Wk, Wv, Wo, mask?).")
      .attribute<int64_t>("scaled")
      .attribute<int64_t>("give_weights")
      .uses("matmul", "tensormmul")
      .weights(3)
      .weights(4)
      .weights(5)
      .weights(6)
      .sample(
          "float32[2,4,3] float32[2,4,5] float32[2,4,5] float32[2,3,4] float32[2,3,4] "
          "float32[2,3,4] float32[6,5] --iargs=1,1");
}

}  // namespace
}  // namespace opdock::attention

OPDOCK_PLUGIN("attention", "1.0", ops) { opdock::attention::add_ops(ops); }
