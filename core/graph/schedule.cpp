#include "graph/schedule.hpp"

#include <algorithm>
#include <map>
#include <opdock/message.hpp>

#include "graph/loops.hpp"

namespace opdock::detail {
namespace {

using Role = Node::Role;

void check_runnable(const Model& model, const std::vector<bool>& needed) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> missing;
  for (size_t index = 0; index < needed.size(); ++index)
    if (const Node& node = model.nodes[index]; needed[index] && !node.problem.empty())
      missing[{node.op_name, node.problem}].push_back(node.name);
  if (missing.empty()) return;
  constexpr size_t most_shown = 5;
  std::string text = fmt::format("the graph needs {} op{} that cannot be run:", missing.size(),
                                 missing.size() == 1 ? "" : "s");
  for (const auto& [op, nodes] : missing) {
    text += message_of("\n  {}, in node{}", op.first, nodes.size() == 1 ? "" : "s");
    for (size_t i = 0; i < std::min(nodes.size(), most_shown); ++i)
      text += message_of("{} '{}'", i == 0 ? "" : ",", nodes[i]);
    if (nodes.size() > most_shown) text += fmt::format(" and {} more", nodes.size() - most_shown);
    text += ": " + op.second;
  }
  throw OpNotFound(text);
}

/// Appends a frame's items. Loop k is frame k, so loop 0 stands for the top level.
void lay_out(const Model& model, const Frames& frames, int frame, Schedule& schedule) {
  Schedule::Loop& loop = schedule.loops[frame];
  for (const int enter : frames.all[frame].enters)
    loop.enters.push_back(model.nodes[enter].outputs[0]);
  for (const int entry : frames.all[frame].body) {
    if (entry >= 0) {
      const Node& node = model.nodes[entry];
      if (node.role == Role::exit) loop.exits.push_back(node.outputs[0]);
      if (node.role == Role::next_iteration) loop.next_iterations.push_back(node.outputs[0]);
      schedule.positions[entry] = static_cast<int>(schedule.items.size());
      schedule.items.push_back({entry, -1, {}});
      continue;
    }
    schedule.loops[~entry].head = static_cast<int>(schedule.items.size());
    schedule.items.push_back({-1, ~entry, {}});
    lay_out(model, frames, ~entry, schedule);
    schedule.loops[~entry].tail = static_cast<int>(schedule.items.size());
    schedule.items.push_back({-1, ~entry, {}});
  }
}

void find_lifetimes(const Model& model, const Frames& frames, Schedule& schedule) {
  schedule.last_use.assign(model.variables.size(), -1);
  schedule.is_read = schedule.is_control = std::vector<bool>(model.variables.size());
  const auto note_use = [&](int variable, int position, int frame) {
    const int producer = model.variables[variable].producer;
    if (producer < 0) return;
    // A value from outside a loop must last through all of its iterations.
    for (; !frames.is_within(frames.home[producer], frame); frame = frames.all[frame].parent)
      position = schedule.loops[frame].tail;
    schedule.last_use[variable] = std::max(schedule.last_use[variable], position);
  };
  for (int position = 0; position < std::ssize(schedule.items); ++position) {
    const int index = schedule.items[position].node;
    if (index < 0) continue;
    const Node& node = model.nodes[index];
    for (const auto* uses : {&node.inputs, &node.controls})
      for (const int variable : *uses) note_use(variable, position, frames.home[index]);
    for (const int variable : node.inputs) schedule.is_read[variable] = true;
    for (const int variable : node.controls) schedule.is_control[variable] = true;
  }
  for (size_t frame = 1; frame < schedule.loops.size(); ++frame) {
    const Schedule::Loop& loop = schedule.loops[frame];
    for (const auto* watched : {&loop.enters, &loop.exits, &loop.next_iterations})
      for (const int variable : *watched) note_use(variable, loop.tail, frames.all[frame].parent);
  }
  for (const int output : schedule.outputs)
    schedule.last_use[output] = static_cast<int>(schedule.items.size());
  for (int variable = 0; variable < std::ssize(model.variables); ++variable)
    if (schedule.last_use[variable] >= 0 && !schedule.is_output(variable))
      schedule.items[schedule.last_use[variable]].last_uses.push_back(variable);
}

}  // namespace

Schedule make_schedule(const Model& model, const std::vector<int>& outputs) {
  const std::vector<bool> needed = needed_nodes(model, outputs);
  check_runnable(model, needed);
  Schedule schedule;
  schedule.outputs = outputs;
  schedule.positions.assign(model.nodes.size(), -1);
  for (const int source : needed_sources(model, outputs)) {
    const Variable& variable = model.variables[source];
    ensure(variable.problem.empty(), "'{}' is needed, but {}", variable.name, variable.problem);
    if (variable.kind == Variable::Kind::placeholder) schedule.placeholders.push_back(source);
  }
  const Frames frames = find_frames(model, needed, outputs);
  schedule.loops.resize(frames.all.size());
  lay_out(model, frames, 0, schedule);
  find_lifetimes(model, frames, schedule);
  return schedule;
}

}  // namespace opdock::detail
