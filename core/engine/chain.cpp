#include "engine/chain.hpp"

#include <algorithm>

#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

/// Whether an instruction runs in registers. One that would be alone there gains nothing by it.
bool is_in_registers(const Step& step, int index) {
  const auto is_known = [&](int i) {
    return i >= 0 && i < std::ssize(step.chain) && step.chain[i].formula != Formula::none;
  };
  return is_known(index) && (is_known(index - 1) || is_known(index + 1));
}

/// Those of the uniform reads that every user can take as one element.
uint32_t single_reads(const Step& step, uint32_t uniform) {
  const auto spread = [&](int slot) {
    if (slot < std::ssize(step.reads)) uniform &= ~(1U << slot);
  };
  for (int i = 0; i < std::ssize(step.chain); ++i) {
    if (is_in_registers(step, i)) continue;
    const SlotList& sources = step.chain[i].sources;
    for (const int& source : sources)
      if (&source != &sources.back() || step.chain[i].kernel->map.map_uniform == nullptr)
        spread(source);
  }
  std::ranges::for_each(step.results, spread);
  return uniform;
}

/// The buffers through which a chain hands its results on.
class Buffers {
 public:
  explicit Buffers(const Step& step) : step_(step) {
    for (int i = 0; i < std::ssize(step.chain); ++i)
      for (const int source : step.chain[i].sources) last_use_[source] = i;
    for (const int result : step.results) last_use_[result] = static_cast<int>(step.chain.size());
  }

  int last_use(int slot) const { return last_use_[slot]; }
  int64_t count() const { return std::ssize(holders_); }

  /// The one for an instruction's result. It may write over a source that it is the last to read,
  /// if their sizes agree.
  int64_t take(int index) {
    const int64_t width = size_of(step_.chain[index].dtype);
    auto free = std::ranges::find_if(holders_, [&](int slot) {
      return last_use_[slot] < index + (size_of(step_.slot_type(slot)) == width);
    });
    if (free == holders_.end()) free = holders_.emplace(free);
    *free = static_cast<int>(step_.reads.size()) + index;
    return free - holders_.begin();
  }

 private:
  const Step& step_;
  std::array<int, most_reads + most_instructions> last_use_{};
  Few<int, 8> holders_;  ///< The slot in each buffer.
};

}  // namespace

int64_t Chain::buffers_for(const Step& step) {
  Buffers buffers(step);
  for (int i = 0; i < std::ssize(step.chain); ++i) buffers.take(i);
  return buffers.count();
}

Chain::Chain(const Step& step, uint32_t uniform, int64_t capacity, bool stores, Isa isa)
    : single_(single_reads(step, uniform)) {
  const int reads = static_cast<int>(step.reads.size());
  const int count = static_cast<int>(step.chain.size());
  int64_t widest = 1;
  for (const Instruction& instruction : step.chain)
    widest = std::max(widest, size_of(instruction.dtype));
  const int64_t buffer_bytes = round_up(capacity * widest, alignment);
  const uint64_t singles = single_ & ((uint64_t{1} << reads) - 1);

  Buffers buffers(step);
  std::unique_ptr<RegisterRun> run;
  calls_.reserve(count);
  for (int i = 0; i < count; ++i) {
    const Instruction& instruction = step.chain[i];
    const Kernel& kernel = *instruction.kernel;
    const SlotList& sources = instruction.sources;
    const int slot = reads + i;
    Call call{.slot = static_cast<uint8_t>(slot)};
    if (is_in_registers(step, i)) {
      if (!run) run = std::make_unique<RegisterRun>(isa);
      run->add(instruction, slot, singles);
      const bool goes_on = is_in_registers(step, i + 1);
      if (goes_on && buffers.last_use(slot) == i + 1 &&
          RegisterRun::takes_from_registers(step.chain[i + 1], slot))
        continue;
      run->store();
      if (!goes_on) call.registers = std::exchange(run, nullptr);
    } else {
      const bool is_single = !sources.empty() && (singles >> sources.back() & 1) != 0;
      call.function = is_single ? kernel.map.map_uniform : kernel.map.map;
      call.state = kernel.state.get();
      call.count = static_cast<uint8_t>(sources.size());
      std::ranges::copy(sources, call.sources);
      call.kernel = instruction.kernel;
      draw_ = std::max(draw_, kernel.draw);
    }
    if (!stores || i + 1 < count) call.offset = buffers.take(i) * buffer_bytes;
    calls_.push_back(std::move(call));
  }
  scratch_bytes_ = buffers.count() * buffer_bytes;
}

}  // namespace opdock::detail
