// The recurrence behind every LSTM op.
#pragma once

#include <optional>

#include "recurrent.hpp"

namespace opdock::recurrent {

/// A function of ND4J's `lstmLayer`, by its number there.
struct Activation {
  enum Kind : int64_t {
    tanh,
    relu,
    sigmoid,
    affine,
    leaky_relu,
    thresholded_relu,
    scaled_tanh,
    hard_sigmoid,
    elu,
    softsign,
    softplus
  };
  Kind kind;
  double alpha = 0, beta = 0;
};

struct LstmOptions {
  Activation gate{Activation::sigmoid}, cell{Activation::tanh}, out{Activation::tanh};
  double clip = 0;       ///< The cell state's limit, if positive.
  bool late = false;     ///< A short example runs the last of the steps, not the first.
  bool sequence = true;  ///< Keeps h at every step, and not at one.
  bool trace = false;    ///< Keeps what the cell computes on the way.
};

/// All but the lengths have one `compute_type`. Gates are in the order i, f, g, o.
struct LstmInputs {
  Value x;                         ///< [steps, batch, size]
  Value input_weights;             ///< [size, 4 units]
  Value recurrent_weights;         ///< [units, 4 units]
  Value bias;                      ///< [4 units]
  Value h, c;                      ///< [batch, units]
  std::optional<Value> peepholes;  ///< [3, units], for i, f and o
  std::optional<Value> lengths;    ///< [batch]
};

struct LstmOutputs {
  Value h;               ///< [steps, batch, units]
  Value last_h, last_c;  ///< [batch, units]
  Value trace;           ///< [6 if asked for, steps, batch, units]: i, c, f, o, g and out(c)
};

LstmOutputs run_lstm(const Call& call, const LstmInputs& inputs, const LstmOptions& options);

}  // namespace opdock::recurrent
