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

template <class T>
struct Recurrence {
  GruLayer layer;

  /// `states` holds the initial state, and then room for that after each step.
  void operator()(const Run& run, const T* x, const T* input_weights, const T* weights,
                  const T* bias, T* states, T* from_state, T* products) const {
    const int64_t state_size = layer.batch * layer.padded();
    layer.for_each_tile(
        run, x, input_weights, products, [&](int64_t step, Tile tile, const T* from_input) {
          T* h = states + (step * state_size);
          layer.multiply(run.isa(), tile, h, weights, from_state);
          const int64_t column = tile.group * GruLayer::tile_columns;
          vectorized(run.isa(), [&] {
            for (int64_t row = tile.first; row < tile.last; ++row) {
              const int64_t place = (row * layer.padded()) + (tile.group * GruLayer::group);
              advance(from_input + (row * layer.columns()) + column, bias + column,
                      from_state + (row * layer.columns()) + column, h + place,
                      h + state_size + place);
            }
          });
        });
  }

  static void advance(const T* a, const T* b, const T* m, const T* h, T* next) {
    constexpr int64_t n = GruLayer::group;
    OPDOCK_INDEPENDENT
    for (int64_t k = 0; k < n; ++k) {
      const T r = math::sigmoid(a[k] + b[k] + m[k]);
      const T z = math::sigmoid(a[n + k] + b[n + k] + m[n + k]);
      const T c = math::tanh(a[(2 * n) + k] + b[(2 * n) + k] + (r * m[(2 * n) + k]));
      next[k] = Blend{}(z, h[k], c);
    }
  }
};

void gru(const Call& call) {
  const Value x = expect_rank(call.input(0), 3, "the input");
  const Operands operands(call, x);
  const int64_t units = expect_rank(call.input(1), 2, "the initial h").dim(1);
  const int64_t gates = checked_product(3, units);
  const GruLayer layer{x.dim(0), x.dim(1), units, x.dim(2), call.threads()};
  const Value h = operands.input(1, {layer.batch, units}, "the initial h");
  const Value input_weights = operands.input(2, {x.dim(2), gates}, "the input weights");
  const Value recurrent_weights = operands.input(3, {units, gates}, "the recurrent weights");
  const Value bias = operands.input(4, {gates}, "the bias");
  const Value states = layer.states(call, checked_sum(layer.steps, 1), h);
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, gemm::pack(call, layer.grouped(input_weights)),
              gemm::pack(call, layer.grouped(recurrent_weights)), layer.grouped(bias)},
             {states, call.allocate(operands.type(), {layer.batch, layer.columns()}),
              layer.input_products(call, operands.type())},
             Recurrence<T>{layer});
  });
  operands.give(layer.unpadded(states).slice(0, 1, layer.steps));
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
  for (const Value& result : {r, z, c, map<Floats>(Blend{}, z, h, c)}) operands.give(result);
}

}  // namespace

void add_gru(Ops& ops) {
  ops.op("gru", gru)
      .doc("The state of a GRU after each step of a sequence, for inputs (x, h, Wx, Wh, b).")
      .weights(2)
      .weights(3)
      .sample("float32[4,2,3] float32[2,5] float32[3,15] float32[5,15] float32[15]");
  ops.op("gruCell", gru_cell)
      .doc("One GRU step: (r, z, c, h) from inputs (x, h, Wrz, Wc, brz, bc).")
      .uses("matmul")
      .weights(2)
      .weights(3)
      .sample("float32[2,3] float32[2,4] float32[7,8] float32[7,4] float32[8] float32[4]");
}

}  // namespace opdock::recurrent
