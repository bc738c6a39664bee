#pragma once

#include "cli/commands.hpp"
#include "graph/model.hpp"

namespace opdock::cli {

/// What some of a graph's variables need in order to be computed.
struct Survey {
  /// No names means the graph's own outputs. The graph must outlive this.
  Survey(const Graph& graph, const Words& wanted);

  struct Use {
    std::string name;
    std::string plugin;  ///< Empty for control flow and tensor arrays, which the core runs.
    size_t nodes;
  };

  /// Nodes that cannot run, or a constant that cannot be read, for one reason. A node cannot run if
  /// its op is missing, or refuses the call.
  struct Obstacle {
    std::string op, reason;
    Words nodes;
    bool needed;
    bool is_refusal = false;
  };

  struct Warning {
    std::string node, text;
  };

  bool runnable() const;

  const detail::Model& model;
  std::vector<int> inputs, outputs;  ///< Variables.
  std::vector<bool> needed;          ///< For each node.
  size_t saved_nodes = 0;
  size_t needed_nodes = 0;
  int64_t constant_bytes = 0;
  std::vector<Use> ops;
  /// Those of the ops and of all that they override, in the order of loading.
  std::vector<Plugin> plugins;
  std::vector<Obstacle> obstacles;  ///< The needed ones first.
  std::vector<Warning> warnings;

 private:
  void rehearse();
};

/// "float32", or "text".
std::string type_name(const detail::Variable& variable);

/// "float32[?, 8]", or the type alone if the file gives no shape.
std::string type_and_shape(const detail::Variable& variable);

/// The op, its nodes and the reason, on two lines.
std::string describe(const Survey::Obstacle& obstacle);

}  // namespace opdock::cli
