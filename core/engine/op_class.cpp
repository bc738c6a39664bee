// Calling an op through its handle.
#include <algorithm>
#include <bit>

#include "engine/editions.hpp"
#include "engine/prepared.hpp"

namespace opdock {
namespace detail {
namespace {

bool same_bits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

/// Floats go by their bits, since -0 and 0 can give different results.
[[gnu::always_inline]] inline bool same_args(const Args& a, const Args& b) {
  const double* real = a.scalar ? std::get_if<double>(&*a.scalar) : nullptr;
  return a.scalar == b.scalar &&
         (real == nullptr || same_bits(*real, std::get<double>(*b.scalar))) &&
         std::ranges::equal(a.params, b.params, same_bits) && a.iargs == b.iargs &&
         a.bargs.size() == b.bargs.size() && (a.bargs.empty() || a.bargs == b.bargs) &&
         a.dargs == b.dargs && a.axes == b.axes && a.keep_dims == b.keep_dims &&
         a.all_distances == b.all_distances && a.shape == b.shape && a.dtype == b.dtype &&
         a.seed == b.seed && a.generator == b.generator && a.fixed_weights == b.fixed_weights &&
         a.threads == b.threads;
}

}  // namespace

/// The last few calls of an op, kept prepared, since preparing takes longer than a small call.
class RecentCalls {
 public:
  /// Gives `use` the call prepared. Threads that find the list busy do without it.
  template <class Use>
  static auto with_prepared(const OpClass& op, Tensors inputs, const Args& args, const Use& use) {
    const Binding& binding = *Access::binding(op);
    if (args.fixed_weights || binding.recent_calls_in_use.test_and_set(std::memory_order_acquire))
      return use(Prepared(op, inputs, args));
    const std::unique_ptr<std::atomic_flag, Release> turn(&binding.recent_calls_in_use);
    if (!binding.recent_calls) binding.recent_calls = std::make_shared<RecentCalls>();
    if (const Prepared* known = binding.recent_calls->find(inputs, args)) [[likely]]
      return use(*known);
    // The binding owns the list, so what is in the list must not own the binding.
    const std::shared_ptr<const Binding> unowned(std::shared_ptr<void>(), &binding);
    const auto fresh = std::make_shared<Prepared>(Access::wrap<OpClass>(unowned), inputs, args);
    binding.recent_calls->offer(fresh);
    return use(*fresh);
  }

 private:
  struct Release {
    void operator()(std::atomic_flag* flag) const { flag->clear(std::memory_order_release); }
  };

  const Prepared* find(Tensors inputs, const Args& args) const {
    for (const auto& call : calls_)
      if (call && call->suits(inputs) && same_args(call->args(), args) &&
          call->program().target() == Target::current(args.threads))
        return call.get();
    return nullptr;
  }

  /// Only small work is kept, so that an idle op holds little memory.
  void offer(std::shared_ptr<const Prepared> call) {
    constexpr int64_t most_bytes = 64 << 10;
    const Program& program = call->program();
    int64_t bytes = program.workspace_bytes() + program.constant_bytes();
    for (const Port& port : program.inputs())
      if (port.is_inspected) bytes += size_of_shape(port.shape) * size_of(port.dtype);
    if (bytes <= most_bytes) calls_[oldest_++ % calls_.size()] = std::move(call);
  }

  std::array<std::shared_ptr<const Prepared>, 4> calls_;
  size_t oldest_ = 0;
};

}  // namespace detail

using detail::AnyEdition;
using detail::Prepared;
using CurrentArgs = detail::Current<Args>;

PreparedOp OpClass::prepare_any(Tensors inputs, AnyEdition args) const {
  auto prepared = std::make_shared<const Prepared>(*this, inputs, *CurrentArgs(args));
  prepared->program().reserve();
  return detail::Access::wrap<PreparedOp>(std::move(prepared));
}

std::vector<Tensor> OpClass::run_any(Tensors inputs, AnyEdition args) const {
  return detail::RecentCalls::with_prepared(
      *this, inputs, *CurrentArgs(args),
      [&](const Prepared& call) { return call.run_fresh(inputs); });
}

void OpClass::run_into_any(Tensors inputs, Tensors outputs, AnyEdition args) const {
  detail::RecentCalls::with_prepared(*this, inputs, *CurrentArgs(args),
                                     [&](const Prepared& call) { call.run_with(inputs, outputs); });
}

std::vector<Tensor> PreparedOp::allocate_outputs() const { return prepared_->allocate_outputs(); }

void PreparedOp::run(Tensors inputs, Tensors outputs) const { prepared_->run(inputs, outputs); }

}  // namespace opdock
