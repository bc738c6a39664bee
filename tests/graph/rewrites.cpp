// Each rewrite gives what running node by node gives, in fewer steps.
#include <opdock/plugin.hpp>
#include <random>

#include "sketch.hpp"

namespace opdock::test {
namespace {

NamedTensors random_x(const Shape& shape) {
  return {{"x", random_tensor(DType::float32, shape, 1)}};
}

std::string weights(Sketch& sketch, const Shape& shape, double low = -1) {
  return sketch.constant(random_tensor(DType::float32, shape, 2 + shape.size(), low, 1));
}

/// A convolution of 8 channels, without padding.
std::string conv(Sketch& sketch, const std::string& x, int64_t kernel, const std::string& name,
                 bool channels_last = true) {
  return sketch.add({"conv2d",
                     {x, weights(sketch, {kernel, kernel, 8, 8})},
                     {.iargs = {kernel, kernel, 1, 1, 0, 0, 1, 1, 0, channels_last}}},
                    name);
}

std::string relu(Sketch& sketch, const std::string& x) {
  return sketch.add({"scalar/relu", {x}, {.scalar = 0.0}}, "relu");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(rewrites)

BOOST_AUTO_TEST_CASE(maps_and_a_reduction_fuse_whoever_wrote_them) {
  Registry registry;
  registry.load_standard_plugins();
  registry.add("acme",
               [](Ops& ops) { ops.map<Floats>("acme.cube", [](auto x) { return x * x * x; }); });
  Sketch sketch;
  sketch.add({"transform_strict/tanh", {sketch.input("x")}}, "tanh");
  sketch.add({"acme.cube", {"tanh"}}, "cube");
  sketch.add({"multiply", {"cube", weights(sketch, {700})}}, "scale");
  sketch.add({"reduce_same/sum", {"scale"}, {.axes = {1}}}, "sum");
  const Graph graph = sketch.load(registry);
  for_each_thread_count([&] {
    BOOST_TEST(fused_steps(graph, random_x({90, 700})) == Steps{"tanh + cube + scale + sum"});
  });
}

BOOST_AUTO_TEST_CASE(arbitrary_chains_give_the_same_bits_fused_or_not) {
  const std::vector<Shape> shapes{{5, 70, 33}, {70, 1}, {33}, {}, {5, 1, 33}};
  const Steps binary{"add", "multiply", "maximum", "subtract"};
  const Steps unary{"transform_strict/tanh", "transform_same/abs", "identity", "reverse"};
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    Sketch sketch;
    NamedTensors inputs;
    Steps values;
    for (const Shape& shape : shapes) {
      values.push_back(sketch.input("x" + std::to_string(values.size())));
      inputs[values.back()] = with_layout(random_tensor(DType::float32, shape, random()),
                                          static_cast<Layout>(random() % 4));
    }
    std::string last = values[0];
    for (int i = 0; i < 12; ++i) {
      const std::string other = values[random() % values.size()];
      last = random() % 3 == 0 ? sketch.add({unary[random() % 4], {last}, {.iargs = {1}}})
                               : sketch.add({binary[random() % 4], {other, last}});
      values.push_back(last);
    }
    if (trial % 2 == 0) sketch.add({"reduce_same/sum", {last}, {.axes = {trial % 3}}});
    BOOST_TEST_CONTEXT("trial " << trial) {
      BOOST_TEST(fused_steps(sketch.load(), inputs).size() < 12);
    }
  }
}

BOOST_AUTO_TEST_CASE(arithmetic_in_registers_gives_the_bits_of_its_kernels) {
  const Steps binary{"add", "multiply", "subtract", "divide", "reversesubtract"};
  const Steps unary{"transform_same/abs", "transform_float/sqrt", "onnx.Relu", "scalar/relu6"};
  const std::vector<float> odd{0.0F, -0.0F, NAN, INFINITY, -INFINITY, 1e-42F, 3e38F};
  std::mt19937 random(5);
  for (int trial = 0; trial < 60; ++trial) {
    const auto columns = static_cast<int64_t>(1 + (random() % 700));
    Sketch sketch;
    NamedTensors inputs;
    Steps values{weights(sketch, {})};
    for (const Shape& shape : {Shape{3, 1}, Shape{columns}, Shape{3, columns}}) {
      values.push_back(sketch.input("x" + std::to_string(values.size())));
      const Tensor x = inputs[values.back()] =
          random_tensor(DType::float32, shape, random(), -8, 8);
      for (int64_t i = 3; i < x.size(); i += 5) x.data<float>()[i] = odd[random() % odd.size()];
    }
    for (int i = 0; i < 9; ++i) {
      Steps pair{values.back(), values[random() % values.size()]};
      if (random() % 2 == 0) std::swap(pair[0], pair[1]);
      const std::string& op = unary[random() % 4];
      const Args args = op == "scalar/relu6" ? Args{.scalar = 0.0} : Args{};
      values.push_back(random() % 4 == 0 ? sketch.add({op, {values.back()}, args})
                                         : sketch.add({binary[random() % 5], pair}));
    }
    const Graph graph = sketch.load();
    BOOST_TEST_CONTEXT("trial " << trial)
    for_each_isa([&] { BOOST_TEST(fused_steps(graph, inputs).size() == 1); });
  }
}

BOOST_AUTO_TEST_CASE(constants_and_shape_arithmetic_fold) {
  Sketch sketch;
  const auto shape = sketch.add({"shape_of", {sketch.input("x")}});
  const auto flipped = sketch.add({"reverse", {shape}, {.iargs = {0}}});
  const auto offsets = sketch.add({"transform_strict/exp", {weights(sketch, {6})}});
  sketch.add({"add", {sketch.add({"reshape", {"x", flipped}}), offsets}}, "add");
  BOOST_TEST(fused_steps(sketch.load(), random_x({6, 4})) == Steps{"add"});
}

BOOST_AUTO_TEST_CASE(splits_concats_pads_and_permutes_that_do_nothing_cost_nothing) {
  Sketch sketch;
  std::string value = sketch.add({"split", {sketch.input("x")}, {.iargs = {1, 1}}});
  value = sketch.add({"permute", {value}, {.iargs = {2, 0, 1}}});
  value = sketch.add(
      {"pad", {value, sketch.constant(Tensor::zeros(DType::int64, {3, 2}))}, {.iargs = {0}}});
  value = sketch.add({"concat", {value}, {.iargs = {0}}});
  relu(sketch, sketch.add({"permute", {value}, {.iargs = {1, 2, 0}}}));
  BOOST_TEST(fused_steps(sketch.load(), random_x({3, 4, 5})) == Steps{"relu"});
}

BOOST_AUTO_TEST_CASE(a_convolution_absorbs_batchnorm_bias_residual_and_activation) {
  Sketch sketch;
  conv(sketch, sketch.input("x"), 1, "conv");
  sketch.add({"biasadd", {"conv", weights(sketch, {8})}}, "bias");
  sketch.add({"batchnorm",
              {"bias", weights(sketch, {8}), weights(sketch, {8}, 0.5)},
              {.params = {1e-5}, .iargs = {0, 0, 3}}},
             "norm");
  relu(sketch, sketch.add({"add", {"x", "norm"}}, "residual"));
  for_each_isa([&] {
    BOOST_TEST(fused_steps(sketch.load(), random_x({2, 9, 7, 8}), 1e-5) ==
               Steps{"conv + bias + norm + residual + relu"});
  });
}

BOOST_AUTO_TEST_CASE(a_convolution_absorbs_a_pad) {
  Sketch sketch;
  const auto widths = sketch.constant(Tensor::of<int64_t>({0, 0, 1, 2, 0, 1, 0, 0}, {4, 2}));
  sketch.add({"pad", {sketch.input("x"), widths}, {.iargs = {0}}}, "pad");
  sketch.add({"depthwise_conv2d",
              {"pad", weights(sketch, {3, 3, 8, 1})},
              {.iargs = {3, 3, 1, 1, 0, 0, 1, 1, 0, 1}}},
             "conv");
  BOOST_TEST(fused_steps(sketch.load(), random_x({1, 9, 7, 8}), 1e-5) == Steps{"conv"});
}

BOOST_AUTO_TEST_CASE(channels_first_convolutions_change_layout_only_at_the_ends) {
  Sketch sketch;
  conv(sketch, sketch.input("x"), 3, "first", false);
  conv(sketch, conv(sketch, relu(sketch, "first"), 3, "second", false), 3, "third", false);
  BOOST_TEST(fused_steps(sketch.load(), random_x({1, 8, 11, 10}), 1e-4) ==
             (Steps{"first", "first + relu", "second", "third", "(output)"}));
}

BOOST_AUTO_TEST_CASE(a_product_has_its_weights_packed_once_and_absorbs_any_activation) {
  Sketch sketch;
  sketch.add({"xw_plus_b", {sketch.input("x"), weights(sketch, {50, 70}), weights(sketch, {70})}},
             "dense");
  sketch.add({"multiply", {"dense", sketch.add({"transform_strict/sigmoid", {"dense"}}, "gate")}},
             "swish");
  BOOST_TEST(fused_steps(sketch.load(), random_x({33, 50}), 1e-5) == Steps{"dense + gate + swish"});
}

BOOST_AUTO_TEST_CASE(absorbing_keeps_quotients_exact_and_survives_a_large_mean) {
  Sketch sketch;
  sketch.add({"matmul", {sketch.input("x"), sketch.constant(Tensor::of<float>({41}, {1, 1}))}},
             "y");
  sketch.add({"scalar/divide", {"y"}, {.scalar = 41.0}}, "quotient");
  sketch.add({"scalar/subtract", {"y"}, {.scalar = 41e4}}, "centred");
  sketch.add({"scalar/multiply", {"centred"}, {.scalar = 333.3}}, "scaled");
  const auto run = [&](const std::string& output, const Tensor& x) {
    return sketch.load().run({{"x", x}}, {.outputs = {output}}).at(output);
  };
  const Tensor counting = Tensor::of<float>({1, 2, 3, 4, 5, 6, 7, 8}, {8, 1});
  BOOST_TEST(close(run("quotient", counting), counting));
  BOOST_TEST(
      close(run("scaled", Tensor::of<float>({1e4}, {1, 1})), Tensor::of<float>({0}, {1, 1})));
}

BOOST_AUTO_TEST_CASE(constants_after_a_product_are_not_merged_if_that_would_change_the_answer) {
  struct Chain {
    float x;
    std::vector<std::pair<char, float>> steps;
  };
  for (const Chain& chain :
       std::vector<Chain>{{0.3F, {{'+', -1e9F}, {'+', 1e9F}}},
                          {2.6F, {{'+', 12582912}, {'+', -12582912}}},
                          {3e29F, {{'*', 1e-25F}, {'*', 1e-25F}, {'*', 1e30F}}},
                          {1e-10F, {{'*', 1e-36F}, {'*', 1e18F}, {'*', 1e28F}}},
                          {1e-30F, {{'*', 1e30F}, {'*', 1e30F}}},
                          {-2, {{'*', 0}}},
                          {-2, {{'*', 0}, {'*', 3}}},
                          {0.3F, {{'+', 1e6F}, {'*', 3}, {'+', -3e6F}}}})
    for (const Shape& each : {Shape{}, Shape{2}}) {  // One constant, or one for each channel.
      Sketch sketch;
      std::string value = sketch.add(
          {"matmul", {sketch.input("x"), sketch.constant(Tensor::of<float>({1, 1}, {1, 2}))}});
      float want = chain.x;
      for (const auto& [sign, constant] : chain.steps) {
        const auto operand = sketch.constant(Tensor::scalar(constant).broadcast(each));
        value = sketch.add({sign == '+' ? "add" : "multiply", {value, operand}});
        want = sign == '+' ? want + constant : want * constant;
      }
      const Tensor x = Tensor::scalar(chain.x).broadcast({3, 1});
      BOOST_TEST_CONTEXT(chain.x << ", constants of rank " << each.size())
      BOOST_TEST(identical(sketch.load().run({{"x", x}}).at(value),
                           Tensor::scalar(want).broadcast({3, 2})));
    }
}

BOOST_AUTO_TEST_CASE(nor_is_a_batchnorm_with_a_large_mean) {
  for (const auto& [mean, beta] : {std::pair(1e7F, 0.3F), std::pair(12582912.0F, 12582912.0F)}) {
    Sketch sketch;
    const auto both = [&](float value) {
      return sketch.constant(Tensor::of<float>({value, value}));
    };
    sketch.add({"matmul", {sketch.input("x"), sketch.constant(Tensor::of<float>({1, 1}, {1, 2}))}},
               "product");
    sketch.add({"batchnorm",
                {"product", both(mean), both(1), both(beta)},
                {.params = {0}, .iargs = {0, 1}}});
    const Tensor x = Tensor::of<float>({mean + 1, 2.6F}, {2, 1});
    BOOST_TEST(fused_steps(sketch.load(), {{"x", x}}).size() == 2U);
  }
}

BOOST_AUTO_TEST_CASE(an_unfused_run_convolves_directly) {
  const auto whole_numbers = [](const Shape& shape) {
    return random_tensor(DType::int32, shape, 1, -9, 9).astype(DType::float32);
  };
  const Tensor x = whole_numbers({1, 24, 24, 32});
  const Tensor filters = whole_numbers({3, 3, 32, 32});
  const Args args{.iargs = {3, 3, 1, 1, 0, 0, 1, 1, 1, 1}};
  Sketch sketch;
  sketch.add({"conv2d", {sketch.input("x"), sketch.constant(filters)}, args}, "y");
  // Plain sums of these are exact, which those of Winograd's sixths are not.
  const Tensor want = default_registry().at("conv2d")(x.astype(DType::float64),
                                                      filters.astype(DType::float64), args);
  BOOST_TEST(
      close(sketch.load().run({{"x", x}}, {.fuse = false}).at("y"), want.astype(DType::float32)));
}

BOOST_AUTO_TEST_CASE(asking_for_a_value_does_not_change_what_follows_from_it) {
  Sketch sketch;
  sketch.add({"reduce_same/sum", {sketch.add({"transpose", {sketch.input("x")}}, "turned")}},
             "sum");
  const Graph graph = sketch.load();
  const NamedTensors inputs = random_x({300, 200});
  const NamedTensors both = graph.run(inputs, {.outputs = {"turned", "sum"}, .fuse = false});
  BOOST_TEST(identical(both.at("sum"), graph.run(inputs).at("sum")));
  BOOST_TEST(both.at("turned").is_contiguous());
}

BOOST_AUTO_TEST_CASE(a_result_with_two_readers_is_not_absorbed) {
  Sketch sketch;
  relu(sketch, conv(sketch, sketch.input("x"), 1, "conv"));
  sketch.add({"transform_same/neg", {"conv"}}, "neg");
  BOOST_TEST(fused_steps(sketch.load(), random_x({1, 4, 4, 8})) == (Steps{"conv", "relu", "neg"}));
}

BOOST_AUTO_TEST_CASE(an_override_is_never_bypassed) {
  Registry registry;
  registry.load_standard_plugins();
  const OpClass standard = registry.at("scalar/relu");
  registry.add("acme", [&](Ops& ops) {
    ops.map<Floats>("relu", [](auto, auto floor) { return floor + 5; },
                    {Category::scalar, standard.number()})
        .overrides();
  });
  Sketch sketch;
  relu(sketch, conv(sketch, sketch.input("x"), 1, "conv"));
  BOOST_TEST(close(sketch.load(registry).run(random_x({1, 4, 4, 8})).at("relu"),
                   Tensor::scalar(5.0F).broadcast({1, 4, 4, 8})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
