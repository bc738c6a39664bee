// Merging maps into the task before them. A map declares only the form of its arithmetic; the
// coefficients are found by running it on chosen values.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/chain.hpp"
#include "engine/constant_pool.hpp"
#include "engine/launch.hpp"
#include "engine/rewrites.hpp"

namespace opdock::detail {
namespace {

/// A task that takes an epilogue, and the map that alone reads its result, element for element.
struct Pair {
  Step& task;
  Step& map;
  int slot;  ///< The map's read of that result.

  int64_t channels() const { return task.writes[0].shape.back(); }
  const Instruction& instruction() const { return map.chain[0]; }

  Epilogue epilogue() const { return task.epilogue.value_or(Epilogue{}); }
};

class Absorber {
 public:
  explicit Absorber(Work& work) : work_(work), uses_(uses_of(work)) {}

  /// Offers each pair to `absorb`. If that takes it, the task runs in the map's place.
  template <class Absorb>
  void for_each_pair(const Absorb& absorb) {
    for (int index = 0; index < std::ssize(work_.steps); ++index) {
      const std::optional<Pair> pair = pair_at(index);
      if (!pair || !absorb(*pair)) continue;
      Step& task = pair->task;
      task.writes[0].buffer = pair->map.writes[0].buffer;
      task.origins.insert(task.origins.end(), pair->map.origins.begin(), pair->map.origins.end());
      pair->map = std::exchange(task, {});
    }
  }

  bool is_constant(const View& view) const {
    return work_.buffers[view.buffer].kind == Buffer::Kind::constant;
  }

  bool has_only_single_constants(const Pair& pair) const {
    const View* result = &pair.map.reads[pair.slot];
    return std::all_of(pair.map.reads.begin(), pair.map.reads.end(), [&](const View& read) {
      return &read == result || (is_constant(read) && is_uniform(read));
    });
  }

  /// The step from one channel's constant to the next. None unless the read is a constant that
  /// varies by channel at most.
  std::optional<int64_t> channel_step(const Pair& pair, const View& read) const {
    if (!is_constant(read)) return {};
    const View& result = pair.map.reads[pair.slot];
    int64_t step = 0;
    for (size_t axis = 0; axis < read.shape.size(); ++axis) {
      if (read.strides[axis] == 0) continue;
      if (result.strides[axis] != 1 || result.shape[axis] != pair.channels()) return {};
      step = read.strides[axis];
    }
    return step;
  }

  bool varies_by_channel_at_most(const Pair& pair) const {
    return std::ranges::all_of(pair.instruction().sources, [&](int source) {
      return source == pair.slot || channel_step(pair, pair.map.reads[source]);
    });
  }

  /// All that decides the task's coefficients once it has such a map's. It has no text if it cannot
  /// say. The sizes of other axes play no part, so it holds for other plans.
  Provenance provenance_of(const Pair& pair) const {
    const std::shared_ptr<const Affine> earlier = pair.epilogue().affine;
    Provenance provenance;
    provenance.add_numbers({pair.channels(), reinterpret_cast<intptr_t>(earlier.get()),
                            has_only_single_constants(pair)});
    provenance.sources.push_back(earlier);
    if (!provenance.add_kernel(*pair.instruction().kernel)) return {};
    for (const int source : pair.instruction().sources) {
      const View& read = pair.map.reads[source];
      if (source == pair.slot) {
        provenance.add_numbers({});
        continue;
      }
      provenance.add_numbers({read.offset, *channel_step(pair, read)});
      if (!provenance.add_source(work_.buffers[read.buffer])) return {};
    }
    return provenance;
  }

  /// The map's result for each channel when the task's is `value`. Its other reads must
  /// vary by channel at most. Empty if it fails.
  std::vector<float> probe(const Pair& pair, float value) const {
    return probe(pair, std::vector<float>(pair.channels(), value));
  }

  std::vector<float> probe(const Pair& pair, const std::vector<float>& values) const {
    std::vector<std::vector<float>> columns;
    std::vector<const void*> in;
    for (const int source : pair.instruction().sources) {
      std::vector<float>& column = columns.emplace_back(values);
      in.push_back(column.data());
      if (source == pair.slot) continue;
      const View& read = pair.map.reads[source];
      const int64_t step = *channel_step(pair, read);
      const auto* first =
          reinterpret_cast<const float*>(work_.buffers[read.buffer].data + read.offset);
      for (int64_t channel = 0; channel < pair.channels(); ++channel)
        column[channel] = first[channel * step];
    }
    std::vector<float> out(pair.channels());
    Runner runner(nullptr, nullptr, nullptr, 1);
    const Kernel& kernel = *pair.instruction().kernel;
    if (kernel.map.map(kernel.state.get(), in.data(), out.data(), 0, pair.channels(), &runner) != 0)
      return {};
    return out;
  }

 private:
  bool is_sole_result(const View& view) const {
    return view.dtype == DType::float32 && covers(view, work_.buffers[view.buffer]) &&
           uses_[view.buffer].writers == 1;
  }

  std::optional<Pair> pair_at(int index) {
    Step& task = work_.steps[index];
    if (task.kind != Step::Kind::task || (task.kernel->flags & OD_TAKES_EPILOGUE) == 0) return {};
    const View& result = task.writes[0];
    const auto& readers = uses_[result.buffer].readers;
    const auto is_scratch = [&](const View& view) {
      return work_.buffers[view.buffer].kind == Buffer::Kind::temporary &&
             uses_[view.buffer].readers.empty() && uses_[view.buffer].writers == 1;
    };
    if (result.shape.empty() || !is_sole_result(result) || readers.size() != 1 ||
        work_.buffers[result.buffer].kind != Buffer::Kind::temporary ||
        !std::all_of(task.writes.begin() + 1, task.writes.end(), is_scratch) ||
        !reads_are_settled(work_, uses_, index))
      return {};

    Step& map = work_.steps[readers[0]];
    if (map.kind != Step::Kind::map || map.chain.empty() || !is_sole_result(map.writes[0]) ||
        map.writes[0].size() != result.size() || (map.flags() & (OD_POSITIONAL | OD_DRAWS)) != 0)
      return {};
    int slot = -1;
    for (int k = 0; k < std::ssize(map.reads); ++k) {
      const View& read = map.reads[k];
      if (read.dtype != DType::float32) return {};
      if (read.buffer != result.buffer) continue;
      if (slot >= 0 || read.strides != map.writes[0].strides) return {};
      slot = k;
    }
    return Pair{task, map, slot};
  }

  Work& work_;
  std::vector<Uses> uses_;
};

bool is_clamped(const Epilogue& epilogue) {
  return epilogue.low != Epilogue{}.low || epilogue.high != Epilogue{}.high;
}

/// slope * x + intercept. An intercept of -0 adds nothing, not even to -0.
struct Line {
  float slope, intercept;

  bool only_scales() const { return intercept == 0 && std::signbit(intercept); }
};

/// The line that an affine map applies to each channel. Empty if any cannot be found exactly.
std::vector<Line> lines_of(const Absorber& absorber, const Pair& pair) {
  constexpr float far = 0x1p64F;
  const std::vector<float> at_zero = absorber.probe(pair, 0.0F);
  const std::vector<float> at_minus_zero = absorber.probe(pair, -0.0F);
  const std::vector<float> at_far = absorber.probe(pair, far);
  const std::vector<float> at_limit = absorber.probe(pair, std::numeric_limits<float>::max());
  if (at_zero.empty() || at_minus_zero.empty() || at_far.empty() || at_limit.empty()) return {};
  std::vector<Line> lines;
  for (int64_t c = 0; c < pair.channels(); ++c) {
    Line line{at_far[c] / far, at_zero[c]};
    if (line.intercept == 0 && std::signbit(at_minus_zero[c])) line.intercept = -0.0F;
    if (line.intercept != 0 && at_limit[c] == line.intercept)
      line.slope = 0;
    else if (std::abs(line.intercept) > std::abs(at_far[c]) * 0x1p-26F)
      return {};  // The intercept shows in the slope.
    if (!std::isfinite(line.slope) || !std::isfinite(line.intercept)) return {};
    lines.push_back(line);
  }
  return lines;
}

/// How far a map strays from its lines. One with two shifts inside, such as (x - mean) + beta,
/// shows that at a small x, or where its result crosses zero.
float stray_from(const std::vector<Line>& lines, const Absorber& absorber, const Pair& pair) {
  std::vector<float> roots(lines.size());
  for (size_t c = 0; c < lines.size(); ++c) {
    const float root = -lines[c].intercept / lines[c].slope;
    if (std::isfinite(root)) roots[c] = root;
  }
  float stray = 0;
  for (const std::vector<float>& values : {roots, std::vector<float>(lines.size(), 0.3F)}) {
    const std::vector<float> results = absorber.probe(pair, values);
    if (results.empty()) return HUGE_VALF;
    for (size_t c = 0; c < lines.size(); ++c) {
      const float scaled = std::fma(values[c], lines[c].slope, 0.0F);  // Rounded by itself.
      stray = std::max(stray, std::abs(scaled + lines[c].intercept - results[c]));
    }
  }
  return stray;
}

/// One line after another. Each of the two numbers is rounded once.
Line composed(Line first, Line second) {
  return {first.slope * second.slope,
          first.only_scales() ? second.intercept
                              : std::fma(first.intercept, second.slope, second.intercept)};
}

/// True if that gives the very bits of the two in turn: one scaling at most, and then one shift.
bool composes_exactly(Line first, Line second) {
  return first.only_scales() &&
         (std::abs(second.slope) == 1 || (std::abs(first.slope) == 1 && second.only_scales()));
}

/// True if the first scaling is too mild to overflow or underflow where the two together do not.
bool composes_in_range(Line first, Line second) {
  if (first.slope == 0 || std::abs(second.slope) == 1) return true;
  if (std::abs(first.slope) < 0x1p-20F || std::abs(first.slope) > 0x1p20F) return false;
  // The sign of a zero survives only if no shift comes before it, or one comes after.
  if (second.slope == 0) return first.only_scales() || !second.only_scales();
  return std::isnormal(first.slope * second.slope);
}

/// The task's coefficients with the map's merged in; null if that would change the result too much.
/// A merge that rounds differently is allowed only for constants that vary by channel, as those of
/// batch normalisation do. A map of single constants can run as an activation instead.
std::shared_ptr<const Affine> with_map(const Absorber& absorber, const Pair& pair) {
  constexpr float harmless_shift = 64;
  constexpr float harmless_error = 2e-5F;  // What such shifts leave behind if they later cancel.
  const std::shared_ptr<const Affine> earlier_affine = pair.epilogue().affine;
  Affine affine = earlier_affine ? *earlier_affine : neutral_affine(pair.channels());
  const std::vector<Line> lines = lines_of(absorber, pair);
  if (lines.empty()) return nullptr;
  const bool was_exact = affine.rounded_shift.empty();
  const float stray = stray_from(lines, absorber, pair);
  bool is_exact = was_exact && stray == 0;
  bool is_harmless =
      stray <= harmless_error && (!was_exact || !absorber.has_only_single_constants(pair));
  std::vector<float> largest_shift(lines.size());
  for (size_t c = 0; c < lines.size(); ++c) {
    const Line before{affine.scale[c], affine.shift[c]};
    const float earlier = was_exact ? before.intercept : affine.rounded_shift[c];
    largest_shift[c] = std::max(std::abs(earlier * lines[c].slope), std::abs(lines[c].intercept));
    is_exact &= composes_exactly(before, lines[c]);
    is_harmless &= composes_in_range(before, lines[c]) && largest_shift[c] <= harmless_shift;
    const Line both = composed(before, lines[c]);
    affine.scale[c] = both.slope;
    affine.shift[c] = both.intercept;
  }
  if (!is_exact && !is_harmless) return nullptr;
  if (!is_exact) affine.rounded_shift = std::move(largest_shift);
  return std::make_shared<const Affine>(std::move(affine));
}

/// Probing each channel takes longer than the rest of planning, so plans share its result.
bool absorb_affine(const Absorber& absorber, const Pair& pair, ConstantPool* pool) {
  Epilogue epilogue = pair.epilogue();
  if (epilogue.has_residual || is_clamped(epilogue) || !absorber.varies_by_channel_at_most(pair))
    return false;
  Provenance provenance = pool != nullptr ? absorber.provenance_of(pair) : Provenance{};
  ConstantPool::Elements affine = provenance.text.empty() ? nullptr : pool->find(provenance.text);
  if (!affine) {
    affine = with_map(absorber, pair);
    if (!affine) return false;
    if (!provenance.text.empty()) affine = pool->remember(affine, std::move(provenance));
  }
  epilogue.affine = std::static_pointer_cast<const Affine>(affine);
  pair.task.epilogue = std::move(epilogue);
  return true;
}

bool absorb_residual(const Pair& pair) {
  Epilogue epilogue = pair.epilogue();
  if (epilogue.has_residual || is_clamped(epilogue) || pair.map.reads.size() != 2) return false;
  const View& other = pair.map.reads[1 - pair.slot];
  if (other.strides != pair.map.writes[0].strides) return false;
  epilogue.has_residual = true;
  pair.task.epilogue = std::move(epilogue);
  pair.task.reads.push_back(other);
  return true;
}

bool absorb_clamp(const Absorber& absorber, const Pair& pair) {
  if (!absorber.has_only_single_constants(pair)) return false;
  Epilogue epilogue = pair.epilogue();
  const std::vector<float> low = absorber.probe(pair, epilogue.low);
  const std::vector<float> high = absorber.probe(pair, epilogue.high);
  if (low.empty() || high.empty() || !(low[0] <= high[0])) return false;
  epilogue.low = low[0];
  epilogue.high = high[0];
  pair.task.epilogue = std::move(epilogue);
  return true;
}

}  // namespace

void absorb_algebra(Work& work, ConstantPool* pool) {
  Absorber absorber(work);
  absorber.for_each_pair([&](const Pair& pair) {
    const SlotList& sources = pair.instruction().sources;
    if (pair.map.chain.size() != 1 || std::count(sources.begin(), sources.end(), pair.slot) != 1)
      return false;
    const uint32_t flags = pair.instruction().kernel->flags;
    const auto declares = [&](uint32_t flag, size_t position) {
      return (flags & flag) != 0 && position < sources.size() && sources[position] == pair.slot;
    };
    return ((declares(OD_AFFINE, 0) || declares(OD_AFFINE_SECOND, 1)) &&
            absorb_affine(absorber, pair, pool)) ||
           ((flags & OD_SUM) != 0 && absorb_residual(pair)) ||
           (declares(OD_CLAMP, 0) && absorb_clamp(absorber, pair));
  });
}

void absorb_activations(Work& work) {
  Absorber absorber(work);
  absorber.for_each_pair([&](const Pair& pair) {
    Epilogue epilogue = pair.epilogue();
    if (epilogue.activation || Chain::buffers_for(pair.map) > most_activation_buffers ||
        !absorber.has_only_single_constants(pair))
      return false;
    Step activation = pair.map;
    std::swap(activation.reads[0], activation.reads[pair.slot]);
    for (Instruction& instruction : activation.chain)
      for (int& source : instruction.sources)
        source = source == 0 ? pair.slot : source == pair.slot ? 0 : source;
    epilogue.activation = std::make_shared<Step>(std::move(activation));
    pair.task.epilogue = std::move(epilogue);
    return true;
  });
}

}  // namespace opdock::detail
