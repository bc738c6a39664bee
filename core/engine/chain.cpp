#include "engine/chain.hpp"

#include <algorithm>

#include "tensor/memory.hpp"

namespace opdock::detail {

Chain::Chain(const Step& step, uint32_t uniform, int64_t capacity, bool stores) : single_(uniform) {
  const int reads = static_cast<int>(step.reads.size());
  const int count = static_cast<int>(step.chain.size());
  std::array<int, most_reads + most_instructions> last_use{};
  int64_t widest = 1;
  for (int i = 0; i < count; ++i) {
    const Instruction& instruction = step.chain[i];
    widest = std::max(widest, size_of(instruction.dtype));
    for (const int& source : instruction.sources) {
      last_use[source] = i;
      const bool may_be_single =
          &source == &instruction.sources.back() && instruction.kernel->map.map_uniform != nullptr;
      if (source < reads && !may_be_single) single_ &= ~(1U << source);
    }
  }
  for (const int result : step.results) {
    last_use[result] = count;
    if (result < reads) single_ &= ~(1U << result);
  }

  const int64_t buffer_bytes = round_up(capacity * widest, alignment);
  std::vector<int> holders;  // The slot in each buffer.
  calls_.reserve(count);
  for (int i = 0; i < count; ++i) {
    const auto& [kernel, sources, dtype] = step.chain[i];
    const bool single = !sources.empty() && sources.back() < reads && takes_single(sources.back());
    Call call{single ? kernel->map.map_uniform : kernel->map.map,
              kernel->state.get(),
              -1,
              static_cast<uint8_t>(reads + i),
              static_cast<uint8_t>(sources.size()),
              {},
              kernel};
    std::copy(sources.begin(), sources.end(), call.sources);
    if (!stores || i + 1 < count) {
      // A kernel may write over a source that it is the last to read, if their sizes agree.
      auto free = std::find_if(holders.begin(), holders.end(), [&](int slot) {
        return last_use[slot] < i + (size_of(step.slot_type(slot)) == size_of(step.chain[i].dtype));
      });
      if (free == holders.end()) free = holders.emplace(free);
      *free = reads + i;
      call.offset = (free - holders.begin()) * buffer_bytes;
    }
    draw_ = std::max(draw_, kernel->draw);
    calls_.push_back(std::move(call));
  }
  scratch_bytes_ = std::ssize(holders) * buffer_bytes;
}

}  // namespace opdock::detail
