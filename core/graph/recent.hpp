#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/mutex.hpp"

namespace opdock::detail {

/// The few most recently used of some costly things. Threads may share one.
template <class T>
class Recent {
 public:
  /// The one that `matches`, or null; it then keeps at most `capacity`. `matches` runs under the
  /// lock, and so must take no other.
  std::shared_ptr<T> find(const auto& matches, size_t capacity = SIZE_MAX) {
    Items dropped;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<T> item;
    const auto found = std::ranges::find_if(items_, [&](auto& each) { return matches(*each); });
    if (found != items_.end()) {
      item = *found;
      std::rotate(items_.begin(), found, found + 1);
    }
    trim(capacity, dropped);
    return item;
  }

  void add(size_t capacity, std::shared_ptr<T> item) {
    Items dropped;
    const std::scoped_lock lock(mutex_);
    items_.insert(items_.begin(), std::move(item));
    trim(capacity, dropped);
  }

  /// The one that `matches`, else the result of `make`, which runs with no lock held.
  std::shared_ptr<T> get(size_t capacity, const auto& matches, const auto& make) {
    std::shared_ptr<T> item = find(matches);
    if (!item) add(capacity, item = make());
    return item;
  }

 private:
  using Items = std::vector<std::shared_ptr<T>>;

  /// `dropped` must outlive the lock, since destroying an item can run plugin code.
  void trim(size_t capacity, Items& dropped) {
    for (; items_.size() > capacity; items_.pop_back()) dropped.push_back(std::move(items_.back()));
  }

  Mutex mutex_;
  Items items_;  ///< The most recently used first.
};

}  // namespace opdock::detail
