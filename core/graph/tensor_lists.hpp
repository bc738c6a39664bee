// Tensor arrays: lists of tensors that last as long as their handles.
#pragma once

#include <map>

#include "graph/values.hpp"

namespace opdock::detail {

class TensorLists {
 public:
  explicit TensorLists(Values& values) : values_(values) {}
  ~TensorLists();
  TensorLists(const TensorLists&) = delete;
  TensorLists& operator=(const TensorLists&) = delete;

  /// The first output of a list node. Any other is a dummy that only orders nodes.
  Tensor apply(const Node& node, const std::vector<Tensor>& inputs);

 private:
  struct List {
    int64_t handle = 0;  ///< The element of its handle, which owns it.
    std::map<int64_t, Tensor> elements;

    int64_t size() const { return elements.empty() ? 0 : elements.rbegin()->first + 1; }
    const Tensor& at(int64_t index) const;
    void write(int64_t index, Tensor element);
  };

  Tensor create(DType dtype);
  Shape integers(const Tensor& tensor);
  Shape indices(const Tensor& tensor, int64_t all);
  void split(List& list, const Tensor& value, const Shape& sizes);
  Tensor join(const std::vector<Tensor>& parts, DType dtype);
  void charge(int64_t entries);

  Values& values_;
  /// A handle is an ordinary tensor to the ops that pass it on, so its list is found by its
  /// address.
  std::map<const void*, std::weak_ptr<List>> lists_;
  std::shared_ptr<int64_t> entries_ = std::make_shared<int64_t>(0);  ///< In the living lists.
};

}  // namespace opdock::detail
