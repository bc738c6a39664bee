// A graph as it was saved, with its links checked and its ops looked up.
#pragma once

#include <opdock/graph.hpp>
#include <unordered_map>

namespace opdock::detail {

inline constexpr int64_t most_graph_bytes = (int64_t{1} << 31) - 2;

struct Variable {
  enum class Kind { computed, constant, placeholder };

  std::string name;
  Kind kind = Kind::computed;
  DType dtype{};                ///< No valid type for text, which ops see as a uint8 vector.
  std::optional<Shape> shape;   ///< What a placeholder declares.
  std::optional<Tensor> value;  ///< A constant's, or a placeholder's default.
  bool is_trainable = false;    ///< A constant that training would have changed.
  int producer = -1;            ///< The node of a computed variable.
  std::string problem;          ///< Why it cannot be used, if it cannot.
};

struct Node {
  /// Ops come from the registry. The rest move values about, and belong to the executor.
  enum class Role {
    op,
    guard,  ///< Passes on a constant that has control dependencies. It is not in the file.
    branch,
    merge,
    loop_condition,
    enter,
    exit,
    next_iteration,
    list_create,
    list_write,
    list_read,
    list_scatter,
    list_gather,
    list_split,
    list_concatenate,
    list_size,
  };

  std::string name;
  std::string op_name;  ///< As saved.
  Role role = Role::op;
  std::optional<OpClass> op;
  std::string problem;  ///< Why it cannot run, if it cannot: most often a missing op.
  Args args;
  std::vector<int> inputs;    ///< Variables, as are the next two.
  std::vector<int> outputs;   ///< At least one.
  std::vector<int> controls;  ///< It runs after these, and only if they are all live.
  std::vector<DType> types;   ///< Of the outputs.
  std::string loop;           ///< Which loop an enter leads into.
};

struct Model {
  std::vector<Variable> variables;
  std::vector<Node> nodes;
  std::unordered_map<std::string, int> by_name;  ///< Of the variables that users may name.
  std::vector<int> losses;
};

/// Reads and checks the bytes of a graph file.
Model read_model(std::span<const std::byte> bytes, const Registry& registry);

/// The variables that a run gives if none is asked for. A file does not say, so this is a guess:
/// the results that nothing consumes, without what serves only training and importers' leftovers.
std::vector<int> own_outputs(const Model& model);

/// For each node, whether any of the variables depends on it.
OPDOCK_API std::vector<bool> needed_nodes(const Model& model, const std::vector<int>& outputs);

/// The variables that no node computes and that any of `outputs` depends on, in the file's order.
OPDOCK_API std::vector<int> needed_sources(const Model& model, const std::vector<int>& outputs);

/// What a graph was read as.
OPDOCK_API const Model& model_of(const Graph& graph);

}  // namespace opdock::detail
