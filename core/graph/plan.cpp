#include "graph/plan.hpp"

#include <algorithm>
#include <memory_resource>
#include <opdock/message.hpp>

#include "graph/stopping.hpp"

namespace opdock::detail {
namespace {

class Planner {
 public:
  Planner(const Model& model, const Schedule& schedule, const Values& values, bool fuse,
          const BuildOptions& options)
      : model_(model), schedule_(schedule), values_(values), fuse_(fuse), builder_(options) {
    plan_.target = options.target;
  }

  Plan make(int position, int limit, const RunOptions& run) {
    // Counting is cut short, since a stretch may end long before the next control-flow node.
    constexpr size_t most_counted = 1024;
    size_t ops = 0;
    while (fuse_ && ops < std::min<size_t>(most_counted, limit - position) &&
           is_op_at(position + ops))
      ++ops;
    builder_.reserve(ops);
    bool needs_elements = false;
    for (plan_.end = position; plan_.end < limit && is_op_at(plan_.end) && cuts_.empty();
         ++plan_.end) {
      if (plan_.end > position && !fuse_) break;
      check_stopped(run);
      try {
        plan_.traces.push_back(add(model_.nodes[schedule_.items[plan_.end].node]));
      } catch (const NeedsElements&) {
        needs_elements = true;
        break;
      }
      for (const int variable : schedule_.items[plan_.end].last_uses) retire(variable);
    }
    for (const Plan::Premise& premise : plan_.premises)
      if (const int last = schedule_.last_use[premise.variable]; last >= 0 && last < plan_.end)
        plan_.last_uses.push_back(premise.variable);
    if (needs_elements && plan_.end == position) {
      plan_.ports = builder_.finish({}).inputs();
    } else {
      plan_.program = builder_.finish(exports());
      plan_.ports = plan_.program->inputs();
      plan_.constant_bytes = builder_.constant_bytes();
    }
    return std::move(plan_);
  }

 private:
  struct Entry {
    bool is_live = false;
    std::optional<View> view;
    int premise = -1;
    bool is_computed = false;
    size_t maker = 0;  ///< The hash in the trace of the node that computed it.
  };

  bool is_op_at(size_t position) const {
    const int index = position < schedule_.items.size() ? schedule_.items[position].node : -1;
    return index >= 0 && is_planned(model_.nodes[index]);
  }

  /// What is known of a variable. One from outside the plan becomes a premise.
  Entry& entry(int variable) {
    const auto [found, is_new] = entries_.try_emplace(variable);
    if (!is_new) return found->second;
    found->second.is_live = values_.weight(variable) != nullptr || values_[variable].tensor;
    if (model_.variables[variable].kind != Variable::Kind::constant) premise_for(variable);
    return found->second;
  }

  Plan::Premise& premise_for(int variable) {
    Entry& known = entries_[variable];
    if (known.premise < 0) {
      known.premise = static_cast<int>(plan_.premises.size());
      plan_.premises.push_back(
          {variable, known.is_live, nullptr, -1, values_.weight(variable) != nullptr});
    }
    return plan_.premises[known.premise];
  }

  const View& view_of(int variable) {
    Entry& known = entry(variable);
    if (known.view) return *known.view;
    if (Weight* weight = values_.weight(variable); weight != nullptr && fuse_)
      return *(known.view = builder_.constant(*weight));
    const Held held = values_[variable];
    // Without fusion, each node's plan would keep its own precomputed result, so only small inputs
    // count as constants.
    constexpr int64_t few = 1024;
    if (held.is_constant && (fuse_ || held.tensor->size() <= few)) {
      if (known.premise >= 0) premise_for(variable).constant = held.tensor;
      return *(known.view = builder_.constant(*held.tensor));
    }
    premise_for(variable).port = static_cast<int>(plan_.inputs.size());
    plan_.inputs.push_back(variable);
    return *(known.view = builder_.input(*held.tensor));
  }

  /// Frees a computed constant once the last variable that shows it has had its last use.
  void retire(int variable) {
    const auto found = entries_.find(variable);
    if (found == entries_.end() || !found->second.is_computed || schedule_.is_control[variable])
      return;
    if (const int buffer = found->second.view->buffer; --viewers_[buffer] == 0)
      builder_.release(buffer);
  }

  /// Adds to a hash all that a factory may learn of an input.
  void mix_in(size_t& hash, const Entry& input) const {
    const auto mix = [&](size_t number) {
      hash = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15 + number + 1;
    };
    const View& view = *input.view;
    std::ranges::for_each(view.shape, mix);
    std::ranges::for_each(view.strides, mix);
    if (!builder_.is_constant(view.buffer)) return;
    const std::string_view elements = builder_.small_elements(view.buffer);
    mix(view.offset);
    mix(elements.empty() ? input.maker : std::hash<std::string_view>{}(elements));
  }

  Plan::Trace add(const Node& node) {
    Plan::Trace trace;
    bool is_live = true;
    for (const auto* uses : {&node.inputs, &node.controls})
      for (const int variable : *uses) is_live &= entry(variable).is_live;
    if (!is_live) {
      for (const int output : node.outputs) entries_[output] = {};
      return trace;
    }
    operands_.clear();
    for (const int input : node.inputs) {
      operands_.push_back(view_of(input));
      mix_in(trace.inputs, entry(input));
    }
    std::vector<Output> results;
    if (node.op)
      results = builder_.add(*node.op, operands_, node.args, node.name, node.types);
    else
      results.push_back({operands_[0]});
    for (size_t k = 0; k < node.outputs.size(); ++k) {
      const int output = node.outputs[k];
      if (schedule_.last_use[output] < 0) continue;
      ensure(k < results.size(), "node '{}': its output {} is needed, but {} gives only {}",
             node.name, k, node.op_name, results.size());
      auto& [view, cut] = results[k];
      if (cut) cuts_.emplace(output, *cut);
      ++viewers_[view.buffer];
      trace.largest_result = std::max(trace.largest_result, view.bytes());
      entries_[output] = {true, std::move(view), -1, true, trace.inputs};
      computed_.push_back(output);
    }
    return trace;
  }

  /// Later nodes must see a value as it lies, since the order of a reduction follows its layout.
  bool is_dense_export(int variable) const {
    const View& view = *entries_.at(variable).view;
    return schedule_.is_output(variable) && !cuts_.contains(variable) &&
           (!schedule_.is_read[variable] || is_row_major(view.shape, view.strides));
  }

  std::vector<Export> exports() {
    std::vector<Export> all;
    for (const bool dense : {true, false})  // Dense ones go first, to be computed in place.
      for (const int variable : computed_)
        if (is_dense_export(variable) == dense) offer(variable, dense, all);
    return all;
  }

  void offer(int variable, bool dense, std::vector<Export>& all) {
    const bool is_used_later = schedule_.last_use[variable] >= plan_.end;
    // Exporting a control dependency keeps its work, such as a check, from being dropped.
    if (!is_used_later && !schedule_.is_control[variable]) return;
    const View& view = *entries_[variable].view;
    const std::optional<Cut> cut =
        cuts_.contains(variable) ? std::optional(cuts_.at(variable)) : std::nullopt;
    if (std::optional<Tensor> known = dense || cut ? std::nullopt : builder_.known(view)) {
      if (is_used_later)
        plan_.constants.emplace_back(variable, std::make_shared<const Tensor>(*std::move(known)));
      return;
    }
    all.push_back({{view, cut}, dense});
    plan_.exports.push_back(variable);
    if (!is_used_later) plan_.last_uses.push_back(variable);
  }

  const Model& model_;
  const Schedule& schedule_;
  const Values& values_;
  bool fuse_;
  /// By variable. Its shape is known only after the run, so no op can follow.
  std::map<int, Cut> cuts_;
  Builder builder_;
  Plan plan_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<int, Entry> entries_{&memory_};
  std::vector<int> computed_;
  std::vector<View> operands_;  ///< Of the node being added.
  /// By buffer: the computed variables still in use.
  std::pmr::unordered_map<int, int> viewers_{&memory_};
};

}  // namespace

bool Plan::holds_for(const Values& values, Target settings, const Renaming& rename) const {
  return target == settings && std::ranges::all_of(premises, [&](const Premise& premise) {
           const int variable = rename(premise.variable);
           if (const bool is_weight = values.weight(variable) != nullptr;
               is_weight || premise.is_weight)
             return is_weight == premise.is_weight;
           const Held held = values[variable];
           if (!held.tensor || !premise.is_live) return !held.tensor && !premise.is_live;
           if (premise.constant)
             return held.is_constant && (held.tensor == premise.constant ||
                                         are_small_and_equal(*held.tensor, *premise.constant));
           return premise.port < 0 || ports[premise.port].fits(*held.tensor);
         });
}

bool is_planned(const Node& node) {
  return node.role == Node::Role::op || node.role == Node::Role::guard;
}

Plan make_plan(const Model& model, const Schedule& schedule, int position, int limit, bool fuse,
               const Values& values, const BuildOptions& options, const RunOptions& run) {
  return Planner(model, schedule, values, fuse, options).make(position, limit, run);
}

}  // namespace opdock::detail
