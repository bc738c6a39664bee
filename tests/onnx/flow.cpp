// Subgraphs, functions and sequences at their edges. Ordinary uses are among the recorded graphs.
#include "sketch.hpp"

namespace opdock::test {
namespace {

Proto branch(const Proto& then_nodes, const Proto& else_nodes, const std::string& output = "y") {
  return node("If", {"c"}, {output},
              graph_attribute("then_branch", then_nodes + outputs({"r"})) +
                  graph_attribute("else_branch", else_nodes + outputs({"r"})));
}

/// Branches within branches, of which the innermost negates x.
Proto nested_branches(int depth) {
  Proto inner = node("Neg", {"x"}, {"r"});
  for (int level = 1; level <= depth; ++level)
    inner = branch(inner, node("Abs", {"x"}, {"r"}), level < depth ? "r" : "y");
  return input("x") + initialiser(raw_tensor("c", Tensor::scalar(true))) + inner;
}

/// Collects the squares of the counts below `limit` as y.
Proto squares(const std::string& limit) {
  const Proto square_type = field(2, field(1, field(1, 7) + field(2, "")));
  const Proto body = input("i", 7, {}) + input("go", 9, {}) + node("Mul", {"i", "i"}, {"square"}) +
                     outputs({"go"}) + field(12, field(1, "square") + square_type);
  return input("n", 7, {}) + node("Loop", {limit, ""}, {"y"}, graph_attribute("body", body));
}

Proto call(const std::string& name, const std::string& from, const std::string& to) {
  return node(name, {from}, {to}, domain("local"));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(flow)

BOOST_AUTO_TEST_CASE(only_the_taken_branch_runs) {
  const Proto fails_at_once =
      initialiser(raw_tensor("s", Tensor::of<int64_t>({7}))) + node("Reshape", {"s", "s"}, {"r"});
  const Graph graph = load(model(input("x") + input("c", 9, {}) + outputs({"y"}) +
                                 branch(node("Neg", {"x"}, {"r"}), fails_at_once)));
  const Tensor x = Tensor::of<float>({2});
  BOOST_TEST(graph.describe().is_runnable());
  BOOST_TEST(graph.describe().warnings.size() == 1);
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(identical(graph.run({{"x", x}, {"c", Tensor::scalar(true)}}).at("y"),
                         Tensor::of<float>({-2})));
    BOOST_TEST(
        throws([&] { graph.run({{"x", x}, {"c", Tensor::scalar(false)}}); }, "y/else_branch/r"));
  }
}

BOOST_AUTO_TEST_CASE(a_loop_may_run_never_or_long) {
  const auto run = [](int64_t count) {
    return result_of(squares("n"), {{"n", Tensor::scalar(count)}});
  };
  BOOST_TEST(identical(run(0), Tensor::empty(DType::int64, {0})));
  BOOST_TEST(identical(run(-3), Tensor::empty(DType::int64, {0})));
  BOOST_TEST(identical(run(20000).slice(0, 19999, 1), Tensor::of<int64_t>({19999 * 19999})));
}

BOOST_AUTO_TEST_CASE(an_endless_loop_meets_the_limits_of_its_run) {
  BOOST_TEST(throws([] { result_of(squares(""), {}, {.max_iterations = 100}); }, "100 iterations"));
  BOOST_TEST(throws([] { result_of(squares(""), {}, {.max_bytes = 1 << 16}); }, "memory limit"));
}

BOOST_AUTO_TEST_CASE(nesting_has_a_limit) {
  BOOST_TEST(identical(result_of(nested_branches(32), {{"x", Tensor::of<float>({2})}}),
                       Tensor::of<float>({-2})));
  BOOST_TEST(refused(model(nested_branches(33)), "deeper than the limit of 32"));
  const Proto main = model(input("x") + call("f0", "x", "y") + outputs({"y"}));
  BOOST_TEST(refused(main + function("f0", {call("f0", "x", "y")}), "a function calls itself"));
  Proto doubling = main + function("f30", {node("Neg", {"x"}, {"y"})});
  for (int level = 0; level < 30; ++level) {
    const std::string next = std::string("f").append(std::to_string(level + 1));
    doubling += function(std::string("f").append(std::to_string(level)),
                         {call(next, "x", "t"), call(next, "t", "y")});
  }
  BOOST_TEST(refused(doubling, "inlining the model's functions goes past the limit"));
}

BOOST_AUTO_TEST_CASE(misused_sequences_and_optionals_are_named) {
  const Proto start = input("x") + node("SequenceConstruct", {"x", "x"}, {"s"}) + outputs({"y"}) +
                      initialiser(raw_tensor("two", Tensor::scalar(int64_t{2})));
  const std::pair<Proto, const char*> faults[] = {
      {node("SequenceAt", {"s", "two"}, {"y"}),
       "onnx.SequenceAt: position 2 is out of range for 2"},
      {node("SequenceAt", {"x", "two"}, {"y"}), "its input 0 must be a sequence"},
      {node("Relu", {"s"}, {"y"}), "its input 0 must be a tensor"},
      {node("SequenceInsert", {"s", "two"}, {"t"}) + node("SequenceLength", {"t"}, {"y"}),
       "a sequence of float32 cannot hold int64"},
      {node("SequenceEmpty", {}, {"t"}) +
           node("ConcatFromSequence", {"t"}, {"y"}, attribute("axis", 0)),
       "an empty sequence cannot be joined"},
      {node("Optional", {}, {"o"}) + node("OptionalGetElement", {"o"}, {"y"}),
       "the optional is empty"},
      {node("Optional", {}, {"y"}), "'y' has no value: it is an empty optional"},
      {node("If", {"x"}, {"y"}), "it needs a graph as its attribute 'then_branch'"}};
  for (const auto& [fault, words] : faults) BOOST_TEST(refused(model(start + fault), words));
}

BOOST_AUTO_TEST_CASE(an_optional_input_need_not_be_fed) {
  const Proto graph =
      field(11, field(1, "o") + field(2, field(9, field(1, field(1, field(1, 1)))))) +
      node("OptionalHasElement", {"o"}, {"y"});
  BOOST_TEST(identical(result_of(graph), Tensor::scalar(false)));
  BOOST_TEST(identical(result_of(graph, {{"o", Tensor::scalar(1.0F)}}), Tensor::scalar(true)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
