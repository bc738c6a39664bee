#include "sketch.hpp"

#include <algorithm>
#include <set>

namespace opdock::test {
namespace {

using detail::Node;
using detail::Variable;

/// A node with its role, or else its op or the reason why there is none.
Node node_for(const std::string& label, const Registry& registry) {
  using enum Node::Role;
  static const std::map<std::string, Node::Role> roles{{"switch", branch},
                                                       {"merge", merge},
                                                       {"next_iteration", next_iteration},
                                                       {"exit", exit},
                                                       {"enter", enter},
                                                       {"create_list", list_create},
                                                       {"write_list", list_write},
                                                       {"read_list", list_read},
                                                       {"scatter_list", list_scatter},
                                                       {"gather_list", list_gather},
                                                       {"split_list", list_split},
                                                       {"stack_list", list_concatenate},
                                                       {"size_list", list_size}};
  Node node;
  node.op_name = label.substr(label.find('/') + 1);
  try {
    if (roles.contains(label)) {
      node.role = roles.at(label);
    } else {
      node.op = registry.at(label);
    }
  } catch (const OpNotFound& error) {
    node.problem = error.what();
  }
  return node;
}

std::string output_name(const std::string& node, int output) {
  return output == 0 ? node : node + ":" + std::to_string(output);
}

}  // namespace

std::string Sketch::input(const std::string& name, DType dtype) {
  return sources_.emplace_back(Source{name, dtype, {}, {}}).name;
}

std::string Sketch::constant(const Tensor& value, const Names& controls) {
  return sources_.emplace_back(Source{fresh_name(), value.dtype(), value, controls}).name;
}

std::string Sketch::add(SketchNode node, std::string name) {
  return nodes_.emplace_back(name.empty() ? fresh_name() : std::move(name), std::move(node)).first;
}

Sketch::Names Sketch::loop(const Names& start,
                           const std::function<std::string(const Names&)>& condition,
                           const std::function<Names(const Names&)>& body) {
  const int64_t frame = ++made_;
  Names back, merged, inside, result;
  for (const std::string& value : start) {
    back.push_back(fresh_name());
    merged.push_back(add({"merge", {add({"enter", {value}, {.iargs = {frame}}}), back.back()}}));
  }
  const std::string goes_on = condition(merged);
  for (const std::string& value : merged) {
    const std::string branch = add({.op = "switch", .inputs = {value, goes_on}, .outputs = 2});
    result.push_back(add({"exit", {branch}}));
    inside.push_back(output_name(branch, 1));
  }
  const Names next = body(inside);
  for (size_t i = 0; i < next.size(); ++i) add({"next_iteration", {next[i]}}, back[i]);
  return result;
}

detail::Model Sketch::model(const Registry& registry) const {
  detail::ModelBuilder builder;
  const auto variables = [&](const Names& names) {
    std::vector<int> all(names.size());
    std::ranges::transform(names, all.begin(), [&](auto& name) { return builder.variable(name); });
    return all;
  };
  for (const Source& source : sources_)
    builder.add_variable(
        {.name = source.name,
         .kind = source.value ? Variable::Kind::constant : Variable::Kind::placeholder,
         .dtype = source.dtype,
         .value = source.value});
  std::vector<int> results;
  std::set<int> read;
  for (const auto& [name, sketched] : nodes_) {
    Node node = node_for(sketched.op, registry);
    node.name = name;
    node.args = sketched.args;
    if (sketched.dtype) node.args.dtype = sketched.dtype;
    if (node.role == Node::Role::enter) node.loop = std::to_string(node.args.iargs.at(0));
    node.inputs = variables(sketched.inputs);
    node.controls = variables(sketched.controls);
    for (int k = 0; k < sketched.outputs; ++k)
      node.outputs.push_back(results.emplace_back(builder.variable(output_name(name, k))));
    node.types.assign(sketched.outputs, sketched.dtype);
    for (const auto* uses : {&node.inputs, &node.controls}) read.insert(uses->begin(), uses->end());
    builder.add_node(std::move(node));
  }
  for (const Source& source : sources_)
    if (!source.controls.empty())
      builder.add_controls(builder.variable(source.name), variables(source.controls));
  std::erase_if(results, [&](int result) { return read.contains(result); });
  return builder.finish(results);
}

Steps fused_steps(const Graph& graph, const NamedTensors& inputs, double tolerance) {
  std::vector<StepTime> profile;
  const NamedTensors fused = graph.run(inputs, {.profile = &profile});
  for (const auto& [label, want] : graph.run(inputs, {.fuse = false}))
    BOOST_TEST((tolerance == 0 ? identical(fused.at(label), want)
                               : close(fused.at(label), want, tolerance, tolerance)));
  Steps steps;
  for (const StepTime& step : profile) steps.push_back(step.nodes);
  return steps;
}

}  // namespace opdock::test
