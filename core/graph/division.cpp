#include "graph/division.hpp"

#include <map>

#include "engine/same_args.hpp"

namespace opdock::detail {
namespace {

using Piece = Division::Piece;

/// A piece of fewer steady nodes, and no weights, takes longer to start than to plan again.
constexpr int fewest_steady_nodes = 48;
/// Work on larger values takes far longer than planning, and must not be kept from fusing.
constexpr int64_t most_steady_bytes = 256 << 10;

class Divider {
 public:
  Divider(const Model& model, const Schedule& schedule, int first, const Plan& plan)
      : model_(model), schedule_(schedule), first_(first), plan_(plan) {}

  /// Where each piece begins, and then the end. Empty if that would not pay.
  std::vector<int> cuts_against(const Plan& earlier) const {
    const auto is_steady = [&](int position) {
      return position < plan_.end &&
             trace(position).inputs == earlier.traces[position - first_].inputs;
    };
    std::vector<int> cuts{first_};
    int steady_nodes = 0;
    for (int begin = first_, end = first_; begin < plan_.end; begin = ++end) {
      bool has_weights = false;
      for (; is_steady(end); ++end) {
        has_weights |= std::ranges::any_of(
            node(end).inputs, [&](int input) { return model_.variables[input].weight != nullptr; });
      }
      if (!has_weights && end - begin < fewest_steady_nodes) continue;
      for (int position = begin; position < end; ++position)
        if (is_used_from(position, end) && trace(position).largest_result > most_steady_bytes)
          return {};
      steady_nodes += end - begin;
      cuts.insert(cuts.end(), {begin, end});
    }
    cuts.push_back(plan_.end);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    return 3 * steady_nodes >= plan_.end - first_ && cuts.size() > 2 ? cuts : std::vector<int>{};
  }

  void complete(Piece& piece) {
    size_t hash = 0;
    for (int position = piece.begin; position < piece.end; ++position) {
      hash = (hash * 1000003) + trace(position).inputs;
      std::ranges::copy_if(schedule_.items[position].last_uses, std::back_inserter(piece.last_uses),
                           [&](int variable) {
                             return schedule_.is_control[variable] || !made_in(piece, variable);
                           });
    }
    const auto [known, is_new] = by_hash_.try_emplace(hash, &piece);
    if (is_new) return;
    if (std::optional<Renaming> renaming = match(*known->second, piece)) {
      piece.twin = known->second;
      piece.from_twin = *std::move(renaming);
    } else {
      known->second = &piece;
    }
  }

 private:
  const Node& node(int position) const { return model_.nodes[schedule_.items[position].node]; }
  const Plan::Trace& trace(int position) const { return plan_.traces[position - first_]; }

  /// Whether a node at `from` or later uses a result of the one at `position`.
  bool is_used_from(int position, int from) const {
    return std::ranges::any_of(node(position).outputs, [&](int output) {
      return schedule_.is_read[output] && schedule_.last_use[output] >= from;
    });
  }

  bool made_in(const Piece& piece, int variable) const {
    const int producer = model_.variables[variable].producer;
    const int position = producer < 0 ? -1 : schedule_.positions[producer];
    return position >= piece.begin && position < piece.end;
  }

  /// How a plan treats a result.
  auto fate_of(int output, const Piece& piece) const {
    const int last = schedule_.last_use[output];
    return std::array<bool, 5>{last >= 0, last >= piece.end, schedule_.is_output(output),
                               schedule_.is_read[output], schedule_.is_control[output]};
  }

  /// The variables of b for those of a, if a plan for a would do for b.
  std::optional<Renaming> match(const Piece& a, const Piece& b) const {
    if (a.end - a.begin != b.end - b.begin) return {};
    std::map<int, int> pairs;
    const auto corresponds = [&](int x, int y) {
      const Variable& first = model_.variables[x];
      const Variable& second = model_.variables[y];
      if (first.kind == Variable::Kind::constant || second.kind == Variable::Kind::constant ||
          first.weight || second.weight)
        return x == y || (first.kind == second.kind && first.value && second.value &&
                          are_small_and_equal(*first.value, *second.value));
      return made_in(a, x) == made_in(b, y) && pairs.try_emplace(x, y).first->second == y;
    };
    const auto ends_alike = [&](int x, int y) {
      return corresponds(x, y) && fate_of(x, a) == fate_of(y, b);
    };
    for (int k = 0; k < a.end - a.begin; ++k) {
      const Node& x = node(a.begin + k);
      const Node& y = node(b.begin + k);
      if (x.op.has_value() != y.op.has_value() ||
          (x.op && Access::binding(*x.op) != Access::binding(*y.op)) || x.types != y.types ||
          !same_args<TensorAttributes::are_fixed>(x.args, y.args) ||
          !std::ranges::equal(x.inputs, y.inputs, corresponds) ||
          !std::ranges::equal(x.controls, y.controls, corresponds) ||
          !std::ranges::equal(x.outputs, y.outputs, ends_alike))
        return {};
    }
    std::erase_if(pairs, [&](const auto& pair) {
      return made_in(a, pair.first) && schedule_.last_use[pair.first] < a.end &&
             !schedule_.is_control[pair.first];
    });
    return Renaming{{pairs.begin(), pairs.end()}};
  }

  const Model& model_;
  const Schedule& schedule_;
  int first_;
  const Plan& plan_;
  std::unordered_map<size_t, Piece*> by_hash_;
};

}  // namespace

bool Division::suits(const Values& values) const {
  return std::ranges::all_of(steady_inputs, [&](const auto& input) {
    if (values.weight(input.first) != nullptr) return false;
    const Held held = values[input.first];
    return held.tensor && input.second.fits(*held.tensor);
  });
}

std::shared_ptr<Division> divide(const Model& model, const Schedule& schedule, int position,
                                 const Plan& earlier, const Plan& later) {
  if (earlier.end != later.end || earlier.inputs != later.inputs || earlier.target != later.target)
    return nullptr;
  Divider divider(model, schedule, position, later);
  const std::vector<int> cuts = divider.cuts_against(earlier);
  if (cuts.empty()) return nullptr;
  auto division = std::make_shared<Division>(Division{{}, std::vector<Piece>(cuts.size() - 1)});
  for (size_t k = 0; k < later.inputs.size(); ++k)
    if (earlier.ports[k].shape == later.ports[k].shape)
      division->steady_inputs.emplace_back(later.inputs[k], later.ports[k]);
  for (size_t k = 0; k < division->pieces.size(); ++k) {
    Piece& piece = division->pieces[k];
    piece.begin = cuts[k];
    piece.end = cuts[k + 1];
    divider.complete(piece);
  }
  return division;
}

}  // namespace opdock::detail
