// Telling an ONNX model from other files, and the inputs and outputs of its main graph.
#include "formats/onnx/reader.hpp"

#include <opdock/message.hpp>

#include "formats/onnx/fields.hpp"
#include "formats/onnx/lowering.hpp"

namespace opdock::detail::onnx {
namespace {

constexpr const char* sequence_problem =
    "it is a sequence, which is not supported as a graph's input or output";

Variable declared(const SavedValue& value) {
  Variable variable{value.name, Variable::Kind::placeholder, value.dtype};
  variable.shape = value.shape;
  variable.size_names = value.size_names;
  variable.has_rank = value.shape.has_value();
  variable.problem = value.is_sequence ? sequence_problem : value.problem;
  variable.need = value.is_optional ? Variable::Need::optional : Variable::Need::required;
  return variable;
}

void add_inputs(const SavedGraph& graph, ModelBuilder& builder, Scope& scope) {
  std::unordered_map<std::string_view, const SavedTensor*> defaults;
  for (const SavedTensor& tensor : graph.initialisers) defaults.emplace(tensor.name, &tensor);
  for (const SavedValue& input : graph.inputs) {
    Variable variable = declared(input);
    if (const auto found = defaults.find(input.name); found != defaults.end()) {
      variable.value = found->second->value;
      variable.need = Variable::Need::weight;
      if (!variable.value) variable.problem = found->second->problem;
    }
    scope.names[input.name] = {builder.add_variable(std::move(variable)), input.is_sequence,
                               input.is_optional};
  }
}

/// A sequence has no name that users could ask for, so a variable that cannot be used stands in.
int add_output(const SavedValue& output, Link link, ModelBuilder& builder) {
  if (!link.is_sequence) {
    builder.declare(link.variable, declared(output));
    return link.variable;
  }
  if (builder.model().by_name.contains(output.name)) return builder.variable(output.name);
  return builder.add_variable(
      {.name = output.name, .kind = Variable::Kind::constant, .problem = sequence_problem});
}

}  // namespace

bool is_model(std::span<const std::byte> bytes) try {
  enum { ir_version = 1, graph = 7, opset_import = 8 };
  // A FlatBuffer begins with a small offset, whose high bytes no message can have.
  if (bytes.size() < 3 || bytes[2] == std::byte{0}) return false;
  Fields field(as_text(bytes));
  // Writers put the version first. TensorFlow's SavedModel begins in the same way, with 1.
  if (bytes[0] == std::byte{ir_version << 3} && bytes[1] > std::byte{1}) return true;
  uint32_t seen = 0;
  while (field.next())
    if (field.number() <= opset_import) seen |= 1U << field.number();
  return (seen >> graph & 1) != 0 && (seen >> opset_import & 1) != 0;
} catch (const Error&) {
  return false;
}

Model read_model(ModelBytes& file, const Registry& registry) {
  SavedModel saved = parse_model(file);
  Lowering lowering(saved, registry);
  const Settings no_arguments;
  Scope scope{saved.opsets, no_arguments};
  add_inputs(saved.graph, lowering.builder, scope);
  const Links links = lowering.add_graph(saved.graph, scope);
  std::vector<int> outputs;
  outputs.reserve(links.size());
  for (size_t k = 0; k < links.size(); ++k)
    outputs.push_back(add_output(saved.graph.outputs[k], links[k], lowering.builder));
  Model model = lowering.builder.finish(std::move(outputs));
  model.generator = lowering.generator;
  model.metadata = std::move(saved.metadata);
  model.data_files = std::move(saved.data_files);
  return model;
}

}  // namespace opdock::detail::onnx
