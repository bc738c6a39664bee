// The library's own threads. These tests also run under TSan, so they need no standard plugin.
#include <atomic>
#include <cfenv>
#include <opdock/graph.hpp>
#include <opdock/plugin.hpp>
#include <opdock/runtime.hpp>
#include <thread>

#include "support/support.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using namespace opdock;
using namespace opdock::test;

namespace {

constexpr int64_t costly = 1 << 20;

/// Gives x/3 once for each thread that the call may use. Each part waits until all have begun, so
/// it ends only if that many threads really run.
Value on_every_thread(const Call& call) {
  const int64_t count = call.threads();
  const Value thirds = call.allocate(DType::float32, {count});
  call.run({call.input(0)}, {thirds}, [=](const Run& run, const float* x, float* out) {
    std::atomic<int64_t> begun = 0;
    run.parallel_for(count, costly, [&](int64_t begin, int64_t end) {
      for (++begun; begun < count;) std::this_thread::yield();
      for (int64_t i = begin; i < end; ++i) out[i] = *x / 3;
    });
  });
  return thirds;
}

struct Noise {
  template <class T>
  T operator()(Draw<T> draw) const {
    return draw.uniform();
  }
};

struct WithPool {
  WithPool() {
    set_threads(3);
    registry.add("pool", [](Ops& ops) {
      ops.op("thirds", on_every_thread).key(Category::transform_same, 0);
      ops.random<Noise>("noise");
      ops.map<Types<float>>("twice", [](float x) { return 2 * x; });
    });
  }
  ~WithPool() { set_threads(previous); }

  std::vector<float> thirds(float x, const Args& args = {}) const {
    return registry.at("thirds")(Tensor::scalar(x), args).to_vector<float>();
  }

  /// Whether every thread computes as this one does, in each mode.
  bool follows_the_caller() const {
    const auto agree = [&](float x) {
      const volatile float unknown = x;
      const float third = unknown / 3;
      const std::vector<float> all = thirds(x);
      return std::ranges::all_of(all, [&](float value) {
        return std::bit_cast<uint32_t>(value) == std::bit_cast<uint32_t>(third);
      });
    };
    bool all_agree = true;
    for (const int rounding : {FE_DOWNWARD, FE_UPWARD, FE_TONEAREST}) {
      std::fesetround(rounding);
      all_agree &= agree(1);
    }
#ifdef __x86_64__
    for (const unsigned flushing : {_MM_FLUSH_ZERO_ON, _MM_FLUSH_ZERO_OFF}) {
      _MM_SET_FLUSH_ZERO_MODE(flushing);
      all_agree &= agree(std::numeric_limits<float>::min());
    }
#endif
    return all_agree;
  }

  int previous = threads();
  Registry registry;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(concurrency)
BOOST_FIXTURE_TEST_SUITE(pool, WithPool)

BOOST_AUTO_TEST_CASE(a_call_may_choose_its_own_count) {
  BOOST_TEST(thirds(6) == std::vector(3, 2.0F));
  BOOST_TEST(thirds(6, {.threads = 5}).size() == 5);
  BOOST_TEST(thirds(6, {.threads = 1}).size() == 1);
  BOOST_TEST(threads() == 3);
  BOOST_TEST(throws([&] { thirds(6, {.threads = -1}); }, "from 1 to 1024"));

  const PreparedOp prepared = registry.at("thirds").prepare(Tensor::scalar(6.0F));
  set_threads(2);
  BOOST_TEST(prepared.allocate_outputs()[0].size() == 3);
}

BOOST_AUTO_TEST_CASE(a_graph_takes_the_count_of_each_run) {
  const Graph graph = Graph::load(data_path("registry/abs.fb"), registry);
  const auto count_in = [&](const RunOptions& options) {
    return graph.run({{"x0", Tensor::zeros(DType::float32, {3, 4})}}, options)
        .begin()
        ->second.size();
  };
  BOOST_TEST(count_in({}) == 3);
  BOOST_TEST(count_in({.threads = 4}) == 4);
  set_threads(2);
  BOOST_TEST(count_in({}) == 2);
}

BOOST_AUTO_TEST_CASE(workers_follow_the_float_mode_of_each_call) {
  BOOST_TEST(follows_the_caller());
}

BOOST_AUTO_TEST_CASE(an_applications_threads_follow_it_too) {
  set_thread_pool([](int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> workers(count);
    for (int part = 0; part < count; ++part)
      workers[part] = std::jthread([&work, part] {
        std::fesetenv(FE_DFL_ENV);
        work(part);
      });
  });
  BOOST_TEST(follows_the_caller());
  set_thread_pool({});
}

BOOST_AUTO_TEST_CASE(sleeping_workers_wake) {
  for (int round = 0; round < 60; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(25 * round));
    BOOST_TEST(thirds(6).size() == 3);
  }
}

BOOST_AUTO_TEST_CASE(a_caller_does_not_wait_for_workers_that_are_busy) {
  std::atomic<int> holding = 0;
  std::atomic<bool> may_end = false;
  registry.add("hog", [&](Ops& ops) {
    ops.op("hog", [&](const Call& call) {
      const Value result = call.allocate(DType::float32, {});
      call.run({call.input(0)}, {result}, [&](const Run& run, const float* x, float* out) {
        *out = *x;
        run.parallel_for(8, costly, [&](int64_t /*begin*/, int64_t /*end*/) {
          for (++holding; !may_end;) std::this_thread::yield();
        });
      });
      return result;
    });
  });
  const std::jthread hog([&] { registry.at("hog")(Tensor::scalar(0.0F), {.threads = 8}); });
  while (holding < 8) std::this_thread::yield();
  const Tensor ones = Tensor::of(std::vector(1 << 20, 1.0F));
  BOOST_TEST(identical(registry.at("twice")(ones), Tensor::of(std::vector(1 << 20, 2.0F))));
  may_end = true;
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE_END()

// TSan does not let the child of a threaded process start threads.
BOOST_FIXTURE_TEST_SUITE(forking, WithPool)

BOOST_AUTO_TEST_CASE(a_child_and_its_child_run_on_threads) {
  const auto runs = [&] { return thirds(6) == std::vector(3, 2.0F); };
  BOOST_TEST(runs());
  BOOST_TEST(status_of(in_child([&] { return runs() && status_of(in_child(runs)) == 0; })) == 0);
  BOOST_TEST(runs());
}

// A sanitizer's own allocator may be locked in the child.
#ifndef OPDOCK_SANITIZED
BOOST_AUTO_TEST_CASE(a_child_finds_no_lock_held_by_a_thread_that_is_gone) {
  const Graph graph = Graph::load(data_path("registry/abs.fb"), registry);
  const auto works = [&](int64_t rows) {
    registry.at("noise")({.shape = Shape{rows}});
    return graph.run({{"x0", Tensor::zeros(DType::float32, {rows, 4})}}, {.threads = 1}).size() ==
           1;
  };
  const std::jthread busy([&](const std::stop_token& done) {
    for (int64_t round = 0; !done.stop_requested(); ++round) works(1 + (round % 20));
  });
  for (int round = 0; round < 200; ++round)
    BOOST_TEST(status_of(in_child([&] { return works(3) && thirds(6).size() == 3; })) == 0);
}
#endif

BOOST_AUTO_TEST_CASE(children_draw_numbers_of_their_own) {
  const TempDir folder;
  const auto drawn = [&] {
    const Tensor noise = registry.at("noise")({.shape = Shape{8}});
    return std::string(static_cast<const char*>(noise.data()), 8 * sizeof(float));
  };
  drawn();
  for (const char* child : {"first", "second"})
    status_of(in_child([&] { return write_file(folder / child, drawn()), true; }));
  BOOST_TEST(read_file(folder / "first") != read_file(folder / "second"));
  BOOST_TEST(read_file(folder / "second") != drawn());
}

BOOST_AUTO_TEST_SUITE_END()
