#include "cli/dot.hpp"

#include <opdock/message.hpp>

#include "cli/output.hpp"

namespace opdock::cli {
namespace {

using Variable = Survey::Variable;

/// Graphviz reads backslash escapes and HTML entities even within quotes.
std::string label(const Words& lines) {
  Words escaped;
  for (const std::string& line : lines) {
    std::string& text = escaped.emplace_back();
    for (const char letter : visible(line)) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
      if (letter == '&') text += "amp;";
    }
  }
  return fmt::format(R"(label="{}")", join(escaped, "\\n"));
}

/// Vertices are named by position, so that no text from the file is ever an identifier.
std::string vertex_of(const Survey& survey, int variable) {
  const int producer = survey.variables[variable].producer;
  return producer < 0 ? fmt::format("source{}", variable) : fmt::format("node{}", producer);
}

void print_node(const Survey& survey, size_t index) {
  const Survey::Node& node = survey.nodes[index];
  Words lines{node.op_name, node.name};
  for (const int input : node.inputs) {
    const Variable& variable = survey.variables[input];
    if (variable.kind != Variable::Kind::constant) {
      fmt::print("  {} -> node{};\n", vertex_of(survey, input), index);
    } else if (const auto& value = variable.value) {
      lines.push_back(variable.name + ": " + to_text(value->dtype(), value->shape()));
    }
  }
  for (const int control : node.controls)
    if (survey.variables[control].kind != Variable::Kind::constant)
      fmt::print("  {} -> node{} [style=dashed];\n", vertex_of(survey, control), index);
  fmt::print("  node{} [{}{}];\n", index, label(lines), node.is_missing ? ", color=red" : "");
}

}  // namespace

void print_dot(const Survey& survey) {
  const auto print_end = [&](const std::string& vertex, int index) {
    const Variable& variable = survey.variables[index];
    fmt::print("  {} [{}, shape=ellipse];\n", vertex,
               label({variable.name, type_and_shape(variable)}));
  };
  fmt::print("digraph model {{\n  node [shape=box];\n");
  for (const int input : survey.inputs) print_end(vertex_of(survey, input), input);
  for (size_t index = 0; index < survey.nodes.size(); ++index)
    if (survey.nodes[index].is_needed) print_node(survey, index);
  for (const int output : survey.outputs) {
    print_end(fmt::format("output{}", output), output);
    if (survey.variables[output].kind != Variable::Kind::constant)
      fmt::print("  {} -> output{};\n", vertex_of(survey, output), output);
  }
  fmt::print("}}\n");
}

}  // namespace opdock::cli
