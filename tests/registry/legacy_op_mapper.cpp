// The catalog of numbered ops and the mapper, against tables of what ND4J holds.
#include <map>
#include <opdock/legacy_op_mapper.hpp>
#include <opdock/plugin.hpp>
#include <sstream>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
using Mapper = LegacyOpMapper;

namespace {

/// The rows of a table with four columns or fewer, without its heading.
std::vector<std::array<std::string, 4>> read_table(const std::string& file) {
  std::vector<std::array<std::string, 4>> rows;
  std::istringstream lines(read_file(data_path("registry/" + file)));
  for (std::string line; std::getline(lines, line);) {
    auto& row = rows.emplace_back();
    std::istringstream(line) >> row[0] >> row[1] >> row[2] >> row[3];
  }
  return {rows.begin() + 1, rows.end()};
}

std::string label(const OpClass& op) { return std::string(name(op.category())) + "/" + op.name(); }

void claim(Registry& registry, Key key) {
  registry.add("acme", [&](Ops& ops) {
    ops.op("mine", key, [](const Call& call) { return call.constant(5.0F); });
  });
}

struct Standard {
  Registry registry;

  Standard() { registry.load_standard_plugins(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(legacy_op_mapper, Standard)

BOOST_AUTO_TEST_CASE(every_standard_plugin_loads_and_documents_its_ops) {
  for (const LoadFailure& failure : registry.failures()) BOOST_ERROR(failure.reason);
  BOOST_TEST(!registry.ops().empty());
  for (const OpClass& op : registry.ops()) BOOST_TEST(!op.doc().empty(), label(op));
}

BOOST_AUTO_TEST_CASE(the_numbered_ops_are_exactly_those_of_the_catalog) {
  const auto rows = read_table("ops.tsv");
  BOOST_TEST(rows.size() == 328);
  for (const auto& row : rows) {
    const OpClass op = registry.at(row[0] + "/" + row[1]);
    BOOST_TEST(op.name() == row[2]);
    BOOST_TEST(
        (Mapper::get_legacy_op_class_for_id(op.category(), std::stoi(row[1]), registry) == op));
  }
  const auto is_numbered = [](const OpClass& op) { return op.category() != Category::custom; };
  BOOST_TEST(std::ranges::count_if(registry.ops(), is_numbered) == 328);
}

BOOST_AUTO_TEST_CASE(each_number_that_java_lists_resolves_or_is_retired) {
  const std::map<std::string, OpClass (*)(int64_t, const Registry&)> lookups{
      {"aggregateOpClass", Mapper::aggregate_op_class},
      {"broadcastOpClass", Mapper::broadcast_op_class},
      {"indexReduceClass", Mapper::index_reduce_class},
      {"pairwiseBoolOpClass", Mapper::pairwise_bool_op_class},
      {"pairwiseOpClass", Mapper::pairwise_op_class},
      {"randomOpClass", Mapper::random_op_class},
      {"reduce3OpClass", Mapper::reduce3_op_class},
      {"reduceBoolOpClass", Mapper::reduce_bool_op_class},
      {"reduceFloatOpClass", Mapper::reduce_float_op_class},
      {"reduceLongOpClass", Mapper::reduce_long_op_class},
      {"reduceSameOpClass", Mapper::reduce_same_op_class},
      {"scalarBoolOpClass", Mapper::scalar_bool_op_class},
      {"scalarOpClass", Mapper::scalar_op_class},
      {"transformAnyOpClass", Mapper::transform_any_op_class},
      {"transformBoolOpClass", Mapper::transform_bool_op_class},
      {"transformFloatingOpClass", Mapper::transform_floating_op_class},
      {"transformSameOpClass", Mapper::transform_same_op_class},
      {"transformStrictOpClass", Mapper::transform_strict_op_class},
      {"varianceOpClass", Mapper::variance_op_class}};
  const auto rows = read_table("mapper.tsv");
  BOOST_TEST(rows.size() == 227);
  for (const auto& row : rows) {
    BOOST_TEST_INFO_SCOPE(row[0] << "(" << row[1] << ")");
    const auto look_up = [&] { return lookups.at(row[0])(std::stoi(row[1]), registry); };
    if (row[3] == "retired") {
      BOOST_TEST(throws(look_up, "is retired"));
    } else {
      BOOST_TEST(label(look_up()) == row[3]);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_default_registry_answers_when_none_is_given) {
  BOOST_TEST(Mapper::transform_strict_op_class(29).name() == "tanh");
  const int64_t number = custom_op_number("matmul");
  BOOST_TEST(Mapper::get_legacy_op_class_for_id(Category::custom, number).name() == "matmul");
}

BOOST_AUTO_TEST_CASE(an_unknown_number_or_category_is_called_that) {
  BOOST_TEST(throws([&] { Mapper::scalar_op_class(50, registry); }, "scalar/50 is unknown"));
  BOOST_TEST(throws([&] { Mapper::variance_op_class(-1, registry); }, "/-1 is unknown"));
  BOOST_TEST(throws([&] { Mapper::get_legacy_op_class_for_id(Category{18}, 0, registry); },
                    "category 18 is unknown"));
  BOOST_CHECK_THROW(Mapper::scalar_op_class(50, registry), OpNotFound);
  BOOST_CHECK_THROW(Mapper::pairwise_op_class(60, registry), OpNotFound);
}

BOOST_AUTO_TEST_CASE(nothing_stands_in_for_an_unloaded_family) {
  std::map<std::string, std::vector<Key>> families;
  for (const OpClass& op : registry.ops())
    if (op.category() != Category::custom)
      families[op.plugin().name()].push_back({op.category(), op.number()});
  BOOST_TEST(families.size() == 10);

  for (const Plugin& plugin : registry.plugins()) {
    if (!families.contains(plugin.name())) continue;
    registry.unload(plugin);
    for (const Key key : families[plugin.name()]) {
      BOOST_TEST(
          throws([&] { Mapper::get_legacy_op_class_for_id(key.category, key.number, registry); },
                 "needs the plugin " + plugin.name() + ", which is not loaded"));
    }
    registry.load(plugin.path());
  }
}

BOOST_AUTO_TEST_CASE(a_missing_plugin_is_named_with_any_load_failure) {
  Registry bare;
  BOOST_TEST(throws([&] { bare.load(library("gives_up")); }));
  BOOST_TEST(throws([&] { Mapper::random_op_class(0, bare); }, "its licence has expired"));
  BOOST_TEST(throws([&] { Mapper::transform_same_op_class(8, bare); },
                    "an alias of pairwise/min, needs the plugin pairwise"));
}

BOOST_AUTO_TEST_CASE(a_downstream_op_may_claim_a_free_alias_or_retired_number) {
  for (const int64_t number : {1000, 45, 60}) {
    claim(registry, {Category::pairwise, number});
    BOOST_TEST(answer(Mapper::pairwise_op_class(number, registry)) == 5);
    registry.unload(registry.plugins().back());
  }
  BOOST_TEST(Mapper::pairwise_op_class(45, registry).name() == "compare_and_set");
}

BOOST_AUTO_TEST_SUITE_END()
