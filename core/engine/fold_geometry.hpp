#pragma once

#include "engine/step.hpp"
#include "tensor/sweeps.hpp"

namespace opdock::detail {

/// How a fold walks its elements. It follows from the step's shape and guides alone, so that
/// neither threads nor fusion change the order of the arithmetic. Strides are those of the reads,
/// then that of the write.
struct FoldGeometry {
  std::vector<Sweep> kept;     ///< Over results, outside `lanes`.
  Sweep lanes;                 ///< Over the results of one block.
  std::vector<Sweep> reduced;  ///< Over the elements of one result, outside `along`.
  Sweep along;                 ///< Over the elements of one result in one block.
  bool by_rows = false;        ///< Vectors run along `along`, not across `lanes`.
};

/// For each axis, the largest stride among a fold's guides. Its axes go in the order of these.
Dims widest_guide(const Step& step);

/// Nothing if one of the step's reads cannot be walked as its guides are.
std::optional<FoldGeometry> fold_geometry(const Step& step);

}  // namespace opdock::detail
