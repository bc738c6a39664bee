#include "graph/sequence.hpp"

#include <opdock/message.hpp>

#include "tensor/axes.hpp"

namespace opdock::detail {

Sequence::Sequence(Handle earlier, Tensor last, Values& values)
    : earlier_(std::move(earlier)),
      tensor_(std::move(last)),
      size_(earlier_->size_ + 1),
      charge_(values.reserve(entry_bytes)) {
  const Sequence* const far = earlier_->jump_;
  const bool doubles = earlier_->size_ - far->size_ == far->size_ - far->jump_->size_;
  jump_ = doubles ? far->jump_ : earlier_.get();
  if (size_ > 1)
    ensure(tensor_.dtype() == earlier_->tensor_.dtype(), "a sequence of {} cannot hold {}",
           earlier_->tensor_.dtype(), tensor_.dtype());
}

/// A long chain would otherwise end by recursion, and overflow the stack.
Sequence::~Sequence() {
  while (earlier_.use_count() == 1) earlier_ = Handle(std::move(earlier_->earlier_));
}

Tensor Sequence::at(int64_t position) const {
  const Sequence* link = this;
  while (link->earlier_ && link->size_ > position + 1)
    link = link->jump_->size_ > position ? link->jump_ : link->earlier_.get();
  if (link->earlier_) return link->tensor_;
  const auto& [axis, is_stacked, is_reversed] = link->along_;
  return at_position(link->tensor_, axis, is_reversed ? link->size_ - 1 - position : position);
}

Sequence::Handle Sequence::front(Handle whole, int64_t count) {
  while (whole->earlier_ && whole->size_ > count) whole = whole->earlier_;
  if (whole->size_ == count) return whole;
  const Node::Along along = whole->along_;
  return std::make_shared<Sequence>(
      whole->tensor_.slice(along.axis, along.is_reversed ? whole->size_ - count : 0, count), along,
      count);
}

}  // namespace opdock::detail
