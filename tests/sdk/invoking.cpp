// Ops that call other ops.
#include "helpers.hpp"

namespace opdock::test {
namespace {

/// An op that passes its inputs to another.
auto relay(const std::string& callee) {
  return [callee](const Call& call) { return call.invoke(callee, call.inputs()); };
}

std::vector<std::string> plugin_names(const OpClass& op) {
  std::vector<std::string> names;
  for (const Plugin& plugin : op.plugins()) names.push_back(plugin.name());
  return names;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(invoking, Standard)

BOOST_AUTO_TEST_CASE(a_callee_gets_every_kind_of_argument) {
  const auto through = [&](const char* op, const CalleeArgs& args, bool with_input = true) {
    const OpClass f =
        compose([&](const Call& call) { return call.invoke(op, call.inputs(), args); });
    return with_input ? f(x) : f(Args{});
  };
  BOOST_TEST(identical(through("scalar/add", {.scalar = 2}), matrix({3, 4, 5, 6})));
  BOOST_TEST(identical(through("clipbyvalue", {.params = {2, 3}}), matrix({2, 2, 3, 3})));
  BOOST_TEST(identical(through("permute", {.iargs = {1, 0}}), matrix({1, 3, 2, 4})));
  BOOST_TEST(
      identical(through("permute", {.attributes = {{"axes", {1, 0}}}}), matrix({1, 3, 2, 4})));
  BOOST_TEST(identical(through("reduce_sum", {.bargs = {true}, .axes = {1}}),
                       Tensor::of<float>({3, 7}, {2, 1})));
  BOOST_TEST(identical(through("reduce_same/1", {.axes = {0}, .keep_dims = true}),
                       Tensor::of<float>({3, 4}, {1, 2})));
  BOOST_TEST(identical(through("cast", {.dargs = {DType::int8}}), x.astype(DType::int8)));
  const Tensor drawn =
      through("random/uniform", {.shape = Shape{3}, .dtype = DType::float64}, false);
  BOOST_TEST((drawn.shape() == Shape{3} && drawn.dtype() == DType::float64));
}

BOOST_AUTO_TEST_CASE(a_callee_may_give_several_outputs) {
  const OpClass f = compose([](const Call& call) {
    const std::vector<Value> rows = call.invoke_all("unstack", call.input(0));
    return rows.at(1) - rows.at(0);
  });
  BOOST_TEST(identical(f(x), Tensor::of<float>({2, 2})));
}

BOOST_AUTO_TEST_CASE(overrides_apply_to_callees_and_may_invoke_the_op_beneath) {
  const auto plus = [](double amount, const char* name) {
    return [=](const Call& call) { return call.forward(name, call.inputs()).at(0) + amount; };
  };
  registry.add("first", [&](Ops& ops) { ops.op("matmul", plus(100, "matmul")).overrides(); });
  registry.add("second",
               [&](Ops& ops) { ops.op("matmul", plus(1000, "mmul")).overrides().uses("mmul"); });
  const Tensor want = matrix({1107, 1110, 1115, 1122});
  BOOST_TEST(identical(compose(relay("matmul"), registry)(x, x), want));
  BOOST_TEST(identical(registry.at("xw_plus_b")(x, x, Tensor::zeros(DType::float32, {2})), want));
  BOOST_TEST(identical(registry.at("matmul")(x, x, {.attributes = {{"transpose_a", 1}}}),
                       matrix({1110, 1114, 1114, 1120})));
  BOOST_TEST(
      identical(registry.at("matmul").beneath().value()(x, x), matrix({107, 110, 115, 122})));
}

BOOST_AUTO_TEST_CASE(work_invoked_before_declining_is_dropped) {
  registry.add("app", [](Ops& ops) {
    ops.op("add",
           [](const Call& call) {
             call.invoke("Assert", {call.input(0) < 0});
             decline();
           })
        .overrides()
        .uses("Assert");
  });
  BOOST_TEST(identical(registry.at("add")(x, x), matrix({2, 4, 6, 8})));
}

BOOST_AUTO_TEST_CASE(a_handle_keeps_its_callees_and_no_other_plugin) {
  auto callee_state = std::make_shared<int>();
  auto other_state = std::make_shared<int>();
  const std::weak_ptr<int> callee_lives = callee_state;
  const std::weak_ptr<int> other_lives = other_state;
  const auto add_op = [&](const char* name, std::shared_ptr<int> state) {
    return registry.add(name, [&](Ops& ops) {
      ops.op(name, [state](const Call& call) { return call.input(0) * 2; });
    });
  };
  std::optional<OpClass> handle;
  {
    // The caller comes first: the order of loading does not matter.
    registry.add("outer", [](Ops& ops) {
      ops.op("outer", relay("middle")).uses("middle");
      ops.op("middle", relay("inner")).uses("inner");
    });
    const Plugin inner = add_op("inner", std::move(callee_state));
    const Plugin other = add_op("other", std::move(other_state));
    handle = registry.at("outer");
    BOOST_TEST(plugin_names(*handle) == (std::vector<std::string>{"outer", "inner"}));
    registry.unload(inner);
    registry.unload(other);
  }
  BOOST_TEST(other_lives.expired());
  BOOST_TEST(identical((*handle)(x), matrix({2, 4, 6, 8})));
  BOOST_TEST(contains(registry.at("outer").missing_callee(),
                      "middle uses inner, but there is no op inner"));
  handle.reset();
  BOOST_TEST(callee_lives.expired());
}

BOOST_AUTO_TEST_CASE(a_composed_op_outlives_its_registry) {
  auto own = std::make_unique<Standard>();
  const OpClass f = compose(relay("multiply"), own->registry);
  own.reset();
  BOOST_TEST(identical(f(x, x), matrix({1, 4, 9, 16})));
}

BOOST_AUTO_TEST_CASE(each_mistake_names_the_calls_that_led_to_it) {
  registry.add("app", [](Ops& ops) {
    ops.op("ping", relay("pong")).uses("pong");
    ops.op("pong", relay("ping")).uses("ping");
    ops.op("selfish", relay("selfish")).uses("selfish");
    ops.op("hopeful", relay("matmal")).uses("matmal");
    ops.op("forgetful", relay("matmul")).uses("add");
    ops.op("vague", relay("axpy")).uses("*");
    ops.op("lonely", relay("lonely")).overrides();
    ops.op("product", relay("matmul")).uses("matmul");
    ops.op("quotient", relay("divide")).uses("divide");
  });
  const auto fails = [&](const char* op, const Tensor& input, std::string_view part) {
    return throws([&] { registry.at(op)(input, input); }, part);
  };
  const Tensor one = Tensor::scalar(1.0F);
  BOOST_TEST(fails("ping", one,
                   "pong (plugin app) on float32[], float32[]: ping (plugin app) on float32[], "
                   "float32[]: it invokes itself"));
  BOOST_TEST(fails("selfish", one, "cycle"));
  BOOST_TEST(fails("hopeful", one, "there is no op matmal; did you mean matmul"));
  BOOST_TEST(fails("forgetful", one, "add .uses(\"matmul\")"));
  BOOST_TEST(fails("vague", one, "the name axpy is ambiguous"));
  BOOST_TEST(fails("lonely", one, "the op beneath it, but there is none"));
  BOOST_TEST(fails("product", one,
                   "product (plugin app) on float32[], float32[]: matmul (plugin linalg)"));
  BOOST_TEST(fails("quotient", Tensor::scalar(0),
                   "quotient (plugin app) on int32[], int32[]: divide (plugin arithmetic)"));
}

BOOST_AUTO_TEST_CASE(calls_nest_32_deep) {
  registry.add("app", [](Ops& ops) {
    ops.op("level1", [](const Call& call) { return call.input(0); });
    for (int depth = 2; depth <= 33; ++depth) {
      const std::string callee = "level" + std::to_string(depth - 1);
      ops.op("level" + std::to_string(depth), relay(callee)).uses(callee);
    }
  });
  BOOST_TEST(identical(registry.at("level32")(x), x));
  BOOST_TEST(throws([&] { registry.at("level33")(x); }, "the limit of 32"));
}

BOOST_AUTO_TEST_CASE(a_callee_updates_only_what_its_caller_may) {
  const auto axpy = [](bool in_copy) {
    return compose([=](const Call& call) {
      const Value y = in_copy ? call.input(0) + 0 : call.input(0);
      call.invoke_all("aggregate/axpy", {call.input(0), y}, {.params = {10}, .iargs = {4}});
      return y;
    });
  };
  BOOST_TEST(identical(axpy(true)(x), matrix({11, 22, 33, 44})));
  BOOST_TEST(throws([&] { axpy(false)(x); }, "did not allocate"));
}

BOOST_AUTO_TEST_CASE(a_callee_may_read_what_its_caller_computed) {
  const OpClass f = compose(
      [](const Call& call) { return call.invoke("reshape", {call.input(0), call.input(1) * 2}); });
  BOOST_TEST(f(x, Tensor::of<int32_t>({1, 1})).shape() == (Shape{2, 2}));
  BOOST_TEST(f(x, Tensor::of<int32_t>({2})).shape() == Shape{4});
  BOOST_TEST(throws([&] { f(x, Tensor::of<int32_t>({2, 1})); }, "reshape"));
  const OpClass drawn = compose([](const Call& call) {
    return call.constant(call.invoke("random/uniform", {}, {.shape = Shape{}}).read_one<float>());
  });
  BOOST_TEST(throws([&] { drawn(Args{}); }, "random draws cannot be read"));
}

BOOST_AUTO_TEST_CASE(only_an_op_that_asks_sees_an_absent_input) {
  int seen = 0;
  registry.add("app", [&](Ops& ops) {
    ops.op("pick", [](const Call& call) { return call.optional_input(1).value_or(call.input(2)); })
        .optional_inputs();
    ops.op("count", [](const Call& call) { return call.constant(call.input_count()); });
  });
  registry.add("over", [&](Ops& ops) {
    ops.op("pick",
           [&](const Call& /*call*/) {
             ++seen;
             decline();
           })
        .overrides();
  });
  const Tensor one = Tensor::scalar(1.0F);
  BOOST_TEST(identical(registry.at("pick")(one, x, {.absent_inputs = {1}}), x));
  BOOST_TEST(seen == 0);
  BOOST_TEST(throws([&] { registry.at("pick")(one, x, {.absent_inputs = {2}}); },
                    "needs at least 3 inputs"));
  BOOST_TEST(
      identical(registry.at("count")(x, {.absent_inputs = {1, 2}}), Tensor::scalar(int64_t{1})));
  BOOST_TEST(throws([&] { registry.at("count")(x, {.absent_inputs = {0}}); },
                    "on none, float32[2, 2]: input 0 is left out"));
  BOOST_TEST(throws([&] { registry.at("count")(x, {.absent_inputs = {5}}); }, "cannot be [5]"));
  const OpClass f = compose(
      [](const Call& call) {
        return call.invoke("pick", {call.constant(1), std::nullopt, call.input(0)});
      },
      registry);
  BOOST_TEST(identical(f(x), x));
}

BOOST_AUTO_TEST_CASE(an_op_learns_the_opset_and_how_many_outputs_are_wanted) {
  const OpClass f = compose([](const Call& call) {
    for (const int64_t value : {call.opset(), call.output_count(), int64_t{7}})
      call.result(call.constant(value));
  });
  const std::vector<Tensor> two = f.run({}, {.outputs = 2, .opset = 13});
  BOOST_REQUIRE(two.size() == 2U);
  BOOST_TEST((*two[0].data<int64_t>() == 13 && *two[1].data<int64_t>() == 2));
  BOOST_TEST(f.run({}).size() == 3U);
  BOOST_TEST(throws([&] { f.run({}, {.outputs = 4}); }, "4 outputs are wanted, but it gives 3"));
}

BOOST_AUTO_TEST_CASE(a_negative_number_of_outputs_is_refused_from_any_caller) {
  const OpClass f =
      compose([](const Call& call) { return call.invoke("tanh", call.inputs(), {.outputs = -2}); });
  BOOST_TEST(throws([&] { f.run({x}, {.outputs = -1}); }, "-1 outputs cannot be wanted"));
  BOOST_TEST(throws([&] { f(x); }, "-2 outputs cannot be wanted"));
}

BOOST_AUTO_TEST_CASE(an_output_may_be_cut_to_a_computed_size) {
  int made = 0;
  const OpClass first_columns = compose([&](const Call& call) {
    ++made;
    call.result_up_to(call.input(0) * 10, -1, call.input(1));
    call.result(call.input(1));
  });
  const auto count = [](int32_t value) { return Tensor::scalar(value); };
  BOOST_TEST(identical(first_columns(x, count(1)), Tensor::of<float>({10, 30}, {2, 1})));
  BOOST_TEST(first_columns(x, count(1)).is_contiguous());
  BOOST_TEST(first_columns(x, count(0)).shape() == (Shape{2, 0}));
  BOOST_TEST(first_columns.run({x, count(2)}).size() == 2U);
  BOOST_TEST(made == 1);
  BOOST_TEST(throws([&] { first_columns(x, count(3)); }, "it counted 3 positions"));

  const PreparedOp prepared = first_columns.prepare({x, count(1)});
  const std::vector<Tensor> outputs = prepared.allocate_outputs();
  prepared.run({matrix({5, 6, 7, 8}), count(1)}, outputs);
  BOOST_TEST(identical(outputs[0], Tensor::of<float>({50, 70}, {2, 1})));
  BOOST_TEST(
      throws([&] { prepared.run({x, count(2)}, outputs); }, "output 0 must be float32[2, 2]"));
}

BOOST_AUTO_TEST_CASE(a_caller_sees_the_true_size_of_such_an_output) {
  const OpClass mean_above_two = compose([](const Call& call) {
    const Value chosen = call.invoke("choose", call.input(0), {.params = {2}, .iargs = {3}});
    return call.invoke("reduce_sum", chosen) / chosen.size();
  });
  BOOST_TEST(identical(mean_above_two(x), Tensor::scalar(3.5F)));
  BOOST_TEST(identical(mean_above_two(matrix({3, 4, 8, 0})), Tensor::scalar(5.0F)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
