// A graph in no particular format, with its links checked and its ops looked up.
#pragma once

#include <functional>
#include <opdock/graph.hpp>
#include <unordered_map>

namespace opdock::detail {

class Weight;

struct Variable {
  enum class Kind { computed, constant, placeholder };

  /// What happens if a placeholder with no default is not fed. A weight always has a default, and
  /// is not listed among the graph's inputs.
  enum class Need { required, optional, weight };

  std::string name;
  Kind kind = Kind::computed;
  std::optional<DType> dtype{};           ///< None if the file declares none, or text.
  bool is_text = false;                   ///< Ops see it as a uint8 vector.
  std::optional<Shape> shape{};           ///< What a placeholder or an output declares.
  std::optional<Tensor> value{};          ///< A constant's, or a placeholder's default.
  int producer = -1;                      ///< The node of a computed variable.
  std::string problem{};                  ///< Why it cannot be used, if it cannot.
  std::vector<std::string> size_names{};  ///< For each axis of `shape`, if the format has any.
  bool has_rank = false;  ///< An empty `shape` means a scalar, and not that there is none.
  Need need = Need::required;
  std::shared_ptr<Weight> weight{};  ///< Replaces a large `value` once it is in a graph.

  /// The `value` or the `weight`, which may have to be unpacked for this.
  std::optional<Tensor> saved() const;
};

struct Node {
  /// Ops come from the registry. The rest move values about, and belong to the executor.
  enum class Role {
    op,
    guard,  ///< Passes a tensor on within a plan, to make it wait or to rename it.
    pass,   ///< Passes any value on, between plans.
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
    loop_test,  ///< Whether a condition holds, and a count is below a limit, if there is one.
    loop_count,
    optional_empty,
    optional_test,
    optional_get,
    sequence_make,
    sequence_insert,
    sequence_erase,
    sequence_at,
    sequence_length,
    sequence_split,
    sequence_join,
  };

  /// How the elements of a sequence lie in the tensor that is split or joined.
  struct Along {
    int64_t axis = 0;
    bool is_stacked = false;  ///< They lack that axis.
    bool is_reversed = false;
  };

  std::string name;
  std::string op_name;  ///< As saved.
  Role role = Role::op;
  std::optional<OpClass> op;
  std::string problem;  ///< Why it cannot run, if it cannot: most often a missing op.
  Args args;
  std::vector<int> inputs;                  ///< Variables, as are the next two.
  std::vector<int> outputs;                 ///< At least one.
  std::vector<int> controls;                ///< It runs after these, and only if they are all live.
  std::vector<std::optional<DType>> types;  ///< What the outputs are converted to, if anything.
  std::string loop;                         ///< Which loop an enter leads into.
  Along along;
};

/// Made by a ModelBuilder.
struct Model {
  std::vector<Variable> variables;
  std::vector<Node> nodes;
  std::unordered_map<std::string, int> by_name;  ///< Of the variables that users may name.
  std::vector<int> outputs;                      ///< What a run gives if none is asked for.
  std::vector<std::pair<std::string, std::string>> metadata;
  std::optional<Generator> generator;  ///< What its first run draws from, if the file has seeds.
  std::vector<std::filesystem::path> data_files;  ///< Further files, from the model's folder.

  /// Looks among the marked nodes for known faults of whatever wrote the file. May be empty.
  std::function<std::vector<GraphWarning>(const Graph&, const std::vector<bool>&)> find_faults;
};

std::vector<std::string> names_of(const Model& model, const std::vector<int>& variables);

/// Throws if there is none, and suggests others.
int variable_named(const Model& model, const std::string& name);

/// The variables of these names, or the model's own outputs if there are no names.
std::vector<int> outputs_named(const Model& model, const std::vector<std::string>& names);

/// For each node, whether any of the variables depends on it.
std::vector<bool> needed_nodes(const Model& model, const std::vector<int>& outputs);

/// The variables that no node computes and that any of `outputs` depends on, in the file's order.
std::vector<int> needed_sources(const Model& model, const std::vector<int>& outputs);

/// The graph that runs a model, and the model of a graph.
OPDOCK_API Graph graph_of(Model model);
const Model& model_of(const Graph& graph);

}  // namespace opdock::detail
