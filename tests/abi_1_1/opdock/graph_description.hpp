// What `Graph::describe` tells of a graph.
#pragma once

#include <filesystem>
#include <opdock/op.hpp>
#include <optional>
#include <string>
#include <vector>

namespace opdock {

/// Something about a node that does not stop the graph from running.
struct GraphWarning {
  std::string node, text;
};

/// A graph's contents, and what some outputs need of them. Variables and nodes refer to each other
/// by their positions here.
struct GraphDescription {
  struct Variable {
    enum class Kind { computed, constant, input };

    std::string name;
    Kind kind;
    std::optional<DType> dtype;   ///< None if the file declares none, or text.
    bool is_text;                 ///< Ops see it as a uint8 vector.
    std::optional<Shape> shape;   ///< What an input or output declares, with -1 for an open size.
    std::optional<Tensor> value;  ///< A constant's, or an input's default. It must not be changed.
    int producer;                 ///< The node that computes it, or -1.
    std::vector<std::string> size_names;  ///< None, or one for each axis, which may be empty.
  };

  struct Node {
    std::string name;
    std::string op_name;        ///< As saved. Empty for a node that the reader added.
    std::optional<OpClass> op;  ///< None if it is missing, or the core's own, as branches are.
    std::vector<int> inputs, outputs;
    std::vector<int> controls;  ///< The variables that it waits for.
    bool is_needed;             ///< The outputs depend on it.
    bool is_missing;            ///< It cannot run; `obstacles` says why.
  };

  /// Nodes that cannot run, or constants that cannot be read, for one reason.
  struct Obstacle {
    std::string op, reason;
    std::vector<std::string> nodes;
    bool is_needed;           ///< The outputs depend on it.
    bool is_refusal = false;  ///< The op is there, but refuses the call.
  };

  /// True if nothing that the outputs need is an obstacle.
  bool is_runnable() const { return obstacles.empty() || !obstacles.front().is_needed; }

  std::vector<Variable> variables;
  std::vector<Node> nodes;
  std::vector<int> inputs, outputs;  ///< The needed inputs, and the variables asked for.
  int64_t constant_bytes = 0;        ///< Of the needed constants.
  std::vector<Plugin> plugins;       ///< Each of `OpClass::plugins`, for the needed nodes.
  std::vector<Obstacle> obstacles;   ///< The needed ones first.
  std::vector<GraphWarning> warnings;
  /// ONNX's producer_name, producer_version, domain, model_version and doc_string, where they are
  /// set, and the model's own entries.
  std::vector<std::pair<std::string, std::string>> metadata;
  /// The other files that its weights came from, relative to the model's folder.
  std::vector<std::filesystem::path> data_files;
};

}  // namespace opdock
