#include "graph/rehearsal.hpp"

#include <algorithm>

#include "engine/builder.hpp"
#include "graph/loops.hpp"
#include "graph/schedule.hpp"

namespace opdock::detail {
namespace {

using Role = Node::Role;

/// Results up to this size are computed, since they may decide shapes. Weights are never packed.
constexpr int64_t most_computed_bytes = 1 << 16;

/// What a try takes for the sizes and ranks that a file leaves open.
struct Guess {
  int64_t size, rank;
  bool overrides_declared = false;
};

/// The sizes are ones that windows fit and strides divide. Declared sizes are only a hint, so
/// after a refusal the last tries look for others that will do.
constexpr Guess guesses[] = {{1, 0},   {2, 1},  {32, 2},      {64, 3},
                             {224, 4}, {96, 5}, {3, 2, true}, {48, 4, true}};

/// What a try knows of a variable.
struct Known {
  enum class State { unknown, dead, shaped, computed };

  static Known with_shape(DType dtype, const Shape& shape, bool is_guessed) {
    return {State::shaped, Tensor::zeros(dtype, {}).broadcast(shape), is_guessed};
  }

  bool has_shape() const { return state >= State::shaped; }
  bool lies_like(const Known& other) const {
    return has_shape() && other.has_shape() && tensor->dtype() == other.tensor->dtype() &&
           tensor->shape() == other.tensor->shape();
  }

  State state = State::unknown;
  std::optional<Tensor> tensor{};  ///< Its elements mean something only if it is computed.
  bool is_guessed = false;         ///< It follows from a size that the try made up.
  uint64_t open_branches = 0;      ///< A bit for each branch around it, set if it may be untaken.
};
using State = Known::State;

/// What became of a node in one try.
struct Outcome {
  enum class Kind { not_reached, prepared, refused };

  Kind kind = Kind::not_reached;
  std::string cause{};
  bool is_guessed = false;
  bool draws = false;
  bool may_be_skipped = false;
};

class Try {
 public:
  Try(const Model& model, const Schedule& schedule, Guess guess)
      : outcomes(model.nodes.size()), model_(model), known_(model.variables.size()) {
    for (size_t index = 0; index < known_.size(); ++index) {
      const Variable& variable = model.variables[index];
      if (variable.kind == Variable::Kind::placeholder && variable.need != Variable::Need::weight)
        known_[index] = placeholder(variable, guess);
      else if (std::optional<Tensor> saved = variable.saved())
        known_[index] = {State::computed, std::move(saved)};
    }
    for (int position = 0; position < std::ssize(schedule.items); ++position) {
      const Schedule::Item& item = schedule.items[position];
      if (item.node >= 0) {
        visit(item.node);
        follow_branches(item.node);
      } else if (position == schedule.loops[item.loop].tail) {
        leave(schedule, schedule.loops[item.loop]);
      }
      for (const int variable : item.last_uses) known_[variable] = {};
    }
  }

  std::vector<Outcome> outcomes;

 private:
  static bool is_large(const Tensor& tensor) {
    return tensor.size() > most_computed_bytes / size_of(tensor.dtype());
  }

  static Known placeholder(const Variable& variable, Guess guess) try {
    if (!variable.dtype) return {};
    const bool has_rank = variable.has_rank || (variable.shape && !variable.shape->empty());
    Shape shape = has_rank ? *variable.shape : Shape(guess.rank, -1);
    bool is_guessed = !has_rank;
    for (int64_t& size : shape) {
      if (size >= 0 && !guess.overrides_declared) continue;
      size = guess.size;
      is_guessed = true;
    }
    return Known::with_shape(variable.dtype.value(), shape, is_guessed);
  } catch (const Error&) {
    return {};  // Its shape is impossible.
  }

  void give(const Node& node, const Known& known) {
    for (const int output : node.outputs) known_[output] = known;
  }

  void visit(int index) {
    const Node& node = model_.nodes[index];
    const auto is_dead = [&](int variable) { return known_[variable].state == State::dead; };
    if (node.role == Role::merge) return give(node, merged(node));
    if (std::ranges::any_of(node.inputs, is_dead) || std::ranges::any_of(node.controls, is_dead))
      return give(node, {State::dead});
    if (node.role == Role::op) return prepare(node, outcomes[index]);
    if (node.role >= Role::list_create) return;
    give(node, known_[node.inputs[0]]);
    if (node.role != Role::branch) return;
    const Known& condition = known_[node.inputs[1]];
    if (condition.state == State::computed && condition.tensor->size() == 1) {
      const bool truth = *condition.tensor->astype(DType::boolean).data<bool>();
      known_[node.outputs[truth ? 0 : 1]] = {State::dead};
      known_[node.outputs[truth ? 1 : 0]].is_guessed |= condition.is_guessed;
    }
  }

  void follow_branches(int index) {
    const Node& node = model_.nodes[index];
    uint64_t open = 0;
    for (const auto* uses : {&node.inputs, &node.controls})
      for (const int variable : *uses) open |= known_[variable].open_branches;
    outcomes[index].may_be_skipped = open != 0;
    if (node.role == Role::branch)
      open = (open << 1) | uint64_t{known_[node.inputs[1]].state != State::computed};
    if (node.role == Role::exit || (node.role == Role::merge && carried_input(model_, node) < 0))
      open >>= 1;
    for (const int output : node.outputs) known_[output].open_branches = open;
  }

  /// A loop is tried for its first iteration.
  Known merged(const Node& node) const {
    const int carried = carried_input(model_, node);
    Known result{State::dead};
    bool may_vary = carried >= 0;
    for (const int input : node.inputs) {
      const Known& known = known_[input];
      if (input == carried || known.state == State::dead) continue;
      if (result.state != State::dead && !result.lies_like(known)) return {};
      may_vary |= result.state != State::dead;
      result = {known.state, known.tensor, known.is_guessed || result.is_guessed};
    }
    if (may_vary && result.state == State::computed) result.state = State::shaped;
    return result;
  }

  /// What comes out of a loop is known only if an iteration leaves every shape as it was.
  void leave(const Schedule& schedule, const Schedule::Loop& loop) {
    for (int position = loop.head + 1; position < loop.tail; ++position) {
      const int index = schedule.items[position].node;
      if (index < 0 || model_.nodes[index].role != Role::merge) continue;
      const Node& merge = model_.nodes[index];
      const int carried = carried_input(model_, merge);
      if (carried < 0 || known_[carried].lies_like(merged(merge))) continue;
      for (const int exit : loop.exits)
        if (known_[exit].state != State::dead) known_[exit] = {};
      return;
    }
  }

  void prepare(const Node& node, Outcome& outcome) {
    Builder builder({.is_plan = true, .most_precomputed_bytes = most_computed_bytes});
    std::vector<View> views;
    bool has_guessed_elements = false;
    for (const int input : node.inputs) {
      const Known& known = known_[input];
      if (!known.has_shape()) return;
      const bool is_computed = known.state == State::computed && !is_large(*known.tensor);
      views.push_back(is_computed ? builder.constant(*known.tensor) : builder.input(*known.tensor));
      outcome.is_guessed |= known.is_guessed;
      has_guessed_elements |= is_computed && known.is_guessed;
    }
    std::vector<Output> results;
    try {
      results = builder.add(*node.op, views, node.args, node.name, node.types);
    } catch (const NeedsElements&) {
      return;
    } catch (const OpFailure& failure) {
      // An assertion about a guessed size fails in the same words for every wrong guess.
      if (has_guessed_elements && failure.source == OpFailure::Source::kernel) return;
      outcome.kind = Outcome::Kind::refused;
      outcome.cause = failure.cause();
      return;
    }
    outcome.kind = Outcome::Kind::prepared;
    outcome.draws = builder.draws();
    for (size_t k = 0; k < std::min(results.size(), node.outputs.size()); ++k) {
      const auto& [view, cut] = results[k];
      if (cut) continue;
      const std::optional<Tensor> elements = builder.known(view);
      known_[node.outputs[k]] = elements
                                    ? Known{State::computed, elements, outcome.is_guessed}
                                    : Known::with_shape(view.dtype, view.shape, outcome.is_guessed);
    }
  }

  const Model& model_;
  std::vector<Known> known_;
};

/// The tries of one node, taken together.
class Verdict {
 public:
  void add(const Outcome& outcome, bool overrides_declared) {
    draws |= outcome.draws;
    was_prepared |= outcome.kind == Outcome::Kind::prepared;
    if (outcome.kind == Outcome::Kind::not_reached || overrides_declared) return;
    const bool agrees =
        outcome.kind == Outcome::Kind::refused && (refusals_ == 0 || outcome.cause == cause);
    has_dissent_ |= !agrees;
    if (!agrees) return;
    cause = outcome.cause;
    may_be_skipped |= outcome.may_be_skipped;
    refusals_ += outcome.is_guessed ? 1 : 2;
  }

  /// It takes a refusal of the declared shapes, or of two guessed ones, and no try that disagrees.
  bool is_refused() const { return refusals_ >= 2 && !has_dissent_; }

  std::string cause;
  bool draws = false;
  bool was_prepared = false;
  bool may_be_skipped = false;

 private:
  int refusals_ = 0;
  bool has_dissent_ = false;
};

/// ND4J counts linspace among its random ops, and so it moves the generator on, but it draws
/// nothing.
bool is_random(const Node& node, const Verdict& verdict) {
  if (node.op->category() == Category::random && node.op->name() == "linspace") return false;
  return verdict.was_prepared
             ? verdict.draws
             : node.op->category() == Category::random || node.op->name().starts_with("random");
}

}  // namespace

Rehearsal rehearse(const Model& model, const std::vector<int>& outputs) {
  const Schedule schedule = make_schedule(model, outputs);
  std::vector<Verdict> verdicts(model.nodes.size());
  for (const Guess& guess : guesses) {
    if (guess.overrides_declared && std::ranges::none_of(verdicts, &Verdict::is_refused)) break;
    const Try attempt(model, schedule, guess);
    for (size_t node = 0; node < verdicts.size(); ++node)
      verdicts[node].add(attempt.outcomes[node], guess.overrides_declared);
  }
  Rehearsal found;
  for (const Schedule::Item& item : schedule.items) {
    if (item.node < 0 || !model.nodes[item.node].op) continue;
    const Verdict& verdict = verdicts[item.node];
    if (verdict.is_refused())
      found.refusals.push_back(
          {item.node, verdict.cause, verdict.was_prepared, verdict.may_be_skipped});
    if (is_random(model.nodes[item.node], verdict)) found.drawing_nodes.push_back(item.node);
  }
  return found;
}

}  // namespace opdock::detail
