// The functions that gates apply.
#pragma once

#include <opdock/sdk/ops.hpp>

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
  double limit = 0;  ///< If positive, the argument is first clipped to this size.
};

/// Fails unless an activation has that number.
Activation::Kind activation_kind(int64_t number);

/// Activations work on multiples of this many elements.
inline constexpr int64_t activation_grain = 16;

/// Sets y, which may be x, for `grains` times `activation_grain` elements of float or double.
template <class T>
void activate(Isa isa, const Activation& activation, const T* x, T* y, int64_t grains);

/// Declares the attributes that give a layer's activations, with their kinds by default.
OpSpec& with_activations(OpSpec& op, const Shape& kinds);

/// The `count` activations that they give.
std::vector<Activation> read_activations(const Call& call, int64_t count);

}  // namespace opdock::recurrent
