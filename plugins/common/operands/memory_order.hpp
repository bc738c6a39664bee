#pragma once

#include <algorithm>
#include <numeric>
#include <opdock/sdk/value.hpp>

namespace opdock {

/// The order of a value's axes in memory. An op that works in that order moves no channels-last
/// data.
class MemoryOrder {
 public:
  /// Sorts the axes by falling stride. Those of size 1 or stride 0 keep their places.
  OPDOCK_PREPARING explicit MemoryOrder(const Value& x) : axes_(x.rank()), places_(x.rank()) {
    std::iota(axes_.begin(), axes_.end(), 0);
    const auto stride = [&](int64_t place) {
      return x.dim(axes_[place]) > 1 ? std::abs(x.stride(axes_[place])) : 0;
    };
    for (int64_t first = 0; first < x.rank(); ++first)
      for (int64_t later = first + 1; later < x.rank() && stride(first) > 0; ++later)
        if (stride(later) > stride(first)) std::swap(axes_[first], axes_[later]);
    for (int64_t place = 0; place < x.rank(); ++place) places_[axes_[place]] = place;
  }

  Value applied(const Value& x) const { return x.permute(axes_); }
  Value undone(const Value& y) const { return y.permute(places_); }
  /// Where an axis, counted from the start, comes to lie.
  int64_t place_of(int64_t axis) const { return places_[axis]; }

 private:
  Shape axes_, places_;
};

}  // namespace opdock
