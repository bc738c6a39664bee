// The native part of opdock.Graph.
#include <nanobind/stl/optional.h>

#include <opdock/graph.hpp>

#include "arguments.hpp"
#include "arrays.hpp"
#include "module.hpp"

namespace opdock::python {
namespace {

using Variable = GraphDescription::Variable;

std::vector<std::string> names_of(const nb::list& given) try {
  std::vector<std::string> names;
  for (const nb::handle name : given) names.push_back(text_of(name));
  return names;
} catch (...) {
  blame("the name of an output");
}

NamedTensors tensors_of(const nb::dict& given, Tensor (*convert)(nb::handle), const char* role) {
  NamedTensors tensors;
  for (const auto [key, value] : given) {
    try {
      tensors.emplace(text_of(key), convert(value));
    } catch (...) {
      blame(detail::message_of("{} {}", role, nb::repr(key).c_str()));
    }
  }
  return tensors;
}

nb::tuple variable_of(const Variable& variable) {
  nb::list sizes;
  for (size_t axis = 0; variable.shape && axis < variable.shape->size(); ++axis) {
    const int64_t size = (*variable.shape)[axis];
    const bool is_named = axis < variable.size_names.size() && !variable.size_names[axis].empty();
    sizes.append(size >= 0  ? nb::cast(size)
                 : is_named ? nb::object(str_of(variable.size_names[axis]))
                            : nb::none());
  }
  return nb::make_tuple(str_of(variable.name),
                        variable.dtype ? numpy_dtype(*variable.dtype) : nb::none(),
                        variable.shape ? nb::object(nb::tuple(sizes)) : nb::none());
}

nb::dict describe(const Graph& graph, const nb::list& outputs, bool prepares) {
  const std::vector<std::string> names = names_of(outputs);
  const GraphDescription found =
      in_core([&] { return prepares ? graph.describe(names) : graph.outline(names); });
  const auto variable = [&](int index) { return variable_of(found.variables[index]); };
  const auto label = [&](int index) { return str_of(found.variables[index].name); };
  nb::list declared, nodes, obstacles;
  for (const Variable& each : found.variables)
    if (each.kind == Variable::Kind::input) declared.append(variable_of(each));
  for (const GraphDescription::Node& node : found.nodes)
    if (prepares && node.is_needed && !node.op_name.empty())
      nodes.append(nb::make_tuple(str_of(node.name), str_of(node.op_name),
                                  list_of(node.inputs, label), list_of(node.outputs, label)));
  for (const GraphDescription::Obstacle& obstacle : found.obstacles)
    if (obstacle.is_needed)
      obstacles.append(nb::make_tuple(str_of(obstacle.op), str_of(obstacle.reason),
                                      list_of(obstacle.nodes, str_of)));
  nb::dict all;
  all["inputs"] = list_of(found.inputs, variable);
  all["declared_inputs"] = declared;  // Also those that nothing reads.
  all["outputs"] = list_of(found.outputs, variable);
  all["nodes"] = nodes;
  all["obstacles"] = obstacles;
  all["warnings"] = list_of(found.warnings, [](const GraphWarning& warning) {
    return str_of(warning.node + ": " + warning.text);
  });
  all["metadata"] = list_of(found.metadata, [](const auto& entry) {
    return nb::make_tuple(str_of(entry.first), str_of(entry.second));
  });
  all["plugins"] = list_of(found.plugins, std::identity());
  all["data_files"] = list_of(
      found.data_files, [](const std::filesystem::path& file) { return str_of(file.native()); });
  return all;
}

nb::object run(const Graph& graph, const nb::dict& inputs, const nb::list& outputs,
               const nb::dict& out, int threads, nb::handle seed, std::optional<double> timeout,
               bool fuse, std::optional<int64_t> max_bytes, std::optional<int64_t> max_iterations,
               const std::stop_source* stop) {
  RunOptions options{.outputs = names_of(outputs), .fuse = fuse, .threads = threads};
  options.max_bytes = max_bytes.value_or(options.max_bytes);
  options.max_iterations = max_iterations.value_or(options.max_iterations);
  if (stop != nullptr) options.stop = stop->get_token();
  if (timeout) options.deadline = detail::deadline_after(*timeout);
  try {
    if (!seed.is_none()) options.seed = seed_of(seed);
  } catch (...) {
    blame("the seed");
  }
  const NamedTensors given = tensors_of(inputs, tensor_of, "input");
  if (!out.empty()) {
    const NamedTensors targets = tensors_of(out, target_of, "out");
    run_in_core([&] { graph.run_into(given, targets, options); });
    return out;
  }
  const NamedTensors results = in_core([&] { return graph.run(given, options); });
  nb::dict arrays;
  for (size_t k = 0; k < options.outputs.size(); ++k)
    arrays[str_of(options.outputs[k])] = array_of(results.at(options.outputs[k]));
  return arrays;
}

/// The first use of the registry loads the plugins. It holds the GIL, so that no other thread of
/// Python can fork while they are half loaded.
Graph load(const auto& source) {
  const Registry& registry = default_registry();
  return in_core([&] { return Graph::load(source, registry); });
}

}  // namespace

void define_graphs(nb::module_& module) {
  nb::class_<std::stop_source>(module, "StopSource")
      .def(nb::init<>())
      .def("stop", [](std::stop_source& self) { self.request_stop(); });
  const auto optional = [](const char* label) { return nb::arg(label).none(); };
  nb::class_<Graph>(module, "Graph")
      .def_static("from_file", [](nb::handle path) { return load(path_of(path)); })
      .def_static(
          "from_bytes",
          [](const nb::bytes& bytes) {
            return load(std::span(static_cast<const std::byte*>(bytes.data()), bytes.size()));
          })
      .def("describe", describe)
      .def("keep_plans", &Graph::keep_plans)
      .def("run", run, nb::arg("inputs"), nb::arg("outputs"), nb::arg("out"), nb::arg("threads"),
           optional("seed"), optional("timeout"), nb::arg("fuse"), optional("max_bytes"),
           optional("max_iterations"), optional("stop"));
}

}  // namespace opdock::python
