// opdock run
#include <unistd.h>

#include "cli/compare.hpp"
#include "cli/files.hpp"
#include "cli/output.hpp"
#include "cli/profile.hpp"
#include "cli/timing.hpp"

namespace opdock::cli {
namespace {

bool exists(const std::string& path) { return path == "-" || access(path.c_str(), F_OK) == 0; }

/// Where NAME=FILE divides, or npos for a file alone. Names and paths may both contain '='.
size_t divider(const std::string& text) {
  for (size_t at = text.find('='); at != std::string::npos; at = text.find('=', at + 1))
    if (exists(text.substr(at + 1))) return at;
  return exists(text) ? std::string::npos : text.rfind('=');
}

/// Each text is NAME=FILE, an archive, or an array file alone if it can only be for one of `names`.
/// A later one replaces an earlier one of the same name.
NamedTensors load_named(const Words& texts, const Words& names) {
  NamedTensors tensors;
  for (const std::string& text : texts) {
    if (const size_t at = divider(text); at != std::string::npos) {
      tensors[text.substr(0, at)] = load_array(input_path(text.substr(at + 1)));
    } else if (names.size() == 1 && !text.ends_with(".npz")) {
      tensors[names[0]] = load_array(input_path(text));
    } else if (text.ends_with(".npy")) {
      throw UsageError(detail::message_of("say what {0} is for, as NAME={0}; the names are: {1}",
                                          text, join(names, ", ")));
    } else {
      for (const auto& [key, tensor] : load_arrays(input_path(text))) tensors[key] = tensor;
    }
  }
  return tensors;
}

void verify(const NamedTensors& results, const NamedTensors& wanted, double rtol, double atol) {
  Words problems;
  for (const auto& [key, want] : wanted)
    if (const auto problem = difference(results.at(key), want, rtol, atol))
      problems.push_back(detail::message_of("'{}' is not as expected: {}", key, *problem));
  if (!problems.empty()) throw Error(join(problems, "\n"));
  fmt::print(stderr, "{} as expected\n", counted(wanted.size(), "output"));
}

}  // namespace

void RunCommand::operator()() const {
  if (save == "-" && profile) throw UsageError("--profile and --save - both need standard output");
  const Graph graph = load_graph(model);
  Words input_names;
  for (const GraphInput& input : graph.inputs()) input_names.push_back(input.name);
  const NamedTensors fed = load_named(inputs, input_names);
  const Words listed = options.outputs.empty() ? graph.outputs() : options.outputs;
  const NamedTensors wanted = load_named(expected, listed);
  if (!expected.empty() && wanted.empty()) throw Error("--expect was given no array");

  // Unless they are to be saved, --expect alone does not ask for the graph's own outputs.
  RunOptions settings = options;
  if (wanted.empty() || !save.empty()) settings.outputs = listed;
  const Words shown = settings.outputs;
  for (const auto& [key, want] : wanted)
    if (std::ranges::count(shown, key) == 0) settings.outputs.push_back(key);

  if (timeout) settings.deadline = detail::deadline_after(*timeout);
  const NamedTensors results = graph.run(fed, settings);
  settings.deadline.reset();  // The repeats for --time and --profile are known to end.
  if (time) print_best_time([&] { graph.run_into(fed, results, settings); });

  NamedTensors kept;
  for (const std::string& key : shown)
    if (kept.emplace(key, results.at(key)).second && save.empty()) print_result(key, kept[key]);
  if (!save.empty()) save_results(save, kept);
  if (profile) print_profile(graph, fed, settings);
  if (!wanted.empty()) verify(results, wanted, rtol, atol);
}

}  // namespace opdock::cli
