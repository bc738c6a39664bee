// Linear attention, which keeps a matrix of state for each head in the place of a growing cache.
#include "onnx_attention.hpp"

namespace opdock::onnx {
namespace {

/// Tensors are [batch * heads, steps, size], with the queries' groups before their steps.
template <class T>
struct Recurrence {
  int64_t heads, group, steps, key_size, value_size, corrects;
  double scale;

  /// `work` has a row for each head.
  void operator()(const Run& run, const T* q, const T* k, const T* v, const T* decay, const T* beta,
                  T* state, T* y, T* work) const {
    const auto cost = convert<int64_t>(double(steps) * double(key_size) * double(value_size) * 4);
    run.parallel_for(heads, cost, [&](int64_t begin, int64_t end) {
      vectorized(run.isa(), [&] {
        for (int64_t head = begin; head < end; ++head)
          for (int64_t step = 0; step < steps; ++step) {
            const int64_t at = (head * steps) + step;
            T* const memory = state + (head * key_size * value_size);
            update(memory, k + (at * key_size), v + (at * value_size), decay + (at * key_size),
                   beta[at], work + (head * value_size));
            for (int64_t member = head * group; member < (head + 1) * group; ++member)
              recall(memory, q + (((member * steps) + step) * key_size), T(scale),
                     y + (((member * steps) + step) * value_size));
          }
      });
    });
  }

  /// out = factor * key @ memory
  void recall(const T* memory, const T* key, T factor, T* out) const {
    std::fill_n(out, value_size, 0);
    for (int64_t i = 0; i < key_size; ++i)
      add_scaled(out, factor * key[i], memory + (i * value_size));
  }

  void update(T* memory, const T* key, const T* value, const T* decay, T beta, T* change) const {
    for (int64_t i = 0; i < key_size; ++i) {
      const T kept = math::exp(decay[i]);
      for (int64_t j = 0; j < value_size; ++j) memory[(i * value_size) + j] *= kept;
    }
    if (corrects != 0) {
      recall(memory, key, -beta, change);
      add_scaled(change, beta, value);
      value = change;
    }
    for (int64_t i = 0; i < key_size; ++i) add_scaled(memory + (i * value_size), key[i], value);
  }

  void add_scaled(T* sum, T factor, const T* row) const {
    OPDOCK_INDEPENDENT
    for (int64_t j = 0; j < value_size; ++j) sum[j] += factor * row[j];
  }
};

OPDOCK_PREPARING void linear_attention(const Call& call) {
  const Value q = by_heads(call, expect_float(call.input(0), "the queries"), "q_num_heads");
  const Value k = by_heads(call, input_like(call, 1), "kv_num_heads");
  const Value v = by_heads(call, input_like(call, 2), "kv_num_heads");
  const int64_t group = group_size(q, k, v);
  require(q.dim(2) == k.dim(2), "it has {} steps of queries, but {} of keys", q.dim(2), k.dim(2));
  const int64_t rule = choice(call, "update_rule", {"linear", "gated", "delta", "gated_delta"});
  const bool decays = rule % 2 == 1;
  const bool corrects = rule >= 2;
  require(call.optional_input(4).has_value() == decays &&
              call.optional_input(5).has_value() == corrects,
          "a gated rule, and no other, takes a decay; a delta rule, and no other, takes beta");
  const Value zero = call.constant(0.0F);
  const Value decay = decays ? by_heads(call, call.input(4), "kv_num_heads") : zero;
  const Value beta = corrects ? expect_rank(call.input(5), 3, "beta").move_axis(2, 1) : zero;
  const std::optional<Value> past = call.optional_input(3);
  const DType type = compute_type(q.dtype());
  const Value state = call.allocate(type, {k.dim(0), k.dim(1), k.dim(3), v.dim(3)});
  state.assign(past ? expect_shape(*past, state.shape(), "the past state") : zero);
  const Value y = call.allocate(type, {q.dim(0), q.dim(1), q.dim(2), v.dim(3)});
  const int64_t heads = checked_product(k.dim(0), k.dim(1));
  const double scale =
      real(call, "scale") != 0 ? real(call, "scale") : 1 / std::sqrt(double(k.dim(3)));
  dispatch<Floats>(type, [&]<class T>() {
    call.run({q, k, v, decay.broadcast(k.shape()), beta.broadcast(subshape(k.shape(), 0, 3))},
             {state, y, call.allocate(type, {heads, v.dim(3)})},
             Recurrence<T>{heads, group, k.dim(2), k.dim(3), v.dim(3), corrects, scale});
  });
  call.result(merged_heads(y).as(q.dtype()));
  call.result(state.as(past.value_or(q).dtype()));
}

}  // namespace

OPDOCK_PREPARING void add_linear_attention(Ops& ops) {
  add(ops, "LinearAttention", "q, k, v, past_state?, decay?, beta?", linear_attention,
      "at each step, scale * q @ S, where S decays and gains the outer product of k and v; the "
      "last S.")
      .attribute<int64_t>("q_num_heads")
      .attribute<int64_t>("kv_num_heads")
      .attribute("scale", 0.0)
      .attribute("update_rule", "gated_delta")
      .attribute("chunk_size", 64)
      .sample(
          "float32[2,3,8] float32[2,3,4] float32[2,3,5] float32[2,1,4,5] float32[2,3,1] "
          "float32[2,3,1] --attr=q_num_heads=2 --attr=kv_num_heads=1");
}

}  // namespace opdock::onnx
