// Questions about a model: what things are called, and what depends on what.
#include "graph/model.hpp"

#include <opdock/message.hpp>

#include "engine/weight.hpp"
#include "registry/names.hpp"

namespace opdock::detail {

std::optional<Tensor> Variable::saved() const {
  if (!weight) return value;
  // The result owns the Weight's pointer, so further callers share it and unpack nothing.
  const std::shared_ptr<const Tensor> elements = weight->elements();
  const auto over = [&](auto* data) {
    return Tensor::borrow(data, elements->dtype(), elements->shape(), elements->strides(),
                          elements);
  };
  return elements->is_writable() ? over(elements->data())
                                 : over(static_cast<const void*>(elements->data()));
}

std::vector<std::string> names_of(const Model& model, const std::vector<int>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const int variable : variables) names.push_back(model.variables[variable].name);
  return names;
}

int variable_named(const Model& model, const std::string& name) {
  const auto found = model.by_name.find(name);
  if (found != model.by_name.end()) return found->second;
  std::vector<std::string> all;
  all.reserve(model.variables.size());
  for (const Variable& variable : model.variables) all.push_back(variable.name);
  throw_error("the graph has no variable '{}' (its own outputs are {}){}", name,
              listed(names_of(model, model.outputs)), suggest(name, all));
}

std::vector<int> outputs_named(const Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return model.outputs;
  std::vector<int> variables;
  variables.reserve(names.size());
  for (const std::string& name : names) variables.push_back(variable_named(model, name));
  return variables;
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
