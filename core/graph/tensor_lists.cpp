#include "graph/tensor_lists.hpp"

#include <numeric>
#include <opdock/message.hpp>

#include "tensor/axes.hpp"
#include "tensor/layout.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

int64_t single(const Shape& indices) {
  ensure(indices.size() == 1, "it needs one index, but got {}", indices.size());
  return indices[0];
}

}  // namespace

const Tensor& TensorLists::List::at(int64_t index) const {
  const auto found = elements.find(index);
  ensure(found != elements.end(), "element {} of the list was never written", index);
  return found->second;
}

void TensorLists::List::write(int64_t index, Tensor element) {
  ensure(index >= 0 && index < std::numeric_limits<int32_t>::max(), "index {} is out of range",
         index);
  elements.insert_or_assign(index, std::move(element));
}

/// An entry takes memory even if its tensor is empty or a view.
void TensorLists::charge(int64_t entries) {
  constexpr int64_t entry_bytes = 256;
  check_memory(checked_size(DType::uint8, Dims{*entries_ + entries, entry_bytes}),
               values_.spare_bytes());
}

Tensor TensorLists::create(DType dtype) {
  charge(1);
  ++*entries_;
  const std::shared_ptr<List> list(new List, [entries = entries_](List* ended) {
    *entries -= 1 + std::ssize(ended->elements);
    delete ended;
  });
  lists_[&list->handle] = list;
  return Tensor::borrow(static_cast<void*>(&list->handle), dtype, {}, {}, list);
}

TensorLists::~TensorLists() {
  // A list may hold its own handle, or that of one that holds it.
  for (const auto& [address, watched] : lists_)
    if (const std::shared_ptr<List> list = watched.lock()) list->elements.clear();
}

Shape TensorLists::integers(const Tensor& tensor) {
  charge(tensor.size());
  return tensor.to_vector<int64_t>();
}

Shape TensorLists::indices(const Tensor& tensor, int64_t all) {
  Shape chosen = integers(tensor);
  if (chosen != Shape{-1}) return chosen;
  charge(all);
  chosen.resize(all);
  std::iota(chosen.begin(), chosen.end(), 0);
  return chosen;
}

void TensorLists::split(List& list, const Tensor& value, const Shape& sizes) {
  int64_t first = 0;
  for (int64_t index = 0; index < std::ssize(sizes); first += sizes[index++])
    list.write(index, value.slice(0, first, sizes[index]));
  ensure(first == value.dim(0), "the sizes add up to {}, but the value has shape {}", first,
         value.shape());
}

Tensor TensorLists::join(const std::vector<Tensor>& parts, DType dtype) {
  return parts.empty() ? Tensor::empty(dtype, {0}) : values_.concatenate(parts, 0, dtype);
}

Tensor TensorLists::apply(const Node& node, const std::vector<Tensor>& inputs) {
  using enum Node::Role;
  const DType dtype = node.args.dtype.value_or(DType::float32);
  if (node.role == list_create) return create(dtype);
  const auto found = lists_.find(inputs[0].data());
  const std::shared_ptr<List> held = found == lists_.end() ? nullptr : found->second.lock();
  ensure(held != nullptr, "its first input is not a list");
  List& list = *held;
  const auto count_before = std::ssize(list.elements);
  std::vector<Tensor> parts;
  switch (node.role) {
    case list_size: return Tensor::scalar(list.size()).astype(dtype);
    case list_read: return list.at(single(integers(inputs[1])));
    case list_gather:
      for (const int64_t index : indices(inputs[1], std::ssize(list.elements)))
        parts.push_back(with_axis(list.at(index), 0));
      return join(parts, dtype);
    case list_concatenate:
      for (int64_t index = 0; index < list.size(); ++index)
        parts.push_back(list.at(index).rank() == 0 ? with_axis(list.at(index), 0) : list.at(index));
      return join(parts, dtype);
    case list_write: list.write(single(integers(inputs[1])), inputs[2]); break;
    case list_split: split(list, inputs[1], integers(inputs[2])); break;
    default: {
      const Tensor& value = inputs[2];
      const Shape chosen = indices(inputs[1], value.dim(0));
      ensure(std::ssize(chosen) == value.dim(0), "it has {} indices, but values of shape {}",
             chosen.size(), value.shape());
      for (int64_t k = 0; k < value.dim(0); ++k) list.write(chosen[k], at_position(value, 0, k));
    }
  }
  *entries_ += std::ssize(list.elements) - count_before;
  return Tensor::zeros(dtype, {});
}

}  // namespace opdock::detail
