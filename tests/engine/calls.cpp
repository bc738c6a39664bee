// Preparing and running one op: reuse, the caller's memory, and what is checked.
#include <atomic>
#include <cstdlib>
#include <opdock/opdock.hpp>
#include <opdock/plugin.hpp>

#include "support/support.hpp"

// The sanitizers have their own.
#ifndef OPDOCK_BASELINE_ONLY
static std::atomic<int64_t> allocations = 0;

void* operator new(size_t bytes) {
  ++allocations;
  if (void* block = std::malloc(bytes)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }
#endif

namespace opdock::test {
namespace {

OpClass op(std::string_view name) { return default_registry().at(name); }

Tensor floats(const Shape& shape, uint64_t seed = 1) {
  return random_tensor(DType::float32, shape, seed);
}

/// x + y by a plain loop.
Tensor plain_sum(const Tensor& x, const Tensor& y) {
  std::vector<float> sum = x.to_vector<float>();
  const std::vector<float> other = y.broadcast(x.shape()).to_vector<float>();
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += other[i];
  return Tensor::of(sum, x.shape());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(calls)

#ifndef OPDOCK_BASELINE_ONLY
BOOST_AUTO_TEST_CASE(a_prepared_op_allocates_nothing) {
  const Tensor x = floats({300, 300});
  const auto count = [](const OpClass& chosen, const std::vector<Tensor>& inputs,
                        const Args& args) {
    const PreparedOp prepared = chosen.prepare(inputs, args);
    const std::vector<Tensor> outputs = prepared.allocate_outputs();
    const int64_t before = allocations;
    prepared.run(inputs, outputs);
    return allocations - before;
  };
  BOOST_TEST(allocations > 0);
  for_each_thread_count([&] {
    BOOST_TEST(count(op("transform_strict/exp"), {x.astype(DType::float16)}, {}) == 0);
    BOOST_TEST(count(op("add"), {x, x.permute({1, 0})}, {}) == 0);
    BOOST_TEST(count(op("reduce_same/sum"), {x}, {.axes = {0}}) == 0);
    BOOST_TEST(count(op("matmul"), {x, x}, {}) == 0);
    BOOST_TEST(count(op("random/gaussian"), {}, {.shape = Shape{300}}) == 0);
  });
}
#endif

BOOST_AUTO_TEST_CASE(a_prepared_op_takes_other_strides_but_no_other_shape_or_type) {
  const Tensor x = floats({5, 7});
  const PreparedOp add = op("add").prepare({x, x});
  for_each_layout([&](Layout layout) {
    const Tensor sum = with_layout(x, layout).clone();
    const Tensor target = with_layout(sum, layout);
    add.run({with_layout(x, layout), x}, target);
    BOOST_TEST(identical(target, plain_sum(x, x)));
  });
  const Tensor y = x.clone();
  BOOST_TEST(throws([&] { add.run({x, floats({7, 5})}, y); }, "must be float32[5, 7]"));
  BOOST_TEST(throws([&] { add.run({x, x}, x.astype(DType::float64)); }, "is float64[5, 7]"));
  BOOST_TEST(throws([&] { add.run(x, y); }, "2 inputs"));
  const Tensor fixed = Tensor::borrow(static_cast<const float*>(y.data()), {5, 7});
  BOOST_TEST(throws([&] { add.run({x, x}, fixed); }, "read-only"));
}

BOOST_AUTO_TEST_CASE(overlapping_operands_give_the_out_of_place_result) {
  for (const int64_t shift : {0, 1, -1, 100}) {
    const Tensor memory = floats({5000});
    const Tensor x = memory.slice(0, 200, 4000);
    const Tensor y = memory.slice(0, 200 + shift, 4000);
    const Tensor want = plain_sum(x, y);
    op("add").run_into({x, y}, y);
    BOOST_TEST(identical(y, want));
  }
  const Tensor square = floats({70, 70});
  const Tensor want = plain_sum(square, square.permute({1, 0}));
  op("add").run_into({square, square.permute({1, 0})}, square);
  BOOST_TEST(identical(square, want));
}

BOOST_AUTO_TEST_CASE(results_larger_than_the_cache_are_right_at_any_alignment) {
  const Tensor x = floats({2051}).broadcast({2053, 2051}).clone();
  const Tensor target = Tensor::empty(DType::float32, {x.size() + 1}).slice(0, 1, x.size());
  for (const Tensor& y : {x, floats({2051}, 2), floats({2053, 1}, 3)}) {
    op("add").run_into({x, y}, target.reshape(x.shape()));
    BOOST_TEST(identical(target.reshape(x.shape()), plain_sum(x, y)));
  }
}

BOOST_AUTO_TEST_CASE(a_repeated_call_follows_its_arguments_and_shape_inputs) {
  const Tensor one = Tensor::scalar(1.0F);
  for (const double zero : {0.0, -0.0, 0.0})
    BOOST_TEST(
        identical(op("scalar/multiply")(one, {.scalar = zero}), Tensor::scalar<float>(zero)));
  const Tensor x = floats({2, 3});
  const Tensor shape = Tensor::of<int64_t>({3, 2});
  BOOST_TEST(op("reshape")(x, shape).shape() == (Shape{3, 2}));
  shape.copy_from(Tensor::of<int64_t>({1, 6}));
  BOOST_TEST(op("reshape")(x, shape).shape() == (Shape{1, 6}));
}

BOOST_AUTO_TEST_CASE(a_repeated_call_is_prepared_once_and_released_with_its_plugin) {
  const auto token = std::make_shared<int>(0);
  Registry registry;
  {
    const Plugin plugin = registry.add("acme", [&](Ops& ops) {
      ops.op("twice", [token](const Call& call) {
        ++*token;
        return map<Floats>([token](auto x) { return 2 * x; }, call.input(0));
      });
    });
    for (const float x : {1.0F, 2.0F, 3.0F})
      BOOST_TEST(identical(registry.at("twice")(Tensor::scalar(x)), Tensor::scalar(2 * x)));
    registry.unload(plugin);
  }
  BOOST_TEST(*token == 1);
  BOOST_TEST(token.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_factory_cannot_reach_outside_its_tensors) {
  Registry registry;
  registry.add("acme", [](Ops& ops) {
    ops.op("overrun", [](const Call& call) { return call.input(0).view(1, {4}, {1}); });
    ops.op("scribble", [](const Call& call) {
      call.input(0).assign(call.constant(0.0F));
      return call.input(0);
    });
  });
  BOOST_TEST(throws([&] { registry.at("overrun")(floats({4})); }, "outside its tensor"));
  BOOST_TEST(throws([&] { registry.at("scribble")(floats({4})); }, "did not allocate"));
}

BOOST_AUTO_TEST_CASE(an_application_can_supply_the_threads) {
  const Tensor x = floats({1 << 20});
  int jobs = 0;
  set_threads(3);
  set_thread_pool([&](int count, const std::function<void(int)>& work) {
    for (; count > 0; ++jobs) work(--count);
  });
  const Tensor sum = op("add")(x, x);
  set_thread_pool({});
  BOOST_TEST(jobs == 3);
  BOOST_TEST(identical(sum, plain_sum(x, x)));
}

BOOST_AUTO_TEST_CASE(a_slow_factory_runs_once_for_each_of_many_large_calls) {
  static int factory_runs = 0;
  const auto list = [](void* /*context*/, od_registrar* registrar) {
    od_op slow{};
    slow.size = sizeof slow;
    slow.flags = OD_SLOW_FACTORY;
    slow.name = "slow";
    slow.uses = "*";
    slow.make = [](const void* /*state*/, od_call* handle) {
      ++factory_runs;
      const Call call(handle);  // The running sums lie in a workspace.
      call.result(
          call.invoke("reduce_max", call.invoke("cumsum", call.input(0), {.iargs = {0, 0}})));
      return int{OD_OK};
    };
    return registrar->add(registrar, &slow);
  };
  const OpClass slow =
      default_registry().compose({OD_ABI_MAJOR, OD_ABI_MINOR, "test", "", list, nullptr});
  for (int round = 0; round < 2; ++round)
    for (int64_t size = 20'000; size < 30'000; size += 500)
      BOOST_TEST(*slow(Tensor::scalar(1.0F).broadcast({size})).data<float>() == size);
  BOOST_TEST(factory_runs == 20);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
