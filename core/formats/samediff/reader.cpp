// Reads the variables and nodes of a graph file, and links them.
#include "formats/samediff/reader.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "formats/samediff/guess_outputs.hpp"
#include "formats/samediff/importer_faults.hpp"
#include "formats/samediff/saved_nodes.hpp"
#include "graph/model_builder.hpp"

namespace opdock::detail::samediff {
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
    std::vector<std::pair<const saved::Node*, Node>> nodes;
    file_.each<saved::Node>(graph.nodes(), [&](const saved::Node& saved) {
      nodes.emplace_back(&saved, named_node(saved));
    });
    file_.each<saved::Variable>(graph.variables(), [&](const auto& saved) { add_variable(saved); });
    for (auto& node : nodes)
      reading("node", node.second.name, [&] { link_outputs(*node.first, node.second); });
    for (auto& node : nodes)
      reading("node", node.second.name, [&] { add_node(*node.first, node.second); });
    for (const auto& [variable, controls] : guarded_)
      builder_.add_controls(variable, controls_named(controls));
    for (const std::string& loss : file_.texts(graph.losses()))
      if (is_named(loss)) training_.losses.push_back(builder_.variable(loss));
    Model model = builder_.finish(guess_outputs(builder_.model(), training_));
    model.find_faults = importer_faults;
    return model;
  }

 private:
  bool is_named(const std::string& name) const { return builder_.model().by_name.contains(name); }

  Node named_node(const saved::Node& saved) {
    Node node;
    node.name = file_.text(saved.name());
    node.op_name = file_.text(saved.op_name());
    ensure(is_op_name(node.op_name),
           "it is too old: graphs saved before ND4J 1.0.0-beta4 number their ops differently");
    return node;
  }

  static Variable typed(std::string name, DType code) {
    return {.name = std::move(name), .dtype = type_of_code(code), .is_text = code == saved_text};
  }

  void add_variable(const saved::Variable& saved) {
    const auto code = static_cast<DType>(saved.dtype());
    Variable variable = typed(file_.text(saved.name()), code);
    const int index = static_cast<int>(builder_.model().variables.size());
    reading("variable", variable.name, [&] {
      ensure(saved.id() != nullptr, "it has no id");
      ensure(by_id_.emplace(Id(saved.id()->node(), saved.id()->output()), index).second &&
                 !is_named(variable.name),
             "another has the same id or name");
      if (saved.value() != nullptr && saved.kind() != computed &&
          SavedFile::can_decode(*saved.value()))
        variable.value = file_.array(*saved.value(), code);
    });
    if (saved.kind() == placeholder) {
      variable.kind = Variable::Kind::placeholder;
      if (saved.shape() != nullptr) variable.shape = file_.list<int64_t>(saved.shape());
      if (!variable.value && variable.name.ends_with("keras_learning_phase"))
        variable.value = Tensor::scalar(false);
    } else if (saved.kind() != computed) {
      variable.kind = Variable::Kind::constant;
      if (saved.kind() == trainable) training_.weights.push_back(index);
      if (!variable.value) variable.problem = "the file holds no value of a supported type for it";
    }
    Names controls = file_.texts(saved.controls());
    if (!controls.empty()) guarded_.emplace_back(index, std::move(controls));
    builder_.add_variable(std::move(variable));
  }

  void link_outputs(const saved::Node& saved, Node& node) {
    const Names names = file_.texts(saved.output_names());
    const std::vector<DType> codes = file_.list<DType>(saved.output_types());
    // Even a node with no result gets a variable, for control dependencies to refer to.
    for (int k = 0; k == 0 || k < std::ssize(names) || by_id_.contains({saved.id(), k}); ++k) {
      const auto [entry, is_new] = by_id_.try_emplace({saved.id(), k});
      if (is_new) {
        const bool has_name = k < std::ssize(names);
        Variable made =
            typed(has_name ? names[k] : node.name, k < std::ssize(codes) ? codes[k] : DType{});
        entry->second = has_name && !is_named(names[k]) ? builder_.add_variable(std::move(made))
                                                        : builder_.add_hidden(std::move(made));
      }
      const Variable& variable = builder_.model().variables[entry->second];
      node.types.push_back(k < std::ssize(codes) ? type_of_code(codes[k]) : variable.dtype);
      // A computed variable that was frozen keeps its value; the node's result goes nowhere.
      const bool is_frozen = variable.kind != Variable::Kind::computed;
      ensure(is_frozen || output_types_.emplace(entry->second, node.types[k]).second,
             "another has the same id");
      node.outputs.push_back(is_frozen ? builder_.add_hidden({}) : entry->second);
    }
    first_outputs_.emplace(node.name, node.outputs[0]);
  }

  void add_node(const saved::Node& saved, Node node) {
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
                           node.inputs.empty() ? std::nullopt : type_of(node.inputs[0]));
    builder_.add_node(std::move(node));
  }

  /// A result's type is what its node declares, even if that node is yet to be added.
  std::optional<DType> type_of(int index) const {
    const Variable& variable = builder_.model().variables[index];
    const auto declared = output_types_.find(index);
    return variable.producer >= 0 || declared == output_types_.end() ? variable.dtype
                                                                     : declared->second;
  }

  std::vector<int> controls_named(const Names& names) {
    std::vector<int> controls;
    for (const std::string& control : names)
      if (is_named(control))
        controls.push_back(builder_.variable(control));
      else if (const auto node = first_outputs_.find(control); node != first_outputs_.end())
        controls.push_back(node->second);
      else
        throw_error("the control dependency '{}' is not in the file", control);
    return controls;
  }

  SavedFile file_;
  NodeReader node_reader_;
  ModelBuilder builder_;
  Training training_;
  std::map<Id, int> by_id_;
  std::unordered_map<int, std::optional<DType>> output_types_;  ///< By variable.
  std::unordered_map<std::string, int> first_outputs_;          ///< By the name of their node.
  std::vector<std::pair<int, Names>> guarded_;
};

}  // namespace

Model read_model(std::span<const std::byte> bytes, const Registry& registry) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(int64_t) == 0)
    return Reader(bytes, registry).read();
  const std::vector<std::byte> aligned(bytes.begin(), bytes.end());
  return Reader(aligned, registry).read();
}

}  // namespace opdock::detail::samediff
