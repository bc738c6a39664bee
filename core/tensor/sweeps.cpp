#include "tensor/sweeps.hpp"

#include <cstdlib>

namespace opdock::detail {

std::vector<Sweep> merged_sweeps(DimsView shape, DimsView axes,
                                 const std::vector<const Dims*>& strides) {
  std::vector<Sweep> sweeps;
  for (const int64_t axis : axes) {
    if (shape[axis] == 1) continue;
    Sweep sweep{shape[axis], Dims(strides.size()), 1U << axis};
    bool merges = !sweeps.empty();
    for (size_t k = 0; k < strides.size(); ++k) {
      sweep.strides[k] = (*strides[k])[axis];
      merges = merges && sweeps.back().strides[k] == sweep.strides[k] * sweep.size;
    }
    if (merges) {
      sweep.size *= sweeps.back().size;
      sweep.axes |= sweeps.back().axes;
      sweeps.pop_back();
    }
    sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

Sweep take_innermost(std::vector<Sweep>& sweeps, size_t operands) {
  if (sweeps.empty()) return {1, Dims(operands, 0)};
  Sweep sweep = std::move(sweeps.back());
  sweeps.pop_back();
  return sweep;
}

Sweep take_rows(std::vector<Sweep>& sweeps, const Sweep& inner) {
  for (size_t k = 0; k < inner.strides.size(); ++k) {
    if (std::abs(inner.strides[k]) <= 1) continue;
    for (auto sweep = sweeps.begin(); sweep != sweeps.end(); ++sweep) {
      if (sweep->strides[k] != 1) continue;
      Sweep rows = std::move(*sweep);
      sweeps.erase(sweep);
      return rows;
    }
  }
  return take_innermost(sweeps, inner.strides.size());
}

int64_t turns_of(const std::vector<Sweep>& sweeps) {
  int64_t turns = 1;
  for (const Sweep& sweep : sweeps) turns *= sweep.size;
  return turns;
}

}  // namespace opdock::detail
