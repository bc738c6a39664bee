#include "tensor/loops.hpp"

#include <cstdlib>

namespace opdock::detail {

std::vector<Loop> merged_loops(const Shape& shape, const Shape& axes,
                               const std::vector<const Shape*>& strides) {
  std::vector<Loop> loops;
  for (const int64_t axis : axes) {
    if (shape[axis] == 1) continue;
    Loop loop{shape[axis], Shape(strides.size()), 1U << axis};
    bool merges = !loops.empty();
    for (size_t k = 0; k < strides.size(); ++k) {
      loop.strides[k] = (*strides[k])[axis];
      merges = merges && loops.back().strides[k] == loop.strides[k] * loop.size;
    }
    if (merges) {
      loop.size *= loops.back().size;
      loop.axes |= loops.back().axes;
      loops.pop_back();
    }
    loops.push_back(std::move(loop));
  }
  return loops;
}

Loop take_innermost(std::vector<Loop>& loops, size_t operands) {
  if (loops.empty()) return {1, Shape(operands, 0)};
  Loop loop = std::move(loops.back());
  loops.pop_back();
  return loop;
}

Loop take_rows(std::vector<Loop>& loops, const Loop& inner) {
  for (size_t k = 0; k < inner.strides.size(); ++k) {
    if (std::abs(inner.strides[k]) <= 1) continue;
    for (auto loop = loops.begin(); loop != loops.end(); ++loop) {
      if (loop->strides[k] != 1) continue;
      Loop rows = std::move(*loop);
      loops.erase(loop);
      return rows;
    }
  }
  return take_innermost(loops, inner.strides.size());
}

int64_t turns_of(const std::vector<Loop>& loops) {
  int64_t turns = 1;
  for (const Loop& loop : loops) turns *= loop.size;
  return turns;
}

}  // namespace opdock::detail
