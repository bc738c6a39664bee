// Registering ONNX's ops, and reading their operands.
//
// One op serves every version of its type. It takes an argument both as the attribute that it once
// was and as the input that it became, and asks for the opset only where the meaning changed. A
// call with no opset gets the latest meaning.
#pragma once

#include <opdock/onnx_types.hpp>

#include "common/operands/expect.hpp"
#include "common/operands/integer_inputs.hpp"
#include "common/operands/onnx_versions.hpp"
#include "common/operands/views.hpp"

namespace opdock::onnx {

using common::read_integer;
using common::read_list;
using common::read_shape;

/// The limits on an op's opset and number of inputs, against which every call is checked.
struct Signature {
  OPDOCK_PREPARING Signature(std::string_view type, std::string_view inputs)
      : last_opset(last_opset_of(type)),
        most_inputs(inputs.ends_with("...") ? std::numeric_limits<int>::max()
                    : inputs.empty()        ? 0
                                            : 1 + std::ranges::count(inputs, ',')) {}

  OPDOCK_PREPARING void check(const Call& call) const {
    require(call.opset() <= last_opset,
            "the model asks for opset {}, but this op may have changed since {}, the last that it "
            "knows",
            call.opset(), last_opset);
    require(call.input_count() <= most_inputs, "takes at most {} inputs, but got {}", most_inputs,
            call.input_count());
  }

  int64_t last_opset, most_inputs;
};

OPDOCK_PREPARING inline OpSpec& describe(OpSpec& op, std::string_view inputs, const char* doc) {
  if (inputs.find('?') != std::string_view::npos) op.optional_inputs();
  return op.doc(std::string("(").append(inputs).append("):")).doc(doc);
}

/// Registers onnx.TYPE. `inputs` names them: "x, w, bias?" or "x...".
template <class Make>
OPDOCK_PREPARING OpSpec& add(Ops& ops, const char* type, const char* inputs, Make make,
                             const char* doc) {
  const auto checked = [signature = Signature(type, inputs), make](const Call& call) {
    signature.check(call);
    return make(call);
  };
  return describe(ops.op(std::string("onnx.") + type, checked), inputs, doc);
}

/// Whether the model asks for an opset earlier than this one.
inline bool is_before(const Call& call, int64_t opset) {
  return call.opset() > 0 && call.opset() < opset;
}

/// Whether the call wants this output, counted from 0.
inline bool wants(const Call& call, int64_t output) {
  return call.output_count() == 0 || call.output_count() > output;
}

OPDOCK_PREPARING inline int64_t integer(const Call& call, const char* name) {
  return call.attribute<int64_t>(name);
}

OPDOCK_PREPARING inline int64_t integer_or(const Call& call, const char* name, int64_t fallback) {
  return call.has_attribute(name) ? integer(call, name) : fallback;
}

inline bool flag(const Call& call, const char* name) { return integer(call, name) != 0; }

inline double real(const Call& call, const char* name) { return call.attribute<double>(name); }

/// The place of a word among those that `role` may be.
OPDOCK_PREPARING inline int64_t place_among(std::initializer_list<std::string_view> words,
                                            const std::string& word, const char* role) {
  const auto* found = std::ranges::find(words, word);
  if (found != words.end()) return found - words.begin();
  std::string all;
  for (const std::string_view each : words) all.append(all.empty() ? "" : ", ").append(each);
  fail("{} must be one of {}, but is '{}'", role, all, word);
}

/// The same for a string attribute.
OPDOCK_PREPARING inline int64_t choice(const Call& call, const char* name,
                                       std::initializer_list<std::string_view> words) {
  return place_among(words, call.attribute<std::string>(name), name);
}

/// The type whose number is an attribute. If that is left out or 0, it is `fallback`.
OPDOCK_PREPARING inline DType named_type(const Call& call, const char* name, DType fallback = {}) {
  const int64_t number = integer_or(call, name, 0);
  const DType type = number == 0 ? fallback : onnx_type(number);
  require(is_valid(type), "attribute '{}' names the type {} ({}), which is not supported", name,
          unsupported_onnx_type(number), number);
  return type;
}

/// A list that is an input, or else an optional attribute.
OPDOCK_PREPARING inline std::optional<Shape> given_list(const Call& call, int64_t input,
                                                        const char* name) {
  if (const std::optional<Value> list = call.optional_input(input)) return read_list(*list, name);
  return call.has_attribute(name) ? std::optional(call.attribute<Shape>(name)) : std::nullopt;
}

OPDOCK_PREPARING inline Shape required_list(const Call& call, int64_t input, const char* name) {
  const std::optional<Shape> list = given_list(call, input, name);
  require(list.has_value(), "needs {}, as an attribute or as input {}", name, input);
  return *list;
}

/// An optional input. Exporters also leave one out by giving an empty tensor.
OPDOCK_PREPARING inline std::optional<Value> filled_input(const Call& call, int64_t index) {
  const std::optional<Value> input = call.optional_input(index);
  return input && input->size() > 0 ? input : std::nullopt;
}

/// An input that must have the type of an earlier one, as ONNX converts nothing by itself.
OPDOCK_PREPARING inline Value input_like(const Call& call, int64_t index, int64_t model = 0) {
  const Value input = call.input(index);
  require(input.dtype() == call.input(model).dtype(),
          "inputs {} and {} must have one type, but have {} and {}", model, index,
          call.input(model).dtype(), input.dtype());
  return input;
}

/// A float as it is, and any other type as float64.
OPDOCK_PREPARING inline Value as_float(const Value& x) {
  return is_float(x.dtype()) ? x : x.as(DType::float64);
}

/// x reduced by a standard op over some axes, which stay with size 1.
OPDOCK_PREPARING inline Value reduced(const char* callee, const Value& x, const Shape& axes) {
  return Call(x.call()).invoke(callee, x, {.axes = axes, .keep_dims = true});
}

/// A number in the type of another value, repeated over a shape.
OPDOCK_PREPARING inline Value number_like(const Value& model, double number,
                                          const Shape& shape = {}) {
  return Call(model.call()).constant(number).as(model.dtype()).broadcast(shape);
}

/// The numbers from `first` to below `last`.
OPDOCK_PREPARING inline Shape counting(int64_t first, int64_t last) {
  Shape numbers;
  while (first < last) numbers.push_back(first++);
  return numbers;
}

/// Axes counted from the start, in their given order. None may repeat.
OPDOCK_PREPARING inline Shape distinct_axes(const Shape& given, int64_t rank) {
  require(rank <= OD_MAX_RANK, "rank {} is over the limit of {}", rank, int{OD_MAX_RANK});
  Shape axes;
  for (const int64_t axis : given) {
    require(std::ranges::count(axes, normalize_axis(axis, rank)) == 0, "axes {} repeat one", given);
    axes.push_back(normalize_axis(axis, rank));
  }
  return axes;
}

/// A view of x whose axes, when it is broadcast to `rank`, begin at `axis`.
OPDOCK_PREPARING inline Value placed_at(const Value& x, int64_t axis, int64_t rank) {
  require(axis >= 0 && axis + x.rank() <= rank, "shape {} does not fit rank {} from axis {}",
          x.shape(), rank, axis);
  return x.reshape(joined(x.shape(), Shape(rank - axis - x.rank(), 1)));
}

/// 0, 1, 2, ... along one axis of `rank`.
OPDOCK_PREPARING inline Value positions(const Call& call, int64_t count, int64_t axis = 0,
                                        int64_t rank = 1) {
  return placed_at(generate<int64_t()>(call, common::Progression{}, {count}), axis, rank);
}

}  // namespace opdock::onnx
