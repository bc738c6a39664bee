#include "sketch.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace opdock::test {
namespace {

Proto written(const std::function<void(protozero::pbf_writer&)>& write) {
  Proto bytes;
  protozero::pbf_writer writer(bytes);
  write(writer);
  return bytes;
}

Proto repeated(int number, const Words& words) {
  Proto bytes;
  for (const std::string& word : words) bytes += field(number, word);
  return bytes;
}

}  // namespace

Proto field(int number, std::string_view bytes) {
  return written([&](auto& writer) { writer.add_bytes(number, bytes.data(), bytes.size()); });
}

Proto field(int number, int64_t value) {
  return written([&](auto& writer) { writer.add_int64(number, value); });
}

Proto float_field(int number, float value) {
  return written([&](auto& writer) { writer.add_float(number, value); });
}

Proto packed_field(int number, const Shape& values) {
  return written(
      [&](auto& writer) { writer.add_packed_int64(number, values.begin(), values.end()); });
}

Proto tensor_header(const std::string& name, int64_t type, const Shape& shape) {
  Proto bytes;
  for (const int64_t size : shape) bytes += field(1, size);
  return bytes + field(2, type) + field(8, name);
}

Proto raw_tensor(const std::string& name, const Tensor& value) {
  const std::map<DType, int64_t> numbers{
      {DType::float32, 1}, {DType::int64, 7}, {DType::boolean, 9}};
  const size_t size = value.size() * size_of(value.dtype());
  return tensor_header(name, numbers.at(value.dtype()), value.shape()) +
         field(9, {static_cast<const char*>(value.data()), size});
}

Proto external_tensor(const std::string& name, const Shape& shape, const std::string& location,
                      int64_t offset) {
  return tensor_header(name, 1, shape) + field(13, field(1, "location") + field(2, location)) +
         field(13, field(1, "offset") + field(2, std::to_string(offset))) + field(14, 1);
}

Proto attribute(const std::string& name, int64_t value) {
  return field(5, field(1, name) + field(3, value) + field(20, 2));
}

Proto graph_attribute(const std::string& name, const Proto& graph) {
  return field(5, field(1, name) + field(6, graph) + field(20, 5));
}

Proto domain(const std::string& name) { return field(7, name); }

Proto node(const std::string& type, const Words& inputs, const Words& outputs, const Proto& more) {
  return field(1, repeated(1, inputs) + repeated(2, outputs) + field(4, type) + more);
}

Proto initialiser(const Proto& tensor) { return field(5, tensor); }

Proto input(const std::string& name, int64_t type, const Words& sizes) {
  Proto shape;
  for (const std::string& size : sizes)
    shape += field(1, size[0] <= '9' ? field(1, std::stoll(size)) : field(2, size));
  return field(11, field(1, name) + field(2, field(1, field(1, type) + field(2, shape))));
}

Proto outputs(const Words& names) {
  Proto bytes;
  for (const std::string& name : names) bytes += field(12, field(1, name));
  return bytes;
}

Proto opset(const std::string& domain, int64_t version) {
  return field(8, field(1, domain) + field(2, version));
}

Proto model(const Proto& graph, int64_t version) {
  return field(1, 8) + field(7, graph) + opset("", version);
}

Proto function(const std::string& name, const std::vector<Proto>& nodes) {
  Proto bytes = field(1, name) + field(4, "x") + field(5, "y") + field(10, "local");
  for (const Proto& each : nodes) {
    protozero::pbf_reader reader(each);
    reader.next();
    bytes += field(7, reader.get_string());
  }
  return field(25, bytes);
}

Graph load(const Proto& bytes, const Registry& registry) {
  return Graph::load(std::as_bytes(std::span(bytes)), registry);
}

Tensor result_of(const Proto& graph, const NamedTensors& inputs, const RunOptions& options) {
  return load(model(graph + outputs({"y"}))).run(inputs, options).at("y");
}

Verdict refused(const Proto& bytes, std::string_view part) {
  return throws(
      [&] {
        const Graph graph = load(bytes);
        NamedTensors inputs;
        for (const GraphInput& needed : graph.inputs())
          if (needed.name == "x") inputs["x"] = Tensor::of<float>({1});
        graph.run(inputs);
      },
      part);
}

}  // namespace opdock::test
