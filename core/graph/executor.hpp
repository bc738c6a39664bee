// Running a schedule: its plans, and the branches, loops and lists between them.
#pragma once

#include "graph/plan.hpp"
#include "graph/recent.hpp"

namespace opdock::detail {

/// All that is kept between runs for one set of outputs.
struct Route {
  Route(Schedule steps, bool fused)
      : schedule(std::move(steps)), fuse(fused), plans(schedule.steps.size()) {}

  const Schedule schedule;
  const bool fuse;
  std::vector<Recent<const Plan>> plans;  ///< By the position at which they start.
};

/// What all the routes of a graph share.
struct Shared {
  ConstantPool constants;
  Workspaces workspaces;
};

/// Where a caller wants outputs, by variable. It is a wish: one may be computed elsewhere.
using Destinations = std::unordered_map<int, Tensor>;

/// Computes the route's outputs into `values`, which must hold the placeholders.
void execute(const Model& model, Route& route, Shared& shared, Values& values,
             const Destinations& destinations, const RunOptions& options);

}  // namespace opdock::detail
