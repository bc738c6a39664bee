// What a model's builder refuses, whatever format it serves.
#include "sketch.hpp"

namespace opdock::test {

using detail::ModelBuilder;
using detail::Node;
using Kind = detail::Variable::Kind;

BOOST_AUTO_TEST_SUITE(building)

BOOST_AUTO_TEST_CASE(outputs_keep_their_order_and_nodes_may_come_in_any) {
  Sketch sketch;
  sketch.add({"add", {"square", "x"}}, "z");
  sketch.add({"multiply", {"x", sketch.input("x")}}, "square");
  sketch.add({"subtract", {"square", "x"}}, "a");
  const Graph graph = sketch.load();
  BOOST_TEST(graph.outputs() == (std::vector<std::string>{"z", "a"}));
  BOOST_TEST(close(graph.run({{"x", Tensor::scalar(3.0F)}}).at("z"), Tensor::scalar(12.0F)));
}

BOOST_AUTO_TEST_CASE(a_name_is_defined_once) {
  for (const char* name : {"x", "y"}) {
    Sketch sketch;
    sketch.add({"identity", {sketch.input("x")}}, "y");
    sketch.add({"identity", {"x"}}, name);
    BOOST_TEST(throws([&] { sketch.load(); }, "is defined twice"));
  }
}

BOOST_AUTO_TEST_CASE(an_undefined_name_fails_only_the_runs_that_need_it) {
  Sketch sketch;
  sketch.add({"identity", {"nowhere"}}, "bad");
  sketch.add({"identity", {sketch.constant(Tensor::scalar(1.0F))}}, "good");
  BOOST_TEST(throws([&] { sketch.load().run({}); }, "'nowhere' is needed, but no node computes"));
  BOOST_TEST(sketch.load().run({}, {.outputs = {"good"}}).size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_node_must_be_whole) {
  ModelBuilder builder;
  Node node;
  node.op_name = "switch";
  node.outputs = {builder.variable("y")};
  BOOST_TEST(throws([&] { builder.add_node(node); }, "it has no op"));
  node.role = Node::Role::branch;
  BOOST_TEST(throws([&] { builder.add_node(node); }, "switch cannot have 0 inputs and 1 outputs"));
  node.inputs = {7};
  BOOST_TEST(throws([&] { builder.add_node(node); }, "there is no variable 7"));
  BOOST_TEST(throws([&] { builder.add_variable({"c", Kind::constant}); }, "'c' has no value"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
