// The generator's state from call to call. The draws themselves are among the known answers.
#include <opdock/registry.hpp>
#include <set>

#include "support/support.hpp"

namespace opdock::test {
namespace {

Tensor uniform(const Args& args) { return default_registry().at("random/uniform")(args); }

/// Every random op takes these, though some need no input.
std::vector<Tensor> inputs_of(const OpClass& op, int64_t n) {
  const auto fractions = [](int64_t count, uint64_t seed) {
    return random_tensor(DType::float32, {count}, seed, 0, 0.4);
  };
  if (op.name() == "choice") return {fractions(5, 1), fractions(5, 2)};
  if (op.name() == "probabilistic_merge") return {fractions(n, 1), fractions(n, 2)};
  if (op.name().find("dropout") != std::string::npos) return {fractions(n, 1)};
  return {};
}

std::vector<OpClass> random_ops() {
  std::vector<OpClass> ops = default_registry().ops();
  std::erase_if(ops, [](const OpClass& op) { return op.category() != Category::random; });
  BOOST_TEST(ops.size() == 17U);
  return ops;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(random_draws)

// The words and the later state are those that ND4J 1.0.0-M2.1 gives.
BOOST_AUTO_TEST_CASE(a_generator_draws_and_advances_as_in_nd4j) {
  Generator generator{119, 5};
  std::vector<float> want;
  for (const uint32_t word : {0xDFA777D9U, 0xBD62F76DU, 0x632991FCU})
    want.push_back(static_cast<float>(word >> 9) / (1 << 23));
  BOOST_TEST(identical(uniform({.shape = Shape{3}, .generator = &generator}), Tensor::of(want)));
  BOOST_TEST(generator.root == 119U);
  BOOST_TEST(generator.node == 0xA000CAADB4E9U);
}

BOOST_AUTO_TEST_CASE(each_run_advances_the_generator_once) {
  for (const OpClass& op : random_ops()) {
    BOOST_TEST_INFO_SCOPE(op.name());
    const std::vector<Tensor> inputs = inputs_of(op, 37);
    Generator generator = Generator::seeded(7);
    Generator want = generator;
    const PreparedOp prepared = op.prepare(inputs, {.shape = Shape{37}, .generator = &generator});
    BOOST_TEST((generator == want));
    const std::vector<Tensor> outputs = prepared.allocate_outputs();
    for (int run = 0; run < 2; ++run) {
      Generator copy = want;
      prepared.run(inputs, outputs);
      BOOST_TEST(
          identical(outputs[0], op.run(inputs, {.shape = Shape{37}, .generator = &copy})[0]));
      want.advance(37);
      BOOST_TEST((generator == want));
    }
  }
}

BOOST_AUTO_TEST_CASE(draws_repeat_only_with_a_seed) {
  const Args unseeded{.shape = Shape{64}};
  const Args seeded{.shape = Shape{64}, .seed = 0};
  BOOST_TEST(!identical(uniform(unseeded), uniform(unseeded)));
  BOOST_TEST(identical(uniform(seeded), uniform(seeded)));

  for (const Args& args : {unseeded, seeded}) {
    const PreparedOp prepared = default_registry().at("random/uniform").prepare({}, args);
    const std::vector<Tensor> first = prepared.allocate_outputs();
    const std::vector<Tensor> second = prepared.allocate_outputs();
    prepared.run({}, first);
    prepared.run({}, second);
    BOOST_TEST(static_cast<bool>(identical(first[0], second[0])) == args.seed.has_value());
  }
}

BOOST_AUTO_TEST_CASE(unseeded_processes_draw_differently) {
  const Finished first = run_opdock({"exec", "random/uniform", "--shape", "16"});
  const Finished second = run_opdock({"exec", "random/uniform", "--shape", "16"});
  BOOST_TEST(first.status == 0);
  BOOST_TEST(first.out != second.out);
}

BOOST_AUTO_TEST_CASE(every_op_has_the_same_bits_on_any_threads) {
  constexpr int64_t n = 70001;
  for (const OpClass& op : random_ops()) {
    BOOST_TEST_INFO_SCOPE(op.name());
    const std::vector<Tensor> inputs = inputs_of(op, n);
    std::optional<Tensor> on_one_thread;
    for_each_thread_count([&] {
      const Tensor result = op.run(inputs, {.shape = Shape{n}, .seed = 3}).at(0);
      if (!on_one_thread) on_one_thread = result;
      BOOST_TEST(identical(result, *on_one_thread));
    });
  }
}

BOOST_AUTO_TEST_CASE(a_crop_is_a_box_at_any_place) {
  const Tensor x = Tensor::of<int32_t>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {3, 4});
  std::set<int32_t> corners;
  for (int seed = 1; seed < 80; ++seed) {
    const Tensor box =
        default_registry().at("random_crop")(x, Tensor::of<int64_t>({2, 2}), {.seed = seed});
    const int32_t corner = *box.data<int32_t>();
    BOOST_TEST(identical(box, x.slice(0, corner / 4, 2).slice(1, corner % 4, 2)));
    corners.insert(corner);
  }
  BOOST_TEST(corners.size() == 6U);
}

BOOST_AUTO_TEST_CASE(a_shuffle_gives_any_order) {
  const Shape items{1, 2, 3};
  std::set<Shape> orders;
  for (int seed = 1; seed < 80; ++seed) {
    const Shape order = default_registry()
                            .at("random_shuffle")(Tensor::of(items), {.seed = seed})
                            .to_vector<int64_t>();
    BOOST_TEST(std::ranges::is_permutation(order, items));
    orders.insert(order);
  }
  BOOST_TEST(orders.size() == 6U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
