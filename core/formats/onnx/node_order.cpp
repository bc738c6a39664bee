// ONNX asks for nodes in order, but not every writer obeys.
#include <opdock/message.hpp>
#include <set>
#include <unordered_map>

#include "formats/onnx/saved.hpp"
#include "graph/depth_first.hpp"

namespace opdock::detail::onnx {
namespace {

/// By name: the node that defines it, or one of these.
using Definers = std::unordered_map<std::string_view, int>;
constexpr int an_input = -1;
constexpr int an_initialiser = -2;

Definers definers_in(const SavedGraph& graph) {
  Definers definers;
  const auto define = [&](const std::string& name, int definer) {
    const auto [entry, is_new] = definers.try_emplace(name, definer);
    const bool is_default = entry->second == an_input && definer == an_initialiser;
    ensure(is_new || is_default || name.empty(), "'{}' is defined twice", name);
    entry->second = definer;
  };
  for (const SavedValue& input : graph.inputs) define(input.name, an_input);
  for (const SavedTensor& tensor : graph.initialisers) define(tensor.name, an_initialiser);
  for (int index = 0; index < std::ssize(graph.nodes); ++index)
    for (const std::string& output : graph.nodes[index].outputs) define(output, index);
  definers[""] = an_input;
  return definers;
}

}  // namespace

const std::string& SavedNode::label() const {
  if (name.empty())
    for (const std::string& output : outputs)
      if (!output.empty()) return output;
  return name;
}

void sort_nodes(SavedGraph& graph) {
  const Definers definers = definers_in(graph);
  std::set<std::string> captures;
  const auto need = [&](const std::string& name, std::vector<int>& pending) {
    const auto found = definers.find(name);
    if (found == definers.end())
      captures.insert(name);
    else if (found->second >= 0)
      pending.push_back(found->second);
  };
  const auto push_prerequisites = [&](int index, std::vector<int>& pending) {
    for (const std::string& input : graph.nodes[index].inputs) need(input, pending);
    for (const SavedAttribute& attribute : graph.nodes[index].attributes)
      if (attribute.graph)
        for (const std::string& capture : attribute.graph->captures) need(capture, pending);
  };
  const auto refuse_cycle = [&](int index) {
    throw_error("it has a cycle: node '{}' depends on itself", graph.nodes[index].label());
  };

  std::vector<int> roots;
  for (const SavedValue& output : graph.outputs) need(output.name, roots);
  for (int index = static_cast<int>(graph.nodes.size()) - 1; index >= 0; --index)
    roots.push_back(index);
  const std::vector<int> order =
      depth_first_order(graph.nodes.size(), std::move(roots), push_prerequisites, refuse_cycle);

  std::vector<SavedNode> sorted;
  sorted.reserve(order.size());
  for (const int index : order) sorted.push_back(std::move(graph.nodes[index]));
  graph.nodes = std::move(sorted);
  graph.captures.assign(captures.begin(), captures.end());
}

}  // namespace opdock::detail::onnx
