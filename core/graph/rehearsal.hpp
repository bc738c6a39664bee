// Preparing a graph's ops with no inputs, to learn before any run what they refuse.
#pragma once

#include "graph/model.hpp"

namespace opdock::detail {

struct Rehearsal {
  struct Refusal {
    int node;
    std::string cause;
    bool takes_other_sizes;  ///< The op was prepared for inputs with other sizes than declared.
    bool may_be_skipped;     ///< It lies in a branch or a loop that a run need not enter.
  };

  std::vector<Refusal> refusals;
  std::vector<int> drawing_nodes;  ///< Those that draw random numbers.
};

/// Prepares the nodes that `outputs` need for the shapes that the placeholders declare, as far as
/// those decide what follows. Where they leave a size or a rank open it tries several, and a
/// refusal counts only if each try meets the same one. No op may be missing. Throws if the nodes
/// cannot be put in order.
Rehearsal rehearse(const Model& model, const std::vector<int>& outputs);

}  // namespace opdock::detail
