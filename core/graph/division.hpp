// Planning again only what changes. A model that generates tokens gets a longer cache in every run,
// which changes the shapes in its attention and nowhere else, and in the same way in each layer.
#pragma once

#include "graph/plan.hpp"
#include "graph/recent.hpp"

namespace opdock::detail {

/// A stretch in pieces with plans of their own, so that those whose shapes stay keep their plans.
/// The cuts only guess at what will change; each plan's premises are still checked before it runs.
struct Division {
  struct Piece {
    int begin = 0, end = 0;
    Recent<const Plan> plans;
    /// An earlier piece of the same ops and no weights of its own, whose plans serve this one too.
    Piece* twin = nullptr;
    Renaming from_twin;
    std::vector<int> last_uses;  ///< Of the variables that may have a value by its end.
  };

  /// Whether the inputs that did not change when it was made are still the same.
  bool suits(const Values& values) const;

  std::vector<std::pair<int, Port>> steady_inputs;
  std::vector<Piece> pieces;
};

/// From two plans of the stretch at `position`. Null if too much differs between them.
std::shared_ptr<Division> divide(const Model& model, const Schedule& schedule, int position,
                                 const Plan& earlier, const Plan& later);

}  // namespace opdock::detail
