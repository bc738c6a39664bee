// ONNX asks for nodes in order, but not every writer obeys.
#include <opdock/message.hpp>
#include <set>
#include <unordered_map>

#include "formats/onnx/saved.hpp"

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
  enum class Mark : uint8_t { unseen, open, done };
  std::vector<Mark> marks(graph.nodes.size());
  std::vector<int> order;
  std::vector<int> pending;  // A complement means: finish it.
  const auto need = [&](const std::string& name) {
    const auto found = definers.find(name);
    if (found == definers.end())
      captures.insert(name);
    else if (found->second >= 0)
      pending.push_back(found->second);
  };
  for (const SavedValue& output : graph.outputs) need(output.name);
  for (int index = static_cast<int>(marks.size()) - 1; index >= 0; --index)
    pending.push_back(index);
  while (!pending.empty()) {
    const int index = pending.back();
    pending.pop_back();
    if (index < 0) {
      marks[~index] = Mark::done;
      order.push_back(~index);
      continue;
    }
    const SavedNode& node = graph.nodes[index];
    ensure(marks[index] != Mark::open, "it has a cycle: node '{}' depends on itself", node.label());
    if (marks[index] == Mark::done) continue;
    marks[index] = Mark::open;
    pending.push_back(~index);
    for (const std::string& input : node.inputs) need(input);
    for (const SavedAttribute& attribute : node.attributes)
      if (attribute.graph)
        for (const std::string& capture : attribute.graph->captures) need(capture);
  }
  std::vector<SavedNode> sorted;
  sorted.reserve(order.size());
  for (const int index : order) sorted.push_back(std::move(graph.nodes[index]));
  graph.nodes = std::move(sorted);
  graph.captures.assign(captures.begin(), captures.end());
}

}  // namespace opdock::detail::onnx
