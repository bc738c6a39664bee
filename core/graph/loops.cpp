#include "graph/loops.hpp"

#include <algorithm>
#include <map>
#include <opdock/message.hpp>

#include "graph/depth_first.hpp"

namespace opdock::detail {
namespace {

using Role = Node::Role;

/// Sorts events: the nodes, and after them a start and an end for each frame. It sorts twice, since
/// which loop an exit leaves is known only after the first time.
class Sorter {
 public:
  Sorter(const Model& model, const std::vector<bool>& needed, const std::vector<int>& outputs)
      : model_(model), nodes_(static_cast<int>(model.nodes.size())), entered_(nodes_) {
    frames_.home.resize(nodes_);
    for (const int output : outputs)
      if (producer(output) >= 0) roots_.push_back(producer(output));
    std::map<std::string, int> named;
    for (int index = 0; index < nodes_; ++index) {
      if (!needed[index]) continue;
      if (role(index) == Role::next_iteration) roots_.push_back(index);
      if (role(index) != Role::enter) continue;
      const auto [entry, is_new] = named.try_emplace(model.nodes[index].loop, frames_.all.size());
      if (is_new) frames_.all.emplace_back();
      entered_[index] = entry->second;
      frames_.all[entry->second].enters.push_back(index);
    }
    members_.resize(frames_.all.size());
  }

  Frames find(const std::vector<int>& outputs) {
    const std::vector<int> first_order = sorted();
    for (const int event : first_order) event < nodes_ ? place_node(event) : nest(frame_at(event));
    for (const int event : first_order)
      if (event < nodes_) place_back_edge(event);
    for (const int output : outputs)
      ensure(frame_of(output) == 0, "'{}' is inside a loop, so it has no single value",
             model_.variables[output].name);
    for (const int event : first_order)
      if (event < nodes_) members_[frames_.home[event]].push_back(event);

    // The merges read the previous iteration's values, so they go before any is replaced.
    const auto carries = [&](int event) { return carried_input(model_, model_.nodes[event]) >= 0; };
    for (size_t frame = 0; frame < members_.size(); ++frame)
      std::ranges::copy_if(members_[frame], std::back_inserter(frames_.all[frame].body), carries);
    has_ends_ = true;
    for (int& root : roots_)
      if (role(root) == Role::exit) root = end(frames_.home[root]);
    for (const int event : sorted()) {
      if (event < nodes_) {
        if (!carries(event)) frames_.all[frames_.home[event]].body.push_back(event);
      } else if (const int frame = frame_at(event); event == end(frame)) {
        frames_.all[frames_.all[frame].parent].body.push_back(~frame);
      }
    }
    return std::move(frames_);
  }

 private:
  int producer(int variable) const { return model_.variables[variable].producer; }
  Role role(int node) const { return model_.nodes[node].role; }
  int start(int frame) const { return nodes_ + 2 * frame; }
  int end(int frame) const { return start(frame) + 1; }
  int frame_at(int event) const { return (event - nodes_) / 2; }

  /// The variables that a node needs from its own iteration.
  std::vector<int> uses(int index) const {
    const Node& node = model_.nodes[index];
    std::vector<int> variables = node.controls;
    const int carried = carried_input(model_, node);
    for (const int input : node.inputs)
      if (input != carried) variables.push_back(input);
    return variables;
  }

  std::vector<int> prerequisites(int event) const {
    if (event >= nodes_)
      return event == end(frame_at(event)) ? members_[frame_at(event)]
                                           : frames_.all[frame_at(event)].enters;
    std::vector<int> events;
    for (const int variable : uses(event))
      if (const int source = producer(variable); source >= 0)
        events.push_back(role(source) == Role::enter               ? start(entered_[source])
                         : role(source) == Role::exit && has_ends_ ? end(frames_.home[source])
                                                                   : source);
    return events;
  }

  /// Depth first, so that each value is made shortly before its use.
  std::vector<int> sorted() const {
    const auto push_prerequisites = [&](int event, std::vector<int>& pending) {
      const std::vector<int> earlier = prerequisites(event);
      pending.insert(pending.end(), earlier.rbegin(), earlier.rend());
    };
    const auto refuse_cycle = [&](int event) {
      const int node = event < nodes_ ? event : frames_.all[frame_at(event)].enters[0];
      throw_error("node '{}' depends on itself", model_.nodes[node].name);
    };
    return depth_first_order(start(static_cast<int>(frames_.all.size())),
                             {roots_.rbegin(), roots_.rend()}, push_prerequisites, refuse_cycle);
  }

  /// The frame to whose iterations a value belongs.
  int frame_of(int variable) const {
    const int source = producer(variable);
    if (source < 0) return 0;
    if (role(source) == Role::enter) return entered_[source];
    const int home = frames_.home[source];
    return role(source) == Role::exit ? frames_.all[home].parent : home;
  }

  int inner_of(int a, int b, int node) const {
    if (frames_.is_within(a, b)) return a;
    ensure(frames_.is_within(b, a), "node '{}' mixes values of two loops that do not nest",
           model_.nodes[node].name);
    return b;
  }

  void place_node(int index) {
    int& home = frames_.home[index];
    for (const int variable : uses(index)) home = inner_of(home, frame_of(variable), index);
    const Node& node = model_.nodes[index];
    ensure(home != 0 || (node.role != Role::exit && carried_input(model_, node) < 0),
           "node '{}' is part of a loop that nothing enters", node.name);
  }

  void nest(int index) {
    Frames::Frame& frame = frames_.all[index];
    frame.parent = 0;
    for (const int enter : frame.enters)
      frame.parent = inner_of(frame.parent, frames_.home[enter], enter);
    frame.depth = frames_.all[frame.parent].depth + 1;
    ensure(frame.depth <= most_loop_depth, "its loops nest deeper than the limit of {}",
           most_loop_depth);
  }

  /// A next_iteration belongs to its merge's loop, even if it only hands on a constant.
  void place_back_edge(int index) {
    const int carried = carried_input(model_, model_.nodes[index]);
    if (carried < 0) return;
    int& home = frames_.home[producer(carried)];
    ensure(frames_.is_within(frames_.home[index], home), "node '{}' joins two different loops",
           model_.nodes[index].name);
    home = frames_.home[index];
  }

  const Model& model_;
  int nodes_;
  std::vector<int> roots_;
  std::vector<int> entered_;               ///< By node: the frame that an enter leads into.
  std::vector<std::vector<int>> members_;  ///< By frame: the nodes that run in it.
  Frames frames_;
  bool has_ends_ = false;
};

}  // namespace

bool Frames::is_within(int inner, int outer) const {
  while (all[inner].depth > all[outer].depth) inner = all[inner].parent;
  return inner == outer;
}

int carried_input(const Model& model, const Node& node) {
  if (node.role != Role::merge) return -1;
  for (const int input : node.inputs)
    if (const int source = model.variables[input].producer;
        source >= 0 && model.nodes[source].role == Role::next_iteration)
      return input;
  return -1;
}

Frames find_frames(const Model& model, const std::vector<bool>& needed,
                   const std::vector<int>& outputs) {
  return Sorter(model, needed, outputs).find(outputs);
}

}  // namespace opdock::detail
