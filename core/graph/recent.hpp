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
  /// The one that `matches`, or null. That runs under the lock, and so must take no other.
  std::shared_ptr<T> find(const auto& matches) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(items_, [&](auto& item) { return matches(*item); });
    if (found == items_.end()) return nullptr;
    std::rotate(items_.begin(), found, found + 1);
    return items_.front();
  }

  void add(size_t capacity, std::shared_ptr<T> item) {
    {
      const std::scoped_lock lock(mutex_);
      items_.insert(items_.begin(), std::move(item));
    }
    trim(capacity);
  }

  /// Keeps at most so many.
  void trim(size_t capacity) {
    // Destroyed after the lock, since that can run plugin code.
    std::vector<std::shared_ptr<T>> dropped;
    const std::scoped_lock lock(mutex_);
    for (; items_.size() > capacity; items_.pop_back()) dropped.push_back(std::move(items_.back()));
  }

  /// The one that `matches`, else the result of `make`, which runs with no lock held.
  std::shared_ptr<T> get(size_t capacity, const auto& matches, const auto& make) {
    std::shared_ptr<T> item = find(matches);
    if (!item) add(capacity, item = make());
    return item;
  }

 private:
  Mutex mutex_;
  std::vector<std::shared_ptr<T>> items_;
};

}  // namespace opdock::detail
