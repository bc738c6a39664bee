// Steps that share their rows run together, tile by tile.
#include <cmath>
#include <numeric>
#include <opdock/plugin.hpp>
#include <random>

#include "sketch.hpp"

namespace opdock::test {
namespace {

Tensor floats(const Shape& shape, uint64_t seed = 1) {
  return random_tensor(DType::float32, shape, seed);
}

struct MeanSquare {
  template <class T>
  T identity() const {
    return 0;
  }
  float step(float sum, float x) const { return sum + (x * x); }
  float merge(float a, float b) const { return a + b; }
  float finish(float sum, int64_t count) const { return sum / static_cast<float>(count); }
};

Value rms_norm(const Call& call) {
  const Value x = call.input(0);
  const Value squares = fold<Types<float>>(MeanSquare{}, x, {-1}, true);
  return x * map<float(float)>([](float v) { return 1 / std::sqrt(v); }, squares) * call.input(1);
}

/// Each row, reversed, plus its number. It fails on an infinity.
Value mirror(const Call& call) {
  const Value x = call.input(0);
  const Value y = call.allocate(DType::float32, x.shape());
  call.run_rows({x}, {y}, [n = x.dim(1)](const Run& run, const float* in, float* out) {
    for (int64_t row = 0; row < run.row_count(); ++row)
      for (int64_t i = 0; i < n; ++i) {
        require(std::isfinite(in[(row * n) + i]), "row {} is not finite", run.first_row() + row);
        out[(row * n) + n - 1 - i] = in[(row * n) + i] + static_cast<float>(run.first_row() + row);
      }
  });
  return y;
}

struct Strangers {
  Strangers() {
    registry.load_standard_plugins();
    registry.add("acme", [](Ops& ops) {
      ops.op("acme.rms_norm", rms_norm);
      ops.op("acme.mirror", mirror);
      ops.op("acme.ragged", [](const Call& call) {
        const Value y = call.allocate(DType::float32, {3});
        call.run_rows({call.input(0)}, {y}, [](const Run&) {});
        return y;
      });
    });
  }

  Registry registry;
  Sketch sketch;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tiles, Strangers)

BOOST_AUTO_TEST_CASE(a_strangers_norm_is_one_step) {
  constexpr int64_t n = 700;
  const Tensor x = floats({3, 67, n});
  const Tensor gain = floats({n}, 2);
  std::vector<double> want = x.to_vector<double>();
  for (auto row = want.begin(); row != want.end(); row += n) {
    const double size = std::sqrt(std::inner_product(row, row + n, row, 0.0) / n);
    for (int64_t i = 0; i < n; ++i) row[i] *= gain.data<float>()[i] / size;
  }
  sketch.add({"acme.rms_norm", {sketch.input("x"), sketch.constant(gain)}}, "y");
  const Graph graph = sketch.load(registry);
  for_each_thread_count([&] {
    BOOST_TEST(fused_steps(graph, {{"x", x}}) == Steps{"y"});
    BOOST_TEST(close(graph.run({{"x", x}}).at("y").astype(DType::float64),
                     Tensor::of(want, x.shape()), 1e-5));
  });
}

BOOST_AUTO_TEST_CASE(arbitrary_norms_give_the_same_bits_in_tiles) {
  const std::vector<Shape> shapes{{6, 35, 150}, {2, 500, 40}, {450, 3, 33}, {5, 2, 4500}};
  const Steps folds{"reduce_sum", "reduce_max", "reduce_mean", "reduce_norm2"};
  const Steps maps{"subtract", "multiply", "maximum"};
  std::mt19937 random(7);
  int64_t steps = 0;
  int64_t reductions = 0;
  for (int trial = 0; trial < (sanitized ? 8 : 60); ++trial) {
    const Shape& shape = shapes[trial % shapes.size()];
    const auto layout = trial % 3 == 0 ? static_cast<Layout>(random() % 4) : Layout::row_major;
    const NamedTensors inputs{{"x", with_layout(floats(shape, trial), layout)},
                              {"mask", floats({shape[0], 1, shape[2]})}};
    Sketch norms;
    Steps values{norms.input("mask"), norms.input("x")};
    for (int i = 0; i < 4; ++i, ++reductions) {
      const Shape axes = std::vector<Shape>{{2}, {2}, {2}, {1, 2}, {1}, {0}}[random() % 6];
      const std::string reduced =
          random() % 4 == 0
              ? norms.add({"softmax", {values.back()}, {.iargs = {axes[0]}}})
              : norms.add(
                    {folds[random() % 4], {values.back()}, {.axes = axes, .keep_dims = true}});
      const std::string mixed = norms.add({maps[random() % 3], {values.back(), reduced}});
      values.push_back(norms.add({"add", {mixed, values[random() % values.size()]}}));
    }
    const Graph graph = norms.load();
    BOOST_TEST_CONTEXT("trial " << trial)
    for_each_thread_count([&] { steps += std::ssize(fused_steps(graph, inputs)); });
  }
  // Without tiles, each reduction would make two steps in each of the three runs.
  BOOST_TEST(steps < 5 * reductions);
}

BOOST_AUTO_TEST_CASE(attention_made_of_small_ops_does_not_hold_its_scores) {
  constexpr int64_t n = 900;
  const NamedTensors inputs{{"q", floats({2, n, 4}, 1)},
                            {"k", floats({2, n, 4}, 2)},
                            {"v", floats({2, n, 3}, 3)},
                            {"mask", floats({2, 1, n}, 4)}};
  std::string value =
      sketch.add({"matmul", {sketch.input("q"), sketch.input("k")}, {.iargs = {0, 1}}});
  value = sketch.add({"add", {value, sketch.input("mask")}});
  const Args along_keys{.axes = {2}, .keep_dims = true};
  value = sketch.add(
      {"transform_strict/exp",
       {sketch.add({"subtract", {value, sketch.add({"reduce_max", {value}, along_keys})}})}});
  value = sketch.add({"divide", {value, sketch.add({"reduce_sum", {value}, along_keys})}});
  sketch.add({"matmul", {value, sketch.add({"transform_strict/tanh", {sketch.input("v")}})}}, "y");
  const Graph graph = sketch.load();
  const Tensor want = graph.run(inputs, {.fuse = false}).at("y");
  for_each_thread_count([&] {
    BOOST_TEST(close(graph.run(inputs, {.max_bytes = 2 * n * n}).at("y"), want, 1e-5, 1e-6));
  });
}

BOOST_AUTO_TEST_CASE(a_result_that_others_need_is_still_stored_whole) {
  sketch.add({"transform_strict/tanh", {sketch.input("x")}}, "tanh");
  sketch.add({"acme.rms_norm", {"tanh", sketch.constant(floats({300}))}}, "norm");
  sketch.add({"add", {"norm", sketch.add({"reverse", {"tanh"}, {.iargs = {0}}})}}, "add");
  BOOST_TEST(fused_steps(sketch.load(registry), {{"x", floats({200, 300})}}).size() == 2);
}

BOOST_AUTO_TEST_CASE(a_strangers_task_joins_in_and_fails_by_name) {
  sketch.add({"transform_strict/exp", {sketch.input("x")}}, "exp");
  sketch.add({"acme.mirror", {"exp"}}, "mirror");
  sketch.add({"reduce_max", {"mirror"}, {.axes = {1}}}, "max");
  const Graph graph = sketch.load(registry);
  const Tensor x = floats({301, 200});
  for_each_thread_count(
      [&] { BOOST_TEST(fused_steps(graph, {{"x", x}}) == Steps{"exp + mirror + max"}); });
  x.data<float>()[ptrdiff_t{250} * 200] = 1000;
  for_each_thread_count([&] {
    BOOST_TEST(throws([&] { graph.run({{"x", x}}); }, "node 'mirror'"));
    BOOST_TEST(throws([&] { graph.run({{"x", x}}); }, "row 250 is not finite"));
  });
  BOOST_TEST(throws([&] { registry.at("acme.ragged")(x); }, "share no axis 0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
