// What a graph keeps from one shape to the next, and how ops made of ops are planned.
#include <atomic>
#include <opdock/plugin.hpp>
#include <thread>

#include "sketch.hpp"

namespace opdock::test {
namespace {

using Texts = std::vector<std::string>;

std::atomic<int> factories, packings;
std::atomic<const float*> packed_weights;

/// w times `factor`, which a factory may choose by the shape of x.
Value packed(const Call& call, const Value& w, const auto& factor) {
  const Value result = call.allocate(DType::float32, w.shape());
  call.run({w}, {result},
           [size = w.size(), factor](const Run& /*run*/, const float* in, float* out) {
             ++packings;
             for (int64_t i = 0; i < size; ++i) out[i] = in[i] * static_cast<float>(factor[0]);
           });
  return result;
}

/// x plus the last of the packed weights.
template <class Factor>
auto layer(Factor factor_for) {
  return [=](const Call& call) {
    ++factories;
    const Value x = call.input(0);
    const Value y = call.allocate(DType::float32, x.shape());
    call.run({x, packed(call, call.input(1), factor_for(x.size()))}, {y},
             [size = x.size(), last = call.input(1).size() - 1](const Run& /*run*/, const float* in,
                                                                const float* w, float* out) {
               packed_weights = w;
               for (int64_t i = 0; i < size; ++i) out[i] = in[i] + w[last];
             });
    return y;
  };
}

struct Layers {
  Layers() {
    factories = packings = 0;
    using Plain = std::array<int64_t, 1>;
    registry.load_standard_plugins();
    registry.add("app", [](Ops& ops) {
      ops.op("steady", layer([](int64_t /*size*/) { return Plain{2}; }));
      ops.op("by_size", layer([](int64_t size) { return Plain{size}; }));
      ops.op("opaque", layer([](int64_t /*size*/) { return Shape{2}; }));
      ops.op("opaque_by_size", layer([](int64_t size) { return Shape{size}; }));
      ops.op("triple", [](const Call& call) { return packed(call, call.input(0), Plain{3}); });
    });
  }

  std::string weights(float value) {
    return sketch.constant(Tensor::scalar(value).broadcast({1000}).clone());
  }

  static float answer(const Graph& graph, int64_t size, const std::string& output = "y") {
    return *graph.run({{"x", Tensor::zeros(DType::float32, {size})}}).at(output).data<float>();
  }

  Registry registry;
  Sketch sketch;
  std::string x = sketch.input("x");
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(planning, Layers)

BOOST_AUTO_TEST_CASE(a_new_shape_repeats_none_of_the_work_on_weights) {
  const auto halved =
      sketch.add({"scalar/multiply", {sketch.add({"triple", {weights(10)}})}, {.scalar = 0.5}});
  sketch.add({"steady", {x, halved}}, "y");
  const Graph graph = sketch.load(registry);
  graph.keep_plans(1);
  for (int64_t size = 1; size <= 20; ++size) BOOST_TEST(answer(graph, size) == 30);
  BOOST_TEST(factories == 20);
  BOOST_TEST(packings == 2);
}

BOOST_AUTO_TEST_CASE(nor_does_a_later_stretch_or_another_thread) {
  const auto tripled = sketch.add({"triple", {weights(10)}});
  const auto chosen =
      sketch.add({"merge", {sketch.add({"add", {x, sketch.add({"reduce_max", {tripled}})}})}});
  sketch.add({"steady", {chosen, tripled}}, "y");
  const Graph graph = sketch.load(registry);
  BOOST_TEST(answer(graph, 1) == 90);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    for (int64_t first = 2; first < 6; ++first)
      threads.emplace_back([&, first] {
        for (int64_t size = first; size < 80; size += 4) right += answer(graph, size) == 90;
      });
  }
  BOOST_TEST(right == 78);
  BOOST_TEST(packings == 2);
}

// Padding would hold stray bytes, and hide now and then that a kernel has run before.
static_assert(std::has_unique_object_representations_v<detail::TaskState<int64_t>> &&
              std::has_unique_object_representations_v<detail::TaskState<int16_t>>);

BOOST_AUTO_TEST_CASE(constants_that_differ_are_never_confused) {
  sketch.add({"by_size", {x, weights(1)}}, "y");
  sketch.add({"opaque_by_size", {x, weights(1)}}, "z");
  sketch.add({"steady", {x, weights(5)}}, "five");
  const auto size = sketch.add({"cast", {sketch.add({"size", {x}})}, {.dtype = DType::float32}});
  sketch.add({"steady", {x, sketch.add({"multiply", {weights(7), size}})}}, "seven");
  const Graph graph = sketch.load(registry);
  for (const float n : {1, 2, 3, 1}) {
    BOOST_TEST(answer(graph, n, "y") == n);
    BOOST_TEST(answer(graph, n, "z") == n);
    BOOST_TEST(answer(graph, n, "five") == 10);
    BOOST_TEST(answer(graph, n, "seven") == 14 * n);
  }
}

BOOST_AUTO_TEST_CASE(a_kernel_whose_state_cannot_be_compared_still_shares_its_result) {
  sketch.add({"opaque", {x, weights(1)}}, "y");
  const Graph graph = sketch.load(registry);
  BOOST_TEST(answer(graph, 1) == 2);
  const float* first = packed_weights;
  BOOST_TEST(answer(graph, 2) == 2);
  BOOST_TEST(packed_weights == first);
}

BOOST_AUTO_TEST_CASE(a_like_call_repeats_the_steps_with_its_own_tensors) {
  const auto first = sketch.add({"steady", {x, weights(1)}});
  sketch.add({"steady", {sketch.add({"steady", {first, weights(10)}}), weights(100)}}, "y");
  BOOST_TEST(answer(sketch.load(registry), 3) == 222);
  BOOST_TEST(factories == 1);
  BOOST_TEST(packings == 3);
}

BOOST_AUTO_TEST_CASE(a_repeated_step_fails_in_the_name_of_its_own_node) {
  const auto n = sketch.input("n", DType::int32);
  const auto zero =
      sketch.add({"subtract", {n, sketch.add({"identity", {sketch.input("m", DType::int32)}})}});
  sketch.add({"divide", {sketch.add({"divide", {zero, n}}, "sound"), zero}}, "faulty");
  const NamedTensors ones{{"n", Tensor::of<int32_t>({1, 1})}, {"m", Tensor::of<int32_t>({1, 1})}};
  BOOST_TEST(throws([&] { sketch.load().run(ones); }, "node 'faulty': divide"));
}

BOOST_AUTO_TEST_CASE(calls_are_unlike_if_a_factory_can_tell_them_apart) {
  const auto other = sketch.add({"multiply", {x, x}});
  sketch.add({"multiply", {x, other}}, "cube");
  sketch.add({"reshape", {x, sketch.constant(ints({1, 4}))}}, "row");
  sketch.add({"reshape", {x, sketch.constant(ints({4, 1}))}}, "column");
  sketch.add({"scalar/add", {x}, {.scalar = 1.0}}, "plus_one");
  sketch.add({"scalar/add", {x}, {.scalar = 2.0}}, "plus_two");
  const auto half = [&](int64_t first) {
    return sketch.add({"slice", {x}, {.iargs = {first, 2}}});
  };
  sketch.add({"transform_same/neg", {half(0)}}, "front");
  sketch.add({"transform_same/neg", {half(2)}}, "back");
  const NamedTensors got = sketch.load().run({{"x", Tensor::of<float>({1, 2, 3, 4})}});
  BOOST_TEST(identical(got.at("cube"), Tensor::of<float>({1, 8, 27, 64})));
  BOOST_TEST((got.at("row").shape() == Shape{1, 4} && got.at("column").shape() == Shape{4, 1}));
  BOOST_TEST(identical(got.at("plus_one"), Tensor::of<float>({2, 3, 4, 5})));
  BOOST_TEST(identical(got.at("plus_two"), Tensor::of<float>({3, 4, 5, 6})));
  BOOST_TEST(identical(got.at("front"), Tensor::of<float>({-1, -2})));
  BOOST_TEST(identical(got.at("back"), Tensor::of<float>({-3, -4})));
}

BOOST_AUTO_TEST_CASE(each_layer_and_shape_absorbs_its_own_bias) {
  std::string value = x;
  const auto eye = sketch.constant(default_registry().at("eye")({.iargs = {100}}));
  for (const float bias : {1, 10, 100})
    value =
        sketch.add({"xw_plus_b",
                    {value, eye, sketch.constant(Tensor::scalar(bias).broadcast({100}).clone())}});
  sketch.add(
      {"multiply",
       {value, sketch.add({"cast", {sketch.add({"size", {x}})}, {.dtype = DType::float32}})}},
      "y");
  const Graph graph = sketch.load();
  for (const int64_t rows : {2, 3, 4}) {
    const Tensor y = graph.run({{"x", Tensor::zeros(DType::float32, {rows, 100})}}).at("y");
    BOOST_TEST(identical(y, Tensor::scalar(11100.0F * rows).broadcast({rows, 100})));
  }
}

BOOST_AUTO_TEST_CASE(the_caller_sets_how_many_plans_are_kept) {
  sketch.add({"steady", {x, weights(1)}}, "y");
  const Graph graph = sketch.load(registry);
  const auto plans_made_for = [&](int64_t sizes) {
    for (int64_t size = 1; size <= sizes; ++size) answer(graph, size);
    factories = 0;
    for (int64_t size = 1; size <= sizes; ++size) answer(graph, size);
    return factories.load();
  };
  BOOST_TEST(plans_made_for(8) == 0);
  BOOST_TEST(plans_made_for(9) == 9);
  graph.keep_plans(30);
  BOOST_TEST(plans_made_for(30) == 0);
  graph.keep_plans(1);
  BOOST_TEST(plans_made_for(2) == 2);
  BOOST_TEST(throws([&] { graph.keep_plans(0); }, "at least 1"));
}

BOOST_AUTO_TEST_CASE(a_callees_steps_fuse_and_absorb_with_those_around_them) {
  registry.add("layers", [](Ops& ops) {
    ops.op("dense",
           [](const Call& call) {
             return call.invoke("matmul", call.inputs()) * call.attribute<double>("scale") + 1;
           })
        .attribute("scale", 1.0)
        .uses("matmul");
  });
  const auto w = sketch.constant(Tensor::of<float>({1, 2, 3, -4}, {2, 2}));
  sketch.add(
      {"scalar/relu", {sketch.add({"dense", {x, w}, {.params = {2}}}, "layer")}, {.scalar = 0.0}},
      "y");
  const Graph graph = sketch.load(registry);
  std::vector<StepTime> steps;
  const Tensor y =
      graph.run({{"x", Tensor::of<float>({1, 1}, {1, 2})}}, {.profile = &steps}).at("y");
  BOOST_TEST(identical(y, Tensor::of<float>({9, 0}, {1, 2})));
  BOOST_REQUIRE(steps.size() == 1U);
  BOOST_TEST(steps[0].nodes == "layer + y");
  BOOST_TEST(steps[0].ops == "dense > matmul + dense + relu");
  Texts plugins;
  for (const Plugin& plugin : graph.describe().plugins) plugins.push_back(plugin.name());
  BOOST_TEST(plugins == (Texts{"layers", "linalg", "scalar"}));
}

BOOST_AUTO_TEST_CASE(a_node_whose_callee_is_missing_is_listed_with_the_missing_ops) {
  registry.add("needy", [](Ops& ops) {
    ops.op("needy", [](const Call& call) { return call.invoke("absent", call.inputs()); })
        .uses("absent");
  });
  sketch.add({"needy", {x}}, "y");
  const Graph graph = sketch.load(registry);
  BOOST_TEST(!graph.describe().is_runnable());
  BOOST_TEST(throws([&] { answer(graph, 1); },
                    "needy, in node 'y': needy uses absent, but there is no op absent"));
}

BOOST_AUTO_TEST_CASE(a_computed_size_ends_a_stretch_but_needs_no_new_plan) {
  registry.add("cutting", [](Ops& ops) {
    ops.op("head", [](const Call& call) {
      ++factories;
      call.result_up_to(call.input(0) + 1, 0, call.input(1));
    });
  });
  const auto count = sketch.add({"identity", {sketch.input("n", DType::int32)}});
  sketch.add({"reduce_sum", {sketch.add({"head", {x, count}}, "part")}}, "y");
  sketch.add({"head", {x, sketch.constant(Tensor::scalar(1))}}, "first");
  const Graph graph = sketch.load(registry);
  for (const bool fuse : {true, false}) {
    factories = 0;
    for (const int32_t n : {3, 0, 2}) {
      const NamedTensors got =
          graph.run({{"x", Tensor::of<float>({1, 2, 3})}, {"n", Tensor::scalar(n)}},
                    {.outputs = {"part", "y"}, .fuse = fuse});
      BOOST_TEST(identical(got.at("part"), Tensor::of<float>({2, 3, 4}).slice(0, 0, n)));
      BOOST_TEST(identical(got.at("y"), Tensor::scalar(n * (n + 3) / 2.0F)));
    }
    BOOST_TEST(factories == 1);
  }
  BOOST_TEST(
      identical(graph.run({{"x", Tensor::of<float>({1, 2})}}, {.outputs = {"first"}}).at("first"),
                Tensor::of<float>({2})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
