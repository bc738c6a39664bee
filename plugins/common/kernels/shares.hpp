// Work on many items, each of which needs scratch.
#pragma once

#include <opdock/sdk/call.hpp>

#include "common/kernels/grid.hpp"

namespace opdock {

/// Divides items among threads, with no more scratch than the items can use at once.
class Shares {
 public:
  Shares(const Call& call, int64_t items)
      : items_(items), count_(std::min(call.threads(), items)) {}

  /// Room for `size` elements for each share.
  Value scratch(const Call& call, DType dtype, int64_t size) const {
    return call.allocate(dtype, {count_, size});
  }

  /// Calls `work(item, share)` for each item. `cost` is that of one, as for `Run::parallel_for`.
  template <class Work>
  void for_each(const Run& run, int64_t cost, const Work& work) const {
    if (count_ == 0) return;
    const auto share_cost = convert<int64_t>(double(cost) * double(items_) / double(count_));
    run.parallel_for(count_, share_cost, [&](int64_t begin, int64_t end) {
      for (int64_t share = begin; share < end; ++share) {
        const Range items = Range{0, items_}.part(share, count_);
        for (int64_t item = items.first; item < items.last; ++item) work(item, share);
      }
    });
  }

 private:
  int64_t items_, count_;
};

}  // namespace opdock
