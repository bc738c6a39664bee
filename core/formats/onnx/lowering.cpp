// Scopes, the nodes that are ops, and the inlining of functions.
#include "formats/onnx/lowering.hpp"

#include <opdock/message.hpp>
#include <utility>

#include "registry/attributes.hpp"

namespace opdock::detail::onnx {
namespace {

/// About what a node takes in a Model, apart from its names and attributes.
constexpr int64_t node_bytes = 1024;
constexpr int64_t most_inlined_nodes = 250'000;

/// An Error that names its node already.
struct NodeError : Error {
  using Error::Error;
};

Link link_named(const Scope& scope, const std::string& name) {
  if (name.empty()) return {};
  for (const Scope* each = &scope; each != nullptr; each = each->outer)
    if (const auto found = each->names.find(name); found != each->names.end()) return found->second;
  throw_error("'{}' is used, but nothing defines it", name);
}

/// Every node within it repeats the name, so only the end of a long one is kept.
std::string prefix_of(const Site& site) {
  constexpr size_t longest = 200;
  const size_t size = site.name.size();
  return (size > longest ? "..." + site.name.substr(size - longest) : site.name) + "/";
}

int64_t bytes_of(const SavedAttribute& saved) {
  const auto count = []<class T>(const T& value) -> int64_t {
    if constexpr (std::same_as<T, Names>) {
      int64_t bytes = 0;
      for (const std::string& text : value) bytes += sizeof(std::string) + text.size();
      return bytes;
    } else if constexpr (std::ranges::range<T>) {
      return value.size() * sizeof(value[0]);
    } else {
      return 0;
    }
  };
  return 128 + std::ssize(saved.name) + (saved.value ? std::visit(count, *saved.value) : 0);
}

std::string why_missing(const SavedNode& node, int opset) {
  constexpr std::string_view unsupported_domains[] = {"ai.onnx.ml", "ai.onnx.training",
                                                      "ai.onnx.preview.training", "com.microsoft"};
  constexpr std::string_view unsupported_ops[] = {"ImageDecoder", "RegexFullMatch", "StringConcat",
                                                  "StringNormalizer", "StringSplit"};
  const bool is_unsupported = node.domain.empty()
                                  ? std::ranges::count(unsupported_ops, node.type) > 0
                                  : std::ranges::count(unsupported_domains, node.domain) > 0;
  return message_of(is_unsupported
                        ? "{} of the domain {}, opset {}, is not supported; a plugin can supply it"
                        : "no plugin has {} of the domain {}, opset {}",
                    node.type, node.domain.empty() ? "ai.onnx" : node.domain, opset);
}

}  // namespace

Lowering::Lowering(const SavedModel& saved, const Registry& registry)
    : saved_(saved), registry_(registry) {}

Links Lowering::add_graph(const SavedGraph& graph, Scope& scope) {
  const auto next_variable = [&] { return static_cast<int>(builder.model().variables.size()); };
  for (const SavedTensor& tensor : graph.initialisers) {
    if (scope.names.contains(tensor.name)) continue;  // It is an input's default.
    const int first_new = next_variable();
    define(scope, tensor.name,
           add_constant(scope.prefix + tensor.name, tensor.value, tensor.problem), first_new);
  }
  for (const SavedNode& node : graph.nodes) try {
      const int first_new = next_variable();
      const Links results = add_saved(node, graph, scope);
      for (size_t k = 0; k < node.outputs.size(); ++k) {
        if (node.outputs[k].empty()) continue;
        ensure(k < results.size() && results[k].is_given(), "it gives no output {}", k);
        define(scope, node.outputs[k], results[k], first_new);
      }
    } catch (const NodeError&) {
      throw;
    } catch (const Error& error) {
      throw NodeError(
          message_of("node '{}' ({}): {}", scope.prefix + node.label(), node.type, error.what()));
    }
  Links outputs;
  for (const SavedValue& output : graph.outputs) {
    spend(sizeof(Link) + output.name.size());
    ensure(!output.name.empty(), "an output of its graph has no name");
    outputs.push_back(link_named(scope, output.name));
  }
  return outputs;
}

/// Users may ask for any tensor of the main graph, so there each name has a variable of its own.
/// Those from `first_new` on have no other name in the file.
void Lowering::define(Scope& scope, const std::string& name, Link link, int first_new) {
  spend(64 + name.size());
  if (scope.prefix.empty() && !link.is_sequence) {
    if (link.variable < first_new || builder.is_named(link.variable))
      link = add_step({.name = name}, link.is_tensor() ? Node::Role::guard : Node::Role::pass,
                      {link}, link);
    builder.name(link.variable, name);
  }
  scope.names[name] = link;
}

Site Lowering::site_of(const SavedNode& node, const Scope& scope) {
  Site site{scope.prefix + node.label(),
            (node.domain.empty() ? "onnx" : node.domain) + "." + node.type};
  spend(64 + site.name.size() + site.op_name.size());
  // A function may leave a domain to the model. Writers often leave out their own.
  for (const Opsets* opsets : {&saved_.opsets, &scope.opsets})
    if (const auto found = opsets->find(node.domain); found != opsets->end())
      site.opset = found->second;
  ensure(site.opset > 0 || !node.domain.empty(), "the model names no opset of the default domain");
  for (const std::string& input : node.inputs) {
    spend(sizeof(Link) + input.size());
    site.inputs.push_back(link_named(scope, input));
  }
  for (const SavedAttribute& attribute : node.attributes) {
    Setting setting{&attribute, &scope};
    spend(bytes_of(attribute));
    if (!attribute.reference.empty()) {
      const auto given = scope.arguments.find(attribute.reference);
      if (given == scope.arguments.end()) continue;
      setting = given->second;
      spend(bytes_of(*setting.saved));
    }
    ensure(site.settings.emplace(attribute.name, setting).second, "it has the attribute '{}' twice",
           attribute.name);
  }
  return site;
}

Links Lowering::add_saved(const SavedNode& node, const SavedGraph& graph, const Scope& scope) {
  Site site = site_of(node, scope);
  for (const std::string& output : node.outputs) {
    const auto found = graph.declared.find(output);
    site.declared.push_back(found != graph.declared.end() ? &found->second : nullptr);
  }
  spend(node.outputs.size() * sizeof(Variable));
  const auto function = saved_.functions.find({node.domain, node.type, node.overload});
  if (function != saved_.functions.end()) return add_call(site, function->second);
  if (node.domain.empty()) {
    if (std::optional<Links> outputs = add_control_flow(*this, site, node.type)) return *outputs;
    if (const std::optional<Link> output = add_structural(*this, site, node.type)) return {*output};
  }
  return add_op(site, node);
}

Links Lowering::add_op(const Site& site, const SavedNode& saved) {
  Node node;
  node.name = site.name;
  node.op_name = site.op_name;
  const auto [known, is_new] = ops_.try_emplace(site.op_name);
  if (is_new) known->second = registry_.find(Category::custom, site.op_name);
  node.op = known->second;
  for (int64_t k = 0; k < std::ssize(site.inputs); ++k) {
    if (site.has_input(k))
      node.inputs.push_back((node.op ? site.tensor(k) : site.inputs[k]).variable);
    else
      node.args.absent_inputs.push_back(k);
  }
  for (const auto& [label, setting] : site.settings) {
    if (setting.saved->value)
      node.args.attributes.emplace(label, *setting.saved->value);
    else
      node.problem = message_of("attribute '{}': {}", label, setting.saved->problem.c_str());
  }
  if (saved.domain.empty()) take_seed(node.args.attributes);
  if (!node.op) node.problem = why_missing(saved, site.opset);
  size_t count = saved.outputs.size();
  while (count > 0 && saved.outputs[count - 1].empty()) --count;
  if (count == 0) return {};
  // Split makes as many parts as it has outputs, named or not.
  if (saved.domain.empty() && saved.type == "Split") count = saved.outputs.size();
  Links outputs;
  for (size_t k = 0; k < count; ++k) {
    node.outputs.push_back(builder.add_hidden({saved.outputs[k]}));
    outputs.push_back({.variable = node.outputs.back(), .is_unknown = !node.op});
  }
  node.args.outputs = static_cast<int>(count);
  node.args.opset = site.opset;
  add_node(std::move(node));
  return outputs;
}

Links Lowering::add_call(const Site& site, const SavedFunction& function) {
  const bool was_inlining = std::exchange(is_inlining_, true);
  const size_t most = function.body.inputs.size();
  ensure(site.inputs.size() <= most, "it has {} inputs, but its function takes {}",
         site.inputs.size(), most);
  Settings arguments = site.settings;
  const Settings none;
  const Scope of_defaults{function.opsets, none};
  for (const SavedAttribute& fallback : function.defaults) {
    spend(bytes_of(fallback));
    arguments.emplace(fallback.name, Setting{&fallback, &of_defaults});
  }
  Links inputs = site.inputs;
  inputs.resize(most);
  Links outputs =
      add_nested(function.body, {function.opsets, arguments, nullptr, prefix_of(site)}, inputs);
  is_inlining_ = was_inlining;
  return outputs;
}

Links Lowering::add_subgraph(const Site& site, const char* label, const Links& inputs) {
  const auto& [saved, scope] = site.graph(label);
  const SavedGraph& graph = *saved->graph;
  // Old files list a subgraph's initialisers after its true inputs.
  ensure(inputs.size() <= graph.inputs.size() &&
             inputs.size() + graph.initialisers.size() >= graph.inputs.size(),
         "its {} must have {} inputs, but has {}", label, inputs.size(), graph.inputs.size());
  const Links outputs = add_nested(
      graph, {scope->opsets, scope->arguments, scope, prefix_of(site) + label + "/"}, inputs);
  ensure(std::ranges::all_of(outputs, &Link::is_given), "an output of its {} is left out", label);
  return outputs;
}

Links Lowering::add_nested(const SavedGraph& graph, Scope scope, const Links& inputs) {
  ensure(++depth_ <= most_depth,
         "subgraphs and functions nest deeper than the limit of {}, or a function calls itself",
         most_depth);
  for (size_t k = 0; k < inputs.size(); ++k) define(scope, graph.inputs[k].name, inputs[k], 0);
  Links outputs = add_graph(graph, scope);
  --depth_;
  return outputs;
}

Link Lowering::add_constant(const std::string& name, std::optional<Tensor> value,
                            std::string problem) {
  spend(sizeof(Variable) + name.size() + (value ? value->rank() * sizeof(Link) : 0));
  Variable constant{name, Variable::Kind::constant};
  if (value) constant.dtype = value->dtype();
  constant.value = std::move(value);
  constant.problem = std::move(problem);
  return {builder.add_hidden(std::move(constant))};
}

Link Lowering::add_step(const Site& site, Node::Role role, const Links& inputs, Link like,
                        Node node) {
  node.name = site.name;
  node.op_name = site.op_name;
  node.role = role;
  for (const Link& input : inputs)
    if (input.is_given()) node.inputs.push_back(input.variable);
  like.variable = node.outputs.empty() ? node.outputs.emplace_back(builder.add_hidden({site.name}))
                                       : node.outputs[0];
  add_node(std::move(node));
  return like;
}

void Lowering::add_node(Node node) {
  spend(node_bytes + (2 * node.name.size()));
  if (pivot >= 0) node.controls.push_back(pivot);
  builder.add_node(std::move(node));
}

/// An op holds no state, so with a seed of its own it would draw the same numbers in every run and
/// iteration. The graph's generator takes the seed instead.
void Lowering::take_seed(Attributes& attributes) {
  const auto given = attributes.find("seed");
  const std::optional<Attribute> seed =
      given != attributes.end() ? converted(given->second, AttributeType::real) : std::nullopt;
  if (!seed) return;
  const uint64_t earlier = generator.value_or(Generator{}).node;
  generator = Generator{0, (31 * earlier) + std::hash<double>{}(std::get<double>(*seed) + 0.5)};
  attributes.erase(given);
}

/// A few functions that each call the next twice would otherwise fill the memory.
void Lowering::spend(int64_t bytes) {
  if (is_inlining_) inlined_bytes_ += bytes;
  ensure(inlined_bytes_ <= most_inlined_nodes * node_bytes,
         "inlining the model's functions goes past the limit of {} MB of nodes",
         most_inlined_nodes * node_bytes / 1'000'000);
}

}  // namespace opdock::detail::onnx
