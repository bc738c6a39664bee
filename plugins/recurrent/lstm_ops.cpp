// The calling conventions of the LSTM ops.
#include "common/formulas/arithmetic.hpp"
#include "common/operands/views.hpp"
#include "lstm.hpp"

namespace opdock::recurrent {
namespace {

enum Direction : int64_t { forward, backward, summed, joined, apart };

LstmOptions layer_options(const Call& call) {
  int64_t next_param = 1;
  const auto activation = [&](int64_t index) {
    using enum Activation::Kind;
    const Activation::Kind kind = activation_kind(call.iarg(index));
    if (kind == hard_sigmoid) return Activation{kind, 0.2, 0.5};
    const bool has_beta = kind == affine || kind == scaled_tanh;
    const bool has_alpha =
        has_beta || kind == leaky_relu || kind == thresholded_relu || kind == elu;
    return Activation{kind, has_alpha ? call.param(next_param++) : 0,
                      has_beta ? call.param(next_param++) : 0};
  };
  const double clip = call.param(0, 0);
  require(clip >= 0, "the clip must not be negative, but is {}", clip);
  return {activation(2), activation(3), activation(4), clip};
}

/// One of the `sides` directions of a layer over x, which has time first.
LstmInputs layer_inputs(const Call& call, const Operands& operands, const Value& x, int64_t sides,
                        int64_t side) {
  const int64_t batch = x.dim(1);
  const int64_t units = expect_rank_from(call.input(2), 2, "the recurrent weights").dim(-2);
  const int64_t gates = checked_product(4, units);
  int64_t next = 1;
  const auto take = [&](bool given, Shape shape, const char* role) {
    if (!given) return operands.zeros(shape);
    shape.insert(shape.begin(), sides);
    return picked(operands.input(next++, shape, role), 0, side);
  };
  const Value input_weights = take(true, {x.dim(2), gates}, "the input weights");
  const Value recurrent_weights = take(true, {units, gates}, "the recurrent weights");
  const Value bias = take(call.barg(0, false), {gates}, "the bias");
  std::optional<Value> lengths;
  if (call.barg(1, false)) lengths = expect_shape(call.input(next++), {batch}, "the lengths");
  const Value h = take(call.barg(2, false), {batch, units}, "the initial h");
  const Value c = take(call.barg(3, false), {batch, units}, "the initial c");
  std::optional<Value> peepholes;
  if (call.barg(4, false)) peepholes = take(true, {3 * units}, "the peepholes").reshape({3, units});
  return {x, input_weights, recurrent_weights, bias, h, c, peepholes, lengths};
}

/// Two values of one shape, along a new axis.
Value stacked(const Call& call, const Value& first, const Value& second, int64_t axis) {
  Shape shape = first.shape();
  shape.insert(shape.begin() + axis, 2);
  const Value both = call.allocate(first.dtype(), shape);
  both.move_axis(axis, 0).slice(0, 0, 1).assign(first);
  both.move_axis(axis, 0).slice(0, 1, 1).assign(second);
  return both;
}

LstmOutputs merged(const Call& call, Direction direction, const LstmOutputs& a,
                   const LstmOutputs& b) {
  Value h = direction == summed ? map<Floats>(elementwise::Add{}, a.h, b.h)
                                : stacked(call, a.h, b.h, direction == joined ? 2 : 1);
  if (direction == joined) h = h.reshape({h.dim(0), h.dim(1), 2 * h.dim(3)});
  return {h, stacked(call, a.last_h, b.last_h, 0), stacked(call, a.last_c, b.last_c, 0), a.trace};
}

void lstm_layer(const Call& call) {
  const int64_t layout = call.iarg(0);
  const auto direction = Direction(call.iarg(1));
  require(
      layout >= 0 && layout <= 3 && direction >= forward && direction <= apart &&
          (direction == apart ? layout % 3 == 0 : layout != 3),
      "the layout must be 0 to 2 with direction 0 to 3, or 0 or 3 with 4, but they are {} and {}",
      layout, call.iarg(1));
  require(call.barg(5, false) || call.barg(6, false) || call.barg(7, false),
          "none of bool arguments 5 to 7 asks for an output");
  const Operands operands(call, call.input(0));
  const int64_t time_axis = layout % 3;
  const Value x =
      expect_rank(call.input(0), 3, "the input").move_axis(time_axis, 0).as(operands.type());
  const int64_t sides = direction > backward ? 2 : 1;
  const auto run_side = [&](int64_t side, bool reversed) {
    LstmOptions options = layer_options(call);
    options.late = side == 1;
    options.sequence = call.barg(5, false);
    LstmOutputs outputs = run_lstm(
        call, layer_inputs(call, operands, reversed ? flipped(x, 0) : x, sides, side), options);
    if (reversed) outputs.h = flipped(outputs.h, 0);
    return outputs;
  };
  LstmOutputs outputs = run_side(0, direction == backward);
  if (sides == 2) outputs = merged(call, direction, outputs, run_side(1, true));
  if (call.barg(5, false)) operands.give(outputs.h.move_axis(0, time_axis));
  if (call.barg(6, false)) operands.give(outputs.last_h);
  if (call.barg(7, false)) operands.give(outputs.last_c);
}

OPDOCK_PREPARING void lstm_sequence(const Call& call) {
  const SequenceInputs common(call, 4);
  const auto& [operands, x, h, input_weights, weights, bias] = common;
  const std::vector<Activation> activations = read_activations(call, 3);
  LstmInputs inputs{
      x, input_weights, weights, bias, h, operands.input(5, h.shape(), "the initial c"), {}, {}};
  if (call.optional_input(6)) inputs.peepholes = operands.input(6, {3, h.dim(1)}, "the peepholes");
  if (call.optional_input(7))
    inputs.lengths = expect_shape(call.input(7), {x.dim(1)}, "the lengths");
  LstmOptions options{activations[0], activations[1], activations[2]};
  options.out.limit = 0;
  options.coupled = call.attribute<bool>("coupled");
  const LstmOutputs outputs = run_lstm(call, inputs, options);
  for (const Value& result : {outputs.h, outputs.last_h, outputs.last_c}) operands.give(result);
}

/// TensorFlow's gates, in the order i, g, f, o along the last axis, as i, f, g, o.
Value in_layer_order(const Value& weights) {
  const int64_t rows = element_count(weights.shape(), 0, weights.rank() - 1);
  return weights.reshape({rows, 2, 2, weights.dim(-1) / 4})
      .move_axis(1, 2)
      .reshape(weights.shape());
}

/// The seven results at each step of x, from inputs (c, h, W, pi, pf, po, b) that begin at `first`.
std::vector<Value> run_block(const Call& call, const Operands& operands, const Value& x,
                             int64_t first) {
  const int64_t size = x.dim(2);
  const int64_t units = expect_rank(call.input(first), 2, "the initial c").dim(1);
  const int64_t gates = checked_product(4, units);
  const Value weights =
      in_layer_order(operands.input(first + 2, {checked_sum(size, units), gates}, "the weights"));
  const Value bias = in_layer_order(operands.input(first + 6, {gates}, "the bias"));
  const Value forget_bias = call.constant<double>({0, call.param(0, 0), 0, 0}, {4, 1});
  LstmInputs inputs{
      x.as(operands.type()),
      weights.slice(0, 0, size),
      weights.slice(0, size, units),
      map<Floats>(elementwise::Add{}, bias.reshape({4, units}), forget_bias).reshape({gates}),
      operands.input(first + 1, {x.dim(1), units}, "the initial h"),
      operands.input(first, {x.dim(1), units}, "the initial c"),
      {},
      {}};
  if (call.iarg(0, 0) != 0) {
    inputs.peepholes = call.allocate(operands.type(), {3, units});
    for (int64_t k = 0; k < 3; ++k)
      inputs.peepholes->slice(0, k, 1).assign(operands.input(first + 3 + k, {units}, "a peephole"));
  }
  const LstmOutputs outputs = run_lstm(call, inputs, {.clip = call.param(1, 0), .trace = true});
  std::vector<Value> results(7, outputs.h);
  for (int64_t k = 0; k < 6; ++k) results[k] = picked(outputs.trace, 0, k);
  return results;
}

void lstm_block_cell(const Call& call) {
  const Value x = expect_rank(call.input(0), 2, "the input");
  const Operands operands(call, x);
  for (const Value& result : run_block(call, operands, x.reshape({1, x.dim(0), x.dim(1)}), 1))
    operands.give(picked(result, 0, 0));
}

void lstm_block(const Call& call) {
  const Value x = expect_rank(call.input(1), 3, "the input");
  const int64_t steps = call.input(0).read_one();
  require(steps >= 0 && steps <= x.dim(0), "cannot take {} steps of {}", steps, x.dim(0));
  require(call.iarg(1, 0) == 0, "the layout must be 0 (time first), but is {}", call.iarg(1, 0));
  const Operands operands(call, x);
  for (const Value& result : run_block(call, operands, x.slice(0, 0, steps), 2))
    operands.give(result.pad({0, x.dim(0) - steps, 0, 0, 0, 0}));
}

}  // namespace

void add_lstm(Ops& ops) {
  with_activations(ops.op("lstm_sequence", lstm_sequence)
                       .doc("Every h, the last h and the last c of an LSTM with gates i, f, g, o, "
                            "for inputs (x, h, Wx, Wh, b, c, peepholes?, lengths?)."),
                   {Activation::sigmoid, Activation::tanh, Activation::tanh})
      .attribute("coupled", false)
      .optional_inputs()
      .weights(2)
      .weights(3)
      .sample("float32[4,2,3] float32[2,5] float32[3,20] float32[5,20] float32[20] float32[2,5]");
  ops.op("lstmLayer", lstm_layer)
      .doc("An LSTM over a sequence, for inputs (x, Wx, Wr, b?, lengths?, h?, c?, peepholes?).")
      .params(
          "clip=0,activation_params,layout,direction,gate_activation,cell_activation,"
          "out_activation,has_bias,has_lengths,has_h,has_c,has_peepholes,give_all,give_h,give_c")
      .weights(1)
      .weights(2)
      .sample(
          "float32[4,2,3] float32[3,20] float32[5,20] --iargs=0,0,2,0,0 "
          "--bargs=false,false,false,false,false,true,true,true")
      .sample(
          "float32[2,4,3] float32[2,3,8] float32[2,2,8] float32[2,8] int32[2]=3,0 "
          "float32[2,2,2] float32[2,2,2] float32[2,6] --iargs=1,3,7,9,8 --params=2,0.5 "
          "--bargs=true,true,true,true,true,true,true,true");
  ops.op("lstmBlockCell", lstm_block_cell)
      .doc("One LSTM step: (i, c, f, o, g, tanh c, h) from inputs (x, c, h, W, pi, pf, po, b).")
      .params("forget_bias=0,clip=0,peephole=0")
      .weights(3)
      .sample(
          "float32[2,3] float32[2,2] float32[2,2] float32[5,8] float32[2] float32[2] "
          "float32[2] float32[8] --iargs=1 --params=1,3");
  ops.op("lstmBlock", lstm_block)
      .doc(
          "lstmBlockCell at each step of a sequence, for inputs (steps, x, c, h, W, pi, pf, po, "
          "b).")
      .params("forget_bias=0,clip=0,peephole=0,layout=0")
      .weights(4)
      .sample(
          "int64[]=3 float32[4,2,3] float32[2,2] float32[2,2] float32[5,8] float32[2] "
          "float32[2] float32[2] float32[8] --iargs=0,0");
}

}  // namespace opdock::recurrent
