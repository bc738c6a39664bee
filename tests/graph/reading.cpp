// Files that are not sound graphs.
#include <random>

#include "formats/samediff/guess_outputs.hpp"
#include "samediff_generated.h"
#include "sketch.hpp"

namespace opdock::test {
namespace {

std::vector<std::byte> recorded(const std::string& archive, const std::string& name) {
  const Tensor bytes = load_arrays(data_path("graphs") / (archive + ".npz")).at(name + "/graph");
  const auto* first = static_cast<const std::byte*>(bytes.data());
  return {first, first + bytes.size()};
}

Verdict refused(std::string_view content, std::string_view reason) {
  return throws([&] { Graph::load(std::as_bytes(std::span(content))); }, reason);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reading)

BOOST_AUTO_TEST_CASE(other_files_are_named_for_what_they_are) {
  BOOST_TEST(refused("", "empty"));
  BOOST_TEST(refused("SDNB and so on", ".sdnb"));
  BOOST_TEST(refused("PK\x03\x04 model.shard0-of-1.sdnb", "it is an .sdz"));
  BOOST_TEST(refused("PK\x03\x04 configuration.json", "it is a Deeplearning4j model"));
  BOOST_TEST(refused("PK\x03\x04 graph.fb inputs.npy", "holds a graph; unpack it"));
  BOOST_TEST(refused("PK\x03\x04 and so on", "it is a ZIP archive"));
  BOOST_TEST(throws([] { Graph::load(data_path("graphs/api.npz")); }, "it is an .npz"));
  BOOST_TEST(refused("\x0A\x10\x0A\x01x\x12\x0BPlaceholder", "it is a TensorFlow graph"));
  BOOST_TEST(refused("\x08\x01\x12\x04\x0A\x02\x0A\x01", "it is a TensorFlow SavedModel"));
  BOOST_TEST(refused("\x93NUMPY and so on", ".npy"));
  BOOST_TEST(refused("Some text that is long enough to hold a table.", "not a SameDiff graph"));
  BOOST_TEST(refused(std::string(64, '\0'), "not a SameDiff graph"));
  BOOST_TEST(throws([] { Graph::load(data_path("absent.fb")); }, "absent.fb: No such file"));
  BOOST_TEST(throws([] { Graph::load(data_path("graphs")); }, "directory"));
}

BOOST_AUTO_TEST_CASE(a_file_over_two_gibibytes_is_refused_unread) {
  const TempDir folder;
  write_file(folder / "large.fb", "");
  std::filesystem::resize_file(folder / "large.fb", uint64_t{1} << 31);
  BOOST_TEST(throws([&] { Graph::load(folder / "large.fb"); }, "2 GiB"));
}

BOOST_AUTO_TEST_CASE(a_cut_file_is_refused) {
  const std::vector<std::byte> whole = recorded("flow", "while_often");
  for (size_t size = 1; size + 64 < whole.size(); size += 37)
    BOOST_TEST(throws([&] { Graph::load(std::span(whole).first(size)); }, "cut short"));
}

BOOST_AUTO_TEST_CASE(bytes_need_not_be_aligned) {
  std::vector<std::byte> shifted = recorded("files", "trained");
  shifted.insert(shifted.begin(), std::byte{});
  BOOST_TEST(Graph::load(std::span(shifted).subspan(1)).inputs().at(0).name == "features");
}

BOOST_AUTO_TEST_CASE(shared_tables_cannot_multiply_a_files_size) {
  flatbuffers::FlatBufferBuilder file;
  const Shape info{1, 100000, 1, 0, 1, 99};
  const std::vector<uint8_t> elements(100000);
  const auto array = saved::CreateArrayDirect(file, &info, &elements, OD_UINT8);
  std::vector<flatbuffers::Offset<saved::Unverified>> variables;
  variables.reserve(1000);
  for (int id = 1; id <= 1000; ++id)
    variables.emplace_back(saved::CreateVariableDirect(file, saved::CreateId(file, id),
                                                       std::to_string(id).c_str(), OD_UINT8,
                                                       nullptr, array, 1)
                               .o);
  file.Finish(saved::CreateGraphDirect(file, &variables));
  BOOST_TEST(refused({reinterpret_cast<const char*>(file.GetBufferPointer()), file.GetSize()},
                     "more data than it holds"));
}

BOOST_AUTO_TEST_CASE(a_damaged_file_runs_or_fails_with_an_error) {
  std::mt19937 random(5);
  int ran = 0;
  int failed = 0;
  for (const char* name : {"if_in_while", "tensor_array", "while_growing"}) {
    const std::vector<std::byte> sound = recorded("flow", name);
    for (int trial = 0; trial < 300; ++trial) {
      std::vector<std::byte> bytes = sound;
      for (int i = 0; i < 3; ++i) bytes[random() % bytes.size()] = std::byte(random() % 40);
      try {
        const Graph graph = Graph::load(bytes);
        NamedTensors inputs;
        for (const GraphInput& input : graph.inputs()) {
          Shape shape = input.shape.value_or(Shape{});
          for (int64_t& size : shape) size = std::clamp<int64_t>(size, 1, 4);
          inputs[input.name] = random_tensor(input.dtype, shape, trial, 0, 4);
        }
        graph.run(inputs, {.max_bytes = 1 << 20, .max_iterations = 20});
        ++ran;
      } catch (const Error&) {
        ++failed;
      }
    }
  }
  BOOST_TEST(ran > 50);
  BOOST_TEST(failed > 50);
}

BOOST_AUTO_TEST_CASE(training_losses_are_not_among_a_graphs_own_outputs) {
  const Graph graph = Graph::load(recorded("files", "trained"));
  BOOST_TEST(graph.outputs() == std::vector<std::string>{"probabilities"});
  BOOST_TEST(graph.inputs().size() == 1);
}

BOOST_AUTO_TEST_CASE(nor_are_a_handwritten_loss_and_an_importers_leftovers) {
  const NamedTensors arrays = load_arrays(data_path("graphs/api.npz"));
  for (const std::string name : {"model.example_manualloss_b5", "onnx.Resize_linear"}) {
    NamedTensors inputs;
    std::vector<std::string> wanted;
    for (const auto& [member, array] : arrays) {
      if (member.starts_with(name + "/in/")) inputs[member.substr(name.size() + 4)] = array;
      if (member.starts_with(name + "/out/")) wanted.push_back(member.substr(name.size() + 5));
    }
    std::vector<std::string> given;
    for (const auto& [label, result] : Graph::load(recorded("api", name)).run(inputs))
      given.push_back(label);
    BOOST_TEST(given == wanted);
  }
}

BOOST_AUTO_TEST_CASE(a_mask_or_an_activation_is_part_of_the_prediction) {
  for (const bool by_hand : {false, true}) {
    Sketch sketch;
    const auto weights = sketch.constant(Tensor::of<float>({1, 2}, {1, 2}));
    sketch.add({"matmul", {sketch.input("x"), weights}}, "logits");
    sketch.add({"softmax", {sketch.add({"multiply", {"logits", sketch.input("mask")}})}},
               "softmax");
    const auto label = sketch.input(by_hand ? "label" : "answer");
    if (by_hand) {
      sketch.add({"multiply", {sketch.add({"transform_strict/log", {"softmax"}}, "log"), label}},
                 "terms");
      sketch.add({"reduce_sum", {"terms"}}, "loss");
    } else {
      sketch.add({"log_loss", {"softmax", weights, label}, {.iargs = {1}}}, "loss");
    }
    const detail::Model model = sketch.model();
    BOOST_TEST(detail::samediff::guess_outputs(model, {{model.by_name.at("loss")}, {}}) ==
               std::vector{model.by_name.at("softmax")});
  }
}

BOOST_AUTO_TEST_CASE(a_loops_own_outputs_are_its_exits) {
  BOOST_TEST(Graph::load(recorded("flow", "while_once")).outputs() ==
             (std::vector<std::string>{"y.0", "y.1", "y.2"}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
