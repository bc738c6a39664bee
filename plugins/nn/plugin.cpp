#include "nn.hpp"

OPDOCK_PLUGIN("nn", "1.0", ops) {
  opdock::nn::add_activations(ops);
  opdock::nn::add_normalisation(ops);
  opdock::nn::add_quantisation(ops);
}
