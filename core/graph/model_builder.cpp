#include "graph/model_builder.hpp"

#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

using Kind = Variable::Kind;
using Role = Node::Role;

size_t fewest_inputs(Role role) {
  switch (role) {
    case Role::op:
    case Role::list_create:
    case Role::optional_empty:
    case Role::sequence_make: return 0;
    case Role::loop_test:
    case Role::sequence_insert:
    case Role::sequence_at:
    case Role::branch:
    case Role::list_read:
    case Role::list_gather: return 2;
    case Role::list_write:
    case Role::list_scatter:
    case Role::list_split: return 3;
    default: return 1;
  }
}

size_t fewest_outputs(Role role) { return role == Role::branch ? 2 : 1; }

}  // namespace

int ModelBuilder::add_variable(Variable variable) {
  const std::string label = variable.name;
  const int index = add_hidden(std::move(variable));
  name(index, label);
  return index;
}

void ModelBuilder::name(int variable, const std::string& label) {
  ensure(model_.by_name.emplace(label, variable).second, "'{}' is defined twice", label);
  model_.variables[variable].name = label;
}

bool ModelBuilder::is_named(int variable) const {
  const auto found = model_.by_name.find(model_.variables[variable].name);
  return found != model_.by_name.end() && found->second == variable;
}

void ModelBuilder::declare(int variable, const Variable& declared) {
  Variable& result = model_.variables[variable];
  if (result.kind != Kind::computed) return;
  result.dtype = declared.dtype;
  result.shape = declared.shape;
  result.size_names = declared.size_names;
}

int ModelBuilder::add_hidden(Variable variable) {
  ensure(variable.kind != Kind::constant || variable.value || !variable.problem.empty(),
         "the constant '{}' has no value", variable.name);
  variable.producer = -1;
  model_.variables.push_back(std::move(variable));
  return static_cast<int>(model_.variables.size()) - 1;
}

int ModelBuilder::variable(const std::string& name) {
  const auto found = model_.by_name.find(name);
  return found != model_.by_name.end() ? found->second : add_variable({name});
}

void ModelBuilder::add_node(Node node) {
  for (const auto* variables : {&node.inputs, &node.outputs, &node.controls})
    check_variables(*variables);
  ensure(node.inputs.size() >= fewest_inputs(node.role) &&
             node.outputs.size() >= fewest_outputs(node.role),
         "{} cannot have {} inputs and {} outputs", node.op_name, node.inputs.size(),
         node.outputs.size());
  ensure(node.role != Role::op || node.op || !node.problem.empty(), "it has no op");
  if (node.op && node.op->updates_inputs()) {
    node.op.reset();
    node.problem = "it updates its inputs, which no node of a graph may do";
  }
  if (node.op && node.problem.empty()) node.problem = node.op->missing_callee();
  node.types.resize(node.outputs.size());
  for (size_t k = 0; k < node.outputs.size(); ++k) {
    Variable& output = model_.variables[node.outputs[k]];
    ensure(output.kind == Kind::computed && output.producer < 0, "'{}' is defined twice",
           output.name);
    output.producer = static_cast<int>(model_.nodes.size());
    output.dtype = node.types[k];
  }
  model_.nodes.push_back(std::move(node));
}

void ModelBuilder::add_controls(int variable, const std::vector<int>& controls) {
  check_variables({variable});
  check_variables(controls);
  // Only nodes can wait, so a constant moves behind one.
  if (model_.variables[variable].kind == Kind::constant) {
    Node guard;
    guard.name = model_.variables[variable].name;
    guard.role = Role::guard;
    guard.inputs = {add_hidden(model_.variables[variable])};
    guard.outputs = {variable};
    guard.types = {model_.variables[variable].dtype};
    model_.variables[variable] = {.name = guard.name,
                                  .is_text = model_.variables[variable].is_text};
    add_node(std::move(guard));
  }
  if (const int producer = model_.variables[variable].producer; producer >= 0)
    for (const int control : controls) model_.nodes[producer].controls.push_back(control);
}

Model ModelBuilder::finish(std::vector<int> outputs) {
  check_variables(outputs);
  model_.outputs = std::move(outputs);
  for (Variable& variable : model_.variables)
    if (variable.kind == Kind::computed && variable.producer < 0)
      variable.problem = "no node computes it";
  return std::move(model_);
}

void ModelBuilder::check_variables(const std::vector<int>& variables) const {
  for (const int variable : variables)
    ensure(variable >= 0 && variable < std::ssize(model_.variables), "there is no variable {}",
           variable);
}

}  // namespace opdock::detail
