#include "graph/plan.hpp"

#include <algorithm>

#include "tensor/fail.hpp"

namespace opdock::detail {
namespace {

class Planner {
 public:
  Planner(const Model& model, const Schedule& schedule, const Values& values,
          const BuildOptions& options)
      : model_(model), schedule_(schedule), values_(values), builder_(options) {
    plan_.target = options.target;
  }

  Plan make(int position, int64_t most_nodes) {
    bool needs_elements = false;
    for (plan_.end = position; plan_.end < std::ssize(schedule_.steps); ++plan_.end) {
      const int index = schedule_.steps[plan_.end].node;
      if (plan_.end - position == most_nodes || index < 0 || !is_planned(model_.nodes[index]))
        break;
      try {
        add(model_.nodes[index]);
      } catch (const NeedsElements&) {
        needs_elements = true;
        break;
      }
    }
    for (const Plan::Premise& premise : plan_.premises)
      if (const int last = schedule_.last_use[premise.variable]; last >= 0 && last < plan_.end)
        plan_.last_uses.push_back(premise.variable);
    if (needs_elements && plan_.end == position) {
      plan_.ports = builder_.finish({}).inputs();
    } else {
      plan_.program = builder_.finish(exports());
      plan_.ports = plan_.program->inputs();
    }
    return std::move(plan_);
  }

 private:
  struct Entry {
    bool is_live = false;
    std::optional<View> view;
    int premise = -1;
  };

  /// What is known of a variable. One from outside the plan becomes a premise.
  Entry& entry(int variable) {
    const auto [found, is_new] = entries_.try_emplace(variable);
    if (!is_new) return found->second;
    found->second.is_live = values_[variable].tensor != nullptr;
    if (model_.variables[variable].kind != Variable::Kind::constant) {
      found->second.premise = static_cast<int>(plan_.premises.size());
      plan_.premises.push_back({variable, found->second.is_live, nullptr, -1});
    }
    return found->second;
  }

  View view_of(int variable) {
    Entry& known = entry(variable);
    if (known.view) return *known.view;
    const Held held = values_[variable];
    if (held.is_constant) {
      if (known.premise >= 0) plan_.premises[known.premise].constant = held.tensor;
      return *(known.view = builder_.constant(*held.tensor));
    }
    plan_.premises[known.premise].port = static_cast<int>(plan_.inputs.size());
    plan_.inputs.push_back(variable);
    return *(known.view = builder_.input(*held.tensor));
  }

  void add(const Node& node) {
    bool is_live = true;
    for (const auto* uses : {&node.inputs, &node.controls})
      for (const int variable : *uses) is_live &= entry(variable).is_live;
    if (!is_live) {
      for (const int output : node.outputs) entries_[output] = {};
      return;
    }
    std::vector<View> views(node.inputs.size());
    std::ranges::transform(node.inputs, views.begin(), [&](int input) { return view_of(input); });
    if (node.op) views = builder_.add(*node.op, views, node.args, node.name, node.types);
    for (size_t k = 0; k < node.outputs.size(); ++k) {
      const int output = node.outputs[k];
      if (schedule_.last_use[output] < 0) continue;
      ensure(k < views.size(), "node '{}': its output {} is needed, but {} gives only {}",
             node.name, k, node.op_name, views.size());
      entries_[output] = {true, views[k], -1};
      computed_.push_back(output);
    }
  }

  std::vector<Export> exports() {
    // Dense ones go first, so that they can be computed in place.
    std::ranges::stable_partition(computed_, [&](int v) { return schedule_.is_output(v); });
    std::vector<Export> all;
    for (const int variable : computed_) {
      const bool is_used_later = schedule_.last_use[variable] >= plan_.end;
      // Exporting a control dependency keeps its work, such as a check, from being dropped.
      if (!is_used_later && !schedule_.is_control[variable]) continue;
      const View& view = *entries_[variable].view;
      const bool is_output = schedule_.is_output(variable);
      if (std::optional<Tensor> known = builder_.known(view); known && !is_output) {
        if (is_used_later)
          plan_.constants.emplace_back(variable, Held{Held::of(*std::move(known)).tensor, true});
        continue;
      }
      all.push_back({view, is_output});
      plan_.exports.push_back(variable);
      if (!is_used_later) plan_.last_uses.push_back(variable);
    }
    return all;
  }

  const Model& model_;
  const Schedule& schedule_;
  const Values& values_;
  Builder builder_;
  Plan plan_;
  std::unordered_map<int, Entry> entries_;
  std::vector<int> computed_;
};

}  // namespace

bool Plan::holds_for(const Values& values) const {
  return target == Target::current() && std::ranges::all_of(premises, [&](const Premise& premise) {
           const Held held = values[premise.variable];
           if (!held.tensor || !premise.is_live) return !held.tensor && !premise.is_live;
           if (premise.constant) return held.is_constant && held.tensor == premise.constant;
           return premise.port < 0 || ports[premise.port].fits(*held.tensor);
         });
}

bool is_planned(const Node& node) {
  return node.role == Node::Role::op || node.role == Node::Role::guard;
}

Plan make_plan(const Model& model, const Schedule& schedule, int position, int64_t most_nodes,
               const Values& values, const BuildOptions& options) {
  return Planner(model, schedule, values, options).make(position, most_nodes);
}

}  // namespace opdock::detail
