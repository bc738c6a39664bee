#include "cli/survey.hpp"

#include <algorithm>
#include <opdock/message.hpp>
#include <set>

#include "cli/op_info.hpp"
#include "cli/output.hpp"
#include "graph/rehearsal.hpp"

namespace opdock::cli {

using detail::Node;
using detail::Variable;

Survey::Survey(const Graph& graph, const Words& wanted) : model(detail::model_of(graph)) {
  for (const std::string& name : wanted.empty() ? graph.outputs() : wanted) {
    if (!model.by_name.contains(name))
      detail::throw_error("the graph has no variable '{}'; its own outputs are: {}", name,
                          join(graph.outputs(), ", "));
    outputs.push_back(model.by_name.at(name));
  }
  needed = detail::needed_nodes(model, outputs);

  std::map<std::tuple<bool, std::string, std::string>, Words> blocked;
  for (const int index : detail::needed_sources(model, outputs)) {
    const Variable& source = model.variables[index];
    if (!source.problem.empty())
      blocked[{false, "constant", source.problem}].push_back(source.name);
    if (source.kind == Variable::Kind::placeholder) {
      inputs.push_back(index);
    } else if (source.value) {
      constant_bytes += source.value->size() * size_of(source.value->dtype());
    }
  }

  std::map<std::pair<std::string, std::string>, size_t> uses;
  std::set<const detail::LoadedPlugin*> suppliers;
  for (size_t index = 0; index < model.nodes.size(); ++index) {
    const Node& node = model.nodes[index];
    if (node.role == Node::Role::guard) continue;
    ++saved_nodes;
    needed_nodes += needed[index] ? 1 : 0;
    if (!node.problem.empty()) {
      blocked[{!needed[index], node.op_name, node.problem}].push_back(node.name);
    } else if (needed[index] && node.op) {
      const bool named = node.op->category() == Category::custom;
      ++uses[{named ? node.op->name() : full_name(*node.op), node.op->plugin().name()}];
      for (auto op = detail::Access::binding(*node.op); op; op = op->beneath)
        suppliers.insert(op->plugin.get());
    } else if (needed[index]) {
      ++uses[{node.op_name, ""}];
    }
  }

  for (const auto& [op, count] : uses) ops.push_back({op.first, op.second, count});
  for (const Plugin& plugin : default_registry().plugins())
    if (suppliers.contains(detail::Access::loaded(plugin).get())) plugins.push_back(plugin);
  for (const auto& [cause, nodes] : blocked)
    obstacles.push_back({std::get<1>(cause), std::get<2>(cause), nodes, !std::get<0>(cause)});
  if (runnable()) rehearse();
}

void Survey::rehearse() {
  const int64_t unneeded = std::ssize(obstacles);  // They go after the refusals.
  detail::Rehearsal rehearsal;
  try {
    rehearsal = detail::rehearse(model, outputs);
  } catch (const Error& error) {
    Words names;
    for (const int output : outputs) names.push_back(model.variables[output].name);
    obstacles.push_back({"outputs", error.what(), names, true, true});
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
    warnings.push_back({model.nodes[index].name,
                        fmt::format("{} draws random numbers, so the outputs differ from run to "
                                    "run unless --seed is given",
                                    model.nodes[index].op_name)});
}

bool Survey::runnable() const { return obstacles.empty() || !obstacles.front().needed; }

std::string type_name(const Variable& variable) {
  return std::string(name(variable.dtype).empty() ? "text" : name(variable.dtype));
}

std::string type_and_shape(const Variable& variable) {
  if (!variable.shape) return type_name(variable);
  Words sizes;
  for (const int64_t size : *variable.shape) sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return fmt::format("{}[{}]", type_name(variable), join(sizes, ", "));
}

std::string describe(const Survey::Obstacle& obstacle) {
  return fmt::format("  {} at {}\n    {}", visible(obstacle.op),
                     visible(join(obstacle.nodes, ", ")),
                     visible(obstacle.reason.substr(0, obstacle.reason.find('\n'))));
}

}  // namespace opdock::cli
