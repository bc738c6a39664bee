#include <cmath>
#include <cstring>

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
  /// For a task that runs by rows: the bytes from one to the next, and the first write's layout.
  Shape read_pitches{}, write_pitches{}, shape{}, strides{};
  DType dtype = DType::float32;
};

/// Runs a task again in two parts, the later first, which must give what it gave as a whole.
void test_rows(const TaskProbe& task, const void* const* reads, void* const* writes, od_run* run) {
  const Tensor out = Tensor::borrow(writes[0], task.dtype, task.shape, task.strides);
  const Tensor whole = out.clone();
  out.copy_from(Tensor::scalar(77));
  const int64_t middle = task.shape[0] / 2;
  for (const auto& [first, count] : {std::pair{middle, task.shape[0] - middle}, {0, middle}}) {
    std::vector<const void*> in(task.read_pitches.size());
    std::vector<void*> to(task.write_pitches.size());
    for (size_t k = 0; k < in.size(); ++k)
      in[k] = static_cast<const std::byte*>(reads[k]) + (first * task.read_pitches[k]);
    for (size_t k = 0; k < to.size(); ++k)
      to[k] = static_cast<std::byte*>(writes[k]) + (first * task.write_pitches[k]);
    if (task.inner.run_rows(task.inner.kernel.state, in.data(), to.data(), first, count, run) !=
        OD_OK)
      throw Fault{"a kernel fails when it is given some of its rows"};
  }
  if (const auto problem = difference(out, whole, 1e-4, 1e-5))
    throw Fault{"a kernel gives other results for some of its rows than for all: " + *problem};
  out.copy_from(whole);
}

Shape pitches_of(od_values values, int64_t whole) {
  Shape pitches(values.count);
  for (int64_t k = std::max<int64_t>(whole, 0); k < values.count; ++k)
    if (const od_value& value = *values.data[k]; value.rank > 0)
      pitches[k] = value.strides[0] * size_of(DType{value.dtype});
  return pitches;
}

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
  return self.reporting(run, [&] {
    const int status =
        self.finished_shape
            ? test_epilogue(Tensor::borrow(writes[0], DType::float32, *self.finished_shape),
                            run_task)
            : run_task(nullptr);
    if (status == OD_OK && !self.shape.empty() && self.shape[0] > 1)
      test_rows(self, reads, writes, run);
    return status;
  });
}

}  // namespace

od_task probe(const od_task& given, od_values reads, od_values writes, std::string& fault) {
  od_task task{};  // An older plugin's is shorter.
  std::memcpy(&task, &given, std::min<size_t>(given.size, sizeof task));
  auto* state = new TaskProbe{{task, fault}, {}};
  if ((task.kernel.flags & OD_TAKES_EPILOGUE) != 0 && writes.count > 0) {
    const od_value& first = *writes.data[0];
    if (first.dtype == OD_FLOAT32)
      state->finished_shape.emplace(first.shape, first.shape + first.rank);
  }
  if (task.run_rows != nullptr && writes.count > 0) {
    const od_value& first = *writes.data[0];
    state->read_pitches = pitches_of(reads, task.whole_reads);
    state->write_pitches = pitches_of(writes, 0);
    state->shape.assign(first.shape, first.shape + first.rank);
    state->strides.assign(first.strides, first.strides + first.rank);
    state->dtype = DType{first.dtype};
  }
  od_task stand_in{sizeof(od_task), TaskProbe::header(state), run_probe, nullptr, 0, 0};
  stand_in.kernel.flags &= ~uint32_t{OD_TAKES_EPILOGUE};
  return stand_in;
}

}  // namespace opdock::cli
