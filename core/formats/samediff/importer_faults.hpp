// Signs that ND4J, most often one of its importers, saved a graph that does not do what was meant.
#pragma once

#include <opdock/graph.hpp>

namespace opdock::detail::samediff {

/// Looks at the nodes that `among` marks. A file holds no ranks, so to learn one this may run part
/// of the graph on zeros, within fixed limits.
std::vector<GraphWarning> importer_faults(const Graph& graph, const std::vector<bool>& among);

}  // namespace opdock::detail::samediff
