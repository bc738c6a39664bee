// Graphs that ND4J saved, with the answers that it gave, and ONNX models with its runtimes'.
#include <opdock/graph.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

/// The arrays whose names begin with `prefix`, without it.
NamedTensors under(const NamedTensors& arrays, const std::string& prefix) {
  NamedTensors found;
  for (auto entry = arrays.lower_bound(prefix);
       entry != arrays.end() && entry->first.starts_with(prefix); ++entry)
    found.emplace(entry->first.substr(prefix.size()), entry->second);
  return found;
}

void check_case(const NamedTensors& parts) {
  const Tensor& bytes = parts.at("graph");
  const Graph graph = Graph::load(std::as_bytes(std::span(bytes.data<uint8_t>(), bytes.size())));
  const std::vector<double> tolerance = parts.at("tolerance").to_vector<double>();
  const NamedTensors wanted = under(parts, "out/");
  const auto check = [&](const NamedTensors& got) {
    for (const auto& [label, want] : wanted) BOOST_TEST_CONTEXT(label) {
        BOOST_TEST(close(got.at(label), want, tolerance[0], tolerance[1]));
      }
  };
  NamedTensors inputs = under(parts, "in/");
  RunOptions options;
  for (const auto& [label, want] : wanted) options.outputs.push_back(label);
  const NamedTensors results = graph.run(inputs, options);
  check(results);

  for (const auto& [label, result] : results) result.copy_from(Tensor::scalar(77));
  graph.run_into(inputs, results);
  check(results);

  options.fuse = false;
  for (auto& [label, input] : inputs) input = with_layout(input, Layout::column_major);
  check(graph.run(inputs, options));
}

std::vector<std::string> archives() {
  return {"api",  "beta7",  "chains", "conv", "custom", "files",
          "flow", "legacy", "m1",     "onnx", "options"};
}

void check_archive(const std::string& archive) {
  const NamedTensors arrays = load_arrays(data_path("graphs") / (archive + ".npz"));
  for (const auto& [member, array] : arrays)
    if (const std::string prefix = member.substr(0, member.find('/') + 1);
        member == prefix + "graph")
      BOOST_TEST_CONTEXT(prefix) { BOOST_CHECK_NO_THROW(check_case(under(arrays, prefix))); }
}

const bool added = add_suite("recorded", archives, check_archive);

}  // namespace
}  // namespace opdock::test
