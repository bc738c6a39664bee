#include "graph/executor.hpp"

#include <opdock/message.hpp>

#include "graph/loops.hpp"
#include "graph/stopping.hpp"
#include "graph/structural_nodes.hpp"
#include "graph/tensor_lists.hpp"

namespace opdock::detail {
namespace {

using Role = Node::Role;

/// "acme.lora > matmul", for an op that another invoked.
std::string op_path(const Origin& origin) {
  return (origin.caller ? op_path(*origin.caller) + " > " : "") + origin.op->op->name;
}

StepTime step_time(const Origins& origins, double seconds) {
  if (origins.empty()) return {"(output)", "(copy)", seconds};
  StepTime time{{}, {}, seconds};
  const Origin* previous = nullptr;
  for (const auto& origin : origins) {
    if (origin.get() == previous) continue;
    const char* const joint = previous == nullptr ? "" : " + ";
    const std::string& node = origin->root().node;
    const std::string path = op_path(*origin);
    const bool is_new_node = previous == nullptr || node != previous->root().node;
    if (is_new_node) time.nodes += joint + node;
    if (is_new_node || path != op_path(*previous)) time.ops += joint + path;
    previous = origin.get();
  }
  return time;
}

class Executor {
 public:
  Executor(const Model& model, Route& route, Shared& shared, Values& values,
           const Destinations& destinations, const RunOptions& options)
      : model_(model),
        route_(route),
        schedule_(route.schedule),
        pool_(shared.constants),
        plans_kept_(shared.plans_kept),
        workspace_(shared.workspaces),
        values_(values),
        destinations_(destinations),
        options_(options),
        target_(Target::current(options.threads)),
        lists_(values),
        seeded_(Generator::seeded(options.seed.value_or(0))),
        generator_(options.seed       ? &seeded_
                   : shared.generator ? &*shared.generator
                                      : nullptr) {
    if (options.profile != nullptr || may_be_stopped(options))
      observer_ = [&](const auto& origins, double seconds) {
        if (options.profile != nullptr) options.profile->push_back(step_time(origins, seconds));
        check_stopped(options);
      };
  }

  void run(int position, int end, bool is_first_iteration) {
    while (position < end) {
      check_stopped(options_);
      const Schedule::Item& item = schedule_.items[position];
      if (item.node >= 0 && is_planned(model_.nodes[item.node])) {
        position = run_ops(position);
        continue;
      }
      if (item.node >= 0)
        run_builtin(model_.nodes[item.node], is_first_iteration);
      else
        position = run_loop(schedule_.loops[item.loop]);
      release(schedule_.items[position++].last_uses);
    }
  }

 private:
  void release(const std::vector<int>& variables) {
    for (const int variable : variables) values_.set(variable, {});
  }

  int64_t count_live(const std::vector<int>& variables) const {
    return std::ranges::count_if(variables, [&](int v) { return values_[v].tensor != nullptr; });
  }

  bool all_live(const std::vector<int>& variables) const {
    return count_live(variables) == std::ssize(variables);
  }

  Plan make(int position, int limit, bool is_lasting) {
    // A plan for other shapes that this run has used here gives way to the new one.
    const int64_t room = values_.spare_bytes() + workspace_bytes_ + constant_bytes_[position];
    return make_plan(model_, schedule_, position, limit, is_lasting && route_.fuse, values_,
                     {target_, is_lasting, is_lasting ? &pool_ : nullptr, room, !route_.fuse},
                     options_);
  }

  std::shared_ptr<const Plan> find_in(Recent<const Plan>& plans,
                                      const Renaming& rename = {}) const {
    return plans.find([&](const Plan& plan) { return plan.holds_for(values_, target_, rename); },
                      plans_kept_);
  }

  /// Returns the position after the ops that it ran, as do the next two.
  int run_ops(int position) {
    auto& [plans, divisions] = route_.stretches[position];
    if (const std::shared_ptr<const Plan> plan = find_in(plans)) return run_from(position, *plan);
    if (const auto division =
            divisions.find([&](const Division& each) { return each.suits(values_); }))
      return run_pieces(*division);
    const auto plan = std::make_shared<const Plan>(
        make(position, static_cast<int>(schedule_.items.size()), true));
    if (const auto latest = plans.find([](const Plan&) { return true; }))
      if (std::shared_ptr<Division> division = divide(model_, schedule_, position, *latest, *plan))
        divisions.add(plans_kept_, std::move(division));
    plans.add(plans_kept_, plan);
    return run_from(position, *plan);
  }

  int run_from(int position, const Plan& plan) {
    if (!plan.program) {
      const Plan once = make(position, position + 1, false);
      run_plan(position, once, false);
      release(once.last_uses);
      return once.end;
    }
    run_plan(position, plan, true);
    release(plan.last_uses);
    return plan.end;
  }

  int run_pieces(Division& division) {
    for (Division::Piece& piece : division.pieces) {
      check_stopped(options_);
      if (run_as_twin(piece)) continue;
      std::shared_ptr<const Plan> plan = find_in(piece.plans);
      if (!plan)
        piece.plans.add(plans_kept_,
                        plan = std::make_shared<const Plan>(make(piece.begin, piece.end, true)));
      if (const int end = run_from(piece.begin, *plan); end < piece.end) return end;
    }
    return division.pieces.back().end;
  }

  /// Runs a piece with its twin's plan, if it can. That plan's profile and errors would name the
  /// twin's nodes, so this gives false when profiling, and after a failure, which the piece's own
  /// plan then reports.
  bool run_as_twin(const Division::Piece& piece) try {
    if (piece.twin == nullptr || options_.profile != nullptr) return false;
    const std::shared_ptr<const Plan> plan = find_in(piece.twin->plans, piece.from_twin);
    if (!plan || !plan->program || plan->end != piece.twin->end) return false;
    run_plan(piece.begin, *plan, true, piece.from_twin);
    release(piece.last_uses);
    return true;
  } catch (const OpFailure&) {
    return false;
  }

  /// Raises an amount that counts towards the run's limit.
  void grow(int64_t& charged, int64_t bytes) {
    if (bytes > charged) values_.charge(bytes - charged);
    charged = std::max(charged, bytes);
  }

  void run_plan(int position, const Plan& plan, bool is_lasting, const Renaming& rename = {}) {
    if (is_lasting && plan.constant_bytes > 0) grow(constant_bytes_[position], plan.constant_bytes);
    const Program& program = plan.program.value();
    std::vector<Tensor> inputs;
    inputs.reserve(plan.inputs.size());
    for (const int variable : plan.inputs) inputs.push_back(*values_[rename(variable)].tensor);
    grow(workspace_bytes_, program.workspace_bytes());
    const std::vector<Tensor> outputs = outputs_for(plan, rename);
    program.run_in(workspace_.at_least(program.workspace_bytes()), inputs, outputs, generator_,
                   observer_ ? &observer_ : nullptr);
    for (size_t k = 0; k < plan.exports.size(); ++k)
      values_.set(rename(plan.exports[k]),
                  Held::of(program.result(k, inputs, outputs), program.is_dense(k)));
    for (const auto& [variable, tensor] : plan.constants)
      values_.set(rename(variable), is_lasting ? Held{tensor, true}
                                               : Held::of(values_.copy(*tensor, tensor->dtype())));
  }

  std::vector<Tensor> outputs_for(const Plan& plan, const Renaming& rename) {
    const std::vector<Port>& ports = plan.program->outputs();
    std::vector<const Tensor*> given(ports.size());
    for (size_t k = 0; k < plan.exports.size(); ++k)
      if (const auto offered = destinations_.find(rename(plan.exports[k]));
          offered != destinations_.end() && plan.program->is_dense(k))
        given[plan.program->output_of(k)] = &offered->second;
    std::vector<Tensor> outputs;
    outputs.reserve(ports.size());
    for (size_t i = 0; i < ports.size(); ++i)
      outputs.push_back(given[i] != nullptr && ports[i].fits(*given[i])
                            ? *given[i]
                            : values_.allocate(ports[i].dtype, ports[i].shape));
    return outputs;
  }

  /// Returns the position of the loop's tail.
  int run_loop(const Schedule::Loop& loop) {
    release(loop.exits);
    if (!all_live(loop.enters)) return loop.tail;
    for (bool is_first = true;; is_first = false) {
      run(loop.head + 1, loop.tail, is_first);
      if (count_live(loop.exits) > 0 || loop.next_iterations.empty() ||
          !all_live(loop.next_iterations))
        return loop.tail;
      ensure(++iterations_ <= options_.max_iterations,
             "the run's loops went past its limit of {} iterations", options_.max_iterations);
    }
  }

  void give(const Node& node, size_t output, const Held& held) {
    if (schedule_.last_use[node.outputs[output]] >= 0)
      values_.set(node.outputs[output], {held.tensor, held.is_constant, false, held.sequence});
  }

  Held merged(const Node& node, bool is_first_iteration) const {
    // A loop's variable is never taken as a constant, or each iteration would need its own plan.
    const auto varying = [](Held held) {
      held.is_constant = false;
      return held;
    };
    const int carried = carried_input(model_, node);
    if (carried >= 0 && !is_first_iteration) return varying(values_[carried]);
    for (const int input : node.inputs)
      if (Held held = values_[input]; held.tensor && input != carried)
        return carried < 0 ? held : varying(held);
    return {};
  }

  void run_builtin(const Node& node, bool is_first_iteration) {
    if (node.role == Role::merge) return give(node, 0, merged(node, is_first_iteration));
    release(node.outputs);
    if (!all_live(node.inputs) || !all_live(node.controls)) return;
    if (node.role == Role::branch) {
      const Held condition = values_[node.inputs[1]];
      ensure(condition.tensor->size() == 1,
             "node '{}': its condition must hold one element, but has shape {}", node.name,
             condition.tensor->shape());
      const Tensor truth = condition.tensor->astype(DType::boolean);
      give(node, *truth.data<bool>() ? 1 : 0, values_[node.inputs[0]]);
    } else if (node.role >= Role::loop_test) {
      run_structural(node);
    } else if (node.role >= Role::list_create) {
      run_list_node(node);
    } else {
      give(node, 0, values_[node.inputs[0]]);
    }
  }

  void run_structural(const Node& node) try {
    std::vector<Held> inputs;
    inputs.reserve(node.inputs.size());
    for (const int variable : node.inputs) inputs.push_back(values_[variable]);
    give(node, 0, apply_structural(node, inputs, values_));
  } catch (const Error& error) {
    throw_error("node '{}': {}{}{}", node.name, node.op_name, node.op_name.empty() ? "" : ": ",
                error.what());
  }

  void run_list_node(const Node& node) {
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const int variable : node.inputs) inputs.push_back(*values_[variable].tensor);
    try {
      give(node, 0, Held::of(lists_.apply(node, inputs)));
    } catch (const Error& error) {
      throw_error("node '{}': {}: {}", node.name, node.op_name, error.what());
    }
    for (size_t k = 1; k < node.outputs.size(); ++k) give(node, k, Held::of(Tensor::scalar(0.0F)));
  }

  const Model& model_;
  Route& route_;
  const Schedule& schedule_;
  ConstantPool& pool_;
  size_t plans_kept_;
  Workspaces::Lease workspace_;
  Values& values_;
  const Destinations& destinations_;
  const RunOptions& options_;
  Target target_;
  TensorLists lists_;
  Generator seeded_;
  Generator* generator_;  ///< Null for fresh draws.
  StepObserver observer_;
  int64_t iterations_ = 0;
  int64_t workspace_bytes_ = 0;
  std::unordered_map<int, int64_t> constant_bytes_;  ///< Held by the plans at each position.
};

}  // namespace

void execute(const Model& model, Route& route, Shared& shared, Values& values,
             const Destinations& destinations, const RunOptions& options) {
  Executor(model, route, shared, values, destinations, options)
      .run(0, static_cast<int>(route.schedule.items.size()), true);
}

}  // namespace opdock::detail
