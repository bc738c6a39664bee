// opdock exec
#include <opdock/legacy_op_mapper.hpp>

#include "cli/arguments.hpp"
#include "cli/array_text.hpp"
#include "cli/files.hpp"
#include "cli/output.hpp"
#include "cli/timing.hpp"

namespace opdock::cli {
namespace {

std::vector<Tensor> run_timed(const OpClass& op, const std::vector<Tensor>& inputs, Args args) {
  std::vector<Tensor> after_one_run;
  if (op.updates_inputs()) {
    for (const Tensor& input : inputs) after_one_run.push_back(input.clone());
    after_one_run = op.run(after_one_run, args);
  }
  args.fixed_weights = true;
  const PreparedOp prepared = op.prepare(inputs, args);
  const std::vector<Tensor> outputs = prepared.allocate_outputs();
  print_best_time([&] { prepared.run(inputs, outputs); });
  return op.updates_inputs() ? after_one_run : outputs;
}

/// Axes go in --axes for some ops and in --iargs for others, and an op ignores what it does not
/// use.
void warn_of_misplaced_axes(const OpClass& op, const std::vector<Tensor>& inputs, Args args) {
  const auto warn = [&](std::string_view flag) {
    fmt::print(stderr, "opdock: warning: {} ignores {} here; see 'opdock ops {}'\n", op.name(),
               flag, op.name());
  };
  const Category category = op.category();
  const bool reduces = (category >= Category::reduce_float && category <= Category::index_reduce) ||
                       category == Category::reduce3 || category == Category::summary_stats;
  if (reduces && !args.iargs.empty()) warn("--iargs");
  if (args.axes.empty() || category != Category::custom) return;
  args.axes = {OD_MAX_RANK};
  try {
    op.prepare(inputs, args);
  } catch (const Error&) {
    return;  // It reads the axes, since it refuses one that no tensor has.
  }
  warn("--axes");
}

}  // namespace

void ExecCommand::operator()() const {
  const OpClass found = detail::op_named(op);
  Args args = given;
  parse_attributes(found, args,
                   [](const std::string& file) { return load_array(input_path(file)); });
  std::vector<Tensor> inputs;
  inputs.reserve(files.size());
  for (const std::string& file : files) inputs.push_back(load_array(input_path(file)));
  const std::vector<Tensor> outputs =
      time ? run_timed(found, inputs, args) : found.run(inputs, args);
  warn_of_misplaced_axes(found, inputs, args);

  if (save.empty() && outputs.size() == 1) {
    fmt::print("{}\n", array_text(outputs[0]));
    return;
  }
  NamedTensors results;
  for (const Tensor& output : outputs) {
    const std::string label = fmt::format("arr_{}", results.size());
    results[label] = output;
    if (save.empty()) print_result(label, output);
  }
  if (!save.empty()) save_results(save, results);
}

}  // namespace opdock::cli
