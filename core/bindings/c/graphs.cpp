#include <opdock/graph.hpp>
#include <set>

#include "boundary.hpp"

using namespace opdock;
using namespace opdock::c;

struct opdock_graph {
  Graph held;
};

namespace {

/// An opdock_description, with all that it points to.
class Description : public opdock_description {
 public:
  explicit Description(GraphDescription found) : opdock_description{}, found_(std::move(found)) {
    for (const int index : found_.inputs) add_variable(index);
    for (const int index : found_.outputs) add_variable(index);
    for (const GraphDescription::Obstacle& obstacle : found_.obstacles)
      for (const std::string& node : obstacle.nodes)
        if (obstacle.is_needed)
          obstacles_.push_back({node.c_str(), obstacle.op.c_str(), obstacle.reason.c_str()});
    for (const auto& [key, text] : found_.metadata) entries_.push_back({key.c_str(), text.c_str()});
    for (GraphDescription::Variable& variable : found_.variables) variable.value.reset();
    inputs = variables_.data();
    input_count = found_.inputs.size();
    outputs = inputs + input_count;
    output_count = found_.outputs.size();
    obstacles = obstacles_.data();
    obstacle_count = obstacles_.size();
    metadata = entries_.data();
    metadata_count = entries_.size();
  }

 private:
  void add_variable(int index) {
    const GraphDescription::Variable& variable = found_.variables[index];
    const std::optional<Shape>& shape = variable.shape;
    variables_.push_back(
        {variable.name.c_str(), static_cast<int32_t>(variable.dtype.value_or(DType{})),
         shape ? static_cast<int32_t>(shape->size()) : -1, shape ? shape->data() : nullptr});
  }

  GraphDescription found_;
  std::vector<opdock_variable> variables_;
  std::vector<opdock_obstacle> obstacles_;
  std::vector<opdock_entry> entries_;
};

const Graph& held(const opdock_graph* graph) { return required(graph, "the graph")->held; }

RunOptions options_of(const opdock_run_options* pointer) {
  const opdock_run_options given = current(pointer, "opdock_run_options");
  RunOptions options{.fuse = given.no_fuse == 0, .threads = given.threads};
  if (given.max_bytes != 0) options.max_bytes = given.max_bytes;
  if (given.max_iterations != 0) options.max_iterations = given.max_iterations;
  if (given.timeout_seconds != 0) options.deadline = detail::deadline_after(given.timeout_seconds);
  if (given.seed != nullptr) options.seed = *given.seed;
  return options;
}

NamedTensors tensors_of(const opdock_named_tensor* given, size_t count, const char* what) {
  NamedTensors tensors;
  for (const auto& [name, tensor] : list(given, count, what)) {
    const std::string label = required(name, "a name");
    ensure(tensor != nullptr, "the tensor for '{}' is null", label);
    ensure(tensors.emplace(label, tensor->held).second, "'{}' is twice among {}", label, what);
  }
  return tensors;
}

}  // namespace

opdock_status opdock_graph_load(const char* path, opdock_graph** graph) {
  return give(graph, [&] { return new opdock_graph{Graph::load(required(path, "the path"))}; });
}

opdock_status opdock_graph_load_bytes(const void* bytes, size_t size, opdock_graph** graph) {
  return give(graph, [&] {
    return new opdock_graph{
        Graph::load(list(static_cast<const std::byte*>(bytes), size, "the bytes"))};
  });
}

void opdock_graph_free(opdock_graph* graph) { delete graph; }

opdock_status opdock_graph_describe(const opdock_graph* graph, const char* const* outputs,
                                    size_t output_count, opdock_description** description) {
  return give(description, [&] {
    std::vector<std::string> names;
    for (const char* name : list(outputs, output_count, "the outputs"))
      names.emplace_back(required(name, "a name"));
    return new Description(held(graph).describe(names));
  });
}

void opdock_description_free(opdock_description* description) {
  delete static_cast<Description*>(description);
}

opdock_status opdock_graph_run(const opdock_graph* graph, const opdock_named_tensor* inputs,
                               size_t input_count, const opdock_run_options* options,
                               opdock_named_tensor* outputs, size_t output_count) {
  return guarded([&] {
    const std::span places = list(outputs, output_count, "the outputs");
    NamedTensors results;
    try {
      ensure(!places.empty(), "no output is named");
      RunOptions run = options_of(options);
      for (const auto& place : places) run.outputs.emplace_back(required(place.name, "a name"));
      ensure(std::set(run.outputs.begin(), run.outputs.end()).size() == places.size(),
             "a name is twice among the outputs");
      results = held(graph).run(tensors_of(inputs, input_count, "the inputs"), run);
    } catch (...) {
      for (opdock_named_tensor& place : places) place.tensor = nullptr;
      throw;
    }
    for (auto& [name, tensor] : places) tensor = new opdock_tensor{results.at(name)};
  });
}

opdock_status opdock_graph_run_into(const opdock_graph* graph, const opdock_named_tensor* inputs,
                                    size_t input_count, const opdock_run_options* options,
                                    const opdock_named_tensor* outputs, size_t output_count) {
  return guarded([&] {
    ensure(output_count > 0, "no output is named");
    held(graph).run_into(tensors_of(inputs, input_count, "the inputs"),
                         tensors_of(outputs, output_count, "the outputs"), options_of(options));
  });
}
