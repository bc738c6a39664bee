// Branches, loops and lists, beyond what ND4J can record.
#include "sketch.hpp"

namespace opdock::test {
namespace {

using Names = Sketch::Names;

std::string plus(Sketch& sketch, const std::string& x, double amount) {
  return sketch.add({"scalar/add", {x}, {.scalar = amount}});
}

auto first_below(Sketch& sketch, double limit) {
  return [&sketch, limit](const Names& state) {
    return sketch.add({"scalar_bool/less", {state[0]}, {.scalar = limit}});
  };
}

/// Loops `depth` deep, each of which runs while x < 1, around x += 1.
std::string nested(Sketch& sketch, const std::string& x, int depth) {
  if (depth == 0) return plus(sketch, x, 1);
  return sketch.loop({x}, first_below(sketch, 1), [&](const Names& state) {
    return Names{nested(sketch, state[0], depth - 1)};
  })[0];
}

const NamedTensors zero{{"x", Tensor::scalar(0.0F)}};

float result(const Sketch& sketch, const std::string& output, const NamedTensors& inputs = zero) {
  return sketch.load().run(inputs, {.outputs = {output}}).at(output).to_vector<float>().at(0);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(control_flow)

BOOST_AUTO_TEST_CASE(control_dependencies_switch_constants_off) {
  Sketch sketch;
  const auto x = sketch.input("x");
  sketch.add({.op = "switch", .inputs = {x, x}, .outputs = 2}, "branch");
  const auto otherwise =
      sketch.constant(Tensor::scalar(10.0F), {sketch.add({"identity", {"branch"}})});
  const auto then =
      sketch.constant(Tensor::scalar(20.0F), {sketch.add({"identity", {"branch:1"}})});
  sketch.add({"merge", {otherwise, then}}, "y");
  BOOST_TEST(result(sketch, "y") == 10);
  BOOST_TEST(result(sketch, "y", {{"x", Tensor::scalar(1.0F)}}) == 20);
  BOOST_TEST(throws([&] { result(sketch, then); }, "a branch that was not taken"));
}

BOOST_AUTO_TEST_CASE(an_assertion_runs_although_nothing_reads_it) {
  Sketch sketch;
  const auto x = sketch.input("x");
  const auto check = sketch.add({"Assert", {first_below(sketch, 1)({x})}}, "check");
  sketch.add({.op = "identity", .inputs = {x}, .controls = {check}}, "y");
  BOOST_TEST(result(sketch, "y") == 0);
  BOOST_TEST(throws([&] { result(sketch, "y", {{"x", Tensor::scalar(2.0F)}}); }, "node 'check'"));
}

BOOST_AUTO_TEST_CASE(an_assertion_runs_although_its_reader_ignores_it) {
  Sketch sketch;
  const auto x = sketch.input("x");
  sketch.add({"add", {x, sketch.add({"noop", {sketch.add({"Assert", {x}}, "check")}})}}, "y");
  BOOST_TEST(throws([&] { result(sketch, "y"); }, "node 'check'"));
}

BOOST_AUTO_TEST_CASE(a_list_ends_with_its_iteration) {
  Sketch sketch;
  const auto index = sketch.constant(ints({0}));
  const Names last =
      sketch.loop({sketch.input("x")}, first_below(sketch, 50), [&](const Names& state) {
        const auto list = sketch.add({"create_list", {state[0]}});
        const auto large = sketch.add({"tile", {state[0], sketch.constant(ints({25'000}))}});
        const auto flow = sketch.add({"write_list", {list, index, plus(sketch, large, 1)}});
        const auto read = sketch.add({"read_list", {list, index, flow}});
        return Names{sketch.add({"reduce_same/max", {read}, {.keep_dims = true}})};
      });
  const NamedTensors inputs{{"x", Tensor::of<float>({0})}};
  BOOST_TEST(close(sketch.load().run(inputs, {.max_bytes = 500'000}).at(last[0]),
                   Tensor::of<float>({50})));
}

BOOST_AUTO_TEST_CASE(loop_variables_change_together) {
  Sketch sketch;
  const Names last = sketch.loop(
      {sketch.input("x"), sketch.constant(Tensor::scalar(1.0F))}, first_below(sketch, 100),
      [&](const Names& pair) { return Names{pair[1], sketch.add({"add", pair})}; });
  BOOST_TEST(result(sketch, last[0]) == 144);  // Fibonacci numbers.
  BOOST_TEST(result(sketch, last[1]) == 233);
}

BOOST_AUTO_TEST_CASE(an_outer_value_lasts_through_every_iteration) {
  Sketch sketch;
  const auto step = plus(sketch, sketch.input("x"), 3);
  const Names last = sketch.loop({"x"}, first_below(sketch, 10), [&](const Names& state) {
    return Names{sketch.add({"add", {state[0], step}}, "inside")};
  });
  BOOST_TEST(result(sketch, last[0]) == 12);
  BOOST_TEST(throws([&] { result(sketch, "inside"); }, "inside a loop"));
}

BOOST_AUTO_TEST_CASE(an_inner_loop_starts_afresh) {
  Sketch sketch;
  const auto x = sketch.input("x");
  const Names last = sketch.loop({x, x}, first_below(sketch, 4), [&](const Names& outer) {
    const Names inner = sketch.loop({x, outer[1]}, first_below(sketch, 5), [&](const Names& state) {
      return Names{plus(sketch, state[0], 1), plus(sketch, state[1], 1)};
    });
    return Names{plus(sketch, outer[0], 1), inner[1]};
  });
  BOOST_TEST(result(sketch, last[1]) == 20);
}

BOOST_AUTO_TEST_CASE(loops_nest_64_deep_and_no_further) {
  Sketch sketch;
  sketch.input("x");
  const std::string deep = nested(sketch, "x", 64);
  const std::string deeper = nested(sketch, "x", 65);
  BOOST_TEST(result(sketch, deep) == 1);
  BOOST_TEST(throws([&] { result(sketch, deeper); }, "limit of 64"));
}

BOOST_AUTO_TEST_CASE(iterations_can_be_capped) {
  Sketch sketch;
  const Names last =
      sketch.loop({sketch.input("x")}, first_below(sketch, 10),
                  [&](const Names& state) { return Names{plus(sketch, state[0], 1)}; });
  const Graph graph = sketch.load();
  BOOST_TEST(close(graph.run(zero, {.max_iterations = 10}).at(last[0]), Tensor::scalar(10.0F)));
  BOOST_TEST(throws([&] { graph.run(zero, {.max_iterations = 9}); }, "limit of 9 iterations"));
}

BOOST_AUTO_TEST_CASE(a_cycle_that_is_no_loop_is_refused) {
  Sketch sketch;
  sketch.add({"add", {sketch.input("x"), "b"}}, "a");
  sketch.add({"identity", {"a"}}, "b");
  BOOST_TEST(throws([&] { result(sketch, "b"); }, "depends on itself"));
}

BOOST_AUTO_TEST_CASE(a_list_collects_a_value_in_each_iteration) {
  Sketch sketch;
  const auto x = sketch.input("x");
  const auto list = sketch.add({.op = "create_list", .inputs = {}, .outputs = 2}, "list");
  const Names last = sketch.loop({x, "list:1"}, first_below(sketch, 4), [&](const Names& state) {
    const auto square = sketch.add({"multiply", {state[0], state[0]}});
    const auto handle = sketch.add({"identity", {list}});
    return Names{plus(sketch, state[0], 1),
                 sketch.add({"write_list", {handle, state[0], square, state[1]}})};
  });
  const auto after_loop = [&](const std::string& op, const Tensor& index) {
    const auto output = sketch.add({op, {list, sketch.constant(index), last[1]}});
    return sketch.load().run(zero, {.outputs = {output}}).at(output).to_vector<float>();
  };
  BOOST_TEST(after_loop("gather_list", ints({-1})) == (std::vector<float>{0, 1, 4, 9}));
  BOOST_TEST(after_loop("gather_list", ints({3, 1})) == (std::vector<float>{9, 1}));
  BOOST_TEST(after_loop("size_list", ints({})) == std::vector<float>{4});
  BOOST_TEST(
      throws([&] { after_loop("read_list", ints({4})); }, "element 4 of the list was never"));
}

BOOST_AUTO_TEST_CASE(a_list_splits_scatters_and_concatenates) {
  Sketch sketch;
  const auto list = sketch.add({"create_list", {}});
  const auto x = sketch.input("x");
  const auto split = sketch.add({"split_list", {list, x, sketch.constant(ints({1, 2}))}});
  const auto rows = sketch.constant(Tensor::of<float>({7, 8}, {2, 1}));
  const auto scattered =
      sketch.add({"scatter_list", {list, sketch.constant(ints({2, 0})), rows, split}});
  sketch.add({"stack_list", {list, scattered}}, "y");
  const Graph graph = sketch.load();
  BOOST_TEST(close(graph.run({{"x", Tensor::of<float>({1, 2, 3})}}).at("y"),
                   Tensor::of<float>({8, 2, 3, 7})));
  BOOST_TEST(throws([&] { graph.run({{"x", Tensor::of<float>({1, 2, 3, 4})}}); }, "add up to 3"));
}

BOOST_AUTO_TEST_CASE(a_description_only_warns_of_a_refusal_in_a_branch) {
  Sketch sketch;
  sketch.add({"switch", {sketch.input("x"), sketch.input("p", DType::boolean)}, {}, 2}, "arm");
  sketch.add({"merge", {sketch.add({"image_resize", {"arm"}, {.iargs = {9}}}, "bad"), "arm:1"}},
             "y");
  const GraphDescription found = sketch.load().describe({"y"});
  BOOST_REQUIRE(found.warnings.size() == 1U);
  BOOST_TEST(found.warnings[0].node == "bad");
  BOOST_TEST(contains(found.warnings[0].text, "image_resize fails if a run enters its branch"));
  BOOST_TEST(found.is_runnable());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
