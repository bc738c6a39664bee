// Writing small ONNX files, sound and damaged. The numbers of the fields are those of onnx.proto.
#pragma once

#include <opdock/graph.hpp>

#include "support/support.hpp"

namespace opdock::test {

using Words = std::vector<std::string>;

/// Some fields of a message. To join them, add their bytes.
using Proto = std::string;

Proto field(int number, std::string_view bytes);
Proto field(int number, int64_t value);
Proto float_field(int number, float value);
Proto packed_field(int number, const Shape& values);

/// A TensorProto with no data yet. ONNX numbers float32 as 1, and int64 as 7.
Proto tensor_header(const std::string& name, int64_t type, const Shape& shape);
Proto raw_tensor(const std::string& name, const Tensor& value);
Proto external_tensor(const std::string& name, const Shape& shape, const std::string& location,
                      int64_t offset = 0);

// ---- Fields of a node

Proto attribute(const std::string& name, int64_t value);
Proto graph_attribute(const std::string& name, const Proto& graph);
Proto domain(const std::string& name);

// ---- Fields of a graph

Proto node(const std::string& type, const Words& inputs, const Words& outputs,
           const Proto& more = {});
Proto initialiser(const Proto& tensor);

/// Sizes are numbers or names.
Proto input(const std::string& name, int64_t type = 1, const Words& sizes = {"n"});
Proto outputs(const Words& names);

// ---- Models

Proto opset(const std::string& domain, int64_t version);
Proto model(const Proto& graph, int64_t version = 17);

/// A field of a model: the function "local.NAME", from x to y. `nodes` are fields of a graph.
Proto function(const std::string& name, const std::vector<Proto>& nodes);

Graph load(const Proto& bytes, const Registry& registry = default_registry());

/// The output y of a graph.
Tensor result_of(const Proto& graph, const NamedTensors& inputs = {},
                 const RunOptions& options = {});

/// True if loading the model, or running it with x = [1], fails in these words.
Verdict refused(const Proto& bytes, std::string_view part);

}  // namespace opdock::test
