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
  static constexpr size_t capacity = 8;

  /// The one that `matches`, else the result of `make`, which runs with no lock held.
  std::shared_ptr<T> get(const auto& matches, const auto& make) {
    if (const std::scoped_lock lock(mutex_); true) {
      const auto found = std::ranges::find_if(items_, [&](auto& item) { return matches(*item); });
      if (found != items_.end()) {
        std::rotate(items_.begin(), found, found + 1);
        return items_.front();
      }
    }
    std::shared_ptr<T> made = make();
    std::shared_ptr<T> oldest;  // Destroyed after the lock, since that can run plugin code.
    const std::scoped_lock lock(mutex_);
    if (items_.size() == capacity) {
      oldest = std::move(items_.back());
      items_.pop_back();
    }
    items_.insert(items_.begin(), made);
    return made;
  }

 private:
  Mutex mutex_;
  std::vector<std::shared_ptr<T>> items_;
};

}  // namespace opdock::detail
