// Turning the axes of several strided operands into few, long sweeps.
#pragma once

#include <vector>

#include "tensor/dims.hpp"

namespace opdock::detail {

/// One level of a nest of `for` loops over elements, with each operand's stride along it.
struct Sweep {
  int64_t size = 1;
  Dims strides;
  uint32_t axes = 0;  ///< A bit for each axis that it covers.
};

/// Sweeps over `axes`, outermost first, leaving out those of size 1 and merging neighbours that
/// every operand crosses evenly.
std::vector<Sweep> merged_sweeps(DimsView shape, DimsView axes,
                                 const std::vector<const Dims*>& strides);

/// Removes and returns the innermost sweep; a sweep of one turn if there is none.
Sweep take_innermost(std::vector<Sweep>& sweeps, size_t operands);

/// Removes and returns the sweep that best serves as the rows of a tile whose columns are `inner`:
/// one along which a transposed operand is contiguous, else the innermost.
Sweep take_rows(std::vector<Sweep>& sweeps, const Sweep& inner);

/// The number of turns of the nest.
int64_t turns_of(const std::vector<Sweep>& sweeps);

/// Adds each operand's offset at one turn of the nest to `offsets`.
inline void add_offsets(const std::vector<Sweep>& sweeps, int64_t turn, int64_t* offsets) {
  for (size_t level = sweeps.size(); level-- > 0;) {
    const Sweep& sweep = sweeps[level];
    const int64_t index = level == 0 ? turn : turn % sweep.size;
    if (level > 0) turn /= sweep.size;
    for (size_t k = 0; k < sweep.strides.size(); ++k) offsets[k] += index * sweep.strides[k];
  }
}

}  // namespace opdock::detail
