// Telling, before any run, what a graph needs and whether it has that.
#include <algorithm>
#include <opdock/message.hpp>

#include "graph/rehearsal.hpp"

namespace opdock {
namespace {

using detail::Model;
using detail::Node;
using detail::Variable;
using Description = GraphDescription;
using Words = std::vector<std::string>;

Description::Variable described(const Variable& variable) {
  using enum Description::Variable::Kind;
  const auto kind =
      variable.kind == Variable::Kind::computed ? computed
      : variable.kind == Variable::Kind::constant || variable.need == Variable::Need::weight
          ? constant
          : input;
  return {variable.name,     kind,
          variable.dtype,    variable.is_text,
          variable.shape,    variable.saved(),
          variable.producer, variable.size_names};
}

void add_rehearsal(const Model& model, Description& found) {
  auto& obstacles = found.obstacles;
  auto& warnings = found.warnings;
  const int64_t unneeded = std::ssize(obstacles);  // They go after the refusals.
  detail::Rehearsal rehearsal;
  try {
    rehearsal = rehearse(model, found.outputs);
  } catch (const Error& error) {
    obstacles.push_back({"outputs", error.what(), names_of(model, found.outputs), true, true});
  }
  std::map<std::pair<std::string, std::string>, Words> refused;
  for (const auto& [index, cause, takes_other_sizes, may_be_skipped] : rehearsal.refusals) {
    const Node& node = model.nodes[index];
    if (takes_other_sizes)
      warnings.push_back({node.name, fmt::format("{} refuses the shapes that the inputs declare, "
                                                 "so others must be fed: {}",
                                                 node.op_name, cause)});
    else if (may_be_skipped)
      warnings.push_back({node.name, fmt::format("{} fails if a run enters its branch or loop: {}",
                                                 node.op_name, cause)});
    else
      refused[{node.op_name, cause}].push_back(node.name);
  }
  for (const auto& [call, nodes] : refused)
    obstacles.push_back({call.first, call.second, nodes, true, true});
  std::rotate(obstacles.begin(), obstacles.begin() + unneeded, obstacles.end());
  for (const int index : rehearsal.drawing_nodes)
    warnings.push_back(
        {model.nodes[index].name,
         fmt::format("{} draws random numbers, so the outputs differ from run to run {}",
                     model.nodes[index].op_name,
                     model.generator ? "of one loaded graph, though alike after each load"
                                     : "unless --seed is given")});
}

}  // namespace

GraphDescription Graph::describe(const std::vector<std::string>& outputs) const {
  GraphDescription found = outline(outputs);
  if (found.is_runnable()) add_rehearsal(detail::model_of(*this), found);
  return found;
}

GraphDescription Graph::outline(const std::vector<std::string>& outputs) const {
  const Model& model = detail::model_of(*this);
  GraphDescription found;
  found.metadata = model.metadata;
  found.data_files = model.data_files;
  found.outputs = outputs_named(model, outputs);
  for (const Variable& variable : model.variables) found.variables.push_back(described(variable));

  std::map<std::tuple<bool, std::string, std::string>, Words> blocked;  // Needed ones first.
  for (const int index : needed_sources(model, found.outputs)) {
    const Variable& source = model.variables[index];
    const bool is_placeholder = source.kind == Variable::Kind::placeholder;
    if (!source.problem.empty()) {
      const char* const role = is_placeholder                                 ? "input"
                               : std::ranges::count(model.outputs, index) > 0 ? "output"
                                                                              : "constant";
      blocked[{false, role, source.problem}].push_back(source.name);
    }
    if (is_placeholder && source.need != Variable::Need::weight) {
      found.inputs.push_back(index);
    } else if (const std::optional<Tensor>& saved = found.variables[index].value) {
      found.constant_bytes += saved->size() * size_of(saved->dtype());
    }
  }

  const std::vector<bool> needed = needed_nodes(model, found.outputs);
  for (size_t index = 0; index < needed.size(); ++index) {
    const Node& node = model.nodes[index];
    found.nodes.push_back({node.name, node.op_name, node.op, node.inputs, node.outputs,
                           node.controls, needed[index], !node.problem.empty()});
    if (!node.problem.empty()) {
      blocked[{!needed[index], node.op_name, node.problem}].push_back(node.name);
    } else if (needed[index] && node.op) {
      for (const Plugin& plugin : node.op->plugins())
        if (std::ranges::count(found.plugins, plugin) == 0) found.plugins.push_back(plugin);
    }
  }
  for (const auto& [cause, nodes] : blocked)
    found.obstacles.push_back({std::get<1>(cause), std::get<2>(cause), nodes, !std::get<0>(cause)});
  return found;
}

std::vector<GraphWarning> Graph::saving_faults(const std::vector<std::string>& outputs) const {
  const Model& model = detail::model_of(*this);
  if (!model.find_faults) return {};
  return model.find_faults(*this, needed_nodes(model, outputs_named(model, outputs)));
}

}  // namespace opdock
