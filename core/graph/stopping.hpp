#pragma once

#include <opdock/graph.hpp>

#include "base/step_check.hpp"

namespace opdock::detail {

inline bool may_be_stopped(const RunOptions& options) {
  return options.stop.stop_possible() || options.deadline;
}

/// Throws if the run is to end. It is called between steps, and between the nodes of a new plan.
inline void check_stopped(const RunOptions& options) {
  run_step_check();
  if (options.stop.stop_requested()) throw Stopped("the run was stopped");
  if (options.deadline && std::chrono::steady_clock::now() >= *options.deadline)
    throw Stopped("the run timed out: its deadline has passed");
}

}  // namespace opdock::detail
