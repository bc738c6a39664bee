// Questions about what depends on what.
#include "graph/model.hpp"

#include <algorithm>

namespace opdock::detail {
namespace {

using Role = Node::Role;

/// For each variable, whether it is one of `pending` or lies downstream of one by way of nodes that
/// `passes` accepts.
std::vector<bool> downstream(const Model& model, std::vector<int> pending, const auto& passes) {
  std::vector<std::vector<int>> consumers(model.variables.size());
  for (int index = 0; index < std::ssize(model.nodes); ++index)
    for (const auto* uses : {&model.nodes[index].inputs, &model.nodes[index].controls})
      for (const int variable : *uses) consumers[variable].push_back(index);
  std::vector<bool> reached(model.variables.size());
  std::vector<bool> visited(model.nodes.size());
  while (!pending.empty()) {
    const int variable = pending.back();
    pending.pop_back();
    if (reached[variable]) continue;
    reached[variable] = true;
    for (const int index : consumers[variable]) {
      const Node& node = model.nodes[index];
      if (visited[index] || !passes(node)) continue;
      visited[index] = true;
      pending.insert(pending.end(), node.outputs.begin(), node.outputs.end());
    }
  }
  return reached;
}

}  // namespace

std::vector<int> own_outputs(const Model& model) {
  std::vector<int> training = model.losses;
  std::vector<int> inner;
  for (const Node& node : model.nodes) {
    // Java leaves a counter in each loop that nothing uses: a merge that is its own input.
    if (node.role == Role::merge && std::ranges::count(node.inputs, node.outputs[0]) > 0)
      training.push_back(node.outputs[0]);
    if (node.role == Role::branch || node.role == Role::enter || node.role == Role::next_iteration)
      inner.insert(inner.end(), node.outputs.begin(), node.outputs.end());
  }
  const std::vector<bool> left_out = downstream(model, training, [](const Node&) { return true; });
  const std::vector<bool> may_be_dead = downstream(model, inner, [](const Node& node) {
    return node.role != Role::merge && node.role != Role::exit;
  });

  std::vector<bool> consumed(model.variables.size());
  for (const Node& node : model.nodes)
    if (!left_out[node.outputs[0]])
      for (const auto* uses : {&node.inputs, &node.controls})
        for (const int variable : *uses) consumed[variable] = true;
  for (const Variable::Kind kind : {Variable::Kind::computed, Variable::Kind::constant}) {
    std::vector<int> outputs;
    for (int index = 0; index < std::ssize(model.variables); ++index) {
      const Variable& variable = model.variables[index];
      const auto named = model.by_name.find(variable.name);
      if (variable.kind == kind && !consumed[index] && !left_out[index] && !may_be_dead[index] &&
          named != model.by_name.end() && named->second == index)
        outputs.push_back(index);
    }
    if (!outputs.empty()) return outputs;
  }
  return {};
}

std::vector<bool> needed_nodes(const Model& model, const std::vector<int>& outputs) {
  std::vector<bool> needed(model.nodes.size());
  for (std::vector<int> pending = outputs; !pending.empty();) {
    const int producer = model.variables[pending.back()].producer;
    pending.pop_back();
    if (producer < 0 || needed[producer]) continue;
    needed[producer] = true;
    for (const auto* uses : {&model.nodes[producer].inputs, &model.nodes[producer].controls})
      pending.insert(pending.end(), uses->begin(), uses->end());
  }
  return needed;
}

std::vector<int> needed_sources(const Model& model, const std::vector<int>& outputs) {
  const std::vector<bool> needed = needed_nodes(model, outputs);
  std::vector<bool> used(model.variables.size());
  for (const int output : outputs) used[output] = true;
  for (size_t index = 0; index < needed.size(); ++index)
    if (needed[index])
      for (const auto* uses : {&model.nodes[index].inputs, &model.nodes[index].controls})
        for (const int variable : *uses) used[variable] = true;
  std::vector<int> sources;
  for (int index = 0; index < std::ssize(used); ++index)
    if (used[index] && model.variables[index].producer < 0) sources.push_back(index);
  return sources;
}

}  // namespace opdock::detail
