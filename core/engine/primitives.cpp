// The builder's views and steps, with the checks that keep a factory inside its memory.
#include <algorithm>
#include <cstring>
#include <opdock/message.hpp>

#include "engine/builder.hpp"
#include "engine/weight.hpp"
#include "tensor/cast.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

View normalized(View view) {
  const bool empty = view.size() == 0;
  for (size_t axis = 0; axis < view.shape.size(); ++axis)
    if (empty || view.shape[axis] == 1) view.strides[axis] = 0;
  if (empty) view.offset = 0;
  return view;
}

View broadcast(View view, const Dims& shape) {
  if (view.shape == shape) return view;
  view.strides = broadcast_strides(view.shape, view.strides, shape);
  view.shape = shape;
  return normalized(std::move(view));
}

/// The same elements with each axis that only repeats them cut to size 1.
View without_repeats(View view) {
  for (size_t axis = 0; axis < view.shape.size(); ++axis)
    if (view.strides[axis] == 0) view.shape[axis] = std::min<int64_t>(view.shape[axis], 1);
  return view;
}

bool repeats(const View& view) { return without_repeats(view).shape != view.shape; }

/// A value may take far less memory than it has elements, if it is a view, or is made a tile at a
/// time. It still takes time, so the memory limit bounds it, though loosely.
void check_reach(int64_t bytes, int64_t most_bytes) {
  constexpr int64_t leeway = 256;
  if (bytes / leeway > most_bytes) check_memory(bytes, most_bytes);
}

/// Makes `inputs` the step's reads, each once, and returns their slots.
SlotList take_reads(Step& step, std::vector<View> inputs, const Dims& shape) {
  ensure(inputs.size() <= OD_MAX_OPERANDS, "a kernel has {} inputs, over the limit of {}",
         inputs.size(), int{OD_MAX_OPERANDS});
  SlotList slots;
  step.reads.reserve(inputs.size());
  for (View& input : inputs) {
    input = broadcast(std::move(input), shape);
    const auto found = std::find(step.reads.begin(), step.reads.end(), input);
    slots.push_back(static_cast<int>(found - step.reads.begin()));
    if (found == step.reads.end()) step.reads.push_back(std::move(input));
  }
  return slots;
}

void check_rows(const std::vector<View>& reads, const std::vector<View>& writes,
                int64_t whole_reads) {
  ensure(whole_reads >= 0 && whole_reads <= std::ssize(reads),
         "its task cannot take {} of {} reads whole", whole_reads, reads.size());
  for (const auto views : {std::span(writes), std::span(reads).subspan(whole_reads)})
    for (const View& view : views)
      ensure(!view.shape.empty() && view.shape[0] == writes[0].shape[0],
             "its task runs by rows, but shapes {} and {} share no axis 0", writes[0].shape,
             view.shape);
}

}  // namespace

View Builder::add_buffer(Buffer buffer, const Tensor& tensor) {
  buffer.extent = extent_of(tensor.dtype(), tensor.shape(), tensor.strides());
  buffer.data = static_cast<std::byte*>(tensor.data());
  work_.buffers.push_back(std::move(buffer));
  return normalized({static_cast<int>(work_.buffers.size()) - 1, 0, tensor.dtype(), tensor.shape(),
                     tensor.strides()});
}

View Builder::input(const Tensor& tensor) {
  Buffer buffer;
  buffer.kind = Buffer::Kind::input;
  buffer.index = static_cast<int>(interface_.inputs.size());
  const View view = add_buffer(std::move(buffer), tensor);
  interface_.inputs.push_back(
      {tensor.dtype(), tensor.shape(), tensor.strides(), work_.buffers.back().extent});
  return view;
}

View Builder::add_constant(const Tensor& tensor, bool is_given) {
  Buffer buffer;
  buffer.kind = Buffer::Kind::constant;
  buffer.owner = TensorAccess::owner(tensor);
  buffer.is_given = is_given;
  return add_buffer(std::move(buffer), tensor);
}

View Builder::constant(const Tensor& tensor) { return add_constant(tensor, true); }

View Builder::constant(Weight& weight) {
  Buffer& buffer = work_.buffers.emplace_back();
  buffer.kind = Buffer::Kind::constant;
  buffer.extent.high = size_of_shape(weight.shape) * size_of(weight.dtype);
  buffer.weight = &weight;
  return normalized({static_cast<int>(work_.buffers.size()) - 1, 0, weight.dtype, weight.shape,
                     row_major_strides(weight.shape)});
}

View Builder::constant(DType dtype, const Dims& shape, const void* elements) {
  const int64_t bytes = checked_size(dtype, shape) * size_of(dtype);
  check_memory(bytes, spare_bytes());
  copied_bytes_ += bytes;
  const Tensor copy = Tensor::empty(dtype, shape);
  if (bytes > 0) std::memcpy(copy.data(), elements, bytes);
  return add_constant(copy, false);
}

Tensor Builder::scratch(int64_t bytes) {
  ensure(bytes >= 0, "it asked for {} bytes of scratch", bytes);
  check_memory(bytes, spare_bytes());
  Tensor memory = Tensor::empty(DType::uint8, {bytes});
  factory_bytes_ += bytes;
  return memory;
}

/// With a model, the axes have its order in memory, so that data stay in the layout that their
/// producer chose. An axis on which its stride is 0 keeps its row-major place.
View Builder::allocate(DType dtype, const Dims& shape, const View* model) {
  Buffer buffer;
  buffer.extent.high = checked_size(dtype, shape) * size_of(dtype);
  check_reach(buffer.extent.high, options_.most_bytes);
  Dims strides = row_major_strides(shape);
  if (model != nullptr && !is_row_major(model->shape, model->strides)) {
    Dims moving = memory_order(model->strides);
    erase_if(moving, [&](int64_t axis) { return model->strides[axis] == 0; });
    int64_t stride = 1;
    for (size_t place = shape.size(), next = moving.size(); place-- > 0;) {
      const size_t axis = model->strides[place] == 0 ? place : moving[--next];
      strides[axis] = std::exchange(stride, stride * shape[axis]);
    }
  }
  work_.buffers.push_back(std::move(buffer));
  return normalized(
      {static_cast<int>(work_.buffers.size()) - 1, 0, dtype, shape, std::move(strides)});
}

View Builder::view(const View& value, int64_t offset, DType dtype, Dims shape, Dims strides) const {
  const int64_t size = checked_size(dtype, shape);
  View view = normalized({value.buffer, 0, dtype, std::move(shape), std::move(strides)});
  check_reach(view.bytes(), std::max(options_.most_bytes, value.bytes()));
  if (size == 0) return view;
  const Buffer& buffer = work_.buffers[value.buffer];
  const Extent reach = extent_of(dtype, view.shape, view.strides);
  const int64_t room = buffer.extent.high - buffer.extent.low;
  const bool near = offset <= room && offset >= -room;
  if (near) view.offset = value.offset + offset * size_of(dtype);
  ensure(near && view.offset + reach.low >= buffer.extent.low &&
             view.offset + reach.high <= buffer.extent.high,
         "a view of shape {} with strides {} at offset {} lies outside its tensor", view.shape,
         view.strides, offset);
  ensure((dtype != DType::boolean || value.dtype == dtype) && view.offset % size_of(dtype) == 0 &&
             reinterpret_cast<intptr_t>(buffer.data) % size_of(dtype) == 0,
         "this {} cannot be viewed as {}", value.dtype, dtype);
  return view;
}

View Builder::reshape(const View& value, const Dims& shape) {
  ensure(checked_size(value.dtype, shape) == value.size(), "cannot reshape {} to {}", value.shape,
         shape);
  auto strides = reshaped_strides(value.shape, value.strides, shape);
  const View source = strides ? value : convert(value, value.dtype, true);
  if (!strides && repeats(value)) note_making(0, source, {value});
  return normalized({source.buffer, source.offset, source.dtype, shape,
                     strides ? *std::move(strides) : row_major_strides(shape)});
}

View Builder::convert(const View& value, DType dtype, bool dense) {
  if (dtype == value.dtype && (!dense || is_row_major(value.shape, value.strides))) return value;
  const View source = dense ? value : without_repeats(value);
  const View result = allocate(dtype, source.shape, dense ? nullptr : &source);
  copy(result, source);
  return broadcast(result, value.shape);
}

View Builder::pad(const View& value, const Shape& widths) {
  if (std::all_of(widths.begin(), widths.end(), [](int64_t width) { return width == 0; }))
    return value;
  Dims shape = value.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    for (const int64_t width : {widths[2 * axis], widths[2 * axis + 1]})
      ensure(width >= 0 && !__builtin_add_overflow(shape[axis], width, &shape[axis]),
             "cannot pad {} by {}", value.shape, widths);
  const View whole = allocate(value.dtype, shape, &value);
  const View zero = constant(Tensor::zeros(value.dtype, {}));
  // Each axis in turn has its two margins cleared and cut off, until the inside is left.
  View inside = whole;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto part = [&](int64_t first, int64_t count) {
      View cut = inside;
      cut.offset += first * inside.strides[axis] * size_of(value.dtype);
      cut.shape[axis] = count;
      return normalized(std::move(cut));
    };
    copy(part(0, widths[2 * axis]), zero);
    copy(part(widths[2 * axis] + value.shape[axis], widths[2 * axis + 1]), zero);
    inside = part(widths[2 * axis], value.shape[axis]);
  }
  copy(inside, value);
  work_.buffers[whole.buffer].padding = std::make_shared<Padding>(Padding{whole, value, widths});
  return whole;
}

std::pair<View, Shape> Builder::unpad(const View& value) const {
  const Buffer& buffer = work_.buffers[value.buffer];
  std::pair<View, Shape> unchanged{value, Shape(2 * value.shape.size())};
  if (!buffer.padding || value.dtype != buffer.padding->whole.dtype || !covers(value, buffer) ||
      buffer.padding->inside.size() == 0)
    return unchanged;
  // The value may be a permutation of what was padded; equal strides tell which axis is which.
  const auto& [whole, inside, widths] = *buffer.padding;
  View result{inside.buffer, inside.offset, inside.dtype, value.shape, value.strides};
  Shape moved = unchanged.second;
  for (size_t axis = 0; axis < value.shape.size(); ++axis) {
    if (value.shape[axis] == 1) continue;
    const auto found = std::find(whole.strides.begin(), whole.strides.end(), value.strides[axis]);
    const auto original = found - whole.strides.begin();
    if (found == whole.strides.end() || whole.shape[original] != value.shape[axis])
      return unchanged;
    result.shape[axis] = inside.shape[original];
    result.strides[axis] = inside.strides[original];
    std::copy_n(widths.begin() + 2 * original, 2, moved.begin() + 2 * static_cast<int64_t>(axis));
  }
  return {std::move(result), std::move(moved)};
}

/// An op may write what it allocated. One that updates its inputs may write what its caller may.
void Builder::check_write(int index) {
  const Buffer& buffer = work_.buffers[index];
  for (auto open = calls_.rbegin(); open != calls_.rend(); ++open) {
    if (buffer.kind == Buffer::Kind::temporary && static_cast<size_t>(index) >= open->first_buffer)
      return;
    ensure(open->origin->op->op->has(OD_UPDATES_INPUTS),
           "it writes to a tensor that it did not allocate");
  }
  ensure(buffer.kind == Buffer::Kind::input && !options_.is_plan,
         "it updates its inputs, which must not be constants or belong to a graph");
  interface_.inputs[buffer.index].is_updated = true;
}

void Builder::emit(Step step) {
  for (const View& write : step.writes) {
    ensure(!repeats(write) || write.size() == 0,
           "cannot write to shape {} with strides {}, which repeat elements", write.shape,
           write.strides);
    Buffer& written = work_.buffers[write.buffer];
    written.padding = nullptr;
    written.making = nullptr;
    if (std::exchange(written.is_source, false))
      for (Buffer& buffer : work_.buffers) buffer.making = nullptr;
    if (!calls_.empty()) check_write(write.buffer);
  }
  if (std::all_of(step.writes.begin(), step.writes.end(), [](auto& v) { return v.size() == 0; }))
    return;
  if (!calls_.empty()) step.origins = {calls_.back().origin};
  work_.steps.push_back(std::move(step));
}

void Builder::note_draw(Kernel& kernel, int64_t count) {
  if ((kernel.flags & OD_DRAWS) == 0) return;
  kernel.draw = static_cast<int>(interface_.draws.size());
  interface_.draws.push_back(count);
}

void Builder::copy(const View& to, const View& from) {
  if (to == from) return;
  if (to.buffer == from.buffer && to.size() > 0) {
    const View apart = allocate(from.dtype, from.shape);
    copy(apart, from);
    return copy(to, apart);
  }
  Step step(Step::Kind::map, work_.memory);
  step.results = take_reads(step, {from}, to.shape);
  step.writes = {to};
  if (to.dtype != from.dtype) {
    auto cast = std::make_shared<Kernel>();
    cast->map.map = cast_function(from.dtype, to.dtype, options_.target.isa);
    step.chain = {{std::move(cast), {0}, to.dtype}};
    step.results = {1};
  }
  emit(std::move(step));
}

View Builder::map(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype,
                  const Dims& shape) {
  ensure(kernel->map.map != nullptr, "its map kernel has no function");
  note_draw(*kernel, checked_size(dtype, shape));
  Step step(Step::Kind::map, work_.memory);
  SlotList sources = take_reads(step, std::move(inputs), shape);
  const bool positional = (kernel->flags & OD_POSITIONAL) != 0;
  // The result takes the layout of the first read that is not broadcast.
  const auto model = std::ranges::find_if_not(step.reads, repeats);
  View result = allocate(dtype, shape, positional || model == step.reads.end() ? nullptr : &*model);
  step.writes = {result};
  std::vector<View> shown;
  if ((kernel->flags & OD_FORMULA) == OD_DEQUANTISED)
    for (const int source : sources) shown.push_back(step.reads[source]);
  step.chain = {{std::move(kernel), std::move(sources), dtype}};
  step.results = {static_cast<int>(step.reads.size())};
  emit(std::move(step));
  if (!shown.empty()) note_making(OD_DEQUANTISED, result, std::move(shown));
  return result;
}

View Builder::fold(std::shared_ptr<Kernel> kernel, std::vector<View> inputs, DType dtype,
                   uint32_t axes) {
  const od_fold& parts = kernel->fold;
  constexpr int64_t most_accumulator_bytes = 1 << 20;
  ensure(parts.rows && parts.columns && parts.merge && parts.finish && !inputs.empty() &&
             parts.accumulator_bytes > 0 && parts.accumulator_bytes <= most_accumulator_bytes,
         "its fold kernel lacks a function, an input or an accumulator size");
  Shape shape;
  for (const View& input : inputs) {
    if (input.shape.size() > shape.size())
      shape.insert(shape.begin(), input.shape.size() - shape.size(), 1);
    std::transform(std::reverse_iterator(input.shape.end()),
                   std::reverse_iterator(input.shape.begin()), shape.rbegin(), shape.rbegin(),
                   [](int64_t size, int64_t so_far) { return size == 1 ? so_far : size; });
  }
  checked_size(dtype, shape);
  Step step(Step::Kind::fold, work_.memory);
  step.results = take_reads(step, std::move(inputs), shape);
  for (const View& read : step.reads) step.guides.push_back(read.strides);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if ((axes >> axis & 1) != 0) shape[axis] = 1;
  View result = allocate(dtype, shape);
  step.writes = {result};
  step.kernel = std::move(kernel);
  step.axes = axes;
  emit(std::move(step));
  return result;
}

void Builder::task(std::shared_ptr<Kernel> kernel, const std::vector<View>& reads,
                   const std::vector<View>& writes) {
  ensure(kernel->task.run != nullptr && !writes.empty(),
         "its task has no function, or writes nothing");
  if (kernel->task.run_rows != nullptr) check_rows(reads, writes, kernel->task.whole_reads);
  note_draw(*kernel, writes[0].size());
  Step step(Step::Kind::task, work_.memory);
  step.reads.assign(reads.begin(), reads.end());
  step.writes.assign(writes.begin(), writes.end());
  step.kernel = std::move(kernel);
  emit(std::move(step));
}

}  // namespace opdock::detail
