// Plugins that were built from the frozen headers of each release.
#include <opdock/opdock.hpp>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;

namespace {

void check_release_1_0(const std::string& compiler) {
  Registry registry;
  registry.load(library("frozen_1_0_" + compiler));
  const Tensor x = Tensor::of<float>({1, 2, 3, 4}, {2, 2});
  const auto matrix = [](const std::vector<float>& values) { return Tensor::of(values, {2, 2}); };
  const OpClass map = registry.at("frozen.scaled_sum");
  const OpClass fold = registry.at("frozen.sum_of_squares");
  const OpClass task = registry.at("frozen.running_totals");
  BOOST_TEST(map.params() == "scale=1");
  for_each_isa([&] {
    BOOST_TEST(identical(map(x, Tensor::scalar(1.0F), {.params = {2}}), matrix({4, 6, 8, 10})));
    BOOST_TEST(identical(fold(x, {.axes = {0}}), Tensor::of<float>({10, 20})));
    BOOST_TEST(identical(fold(x), Tensor::scalar(30.0F)));
    BOOST_TEST(identical(task(x), matrix({1, 3, 3, 7})));
  });
  BOOST_TEST(throws([&] { task(x.reshape({4})); }, "needs a matrix, but got shape [4]"));
  const auto all_three = [](const Call& call) {
    const Value totals = call.invoke("frozen.running_totals", call.input(0));
    const Value sums = call.invoke("frozen.scaled_sum", {totals, call.input(0)}, {.params = {0.5}});
    return call.invoke("frozen.sum_of_squares", sums, {.axes = {0}});
  };
  BOOST_TEST(identical(compose(all_three, registry)(x), Tensor::of<float>({10, 36.5})));
}

void check_release_1_1(const std::string& compiler) {
  Registry registry;
  registry.load(library("frozen_1_1_" + compiler));
  const auto matrix = [](const std::vector<float>& values) { return Tensor::of(values, {2, 2}); };
  const Tensor x = matrix({1, 2, 3, 4});
  const OpClass layer = registry.at("frozen.layer");
  for_each_isa([&] {
    BOOST_TEST(identical(registry.at("frozen.shifted")(x), matrix({2, 3, 4, 5})));
    BOOST_TEST(identical(layer(x, x), matrix({3, 4, 15, 16})));
    BOOST_TEST(identical(layer(x, {.attributes = {{"shift", 0.5}}}), matrix({2.5, 3, 13.5, 14})));
  });
  BOOST_TEST(identical(registry.at("frozen.prefix")(Tensor::of<float>({2, 7, 9})),
                       Tensor::of<float>({2, 7})));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(releases)

BOOST_AUTO_TEST_CASE(a_plugin_of_1_0_built_by_gcc_runs) { check_release_1_0("g++"); }
BOOST_AUTO_TEST_CASE(a_plugin_of_1_0_built_by_clang_runs) { check_release_1_0("clang++"); }
BOOST_AUTO_TEST_CASE(a_plugin_of_1_1_built_by_gcc_runs) { check_release_1_1("g++"); }
BOOST_AUTO_TEST_CASE(a_plugin_of_1_1_built_by_clang_runs) { check_release_1_1("clang++"); }

BOOST_AUTO_TEST_SUITE_END()
