// Questions about what depends on what.
#include "graph/model.hpp"

namespace opdock::detail {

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
