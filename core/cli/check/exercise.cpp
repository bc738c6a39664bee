#include "cli/check/exercise.hpp"

#include <opdock/message.hpp>
#include <opdock/runtime.hpp>
#include <thread>

#include "cli/arguments.hpp"
#include "cli/check/isolation.hpp"
#include "cli/check/trials.hpp"

namespace opdock::cli {
namespace {

/// Empty, single, and just past one and several vectors.
constexpr int64_t awkward_sizes[] = {0, 1, 17, 71};
/// Long enough for a reduction to be cut into blocks and shared between threads.
constexpr int64_t long_size = 20011;
constexpr double most_elements = 1 << 17;

std::vector<Sample> samples_of(const OpClass& op) {
  std::vector<Sample> samples;
  for (const std::string_view line : split(op.samples(), '\n')) {
    now_trying(fmt::format("reading the sample '{}'", line));
    if (!line.empty()) parse_attributes(op, samples.emplace_back(line).args, Sample::tensor_from);
  }
  return samples;
}

/// Threads that end with each call, so that none keeps a plugin's thread-local data alive.
void run_on_new_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> workers;
  workers.reserve(count);
  for (int index = 0; index < count; ++index) workers.emplace_back(std::cref(work), index);
}

class Exercise {
 public:
  explicit Exercise(const OpClass& op) : trials_(op) {}

  /// Goes on to the sample's variants if the op takes it. `promised` says that it must.
  void start_from(const Sample& sample, bool promised) {
    const auto refusal = attempt(sample);
    if (refusal && promised && !trials_.spy().latest.declined)
      throw Fault{"refuses its own sample: " + *refusal};
    if (refusal) return;
    vary(sample);
    if (promised || !trials_.spy().habits.folds) return;
    for (const char* axes : {" --axes=0", " --axes=-1"})
      if (const Sample along(sample.text() + axes); !attempt(along)) vary(along);
  }

  Coverage coverage;

 private:
  std::optional<std::string> attempt(const Sample& sample) {
    auto refusal = trials_.refusal_of(sample);
    if (refusal) {
      if (coverage.refusal.empty()) coverage.refusal = *refusal;
      return refusal;
    }
    ++coverage.calls;
    if (!sample.inputs.empty() && std::ranges::count(coverage.types, sample.inputs[0].dtype) == 0)
      coverage.types.push_back(sample.inputs[0].dtype);
    return std::nullopt;
  }

  void vary(const Sample& sample) {
    Sample roomy = sample;  // The last variant that the op took with room for vectors.
    for (const int64_t from : sample.free_sizes()) {
      for (const int64_t to : awkward_sizes) {
        const Sample resized = sample.resized(from, to);
        if (resized.largest() <= most_elements && !attempt(resized) && to > from &&
            resized.largest() <= 1024)
          roomy = resized;
      }
      const Sample lengthy = sample.resized(from, long_size);
      const Spy::Habits& habits = trials_.spy().habits;
      if (habits.folds && !habits.runs_tasks && lengthy.largest() <= most_elements)
        attempt(lengthy);
    }
    if (!sample.free_type()) return;
    for (int32_t code = OD_BOOL; code <= OD_BFLOAT16; ++code)
      if (is_valid(DType{code}) && DType{code} != sample.free_type())
        attempt(roomy.retyped(DType{code}));
    roomy.mixed_signs = true;
    attempt(roomy);
  }

  Trials trials_;
};

}  // namespace

Coverage exercise(const OpClass& op) {
  if (const std::string missing = op.missing_callee(); !missing.empty()) throw Fault{missing};
  set_thread_pool(run_on_new_threads);
  Exercise session(op);
  const std::vector<Sample> own = samples_of(op);
  for (const Sample& sample : own) session.start_from(sample, true);
  if (own.empty()) {
    std::vector<std::vector<Sample>> groups = plain_samples();
    if (const auto overridden = op.beneath())
      groups.insert(groups.begin(), samples_of(*overridden));
    for (size_t next = 0; next < groups.size() && session.coverage.calls == 0; ++next)
      for (const Sample& sample : groups[next]) session.start_from(sample, false);
  }
  return session.coverage;
}

}  // namespace opdock::cli
