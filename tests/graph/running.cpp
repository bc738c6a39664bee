// Feeding a graph, asking for outputs, and the limits of a run.
#include <atomic>
#include <opdock/plugin.hpp>
#include <thread>

#include "sketch.hpp"

namespace opdock::test {
namespace {

const Tensor one_two_three = Tensor::of<float>({1, 2, 3});

/// y = 2x + 1.
Sketch line() {
  Sketch sketch;
  const auto doubled = sketch.add({"scalar/multiply", {sketch.input("x")}, {.scalar = 2.0}}, "2x");
  sketch.add({"scalar/add", {doubled}, {.scalar = 1.0}}, "y");
  return sketch;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(running)

BOOST_AUTO_TEST_CASE(inputs_are_converted_and_any_variable_can_be_asked_for) {
  const NamedTensors got = line().load().run({{"x", Tensor::of<int64_t>({1, 2, 3})}},
                                             {.outputs = {"x", "2x", "y", "y"}});
  BOOST_TEST(close(got.at("x"), one_two_three));
  BOOST_TEST(close(got.at("2x"), Tensor::of<float>({2, 4, 6})));
  BOOST_TEST(close(got.at("y"), Tensor::of<float>({3, 5, 7})));
}

BOOST_AUTO_TEST_CASE(wrong_names_are_answered_with_the_right_ones) {
  const Graph graph = line().load();
  BOOST_TEST(throws([&] { graph.run({}); }, "no value was given for 'x'"));
  BOOST_TEST(throws([&] { graph.run({{"X", one_two_three}}); }, "no input 'X' (it needs 'x')"));
  BOOST_TEST(throws([&] { graph.run({}, {.outputs = {"z"}}); }, "its own outputs are 'y'"));
}

BOOST_AUTO_TEST_CASE(outputs_share_no_memory_with_inputs_weights_or_each_other) {
  Sketch sketch;
  sketch.add({"identity", {sketch.add({"identity", {sketch.input("x")}}, "a")}}, "b");
  sketch.add({"identity", {sketch.constant(one_two_three)}}, "c");
  const Graph graph = sketch.load();
  const Tensor x = one_two_three.clone();
  for (const bool fuse : {true, true, false})
    for (const auto& [label, got] :
         graph.run({{"x", x}}, {.outputs = {"a", "b", "c", "x"}, .fuse = fuse})) {
      BOOST_TEST(close(got, one_two_three));
      got.copy_from(Tensor::scalar(0));
    }
  BOOST_TEST(close(x, one_two_three));
}

BOOST_AUTO_TEST_CASE(run_into_takes_any_layout_and_overlap_but_no_other_shape) {
  Sketch sketch;
  sketch.add({"transpose", {sketch.input("x")}}, "y");
  const Graph graph = sketch.load();
  const Tensor x = random_tensor(DType::float32, {40, 40}, 1);
  const Tensor want = x.permute({1, 0}).clone();
  for_each_layout([&](Layout layout) {
    const Tensor y = with_layout(Tensor::zeros(DType::float32, {40, 40}), layout);
    graph.run_into({{"x", x}}, {{"y", y}});
    BOOST_TEST(close(y, want));
  });
  BOOST_TEST(
      throws([&] { graph.run_into({{"x", x}}, {{"y", one_two_three}}); }, "float32[40, 40]"));
  graph.run_into({{"x", x}}, {{"y", x}});
  BOOST_TEST(close(x, want));
}

BOOST_AUTO_TEST_CASE(missing_ops_are_listed_together_and_only_if_needed) {
  Sketch sketch = line();
  sketch.add({"acme_cube", {sketch.add({"acme_halve", {"y"}}, "first")}}, "second");
  const Graph graph = sketch.load();
  const auto run_all = [&] { graph.run({{"x", one_two_three}}); };
  BOOST_TEST(throws(run_all, "acme_halve, in node 'first'"));
  BOOST_TEST(throws(run_all, "acme_cube, in node 'second'"));
  BOOST_TEST(graph.run({{"x", one_two_three}}, {.outputs = {"y"}}).size() == 1);
}

BOOST_AUTO_TEST_CASE(a_downstream_op_completes_a_model_which_outlives_its_registry) {
  Sketch sketch = line();
  sketch.add({"acme.halve", {"y"}}, "z");
  const Graph graph = [&] {
    Registry registry;
    registry.load_standard_plugins();
    registry.add("acme",
                 [](Ops& ops) { ops.map<Floats>("acme.halve", [](auto x) { return x / 2; }); });
    return sketch.load(registry);
  }();
  BOOST_TEST(close(graph.run({{"x", one_two_three}}).at("z"), Tensor::of<float>({1.5, 2.5, 3.5})));
}

BOOST_AUTO_TEST_CASE(a_failure_names_the_node_the_op_and_the_shapes) {
  Sketch sketch;
  sketch.add({"matmul", {sketch.input("a"), sketch.input("b")}}, "product");
  const Tensor a = Tensor::zeros(DType::float32, {2, 3});
  BOOST_TEST(throws([&] { sketch.load().run({{"a", a}, {"b", a}}); },
                    "node 'product': matmul (plugin linalg) on float32[2, 3], float32[2, 3]"));
}

BOOST_AUTO_TEST_CASE(a_name_neither_cuts_nor_splits_an_error) {
  Sketch sketch;
  const std::string x = sketch.input("x");
  const std::string odd("a\0b\nc", 5);
  const std::string shown = R"(a\x00b\nc)";
  sketch.add({"reshape", {x}, {.iargs = {-99, 5}}}, odd + "1");
  sketch.add({"absent", {x}}, odd + "2");
  sketch.add({"identity", {sketch.input(odd + "3")}}, "y");
  const Graph graph = sketch.load();
  const auto fails_with = [&](const std::string& output, const std::string& part) {
    return throws([&] { graph.run({{x, Tensor::scalar(0.0F)}}, {.outputs = {output}}); }, part);
  };
  BOOST_TEST(fails_with(odd + "1", "node '" + shown + "1': reshape"));
  BOOST_TEST(fails_with(odd + "2", "absent, in node '" + shown + "2': "));
  BOOST_TEST(fails_with("y", "no value was given for '" + shown + "3' ("));
  BOOST_TEST(fails_with(odd + "4", "no variable '" + shown + "4' ("));
}

BOOST_AUTO_TEST_CASE(shapes_may_depend_on_data) {
  Sketch sketch;
  const auto x = sketch.input("x");
  const auto positive = sketch.add({"greater", {x, sketch.constant(Tensor::scalar(0.0F))}});
  const auto kept = sketch.add({"gather_nd", {x, sketch.add({"Where", {positive}})}});
  sketch.add({"scalar/multiply", {kept}, {.scalar = 10.0}}, "y");
  const Graph graph = sketch.load();
  const auto run = [&](const std::vector<float>& in) {
    return graph.run({{"x", Tensor::of(in)}}).at("y").to_vector<float>();
  };
  BOOST_TEST(run({1, -2, 3}) == (std::vector<float>{10, 30}));
  BOOST_TEST(run({-1, 2, -3}) == std::vector<float>{20});
  BOOST_TEST(run({-1, -2, -3}).empty());
}

BOOST_AUTO_TEST_CASE(one_graph_serves_many_threads_and_batch_sizes) {
  Sketch sketch;
  sketch.add(
      {"matmul", {sketch.input("x"), sketch.constant(Tensor::scalar(1.0F).broadcast({40, 30}))}},
      "y");
  const Graph graph = sketch.load();
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread)
    threads.emplace_back([&, thread] {
      for (int turn = 0; turn < 50; ++turn) {
        const int64_t batch = 1 + (turn * (thread + 1)) % 13;
        const Tensor x = Tensor::scalar<float>(turn).broadcast({batch, 40}).clone();
        const Tensor want = Tensor::scalar<float>(40 * turn).broadcast({batch, 30});
        if (close(graph.run({{"x", x}}).at("y"), want)) ++right;
      }
    });
  threads.clear();
  BOOST_TEST(right == 200);
}

BOOST_AUTO_TEST_CASE(a_seed_makes_random_nodes_repeatable) {
  Sketch sketch;
  sketch.add({"random/dropout", {sketch.input("x")}, {.params = {0.5}}}, "y");
  const Graph graph = sketch.load();
  const NamedTensors inputs{{"x", random_tensor(DType::float32, {200}, 1)}};
  const auto run = [&](std::optional<uint64_t> seed) {
    return graph.run(inputs, {.seed = seed}).at("y");
  };
  BOOST_TEST(identical(run(7), run(7)));
  BOOST_TEST(!identical(run(7), run(8)));
  BOOST_TEST(!identical(run({}), run({})));
}

BOOST_AUTO_TEST_CASE(memory_is_reused_and_can_be_capped) {
  Sketch sketch;
  std::string value = sketch.input("x");
  for (int i = 0; i < 30; ++i) value = sketch.add({"softmax", {value}});
  const Graph graph = sketch.load();
  const NamedTensors inputs{{"x", Tensor::zeros(DType::float32, {250, 100})}};
  for (const bool fuse : {true, false}) {
    const NamedTensors got = graph.run(inputs, {.fuse = fuse, .max_bytes = 400'000});
    BOOST_TEST(close(got.at(value), Tensor::scalar(0.01F).broadcast({250, 100}), 1e-6));
    BOOST_TEST(
        throws([&] { graph.run(inputs, {.fuse = fuse, .max_bytes = 150'000}); }, "memory limit"));
  }
}

BOOST_AUTO_TEST_CASE(stretches_between_branches_share_one_workspace) {
  Sketch sketch;
  std::string value = sketch.input("x");
  const auto never = sketch.constant(Tensor::scalar(false));
  for (int i = 0; i < 20; ++i) {
    value = sketch.add({"softmax", {sketch.add({"softmax", {value}})}});
    value = sketch.add({.op = "switch", .inputs = {value, never}, .outputs = 2});
  }
  const NamedTensors inputs{{"x", Tensor::zeros(DType::float32, {250, 100})}};
  BOOST_TEST(close(sketch.load().run(inputs, {.outputs = {value}, .max_bytes = 500'000}).at(value),
                   Tensor::scalar(0.01F).broadcast({250, 100}), 1e-6));
}

BOOST_AUTO_TEST_CASE(computed_constants_are_freed_after_their_last_use) {
  Sketch sketch;
  std::string value = sketch.constant(Tensor::zeros(DType::float32, {25'000}));
  for (int i = 0; i < 50; ++i) value = sketch.add({"scalar/add", {value}, {.scalar = 1.0}});
  for (const bool fuse : {true, false})
    BOOST_TEST(close(sketch.load().run({}, {.fuse = fuse, .max_bytes = 400'000}).at(value),
                     Tensor::scalar(50.0F).broadcast({25'000})));
}

BOOST_AUTO_TEST_CASE(a_constant_too_large_for_the_cap_is_never_made) {
  Sketch sketch;
  sketch.add({"fill", {sketch.constant(ints({1 << 20, 1 << 10}))}, {.params = {1}}}, "y");
  BOOST_TEST(throws([&] { sketch.load().run({}, {.max_bytes = 1 << 20}); }, "memory limit"));
}

BOOST_AUTO_TEST_CASE(a_chain_of_100000_nodes_runs) {
  Sketch sketch;
  std::string value = sketch.input("x");
  for (int i = 0; i < 100'000; ++i) value = sketch.add({"scalar/add", {value}, {.scalar = 1.0}});
  BOOST_TEST(close(sketch.load().run({{"x", one_two_three}}).at(value),
                   Tensor::of<float>({100'001, 100'002, 100'003})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
