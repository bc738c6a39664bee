// A model that gets a longer cache in every run plans again only what that changes.
#include <atomic>
#include <opdock/plugin.hpp>
#include <thread>

#include "sketch.hpp"

namespace opdock::test {
namespace {

constexpr int64_t width = 72, layers = 5;

std::atomic<int> token_factories, cache_factories;

std::string numbered(const char* name, int64_t layer) { return name + std::to_string(layer); }

/// Each layer projects a token, appends that to its cache, and attends to the cache.
struct Decoder {
  Decoder() {
    registry.load_standard_plugins();
    registry.add("app", [](Ops& ops) {
      ops.op("sees_token", [](const Call& call) { return ++token_factories, call.input(0) + 1; });
      ops.op("sees_cache", [](const Call& call) {
        ++cache_factories;
        const auto checked = [](float x) { return require(x < 1e6F, "the cache is too large"), x; };
        return map<float(float)>(checked, call.input(0));
      });
    });
    std::string token = sketch.input("token");
    for (int64_t layer = 0; layer < layers; ++layer) {
      const auto weights =
          sketch.constant(random_tensor(DType::float32, {width, width}, layer, -0.2, 0.2));
      token =
          sketch.add({"transform_strict/tanh",
                      {sketch.add({"matmul", {sketch.add({"sees_token", {token}}), weights}})}});
      const auto cache =
          sketch.add({"concat", {sketch.input(numbered("past", layer)), token}, {.iargs = {0}}},
                     numbered("present", layer));
      const auto keys = sketch.add({"sees_cache", {cache}}, numbered("keys", layer));
      auto scores = sketch.add({"matmul", {token, keys}, {.iargs = {0, 1}}});
      // One layer differs from the others in a constant alone.
      scores = sketch.add(
          {"multiply", {scores, sketch.constant(Tensor::scalar(layer == 2 ? 0.5F : 0.1F))}});
      token =
          sketch.add({"matmul", {sketch.add({"softmax", {scores}}), keys}}, numbered("y", layer));
      wanted.push_back(cache);
    }
    wanted.push_back(token);
  }

  static NamedTensors inputs(int64_t past, int64_t tokens = 1) {
    NamedTensors all{{"token", random_tensor(DType::float32, {tokens, width}, past)}};
    for (int64_t layer = 0; layer < layers; ++layer)
      all[numbered("past", layer)] = random_tensor(DType::float32, {past, width}, past + layer);
    return all;
  }

  /// Against a graph that has no plans to go by.
  Verdict is_right(const NamedTensors& given, const NamedTensors& got) const {
    for (const auto& [name, want] :
         sketch.load(registry).run(given, {.outputs = wanted, .fuse = false}))
      if (Verdict same = close(got.at(name), want, 1e-5, 1e-5); !same) return same;
    return passed();
  }

  Graph warmed() const {
    Graph graph = sketch.load(registry);
    for (int64_t past = 1; past <= 3; ++past) graph.run(inputs(past), {.outputs = wanted});
    return graph;
  }

  Registry registry;
  Sketch sketch;
  Steps wanted;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(generating, Decoder)

BOOST_AUTO_TEST_CASE(only_what_changes_is_prepared_again) {
  const Graph graph = warmed();
  for (int64_t past = 4; past < 24; ++past) {
    token_factories = cache_factories = 0;
    const NamedTensors got = graph.run(inputs(past), {.outputs = wanted});
    BOOST_TEST(token_factories == 0);
    BOOST_TEST(cache_factories < layers);
    BOOST_TEST(is_right(inputs(past), got));
  }
}

BOOST_AUTO_TEST_CASE(other_changes_still_give_the_right_answer) {
  const Graph graph = warmed();
  NamedTensors uneven = inputs(9);
  uneven["past1"] = with_layout(random_tensor(DType::float32, {4, width}, 1), Layout::column_major);
  for (const NamedTensors& given : {inputs(6, 3), uneven, inputs(0), inputs(7)})
    for_each_thread_count(
        [&] { BOOST_TEST(is_right(given, graph.run(given, {.outputs = wanted}))); });
}

BOOST_AUTO_TEST_CASE(a_shared_plan_does_not_lend_its_names) {
  const Graph graph = warmed();
  NamedTensors given = inputs(5);
  std::vector<StepTime> profile;
  graph.run(given, {.outputs = wanted, .profile = &profile});
  for (int64_t layer = 0; layer < layers; ++layer)
    BOOST_TEST(std::ranges::count(profile, numbered("keys", layer), &StepTime::nodes) == 1);
  for (const int64_t layer : {1, 3, 4}) {
    given = inputs(6 + layer);
    *given[numbered("past", layer)].data<float>() = 1e9;
    BOOST_TEST(
        throws([&] { graph.run(given, {.outputs = wanted}); }, numbered("node 'keys", layer)));
  }
}

BOOST_AUTO_TEST_CASE(threads_generate_at_once) {
  const Graph graph = sketch.load(registry);
  std::array<NamedTensors, 3> last;
  {
    std::vector<std::jthread> threads;
    threads.reserve(last.size());
    for (NamedTensors& result : last)
      threads.emplace_back([&] {
        for (int64_t past = 1; past <= 12; ++past)
          result = graph.run(inputs(past), {.outputs = wanted});
      });
  }
  for (const NamedTensors& result : last) BOOST_TEST(is_right(inputs(12), result));
}

BOOST_AUTO_TEST_CASE(a_cache_that_heads_share_is_neither_repeated_nor_packed) {
  constexpr int64_t past = 1001;
  Sketch heads;
  const auto shared = [&](const char* name) {
    const auto repeated =
        heads.add({"broadcast_to", {heads.input(name), heads.constant(ints({2, 3, past, 20}))}});
    return heads.add({"reshape", {repeated, heads.constant(ints({6, past, 20}))}});
  };
  const auto scores = heads.add({"matmul", {heads.input("q"), shared("k")}, {.iargs = {0, 1}}});
  heads.add({"matmul", {heads.add({"softmax", {scores}}), shared("v")}}, "y");
  const Graph graph = heads.load();
  const Tensor cache = random_tensor(DType::float32, {2, 1, past, 20}, 1);
  const NamedTensors given{{"q", random_tensor(DType::float32, {6, 1, 20}, 2)},
                           {"k", cache},
                           {"v", random_tensor(DType::float32, cache.shape(), 3)}};
  const Tensor want = graph.run(given, {.fuse = false}).at("y");
  for_each_isa([&] {
    std::vector<StepTime> profile;
    BOOST_TEST(close(graph.run(given, {.profile = &profile}).at("y"), want, 1e-5, 1e-6));
    for (const StepTime& step : profile) BOOST_TEST(!contains(step.ops, "reshape"));
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
