// Runs a task step, and serves the epilogue that it has taken over.
#include "engine/chain.hpp"
#include "engine/rewrites.hpp"
#include "registry/boundary.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t activation_block = 512;

/// Applies a map to stretches of a task's result, in place.
class Activation {
 public:
  Activation(const Step& step, const Placement& place)
      : chain_(step, ~1U, activation_block, true, place.target.isa), constants_(step.reads.size()) {
    for (size_t k = 1; k < step.reads.size(); ++k) {
      const Address address = place(step.reads[k]);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a constant's offset is its address.
      const float value = *reinterpret_cast<const float*>(address.offset);
      constants_[k].assign(chain_.takes_single(k) ? 1 : activation_block, value);
    }
  }

  bool apply(Runner& runner, float* values, int64_t n) const {
    alignas(alignment)
        std::byte scratch[most_activation_buffers * activation_block * sizeof(double)];
    Slots slots;
    for (size_t k = 1; k < constants_.size(); ++k) slots[k] = constants_[k].data();
    for (int64_t done = 0; done < n; done += activation_block) {
      slots[0] = values + done;
      if (!chain_.evaluate(slots, scratch, values + done, 0, std::min(activation_block, n - done),
                           runner))
        return false;
    }
    return true;
  }

 private:
  Chain chain_;
  std::vector<std::vector<float>> constants_;
};

struct RunningEpilogue : od_epilogue {
  const Activation* activation;

  static int activate_values(od_run* run, float* values, int64_t n) {
    const Activation& self = *static_cast<const RunningEpilogue*>(run->epilogue)->activation;
    return self.apply(*static_cast<Runner*>(run), values, n) ? OD_OK : OD_FAILED;
  }
};

class Task : public Launch {
 public:
  Task(const Step& step, const Placement& place)
      : kernel_(step.kernel),
        reads_(step.reads.size()),
        tile_rows_(step.whole ? step.writes[0].shape[0] : 0),
        epilogue_(step.epilogue) {
    addresses_.reserve(step.reads.size() + step.writes.size());
    for (const View& view : step.reads) addresses_.push_back(place(view));
    for (const View& view : step.writes) addresses_.push_back(place(view));
    if (epilogue_ && !epilogue_->affine)
      epilogue_->affine = std::make_shared<Affine>(neutral_affine(step.writes[0].shape.back()));
    if (epilogue_ && epilogue_->activation) activation_.emplace(*epilogue_->activation, place);
    scratch_bytes = std::ssize(addresses_) * int64_t{sizeof(void*)};
  }

  void run(Runner& runner) const override {
    auto** pointers = reinterpret_cast<void**>(runner.scratch);
    for (size_t k = 0; k < addresses_.size(); ++k) pointers[k] = runner.at(addresses_[k]);
    RunningEpilogue running{};
    if (epilogue_) {
      const void* residual = epilogue_->has_residual ? pointers[reads_ - 1] : nullptr;
      running = {{epilogue_->affine->scale.data(), epilogue_->affine->shift.data(),
                  static_cast<const float*>(residual), epilogue_->low, epilogue_->high,
                  activation_ ? &RunningEpilogue::activate_values : nullptr},
                 activation_ ? &*activation_ : nullptr};
      runner.epilogue = &running;
    }
    runner.use_draw(kernel_->draw);
    const int status = call_plugin<od_run>(runner, [&] {
      const od_task& task = kernel_->task;
      const void* state = kernel_->state.get();
      return tile_rows_ > 0 ? task.run_rows(state, pointers, pointers + reads_, runner.first_row,
                                            tile_rows_, &runner)
                            : task.run(state, pointers, pointers + reads_, &runner);
    });
    runner.epilogue = nullptr;
    runner.succeeded(status, *kernel_);
  }

 private:
  std::shared_ptr<const Kernel> kernel_;
  size_t reads_;
  int64_t tile_rows_;  ///< 0 if it runs whole.
  std::vector<Address> addresses_;
  std::optional<Epilogue> epilogue_;
  std::optional<Activation> activation_;
};

}  // namespace

std::unique_ptr<Launch> compile_task(const Step& step, const Placement& place) {
  return std::make_unique<Task>(step, place);
}

}  // namespace opdock::detail
