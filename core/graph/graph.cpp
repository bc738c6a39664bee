// The public face of a graph: names go in, and tensors come out.
#include <opdock/message.hpp>

#include "engine/weight.hpp"
#include "graph/editions.hpp"
#include "graph/executor.hpp"
#include "graph/structural_nodes.hpp"
#include "registry/names.hpp"

namespace opdock {
namespace detail {
namespace {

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
  explicit Session(Model built) : model(std::move(built)) { shared.generator = model.generator; }

  /// Each result is row-major and the caller's own, and may already lie in its destination.
  NamedTensors run(const NamedTensors& inputs, std::vector<int> wanted,
                   const Destinations& destinations, const RunOptions& options) try {
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    const std::shared_ptr<Route> route = routes_.get(
        routes_kept,
        [&](const Route& known) {
          return known.fuse == options.fuse && known.schedule.outputs == wanted;
        },
        [&] { return std::make_shared<Route>(make_schedule(model, wanted), options.fuse); });
    Values values(model, options.max_bytes);
    feed(inputs, route->schedule, values);
    execute(model, *route, shared, values, destinations, options);
    NamedTensors results;
    for (const int variable : wanted) {
      const std::string& label = model.variables[variable].name;
      const Held held = values[variable];
      ensure(held.tensor != nullptr, "'{}' has no value: it lies in a branch that was not taken",
             label);
      ensure(!is_empty_optional(held), "'{}' has no value: it is an empty optional", label);
      results.emplace(label,
                      held.is_own ? *held.tensor : values.copy(*held.tensor, held.tensor->dtype()));
    }
    return results;
  } catch (const std::bad_alloc&) {
    throw Error("the run is out of memory");
  }

  static constexpr size_t routes_kept = 8;

  const Model model;
  Shared shared;

 private:
  std::vector<std::string> input_names(const Schedule& schedule) const {
    std::vector<int> inputs = schedule.placeholders;
    std::erase_if(inputs, [&](int v) { return model.variables[v].need == Variable::Need::weight; });
    return names_of(model, inputs);
  }

  void feed(const NamedTensors& inputs, const Schedule& schedule, Values& values) const {
    for (const auto& [label, tensor] : inputs) {
      const auto found = model.by_name.find(label);
      if (found == model.by_name.end() ||
          model.variables[found->second].kind != Variable::Kind::placeholder) {
        const std::vector<std::string> names = input_names(schedule);
        throw_error("the graph has no input '{}' (it needs {}){}", label, listed(names),
                    suggest(label, names));
      }
      const DType declared = model.variables[found->second].dtype.value_or(tensor.dtype());
      values.set(found->second, declared == tensor.dtype()
                                    ? Held::lent(tensor, false)
                                    : Held::of(values.copy(tensor, declared)));
    }
    std::vector<int> missing;
    for (const int placeholder : schedule.placeholders) {
      const std::optional<Tensor>& fallback = model.variables[placeholder].value;
      if (values.weight(placeholder) != nullptr || values[placeholder].tensor) continue;
      if (fallback)
        values.set(placeholder, Held::lent(*fallback, true));
      else if (model.variables[placeholder].need == Variable::Need::optional)
        values.set(placeholder, empty_optional());
      else
        missing.push_back(placeholder);
    }
    if (!missing.empty())
      throw_error("no value was given for {} (the graph needs {})",
                  listed(names_of(model, missing)), listed(input_names(schedule)));
  }

  Recent<Route> routes_;
};

Graph graph_of(Model model) {
  for (Variable& variable : model.variables)
    if (variable.value && Weight::suits(*variable.value))
      variable.weight = std::make_shared<Weight>(*std::exchange(variable.value, {}));
  return Access::wrap<Graph>(std::make_shared<Session>(std::move(model)));
}

const Model& model_of(const Graph& graph) { return Access::session(graph).model; }

}  // namespace detail

std::vector<GraphInput> Graph::inputs() const {
  std::vector<GraphInput> all;
  for (const int source : needed_sources(session_->model, session_->model.outputs))
    if (const detail::Variable& variable = session_->model.variables[source];
        variable.kind == detail::Variable::Kind::placeholder &&
        variable.need != detail::Variable::Need::weight)
      all.push_back({variable.name, variable.dtype.value_or(DType::uint8), variable.shape});
  return all;
}

std::vector<std::string> Graph::outputs() const {
  return names_of(session_->model, session_->model.outputs);
}

void Graph::keep_plans(int count) const {
  detail::ensure(count >= 1, "a graph must keep at least 1 plan, not {}", count);
  session_->shared.plans_kept = count;
}

NamedTensors Graph::run_any(const NamedTensors& inputs, detail::AnyEdition given) const {
  const detail::Current<RunOptions> current(given);
  const RunOptions& options = *current;
  std::vector<int> wanted = outputs_named(session_->model, options.outputs);
  detail::ensure(!wanted.empty(), "the graph has no outputs of its own, so name those wanted");
  return session_->run(inputs, std::move(wanted), {}, options);
}

void Graph::run_into_any(const NamedTensors& inputs, const NamedTensors& outputs,
                         detail::AnyEdition options) const {
  std::vector<int> wanted;
  std::vector<const Tensor*> tensors;
  for (const auto& [label, tensor] : outputs) {
    detail::ensure(tensor.is_writable(), "the tensor for '{}' is read-only", label);
    wanted.push_back(variable_named(session_->model, label));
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
                          detail::to_text(result.dtype(), result.shape()),
                          detail::to_text(given.dtype(), given.shape()));
    if (given.data() != result.data()) given.copy_from(result);
  }
}

}  // namespace opdock
