// Turning ONNX's nested graphs and functions into one flat Model.
#pragma once

#include "formats/onnx/saved.hpp"
#include "graph/model_builder.hpp"

namespace opdock::detail::onnx {

/// What a name in a graph stands for. An optional is its element, or else empty.
struct Link {
  bool is_given() const { return variable >= 0; }
  bool is_tensor() const { return !is_sequence && !may_be_empty; }

  int variable = -1;  ///< -1 for an input that is left out.
  bool is_sequence = false;
  bool may_be_empty = false;
  bool is_unknown = false;  ///< It comes from a missing op, and so may be of any kind.
};
using Links = std::vector<Link>;

inline constexpr Link a_sequence{.is_sequence = true};

struct Scope;

/// An attribute, with the scope in which it was written. A graph sees the names of that one.
struct Setting {
  const SavedAttribute* saved;
  const Scope* scope;
};
using Settings = std::map<std::string, Setting, std::less<>>;

/// The names of one graph, or of one call of a function.
struct Scope {
  const Opsets& opsets;
  const Settings& arguments;  ///< The attributes of the call of the function that it lies in.
  const Scope* outer = nullptr;
  std::string prefix{};  ///< Put before the names of its nodes. Empty only for the main graph.
  std::unordered_map<std::string_view, Link> names{};
};

/// A node with its inputs and attributes looked up.
struct Site {
  /// An input that must be there, and be a tensor or a sequence.
  Link tensor(size_t index) const;
  Link sequence(size_t index) const;
  bool has_input(size_t index) const { return index < inputs.size() && inputs[index].is_given(); }

  /// An attribute that must be of this type, if it is there.
  std::optional<Attribute> attribute(const char* label, AttributeType type) const;
  int64_t integer(const char* label, std::optional<int64_t> fallback) const;

  /// An attribute that must be there, and be a graph.
  const Setting& graph(const char* label) const;

  /// Throws if it has any other attribute.
  void allow(std::initializer_list<std::string_view> labels) const;

  std::string name;
  std::string op_name{};
  int opset = 0;
  Links inputs{};
  Settings settings{};
  std::vector<const SavedValue*> declared{};  ///< For each output; null if the file does not say.
};

class Lowering {
 public:
  Lowering(const SavedModel& saved, const Registry& registry);

  /// Adds a graph's initialisers and nodes to a scope that has its inputs, and gives its outputs.
  Links add_graph(const SavedGraph& graph, Scope& scope);

  /// The same for a site's subgraph, in a scope of its own.
  Links add_subgraph(const Site& site, const char* label, const Links& inputs);

  Link add_constant(const std::string& name, std::optional<Tensor> value, std::string problem = {});

  /// Adds a node with one output, of the kind of `like`. Inputs that are left out are skipped.
  Link add_step(const Site& site, Node::Role role, const Links& inputs, Link like = {},
                Node node = {});

  /// Adds a node whose outputs exist. It runs only if `pivot` is live.
  void add_node(Node node);

  ModelBuilder builder;
  std::optional<Generator> generator;  ///< Made of the seeds of the nodes so far.
  int pivot = -1;  ///< Live only while the branch or the loop that is being added runs, if any.

 private:
  Site site_of(const SavedNode& node, const Scope& scope);
  Links add_saved(const SavedNode& node, const SavedGraph& graph, const Scope& scope);
  Links add_op(const Site& site, const SavedNode& saved);
  Links add_call(const Site& site, const SavedFunction& function);
  Links add_nested(const SavedGraph& graph, Scope scope, const Links& inputs);
  void define(Scope& scope, const std::string& name, Link link, int first_new);
  void take_seed(Attributes& attributes);
  void spend(int64_t bytes);

  const SavedModel& saved_;
  const Registry& registry_;
  std::map<std::string, std::optional<OpClass>> ops_;  ///< Those looked up so far.
  int depth_ = 0;
  int64_t inlined_bytes_ = 0;
  bool is_inlining_ = false;
};

/// The outputs of a node that the executor runs itself; nothing for any other type.
std::optional<Links> add_control_flow(Lowering& lowering, const Site& site, std::string_view type);
std::optional<Link> add_structural(Lowering& lowering, const Site& site, std::string_view type);

}  // namespace opdock::detail::onnx
