#pragma once

#include <cstdint>
#include <vector>

namespace opdock::detail {

/// Orders the items that `pending` depends on, each after its prerequisites. Items are numbered
/// from 0 to `count - 1`, and `pending` is a stack, so its last is visited first.
///
/// `push_prerequisites(item, pending)` is called once for each item that is reached.
/// `refuse_cycle(item)` is called for one that depends on itself, and must throw. There is no
/// recursion, since a file decides how deep the graph is.
std::vector<int> depth_first_order(size_t count, std::vector<int> pending,
                                   const auto& push_prerequisites, const auto& refuse_cycle) {
  enum class Mark : uint8_t { unseen, open, done };
  std::vector<Mark> marks(count);
  std::vector<int> order;
  while (!pending.empty()) {
    const int item = pending.back();
    pending.pop_back();
    if (item < 0) {
      marks[~item] = Mark::done;
      order.push_back(~item);
    } else if (marks[item] == Mark::open) {
      refuse_cycle(item);
    } else if (marks[item] == Mark::unseen) {
      marks[item] = Mark::open;
      pending.push_back(~item);  // Comes up again, negative, once its prerequisites are done.
      push_prerequisites(item, pending);
    }
  }
  return order;
}

}  // namespace opdock::detail
