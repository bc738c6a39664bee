// The part of Prepared that is not run in every call: making its program, and its messages.
#include <algorithm>
#include <opdock/message.hpp>

#include "engine/builder.hpp"
#include "engine/prepared.hpp"

namespace opdock::detail {
namespace {

bool is_fixed(const OpClass& op, const Args& args, size_t input) {
  return args.fixed_weights && input < 32 && (Access::binding(op)->op->weights >> input & 1) != 0;
}

Program build(const OpClass& op, Tensors inputs, const Args& args) {
  Builder builder({.target = Target::current(args.threads)});
  std::vector<View> views;
  views.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    views.push_back(builder.input(inputs[i]));
    if (is_fixed(op, args, i)) views.back() = builder.constant(inputs[i]);
  }
  std::vector<Export> exports;
  for (Output& result : builder.add(op, views, args)) exports.push_back({std::move(result)});
  return builder.finish(exports);
}

/// The caller may change a tensor attribute afterwards.
Args with_own_tensors(Args args) {
  for (auto& [label, value] : args.attributes)
    if (auto* tensor = std::get_if<Tensor>(&value)) *tensor = tensor->clone();
  return args;
}

}  // namespace

Prepared::Prepared(OpClass op, Tensors inputs, const Args& args)
    : op_(std::move(op)), args_(with_own_tensors(args)), program_(build(op_, inputs, args_)) {
  cuts_ = std::ranges::count_if(program_.results(),
                                [](auto& result) { return result.cut.has_value(); });
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = program_.inputs()[i];
    if (is_fixed(op_, args, i)) fixed_.emplace_back(i, inputs[i]);
    if (port.is_inspected) inspected_.emplace_back(i, inputs[i].clone());
    if (port.is_updated) updated_.push_back(i);
  }
}

void Prepared::fail(std::string_view cause) const {
  Origin origin{Access::binding(op_), {}, {}};
  for (const Port& port : program_.inputs())
    origin.inputs.emplace_back(std::pair(port.dtype, port.shape));
  origin.fail(cause);
}

void Prepared::check_like(const std::vector<Port>& ports, Tensors given,
                          std::string_view kind) const {
  if (given.size() != ports.size())
    fail(fmt::format("it is prepared for {} {}s, but got {}", ports.size(), kind, given.size()));
  for (size_t i = 0; i < ports.size(); ++i)
    if (given[i].dtype() != ports[i].dtype || given[i].shape() != ports[i].shape)
      fail(fmt::format("{} {} must be {}, but is {}", kind, i,
                       to_text(ports[i].dtype, ports[i].shape),
                       to_text(given[i].dtype(), given[i].shape())));
}

}  // namespace opdock::detail
