// Stop tokens and deadlines.
#include <opdock/plugin.hpp>

#include "sketch.hpp"

namespace opdock::test {
namespace {

using Clock = std::chrono::steady_clock;
using Names = Sketch::Names;

/// The op `tick` adds 1, counts its runs, and asks for a stop in the third.
struct Ticking {
  Ticking() {
    registry.load_standard_plugins();
    registry.add("ticking", [this](Ops& ops) {
      ops.op("tick", [this](const Call& call) {
        const Value y = call.allocate(DType::float32, {});
        call.run({call.input(0)}, {y}, [this](const Run&, const float* in, float* out) {
          if (++ticks == 3) source.request_stop();
          *out = *in + 1;
        });
        return y;
      });
    });
  }

  void check_stops_and_recovers(const std::string& output, float result) {
    const Graph graph = sketch.load(registry);
    for (const bool fuse : {true, false}) {
      ticks = 0;
      source = {};
      RunOptions options{.outputs = {output}, .fuse = fuse, .stop = source.get_token()};
      BOOST_CHECK_THROW(graph.run(zero, options), Stopped);
      BOOST_TEST(ticks == 3);
      options.stop = {};
      BOOST_TEST(identical(graph.run(zero, options).at(output), Tensor::scalar(result)));
    }
  }

  std::string count_to(double limit) {
    return sketch.loop(
        {x},
        [&](const Names& state) {
          return sketch.add({"scalar_bool/less", {state[0]}, {.scalar = limit}});
        },
        [&](const Names& state) { return Names{sketch.add({"tick", {state[0]}})}; })[0];
  }

  Registry registry;
  Sketch sketch;
  const std::string x = sketch.input("x");
  const NamedTensors zero{{"x", Tensor::scalar(0.0F)}};
  std::stop_source source;
  int ticks = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stopping, Ticking)

BOOST_AUTO_TEST_CASE(a_stop_ends_a_chain_after_the_current_step) {
  std::string last = x;
  for (int node = 0; node < 10; ++node) last = sketch.add({"tick", {last}});
  check_stops_and_recovers(last, 10);
}

BOOST_AUTO_TEST_CASE(a_stop_ends_a_loop) { check_stops_and_recovers(count_to(10), 10); }

BOOST_AUTO_TEST_CASE(a_deadline_ends_an_endless_loop) {
  const std::string y = count_to(1e30);  // A float stops growing long before.
  const Graph graph = sketch.load(registry);
  const RunOptions soon{.outputs = {y}, .deadline = Clock::now() + std::chrono::milliseconds(20)};
  BOOST_TEST(throws([&] { graph.run(zero, soon); }, "timed out"));
  const int earlier = ticks;
  BOOST_CHECK_THROW(graph.run(zero, soon), Stopped);
  BOOST_TEST(ticks == earlier);
  const RunOptions never{.outputs = {y}, .deadline = Clock::time_point::max()};
  BOOST_TEST(
      identical(graph.run({{"x", Tensor::scalar(2e30F)}}, never).at(y), Tensor::scalar(2e30F)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
