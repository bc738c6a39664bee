// The recurrent layer with no gate.
#include "activation.hpp"
#include "recurrent.hpp"

namespace opdock::recurrent {
namespace {

using RnnLayer = Layer<1, 64>;

template <class T>
struct Recurrence {
  RnnLayer layer;
  Activation activation;

  /// `states` holds the initial state, and then room for that after each step.
  void operator()(const Run& run, const T* x, const T* input_weights, const T* weights,
                  const T* bias, T* states, T* products) const {
    constexpr int64_t n = RnnLayer::group;
    const int64_t state_size = layer.batch * layer.padded();
    layer.for_each_tile(
        run, x, input_weights, products, [&](int64_t step, Tile tile, const T* from_input) {
          T* const next = states + ((step + 1) * state_size);
          layer.multiply(run.isa(), tile, next - state_size, weights, next);
          for (int64_t row = tile.first; row < tile.last; ++row) {
            const int64_t place = (row * layer.padded()) + (tile.group * n);
            for (int64_t k = 0; k < n; ++k)
              next[place + k] += from_input[place + k] + bias[(tile.group * n) + k];
            activate(run.isa(), activation, next + place, next + place, n / activation_grain);
          }
        });
  }
};

OPDOCK_PREPARING void rnn_sequence(const Call& call) {
  const SequenceInputs in(call, 1);
  const auto layer = in.layer<RnnLayer>(call);
  const Value states = layer.states(call, checked_sum(layer.steps, 1), in.h);
  dispatch<Floats>(in.operands.type(), [&]<class T>() {
    call.run({in.x, gemm::pack(call, layer.grouped(in.input_weights)),
              gemm::pack(call, layer.grouped(in.weights)), layer.grouped(in.bias)},
             {states, layer.input_products(call, in.operands.type())},
             Recurrence<T>{layer, read_activations(call, 1)[0]});
  });
  in.operands.give(layer.unpadded(states).slice(0, 1, layer.steps));
}

}  // namespace

void add_rnn(Ops& ops) {
  with_activations(ops.op("rnn_sequence", rnn_sequence)
                       .doc("h = f(x Wx + h Wh + b) after each step of a sequence, for inputs (x, "
                            "h, Wx, Wh, b)."),
                   {Activation::tanh})
      .weights(2)
      .weights(3)
      .sample("float32[4,2,3] float32[2,5] float32[3,5] float32[5,5] float32[5]");
}

}  // namespace opdock::recurrent
