// The recurrence behind every LSTM op.
#pragma once

#include <optional>

#include "activation.hpp"
#include "recurrent.hpp"

namespace opdock::recurrent {

struct LstmOptions {
  Activation gate{Activation::sigmoid}, cell{Activation::tanh}, out{Activation::tanh};
  double clip = 0;       ///< The cell state's limit, if positive.
  bool coupled = false;  ///< The forget gate is 1 minus the input gate.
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
