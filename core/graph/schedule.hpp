// The order in which a graph's nodes run, whatever the shapes of its inputs.
#pragma once

#include "graph/model.hpp"

namespace opdock::detail {

struct Schedule {
  /// A node, or the head or the tail of a loop, whose body lies between the two.
  struct Item {
    int node = -1;
    int loop = -1;
    std::vector<int> last_uses;  ///< The variables that are not needed after it.
  };

  struct Loop {
    int head = 0;
    int tail = 0;
    std::vector<int> enters, exits, next_iterations;  ///< Those nodes' variables.
  };

  std::vector<Item> items;
  std::vector<Loop> loops;
  std::vector<int> positions;  ///< By node; -1 for one that is not needed.
  std::vector<int> outputs;
  std::vector<int> placeholders;  ///< Those that it needs.
  std::vector<int> last_use;      ///< By variable: a position, `items.size()` for an output, or -1.
  std::vector<bool> is_read;      ///< By variable: whether it is some node's input.
  std::vector<bool> is_control;   ///< By variable: whether it is a control dependency.

  bool is_output(int variable) const { return last_use[variable] == std::ssize(items); }
};

/// Throws if the outputs need an op that is missing, or nodes that cannot be put in order.
Schedule make_schedule(const Model& model, const std::vector<int>& outputs);

}  // namespace opdock::detail
