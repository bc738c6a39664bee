// ONNX's recurrent layers. Each direction is one call of a standard layer.
#include "common/operands/onnx.hpp"

namespace opdock::onnx {
namespace {

using Reals = std::vector<double>;
using Words = std::vector<std::string>;

/// The activations of all directions, as the standard layers take them.
class Activations {
 public:
  OPDOCK_PREPARING Activations(const Call& call, const Words& usual, int64_t directions)
      : count_(std::ssize(usual)), limit_(call.has_attribute("clip") ? real(call, "clip") : 0) {
    auto names = call.attribute<Words>("activations");
    if (names.empty())
      for (int64_t k = 0; k < count_ * directions; ++k) names.push_back(usual[k % count_]);
    require(std::ssize(names) >= count_ * directions, "needs {} activations, but got {}",
            count_ * directions, names.size());
    // Only the functions that have an alpha or a beta take one from the lists.
    auto alphas = call.attribute<Reals>("activation_alpha");
    auto betas = call.attribute<Reals>("activation_beta");
    for (std::string& name : names) {
      for (char& letter : name)
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
      const int64_t kind =
          place_among({"tanh", "relu", "sigmoid", "affine", "leakyrelu", "thresholdedrelu",
                       "scaledtanh", "hardsigmoid", "elu", "softsign", "softplus"},
                      name, "an activation");
      constexpr double no = NAN;
      constexpr double usual_alphas[] = {no, no, no, 1, 0.01, 1, 1, 0.2, 1, no, no};
      constexpr double usual_betas[] = {no, no, no, 0, no, no, 1, 0.5, no, no, no};
      kinds_.push_back(kind);
      alphas_.push_back(take(alphas, usual_alphas[kind]));
      betas_.push_back(take(betas, usual_betas[kind]));
    }
  }

  OPDOCK_PREPARING CalleeArgs of(int64_t direction) const {
    const auto part = [&]<class T>(const std::vector<T>& all) {
      return std::vector<T>(&all[direction * count_], &all[direction * count_] + count_);
    };
    return {.attributes = {{"limit", limit_},
                           {"activations", part(kinds_)},
                           {"alphas", part(alphas_)},
                           {"betas", part(betas_)}}};
  }

 private:
  static double take(Reals& given, double usual) {
    if (std::isnan(usual)) return 0;
    if (given.empty()) return usual;
    const double first = given.front();
    given.erase(given.begin());
    return first;
  }

  int64_t count_;
  double limit_;
  Shape kinds_;
  Reals alphas_, betas_;
};

/// One direction of a layer, with time first, and running forwards.
struct Direction {
  /// This direction's part of an input of shape [directions, `shape`...], or zeros.
  OPDOCK_PREPARING Value input(int64_t index, const Shape& shape, const char* role) const {
    if (!call.optional_input(index)) return number_like(x, 0, shape);
    return widened(picked(expect_shape(call.input(index), joined({count}, shape), role), 0, side));
  }

  OPDOCK_PREPARING Value initial(int64_t index) const {
    const Shape shape{x.dim(1), units};
    if (!call.optional_input(index) || !flag(call, "layout")) return input(index, shape, "a state");
    return picked(expect_shape(call.input(index), {x.dim(1), count, units}, "a state"), 1, side);
  }

  /// Blocks of `units` along the first axis, in another order.
  OPDOCK_PREPARING Value reordered(const Value& gates, const Shape& order) const {
    const Value result = call.allocate(gates.dtype(), gates.shape());
    for (int64_t k = 0; k < std::ssize(order); ++k)
      result.slice(0, k * units, units).assign(gates.slice(0, order[k] * units, units));
    return result;
  }

  /// The biases of the input's product, or of the state's.
  OPDOCK_PREPARING Value bias(int64_t half, const Shape& order) const {
    const int64_t width = std::ssize(order) * units;
    return reordered(input(3, {2 * width}, "the bias").slice(0, half * width, width), order);
  }

  /// (x, h, Wx, Wh, b), with the gates in this order. `state_bias` is added to the input's.
  OPDOCK_PREPARING std::vector<std::optional<Value>> operands(const Shape& order,
                                                              const Value& state_bias) const {
    const int64_t width = std::ssize(order) * units;
    const auto weights = [&](int64_t index, int64_t size) {
      call.input(index);  // Fails if it is left out.
      return reordered(input(index, {width, size}, "the weights"), order).permute({1, 0});
    };
    return {x, initial(5), weights(1, x.dim(2)), weights(2, units),
            call.invoke("add", {bias(0, order), state_bias})};
  }

  /// Every state and the last, for a layer that ran all steps of each example. As in ONNX Runtime,
  /// an example of no steps ends with zeros.
  OPDOCK_PREPARING std::vector<Value> cut_to_lengths(const Value& states) const {
    if (!lengths) return {states, x.dim(0) > 0 ? picked(states, 0, x.dim(0) - 1) : initial(5)};
    const Value is_within =
        call.invoke("less", {positions(call, x.dim(0), 0, 3), placed_at(*lengths, 1, 3)});
    const Value places = call.invoke(
        "stack", {lengths->as(DType::int64), positions(call, x.dim(1))}, {.iargs = {1}});
    return {call.invoke("select", {is_within, states, number_like(x, 0)}),
            call.invoke("gather_nd", {states.pad({1, 0, 0, 0, 0, 0}), places})};
  }

  OPDOCK_PREPARING CalleeArgs args_with(const char* name, bool value) const {
    CalleeArgs extended = args;
    extended.attributes.emplace_back(name, value);
    return extended;
  }

  Call call;
  int64_t side, count, units;
  Value x;
  std::optional<Value> lengths;
  CalleeArgs args;
};

/// Gives the state at every step, and then each last state.
using Cell = std::vector<Value> (*)(const Direction& direction);

OPDOCK_PREPARING std::vector<Value> rnn(const Direction& d) {
  return d.cut_to_lengths(d.call.invoke("rnn_sequence", d.operands({0}, d.bias(1, {0})), d.args));
}

OPDOCK_PREPARING std::vector<Value> gru(const Direction& d) {
  const Shape order{1, 0, 2};  // ONNX's gates are z, r and the candidate.
  const Value bias = d.bias(1, order);
  std::vector<std::optional<Value>> operands =
      d.operands(order, bias.slice(0, 0, 2 * d.units).pad({0, d.units}));
  operands.emplace_back(bias.slice(0, 2 * d.units, d.units));
  const CalleeArgs args = d.args_with("resets_first", !flag(d.call, "linear_before_reset"));
  return d.cut_to_lengths(d.call.invoke("gru_sequence", operands, args));
}

OPDOCK_PREPARING std::vector<Value> lstm(const Direction& d) {
  const Shape order{0, 2, 3, 1};  // ONNX's gates are i, o, f and g; its peepholes i, o and f.
  std::vector<std::optional<Value>> operands = d.operands(order, d.bias(1, order));
  operands.emplace_back(d.initial(6));
  operands.emplace_back();
  if (d.call.optional_input(7))
    operands.back() =
        d.reordered(d.input(7, {3 * d.units}, "the peepholes"), {0, 2, 1}).reshape({3, d.units});
  operands.push_back(d.lengths);
  const CalleeArgs args = d.args_with("coupled", flag(d.call, "input_forget"));
  return d.call.invoke_all("lstm_sequence", operands, args);
}

OPDOCK_PREPARING void run_layer(const Call& call, Cell cell, const Words& usual_activations) {
  enum { forward, reverse, bidirectional };
  const int64_t direction = choice(call, "direction", {"forward", "reverse", "bidirectional"});
  const int64_t count = direction == bidirectional ? 2 : 1;
  const bool is_batch_first = flag(call, "layout");
  const Value given = expect_rank(expect_float(call.input(0), "x"), 3, "x");
  const Value x = widened(given).move_axis(is_batch_first ? 1 : 0, 0);
  const int64_t units = expect_rank(call.input(2), 3, "the recurrent weights").dim(2);
  checked_product(units, 8);  // Fails if the size of a bias could overflow.
  require(integer_or(call, "hidden_size", units) == units,
          "hidden_size is not the {} that the recurrent weights have", units);
  std::optional<Value> lengths = call.optional_input(4);
  if (lengths)
    lengths = expect_shape(expect_integer(*lengths, "the lengths"), {x.dim(1)}, "the lengths");
  const Activations activations(call, usual_activations, count);

  std::vector<std::vector<Value>> sides;
  for (int64_t side = 0; side < count; ++side) {
    const auto in_turn = [&](const Value& steps) {
      if (direction != reverse && side == 0) return steps;
      return lengths ? call.invoke("reverse_sequence", {steps, lengths}, {.iargs = {0, 1}})
                     : flipped(steps, 0);
    };
    sides.push_back(cell({call, side, count, units, in_turn(x), lengths, activations.of(side)}));
    sides.back()[0] = in_turn(sides.back()[0]);
  }
  for (size_t k = 0; k < sides[0].size(); ++k) {
    const int64_t axis = k == 0 ? 1 : 0;
    const Value y = count == 1
                        ? with_axis(sides[0][k], axis)
                        : call.invoke("stack", {sides[0][k], sides[1][k]}, {.iargs = {axis}});
    call.result((is_batch_first ? y.move_axis(-2, 0) : y).as(given.dtype()));
  }
}

OPDOCK_PREPARING OpSpec& with_layer(OpSpec& op) {
  return op.optional_attribute<int64_t>("hidden_size")
      .attribute("direction", "forward")
      .attribute("layout", 0)
      .attribute("output_sequence", 0)
      .optional_attribute<double>("clip")
      .attribute("activations", Words{})
      .attribute("activation_alpha", Reals{})
      .attribute("activation_beta", Reals{})
      .uses("add", "less", "stack", "select", "gather_nd", "reverse_sequence")
      .weights(1)
      .weights(2);
}

OPDOCK_PREPARING void add_layers(Ops& ops) {
  constexpr auto inputs = "x, w, r, bias?, lengths?, h?";
  with_layer(add(
                 ops, "RNN", inputs, +[](const Call& call) { run_layer(call, rnn, {"Tanh"}); },
                 "every state of a plain recurrent layer, and the last."))
      .uses("rnn_sequence")
      .sample("float32[4,2,3] float32[1,5,3] float32[1,5,5] float32[1,10] int32[2]=4,1");
  with_layer(add(
                 ops, "GRU", inputs,
                 +[](const Call& call) { run_layer(call, gru, {"Sigmoid", "Tanh"}); },
                 "every state of a GRU, and the last."))
      .attribute("linear_before_reset", 0)
      .uses("gru_sequence")
      .sample("float32[4,7,3] float32[2,15,3] float32[2,15,5] --attr=direction=bidirectional");
  with_layer(add(
                 ops, "LSTM", "x, w, r, bias?, lengths?, h?, c?, peepholes?",
                 +[](const Call& call) { run_layer(call, lstm, {"Sigmoid", "Tanh", "Tanh"}); },
                 "every h of an LSTM, the last h and the last c."))
      .attribute("input_forget", 0)
      .uses("lstm_sequence")
      .sample(
          "float32[4,2,3] float32[1,20,3] float32[1,20,5] float32[1,40] int32[2]=4,1 "
          "--attr=direction=reverse");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_recurrent", "1.0", ops) { opdock::onnx::add_layers(ops); }
