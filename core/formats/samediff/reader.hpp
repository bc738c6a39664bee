// Graphs that ND4J's SameDiff saved as FlatBuffers.
#pragma once

#include "graph/model.hpp"

namespace opdock::detail::samediff {

inline constexpr int64_t most_graph_bytes = (int64_t{1} << 31) - 2;

/// Throws unless a file of this size is within the limit.
void check_graph_size(int64_t bytes);

/// Reads and checks the bytes of a file.
Model read_model(std::span<const std::byte> bytes, const Registry& registry);

}  // namespace opdock::detail::samediff
