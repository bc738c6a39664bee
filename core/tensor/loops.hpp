// Turning the axes of several strided operands into few, long loops.
#pragma once

#include <opdock/types.hpp>
#include <vector>

namespace opdock::detail {

/// One loop, with each operand's stride along it.
struct Loop {
  int64_t size = 1;
  Shape strides;
  uint32_t axes = 0;  ///< A bit for each axis that it covers.
};

/// Loops over `axes`, outermost first, leaving out those of size 1 and merging neighbours that
/// every operand crosses evenly.
std::vector<Loop> merged_loops(const Shape& shape, const Shape& axes,
                               const std::vector<const Shape*>& strides);

/// Removes and returns the innermost loop; a loop of one turn if there is none.
Loop take_innermost(std::vector<Loop>& loops, size_t operands);

/// Removes and returns the loop that best serves as the rows of a tile whose columns are `inner`:
/// one along which a transposed operand is contiguous, else the innermost.
Loop take_rows(std::vector<Loop>& loops, const Loop& inner);

/// The number of turns of the nest.
int64_t turns_of(const std::vector<Loop>& loops);

/// Adds each operand's offset at one turn of the nest to `offsets`.
inline void add_offsets(const std::vector<Loop>& loops, int64_t turn, int64_t* offsets) {
  for (size_t level = loops.size(); level-- > 0;) {
    const Loop& loop = loops[level];
    const int64_t index = level == 0 ? turn : turn % loop.size;
    if (level > 0) turn /= loop.size;
    for (size_t k = 0; k < loop.strides.size(); ++k) offsets[k] += index * loop.strides[k];
  }
}

}  // namespace opdock::detail
