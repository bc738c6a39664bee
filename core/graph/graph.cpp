// The public face of a graph: names go in, and tensors come out.
#include <fstream>
#include <opdock/message.hpp>

#include "engine/editions.hpp"
#include "graph/executor.hpp"
#include "graph/saved_file.hpp"
#include "registry/names.hpp"
#include "tensor/memory.hpp"

namespace opdock {
namespace detail {
namespace {

std::string listed(const std::vector<std::string>& names) {
  constexpr size_t most_shown = 20;
  std::string text = names.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(names.size(), most_shown); ++i)
    text += message_of("{}'{}'", i == 0 ? "" : ", ", names[i]);
  return names.size() > most_shown ? text + ", ..." : text;
}

/// Those of the tensors whose memory lies apart from that of all the others.
std::vector<bool> lie_apart(const std::vector<const Tensor*>& tensors) {
  std::vector<std::tuple<intptr_t, intptr_t, size_t>> spans;
  spans.reserve(tensors.size());
  for (const Tensor* tensor : tensors) {
    const Extent extent = extent_of(tensor->dtype(), tensor->shape(), tensor->strides());
    const auto first = reinterpret_cast<intptr_t>(tensor->data());
    spans.emplace_back(first + extent.low, first + extent.high, spans.size());
  }
  std::ranges::sort(spans);
  std::vector<bool> apart(spans.size());
  intptr_t reached = 0;
  for (size_t i = 0; i < spans.size(); ++i) {
    const auto [low, high, index] = spans[i];
    apart[index] = reached <= low && (i + 1 == spans.size() || high <= std::get<0>(spans[i + 1]));
    reached = std::max(reached, high);
  }
  return apart;
}

}  // namespace

class Session {
 public:
  explicit Session(Model read) : model(std::move(read)), outputs(own_outputs(model)) {}

  std::vector<std::string> names_of(const std::vector<int>& variables) const {
    std::vector<std::string> names;
    names.reserve(variables.size());
    for (const int variable : variables) names.push_back(model.variables[variable].name);
    return names;
  }

  int variable_named(const std::string& wanted) const {
    const auto found = model.by_name.find(wanted);
    if (found != model.by_name.end()) return found->second;
    std::vector<std::string> all;
    all.reserve(model.variables.size());
    for (const Variable& variable : model.variables) all.push_back(variable.name);
    throw_error("the graph has no variable '{}' (its own outputs are {}){}", wanted,
                listed(names_of(outputs)), suggest(wanted, all));
  }

  /// Each result is row-major and the caller's own, and may already lie in its destination.
  NamedTensors run(const NamedTensors& inputs, std::vector<int> wanted,
                   const Destinations& destinations, const RunOptions& options) try {
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    const std::shared_ptr<Route> route = routes_.get(
        [&](const Route& known) {
          return known.fuse == options.fuse && known.schedule.outputs == wanted;
        },
        [&] { return std::make_shared<Route>(make_schedule(model, wanted), options.fuse); });
    Values values(model, options.max_bytes);
    feed(inputs, route->schedule, values);
    execute(model, *route, shared_, values, destinations, options);
    NamedTensors results;
    for (const int variable : wanted) {
      const std::string& label = model.variables[variable].name;
      const Held held = values[variable];
      ensure(held.tensor != nullptr, "'{}' has no value: it lies in a branch that was not taken",
             label);
      results.emplace(label,
                      held.is_own ? *held.tensor : values.copy(*held.tensor, held.tensor->dtype()));
    }
    return results;
  } catch (const std::bad_alloc&) {
    throw Error("the run is out of memory");
  }

  const Model model;
  const std::vector<int> outputs;

 private:
  void feed(const NamedTensors& inputs, const Schedule& schedule, Values& values) const {
    for (const auto& [label, tensor] : inputs) {
      const auto found = model.by_name.find(label);
      if (found == model.by_name.end() ||
          model.variables[found->second].kind != Variable::Kind::placeholder) {
        const std::vector<std::string> names = names_of(schedule.placeholders);
        throw_error("the graph has no input '{}' (it needs {}){}", label, listed(names),
                    suggest(label, names));
      }
      const DType declared = model.variables[found->second].dtype;
      values.set(found->second, name(declared).empty() || declared == tensor.dtype()
                                    ? Held::lent(tensor, false)
                                    : Held::of(values.copy(tensor, declared)));
    }
    std::vector<int> missing;
    for (const int placeholder : schedule.placeholders) {
      const std::optional<Tensor>& fallback = model.variables[placeholder].value;
      if (values[placeholder].tensor) continue;
      if (fallback)
        values.set(placeholder, Held::lent(*fallback, true));
      else
        missing.push_back(placeholder);
    }
    if (!missing.empty())
      throw_error("no value was given for {} (the graph needs {})", listed(names_of(missing)),
                  listed(names_of(schedule.placeholders)));
  }

  Shared shared_;
  Recent<Route> routes_;
};

const Model& model_of(const Graph& graph) { return Access::session(graph).model; }

}  // namespace detail

Graph Graph::load(const std::filesystem::path& path, const Registry& registry) {
  try {
    std::error_code problem;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(path, problem));
    detail::ensure(problem != std::errc::not_supported, "it is not a regular file");
    detail::ensure(!problem, "{}", problem.message());
    detail::check_graph_size(size);
    const std::shared_ptr<std::byte> bytes = detail::allocate_bytes(size);
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(bytes.get()), size))
      throw Error(std::generic_category().message(errno));
    return Graph(std::make_shared<detail::Session>(
        detail::read_model({bytes.get(), static_cast<size_t>(size)}, registry)));
  } catch (const Error& error) {
    detail::throw_error("cannot load {}: {}", path.native(), error.what());
  }
}

Graph Graph::load(std::span<const std::byte> bytes, const Registry& registry) {
  try {
    return Graph(std::make_shared<detail::Session>(detail::read_model(bytes, registry)));
  } catch (const Error& error) {
    detail::throw_error("cannot load the graph: {}", error.what());
  }
}

std::vector<GraphInput> Graph::inputs() const {
  std::vector<GraphInput> all;
  for (const int source : needed_sources(session_->model, session_->outputs))
    if (const detail::Variable& variable = session_->model.variables[source];
        variable.kind == detail::Variable::Kind::placeholder)
      all.push_back({variable.name, name(variable.dtype).empty() ? DType::uint8 : variable.dtype,
                     variable.shape});
  return all;
}

std::vector<std::string> Graph::outputs() const { return session_->names_of(session_->outputs); }

NamedTensors Graph::run_any(const NamedTensors& inputs, detail::AnyEdition given) const {
  const detail::Current<RunOptions> current(given);
  const RunOptions& options = *current;
  std::vector<int> wanted;
  wanted.reserve(options.outputs.size());
  for (const std::string& label : options.outputs)
    wanted.push_back(session_->variable_named(label));
  if (wanted.empty()) wanted = session_->outputs;
  detail::ensure(!wanted.empty(), "the graph has no outputs of its own, so name those wanted");
  return session_->run(inputs, std::move(wanted), {}, options);
}

void Graph::run_into_any(const NamedTensors& inputs, const NamedTensors& outputs,
                         detail::AnyEdition options) const {
  std::vector<int> wanted;
  std::vector<const Tensor*> tensors;
  for (const auto& [label, tensor] : outputs) {
    detail::ensure(tensor.is_writable(), "the tensor for '{}' is read-only", label);
    wanted.push_back(session_->variable_named(label));
    tensors.push_back(&tensor);
  }
  for (const auto& [label, tensor] : inputs) tensors.push_back(&tensor);
  const std::vector<bool> apart = detail::lie_apart(tensors);
  detail::Destinations destinations;
  for (size_t k = 0; k < wanted.size(); ++k)
    if (apart[k]) destinations.emplace(wanted[k], *tensors[k]);
  const NamedTensors results =
      session_->run(inputs, wanted, destinations, *detail::Current<RunOptions>(options));
  for (const auto& [label, result] : results) {
    const Tensor& given = outputs.at(label);
    if (given.dtype() != result.dtype() || given.shape() != result.shape())
      detail::throw_error("'{}' is {}, but the tensor given for it is {}", label,
                          to_text(result.dtype(), result.shape()),
                          to_text(given.dtype(), given.shape()));
    if (given.data() != result.data()) given.copy_from(result);
  }
}

}  // namespace opdock
