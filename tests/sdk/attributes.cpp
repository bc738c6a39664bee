// Arguments by name.
#include "helpers.hpp"

namespace opdock::test {
namespace {

using Texts = std::vector<std::string>;

struct Line {
  double slope = 0, intercept = 0;
  float operator()(float x) const { return static_cast<float>((slope * x) + intercept); }
};

/// An op that notes the attributes that it is given.
struct Noted : Standard {
  Noted() {
    const auto note = [this](const Call& call) {
      scale = call.attribute<double>("scale");
      axis = call.attribute<int8_t>("axis");
      exact = call.attribute<bool>("exact");
      mode = call.attribute<std::string>("mode");
      weights = call.attribute<std::vector<float>>("weights");
      sizes = call.has_attribute("sizes") ? call.attribute<Shape>("sizes") : Shape{-1};
      labels = call.attribute<Texts>("labels");
      iargs = call.iargs();
      return call.has_attribute("table") ? call.attribute<Value>("table") : call.constant(0.0F);
    };
    registry.add("app", [&](Ops& ops) {
      ops.op("note", note)
          .attribute("scale", 1.5)
          .attribute<int64_t>("axis")
          .attribute("exact", true)
          .attribute("mode", "edge")
          .attribute("weights", {0.5, 2.0})
          .optional_attribute<Shape>("sizes")
          .attribute("labels", {"a", "b"})
          .optional_attribute<Value>("table");
    });
  }

  Tensor call(const Args& args) const { return registry.at("note")(args); }

  double scale = 0;
  int8_t axis = 0;
  bool exact = false;
  std::string mode;
  std::vector<float> weights;
  Shape sizes, iargs;
  Texts labels;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(attributes, Noted)

BOOST_AUTO_TEST_CASE(those_not_given_have_their_defaults) {
  call({.attributes = {{"axis", -2}}});
  BOOST_TEST((scale == 1.5 && axis == -2 && exact && mode == "edge" && sizes == Shape{-1}));
  BOOST_TEST(weights == (std::vector<float>{0.5, 2}));
  BOOST_TEST(labels == (Texts{"a", "b"}));
}

BOOST_AUTO_TEST_CASE(each_type_arrives_by_name) {
  const std::string bytes("a\0b", 3);
  const Tensor table = call({.attributes = {{"scale", 2},
                                            {"axis", 1},
                                            {"exact", false},
                                            {"mode", bytes},
                                            {"weights", Shape{3, 4}},
                                            {"sizes", 7},
                                            {"labels", Shape{}},
                                            {"table", x}}});
  BOOST_TEST((scale == 2 && !exact && mode == bytes && sizes == Shape{7} && labels.empty()));
  BOOST_TEST(weights == (std::vector<float>{3, 4}));
  BOOST_TEST(iargs == (Shape{1, 7}));
  BOOST_TEST(identical(table, x));
}

BOOST_AUTO_TEST_CASE(numbers_also_arrive_by_position) {
  call({.params = {3, 4, 5}, .iargs = {2, 8, 9}, .bargs = {false}});
  BOOST_TEST((scale == 3 && axis == 2 && !exact && sizes == Shape{8, 9}));
  BOOST_TEST(weights == (std::vector<float>{4, 5}));
}

BOOST_AUTO_TEST_CASE(a_callee_gets_them_from_its_caller) {
  const OpClass f = compose(
      [](const Call& call) {
        return call.invoke("note", {},
                           {.attributes = {{"axis", 3},
                                           {"mode", "wrap"},
                                           {"labels", Texts{"c"}},
                                           {"table", call.input(0) + 1}}});
      },
      registry);
  BOOST_TEST(identical(f(x), matrix({2, 3, 4, 5})));
  BOOST_TEST((axis == 3 && mode == "wrap" && labels == Texts{"c"}));
}

BOOST_AUTO_TEST_CASE(an_earlier_call_is_not_reused_for_other_values) {
  for (const double value : {0.0, -0.0, 1.0}) {
    call({.attributes = {{"axis", 0}, {"scale", value}}});
    BOOST_TEST((scale == value && std::signbit(scale) == std::signbit(value)));
  }
  const Args args{.attributes = {{"axis", 0}, {"table", x}}};
  const PreparedOp prepared = registry.at("note").prepare({}, args);
  call(args);
  x.data<float>()[0] = 9;
  BOOST_TEST(identical(call(args), matrix({9, 2, 3, 4})));
  const Tensor earlier = matrix({0, 0, 0, 0});
  prepared.run({}, earlier);
  BOOST_TEST(identical(earlier, matrix({1, 2, 3, 4})));
}

BOOST_AUTO_TEST_CASE(a_mistake_lists_the_right_ones) {
  const auto refused = [&](const Args& args, std::string_view part) {
    return throws([&] { call(args); }, part);
  };
  BOOST_TEST(
      refused({.attributes = {{"axes", 1}}},
              "no attribute 'axes'; its attributes are scale: float = 1.5, axis: int, exact: bool "
              "= true, mode: string = \"edge\", weights: floats = [0.5, 2], sizes: ints?"));
  BOOST_TEST(refused({.attributes = {{"axis", 1.5}}},
                     "must be of type int, but is 1.5; its attributes are"));
  BOOST_TEST(refused({.attributes = {{"axis", 0}, {"exact", 2}}}, "must be of type bool"));
  BOOST_TEST(refused({}, "it needs the attribute 'axis'"));
  BOOST_TEST(
      refused({.iargs = {1}, .attributes = {{"axis", 2}}}, "is 2 by name, but [1] by position"));
  BOOST_TEST(refused({.iargs = {200}}, "is 200, which does not fit int8"));
  BOOST_TEST(
      throws([&] { registry.at("add")(x, x, {.attributes = {{"alpha", 1}}}); }, "it has none"));
}

BOOST_AUTO_TEST_CASE(a_declaration_is_checked_when_it_is_loaded) {
  const auto declare = [&](const char* first, const char* second) {
    registry.add("bad", [&](Ops& ops) {
      ops.map<Line, Types<float>>("line").attribute(first, 1).attribute(second, 2);
    });
  };
  BOOST_TEST(throws([&] { declare("a", "a"); }, "op 'line': attribute 'a' is declared twice"));
  BOOST_TEST(throws([&] { declare("a", "b=c"); }, "cannot name an attribute"));
  const auto optional_member = [](Ops& ops) {
    ops.map<Line, Types<float>>("line").optional_attribute<double>("slope");
  };
  BOOST_TEST(throws([&] { registry.add("bad", optional_member); }, "needs a default"));
}

BOOST_AUTO_TEST_CASE(a_functors_members_take_them_in_order) {
  registry.add("lines", [](Ops& ops) {
    ops.map<Line, Types<float>>("line").attribute("slope", 2.0).attribute("intercept", 1);
  });
  const OpClass line = registry.at("line");
  BOOST_TEST(line.params() == "slope=2,intercept=1");
  BOOST_TEST(identical(line(x), matrix({3, 5, 7, 9})));
  BOOST_TEST(identical(line(x, {.params = {3}}), matrix({4, 7, 10, 13})));
  BOOST_TEST(identical(line(x, {.attributes = {{"intercept", 0}}}), matrix({2, 4, 6, 8})));
}

BOOST_AUTO_TEST_CASE(a_composed_op_takes_those_that_it_asks_for_or_declares) {
  const auto scaled = [](const Call& call) { return call.input(0) * call.attribute<float>("by"); };
  BOOST_TEST(identical(compose(scaled)(x, {.attributes = {{"by", 2}}}), matrix({2, 4, 6, 8})));
  BOOST_TEST(throws([&] { compose(scaled)(x); }, "it needs the attribute 'by'"));
  BOOST_TEST(throws([&] { compose(scaled)(x, {.attributes = {{"by", 2}, {"to", 1}}}); },
                    "no attribute 'to'; it asks for 'by'"));
  BOOST_TEST(identical(compose(scaled, [](OpSpec& op) { op.attribute("by", -1.0); })(x),
                       matrix({-1, -2, -3, -4})));
  BOOST_TEST(throws([&] { compose(scaled, [](OpSpec& op) { op.attribute("to", 1.0); })(x); },
                    "'by', which it does not declare"));
}

BOOST_AUTO_TEST_CASE(an_override_that_declares_none_gets_no_argument_that_was_not_given) {
  registry.add("older", [](Ops& ops) {
    const auto scaled = [](const Call& call) { return call.input(0) * call.param(0, 5); };
    ops.op("thresholdedrelu", scaled).overrides();
  });
  const OpClass op = registry.at("thresholdedrelu");
  BOOST_TEST(identical(op(x), matrix({5, 10, 15, 20})));
  BOOST_TEST(identical(op(x, {.attributes = {{"threshold", 2}}}), matrix({2, 4, 6, 8})));
}

BOOST_AUTO_TEST_CASE(forwarding_passes_on_names_and_defaults_as_the_callee_takes_them) {
  registry.add("wrappers", [](Ops& ops) {
    const auto to = [](const char* callee) {
      return [=](const Call& call) { return call.forward(callee, call.inputs()).back(); };
    };
    ops.op("times", [](const Call& call) { return call.input(0) * call.param(0, 1); });
    ops.op("by_position", to("times")).attribute("factor", 3.0).uses("times");
    ops.op("by_name", to("thresholdedrelu"))
        .attribute("unused", "")
        .attribute("threshold", 2.5)
        .uses("thresholdedrelu");
    ops.op("places", to("top_k")).uses("top_k");
  });
  BOOST_TEST(identical(registry.at("by_position")(x), matrix({3, 6, 9, 12})));
  BOOST_TEST(identical(registry.at("by_position")(x, {.attributes = {{"factor", 2}}}),
                       matrix({2, 4, 6, 8})));
  BOOST_TEST(identical(registry.at("by_name")(x), matrix({0, 0, 3, 4})));
  BOOST_TEST(registry.at("places")(x, {.outputs = 1}).to_vector<int64_t>() == (Shape{1, 1}));
}

BOOST_AUTO_TEST_CASE(standard_ops_take_their_arguments_by_name) {
  const auto by_name = [&](const char* op, Tensors inputs, const Attributes& named) {
    return registry.at(op).run(inputs, {.attributes = named}).at(0);
  };
  const Tensor image = x.reshape({1, 1, 2, 2});
  const Tensor flat = Tensor::of<float>({1, 2, 3, 4});
  BOOST_TEST(identical(by_name("matmul", {x, x}, {{"transpose_b", true}, {"alpha", 2}}),
                       matrix({10, 22, 22, 50})));
  BOOST_TEST(identical(by_name("split", {x, Tensor::scalar(1)}, {{"count", 2}}),
                       Tensor::of<float>({1, 3}, {2, 1})));
  BOOST_TEST(
      throws([&] { by_name("clipbyvalue", x, {{"high", 1}}); }, "needs the attribute 'low'"));
  BOOST_TEST(identical(by_name("reshape", x, {{"sizes", -1}}), flat));
  BOOST_TEST(identical(by_name("cumsum", x, {{"axes", 1}}), matrix({1, 3, 3, 7})));
  BOOST_TEST(identical(by_name("clip_by_value", x, {{"hi", 2}}), matrix({1, 2, 2, 2})));
  BOOST_TEST(identical(by_name("concat", {x, x}, {{"axis", 1}}),
                       Tensor::of<float>({1, 2, 1, 2, 3, 4, 3, 4}, {2, 4})));
  BOOST_TEST(identical(by_name("maxpool2d", image, {{"kH", 1}, {"kW", 2}}),
                       Tensor::of<float>({2, 4}, {1, 1, 2, 1})));
  BOOST_TEST(
      identical(by_name("conv2d", {image, image}, {{"kH", 2}, {"kW", 2}, {"weights_format", 1}}),
                Tensor::of<float>({30}, {1, 1, 1, 1})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
