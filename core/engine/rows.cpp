#include "engine/rows.hpp"

#include "engine/chain.hpp"
#include "engine/fold_geometry.hpp"
#include "tensor/tile.hpp"

namespace opdock::detail {
namespace {

/// The strides of a map's or a fold's operands, and then any guides.
std::vector<const Dims*> strides_of(const Step& step) {
  std::vector<const Dims*> strides;
  strides.reserve(step.reads.size() + 1 + step.guides.size());
  for (const View& read : step.reads) strides.push_back(&read.strides);
  strides.push_back(&step.writes[0].strides);
  for (const Dims& guide : step.guides) strides.push_back(&guide);
  return strides;
}

const Dims& shape_of(const Step& step) {
  return (step.kind == Step::Kind::map ? step.writes[0] : step.reads[0]).shape;
}

/// Those that rows may run along, outermost first. A fold's lie outside all that it reduces.
Dims row_axes(const Step& step) {
  const Dims& shape = shape_of(step);
  bool is_inside = false;
  Dims axes =
      memory_order(step.kind == Step::Kind::map ? step.writes[0].strides : widest_guide(step));
  erase_if(axes, [&](int64_t axis) {
    is_inside |= (step.axes >> axis & 1) != 0 && shape[axis] > 1;
    return is_inside || shape[axis] == 1;
  });
  return axes;
}

Dims with_first(int64_t first, const Dims& rest) {
  Dims all(rest.size() + 1, first);
  std::ranges::copy(rest, all.begin() + 1);
  return all;
}

std::optional<RowStep> cut_task(const Step& whole, int64_t rows) {
  const int64_t each = whole.writes[0].shape[0] / rows;
  RowStep cut{whole, {{rows, Dims(whole.reads.size() + 1)}}};
  Step& step = cut.step;
  if (step.epilogue && step.epilogue->has_residual) {  // It lies as the result does.
    step.reads.back().shape = step.writes[0].shape;
    step.reads.back().strides = step.writes[0].strides;
  }
  for (size_t k = step.kernel->task.whole_reads; k <= step.reads.size(); ++k) {
    View& view = k < step.reads.size() ? step.reads[k] : step.writes[0];
    cut.sweeps[0].strides[k] = view.strides[0] * each;
    view.shape[0] = each;
  }
  step.whole = Step::Whole{};
  return cut;
}

}  // namespace

int64_t most_rows(const Step& step) {
  if (step.writes.size() != 1 || step.reads.size() > most_reads ||
      (step.flags() & (OD_POSITIONAL | OD_DRAWS)) != 0)
    return 1;
  if (step.kind == Step::Kind::task)
    return step.kernel->task.run_rows != nullptr ? step.writes[0].shape[0] : 1;
  if (shape_of(step).size() >= OD_MAX_RANK) return 1;
  std::vector<Sweep> sweeps = merged_sweeps(shape_of(step), row_axes(step), strides_of(step));
  if (step.kind == Step::Kind::map && sweeps.size() > 1) sweeps.pop_back();
  return turns_of(sweeps);
}

std::optional<RowStep> cut_into_rows(const Step& whole, int64_t rows) {
  if (whole.kind == Step::Kind::task) return cut_task(whole, rows);
  // Each axis is the product of an outer part, which counts rows, and an inner part.
  Dims inner = shape_of(whole);
  Dims outer(inner.size(), 1);
  const Dims axes = row_axes(whole);
  for (const int64_t axis : axes) {
    outer[axis] = std::min(rows, inner[axis]);
    if (inner[axis] % outer[axis] != 0 || rows % outer[axis] != 0) return {};
    inner[axis] /= outer[axis];
    rows /= outer[axis];
  }

  std::vector<Dims> outer_strides;
  for (const Dims* strides : strides_of(whole)) {
    Dims& scaled = outer_strides.emplace_back(*strides);
    for (size_t axis = 0; axis < inner.size(); ++axis) scaled[axis] *= inner[axis];
  }
  std::vector<const Dims*> listed(outer_strides.size());
  std::ranges::transform(outer_strides, listed.begin(), [](const Dims& each) { return &each; });
  RowStep cut{whole, merged_sweeps(outer, axes, listed)};

  Step& step = cut.step;
  const int64_t* row_stride = cut.sweeps.back().strides.begin();
  const auto narrow = [&](Dims& strides) {
    for (size_t axis = 0; axis < inner.size(); ++axis)
      if (inner[axis] == 1) strides[axis] = 0;
    strides = with_first(*row_stride++, strides);
  };
  for (auto* views : {&step.reads, &step.writes})
    for (View& view : *views) {
      for (size_t axis = 0; axis < inner.size(); ++axis) view.shape[axis] /= outer[axis];
      view.shape = with_first(1, view.shape);
      narrow(view.strides);
    }
  std::ranges::for_each(step.guides, narrow);
  for (Sweep& sweep : cut.sweeps)
    sweep.strides = Dims(sweep.strides.begin(), sweep.strides.begin() + step.reads.size() + 1);
  step.axes <<= 1;
  step.whole = {.folds_by_rows = whole.kind == Step::Kind::fold && fold_geometry(whole)->by_rows,
                .is_uncached = whole.writes[0].bytes() >= uncached_bytes};
  if (step.kind == Step::Kind::fold && !fold_geometry(cut.stretched(2))) return {};
  return cut;
}

Step RowStep::stretched(int64_t count) const {
  Step longer = step;
  const size_t first = step.kind == Step::Kind::task ? step.kernel->task.whole_reads : 0;
  for (size_t k = first; k < longer.reads.size(); ++k) longer.reads[k].shape[0] *= count;
  longer.writes[0].shape[0] *= count;
  return longer;
}

bool RowStep::keeps_to_rows(size_t k, const Buffer& buffer) const {
  const View& view = operand(k);
  const int64_t rows = turns_of(sweeps);
  const int64_t pitch = buffer.extent.high / rows;
  const Extent reach = extent_of(view.dtype, view.shape, view.strides);
  if (pitch * rows != buffer.extent.high || view.offset + reach.low < 0 ||
      view.offset + reach.high > pitch)
    return false;
  int64_t expected = buffer.extent.high;
  return std::ranges::all_of(sweeps, [&](const Sweep& sweep) {
    expected /= sweep.size;
    return sweep.strides[k] * size_of(view.dtype) == expected;
  });
}

}  // namespace opdock::detail
