#include "activation.hpp"
#include "common/formulas/arithmetic.hpp"
#include "recurrent.hpp"

namespace opdock::recurrent {
namespace {

using GruLayer = Layer<3, 64>;

/// The next state, from the update gate, the state and the candidate.
struct Blend {
  template <class T>
  T operator()(T z, T h, T c) const {
    return (z * h) + ((1 - z) * c);
  }
};

struct GruOptions {
  Activation gate{Activation::sigmoid}, candidate{Activation::tanh};
  bool resets_first = false;  ///< r multiplies h before the product, which takes a second phase.
};

template <class T>
struct Recurrence {
  static constexpr int64_t n = GruLayer::group;
  GruLayer layer;
  GruOptions options;

  /// One group of units of one example. The first three hold r, z and the candidate in turn.
  struct Units {
    const T *from_input, *bias;
    T* gates;
    const T *state_bias, *h;
    T *reset, *next;
  };

  /// `states` holds the initial state, and then room for that after each step.
  void operator()(const Run& run, const T* x, const T* input_weights, const T* weights,
                  const T* bias, const T* state_bias, T* states, T* gates, T* reset,
                  T* products) const {
    const int64_t state_size = layer.batch * layer.padded();
    const auto work = [&](int64_t step, Tile tile, const T* from_input) {
      T* h = states + (step * state_size);
      const bool is_early = tile.phase == 0;
      const bool is_late = tile.phase == 1 || !options.resets_first;
      layer.multiply(run.isa(), tile, is_early ? h : reset, weights, gates,
                     {is_early ? 0 : 2, is_late ? 3 : 2});
      const int64_t column = tile.group * GruLayer::tile_columns;
      vectorized(run.isa(), [&] {
        for (int64_t row = tile.first; row < tile.last; ++row) {
          const int64_t cell = (row * layer.columns()) + column;
          const int64_t place = (row * layer.padded()) + (tile.group * n);
          const Units units{from_input + cell,
                            bias + column,
                            gates + cell,
                            state_bias + (tile.group * n),
                            h + place,
                            reset + place,
                            h + state_size + place};
          if (is_early) open_gates(run.isa(), units);
          if (is_late) advance(run.isa(), units);
        }
      });
    };
    layer.for_each_tile(run, x, input_weights, products, work, options.resets_first ? 2 : 1);
  }

  void open_gates(Isa isa, Units u) const {
    OPDOCK_INDEPENDENT
    for (int64_t k = 0; k < 2 * n; ++k) u.gates[k] += u.from_input[k] + u.bias[k];
    activate(isa, options.gate, u.gates, u.gates, 2 * n / activation_grain);
    if (!options.resets_first) return;
    OPDOCK_INDEPENDENT
    for (int64_t k = 0; k < n; ++k) u.reset[k] = u.gates[k] * u.h[k];
  }

  void advance(Isa isa, Units u) const {
    T* const c = u.gates + (2 * n);
    if (options.resets_first) std::fill_n(u.gates, n, 1);
    OPDOCK_INDEPENDENT
    for (int64_t k = 0; k < n; ++k)
      c[k] =
          u.from_input[(2 * n) + k] + u.bias[(2 * n) + k] + (u.gates[k] * (c[k] + u.state_bias[k]));
    activate(isa, options.candidate, c, c, n / activation_grain);
    OPDOCK_INDEPENDENT
    for (int64_t k = 0; k < n; ++k) u.next[k] = Blend{}(u.gates[n + k], u.h[k], c[k]);
  }
};

OPDOCK_PREPARING void run_gru(const Call& call, const GruOptions& options, bool has_state_bias) {
  const SequenceInputs in(call, 3);
  const auto layer = in.layer<GruLayer>(call);
  const DType type = in.operands.type();
  const Value state_bias = has_state_bias ? in.operands.input(5, {layer.units}, "the second bias")
                                          : in.operands.zeros({layer.units});
  const Value states = layer.states(call, checked_sum(layer.steps, 1), in.h);
  dispatch<Floats>(type, [&]<class T>() {
    call.run({in.x, gemm::pack(call, layer.grouped(in.input_weights)),
              gemm::pack(call, layer.grouped(in.weights)), layer.grouped(in.bias),
              state_bias.pad({0, layer.padded() - layer.units})},
             {states, call.allocate(type, {layer.batch, layer.columns()}),
              call.allocate(type, {layer.batch, layer.padded()}), layer.input_products(call, type)},
             Recurrence<T>{layer, options});
  });
  in.operands.give(layer.unpadded(states).slice(0, 1, layer.steps));
}

void gru(const Call& call) { run_gru(call, {}, false); }

OPDOCK_PREPARING void gru_sequence(const Call& call) {
  const std::vector<Activation> activations = read_activations(call, 2);
  run_gru(call, {activations[0], activations[1], call.attribute<bool>("resets_first")},
          call.input_count() > 5);
}

void gru_cell(const Call& call) {
  const Value x = expect_rank(call.input(0), 2, "the input");
  const Operands operands(call, x);
  const int64_t size = x.dim(1);
  const int64_t units = expect_rank(call.input(1), 2, "h").dim(1);
  const Value h = operands.input(1, {x.dim(0), units}, "h");
  // [x state] W + b, with W and b from input `first` and the next but one.
  const auto dense = [&](const Value& state, int64_t first, int64_t outputs) {
    const int64_t rows = checked_sum(size, units);
    const Value joined = call.allocate(operands.type(), {x.dim(0), rows});
    joined.slice(1, 0, size).assign(x);
    joined.slice(1, size, units).assign(state);
    return map<Floats>(elementwise::Add{},
                       product(joined, operands.input(first, {rows, outputs}, "the weights")),
                       operands.input(first + 2, {outputs}, "the bias"));
  };
  const Value gates =
      map<Floats>([](auto v) { return math::sigmoid(v); }, dense(h, 2, checked_product(2, units)));
  const Value r = gates.slice(1, 0, units);
  const Value z = gates.slice(1, units, units);
  const Value c = map<Floats>([](auto v) { return math::tanh(v); },
                              dense(map<Floats>(elementwise::Multiply{}, r, h), 3, units));
  const Value next = map<Floats>(Blend{}, z, h, c);
  for (const Value& result : {r, z, c, next}) operands.give(result);
}

}  // namespace

void add_gru(Ops& ops) {
  ops.op("gru", gru)
      .doc("The state of a GRU after each step of a sequence, for inputs (x, h, Wx, Wh, b).")
      .weights(2)
      .weights(3)
      .sample("float32[4,2,3] float32[2,5] float32[3,15] float32[5,15] float32[15]");
  with_activations(
      ops.op("gru_sequence", gru_sequence)
          .doc("As gru, whose gates are r, z and the candidate. A sixth input is added to the "
               "candidate's product with h, and r multiplies that sum, or if it resets first, h."),
      {Activation::sigmoid, Activation::tanh})
      .attribute("resets_first", false)
      .weights(2)
      .weights(3)
      .sample(
          "float32[4,2,3] float32[2,5] float32[3,15] float32[5,15] float32[15] float32[5] "
          "--attr=resets_first=1");
  ops.op("gruCell", gru_cell)
      .doc("One GRU step: (r, z, c, h) from inputs (x, h, Wrz, Wc, brz, bc).")
      .uses("matmul")
      .weights(2)
      .weights(3)
      .sample("float32[2,3] float32[2,4] float32[7,8] float32[7,4] float32[8] float32[4]");
}

}  // namespace opdock::recurrent
