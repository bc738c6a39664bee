#include "c/handles.hpp"

using namespace opdock;
using namespace opdock::test;
using Description = Owned<opdock_description, opdock_description_free>;

namespace {

std::string example(const std::string& file) { return data_path("../../examples/" + file); }

struct Digits {
  Digits() {
    BOOST_REQUIRE(ok(opdock_graph_load(example("digits/model.onnx").c_str(), &graph.handle)));
    BOOST_REQUIRE(ok(opdock_tensor_load(example("digits/images.npy").c_str(), &images.handle)));
    input.tensor = images;
  }

  opdock_status run(opdock_run_options options) {
    options.size = sizeof options;
    const opdock_status status = opdock_graph_run(graph, &input, 1, &options, &output, 1);
    opdock_tensor_free(std::exchange(result.handle, output.tensor));
    return status;
  }

  CGraph graph;
  CTensor images, result;
  opdock_named_tensor input{"images", nullptr}, output{"digits", nullptr};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(graphs)

BOOST_FIXTURE_TEST_CASE(a_model_gives_the_labels_in_new_or_in_given_tensors, Digits) {
  CTensor labels, wanted, given;
  const int64_t count = 360;
  BOOST_TEST(ok(opdock_tensor_load(example("digits/labels.npy").c_str(), &labels.handle)));
  for (CTensor* tensor : {&wanted, &given})
    BOOST_TEST(ok(opdock_tensor_zeros(OD_INT64, 1, &count, &tensor->handle)));
  BOOST_TEST(ok(opdock_tensor_copy(wanted, labels)));
  BOOST_REQUIRE(ok(run({})));
  const Shape digits = elements_of<int64_t>(result);
  int correct = 0;
  for (size_t i = 0; const int64_t label : elements_of<int64_t>(wanted))
    correct += digits.at(i++) == label ? 1 : 0;
  BOOST_TEST(correct == 357);

  const opdock_named_tensor target{"digits", given};
  BOOST_TEST(ok(opdock_graph_run_into(graph, &input, 1, nullptr, &target, 1)));
  BOOST_TEST(elements_of<int64_t>(given) == digits);
}

BOOST_FIXTURE_TEST_CASE(a_description_has_inputs_outputs_and_metadata, Digits) {
  Description owned;
  BOOST_REQUIRE(ok(opdock_graph_describe(graph, nullptr, 0, &owned.handle)));
  opdock_graph_free(std::exchange(graph.handle, nullptr));
  const opdock_description& found = *owned.handle;
  BOOST_REQUIRE(found.input_count == 1);
  BOOST_TEST(found.inputs[0].name == "images");
  BOOST_TEST(found.inputs[0].dtype == OD_FLOAT32);
  BOOST_TEST(Shape(found.inputs[0].shape, found.inputs[0].shape + found.inputs[0].rank) ==
             (Shape{-1, 1, 8, 8}));
  BOOST_REQUIRE(found.output_count == 2);
  BOOST_TEST(found.outputs[1].name == "digits");
  BOOST_TEST(found.obstacle_count == 0);
  BOOST_REQUIRE(found.metadata_count == 2);
  BOOST_TEST(found.metadata[0].key == "producer_name");
  BOOST_TEST(found.metadata[0].value == "opdock");
}

BOOST_AUTO_TEST_CASE(a_missing_op_is_an_obstacle) {
  const std::string bytes = read_file(example("custom_node/model.onnx"));
  CGraph graph;
  Description found;
  BOOST_REQUIRE(ok(opdock_graph_load_bytes(bytes.data(), bytes.size(), &graph.handle)));
  BOOST_REQUIRE(ok(opdock_graph_describe(graph, nullptr, 0, &found.handle)));
  BOOST_REQUIRE(found.handle->obstacle_count == 1);
  BOOST_TEST(found.handle->obstacles[0].op == "com.microsoft.QuickGelu");
  BOOST_TEST(contains(found.handle->obstacles[0].reason, "a plugin can supply it"));
}

BOOST_FIXTURE_TEST_CASE(limits_end_a_run, Digits) {
  opdock_run_options options{};
  options.timeout_seconds = 1e-12;
  BOOST_TEST(fails(run(options), "timed out", OPDOCK_STOPPED));
  options.timeout_seconds = -1;
  BOOST_TEST(fails(run(options), "timed out", OPDOCK_STOPPED));
  options.timeout_seconds = std::numeric_limits<double>::quiet_NaN();
  BOOST_TEST(fails(run(options), "not a number"));
  options.timeout_seconds = std::numeric_limits<double>::infinity();
  BOOST_TEST(ok(run(options)));
  options.max_bytes = 100;
  BOOST_TEST(fails(run(options), "memory limit"));
  BOOST_TEST(result.handle == nullptr);
}

BOOST_FIXTURE_TEST_CASE(bad_files_and_names_give_the_core_s_message, Digits) {
  CGraph other;
  BOOST_TEST(fails(opdock_graph_load(example("digits/images.npy").c_str(), &other.handle), "npy"));
  BOOST_TEST(fails(opdock_graph_load_bytes(nullptr, 5, &other.handle), "the bytes is null"));
  BOOST_TEST(fails(opdock_graph_run(nullptr, &input, 1, nullptr, &output, 1), "graph is null"));
  BOOST_TEST(fails(opdock_graph_run(graph, &input, 1, nullptr, nullptr, 0), "no output is named"));
  const opdock_named_tensor twice[] = {input, input};
  BOOST_TEST(fails(opdock_graph_run(graph, twice, 2, nullptr, &output, 1), "twice"));
  opdock_named_tensor both[] = {output, output};
  BOOST_TEST(fails(opdock_graph_run(graph, &input, 1, nullptr, both, 2), "twice"));
  input.name = "image";
  BOOST_TEST(fails(run({}), "no input 'image'"));
  input.tensor = nullptr;
  BOOST_TEST(fails(run({}), "the tensor for 'image' is null"));
  output.name = nullptr;
  BOOST_TEST(fails(run({}), "a name is null"));
}

BOOST_AUTO_TEST_SUITE_END()
