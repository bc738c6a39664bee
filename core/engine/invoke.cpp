// How a factory reads its attributes, and calls other ops.
#include <algorithm>
#include <opdock/message.hpp>
#include <span>

#include "engine/host_call.hpp"
#include "registry/attributes.hpp"
#include "registry/boundary.hpp"

namespace opdock::detail {
namespace {

Shape list_of(od_ints ints) {
  ensure(ints.count >= 0, "a list of arguments has {} entries", ints.count);
  return {ints.data, ints.data + ints.count};
}

/// Sets `args`, which is the request's, and the request's views.
void read_arguments(const od_arguments& given, Args& args, Request& request) {
  if (given.scalar != nullptr) request.scalar = HostValue::of(given.scalar).view;
  ensure(!request.scalar || request.scalar->shape.empty(), "a scalar must have rank 0");
  args.params.assign(given.params, given.params + given.param_count);
  args.iargs = list_of(given.iargs);
  for (const int64_t flag : list_of(given.bargs)) args.bargs.push_back(flag != 0);
  for (const int64_t code : list_of(given.dargs)) args.dargs.push_back(static_cast<DType>(code));
  args.axes = list_of(given.axes);
  if (given.shape != nullptr) args.shape = list_of(*given.shape);
  if (given.dtype != 0) args.dtype = static_cast<DType>(given.dtype);
  args.keep_dims = given.keep_dims != 0;
  args.all_distances = given.all_distances != 0;
  args.outputs = given.output_count;
  args.opset = given.opset;
  for (const od_attribute& attribute : std::span(given.attributes, given.attribute_count)) {
    Attribute value = attribute_from(attribute);
    ensure(args.attributes.emplace(attribute.name, std::move(value)).second,
           "it gives attribute '{}' twice", std::string_view(attribute.name));
    if (attribute.type == OD_ATTRIBUTE_TENSOR)
      request.tensors.emplace(attribute.name,
                              HostValue::of(static_cast<const od_value*>(attribute.data)).view);
  }
}

std::string_view name_of(const char* name) {
  ensure(name != nullptr, "it passed a null name");
  return name;
}

}  // namespace

const od_attribute* HostCall::lend_attribute(const char* label, AttributeType type) {
  const std::optional<Attribute> found = arguments_->find(name_of(label));
  ensure(found.has_value(), "it needs the attribute '{}'", name_of(label));
  std::optional<Attribute> value = converted(*found, type);
  if (!value)
    throw_error("it asks for attribute '{}' as {}, but that is {}", name_of(label), name(type),
                value_text(*found));
  LentAttribute& lent =
      lent_attributes_.emplace_front(LentAttribute{{}, label, *std::move(value), {}});
  const auto show = [&]<class T>(const T& held) -> std::pair<const void*, int64_t> {
    if constexpr (std::is_arithmetic_v<T>) {
      return {&held, 1};
    } else if constexpr (std::same_as<T, Tensor>) {
      return {hold(request_.tensors.at(lent.name)), 1};
    } else if constexpr (std::same_as<T, std::string>) {
      return {&lent.texts.emplace_back(od_text{held.data(), std::ssize(held)}), 1};
    } else if constexpr (std::same_as<T, std::vector<std::string>>) {
      for (const std::string& text : held) lent.texts.push_back({text.data(), std::ssize(text)});
      return {lent.texts.data(), std::ssize(held)};
    } else {
      return {held.data(), std::ssize(held)};
    }
  };
  const auto [data, count] = std::visit(show, lent.value);
  return &(lent.shown = {lent.name.c_str(), static_cast<int32_t>(type), data, count});
}

Args HostCall::own_arguments_for(const Binding& callee) {
  Args args = request_.args;
  if (&callee != origin_->op->beneath.get()) args.outputs = 0;
  const std::vector<AttributeSpec>& theirs = callee.declaring_op().attributes;
  const std::vector<AttributeSpec>& ours = origin_->op->op->attributes;
  if (theirs.empty()) {
    args.params = arguments_->params;
    args.iargs = arguments_->iargs;
    args.bargs.assign(arguments_->bargs.begin(), arguments_->bargs.end());
  }
  args.attributes.clear();
  for (const AttributeSpec& spec : theirs)
    if (request_.args.attributes.contains(spec.name) ||
        std::ranges::count(ours, spec.name, &AttributeSpec::name) > 0)
      if (std::optional<Attribute> value = arguments_->find(spec.name))
        args.attributes.emplace(spec.name, *std::move(value));
  return args;
}

od_values HostCall::call_op(const char* name, od_values given, const od_arguments* arguments) {
  // A null input may be what an earlier failure gave.
  if (failure_) std::rethrow_exception(failure_);
  if (needs_elements_) throw NeedsElements{};
  const std::shared_ptr<const Binding> callee = builder_.callee(name_of(name));
  Args args;
  Request request{args};
  for (const od_value* input : std::span(given.data, given.count))
    request.inputs.push_back(input != nullptr ? &HostValue::of(input).view : nullptr);
  if (arguments != nullptr) {
    read_arguments(copy_sized(arguments), args, request);
  } else {
    args = own_arguments_for(*callee);
    request.scalar = request_.scalar;
    request.tensors = request_.tensors;
  }
  const od_values outputs = lend(builder_.invoke(callee, request));
  if (callee->op->has(OD_UPDATES_INPUTS))
    for (const View* input : request.inputs)
      if (input != nullptr) note_write(*input);
  return outputs;
}

void HostCall::offer_attributes() {
  has_attribute = [](od_call* call, const char* name) {
    return serve(call,
                 [&](HostCall& self) { return self.arguments_->find(name_of(name)) ? 1 : 0; });
  };
  attribute = [](od_call* call, const char* name, int32_t type) {
    return serve(call,
                 [&](HostCall& self) { return self.lend_attribute(name, AttributeType(type)); });
  };
}

void HostCall::offer_invoke() {
  invoke = [](od_call* call, const char* name, od_values given, const od_arguments* arguments,
              od_values* outputs) {
    return serve(call, [&](HostCall& self) { *outputs = self.call_op(name, given, arguments); });
  };
}

}  // namespace opdock::detail
