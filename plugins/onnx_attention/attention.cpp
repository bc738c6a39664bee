// Attention, and the plugin itself.
#include "common/operands/product.hpp"
#include "onnx_attention.hpp"

namespace opdock::onnx {
namespace {

/// Keys or values, after those of the past.
OPDOCK_PREPARING Value with_past(const Call& call, int64_t input, int64_t past) {
  const Value now = heads_of(call, input_like(call, input), "kv_num_heads");
  if (!call.optional_input(past)) return now;
  return call.invoke("concat", {expect_rank(input_like(call, past), 4, "the past"), now},
                     {.iargs = {2}});
}

OPDOCK_PREPARING Value as_bias(const Value& allowed, const Value& model) {
  return Call(model.call())
      .invoke("select", {allowed, number_like(model, 0), number_like(model, -HUGE_VAL)});
}

/// The mask as something to add to the scores. Keys past its end are masked.
OPDOCK_PREPARING Value mask_bias(const Value& mask, const Value& scores) {
  const Call call(mask.call());
  const Value bias =
      mask.dtype() == DType::boolean ? as_bias(mask, scores) : mask.as(scores.dtype());
  if (bias.rank() == 0 || bias.dim(-1) >= scores.dim(3)) return bias;
  Shape widths(2 * bias.rank());
  widths.back() = scores.dim(3) - bias.dim(-1);
  return call.invoke(
      "pad", {bias, call.constant(widths, {bias.rank(), 2}), number_like(scores, -HUGE_VAL)});
}

/// The keys [first, last) that each query may see by their positions alone. Unlike a matrix of
/// flags, they take no more room than the queries do.
struct VisibleKeys {
  Value first, last;
};

/// Gives nothing if every query may see every key.
OPDOCK_PREPARING std::optional<VisibleKeys> visible_keys(const Call& call, const Value& scores) {
  const int64_t queries = scores.dim(2);
  const int64_t keys = scores.dim(3);
  const int64_t left = integer(call, "left_window_size");
  const int64_t right = flag(call, "is_causal") ? 0 : integer(call, "right_window_size");
  const std::optional<Value> given = call.optional_input(6);
  if (left < 0 && right < 0 && !given) return std::nullopt;
  require(keys <= std::numeric_limits<int32_t>::max(), "cannot mask as many as {} keys", keys);
  const Value lengths = given
                            ? placed_at(expect_shape(*given, {scores.dim(0)}, "the lengths"), 0, 4)
                            : call.constant(keys);
  // The queries are the last of the true keys, or else those that follow the past.
  const int64_t has_lengths = given ? 1 : 0;
  const int64_t past = call.optional_input(4) ? call.input(4).dim(2) : 0;
  const auto edge = [&](int64_t offset) {
    const auto at = [=](int64_t query, int64_t length) {
      require(length >= 0 && length <= keys, "a length must be from 0 to {}, but is {}", keys,
              length);
      return std::clamp<int64_t>(query + (has_lengths != 0 ? length - queries : past) + offset, 0,
                                 length);
    };
    return map<int32_t(int64_t, int64_t)>(at, positions(call, queries, 0, 2), lengths);
  };
  const auto reach = [&](int64_t window) {
    return window < 0 ? queries + keys : std::min(window, queries + keys);
  };
  return VisibleKeys{edge(-reach(left)), edge(reach(right) + 1)};
}

/// x, plus -inf for the keys that are not visible.
OPDOCK_PREPARING Value hidden(const Value& x, const VisibleKeys& visible, int64_t keys) {
  return dispatch<Floats>(x.dtype(), [&]<class T>() {
    const auto hide = [](T score, int32_t key, int32_t first, int32_t last) {
      return score + (key >= first && key < last ? 0 : -std::numeric_limits<T>::infinity());
    };
    return map<T(T, int32_t, int32_t, int32_t)>(hide, x, positions(Call(x.call()), keys),
                                                visible.first, visible.last);
  });
}

/// The greatest bias of each query, which is -inf if all its keys are masked. Gives nothing if
/// there is no mask that could hide them.
OPDOCK_PREPARING std::optional<Value> greatest_bias(const std::optional<Value>& bias,
                                                    const std::optional<VisibleKeys>& visible,
                                                    const Value& scores) {
  if (visible && !bias)
    return as_bias(map<bool(int32_t, int32_t)>(std::less<>{}, visible->first, visible->last),
                   scores);
  if (!bias || (bias->rank() == 0 && !visible)) return std::nullopt;
  return reduced("reduce_max", visible ? hidden(*bias, *visible, scores.dim(3)) : *bias, {-1});
}

struct SoftCap {
  static constexpr int cost = 16;
  double cap;
  template <class T>
  T operator()(T x) const {
    return T(cap) * math::tanh(x / T(cap));
  }
};

struct UnlessMasked {
  template <class T>
  T operator()(T weight, T greatest_bias) const {
    return greatest_bias == -std::numeric_limits<T>::infinity() ? 0 : weight;
  }
};

OPDOCK_PREPARING void attention(const Call& call) {
  const DType type = expect_float(call.input(0), "the queries").dtype();
  require(call.optional_input(4).has_value() == call.optional_input(5).has_value(),
          "needs both past keys and past values, or neither");
  const Value q = widened(heads_of(call, call.input(0), "q_num_heads"));
  const Value k = with_past(call, 1, 4);
  const Value v = with_past(call, 2, 5);
  // The heads that share keys make one tall matrix, so keys and values are never repeated.
  const Shape tall{q.dim(0), k.dim(1), checked_product(group_size(q, k, v), q.dim(2))};
  const Shape rows = subshape(q.shape(), 0, 3);
  const double scale =
      call.has_attribute("scale") ? real(call, "scale") : 1 / std::sqrt(double(q.dim(3)));
  const Value scaled = call.invoke("multiply", {q, number_like(q, scale)});
  const Value scores = product(scaled.reshape(joined(tall, {q.dim(3)})), k.move_axis(2, 3))
                           .reshape(joined(rows, {k.dim(2)}));
  const double cap = real(call, "softcap");
  const Value capped = cap > 0 ? map<Floats>(SoftCap{cap}, scores) : scores;
  const std::optional<Value> bias =
      call.optional_input(3) ? std::optional(mask_bias(call.input(3), scores)) : std::nullopt;
  const std::optional<VisibleKeys> visible = visible_keys(call, scores);
  Value biased = bias ? call.invoke("add", {capped, bias->broadcast(scores.shape())}) : capped;
  if (visible) biased = hidden(biased, *visible, k.dim(2));
  const bool is_wider = named_type(call, "softmax_precision", type) == DType::float64;
  const Value weights =
      call.invoke("softmax", is_wider ? biased.as(DType::float64) : biased).as(q.dtype());
  const std::optional<Value> greatest = greatest_bias(bias, visible, scores);
  const auto unless_masked = [&](const Value& x) {
    return greatest ? map<Floats>(UnlessMasked{}, x, *greatest) : x;
  };
  const Value y = unless_masked(
      product(weights.reshape(joined(tall, {k.dim(2)})), v).reshape(joined(rows, {v.dim(3)})));
  call.result((call.input(0).rank() == 3 ? merged_heads(y) : y).as(type));
  call.result(k);
  call.result(v);
  const int64_t stage = integer(call, "qk_matmul_output_mode");
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode must be from 0 to 3, but is {}", stage);
  call.result(std::array{scores, capped, biased, unless_masked(weights)}[stage].as(type));
}

OPDOCK_PREPARING void add_attention(Ops& ops) {
  add(ops, "Attention", "q, k, v, mask?, past_key?, past_value?, lengths?", attention,
      "softmax(scale * q @ k^T + mask) @ v by heads; the keys and values so far; the scores at "
      "some stage.")
      .attribute("is_causal", 0)
      .optional_attribute<int64_t>("q_num_heads")
      .optional_attribute<int64_t>("kv_num_heads")
      .optional_attribute<double>("scale")
      .attribute("softcap", 0.0)
      .optional_attribute<int64_t>("softmax_precision")
      .attribute("qk_matmul_output_mode", 0)
      .attribute("left_window_size", -1)
      .attribute("right_window_size", -1)
      .uses("matmul", "softmax", "add", "multiply", "reduce_max", "select", "concat", "pad")
      .sample("float32[2,4,3,8] float32[2,1,5,8] float32[2,1,5,6] float32[3,5] --attr=is_causal=1");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_attention", "1.0", ops) {
  opdock::onnx::add_attention(ops);
  opdock::onnx::add_rotary_embedding(ops);
  opdock::onnx::add_linear_attention(ops);
}
