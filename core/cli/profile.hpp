#pragma once

#include <opdock/graph.hpp>

namespace opdock::cli {

/// Runs a graph for a while, and prints each step's best time and the totals by op.
void print_profile(const Graph& graph, const NamedTensors& inputs, RunOptions options);

}  // namespace opdock::cli
