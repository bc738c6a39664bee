#include "engine/arena.hpp"

#include <map>
#include <memory_resource>
#include <opdock/message.hpp>
#include <set>

#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

/// Hands out the smallest gap that fits, and grows at the end if none does.
class Gaps {
 public:
  int64_t take(int64_t bytes) {
    const auto fit = by_size_.lower_bound({bytes, 0});
    if (fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      remove(by_offset_.find(offset));
      if (size > bytes) insert(offset + bytes, size - bytes);
      return offset;
    }
    int64_t offset = end_;
    if (!by_offset_.empty() && by_offset_.rbegin()->first + by_offset_.rbegin()->second == end_) {
      offset = by_offset_.rbegin()->first;
      remove(std::prev(by_offset_.end()));
    }
    end_ = offset + bytes;
    ensure(end_ < int64_t{1} << 60, "the run needs more than {} bytes", end_);
    return offset;
  }

  void give_back(int64_t offset, int64_t bytes) {
    if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end()) {
      bytes += next->second;
      remove(next);
    }
    if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin())
      if (const auto before = std::prev(next); before->first + before->second == offset) {
        offset = before->first;
        bytes += before->second;
        remove(before);
      }
    insert(offset, bytes);
  }

  int64_t end() const { return end_; }

 private:
  void insert(int64_t offset, int64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }

  void remove(std::pmr::map<int64_t, int64_t>::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    by_offset_.erase(gap);
  }

  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::map<int64_t, int64_t> by_offset_{&memory_};
  std::pmr::set<std::pair<int64_t, int64_t>> by_size_{&memory_};
  int64_t end_ = 0;
};

}  // namespace

Arena plan_arena(const Work& work) {
  const auto each_temporary = [&](size_t step, const auto& visit) {
    for (const auto* views : {&work.steps[step].reads, &work.steps[step].writes})
      for (const View& view : *views) {
        const Buffer& buffer = work.buffers[view.buffer];
        if (buffer.kind == Buffer::Kind::temporary && buffer.extent.high > 0)
          visit(view.buffer, round_up(buffer.extent.high, alignment));
      }
  };
  std::vector<size_t> last_use(work.buffers.size());
  for (size_t step = 0; step < work.steps.size(); ++step)
    each_temporary(step, [&](int buffer, int64_t) { last_use[buffer] = step; });

  Arena arena{Shape(work.buffers.size())};
  std::vector<bool> live(work.buffers.size());
  Gaps gaps;
  for (size_t step = 0; step < work.steps.size(); ++step) {
    each_temporary(step, [&](int buffer, int64_t bytes) {
      if (!live[buffer]) arena.offsets[buffer] = gaps.take(bytes);
      live[buffer] = true;
    });
    each_temporary(step, [&](int buffer, int64_t bytes) {
      if (!live[buffer] || last_use[buffer] != step) return;
      gaps.give_back(arena.offsets[buffer], bytes);
      live[buffer] = false;
    });
  }
  arena.bytes = gaps.end();
  return arena;
}

}  // namespace opdock::detail
