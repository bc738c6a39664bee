#include "graph/sequences.hpp"

#include <opdock/message.hpp>

#include "tensor/layout.hpp"

namespace opdock::detail {

/// The first `size` tensors of a store. A sequence made by appending shares the store of the one
/// before, so a loop builds one in linear time.
struct Sequence {
  struct Store {
    std::vector<Tensor> tensors;
    std::vector<std::shared_ptr<const void>> charges;
  };

  std::span<const Tensor> elements() const { return std::span(store->tensors).first(size); }

  std::shared_ptr<Store> store = std::make_shared<Store>();
  int64_t size = 0;
};

namespace {

using Role = Node::Role;

/// What a Held that is no tensor has in the place of one, so that it is live.
const Tensor& stand_in() {
  static const Tensor* const tensor = new Tensor;  // It must outlive runs in static destructors.
  return *tensor;
}

Held held(Sequence sequence) {
  Held result = Held::lent(stand_in(), false);
  result.sequence = std::make_shared<const Sequence>(std::move(sequence));
  return result;
}

const Sequence& sequence_in(const Held& input) {
  ensure(input.sequence != nullptr, "it needs a sequence, but got an empty optional");
  return *input.sequence;
}

template <class T>
T single(const Held& input, const char* what) {
  const Tensor& tensor = *input.tensor;
  ensure(tensor.size() == 1, "{} must hold one element, but has shape {}", what, tensor.shape());
  return *tensor.astype(dtype_of<T>()).template data<T>();
}

int64_t from_start(int64_t position, int64_t size, int64_t last, const char* what) {
  ensure(position >= -size && position <= last, "{} {} is out of range for {}", what, position,
         size);
  return position < 0 ? position + size : position;
}

/// An entry takes memory even if its tensor is empty or a view.
void make_room(Sequence& sequence, int64_t entries, Values& values) {
  constexpr int64_t entry_bytes = 256;
  sequence.store->charges.push_back(
      values.reserve(checked_size(DType::uint8, Dims{entries, entry_bytes})));
}

void append(Sequence& sequence, std::span<const Tensor> tensors, Values& values) {
  make_room(sequence, std::ssize(tensors), values);
  for (const Tensor& tensor : tensors) {
    std::vector<Tensor>& stored = sequence.store->tensors;
    if (!stored.empty())
      ensure(tensor.dtype() == stored[0].dtype(), "a sequence of {} cannot hold {}",
             stored[0].dtype(), tensor.dtype());
    stored.push_back(tensor);
    ++sequence.size;
  }
}

/// With `removed` elements at a position replaced by `added`.
Sequence spliced(const Sequence& old, int64_t position, int64_t removed,
                 std::span<const Tensor> added, Values& values) {
  if (added.empty() && position + removed == old.size) return {old.store, position};
  Sequence result = old;
  if (position != std::ssize(old.store->tensors)) {
    result = {};
    append(result, old.elements().first(position), values);
  }
  append(result, added, values);
  if (position < old.size) append(result, old.elements().subspan(position + removed), values);
  return result;
}

Tensor without_axis(const Tensor& tensor, int64_t axis) {
  Shape shape = tensor.shape();
  shape.erase(shape.begin() + axis);
  return tensor.reshape(shape);
}

Tensor with_axis(const Tensor& tensor, int64_t axis) {
  Shape shape = tensor.shape();
  shape.insert(shape.begin() + axis, 1);
  return tensor.reshape(shape);
}

/// A second input is the size of every part, or a list of their sizes. If the parts lose the axis,
/// it is how many are wanted.
Sequence split(Node::Along along, const std::vector<Held>& inputs, Values& values) {
  const Tensor& x = *inputs[0].tensor;
  const int64_t axis = from_start(along.axis, x.rank(), x.rank() - 1, "axis");
  const Tensor* given = inputs.size() > 1 ? inputs[1].tensor.get() : nullptr;
  const bool is_list = given != nullptr && given->rank() > 0 && !along.is_stacked;
  const int64_t number = given != nullptr && !is_list ? single<int64_t>(inputs[1], "a size") : 1;
  const int64_t each = along.is_stacked ? 1 : number;
  const int64_t length = along.is_stacked && given != nullptr ? number : x.dim(axis);
  ensure(each > 0 && length >= 0 && length <= x.dim(axis), "cannot take {} of axis {} of {}",
         number, axis, x.shape());
  const int64_t count = is_list ? given->size() : (length / each) + (length % each != 0 ? 1 : 0);
  Sequence result;
  make_room(result, count, values);
  const Shape sizes = is_list ? given->to_vector<int64_t>() : Shape{};
  int64_t first = 0;
  for (; result.size < count; ++result.size) {
    const Tensor part =
        x.slice(axis, first, is_list ? sizes[result.size] : std::min(each, length - first));
    first += part.dim(axis);
    result.store->tensors.push_back(along.is_stacked ? without_axis(part, axis) : part);
  }
  ensure(first == length, "the sizes add up to {}, but axis {} of {} is to be split", first, axis,
         x.shape());
  if (along.is_reversed) std::ranges::reverse(result.store->tensors);
  return result;
}

/// The node's type and shape are those of an element, for a sequence that has none. Zeros follow
/// the elements, up to the length of a second input.
Tensor join(const Node& node, const std::vector<Held>& inputs, Values& values) {
  const std::span<const Tensor> elements = sequence_in(inputs[0]).elements();
  ensure(!elements.empty() || node.args.dtype, "an empty sequence cannot be joined");
  const DType dtype = elements.empty() ? *node.args.dtype : elements[0].dtype();
  Shape padding = elements.empty() ? node.args.shape.value_or(Shape{}) : elements[0].shape();
  const int64_t rank = std::ssize(padding) + (node.along.is_stacked ? 1 : 0);
  const int64_t axis = from_start(node.along.axis, rank, rank - 1, "axis");
  std::vector<Tensor> parts;
  for (const Tensor& element : elements) {
    ensure(element.rank() == std::ssize(padding), "elements of shapes {} and {} cannot be joined",
           padding, element.shape());
    parts.push_back(node.along.is_stacked ? with_axis(element, axis) : element);
  }
  if (node.along.is_reversed) std::ranges::reverse(parts);
  if (node.along.is_stacked) {
    padding.insert(padding.begin() + axis,
                   inputs.size() > 1 ? inputs[1].tensor->dim(0) - std::ssize(elements) : 0);
    parts.push_back(Tensor::zeros(dtype, {}).broadcast(padding));
  }
  return values.concatenate(parts, axis, dtype);
}

int64_t common_length(const std::vector<Held>& inputs) {
  const int64_t length = sequence_in(inputs[0]).size;
  for (const Held& input : inputs)
    ensure(sequence_in(input).size == length, "its inputs have the lengths {} and {}", length,
           sequence_in(input).size);
  return length;
}

}  // namespace

Held empty_optional() { return Held::lent(stand_in(), false); }

bool is_empty_optional(const Held& held) {
  return held.tensor.get() == &stand_in() && !held.sequence;
}

Held apply_structural(const Node& node, const std::vector<Held>& inputs, Values& values) {
  // The position in input `index`, by default the last; `extra` allows the one past the end.
  const auto position = [&](size_t index, int64_t extra) {
    const int64_t size = sequence_in(inputs[0]).size;
    const int64_t last = size - 1 + extra;
    return from_start(index < inputs.size() ? single<int64_t>(inputs[index], "a position") : last,
                      size, last, "position");
  };
  switch (node.role) {
    case Role::loop_test:
      return Held::of(
          Tensor::scalar(single<bool>(inputs[0], "the condition") &&
                         (inputs.size() < 3 || single<int64_t>(inputs[1], "the count") <
                                                   single<int64_t>(inputs[2], "the trip count"))));
    case Role::loop_count:
      return Held::of(Tensor::scalar(single<int64_t>(inputs[0], "the count") + 1));
    case Role::optional_empty: return empty_optional();
    case Role::optional_test: return Held::of(Tensor::scalar(!is_empty_optional(inputs[0])));
    case Role::optional_get:
      ensure(!is_empty_optional(inputs[0]), "the optional is empty");
      return inputs[0];
    case Role::sequence_insert:
      return held(
          spliced(sequence_in(inputs[0]), position(2, 1), 0, {inputs[1].tensor.get(), 1}, values));
    case Role::sequence_erase:
      return held(spliced(sequence_in(inputs[0]), position(1, 0), 1, {}, values));
    case Role::sequence_at: return Held::of(sequence_in(inputs[0]).elements()[position(1, 0)]);
    case Role::sequence_length: return Held::of(Tensor::scalar(common_length(inputs)));
    case Role::sequence_split: return held(split(node.along, inputs, values));
    case Role::sequence_join: return Held::of(join(node, inputs, values));
    default:
      Sequence made;
      for (const Held& input : inputs) append(made, {input.tensor.get(), 1}, values);
      return held(made);
  }
}

}  // namespace opdock::detail
