#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "base/mutex.hpp"

namespace opdock::detail {

/// The few most recently used of some costly things. Threads may share one.
template <class T>
class Recent {
 public:
  /// The one that `matches`, else the result of `make`, which runs with no lock held. At most
  /// `capacity` are kept.
  std::shared_ptr<T> get(size_t capacity, const auto& matches, const auto& make) {
    // Destroyed after the lock, since that can run plugin code.
    std::vector<std::shared_ptr<T>> dropped;
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find_if(items_, [&](auto& item) { return matches(*item); });
    if (found != items_.end()) {
      std::rotate(items_.begin(), found, found + 1);
    } else {
      lock.unlock();
      std::shared_ptr<T> made = make();
      lock.lock();
      items_.insert(items_.begin(), made);
    }
    for (; items_.size() > capacity; items_.pop_back()) dropped.push_back(std::move(items_.back()));
    return items_.front();
  }

 private:
  Mutex mutex_;
  std::vector<std::shared_ptr<T>> items_;
};

}  // namespace opdock::detail
