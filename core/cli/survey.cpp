#include "cli/survey.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "cli/op_info.hpp"
#include "cli/output.hpp"

namespace opdock::cli {

Survey::Survey(const Graph& graph, const Words& wanted) : GraphDescription(graph.describe(wanted)) {
  std::map<std::pair<std::string, std::string>, Use> uses;
  for (const Node& node : nodes) {
    if (node.op_name.empty()) continue;
    ++saved_nodes;
    needed_nodes += node.is_needed ? 1 : 0;
    if (!node.is_needed || node.is_missing) continue;
    Use use{node.op_name, "", 0, {}};
    if (const std::optional<OpClass>& op = node.op)
      use = {op->category() == Category::custom ? op->name() : full_name(*op), op->plugin().name(),
             0, op->uses()};
    ++uses.try_emplace({use.name, use.plugin}, use).first->second.nodes;
  }
  for (const auto& [key, use] : uses) ops.push_back(use);

  std::vector<Plugin> loaded = default_registry().plugins();
  std::erase_if(loaded,
                [&](const Plugin& plugin) { return std::ranges::count(plugins, plugin) == 0; });
  plugins = std::move(loaded);
}

std::string type_name(const Survey::Variable& variable) {
  return std::string(variable.dtype     ? name(*variable.dtype)
                     : variable.is_text ? "text"
                                        : "unknown");
}

std::string type_and_shape(const Survey::Variable& variable) {
  if (!variable.shape) return type_name(variable);
  Words sizes;
  for (const int64_t size : *variable.shape) sizes.push_back(size < 0 ? "?" : std::to_string(size));
  for (size_t axis = 0; axis < variable.size_names.size(); ++axis)
    if (!variable.size_names[axis].empty()) sizes[axis] = variable.size_names[axis];
  return fmt::format("{}[{}]", type_name(variable), join(sizes, ", "));
}

std::string describe(const Survey::Obstacle& obstacle) {
  return fmt::format("  {} at {}\n    {}", visible(obstacle.op),
                     visible(join(obstacle.nodes, ", ")),
                     visible(obstacle.reason.substr(0, obstacle.reason.find('\n'))));
}

}  // namespace opdock::cli
