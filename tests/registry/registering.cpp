// Keys, names, clashes and overrides, with ops of this process.
#include <opdock/plugin.hpp>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;

namespace {

constexpr Key first_key{Category::transform_same, 1000};
constexpr Key second_key{Category::transform_same, 1001};

/// Lists an op that gives `value`, and that declines inputs of a rank above `highest_rank`.
OpSpec& constant(Ops& ops, std::string_view name, Key key, float value, int highest_rank = 9) {
  return ops.op(name, key, [=](const Call& call) {
    if (call.input(0).rank() > highest_rank) decline();
    return call.constant(value);
  });
}

float answer_at_rank(const OpClass& op, size_t rank) {
  return *op(Tensor::zeros(DType::float32, Shape(rank, 1))).data<float>();
}

struct Adding {
  Registry registry;

  Plugin add(const std::string& plugin, const std::function<void(Ops&)>& define) {
    return registry.add(plugin, define);
  }

  Plugin add_base() {
    return add("base", [](Ops& ops) { constant(ops, "one", first_key, 1).alias("uno"); });
  }

  Plugin add_override(const std::string& plugin, float value, int highest_rank) {
    return add(plugin,
               [&](Ops& ops) { constant(ops, "one", first_key, value, highest_rank).overrides(); });
  }

  /// Adding a sound op and then those of `define` fails with all of `parts`, and changes nothing.
  void check_refused(const std::function<void(Ops&)>& define,
                     const std::vector<std::string>& parts) {
    const auto ops_before = registry.ops();
    const auto plugins_before = registry.plugins();
    const auto attempt = [&] {
      add("newcomer", [&](Ops& ops) {
        constant(ops, "sound", {}, 0);
        define(ops);
      });
    };
    for (const std::string& part : parts) BOOST_TEST(throws(attempt, part));
    BOOST_TEST((registry.ops() == ops_before));
    BOOST_TEST((registry.plugins() == plugins_before));
    BOOST_TEST(!registry.find("sound"));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(registering, Adding)

BOOST_AUTO_TEST_CASE(the_core_holds_no_op) {
  BOOST_TEST(registry.ops().empty());
  BOOST_CHECK_THROW(registry.at(Category::transform_strict, 29), OpNotFound);
  BOOST_TEST(throws([&] { registry.at("tanh"); }, "no plugin is loaded"));
}

BOOST_AUTO_TEST_CASE(every_spelling_finds_the_same_op) {
  const Plugin plugin = add_base();
  const OpClass op = registry.at(Category::transform_same, 1000);
  BOOST_TEST(op.name() == "one");
  BOOST_TEST((Key{op.category(), op.number()} == first_key));
  BOOST_TEST((op.plugin() == plugin));
  BOOST_TEST(plugin.path().empty());
  BOOST_TEST((registry.at(Category::transform_same, "one") == op));
  for (const char* text : {"one", "uno", "transform_same/1000", "transform_same/uno"})
    BOOST_TEST((registry.at(text) == op), text);
  for (const char* text :
       {"", "/", "1000", "scalar/one", "transform_same/", "transform_same/1000x"})
    BOOST_TEST(!registry.find(text), text);
  BOOST_TEST(throws([&] { registry.reload(plugin); }, "no file"));
}

BOOST_AUTO_TEST_CASE(a_lambda_is_an_op_that_broadcasts) {
  add("app", [shift = 0.5F](Ops& ops) {
    ops.map<Types<float>>("app.mix", [=](float x, float y) { return (x * y) + shift; })
        .doc("x y + shift");
  });
  const OpClass op = registry.at(Category::custom, custom_op_number("app.mix"));
  BOOST_TEST(op.doc() == "x y + shift");
  BOOST_TEST(identical(op(Tensor::of<float>({1, 2}, {2, 1}), Tensor::of<float>({10, 20})),
                       Tensor::of<float>({10.5, 20.5, 20.5, 40.5}, {2, 2})));
}

BOOST_AUTO_TEST_CASE(a_bare_name_must_be_custom_or_unique) {
  add_base();
  add("other", [](Ops& ops) { constant(ops, "one", {Category::scalar, 1000}, 2); });
  BOOST_TEST(throws([&] { registry.at("one"); }, "transform_same/one, scalar/one"));
  add("named", [](Ops& ops) { constant(ops, "one", {}, 3); });
  BOOST_TEST(answer(registry.at("one")) == 3);
}

BOOST_AUTO_TEST_CASE(a_misspelt_name_gets_a_suggestion) {
  add("app", [](Ops& ops) { constant(ops, "softplus", first_key, 1); });
  BOOST_TEST(throws([&] { registry.at("softpuls"); }, "softplus"));
  BOOST_TEST(throws([&] { registry.at("transfrom/softplus"); }, "no category 'transfrom'"));
}

BOOST_AUTO_TEST_CASE(a_clash_names_both_owners_and_adds_nothing) {
  add_base();
  check_refused([](Ops& ops) { constant(ops, "two", first_key, 2); },
                {"'base'", "'newcomer'", "transform_same/1000"});
  check_refused([](Ops& ops) { constant(ops, "one", second_key, 2); },
                {"'base'", "'newcomer'", "transform_same/one"});
  check_refused([](Ops& ops) { constant(ops, "two", second_key, 2).alias("uno"); },
                {"'base'", "'newcomer'", "transform_same/uno"});
  check_refused([](Ops& ops) { constant(ops, "sound", {}, 2); }, {"the name sound"});
}

BOOST_AUTO_TEST_CASE(a_faulty_list_adds_nothing) {
  check_refused([](Ops&) { throw std::runtime_error("no device"); }, {"newcomer", "no device"});
  check_refused([](Ops&) { throw 1; }, {"not a std::exception"});
  check_refused([](Ops& ops) { constant(ops, "x", {Category{99}, 0}, 1); }, {"category 99"});
  for (const char* name : {"", "12", "a/b", "a b"})
    check_refused([&](Ops& ops) { constant(ops, name, {}, 1); }, {"cannot name an op"});
}

BOOST_AUTO_TEST_CASE(a_faulty_c_description_is_refused) {
  const auto list = [](void* op, od_registrar* registrar) {
    registrar->add(registrar, static_cast<od_op*>(op));
    return int{OD_OK};  // Ignoring the refusal does not help.
  };
  od_op op{};
  op.size = sizeof op;
  op.name = "idle";
  BOOST_TEST(throws([&] { registry.add({1, 0, "c", "", list, &op}); }, "has no factory"));
  BOOST_TEST(throws([&] { registry.add({1, 0, "c", "", list, nullptr}); }, "null op"));
  BOOST_TEST(throws([&] { registry.add({1, 0, "c", "", nullptr, nullptr}); }, "lacks"));
  BOOST_TEST(throws([&] { registry.add({1, 0, nullptr, "", list, &op}); }, "lacks"));
  BOOST_TEST(registry.plugins().empty());
}

BOOST_AUTO_TEST_CASE(the_state_of_an_op_is_released_once_unloaded_or_refused) {
  const auto token = std::make_shared<float>(7);
  const auto define = [&](Ops& ops) {
    ops.op("holder", [token](const Call& call) { return call.constant(*token); });
  };
  add("first", define);
  BOOST_TEST(throws([&] { add("second", define); }));
  BOOST_TEST(token.use_count() == 2);
  BOOST_TEST(answer(registry.at("holder")) == 7);
  registry.unload(registry.plugins().at(0));
  BOOST_TEST(token.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(overrides_stack_and_decline_downwards) {
  add_base();
  add_override("middle", 2, 1);
  add_override("top", 3, 0);
  const OpClass op = registry.at("one");
  BOOST_TEST(op.plugin().name() == "top");
  BOOST_TEST(answer_at_rank(op, 0) == 3);
  BOOST_TEST(answer_at_rank(op, 1) == 2);
  BOOST_TEST(answer_at_rank(op, 2) == 1);
  BOOST_TEST(answer(registry.at("uno")) == 3);
  BOOST_TEST(registry.ops().size() == 1);
}

BOOST_AUTO_TEST_CASE(unloading_an_override_restores_what_it_covered) {
  add_base();
  const Plugin middle = add_override("middle", 2, 1);
  const Plugin top = add_override("top", 3, 0);
  const OpClass held = registry.at("one");
  registry.unload(middle);
  BOOST_TEST(answer_at_rank(registry.at("one"), 0) == 3);
  BOOST_TEST(answer_at_rank(registry.at("one"), 1) == 1);
  registry.unload(top);
  BOOST_TEST(answer_at_rank(registry.at("one"), 0) == 1);
  BOOST_TEST(answer_at_rank(held, 1) == 2);
}

BOOST_AUTO_TEST_CASE(an_override_may_come_before_the_op_that_it_covers) {
  add_override("early", 2, 0);
  BOOST_TEST(throws([&] { answer_at_rank(registry.at("one"), 1); }, "decline"));
  add_base();
  BOOST_TEST(answer_at_rank(registry.at("one"), 0) == 2);
  BOOST_TEST(answer_at_rank(registry.at("one"), 1) == 1);
}

BOOST_AUTO_TEST_SUITE_END()
