#include "cli/check/trials.hpp"

#include <cmath>
#include <opdock/message.hpp>
#include <opdock/runtime.hpp>

#include "cli/check/isolation.hpp"
#include "cli/check/memory.hpp"
#include "cli/compare.hpp"

namespace opdock::cli {
namespace {

constexpr int64_t most_output_bytes = 8 << 20;
constexpr int strided_layouts = 4;

/// What regrouping the arithmetic may change, relative to the largest element.
double tolerance(DType dtype) {
  return !is_float(dtype) ? 0 : size_of(dtype) == 2 ? 3e-2 : size_of(dtype) == 4 ? 1e-3 : 1e-8;
}

double largest_finite(const Tensor& tensor) {
  double most = 0;
  for (const double value : tensor.to_vector<double>())
    if (std::isfinite(value)) most = std::max(most, std::abs(value));
  return most;
}

void expect(bool condition, const char* message, const auto&... values) {
  if (!condition) throw Fault{fmt::format(fmt::runtime(message), values...)};
}

Isa widest_isa() {
  static const Isa at_start = isa();
  return at_start;
}

}  // namespace

struct Trials::Way {
  std::string_view description;
  Spy::Meddling meddling{};
  Isa isa = widest_isa();
  int threads = 1;
  /// The first input's layout; each other input takes the next, so that they differ.
  std::optional<int> first_layout{};
  bool in_place = false;       ///< The first output is an input, if one fits.
  bool as_in_a_model = false;  ///< With fixed weights, and run a second time.
};

Trials::Trials(const OpClass& op) : op_(op), spy_(op) {}

Trials::Results Trials::run(const Way& way) {
  now_trying(fmt::format("{}, {}", call_, way.description));
  set_isa(way.isa);
  set_threads(way.threads);
  std::vector<Tensor> inputs;
  for (const Tensor& input : inputs_) {
    const int turn = (way.first_layout.value_or(0) + std::ssize(inputs)) % strided_layouts;
    inputs.push_back(laid_out(input, way.first_layout ? Layout{1 + turn} : Layout::row_major));
  }
  args_.fixed_weights = way.as_in_a_model;
  const uint8_t poison = way.meddling.poison.value_or(poisons[0]);
  const bool updates = op_.updates_inputs();

  std::vector<Guarded> guarded;
  Results outputs;
  std::optional<size_t> overwritten;
  try {
    const PreparedOp prepared = spy_.prepare(inputs, args_, way.meddling);
    for (const Tensor& like : prepared.allocate_outputs()) {
      if (bytes_of(like) > most_output_bytes) throw Error("its result is too large to check");
      outputs.push_back(guarded.emplace_back(like.dtype(), like.shape(), poison).tensor());
    }
    for (size_t k = 0; way.in_place && !updates && !outputs.empty() && k < inputs.size(); ++k)
      if (inputs[k].dtype() == outputs[0].dtype() && inputs[k].shape() == outputs[0].shape())
        overwritten = k;
    if (overwritten) outputs[0] = inputs[*overwritten];
    prepared.run(inputs, outputs);
    if (way.as_in_a_model && !updates) prepared.run(inputs, outputs);
  } catch (const Error&) {
    expect(spy_.latest.fault.empty(), "{}", spy_.latest.fault);
    throw;
  }

  for (size_t zone = 0; zone < spy_.latest.guards; ++zone, outputs.pop_back()) {
    expect(std::ranges::count(outputs.back().to_vector<uint8_t>(), poison) == 2 * guard_bytes,
           "writes outside a tensor that it allocated");
  }
  for (size_t k = 0; k < guarded.size(); ++k)
    expect(guarded[k].intact(), "writes outside its output {}", k);
  if (updates) return inputs;
  for (size_t k = 0; k < inputs.size(); ++k)
    expect(overwritten == k || same_bits(inputs[k], inputs_[k]), "changes its input {}", k);
  return outputs;
}

void Trials::compare(const Way& way, const Results& wanted, bool exactly,
                     std::string_view symptom) {
  if (symptom.empty()) symptom = "gives another result";
  Results got;
  try {
    got = run(way);
  } catch (const Error& error) {
    expect(spy_.latest.declined, "refuses a call that it otherwise takes: {}", error.what());
    return;
  }
  expect(got.size() == wanted.size(), "gives {} outputs instead of {}", got.size(), wanted.size());
  for (size_t k = 0; k < got.size(); ++k) {
    if (same_bits(got[k], wanted[k])) continue;
    double slack = tolerance(wanted[k].dtype());
    for (const Tensor& input : inputs_) slack = std::max(slack, tolerance(input.dtype()));
    if (exactly) slack = 0;
    const auto problem =
        difference(got[k], wanted[k], 0, slack * std::max(1.0, largest_finite(wanted[k])));
    expect(!problem && !exactly && got[k].dtype() == wanted[k].dtype(), "{}: in output {}, {}",
           symptom, k, problem.value_or("the type or the sign of a zero differs"));
  }
}

std::optional<std::string> Trials::refusal_of(const Sample& sample) {
  call_ = sample.text();
  now_trying(call_);
  inputs_ = sample.tensors();
  args_ = sample.args;

  Results wanted;
  try {
    wanted = run({"with guard zones", {poisons[0], true, true}});
  } catch (const Error& error) {
    return error.what();
  }
  compare({"with memory filled in two ways", {poisons[1], false, true}}, wanted, true,
          "leaves memory unwritten that its result depends on, or is not repeatable");

  // Whole-tensor kernels may regroup their arithmetic; maps and folds must keep every bit.
  const bool exactly = !spy_.habits.runs_tasks;
  compare({.description = "run twice, with fixed weights", .as_in_a_model = true}, wanted, exactly);
  compare({.description = "with an input as its output", .in_place = true}, wanted, exactly);
  compare({"fused with neighbours", {.neighbours = true}}, wanted, exactly);
  compare({.description = "on 3 threads", .meddling = {poisons[0], false, true}, .threads = 3},
          wanted, exactly);
  for (const Isa narrower : {Isa::baseline, Isa::avx2}) {
    const std::string description = fmt::format("with OPDOCK_ISA={}", name(narrower));
    if (narrower < widest_isa())
      compare({description, {poisons[0], true, true}, narrower}, wanted, false);
  }
  constexpr const char* layouts[strided_layouts] = {
      "with the first input at the very end of readable memory",
      "with the first input column-major", "with gaps in the first input",
      "with the first input reversed"};
  for (int first = 0; first < strided_layouts && !inputs_.empty(); ++first)
    compare({.description = layouts[first], .first_layout = first}, wanted, false);
  return std::nullopt;
}

}  // namespace opdock::cli
