#include "engine/provenance.hpp"

#include <algorithm>

namespace opdock::detail {
namespace {

/// It also bounds how deep the steps behind a constant can be.
constexpr size_t longest_text = 8 << 10;

/// A constant is identified by its elements up to `tiny_bytes`, or up to `small_bytes` if a factory
/// made it.
constexpr int64_t tiny_bytes = 256;
constexpr int64_t small_bytes = 4 << 10;

/// Each part begins with its kind, and each list with its length, so texts parse in one way only.
enum class Part : char { elements, address, computed, step, kernel, numbers };

template <class... T>
void put(std::string& text, const T&... numbers) {
  std::array<char, (sizeof(T) + ...)> bytes;
  char* next = bytes.data();
  ((next = std::copy_n(reinterpret_cast<const char*>(&numbers), sizeof(T), next)), ...);
  text.append(bytes.data(), bytes.size());
}

template <class T>
void put_list(std::string& text, const T* first, size_t count) {
  put(text, static_cast<uint32_t>(count));
  if (count > 0) text.append(reinterpret_cast<const char*>(first), count * sizeof(T));
}

template <class List>
void put_list(std::string& text, const List& list) {
  put_list(text, list.data(), list.size());
}

}  // namespace

bool Provenance::add_kernel(const Kernel& kernel) {
  const auto* state = static_cast<const char*>(kernel.state.get());
  if (state != nullptr && (kernel.flags & OD_PLAIN_STATE) == 0) return false;
  put(text, Part::kernel, kernel.flags, kernel.map.map, kernel.task.run, kernel.fold.rows);
  if (kernel.fold.rows != nullptr)
    put(text, kernel.fold.columns, kernel.fold.merge, kernel.fold.finish);
  put_list(text, state, state != nullptr ? kernel.flags >> 16 : 0);
  return true;
}

void Provenance::add_numbers(std::initializer_list<int64_t> numbers) {
  put(text, Part::numbers);
  put_list(text, numbers.begin(), numbers.size());
}

bool Provenance::add_source(const Buffer& constant) {
  const auto [low, high] = constant.extent;
  if (constant.weight != nullptr) {
    put(text, Part::address, reinterpret_cast<uintptr_t>(constant.weight));
  } else if (high - low <= (constant.is_given ? tiny_bytes : small_bytes)) {
    put(text, Part::elements, low);
    put_list(text, constant.data + low, high - low);
  } else if (constant.is_given) {
    put(text, Part::address, constant.data);
    sources.push_back(constant.owner);
  } else {
    return false;
  }
  return text.size() <= longest_text;
}

bool Provenance::add_computed(const Provenance& other, int64_t write) {
  text.reserve(text.size() + other.text.size() + 16);
  put(text, Part::computed, write);
  put_list(text, other.text);
  sources.insert(sources.end(), other.sources.begin(), other.sources.end());
  return text.size() <= longest_text;
}

bool Provenance::add_step(const Step& step, const std::vector<Buffer>& buffers) {
  text.reserve(text.size() + 512);
  put(text, Part::step, step.kind, step.axes, step.kernel != nullptr,
      static_cast<uint32_t>(step.chain.size()), static_cast<uint32_t>(step.reads.size()),
      static_cast<uint32_t>(step.writes.size()));
  for (const auto* views : {&step.reads, &step.writes})
    for (const View& view : *views) {
      put(text, view.offset, view.dtype);
      put_list(text, view.shape);
      put_list(text, view.strides);
    }
  for (const View& write : step.writes) put(text, buffers[write.buffer].extent.high);
  put_list(text, step.results);
  for (const Instruction& instruction : step.chain) {
    if (!add_kernel(*instruction.kernel)) return false;
    put_list(text, instruction.sources);
  }
  return (!step.kernel || add_kernel(*step.kernel)) && text.size() <= longest_text;
}

}  // namespace opdock::detail
