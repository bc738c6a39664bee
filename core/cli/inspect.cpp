// opdock inspect
#include <fmt/format.h>

#include "cli/dot.hpp"
#include "cli/files.hpp"
#include "cli/json.hpp"
#include "cli/output.hpp"

namespace opdock::cli {
namespace {

void print_variables(const char* heading, const Survey& survey, const std::vector<int>& indices) {
  std::vector<Words> rows;
  for (const int index : indices) {
    const Survey::Variable& variable = survey.variables[index];
    const bool optional = variable.kind == Survey::Variable::Kind::input && variable.value;
    rows.push_back({variable.name, type_and_shape(variable), optional ? "(has a default)" : ""});
  }
  fmt::print("\n{}:{}\n", heading, rows.empty() ? " none" : "");
  print_table(rows, "<<<", "  ");
}

void print_metadata(const Survey& survey) {
  constexpr size_t most_shown = 72;
  std::vector<Words> rows;
  rows.reserve(survey.metadata.size() + survey.data_files.size());
  for (const auto& [key, text] : survey.metadata) {
    const std::string start = fmt::format("{:.{}}", text, most_shown);  // Whole characters.
    rows.push_back({key, start == text ? text : start + "..."});
  }
  for (const std::filesystem::path& file : survey.data_files)
    rows.push_back({"external data", file.native()});
  if (rows.empty()) return;
  fmt::print("\nMetadata:\n");
  print_table(rows, "<<", "  ");
}

void print_ops(const Survey& survey) {
  std::vector<Words> rows{{"OP", "NODES", "PLUGIN"}};
  for (const Survey::Use& use : survey.ops)
    rows.push_back({use.name, std::to_string(use.nodes), use.plugin.empty() ? "-" : use.plugin,
                    use.uses.empty() ? "" : "uses " + join(use.uses, ", ")});
  Words plugins;
  for (const Plugin& plugin : survey.plugins) plugins.push_back(plugin.name());
  if (!survey.ops.empty()) {
    fmt::print("\nOps:\n");
    print_table(rows, "<><<", "  ");
  }
  fmt::print("\nPlugins: {}\n", plugins.empty() ? "none" : visible(join(plugins, ", ")));
}

void print_obstacles(const char* heading, const Survey& survey, bool needed,
                     bool refusals = false) {
  Words entries;
  for (const Survey::Obstacle& obstacle : survey.obstacles)
    if (obstacle.is_needed == needed && obstacle.is_refusal == refusals)
      entries.push_back(describe(obstacle));
  if (!entries.empty()) fmt::print("\n{}:\n{}\n", heading, join(entries, "\n"));
}

}  // namespace

void InspectCommand::operator()() const {
  const Graph graph = load_graph(model);
  Survey survey(graph, outputs);
  if (dot) return print_dot(survey);
  std::ranges::copy(graph.saving_faults(outputs), std::back_inserter(survey.warnings));
  if (json) return print_json(survey);

  fmt::print("{}: {}, of which the outputs need {}, with {} bytes of constants\n", visible(model),
             counted(survey.saved_nodes, "node"), survey.needed_nodes, survey.constant_bytes);
  print_metadata(survey);
  print_variables("Inputs", survey, survey.inputs);
  print_variables("Outputs", survey, survey.outputs);
  print_ops(survey);
  print_obstacles("Missing, but not needed for these outputs", survey, false);
  print_obstacles("Missing", survey, true);
  print_obstacles("Refused", survey, true, true);
  if (!survey.warnings.empty()) fmt::print("\nWarnings (the graph still runs as it was saved):\n");
  for (const auto& [node, text] : survey.warnings)
    fmt::print("  {}: {}\n", visible(node), visible(text));
  if (survey.is_runnable()) {
    fmt::print("\nEvery op that the outputs need is available.\n");
    return;
  }
  fmt::print("\nIt cannot run. --plugin loads further ops, and -o chooses other outputs.\n");
  for (const LoadFailure& failure : default_registry().failures())
    fmt::print("{} failed to load: {}\n", visible(failure.path.native()), failure.reason);
}

}  // namespace opdock::cli
