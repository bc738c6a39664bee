// Inputs that hold sizes, axes and indices.
#pragma once

#include <opdock/plugin.hpp>
#include <span>

#include "common/kernels/block_reader.hpp"
#include "common/operands/results.hpp"

namespace opdock::common {

/// The most outputs that an op gives, and so the longest list of sizes or axes that one takes.
inline constexpr int64_t max_parts = 65536;

/// Files often give an empty list the wrong type, so that passes too.
OPDOCK_PREPARING inline void require_integers(const Value& value, const char* what) {
  require(is_integer(value.dtype()) || value.size() == 0, "{} must be integers, but got {}", what,
          value.dtype());
}

OPDOCK_PREPARING inline void require_part_count(int64_t count) {
  require(count >= 0 && count <= max_parts, "the number of parts must be from 0 to {}, but is {}",
          max_parts, count);
}

/// `Value::read` for an input of any length: the elements stay in the host's memory.
template <class T>
std::span<const T> elements(const Value& input) {
  od_call* call = input.call();
  const void* first = call->read(call, input.handle(), static_cast<int32_t>(dtype_of<T>()));
  require(first != nullptr, "an input cannot be read");  // The host reports its own cause.
  return {static_cast<const T*>(first), static_cast<size_t>(input.size())};
}

/// `Call::constant` for a vector that lies in a factory's scratch.
template <class T>
Value constant_vector(const Call& call, std::span<T> values) {
  const int64_t size = std::ssize(values);
  od_call* host = call.handle();
  return {host,
          host->constant(host, static_cast<int32_t>(dtype_of<T>()), {&size, 1}, values.data())};
}

/// Calls `visit` with each element of an input of any length, converted to int64.
template <class Visit>
void for_each_as_integer(const Value& input, const Visit& visit) {
  const DType dtype = compute_type(input.dtype());
  const void* first = input.call()->read(input.call(), input.handle(), static_cast<int32_t>(dtype));
  require(first != nullptr, "an input cannot be read");  // The host reports its own cause.
  BlockReader<int64_t>(dtype).for_each(static_cast<const std::byte*>(first), input.size(),
                                       [&](int64_t /*position*/, int64_t value) { visit(value); });
}

/// The same for an input that must hold integers.
template <class Visit>
void for_each_integer(const Value& input, const char* what, const Visit& visit) {
  require_integers(input, what);
  for_each_as_integer(input, [&](int64_t value) {
    require(value >= 0 || input.dtype() != DType::uint64, "{} must be below 2^63", what);
    visit(value);
  });
}

/// The elements of an input that lists sizes or axes.
OPDOCK_PREPARING inline Shape read_list(const Value& input, const char* what) {
  require(input.size() <= max_parts, "{} may hold {} values, but got shape {}", what, max_parts,
          input.shape());
  Shape list;
  for_each_integer(input, what, [&](int64_t value) { list.push_back(value); });
  return list;
}

OPDOCK_PREPARING inline int64_t read_integer(const Value& input, const char* what) {
  require(input.size() == 1, "{} must be a single value, but got shape {}", what, input.shape());
  return read_list(input, what).front();
}

OPDOCK_PREPARING inline Shape read_shape(const Value& input) {
  Shape shape = read_list(input, "the sizes of a shape");
  for (const int64_t size : shape) require(size >= 0, "shape {} has a negative size", shape);
  return shape;
}

/// Input `index` if there is one, else the integer arguments.
OPDOCK_PREPARING inline Shape input_or_iargs(const Call& call, int64_t index, const char* what) {
  return index < call.input_count() ? read_list(call.input(index), what) : call.iargs();
}

/// The integer argument at `position` if there is one, else input `index`.
OPDOCK_PREPARING inline int64_t iarg_or_input(const Call& call, int64_t position, int64_t index,
                                              const char* what) {
  if (position < std::ssize(call.iargs())) return call.iarg(position);
  require(index < call.input_count(), "needs {}, as integer argument {} or as input {}", what,
          position, index);
  return read_integer(call.input(index), what);
}

/// The type whose code is an integer argument, or else the first type argument, or `fallback`. The
/// type that the call asks for comes before them all.
OPDOCK_PREPARING inline DType coded_type(const Call& call, int64_t position, DType fallback = {}) {
  const int64_t code = call.iarg(position, static_cast<int64_t>(call.darg(0, fallback)));
  const DType type = call.dtype(DType(convert<int32_t>(static_cast<double>(code))));
  require(is_valid(type), "needs the code of a type, but got {}", code);
  return type;
}

/// The integers start, start + step, ..., for `generate`.
struct Progression {
  int64_t start = 0, step = 1;

  void block(Stretch stretch, int64_t* out) const {
    // Unsigned, since position * step may overflow although every term fits.
    const auto stride = static_cast<uint64_t>(step);
    uint64_t term = start + (stretch.first * stride);
    for (int64_t i = 0; i < stretch.size; ++i, term += stride) out[i] = static_cast<int64_t>(term);
  }
};

}  // namespace opdock::common
