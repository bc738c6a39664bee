#include "engine/constant_pool.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace opdock::detail {
namespace {

bool has_ended(const std::weak_ptr<const void>& watched) { return watched.expired(); }

}  // namespace

ConstantPool::Elements ConstantPool::find(const std::string& provenance) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_provenance_.find(provenance);
  return found != by_provenance_.end() ? found->second.lock() : nullptr;
}

ConstantPool::Elements ConstantPool::equal_to(Elements fresh, int64_t bytes,
                                              const std::string& node) {
  constexpr int64_t worth_comparing = 1024;
  constexpr size_t most_compared = 32;
  if (bytes < worth_comparing) return fresh;
  std::unique_lock lock(mutex_);
  const std::vector<Watched> candidates = by_node_and_size_[{node, bytes}];
  lock.unlock();
  for (const Watched& candidate : candidates)
    if (Elements earlier = candidate.lock();
        earlier && std::memcmp(earlier.get(), fresh.get(), bytes) == 0)
      return earlier;
  lock.lock();
  std::vector<Watched>& known = by_node_and_size_[{node, bytes}];
  std::erase_if(known, has_ended);
  if (known.size() < most_compared) known.push_back(fresh);
  sweep();
  return fresh;
}

ConstantPool::Elements ConstantPool::share(Elements fresh, int64_t bytes, const std::string& node,
                                           Provenance provenance) {
  Elements elements = equal_to(std::move(fresh), bytes, node);
  return provenance.text.empty() ? elements : remember(elements, std::move(provenance));
}

ConstantPool::Elements ConstantPool::remember(const Elements& derived, Provenance provenance) {
  // The entry ends with the plans that use it, even if others share the elements.
  provenance.sources.push_back(derived);
  Elements entry(std::make_shared<std::vector<Elements>>(std::move(provenance.sources)),
                 derived.get());
  const std::scoped_lock lock(mutex_);
  sweep();
  Watched& place = by_provenance_[std::move(provenance.text)];
  if (Elements earlier = place.lock()) return earlier;  // Another thread was quicker.
  place = entry;
  return entry;
}

void ConstantPool::sweep() {
  const auto size = [&] { return by_provenance_.size() + by_node_and_size_.size(); };
  if (size() <= 2 * swept_at_) return;
  std::erase_if(by_provenance_, [](const auto& entry) { return has_ended(entry.second); });
  std::erase_if(by_node_and_size_,
                [](const auto& entry) { return std::ranges::all_of(entry.second, has_ended); });
  swept_at_ = size();
}

}  // namespace opdock::detail
