#include "engine/constants.hpp"

#include <algorithm>
#include <cstring>
#include <opdock/message.hpp>

#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

/// Runs a step all of whose buffers have their memory.
void run_now(Step step, const std::vector<Buffer>& buffers, Target target) {
  Placement place{target, {}};
  for (auto* views : {&step.reads, &step.writes})
    for (View& view : *views) {
      place.buffers.push_back({0, reinterpret_cast<intptr_t>(buffers[view.buffer].data)});
      view.buffer = static_cast<int>(place.buffers.size()) - 1;
    }
  const std::unique_ptr<Launch> launch = compile(step, place);
  const auto scratch = allocate_bytes(launch->scratch_bytes);
  const intptr_t no_base = 0;
  Runner runner(&no_base, scratch.get(), nullptr, target.threads);
  launch->run(runner);
  runner.throw_if_failed();
}

/// For each step from `first_step` on, whether it can run now. A buffer that several steps write is
/// constant only if they all can.
std::vector<bool> foldable_steps(const Work& work, size_t first_step, size_t first_buffer,
                                 const Folding& folding) {
  std::vector<bool> foldable(work.steps.size() - first_step, true);
  std::vector<bool> varies(work.buffers.size() - first_buffer);
  const auto is_variable = [&](const View& view) {
    const auto buffer = static_cast<size_t>(view.buffer);
    if (work.buffers[buffer].extent.high > folding.most_bytes_each) return true;
    return buffer < first_buffer ? work.buffers[buffer].kind != Buffer::Kind::constant
                                 : varies[buffer - first_buffer];
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t i = 0; i < foldable.size(); ++i) {
      const Step& step = work.steps[first_step + i];
      if (!foldable[i] ||
          ((step.flags() & OD_DRAWS) == 0 && (folding.includes_sources || !step.reads.empty()) &&
           std::none_of(step.reads.begin(), step.reads.end(), is_variable) &&
           std::none_of(step.writes.begin(), step.writes.end(), is_variable)))
        continue;
      foldable[i] = false;
      changed = true;
      for (const View& write : step.writes)
        if (static_cast<size_t>(write.buffer) >= first_buffer)
          varies[write.buffer - first_buffer] = true;
    }
  }
  return foldable;
}

}  // namespace

void check_memory(int64_t bytes, int64_t most_bytes) {
  ensure(bytes <= most_bytes, "the run needs {} more bytes, but its memory limit leaves {}", bytes,
         std::max<int64_t>(most_bytes, 0));
}

std::shared_ptr<std::byte> ConstantPool::share(std::shared_ptr<std::byte> fresh, int64_t bytes) {
  constexpr int64_t worth_sharing = 1024;
  if (bytes < worth_sharing) return fresh;
  // Hashing a sample would be quicker, but would let a crafted file make all constants collide.
  const size_t hash = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(fresh.get()), static_cast<size_t>(bytes)});
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry)
    if (auto earlier = entry->second.first.lock();
        earlier && entry->second.second == bytes &&
        std::memcmp(earlier.get(), fresh.get(), bytes) == 0)
      return earlier;
  if (by_hash_.size() > 2 * swept_at_) {
    std::erase_if(by_hash_, [](const auto& entry) { return entry.second.first.expired(); });
    swept_at_ = by_hash_.size();
  }
  by_hash_.emplace(hash, std::pair(fresh, bytes));
  return fresh;
}

int64_t fold_constants(Work& work, size_t first_step, size_t first_buffer,
                       const std::vector<View>& results, const Folding& folding) {
  const std::vector<bool> foldable = foldable_steps(work, first_step, first_buffer, folding);
  if (std::find(foldable.begin(), foldable.end(), true) == foldable.end()) return 0;
  std::vector<std::shared_ptr<std::byte>> memory(work.buffers.size() - first_buffer);
  int64_t allocated = 0;
  size_t kept_steps = first_step;
  for (size_t i = 0; i < foldable.size(); ++i) {
    Step step = std::move(work.steps[first_step + i]);
    if (!foldable[i]) {
      work.steps[kept_steps++] = std::move(step);
      continue;
    }
    for (const auto* views : {&step.reads, &step.writes})
      for (const View& view : *views) {
        Buffer& buffer = work.buffers[view.buffer];
        if (buffer.kind == Buffer::Kind::constant) continue;
        check_memory(allocated += buffer.extent.high, folding.most_bytes);
        buffer.kind = Buffer::Kind::constant;
        buffer.data =
            (memory[view.buffer - first_buffer] = allocate_bytes(buffer.extent.high)).get();
        // What a kernel leaves unwritten must not make equal constants differ.
        std::memset(buffer.data, 0, buffer.extent.high);
      }
    run_now(std::move(step), work.buffers, folding.target);
  }
  work.steps.resize(kept_steps);

  int64_t kept_bytes = 0;
  const auto keep = [&](const View& view) {
    if (static_cast<size_t>(view.buffer) < first_buffer) return;
    std::shared_ptr<std::byte> elements = std::move(memory[view.buffer - first_buffer]);
    if (!elements) return;
    Buffer& buffer = work.buffers[view.buffer];
    if (folding.pool != nullptr) elements = folding.pool->share(elements, buffer.extent.high);
    buffer.data = elements.get();
    buffer.owner = std::move(elements);
    buffer.padding = nullptr;
    buffer.is_disposable = true;
    kept_bytes += buffer.extent.high;
  };
  std::for_each(results.begin(), results.end(), keep);
  for (size_t i = first_step; i < kept_steps; ++i)
    std::for_each(work.steps[i].reads.begin(), work.steps[i].reads.end(), keep);
  return kept_bytes;
}

}  // namespace opdock::detail
