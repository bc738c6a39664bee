#include "graph/structural_nodes.hpp"

#include <opdock/message.hpp>

#include "graph/sequence.hpp"
#include "tensor/axes.hpp"
#include "tensor/layout.hpp"

namespace opdock::detail {
namespace {

using Role = Node::Role;

/// The dummy tensor of a sequence or an empty optional. A Held with no tensor would count as dead.
const Tensor& stand_in() {
  static const Tensor* const tensor = new Tensor;  // It must outlive runs in static destructors.
  return *tensor;
}

Held held(Sequence::Handle sequence) {
  Held result = Held::lent(stand_in(), false);
  result.sequence = std::move(sequence);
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

int64_t axis_of(Node::Along along, int64_t rank) {
  const std::optional<int64_t> axis = axis_within(along.axis, rank);
  ensure(axis.has_value(), "axis {} is out of range for rank {}", along.axis, rank);
  return *axis;
}

/// The position in input `index`, by default the last. With `extra` 1, it may be one past the end.
int64_t position_in(const std::vector<Held>& inputs, size_t index, int64_t extra) {
  const int64_t size = sequence_in(inputs[0]).size();
  const int64_t last = size - 1 + extra;
  const int64_t given = index < inputs.size() ? single<int64_t>(inputs[index], "a position") : last;
  ensure(given >= -size && given <= last, "position {} is out of range for {} elements", given,
         size);
  return given < 0 ? given + size : given;
}

/// Holds room for lists of this many tensors while they are worked on.
std::shared_ptr<const void> room_for(int64_t entries, Values& values) {
  return values.reserve(checked_size(DType::uint8, Dims{entries, Sequence::entry_bytes}));
}

/// With `added` put in at a position, or with none, with the element there taken out.
Held edited(const Sequence::Handle& old, int64_t position, const Tensor* added, Values& values) {
  Sequence::Handle result = Sequence::front(old, position);
  // A small view would keep all that it is a view of, and a loop may collect thousands.
  if (added != nullptr)
    result = std::make_shared<Sequence>(result, values.copy(*added, added->dtype()), values);
  for (int64_t k = position + (added != nullptr ? 0 : 1); k < old->size(); ++k)
    result = std::make_shared<Sequence>(result, old->at(k), values);
  return held(result);
}

/// A second input is the size of every part, or a list of their sizes. If the parts lose the axis,
/// it is how many are wanted.
Held split(Node::Along along, const std::vector<Held>& inputs, Values& values) {
  const Tensor& x = *inputs[0].tensor;
  const int64_t axis = along.axis = axis_of(along, x.rank());
  const int64_t length = x.dim(axis);
  const bool is_given = inputs.size() > 1;
  if (along.is_stacked) {
    const int64_t count = is_given ? single<int64_t>(inputs[1], "a length") : length;
    ensure(count >= 0 && count <= length, "cannot take {} steps of {}", count, length);
    return held(std::make_shared<Sequence>(x, along, count));
  }
  const bool is_list = is_given && inputs[1].tensor->rank() > 0;
  const int64_t each = is_given && !is_list ? single<int64_t>(inputs[1], "a size") : 1;
  ensure(each > 0, "cannot split into parts of size {}", each);
  const int64_t count =
      is_list ? inputs[1].tensor->size() : (length / each) + (length % each != 0 ? 1 : 0);
  room_for(count, values);  // Fails at once if they cannot all fit.
  const Shape sizes = is_list ? inputs[1].tensor->to_vector<int64_t>() : Shape{};
  Sequence::Handle result = std::make_shared<Sequence>();
  int64_t first = 0;
  for (int64_t k = 0; k < count; ++k) {
    const Tensor part = x.slice(axis, first, is_list ? sizes[k] : std::min(each, length - first));
    first += part.dim(axis);
    result = std::make_shared<Sequence>(result, part, values);
  }
  ensure(first == length, "the sizes add up to {}, but axis {} of {} is to be split", first, axis,
         x.shape());
  return held(result);
}

/// The node's type and shape are those of an element, for a sequence that has none. Zeros follow
/// the elements, up to the length of a second input.
Tensor join(const Node& node, const std::vector<Held>& inputs, Values& values) {
  const Sequence& sequence = sequence_in(inputs[0]);
  const bool is_empty = sequence.size() == 0;
  ensure(!is_empty || node.args.dtype,
         node.op_name.empty()
             ? "it ran no iteration, and the file does not declare the type of what it collects"
             : "an empty sequence cannot be joined");
  if (is_empty && !node.args.shape) return Tensor::empty(*node.args.dtype, {0});
  const DType dtype = is_empty ? *node.args.dtype : sequence.at(0).dtype();
  Shape shape = is_empty ? *node.args.shape : sequence.at(0).shape();
  const int64_t axis = axis_of(node.along, std::ssize(shape) + (node.along.is_stacked ? 1 : 0));
  const std::shared_ptr<const void> room = room_for(sequence.size(), values);
  std::vector<Tensor> parts;
  parts.reserve(sequence.size() + 1);
  for (int64_t k = 0; k < sequence.size(); ++k) {
    const Tensor element = sequence.at(node.along.is_reversed ? sequence.size() - 1 - k : k);
    ensure(element.rank() == std::ssize(shape), "elements of shapes {} and {} cannot be joined",
           shape, element.shape());
    parts.push_back(node.along.is_stacked ? with_axis(element, axis) : element);
  }
  if (node.along.is_stacked) {
    shape.insert(shape.begin() + axis,
                 inputs.size() > 1 ? inputs[1].tensor->dim(0) - sequence.size() : 0);
    parts.push_back(Tensor::zeros(dtype, {}).broadcast(shape));
  }
  return values.concatenate(parts, axis, dtype);
}

int64_t common_length(const std::vector<Held>& inputs) {
  const int64_t length = sequence_in(inputs[0]).size();
  for (const Held& input : inputs)
    ensure(sequence_in(input).size() == length, "its inputs have the lengths {} and {}", length,
           sequence_in(input).size());
  return length;
}

}  // namespace

Held empty_optional() { return Held::lent(stand_in(), false); }

bool is_empty_optional(const Held& held) {
  return held.tensor.get() == &stand_in() && !held.sequence;
}

Held apply_structural(const Node& node, const std::vector<Held>& inputs, Values& values) {
  switch (node.role) {
    case Role::loop_test:
      return Held::of(
          Tensor::scalar(single<bool>(inputs[0], "the condition") &&
                         (inputs.size() < 3 || single<int64_t>(inputs[1], "the count") <
                                                   single<int64_t>(inputs[2], "the trip count"))));
    case Role::loop_count:
      return Held::of(Tensor::scalar(single<int64_t>(inputs[0], "the count") + 1)
                          .reshape(inputs[0].tensor->shape()));
    case Role::optional_empty: return empty_optional();
    case Role::optional_test: return Held::of(Tensor::scalar(!is_empty_optional(inputs[0])));
    case Role::optional_get:
      ensure(!is_empty_optional(inputs[0]), "the optional is empty");
      return inputs[0];
    case Role::sequence_insert:
      return edited(inputs[0].sequence, position_in(inputs, 2, 1), inputs[1].tensor.get(), values);
    case Role::sequence_erase:
      return edited(inputs[0].sequence, position_in(inputs, 1, 0), nullptr, values);
    case Role::sequence_at: return Held::of(sequence_in(inputs[0]).at(position_in(inputs, 1, 0)));
    case Role::sequence_length: return Held::of(Tensor::scalar(common_length(inputs)));
    case Role::sequence_split: return split(node.along, inputs, values);
    case Role::sequence_join: return Held::of(join(node, inputs, values));
    default:
      Sequence::Handle made = std::make_shared<Sequence>();
      for (const Held& input : inputs)
        made = std::make_shared<Sequence>(made, *input.tensor, values);
      return held(made);
  }
}

}  // namespace opdock::detail
