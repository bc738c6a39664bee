// What recurrent layers share. Each multiplies the input of many steps at once, and then takes them
// in turn, a tile of examples and units at a time, so that the gates work on what is in cache.
#pragma once

#include <algorithm>

#include "common/kernels/gemm.hpp"
#include "common/kernels/grid.hpp"
#include "common/operands/expect.hpp"
#include "common/operands/product.hpp"

namespace opdock::recurrent {

void add_lstm(Ops& ops);
void add_lstm_cell(Ops& ops);
void add_gru(Ops& ops);
void add_rnn(Ops& ops);
void add_sru(Ops& ops);

/// Examples [first, last), and one group of units, in one phase of a step.
struct Tile {
  int64_t first, last, group, phase;
};

/// The sizes of a layer with `Gates` gates for each unit. Units are padded to whole groups, and the
/// gates of one group lie side by side.
template <int64_t Gates, int64_t Group>
struct Layer {
  static constexpr int64_t group = Group;
  static constexpr int64_t tile_columns = Gates * Group;
  static constexpr int64_t tile_rows = 24;
  static_assert(tile_columns % gemm::column_grain == 0);

  int64_t steps, batch, units;
  int64_t size;  ///< Of the input at one step.
  int64_t threads;

  int64_t groups() const { return divide_up(units, Group); }
  int64_t padded() const { return groups() * Group; }
  int64_t columns() const { return groups() * tile_columns; }

  /// Weights whose last axis holds the units of each gate in turn, rearranged by groups.
  OPDOCK_PREPARING Value grouped(const Value& weights) const {
    const int64_t rows = element_count(weights.shape(), 0, weights.rank() - 1);
    return weights.reshape({rows, Gates, units})
        .pad({0, 0, 0, 0, 0, (Group - (units % Group)) % Group})
        .reshape({rows, Gates, groups(), Group})
        .move_axis(1, 2)
        .reshape({rows, checked_product(groups(), tile_columns)});
  }

  /// `count` states of [batch, padded units], for a kernel to update.
  OPDOCK_PREPARING Value states(const Call& call, int64_t count, const Value& initial) const {
    const Value all =
        call.allocate(initial.dtype(), {count, batch, checked_product(groups(), Group)});
    all.assign(call.constant(0));
    unpadded(all).assign(initial);
    return all;
  }

  Value unpadded(const Value& state) const { return state.slice(-1, 0, units); }

  /// Sets some gates of a tile of `product`, which is [batch, columns], to h times the packed
  /// weights.
  template <class T>
  void multiply(Isa isa, Tile tile, const T* h, const T* weights, T* product,
                Range gates = {0, Gates}) const {
    const int64_t column = tile.group * tile_columns;
    gemm::multiply<T>(isa,
                      {tile.last - tile.first, columns(), units, h + (tile.first * padded()),
                       padded(), weights, product + (tile.first * columns()), columns()},
                      column + (gates.first * Group), column + (gates.last * Group));
  }

  /// Room for the input times its weights, for as many steps as are multiplied at once.
  Value input_products(const Call& call, DType type) const {
    return call.allocate(type, {steps_at_once(), batch, columns()});
  }

  /// Calls `work(step, tile, from_input)` for every tile of one phase, on threads, before any of
  /// the next. `from_input` is that step of x times the packed weights, [batch, columns].
  template <class T, class Work>
  void for_each_tile(const Run& run, const T* x, const T* weights, T* products, const Work& work,
                     int64_t phases = 1) const {
    if (batch == 0 || units == 0) return;
    const int64_t bands = divide_up(batch, tile_rows);
    const int64_t cost = std::min(batch, tile_rows) * tile_columns * (units + 16);
    const int64_t at_once = steps_at_once();
    for (int64_t step = 0; step < steps; ++step) {
      if (step % at_once == 0)
        gemm::multiply<T>(run, threads,
                          {std::min(at_once, steps - step) * batch, columns(), size,
                           x + (step * batch * size), size, weights, products, columns()});
      const T* from_input = products + (step % at_once * batch * columns());
      for (int64_t phase = 0; phase < phases; ++phase)
        run.parallel_for(groups() * bands, cost / 2, [&](int64_t begin, int64_t end) {
          for (int64_t k = begin; k < end; ++k) {
            // Going back and forth starts each step on the weights that are still in cache.
            const int64_t index = step % 2 == 0 ? k : begin + end - 1 - k;
            const int64_t first = index % bands * tile_rows;
            work(step, Tile{first, std::min(first + tile_rows, batch), index / bands, phase},
                 from_input);
          }
        });
    }
  }

 private:
  int64_t steps_at_once() const {
    return std::min(steps, divide_up(gemm::rows_at_once(columns()), std::max<int64_t>(batch, 1)));
  }
};

/// Takes the inputs of a call in the type in which x is computed, and gives results in that of x.
class Operands {
 public:
  Operands(const Call& call, const Value& x)
      : call_(call), stored_(expect_float(x, "the input").dtype()) {}

  OPDOCK_PREPARING Value input(int64_t index, const Shape& shape, const char* role) const {
    return expect_shape(call_.input(index), shape, role).as(type());
  }
  OPDOCK_PREPARING Value zeros(const Shape& shape) const {
    return call_.constant(0).as(type()).broadcast(shape);
  }
  void give(const Value& result) const { call_.result(result.as(stored_)); }
  DType type() const { return compute_type(stored_); }

 private:
  Call call_;
  DType stored_;
};

/// The inputs (x, h, Wx, Wh, b) of a layer over a whole sequence, with time first.
struct SequenceInputs {
  OPDOCK_PREPARING SequenceInputs(const Call& call, int64_t gates)
      : operands(call, call.input(0)),
        x(expect_rank(call.input(0), 3, "the input").as(operands.type())),
        h(operands.input(1, {x.dim(1), expect_rank(call.input(1), 2, "the initial h").dim(1)},
                         "the initial h")),
        input_weights(
            operands.input(2, {x.dim(2), checked_product(gates, h.dim(1))}, "the input weights")),
        weights(operands.input(3, {h.dim(1), input_weights.dim(1)}, "the recurrent weights")),
        bias(operands.input(4, {input_weights.dim(1)}, "the bias")) {}

  template <class Sizes>
  Sizes layer(const Call& call) const {
    return {x.dim(0), x.dim(1), h.dim(1), x.dim(2), call.threads()};
  }

  Operands operands;
  Value x, h, input_weights, weights, bias;
};

}  // namespace opdock::recurrent
