#pragma once

#include "graph/model.hpp"

namespace opdock::detail::samediff {

/// The variables that a file marks for training.
struct Training {
  std::vector<int> losses, weights;
};

/// The variables that a run gives if none is asked for. A file does not say, so this is a guess:
/// the results that nothing consumes, without what serves only training and importers' leftovers.
OPDOCK_API std::vector<int> guess_outputs(const Model& model, const Training& training);

}  // namespace opdock::detail::samediff
