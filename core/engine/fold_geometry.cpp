#include "engine/fold_geometry.hpp"

#include <algorithm>
#include <numeric>

namespace opdock::detail {
namespace {

constexpr int64_t long_run = 32;   // Enough elements for vectors along them to pay.
constexpr int64_t few_lanes = 16;  // Too few results for vectors across them.

int64_t spacing(const Sweep& sweep, size_t guides) {
  int64_t widest = 0;
  for (size_t k = 0; k < guides; ++k) widest = std::max(widest, std::abs(sweep.strides[k]));
  return widest;
}

/// Replaces the guides' strides by those of `views`. False if one crosses the sweep unevenly.
bool retarget(Sweep& sweep, const Dims& order, const std::vector<const View*>& views) {
  Dims axes = order;
  erase_if(axes, [&](int64_t axis) { return (sweep.axes >> axis & 1) == 0; });
  std::vector<const Dims*> strides;
  strides.reserve(views.size());
  for (const View* view : views) strides.push_back(&view->strides);
  std::vector<Sweep> merged = merged_sweeps(views[0]->shape, axes, strides);
  sweep.strides = take_innermost(merged, views.size()).strides;
  return merged.empty();
}

}  // namespace

Dims widest_guide(const Step& step) {
  Dims widest(step.reads[0].shape.size());
  for (const Dims& guide : step.guides)
    for (size_t axis = 0; axis < widest.size(); ++axis)
      widest[axis] = std::max(widest[axis], std::abs(guide[axis]));
  return widest;
}

std::optional<FoldGeometry> fold_geometry(const Step& step) {
  const Dims& shape = step.reads[0].shape;
  std::vector<const Dims*> strides;
  strides.reserve(step.guides.size() + 1);
  for (const Dims& guide : step.guides) strides.push_back(&guide);
  strides.push_back(&step.writes[0].strides);

  Dims kept = memory_order(widest_guide(step));
  Dims reduced = kept;
  erase_if(kept, [&](int64_t axis) { return (step.axes >> axis & 1) != 0; });
  erase_if(reduced, [&](int64_t axis) { return (step.axes >> axis & 1) == 0; });
  const bool positional = (step.kernel->flags & OD_POSITIONAL) != 0;
  if (positional) std::sort(reduced.begin(), reduced.end());

  FoldGeometry geometry;
  geometry.kept = merged_sweeps(shape, kept, strides);
  geometry.lanes = take_innermost(geometry.kept, strides.size());
  geometry.reduced = merged_sweeps(shape, reduced, strides);
  std::vector<Sweep>& sweeps = geometry.reduced;
  if (!positional && !sweeps.empty() && sweeps.back().size < long_run) {
    const auto longest = std::max_element(sweeps.rbegin(), sweeps.rend(),
                                          [](auto& a, auto& b) { return a.size < b.size; });
    std::swap(*longest, sweeps.back());
  }
  geometry.along = take_innermost(sweeps, strides.size());
  const size_t guides = step.guides.size();
  geometry.by_rows = geometry.lanes.size == 1 ||
                     (geometry.along.size >= long_run &&
                      (geometry.lanes.size < few_lanes ||
                       spacing(geometry.along, guides) <= spacing(geometry.lanes, guides)));
  if (step.whole) geometry.by_rows = step.whole->folds_by_rows;

  std::vector<const View*> views;
  views.reserve(step.reads.size() + 1);
  for (const View& read : step.reads) views.push_back(&read);
  views.push_back(step.writes.data());
  bool even = retarget(geometry.lanes, kept, views) && retarget(geometry.along, reduced, views);
  for (Sweep& sweep : geometry.kept) even = even && retarget(sweep, kept, views);
  for (Sweep& sweep : geometry.reduced) even = even && retarget(sweep, reduced, views);
  return even ? std::optional(std::move(geometry)) : std::nullopt;
}

}  // namespace opdock::detail
