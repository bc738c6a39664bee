// Graphs that ND4J's SameDiff saved as FlatBuffers.
#pragma once

#include "graph/model.hpp"

namespace opdock::detail::samediff {

/// Reads and checks the bytes of a file, of which there are from 1 to `most_model_bytes`.
Model read_model(std::span<const std::byte> bytes, const Registry& registry);

}  // namespace opdock::detail::samediff
