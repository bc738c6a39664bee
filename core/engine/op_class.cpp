// Calling an op through its handle.
#include "engine/editions.hpp"
#include "engine/recent_calls.hpp"

namespace opdock {
namespace {

using detail::AnyEdition;
using detail::Prepared;
using detail::recent_call;
using CurrentArgs = detail::Current<Args>;

}  // namespace

PreparedOp OpClass::prepare_any(Tensors inputs, AnyEdition args) const {
  auto prepared = std::make_shared<Prepared>(*this, inputs, *CurrentArgs(args));
  prepared->learn_sizes(inputs);
  prepared->program().reserve();
  return detail::Access::wrap<PreparedOp>(std::move(prepared));
}

std::vector<Tensor> OpClass::run_any(Tensors inputs, AnyEdition args) const {
  return recent_call(*this, inputs, *CurrentArgs(args))->run_fresh(inputs);
}

void OpClass::run_into_any(Tensors inputs, Tensors outputs, AnyEdition args) const {
  recent_call(*this, inputs, *CurrentArgs(args))->run_with(inputs, outputs);
}

std::vector<Tensor> PreparedOp::allocate_outputs() const { return prepared_->allocate_outputs(); }

void PreparedOp::run(Tensors inputs, Tensors outputs) const { prepared_->run(inputs, outputs); }

}  // namespace opdock
