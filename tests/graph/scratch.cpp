// An op's scratch is about the size of its inputs and outputs, and counts towards the memory limit.
#include <opdock/plugin.hpp>

#include "sketch.hpp"

namespace opdock::test {
namespace {

int64_t bytes_of(const Tensor& x) { return x.size() * size_of(x.dtype()); }

/// A graph of one node, with the inputs that it takes.
struct OneNode {
  OneNode(const std::string& op, const std::vector<Tensor>& operands, const Args& args = {},
          int outputs = 1) {
    std::vector<std::string> names;
    for (const Tensor& operand : operands) {
      names.push_back(sketch.input("x" + std::to_string(names.size()), operand.dtype()));
      inputs[names.back()] = operand;
    }
    sketch.add({op, names, args, outputs});
  }

  Sketch sketch;
  NamedTensors inputs;
};

/// The limit covers the outputs and the scratch, but not the caller's inputs.
void check_fits(const std::string& op, const std::vector<Tensor>& operands, const Args& args = {}) {
  const std::vector<Tensor> results = default_registry().at(op).run(operands, args);
  int64_t limit = 1 << 21;
  for (const Tensor& operand : operands) limit += bytes_of(operand);
  for (const Tensor& result : results) limit += 2 * bytes_of(result);
  const OneNode node(op, operands, args, int(results.size()));
  BOOST_TEST_CONTEXT(op)
  BOOST_CHECK_NO_THROW(node.sketch.load().run(node.inputs, {.max_bytes = limit}));
}

Tensor octets(const Shape& shape) { return random_tensor(DType::uint8, shape, 1, 0, 200); }
Tensor floats(const Shape& shape) { return random_tensor(DType::float32, shape, 1); }

}  // namespace

BOOST_AUTO_TEST_SUITE(scratch)

BOOST_AUTO_TEST_CASE(narrow_types_are_not_widened_whole) {
  const Tensor x = octets({1 << 21});
  check_fits("cumsum", {x}, {.iargs = {0, 0}});
  check_fits("bincount", {x, Tensor::scalar(200)});
  check_fits("top_k", {x}, {.iargs = {1, 5}});
  check_fits("unique", {x});
  check_fits("gather", {octets({200}), x});
  check_fits("unsorted_segment_sum", {x, x}, {.iargs = {200}});
  check_fits("maxpool2d", {x.reshape({1, 1024, 1024, 2})},
             {.iargs = {2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 1}});
  check_fits("resize_bilinear", {x.reshape({1, 1024, 1024, 2})}, {.iargs = {64, 64}});
}

BOOST_AUTO_TEST_CASE(intermediates_are_made_a_part_at_a_time) {
  check_fits("deconv2d", {floats({1, 128, 128, 8}), floats({9, 9, 8, 8})},
             {.iargs = {9, 9, 1, 1, 0, 0, 1, 1, 1, 1}});
  const Tensor steps = floats({1, 4, 4096});
  const OneNode attention("dot_product_attention", {steps, steps, steps}, {.iargs = {1, 0}});
  // All of its scores would take 64 MiB.
  BOOST_CHECK_NO_THROW(attention.sketch.load().run(attention.inputs, {.max_bytes = 16 << 20}));
}

BOOST_AUTO_TEST_CASE(work_done_while_preparing_counts_towards_the_limit) {
  const OneNode node("unique", {random_tensor(DType::float64, {1 << 18}, 1)}, {}, 2);
  BOOST_TEST(
      throws([&] { node.sketch.load().run(node.inputs, {.max_bytes = 1 << 20}); }, "memory limit"));

  Registry registry;
  registry.add("acme", [](Ops& ops) {
    ops.op("hungry", [](const Call& call) {
      return call.constant(std::ssize(call.scratch<double>(1 << 18)));
    });
  });
  const Graph graph = OneNode("hungry", {}).sketch.load(registry);
  BOOST_TEST(throws([&] { graph.run({}, {.max_bytes = 1 << 20}); }, "memory limit"));
  BOOST_TEST(identical(graph.run({}, {.max_bytes = 1 << 22}).begin()->second,
                       Tensor::scalar(int64_t{1} << 18)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
