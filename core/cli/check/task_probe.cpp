#include <cmath>

#include "cli/check/probe_state.hpp"
#include "cli/check/probes.hpp"
#include "cli/compare.hpp"

namespace opdock::cli {
namespace {

/// Passes requests on to the host, but as if every item were worth a thread.
struct EagerRun : od_run {
  EagerRun(od_run* real, const od_epilogue* finish) : od_run(*real), host(real) {
    epilogue = finish;
    fail = [](od_run* run, const char* message, const od_detail* details, int32_t count) {
      od_run* to = static_cast<EagerRun*>(run)->host;
      return to->fail(to, message, details, count);
    };
    parallel_for = [](od_run* run, int64_t n, int64_t /*grain*/,
                      int (*body)(void*, int64_t, int64_t, int32_t), void* context) {
      od_run* to = static_cast<EagerRun*>(run)->host;
      return to->parallel_for(to, n, 1, body, context);
    };
  }

  od_run* host;
};

struct TaskProbe : ProbeState<od_task> {
  std::optional<Shape> finished_shape;  ///< Of the tensor that an epilogue would apply to.
};

std::vector<float> cycle(int64_t count, float first, int64_t period) {
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = first + (static_cast<float>(i % period) / 4);
  return values;
}

/// Applying this twice shows, and so does leaving it out.
int activate(od_run* /*run*/, float* values, int64_t n) {
  for (int64_t i = 0; i < n; ++i) values[i] = (2 * values[i]) + 1;
  return OD_OK;
}

/// `run_task` overwrites `out`, which ends up as the task leaves it with no epilogue.
int test_epilogue(const Tensor& out, const std::function<int(const od_epilogue*)>& run_task) {
  const Tensor before = out.clone();
  if (const int status = run_task(nullptr); status != OD_OK) return status;
  const std::vector<float> plain = out.to_vector<float>();
  float most = 1;
  for (const float value : plain)
    if (std::isfinite(value)) most = std::max(most, std::abs(value));

  const int64_t columns = out.rank() == 0 ? 1 : out.dim(-1);
  const auto scale = cycle(columns, -0.8F, 11);
  const auto shift = cycle(columns, -0.5F, 7);
  const auto residual = cycle(out.size(), -1, 13);
  for (const bool full : {true, false}) {
    const od_epilogue epilogue{scale.data(), shift.data(), full ? residual.data() : nullptr,
                               -most / 3,    most,         full ? activate : nullptr};
    std::vector<float> wanted = plain;
    for (int64_t i = 0; i < out.size(); ++i) {
      const float sum =
          (plain[i] * scale[i % columns]) + shift[i % columns] + (full ? residual[i] : 0);
      wanted[i] = std::clamp(sum, epilogue.low, epilogue.high);
    }
    if (full) activate(nullptr, wanted.data(), out.size());
    out.copy_from(before);
    if (run_task(&epilogue) != OD_OK) throw Fault{"a kernel fails when it is given an epilogue"};
    if (const auto problem = difference(out, Tensor::of(wanted, out.shape()), 0, 1e-3 * most))
      throw Fault{"a kernel flagged OD_TAKES_EPILOGUE does not honour one: " + *problem};
  }
  out.copy_from(Tensor::of(plain, out.shape()));
  return OD_OK;
}

int run_probe(const void* state, const void* const* reads, void* const* writes, od_run* run) {
  const auto& self = *static_cast<const TaskProbe*>(state);
  const auto run_task = [&](const od_epilogue* epilogue) {
    EagerRun eager(run, epilogue);
    return self.inner.run(self.inner.kernel.state, reads, writes, &eager);
  };
  if (!self.finished_shape) return run_task(nullptr);
  return self.reporting(run, [&] {
    return test_epilogue(Tensor::borrow(writes[0], DType::float32, *self.finished_shape), run_task);
  });
}

}  // namespace

od_task probe(const od_task& task, od_values writes, std::string& fault) {
  auto* state = new TaskProbe{{task, fault}, {}};
  if ((task.kernel.flags & OD_TAKES_EPILOGUE) != 0 && writes.count > 0) {
    const od_value& first = *writes.data[0];
    if (first.dtype == OD_FLOAT32)
      state->finished_shape.emplace(first.shape, first.shape + first.rank);
  }
  od_task stand_in{sizeof(od_task), TaskProbe::header(state), run_probe, nullptr, 0, 0};
  stand_in.kernel.flags &= ~uint32_t{OD_TAKES_EPILOGUE};
  return stand_in;
}

}  // namespace opdock::cli
