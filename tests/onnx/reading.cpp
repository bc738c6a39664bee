// The forms in which a file may hold a model, and the ways in which it may be wrong.
#include <opdock/plugin.hpp>
#include <random>
#include <sstream>

#include "sketch.hpp"

namespace opdock::test {
namespace {

Tensor constant(const Proto& tensor) { return result_of(initialiser(tensor)); }

Proto relu() { return input("x") + node("Relu", {"x"}, {"y"}) + outputs({"y"}); }

Proto sparse(const Tensor& indices, const Shape& shape) {
  return field(15, field(1, raw_tensor("y", Tensor::of<float>({5, 7}))) +
                       field(2, raw_tensor("", indices)) + packed_field(3, shape));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reading)

BOOST_AUTO_TEST_CASE(takes_typed_fields_packed_or_not) {
  struct Form {
    int64_t type;
    int number;
    Shape saved;
    Tensor want;
  };
  const Tensor halves = Tensor::of<float>({1, -2});
  const Form forms[] = {{2, 5, {1, 255}, Tensor::of<uint8_t>({1, 255})},
                        {3, 5, {1, -128}, Tensor::of<int8_t>({1, -128})},
                        {4, 5, {1, 65535}, Tensor::of<uint16_t>({1, 65535})},
                        {5, 5, {1, -300}, Tensor::of<int16_t>({1, -300})},
                        {6, 5, {1, -70000}, Tensor::of<int32_t>({1, -70000})},
                        {7, 7, {1, INT64_MIN}, Tensor::of<int64_t>({1, INT64_MIN})},
                        {9, 5, {0, 256}, Tensor::of<bool>({false, true})},
                        {10, 5, {0x3C00, 0xC000}, halves.astype(DType::float16)},
                        {12, 11, {1, UINT32_MAX}, Tensor::of<uint32_t>({1, UINT32_MAX})},
                        {13, 11, {1, -1}, Tensor::of<uint64_t>({1, UINT64_MAX})},
                        {16, 5, {0x3F80, 0xC000}, halves.astype(DType::bfloat16)}};
  for (const auto& [type, number, saved, want] : forms) {
    BOOST_TEST_INFO_SCOPE(name(want.dtype()));
    const Proto header = tensor_header("y", type, {2});
    BOOST_TEST(identical(constant(header + packed_field(number, saved)), want));
    BOOST_TEST(
        identical(constant(field(number, saved[0]) + header + field(number, saved[1])), want));
  }
  const Proto floats = tensor_header("y", 1, {2});
  BOOST_TEST(identical(constant(floats + float_field(4, 1) + float_field(4, -2)), halves));
  BOOST_TEST(identical(constant(floats + field(4, {"\0\0\x80\x3F\0\0\0\xC0", 8})), halves));
  BOOST_TEST(identical(constant(tensor_header("y", 11, {}) + field(10, {"\0\0\0\0\0\0\0\x40", 8})),
                       Tensor::scalar(2.0)));
  BOOST_TEST(
      identical(constant(packed_field(1, {1, 2}) + tensor_header("y", 9, {}) + field(9, "\7\1")),
                Tensor::of<bool>({true, true}, {1, 2})));
}

BOOST_AUTO_TEST_CASE(spreads_sparse_initialisers) {
  const Tensor want = Tensor::of<float>({0, 5, 0, 0, 0, 7}, {2, 3});
  BOOST_TEST(identical(result_of(sparse(Tensor::of<int64_t>({1, 5}), {2, 3})), want));
  BOOST_TEST(identical(result_of(sparse(Tensor::of<int64_t>({0, 1, 1, 2}, {2, 2}), {2, 3})), want));
  BOOST_TEST(
      refused(model(sparse(Tensor::of<int64_t>({1, 6}), {2, 3})), "index 6 is out of range"));
  BOOST_TEST(refused(model(sparse(Tensor::of<int64_t>({1, 5}), {1 << 20, 1 << 20})),
                     "the limit for a model's sparse tensors"));
}

BOOST_AUTO_TEST_CASE(an_initialiser_that_is_an_input_may_be_replaced) {
  const Graph graph =
      load(model(input("x") + input("w") + node("Mul", {"x", "w"}, {"y"}) +
                 initialiser(raw_tensor("w", Tensor::of<float>({3}))) + outputs({"y"})));
  BOOST_TEST(graph.inputs().size() == 1);
  const Tensor x = Tensor::of<float>({2});
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(identical(graph.run({{"x", x}}).at("y"), Tensor::of<float>({6})));
    BOOST_TEST(identical(graph.run({{"x", x}, {"w", x}}).at("y"), Tensor::of<float>({4})));
  }
}

BOOST_AUTO_TEST_CASE(takes_any_order_and_what_is_left_out) {
  const Proto graph = node("Clip", {"kept", "", "top"}, {"y"}) +
                      node("Dropout", {"x"}, {"kept", ""}) +
                      initialiser(raw_tensor("top", Tensor::scalar(1.0F))) + input("x");
  const NamedTensors inputs{{"x", Tensor::of<float>({-5, 5})}};
  const Tensor want = Tensor::of<float>({-5, 1});
  const Proto backwards =
      opset("ai.onnx", 13) + field(7, graph + outputs({"y", "x", "top"})) + field(1, 8);
  const NamedTensors results = load(backwards).run(inputs);
  BOOST_TEST(identical(results.at("y"), want));
  BOOST_TEST(identical(results.at("x"), inputs.at("x")));
  BOOST_TEST(identical(results.at("top"), Tensor::scalar(1.0F)));
  std::istringstream stream(backwards);
  BOOST_TEST(
      identical(Graph::load(stream).run(inputs, {.outputs = {"kept"}}).at("kept"), inputs.at("x")));
}

BOOST_AUTO_TEST_CASE(an_unnamed_output_of_a_split_is_still_a_part) {
  const NamedTensors inputs{{"x", Tensor::of<float>({0, 1, 2, 3, 4, 5})}};
  for (const Words& parts : {Words{"", "y", ""}, Words{"a", "y", ""}, Words{"", "y", "c"}}) {
    const Proto graph = node("Split", {"x"}, parts) + input("x") + outputs({"y"});
    BOOST_TEST(identical(result_of(graph, inputs), Tensor::of<float>({2, 3})));
  }
}

BOOST_AUTO_TEST_CASE(names_the_fault_of_a_graph) {
  const Proto ends = input("x") + outputs({"y"});
  const Proto float_axis = field(5, field(1, "axis") + float_field(2, 1) + field(20, 1));
  const Proto mislabelled = field(5, field(1, "axis") + float_field(2, 1) + field(20, 2));
  const std::pair<Proto, const char*> faults[] = {
      {node("Add", {"x", "z"}, {"y"}) + node("Relu", {"y"}, {"z"}), "it has a cycle: node '"},
      {node("Add", {"x", "ghost"}, {"y"}),
       "node 'y' (Add): 'ghost' is used, but nothing defines it"},
      {node("Relu", {"x"}, {"z"}), "'y' is used, but nothing defines it"},
      {node("Relu", {"x"}, {"y"}) + node("Abs", {"x"}, {"y"}), "'y' is defined twice"},
      {node("Relu", {"x"}, {"y", "x"}), "'x' is defined twice"},
      {node("Softmax", {"x"}, {"y"}, float_axis), "attribute 'axis' must be of type int, but is 1"},
      {node("Softmax", {"x"}, {"y"}, mislabelled),
       "'axis' is declared as an int, but holds a float"},
      {node("Softmax", {"x"}, {"y"}, attribute("axes", 0)), "it has no attribute 'axes'"},
      {node("Relu", {"x"}, {"y"}, graph_attribute("g", {})), "it is a graph, which no op takes"},
      {initialiser(tensor_header("y", 1, {3}) + field(9, "12345678")),
       "tensor 'y': float32[3] takes 12 bytes, but its data gives 8"},
      {initialiser(tensor_header("y", 7, {1LL << 40}) + field(7, 1)), "but its data gives 8"},
      {initialiser(tensor_header("y", 7, {-1})), "tensor 'y': "}};
  for (const auto& [fault, words] : faults) BOOST_TEST(refused(model(ends + fault), words));
}

BOOST_AUTO_TEST_CASE(refuses_by_name_what_is_not_supported) {
  const Proto copy = node("Identity", {"w"}, {"y"}) + outputs({"y"});
  for (const auto& [type, words] :
       {std::pair{8, "string"}, {14, "complex64"}, {17, "float8e4m3fn"}, {22, "int4"}}) {
    BOOST_TEST(refused(model(input("w", type) + copy), words));
    BOOST_TEST(refused(model(initialiser(tensor_header("w", type, {1})) + copy), words));
    BOOST_TEST(refused(
        model(input("x") + node("Cast", {"x"}, {"y"}, attribute("to", type)) + outputs({"y"})),
        words));
  }
  const Proto sequence_input = field(11, field(1, "s") + field(2, field(4, "")));
  BOOST_TEST(refused(model(sequence_input + node("SequenceLength", {"s"}, {"y"}) + outputs({"y"})),
                     "'s' is needed, but it is a sequence"));
  BOOST_TEST(refused(model(node("SequenceEmpty", {}, {"y"}) + outputs({"y"})),
                     "'y' is needed, but it is a sequence"));
  const Proto unused = initialiser(tensor_header("labels", 8, {1}) + field(6, "cat"));
  BOOST_TEST(load(model(relu() + unused)).describe().is_runnable());
}

BOOST_AUTO_TEST_CASE(lists_all_missing_ops_at_once) {
  const Proto bytes =
      model(input("x") + node("Fused", {"x"}, {"a"}, domain("com.microsoft")) +
            node("Fused", {"a"}, {"b"}, domain("com.microsoft")) + node("Novel", {"b"}, {"c"}) +
            node("ImageDecoder", {"c"}, {"y"}) + outputs({"y"})) +
      opset("com.microsoft", 3);
  for (const char* words :
       {"needs 3 ops", "in nodes 'a', 'b': Fused of the domain com.microsoft, opset 3,",
        "no plugin has Novel of the domain ai.onnx, opset 17",
        "ImageDecoder of the domain ai.onnx, opset 17, is not supported"})
    BOOST_TEST(refused(bytes, words));
}

BOOST_AUTO_TEST_CASE(a_plugin_can_add_ops_and_override_them) {
  Registry registry;
  registry.load_standard_plugins();
  registry.add("acme", [](Ops& ops) {
    ops.op("acme.Tagged",
           [](const Call& call) {
             return call.input(0) + (call.attribute<int64_t>("tag") + call.opset());
           })
        .attribute<int64_t>("tag");
    ops.op("onnx.Relu", [](const Call& call) { return -call.input(0); }).overrides();
  });
  const Proto bytes = model(input("x") + node("Relu", {"x"}, {"a"}) + outputs({"y"}) +
                            node("Tagged", {"a"}, {"y"}, domain("acme") + attribute("tag", 100))) +
                      opset("acme", 20);
  BOOST_TEST(identical(load(bytes, registry).run({{"x", Tensor::of<float>({3})}}).at("y"),
                       Tensor::of<float>({117})));
}

BOOST_AUTO_TEST_CASE(a_later_opset_matters_only_to_ops_that_may_have_changed) {
  const Proto softmax = input("x") + node("Softmax", {"x"}, {"y"}) + outputs({"y"});
  BOOST_TEST(load(model(relu(), 99)).describe().is_runnable());
  BOOST_TEST(load(model(softmax, 29)).describe().is_runnable());
  BOOST_TEST(!load(model(softmax, 30)).describe().is_runnable());
  BOOST_TEST(refused(model(softmax, 30), "asks for opset 30, but this op may have changed"));
}

BOOST_AUTO_TEST_CASE(names_files_that_stand_in_for_a_model) {
  BOOST_TEST(refused("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
                     "Git LFS pointer"));
  BOOST_TEST(refused(std::string("\x14\0\0\0ORTM", 8), "ONNX Runtime's own format"));
}

BOOST_AUTO_TEST_CASE(a_cut_or_damaged_file_gives_an_error_or_a_result) {
  const Proto whole =
      model(input("x") + initialiser(raw_tensor("w", Tensor::of<float>({1, 2}))) +
            node("Concat", {"x", "w"}, {"y"}, attribute("axis", 0)) + outputs({"y"}));
  for (size_t size = 1; size < whole.size(); ++size)
    BOOST_TEST(refused(whole.substr(0, size), "cut short"));
  std::mt19937 engine(1);
  int errors = 0;
  for (int round = 0; round < 2000; ++round) {
    Proto damaged = whole;
    damaged[engine() % whole.size()] = static_cast<char>(engine());
    errors += refused(damaged, "") ? 1 : 0;
  }
  BOOST_TEST(errors > 1000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
