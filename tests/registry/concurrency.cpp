// Registries, ops and graphs under many threads. These are the tests that run under TSan, so they
// need no standard plugin.
#include <malloc.h>

#include <atomic>
#include <opdock/graph.hpp>
#include <opdock/runtime.hpp>
#include <sstream>
#include <thread>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
namespace fs = std::filesystem;

namespace {

using Check = std::function<bool()>;

/// Runs `work` while a thread for each check repeats it, at least once. All must always hold.
void while_checking(const std::vector<Check>& checks, const std::function<void()>& work) {
  std::vector<std::string> faults(checks.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(checks.size());
    for (size_t i = 0; i < checks.size(); ++i) {
      threads.emplace_back([&, i](const std::stop_token& done) {
        try {
          do {
            if (!checks[i]()) faults[i] = "a wrong result";
            std::this_thread::yield();
          } while (!done.stop_requested());
        } catch (const std::exception& error) {
          faults[i] = error.what();
        }
      });
    }
    work();
  }
  for (size_t i = 0; i < faults.size(); ++i)
    BOOST_TEST(faults[i].empty(), "thread " << i << " got " << faults[i]);
}

/// Repeats `check` on several threads at once.
void check_together(const Check& check) {
  while_checking({check, check, check}, [&] {
    for (int round = 0; round < 20; ++round) BOOST_TEST(check());
  });
}

/// What a graph of the op `adder` gives for zeros, if that is one value throughout; else -1.
float answer(const Graph& graph, int64_t rows) {
  const Tensor zeros = Tensor::zeros(DType::float32, {rows, 4});
  const auto y = graph.run({{"x0", zeros}}).begin()->second.to_vector<float>();
  return y == std::vector(zeros.size(), y.at(0)) ? y[0] : -1;
}

Graph load_graph(const Registry& registry) {
  return Graph::load(data_path("registry/abs.fb"), registry);
}

struct Footprint {
  int libraries = loaded_libraries();
  ptrdiff_t descriptors = std::distance(fs::directory_iterator("/proc/self/fd"), {});
  size_t heap_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
  int file_mappings = 0;

  Footprint() {
    std::istringstream maps(read_file("/proc/self/maps"));
    for (std::string line; std::getline(maps, line);)
      file_mappings += line.find('/') != std::string::npos ? 1 : 0;
  }
};

struct ThreeThreads : Workbench {
  int previous = threads();

  ThreeThreads() { set_threads(3); }
  ~ThreeThreads() { set_threads(previous); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(concurrency, ThreeThreads)

BOOST_AUTO_TEST_CASE(one_prepared_op_serves_many_threads) {
  registry.load(library("frozen_1_0_g++"));
  const Tensor x = with_layout(random_tensor(DType::float16, {300, 500}, 1), Layout::column_major);
  const std::pair<const char*, std::vector<Tensor>> calls[] = {{"frozen.scaled_sum", {x, x}},
                                                               {"frozen.sum_of_squares", {x}},
                                                               {"frozen.running_totals", {x}}};
  for (const auto& call : calls) {
    BOOST_TEST_INFO_SCOPE(call.first);
    const std::vector<Tensor>& inputs = call.second;
    const Tensor want = registry.at(call.first).run(inputs)[0];
    const PreparedOp prepared = registry.at(call.first).prepare(inputs);
    check_together([&] {
      const std::vector<Tensor> outputs = prepared.allocate_outputs();
      prepared.run(inputs, outputs);
      return static_cast<bool>(identical(outputs[0], want));
    });
  }
}

BOOST_AUTO_TEST_CASE(a_failure_on_a_worker_reaches_only_its_own_caller) {
  registry.load(library("sticky"));
  const OpClass op = registry.at("throw_running");
  const Tensor sound = random_tensor(DType::float32, {200000}, 1, 0, 1);
  const Tensor faulty = random_tensor(DType::float32, {200000}, 1, -0.001, 1);
  check_together([&] {
    return throws([&] { op(faulty); }, "an exception of its own") && identical(op(sound), sound);
  });
}

BOOST_AUTO_TEST_CASE(one_graph_serves_many_threads_and_shapes) {
  registry.load(library("add_two"));
  const Graph graph = load_graph(registry);
  std::atomic<int64_t> calls = 0;
  check_together([&] { return answer(graph, 1 + (calls++ % 40 * 1000)) == 2; });
}

BOOST_AUTO_TEST_CASE(a_reload_never_leaves_a_gap) {
  Plugin plugin = registry.load(put("add_one"));
  const Graph first_graph = load_graph(registry);
  const auto is_old_or_new = [](float value) { return value == 1 || value == 2; };
  while_checking({[&] { return is_old_or_new(test::answer(registry.at("adder"))); },
                  [&] { return is_old_or_new(answer(load_graph(registry), 3)); },
                  [&] { return answer(first_graph, 3) == 1; },
                  [&] { return registry.ops().size() == 2 && registry.plugins().size() == 1; }},
                 [&] {
                   for (int round = 0; round < 200; ++round) {
                     put(round % 2 == 0 ? "add_two" : "add_one");
                     plugin = registry.reload(plugin);
                   }
                 });
}

BOOST_AUTO_TEST_CASE(thousands_of_loads_leave_no_trace) {
  const Check run_op = [&] {
    const auto op = registry.find("adder");
    return !op || test::answer(*op) == 1;
  };
  const Check run_graph = [&] {
    try {
      return answer(load_graph(registry), 3) == 1;
    } catch (const Error& error) {
      return static_cast<bool>(contains(error.what(), "transform_same/0"));
    }
  };
  const Check load_another = [&] {
    const Plugin plugin = registry.load(library("plain"));
    const float half = *registry.at("plain.halve")(Tensor::scalar(3)).data<float>();
    registry.unload(plugin);
    return half == 1.5F;
  };
  const auto churn = [&](int rounds) {
    while_checking({run_op, run_graph, load_another}, [&] {
      for (int round = 0; round < rounds; ++round)
        registry.unload(registry.reload(registry.load(library("add_one"))));
    });
    return Footprint();
  };

  const Footprint warm = churn(100);
  constexpr int rounds = 2000;
  const Footprint later = churn(rounds);
  BOOST_TEST(later.libraries == warm.libraries);
  BOOST_TEST(later.descriptors == warm.descriptors);
  BOOST_TEST(later.file_mappings == warm.file_mappings);
  // The smallest block that malloc gives is 32 bytes, so any leak in each round would exceed this.
  BOOST_TEST(later.heap_bytes < warm.heap_bytes + (size_t{32} * rounds));
}

BOOST_AUTO_TEST_SUITE_END()
