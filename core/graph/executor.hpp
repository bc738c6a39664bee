// Running a schedule: its plans, and the branches, loops and lists between them.
#pragma once

#include "graph/division.hpp"

namespace opdock::detail {

/// All that is kept between runs for one set of outputs.
struct Route {
  Route(Schedule order, bool fused)
      : schedule(std::move(order)), fuse(fused), stretches(schedule.items.size()) {}

  const Schedule schedule;
  const bool fuse;
  struct Stretch {
    Recent<const Plan> plans;
    Recent<Division> divisions;
  };
  std::vector<Stretch> stretches;  ///< By the position at which they start.
};

/// What all the routes of a graph share.
struct Shared {
  ConstantPool constants;
  Workspaces workspaces;
  std::atomic<int> plans_kept = 8;     ///< For each stretch.
  std::optional<Generator> generator;  ///< The model's, which runs with no seed advance.
};

/// The caller's output tensors, by variable. One is written directly only if its layout suits the
/// plan. Otherwise the result is computed elsewhere, and the caller must copy it.
using Destinations = std::unordered_map<int, Tensor>;

/// Computes the route's outputs into `values`, which must hold the placeholders.
void execute(const Model& model, Route& route, Shared& shared, Values& values,
             const Destinations& destinations, const RunOptions& options);

}  // namespace opdock::detail
