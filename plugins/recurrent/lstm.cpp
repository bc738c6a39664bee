#include "lstm.hpp"

#include "common/formulas/activation.hpp"
#include "common/reductions/lines.hpp"

namespace opdock::recurrent {
namespace {

using LstmLayer = Layer<4, 16>;

static_assert(LstmLayer::group == activation_grain);

/// What one tile of one step works on: for each example, a group of units.
template <class T>
struct Cells {
  using Plane = std::array<T, LstmLayer::tile_rows * LstmLayer::group>;
  alignas(64) Plane i, f, g, o, c, squashed;
};

template <class T>
struct Recurrence {
  LstmLayer layer;
  LstmOptions options;
  bool has_peepholes, has_lengths;

  /// The tensors of one run.
  struct Tensors {
    const T *bias, *peepholes;
    const int64_t* lengths;
    T *h, *c, *from_state, *sequence, *trace;  ///< h has two states, used by turns.
  };

  void operator()(const Run& run, const T* x, const T* input_weights, const T* weights,
                  const T* bias, const T* peepholes, const int64_t* lengths, T* h, T* c,
                  T* from_state, T* sequence, T* trace, T* products) const {
    const int64_t padded = layer.padded();
    for (int64_t row = 0; has_lengths && row < layer.batch; ++row) {
      require(lengths[row] >= 0 && lengths[row] <= layer.steps,
              "a length must be from 0 to {}, but is {}", layer.steps, lengths[row]);
      if (lengths[row] == 0)
        for (T* state : {h, c}) std::fill_n(state + (row * padded), padded, 0);
    }
    const Tensors tensors{bias, peepholes, lengths, h, c, from_state, sequence, trace};
    layer.for_each_tile(
        run, x, input_weights, products, [&](int64_t step, Tile tile, const T* from_input) {
          layer.multiply(run.isa(), tile, h + (step % 2 * layer.batch * padded), weights,
                         from_state);
          vectorized(run.isa(), [&] { advance(run.isa(), tensors, from_input, step, tile); });
        });
  }

 private:
  static constexpr int group = LstmLayer::group;

  void advance(Isa isa, const Tensors& t, const T* from_input, int64_t step, Tile tile) const {
    const int64_t rows = tile.last - tile.first;
    if (rows <= 0) return;
    const int64_t padded = layer.padded();
    const int64_t columns = layer.columns();
    // Calls `body(example, unit in the group, place in a plane)`.
    const auto each = [&](const auto& body) {
      for (int64_t row = 0; row < rows; ++row)
        lines::in_lanes<group>([&](int k) { body(tile.first + row, k, (row * group) + k); });
    };
    Cells<T> cells;
    const T* old_c = t.c + (tile.group * group);
    const auto peep = [&](auto& gate, int64_t which) {
      const T* weight = t.peepholes + (which * padded) + (tile.group * group);
      if (has_peepholes)
        each([&](int64_t, int k, int64_t at) { gate[at] += weight[k] * cells.c[at]; });
    };
    const auto squash = [&](const Activation& activation, const auto& from, auto& to) {
      activate(isa, activation, from.data(), to.data(), rows);
    };

    each([&](int64_t row, int k, int64_t at) {
      const auto gate = [&](int64_t which) {
        const int64_t column = (tile.group * LstmLayer::tile_columns) + (which * group) + k;
        const int64_t cell = (row * columns) + column;
        return from_input[cell] + t.from_state[cell] + t.bias[column];
      };
      cells.i[at] = gate(0);
      cells.f[at] = gate(1);
      cells.g[at] = gate(2);
      cells.o[at] = gate(3);
      cells.c[at] = old_c[(row * padded) + k];
    });
    peep(cells.i, 0);
    peep(cells.f, 1);
    squash(options.gate, cells.i, cells.i);
    if (options.coupled)
      each([&](int64_t, int, int64_t at) { cells.f[at] = 1 - cells.i[at]; });
    else
      squash(options.gate, cells.f, cells.f);
    squash(options.cell, cells.g, cells.g);
    const T limit = options.clip > 0 ? T(options.clip) : std::numeric_limits<T>::infinity();
    each([&](int64_t, int, int64_t at) {
      const T c = (cells.f[at] * cells.c[at]) + (cells.i[at] * cells.g[at]);
      cells.c[at] = elementwise::clamped(c, -limit, limit);
    });
    peep(cells.o, 2);
    squash(options.gate, cells.o, cells.o);
    squash(options.out, cells.c, cells.squashed);
    for (int64_t row = 0; row < rows; ++row)
      store(t, cells, row * group, step, tile.first + row, tile.group * group);
  }

  /// Stores the group of units from `unit` on for one example, which lies at `at` in the cells.
  void store(const Tensors& t, const Cells<T>& cells, int64_t at, int64_t step, int64_t example,
             int64_t unit) const {
    const int64_t state_size = layer.batch * layer.padded();
    const int64_t place = (example * layer.padded()) + unit;
    T* output = t.sequence + ((options.sequence ? step : 0) * state_size) + place;
    T* next_h = t.h + ((step + 1) % 2 * state_size) + place;
    const auto copy = [](const T* from, T* to) { std::memcpy(to, from, group * sizeof(T)); };
    if (has_lengths && (options.late ? layer.steps - 1 - step : step) >= t.lengths[example]) {
      copy(t.h + (step % 2 * state_size) + place, next_h);
      std::fill_n(output, group, 0);
      return;
    }
    lines::in_lanes<group>([&](int k) { output[k] = cells.o[at + k] * cells.squashed[at + k]; });
    copy(output, next_h);
    copy(&cells.c[at], t.c + place);
    if (!options.trace) return;
    int64_t index = 0;
    for (const auto* plane : {&cells.i, &cells.c, &cells.f, &cells.o, &cells.g, &cells.squashed})
      copy(&(*plane)[at], t.trace + (((index++ * layer.steps) + step) * state_size) + place);
  }
};

}  // namespace

LstmOutputs run_lstm(const Call& call, const LstmInputs& inputs, const LstmOptions& options) {
  const DType type = inputs.x.dtype();
  const LstmLayer layer{inputs.x.dim(0), inputs.x.dim(1), inputs.h.dim(1), inputs.x.dim(2),
                        call.threads()};
  const Value input_weights = gemm::pack(call, layer.grouped(inputs.input_weights));
  const Value weights = gemm::pack(call, layer.grouped(inputs.recurrent_weights));
  const Value h = layer.states(call, 2, inputs.h);
  const Value c = layer.states(call, 1, inputs.c);
  const Value from_state = call.allocate(type, {layer.batch, layer.columns()});
  const Value sequence =
      call.allocate(type, {options.sequence ? layer.steps : 1, layer.batch, layer.padded()});
  const Value trace =
      call.allocate(type, {options.trace ? 6 : 0, layer.steps, layer.batch, layer.padded()});
  const Value absent = call.constant(0);
  const Value peepholes =
      inputs.peepholes ? inputs.peepholes->pad({0, 0, 0, layer.padded() - layer.units}) : absent;
  dispatch<Floats>(type, [&]<class T>() {
    call.run(
        {inputs.x, input_weights, weights, layer.grouped(inputs.bias), peepholes,
         inputs.lengths.value_or(absent)},
        {h, c, from_state, sequence, trace, layer.input_products(call, type)},
        Recurrence<T>{layer, options, inputs.peepholes.has_value(), inputs.lengths.has_value()});
  });
  const auto last = [&](const Value& state) {
    return layer.unpadded(state).reshape({layer.batch, layer.units});
  };
  return {layer.unpadded(sequence), last(h.slice(0, layer.steps % 2, 1)), last(c),
          layer.unpadded(trace)};
}

}  // namespace opdock::recurrent
