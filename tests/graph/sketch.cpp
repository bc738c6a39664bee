#include "sketch.hpp"

#include <algorithm>

#include "samediff_generated.h"

namespace opdock::test {
namespace {

using flatbuffers::FlatBufferBuilder;
using Table = flatbuffers::Offset<saved::Unverified>;

flatbuffers::Offset<saved::Array> write_array(FlatBufferBuilder& file, const Tensor& given) {
  const Tensor value = given.contiguous();
  Shape info{value.rank()};
  for (const Shape& part : {value.shape(), value.strides(), Shape{0, 1, 99}})
    info.insert(info.end(), part.begin(), part.end());
  const auto* first = static_cast<const uint8_t*>(value.data());
  const std::vector<uint8_t> elements(first, first + value.size() * size_of(value.dtype()));
  return saved::CreateArrayDirect(file, &info, &elements, static_cast<int8_t>(value.dtype()));
}

/// The category and the number under which a file holds an op.
std::pair<int8_t, int64_t> key_of(const std::string& op) {
  static const std::map<std::string, int64_t> logic{
      {"switch", 30}, {"merge", 60}, {"next_iteration", 80}, {"exit", 90}, {"enter", 100}};
  if (logic.contains(op)) return {119, logic.at(op)};
  if (op.find('/') == std::string::npos) return {OD_CUSTOM, custom_op_number(op)};
  const OpClass found = default_registry().at(op);
  return {static_cast<int8_t>(found.category()), found.number()};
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

std::vector<std::byte> Sketch::bytes() const {
  FlatBufferBuilder file;
  std::unordered_map<std::string, std::pair<int, int>> ids;
  std::vector<Table> variables, nodes;
  const auto id_of = [&](const std::string& name) {
    return saved::CreateId(file, ids.at(name).first, ids.at(name).second);
  };
  int id = 0;
  for (const auto& [name, dtype, value, controls] : sources_) {
    ids[name] = {++id, 0};
    variables.emplace_back(
        saved::CreateVariable(file, id_of(name), file.CreateString(name),
                              static_cast<int8_t>(dtype), 0, value ? write_array(file, *value) : 0,
                              value ? 1 : 3, file.CreateVectorOfStrings(controls))
            .o);
  }
  for (const auto& [name, node] : nodes_) {
    ++id;
    for (int k = 0; k < node.outputs; ++k) ids[output_name(name, k)] = {id, k};
  }
  for (const auto& [name, node] : nodes_) {
    std::vector<flatbuffers::Offset<saved::Id>> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), id_of);
    Names outputs(node.outputs);
    for (int k = 0; k < node.outputs; ++k) outputs[k] = output_name(name, k);
    const Args& args = node.args;
    const auto [category, number] = key_of(node.op);
    const auto scalar =
        args.scalar ? write_array(file, Tensor::scalar(std::get<double>(*args.scalar))) : 0;
    nodes.emplace_back(
        saved::CreateNode(
            file, ids.at(name).first, file.CreateString(name), category, number, 0, 0,
            file.CreateVector(inputs), file.CreateVector(args.params),
            file.CreateVector(args.iargs), file.CreateVector(args.bargs),
            file.CreateVector(std::vector<int32_t>(args.axes.begin(), args.axes.end())),
            file.CreateVectorOfStrings(outputs),
            file.CreateString(node.op.substr(node.op.find('/') + 1)),
            file.CreateVector(std::vector(node.outputs, static_cast<int8_t>(node.dtype))), scalar,
            file.CreateVectorOfStrings(node.controls))
            .o);
  }
  file.Finish(saved::CreateGraph(file, file.CreateVector(variables), file.CreateVector(nodes),
                                 file.CreateVectorOfStrings(losses_)));
  const auto* first = reinterpret_cast<const std::byte*>(file.GetBufferPointer());
  return {first, first + file.GetSize()};
}

}  // namespace opdock::test
