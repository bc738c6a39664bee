#pragma once

#include "graph/values.hpp"

namespace opdock::detail {

/// A list of tensors that never changes. Each is an earlier list and one more tensor, so adding or
/// removing the last takes constant time, however many versions are in use.
class Sequence {
 public:
  using Handle = std::shared_ptr<const Sequence>;

  /// An empty one.
  Sequence() = default;

  /// The first `size` positions of a tensor along an axis, which are sliced only when asked for.
  Sequence(Tensor whole, Node::Along along, int64_t size)
      : tensor_(std::move(whole)), along_(along), size_(size) {}

  /// The entry counts towards the run's limit, even if its tensor is empty or a view.
  Sequence(Handle earlier, Tensor last, Values& values);

  Sequence(const Sequence&) = delete;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence();

  static constexpr int64_t entry_bytes = 256;

  int64_t size() const { return size_; }

  /// In logarithmic time.
  Tensor at(int64_t position) const;

  /// The list of its first `count` elements.
  static Handle front(Handle whole, int64_t count);

 private:
  mutable Handle earlier_;       ///< Null for one that starts a chain.
  const Sequence* jump_ = this;  ///< Further back, as in a skew-binary list.
  Tensor tensor_;
  Node::Along along_;
  int64_t size_ = 0;
  std::shared_ptr<const void> charge_;
};

}  // namespace opdock::detail
