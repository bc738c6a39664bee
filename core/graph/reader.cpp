// Reads the variables and nodes of a graph file, and links them.
#include <algorithm>
#include <opdock/message.hpp>

#include "graph/saved_nodes.hpp"

namespace opdock::detail {
namespace {

using Id = std::pair<int32_t, int32_t>;
using Names = std::vector<std::string>;

enum SavedKind { trainable = 0, constant = 1, computed = 2, placeholder = 3 };

bool is_op_name(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  });
}

/// Runs `read`, and says in any error what was being read.
void reading(std::string_view kind, const std::string& label, const auto& read) {
  try {
    read();
  } catch (const Error& error) {
    throw_error("{} '{}': {}", kind, label, error.what());
  }
}

class Reader {
 public:
  Reader(std::span<const std::byte> bytes, const Registry& registry)
      : file_(bytes), node_reader_(file_, registry) {}

  Model read() {
    const saved::Graph& graph = file_.graph();
    std::vector<const saved::Node*> nodes;
    file_.each<saved::Node>(graph.nodes(), [&](const saved::Node& node) {
      nodes.push_back(&node);
      name_node(node);
    });
    file_.each<saved::Variable>(graph.variables(), [&](const auto& saved) { add_variable(saved); });
    for (int index = 0; index < std::ssize(nodes); ++index)
      reading("node", model_.nodes[index].name, [&] { link_outputs(*nodes[index], index); });
    for (int index = 0; index < std::ssize(nodes); ++index)
      reading("node", model_.nodes[index].name, [&] { link_inputs(*nodes[index], index); });
    for (const auto& [variable, controls] : guarded_) guard(variable, controls);
    for (Variable& variable : model_.variables)
      if (variable.kind == Variable::Kind::computed && variable.producer < 0)
        variable.problem = "no node computes it";
    for (const std::string& loss : file_.texts(graph.losses()))
      if (model_.by_name.contains(loss)) model_.losses.push_back(model_.by_name[loss]);
    return std::move(model_);
  }

 private:
  void name_node(const saved::Node& saved) {
    Node& node = model_.nodes.emplace_back();
    node.name = file_.text(saved.name());
    node.op_name = file_.text(saved.op_name());
    ensure(is_op_name(node.op_name),
           "it is too old: graphs saved before ND4J 1.0.0-beta4 number their ops differently");
    node_named_.emplace(node.name, model_.nodes.size() - 1);
  }

  int add(Variable variable) {
    model_.variables.push_back(std::move(variable));
    return static_cast<int>(model_.variables.size()) - 1;
  }

  void add_variable(const saved::Variable& saved) {
    Variable variable;
    variable.name = file_.text(saved.name());
    variable.dtype = static_cast<DType>(saved.dtype());
    const int index = static_cast<int>(model_.variables.size());
    reading("variable", variable.name, [&] {
      ensure(saved.id() != nullptr, "it has no id");
      ensure(by_id_.emplace(Id(saved.id()->node(), saved.id()->output()), index).second &&
                 model_.by_name.emplace(variable.name, index).second,
             "another has the same id or name");
      if (saved.value() != nullptr && saved.kind() != computed &&
          SavedFile::can_decode(*saved.value()))
        variable.value = file_.array(*saved.value(), variable.dtype);
    });
    if (saved.kind() == placeholder) {
      variable.kind = Variable::Kind::placeholder;
      if (saved.shape() != nullptr) variable.shape = file_.list<int64_t>(saved.shape());
      if (!variable.value && variable.name.ends_with("keras_learning_phase"))
        variable.value = Tensor::scalar(false);
    } else if (saved.kind() != computed) {
      variable.kind = Variable::Kind::constant;
      variable.is_trainable = saved.kind() == trainable;
      if (!variable.value) variable.problem = "the file holds no value of a supported type for it";
    }
    Names controls = file_.texts(saved.controls());
    if (!controls.empty()) guarded_.emplace_back(index, std::move(controls));
    add(std::move(variable));
  }

  void link_outputs(const saved::Node& saved, int index) {
    Node& node = model_.nodes[index];
    const Names names = file_.texts(saved.output_names());
    node.types = file_.list<DType>(saved.output_types());
    // Even a node with no result gets a variable, for control dependencies to refer to.
    for (int k = 0; k == 0 || k < std::ssize(names) || by_id_.contains({saved.id(), k}); ++k) {
      const auto [entry, is_new] = by_id_.try_emplace({saved.id(), k}, model_.variables.size());
      if (is_new) {
        Variable& made = model_.variables.emplace_back();
        made.name = k < std::ssize(names) ? names[k] : node.name;
        if (k < std::ssize(names)) model_.by_name.emplace(made.name, entry->second);
      }
      Variable& variable = model_.variables[entry->second];
      ensure(variable.producer < 0, "another has the same id");
      if (k == std::ssize(node.types)) node.types.push_back(variable.dtype);
      // A computed variable that was frozen keeps its value; the node's result goes nowhere.
      const int output = variable.kind == Variable::Kind::computed ? entry->second : add({});
      model_.variables[output].producer = index;
      model_.variables[output].dtype = node.types[k];
      node.outputs.push_back(output);
    }
  }

  void link_inputs(const saved::Node& saved, int index) {
    Node& node = model_.nodes[index];
    const auto link = [&](Id id) {
      const auto found = by_id_.find(id);
      ensure(found != by_id_.end(), "its input ({}, {}) is not in the file", id.first, id.second);
      node.inputs.push_back(found->second);
    };
    file_.spend(int64_t{sizeof(uint32_t)} * flatbuffers::VectorLength(saved.inputs()));
    if (saved.inputs() != nullptr)
      for (const saved::Id* id : *saved.inputs()) link({id->node(), id->output()});
    if (node.inputs.empty())
      for (const int32_t id : file_.list<int32_t>(saved.plain_inputs())) link({id, 0});
    node.controls = controls_named(file_.texts(saved.controls()));
    node_reader_.interpret(saved, node,
                           node.inputs.empty() ? DType{} : model_.variables[node.inputs[0]].dtype);
    model_.variables[node.outputs[0]].dtype = node.types[0];
  }

  std::vector<int> controls_named(const Names& names) const {
    std::vector<int> controls;
    for (const std::string& control : names)
      if (const auto variable = model_.by_name.find(control); variable != model_.by_name.end())
        controls.push_back(variable->second);
      else if (const auto node = node_named_.find(control); node != node_named_.end())
        controls.push_back(model_.nodes[node->second].outputs[0]);
      else
        throw_error("the control dependency '{}' is not in the file", control);
    return controls;
  }

  /// Hands a variable's control dependencies to its producer, making one if it is a constant.
  void guard(int variable, const Names& names) {
    if (model_.variables[variable].kind == Variable::Kind::constant) {
      const int source = add(model_.variables[variable]);
      Variable& guarded = model_.variables[variable];
      guarded.kind = Variable::Kind::computed;
      guarded.value.reset();
      guarded.producer = static_cast<int>(model_.nodes.size());
      guarded.problem.clear();
      Node& node = model_.nodes.emplace_back();
      node.name = guarded.name;
      node.role = Node::Role::guard;
      node.inputs = {source};
      node.outputs = {variable};
      node.types = {guarded.dtype};
    }
    if (const int producer = model_.variables[variable].producer; producer >= 0)
      for (const int control : controls_named(names))
        model_.nodes[producer].controls.push_back(control);
  }

  SavedFile file_;
  NodeReader node_reader_;
  Model model_;
  std::map<Id, int> by_id_;
  std::unordered_map<std::string, size_t> node_named_;
  std::vector<std::pair<int, Names>> guarded_;
};

}  // namespace

Model read_model(std::span<const std::byte> bytes, const Registry& registry) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(int64_t) == 0)
    return Reader(bytes, registry).read();
  check_graph_size(std::ssize(bytes));
  const std::vector<std::byte> aligned(bytes.begin(), bytes.end());
  return Reader(aligned, registry).read();
}

}  // namespace opdock::detail
