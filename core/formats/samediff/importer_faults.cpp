#include "formats/samediff/importer_faults.hpp"

#include <opdock/message.hpp>
#include <set>

#include "graph/model.hpp"

namespace opdock::detail::samediff {
namespace {

constexpr int64_t trial_bytes = int64_t{256} << 20;
constexpr int64_t trial_iterations = 1000;

bool runs(const Node& node, std::string_view op) {
  return node.op && node.op->category() == Category::custom && node.op->name() == op;
}

/// Java's own methods name a node "softmax" or "softmax_2", and mean the axis that they give.
bool may_be_imported_softmax(const Node& node) {
  const size_t stem = node.name.find_last_not_of("_0123456789") + 1;
  return runs(node, "softmax") && node.inputs.size() == 1 && node.args.iargs == Shape{1} &&
         node.name.substr(0, stem) != "softmax";
}

/// The variables' values for inputs of zeros, with 1 for each unknown size. None if that fails.
NamedTensors trial_run(const Graph& graph, const std::vector<int>& variables) {
  const Model& model = model_of(graph);
  RunOptions options{.fuse = false, .max_bytes = trial_bytes, .max_iterations = trial_iterations};
  for (const int index : variables) options.outputs.push_back(model.variables[index].name);
  try {
    NamedTensors zeros;
    for (const int index : needed_sources(model, variables)) {
      const Variable& source = model.variables[index];
      if (source.kind != Variable::Kind::placeholder || source.value || source.weight) continue;
      if (!source.shape || !source.dtype) return {};
      Shape shape = *source.shape;
      for (int64_t& size : shape) size = size < 0 ? 1 : size;
      zeros[source.name] = Tensor::zeros(*source.dtype, {}).broadcast(shape);
      if (zeros[source.name].size() > trial_bytes) return {};
    }
    return graph.run(zeros, options);
  } catch (const Error&) {
    return {};
  }
}

void add_softmax_faults(const Graph& graph, const std::vector<const Node*>& suspects,
                        std::vector<GraphWarning>& faults) {
  std::set<int> operands;
  for (const Node* node : suspects) operands.insert(node->inputs[0]);
  if (operands.empty()) return;
  const NamedTensors values = trial_run(graph, {operands.begin(), operands.end()});
  for (const Node* node : suspects) {
    const auto value = values.find(model_of(graph).variables[node->inputs[0]].name);
    if (value == values.end() || value->second.rank() <= 2) continue;
    faults.push_back({node->name, fmt::format("softmax runs along axis 1 of an input of rank {}. "
                                              "The TensorFlow importer writes 1 for the last axis",
                                              value->second.rank())});
  }
}

}  // namespace

std::vector<GraphWarning> importer_faults(const Graph& graph, const std::vector<bool>& among) {
  const Model& model = model_of(graph);
  std::vector<GraphWarning> faults;
  std::vector<const Node*> softmaxes;
  for (size_t index = 0; index < model.nodes.size(); ++index) {
    const Node& node = model.nodes[index];
    if (among[index] && may_be_imported_softmax(node)) softmaxes.push_back(&node);
    if (among[index] && runs(node, "image_resize") && !node.args.bargs.empty() &&
        node.args.bargs[0])
      faults.push_back({node.name,
                        "image_resize is to keep the aspect ratio, which ND4J does not do. Unless "
                        "the size has that ratio, the image is stretched and then cut or padded"});
    if (!among[index] || !runs(node, "matmul")) continue;
    if (!node.args.params.empty() && node.args.params[0] == 0)
      faults.push_back({node.name,
                        "matmul has alpha = 0, so it gives zeros. "
                        "The ONNX importer writes that for a MatMul"});
    if (node.inputs.size() > 2)
      faults.push_back(
          {node.name, fmt::format("matmul ignores its third input, '{}'. The ONNX "
                                  "importer puts a Gemm's bias there, and never adds it",
                                  model.variables[node.inputs[2]].name)});
  }
  add_softmax_faults(graph, softmaxes, faults);
  return faults;
}

}  // namespace opdock::detail::samediff
