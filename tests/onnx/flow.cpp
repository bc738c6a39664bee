// Subgraphs, functions and sequences at their edges. Ordinary uses are among the recorded graphs.
#include <numeric>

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

/// A loop of n iterations, whose body has the count i, and `state` under the name "was".
Proto loop(const std::string& state, const Proto& nodes, const Words& body_outputs,
           const Words& results) {
  const Proto body = input("i", 7, {}) + input("go", 9, {}) + field(11, field(1, "was")) + nodes +
                     outputs({"go"}) + outputs(body_outputs);
  return input("n", 7, {}) + node("Loop", {"n", "", state}, results, graph_attribute("body", body));
}

NamedTensors times(int64_t count, const Tensor& x = Tensor::of<float>({1, 2})) {
  return {{"n", Tensor::scalar(count)}, {"x", x}};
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

BOOST_AUTO_TEST_CASE(what_no_iteration_collects_is_as_declared) {
  const Proto graph = input("x") + loop("x", {}, {"was", "was"}, {"", "y"});
  const Proto pairs = field(1, field(1, 1) + field(2, field(1, "") + field(1, field(1, 2))));
  BOOST_TEST(identical(result_of(graph + field(13, field(1, "y") + field(2, pairs)), times(0)),
                       Tensor::empty(DType::float32, {0, 2})));
  BOOST_TEST(throws([&] { result_of(graph, times(0)); }, "does not declare the type"));
}

BOOST_AUTO_TEST_CASE(a_body_may_declare_its_count_as_a_vector) {
  const Proto body = input("i", 7, {"1"}) + input("go", 9, {}) + outputs({"go", "i"});
  BOOST_TEST(identical(
      result_of(input("n", 7, {}) + node("Loop", {"n"}, {"y"}, graph_attribute("body", body)),
                {{"n", Tensor::scalar(int64_t{2})}}),
      Tensor::of<int64_t>({0, 1}, {2, 1})));
}

BOOST_AUTO_TEST_CASE(an_optional_state_may_fill_or_empty) {
  for (const bool fills : {false, true}) {
    const Proto graph =
        input("x") + node("Optional", {fills ? "" : "x"}, {"o"}) +
        loop("o", node("Optional", {fills ? "x" : ""}, {"next"}), {"next"}, {"last"}) +
        node("OptionalHasElement", {"last"}, {"y"});
    BOOST_TEST(identical(result_of(graph, times(0)), Tensor::scalar(!fills)));
    BOOST_TEST(identical(result_of(graph, times(2)), Tensor::scalar(fills)));
  }
}

BOOST_AUTO_TEST_CASE(a_sequence_serves_as_a_long_stack) {
  const Proto body = node("SequenceInsert", {"was", "i"}, {"a"}) +
                     node("SequenceInsert", {"a", "n"}, {"b"}) +
                     node("SequenceErase", {"b"}, {"next"});
  const Proto graph =
      input("x") + node("SequenceEmpty", {}, {"s"}) + loop("s", body, {"next"}, {"all"}) +
      node("ConcatFromSequence", {"all"}, {"y"}, attribute("axis", 0) + attribute("new_axis", 1));
  Shape counts(30000);
  std::iota(counts.begin(), counts.end(), 0);
  BOOST_TEST(identical(result_of(graph, times(std::ssize(counts))), Tensor::of(counts)));
}

BOOST_AUTO_TEST_CASE(a_loop_holds_only_what_it_collects) {
  const RunOptions frugal{.max_bytes = 1 << 20};
  const Tensor ones = Tensor::scalar(1.0F).broadcast({20000});
  const Proto first = initialiser(raw_tensor("zero", Tensor::of<int64_t>({0}))) +
                      initialiser(raw_tensor("one", Tensor::of<int64_t>({1}))) +
                      node("Add", {"was", "x"}, {"next"}) +
                      node("Slice", {"next", "zero", "one"}, {"first"});
  const Tensor firsts = result_of(input("x") + loop("x", first, {"next", "first"}, {"", "y"}),
                                  times(100, ones), frugal);
  BOOST_TEST(identical(firsts.slice(0, 99, 1), Tensor::of<float>({101}, {1, 1})));

  const Proto sum =
      input("sum") + input("term") + node("Add", {"sum", "term"}, {"next"}) + outputs({"next"});
  const Proto scan = input("x") + initialiser(raw_tensor("start", Tensor::scalar(0.0F))) +
                     node("Scan", {"start", "x"}, {"y"},
                          graph_attribute("body", sum) + attribute("num_scan_inputs", 1));
  BOOST_TEST(identical(result_of(scan, {{"x", ones}}, frugal), Tensor::scalar(20000.0F)));
}

BOOST_AUTO_TEST_CASE(a_seed_repeats_after_each_load_but_not_in_each_iteration_or_run) {
  const auto seeded = [](int64_t seed) {
    const Proto draw = node("RandomUniformLike", {"x"}, {"u"}, attribute("seed", seed));
    return load(model(input("x") + loop("x", draw, {"was", "u"}, {"", "y"}) + outputs({"y"})));
  };
  const Graph graph = seeded(0);
  const Tensor first = graph.run(times(2)).at("y");
  BOOST_TEST(!identical(first.slice(0, 0, 1), first.slice(0, 1, 1)));
  BOOST_TEST(!identical(graph.run(times(2)).at("y"), first));
  BOOST_TEST(identical(seeded(0).run(times(2)).at("y"), first));
  BOOST_TEST(!identical(seeded(1).run(times(2)).at("y"), first));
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
      {node("SplitToSequence", {"x"}, {"y"}, attribute("axes", 0)), "it has no attribute 'axes'"},
      {node("Novel", {"x"}, {"t"}) + node("SequenceLength", {"t"}, {"y"}), "no plugin has Novel"},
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
