#pragma once

#include "cli/commands.hpp"

namespace opdock::cli {

/// A graph's description, with the totals that the command reports. Its plugins are in the order
/// of loading.
struct Survey : GraphDescription {
  /// No names means the graph's own outputs.
  Survey(const Graph& graph, const Words& wanted);

  struct Use {
    std::string name;
    std::string plugin;  ///< Empty for what the core runs: control flow, tensor arrays, sequences.
    size_t nodes;
    Words uses;  ///< The ops that it may invoke.
  };

  size_t saved_nodes = 0;
  size_t needed_nodes = 0;
  std::vector<Use> ops;
};

/// "float32", "text" or "unknown".
std::string type_name(const Survey::Variable& variable);

/// "float32[batch, ?, 8]", or the type alone if the file gives no shape.
std::string type_and_shape(const Survey::Variable& variable);

/// The op, its nodes and the reason, on two lines.
std::string describe(const Survey::Obstacle& obstacle);

}  // namespace opdock::cli
