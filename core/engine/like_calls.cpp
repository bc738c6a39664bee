#include "engine/like_calls.hpp"

#include "engine/same_args.hpp"

namespace opdock::detail {
namespace {

// So that finding a like call takes little time, whatever the model.
constexpr size_t most_inputs = 16;
constexpr size_t most_for_each_hash = 8;

size_t hash_of(const LikeCalls::Call& call) {
  auto hash = reinterpret_cast<size_t>(&call.op);
  const auto mix = [&](DimsView numbers) {
    for (const int64_t number : numbers) hash = (hash * 1000003) + static_cast<size_t>(number);
  };
  mix(call.args.iargs);
  for (const View& input : call.inputs) mix(input.shape);
  return hash;
}

uintptr_t misalignment_of(const Buffer& buffer) {
  return reinterpret_cast<uintptr_t>(buffer.data) % sizeof(double);
}

/// Their reads are compared as inputs.
bool are_alike(const Making* a, const Making* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->formula == b->formula && a->reads.size() == b->reads.size() &&
         a->result.dtype == b->result.dtype && a->result.strides == b->result.strides;
}

/// Makes copies of origins and kernels that name another node.
class Renamer {
 public:
  explicit Renamer(const std::string& node) : node_(node) {}

  void operator()(std::shared_ptr<const Origin>& origin) {
    if (!origin) return;
    if (const auto known = std::ranges::find(copies_, origin.get(), &Copy::first);
        known != copies_.end()) {
      origin = known->second;
      return;
    }
    const auto copy = std::make_shared<Origin>(*origin);
    if (!copy->caller) copy->node = node_;
    (*this)(copy->caller);
    copies_.emplace_back(origin.get(), copy);
    origin = copy;
  }

  void operator()(std::shared_ptr<const Kernel>& kernel) {
    if (!kernel || !kernel->origin) return;
    const Kernel& old = *kernel;
    const auto copy =
        std::make_shared<Kernel>(old.origin, own_state(old.state.get(), nullptr), kernel, old.flags,
                                 old.cost, old.draw, old.map, old.fold, old.task);
    (*this)(copy->origin);
    kernel = copy;
  }

 private:
  using Copy = std::pair<const Origin*, std::shared_ptr<const Origin>>;

  const std::string& node_;
  Few<Copy, 4> copies_;
};

}  // namespace

LikeCalls::Seen LikeCalls::seen_by(const Call& call) const {
  Seen seen;
  for (const View& input : call.inputs) seen.push_back(&input);
  for (size_t i = 0; i < seen.size() && seen.size() <= most_inputs; ++i)
    if (const Making* making = work_.buffers[seen[i]->buffer].making.get())
      for (const View& read : making->reads) seen.push_back(&read);
  return seen;
}

bool LikeCalls::is_like(const Noted& noted, const Call& call, const Seen& seen) const {
  if (noted.op != &call.op || noted.inputs.size() != seen.size()) return false;
  for (size_t i = 0; i < seen.size(); ++i) {
    const auto& [earlier, extent, misalignment, is_constant, elements, making] = noted.inputs[i];
    const View& view = *seen[i];
    const Buffer& buffer = work_.buffers[view.buffer];
    if (view.dtype != earlier.dtype || view.offset != earlier.offset ||
        view.shape != earlier.shape || view.strides != earlier.strides ||
        buffer.extent.low != extent.low || buffer.extent.high != extent.high || buffer.padding ||
        (buffer.kind == Buffer::Kind::constant) != is_constant ||
        !are_alike(buffer.making.get(), making.get()) || misalignment_of(buffer) != misalignment ||
        (elements && elements != small_elements_of(buffer)))
      return false;
    for (size_t k = 0; k < i; ++k)
      if ((seen[k]->buffer == view.buffer) != (noted.inputs[k].view.buffer == earlier.buffer))
        return false;
  }
  return *noted.types == call.types &&
         same_args<TensorAttributes::are_fixed>(*noted.args, call.args);
}

std::optional<std::vector<Output>> LikeCalls::repeat(const Call& call, const std::string& node) {
  const auto bucket = by_hash_.find(hash_of(call));
  if (bucket == by_hash_.end()) return {};
  const Seen seen = seen_by(call);
  const auto noted = std::ranges::find_if(
      bucket->second, [&](const Noted& one) { return is_like(one, call, seen); });
  if (noted == bucket->second.end()) return {};

  const int shift = static_cast<int>(work_.buffers.size()) - noted->first_buffer;
  const auto move_over = [&](View& view) {
    const auto is_its_input = [&](const Input& input) { return input.view.buffer == view.buffer; };
    view.buffer =
        view.buffer >= noted->first_buffer
            ? view.buffer + shift
            : seen[std::ranges::find_if(noted->inputs, is_its_input) - noted->inputs.begin()]
                  ->buffer;
  };
  work_.buffers.insert(work_.buffers.end(), noted->buffers.begin(), noted->buffers.end());
  for (Buffer& buffer : std::span(work_.buffers).last(noted->buffers.size())) {
    if (!buffer.making) continue;
    const auto making = std::make_shared<Making>(*buffer.making);
    move_over(making->result);
    for (View& read : making->reads) {
      move_over(read);
      work_.buffers[read.buffer].is_source = true;
    }
    buffer.making = making;
  }
  Renamer rename(node);
  for (const Step& earlier : noted->steps) {
    Step& step = work_.steps.emplace_back(earlier, work_.memory);
    std::ranges::for_each(step.reads, move_over);
    std::ranges::for_each(step.writes, move_over);
    for (auto& origin : step.origins) rename(origin);
    for (Instruction& instruction : step.chain) rename(instruction.kernel);
    rename(step.kernel);
  }
  std::vector<Output> results = noted->results;
  for (Output& result : results) move_over(result.view);
  return results;
}

void LikeCalls::note(const Call& call, size_t first_step, size_t first_buffer,
                     const std::vector<int>& read, const std::vector<Output>& results) {
  // Padding refers to further buffers, and draws and cuts belong to their own call.
  const auto is_padded = [&](const View* view) {
    return work_.buffers[view->buffer].padding != nullptr;
  };
  const auto is_special = [&](const Output& result) {
    return result.cut || is_padded(&result.view);
  };
  const auto draws = [](const Step& step) { return (step.flags() & OD_DRAWS) != 0; };
  const auto steps = work_.steps.begin() + static_cast<int64_t>(first_step);
  const Seen seen = seen_by(call);
  if (seen.size() > most_inputs || std::ranges::any_of(seen, is_padded) ||
      std::ranges::any_of(results, is_special) || std::any_of(steps, work_.steps.end(), draws))
    return;
  std::vector<Input> inputs;
  inputs.reserve(seen.size());
  for (const View* view : seen) {
    const Buffer& buffer = work_.buffers[view->buffer];
    inputs.push_back({*view,
                      buffer.extent,
                      misalignment_of(buffer),
                      buffer.kind == Buffer::Kind::constant,
                      {},
                      buffer.making});
    if (std::ranges::count(read, view->buffer) == 0) continue;
    inputs.back().elements = small_elements_of(buffer);
    if (!inputs.back().elements) return;
  }
  std::vector<Noted>& bucket = by_hash_[hash_of(call)];
  if (bucket.size() == most_for_each_hash) return;
  Noted& noted = bucket.emplace_back(
      Noted{&call.op,
            &call.args,
            &call.types,
            std::move(inputs),
            static_cast<int>(first_buffer),
            {work_.buffers.begin() + static_cast<int64_t>(first_buffer), work_.buffers.end()},
            {},
            results});
  noted.steps.reserve(work_.steps.end() - steps);
  for (const Step& step : std::span(steps, work_.steps.end()))
    noted.steps.emplace_back(step, work_.memory);
  for (Buffer& buffer : noted.buffers) buffer.padding = nullptr;
}

}  // namespace opdock::detail
