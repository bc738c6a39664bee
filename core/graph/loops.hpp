// Finding the loops of a graph, and an order for the nodes of each.
#pragma once

#include "graph/model.hpp"

namespace opdock::detail {

inline constexpr int most_loop_depth = 64;

/// Frames are the top level, which is frame 0, and the loops.
struct Frames {
  struct Frame {
    int parent = -1;
    int depth = 0;
    std::vector<int> enters;  ///< The nodes that lead into it.
    /// Its nodes in the order in which they run. An inner loop appears as its frame's complement.
    std::vector<int> body;
  };

  /// True if `inner` is `outer` or lies within it.
  bool is_within(int inner, int outer) const;

  std::vector<Frame> all{1};
  std::vector<int> home;  ///< By node: the frame in which it runs.
};

/// Throws if the needed nodes have a cycle that is no loop, or loops that do not nest.
Frames find_frames(const Model& model, const std::vector<bool>& needed,
                   const std::vector<int>& outputs);

/// The input of a loop's merge that comes from the previous iteration; -1 for any other node.
int carried_input(const Model& model, const Node& node);

}  // namespace opdock::detail
