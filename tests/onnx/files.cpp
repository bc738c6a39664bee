// Models on disk: external data, memory while loading, and the commands.
#include <sys/stat.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <opdock/io.hpp>

#include "sketch.hpp"

namespace opdock::test {
namespace {

namespace fs = std::filesystem;

/// Four bytes of something else, and then the floats 1 and -2.
constexpr std::string_view data{"junk\0\0\x80\x3F\0\0\0\xC0", 12};

Proto negating(const std::string& location, int64_t offset = 4) {
  return model(initialiser(external_tensor("w", {2}, location, offset)) +
               node("Neg", {"w"}, {"y"}) + outputs({"y"}));
}

Verdict negates(const Graph& graph) {
  return identical(graph.run({}).at("y"), Tensor::of<float>({-1, 2}));
}

struct Folder {
  Folder() { fs::create_directories(home / "parts"); }

  fs::path save(const Proto& bytes) const {
    write_file(home / "model.onnx", bytes);
    return home / "model.onnx";
  }

  Verdict refuses(const Proto& bytes, std::string_view part) const {
    return throws([&] { Graph::load(save(bytes)); }, part);
  }

  TempDir top;
  fs::path home = top / "model";
};

/// The most memory that the process has held, in bytes.
int64_t peak_memory() {
  const std::string status = read_file("/proc/self/status");
  return 1024 * std::stoll(status.substr(status.find("VmHWM:") + 6));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(files, Folder)

BOOST_AUTO_TEST_CASE(a_loaded_graph_needs_its_files_no_more) {
  write_file(home / "parts/w.bin", data);
  const Graph graph = Graph::load(save(negating("./parts/w.bin")));
  fs::resize_file(home / "parts/w.bin", 0);
  fs::resize_file(home / "model.onnx", 0);
  BOOST_TEST(negates(graph));
  BOOST_TEST(graph.describe().data_files == std::vector<fs::path>{"parts/w.bin"});
}

BOOST_AUTO_TEST_CASE(data_may_lie_past_2_gib) {
  constexpr int64_t far = int64_t{5} << 30;
  std::ofstream(home / "w.bin", std::ios::binary).seekp(far) << data;
  BOOST_TEST(negates(Graph::load(save(negating("w.bin", far + 4)))));
}

BOOST_AUTO_TEST_CASE(both_files_may_be_links_into_one_folder) {
  fs::create_directory(top / "blobs");
  write_file(top / "blobs/1", negating("w.bin"));
  write_file(top / "blobs/2", data);
  fs::create_symlink("../blobs/1", home / "model.onnx");
  fs::create_symlink("../blobs/2", home / "w.bin");
  BOOST_TEST(negates(Graph::load(home / "model.onnx")));
}

BOOST_AUTO_TEST_CASE(data_must_stay_in_the_folder) {
  write_file(top / "secret", data);
  for (const std::string& location :
       Words{"../secret", "parts/../../secret", top / "secret", "", {"a\0b", 3}})
    BOOST_TEST(refuses(negating(location), "must be a relative path within the model's folder"));
  fs::create_symlink("../secret", home / "link");
  fs::create_directory_symlink("..", home / "up");
  for (const char* location : {"link", "up/secret"})
    BOOST_TEST(refuses(negating(location), "outside the model's folder"));
  BOOST_TEST(refused(negating("secret"), "must be loaded by its path"));
}

BOOST_AUTO_TEST_CASE(faults_of_the_data_are_named) {
  write_file(home / "w.bin", data);
  write_file(home / "pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n");
  BOOST_REQUIRE(mkfifo((home / "pipe").c_str(), 0600) == 0);
  BOOST_TEST(refuses(negating("absent"), "'absent': No such file"));
  BOOST_TEST(refuses(negating("w.bin", 5), "it has 12 bytes, but 8 are needed from offset 5"));
  BOOST_TEST(refuses(negating("w.bin", -1), "no number of bytes"));
  BOOST_TEST(refuses(negating("pointer"), "Git LFS pointer"));
  for (const char* location : {"pipe", "parts"})
    BOOST_TEST(refuses(negating(location), "not a regular file"));
  write_file(home / "many", std::string(1000, '\0'));
  Proto overlapping;
  for (int k = 0; k < 20; ++k)
    overlapping += initialiser(external_tensor(std::to_string(k), {200}, "many", k));
  BOOST_TEST(refuses(model(overlapping), "far more data than the file holds"));
}

BOOST_AUTO_TEST_CASE(weights_are_never_held_twice) {
  constexpr int64_t bytes = 64 << 20;
  const Tensor weights = random_tensor(DType::float32, {1024}, 1).broadcast({bytes / 4096, 1024});
  const fs::path path = save(model(initialiser(raw_tensor("y", weights.clone())) + outputs({"y"})));
  default_registry();
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const int64_t before = peak_memory();
  const Graph graph = Graph::load(path);
  if (!sanitized) BOOST_TEST(peak_memory() - before < bytes + (bytes / 4));
  BOOST_TEST(identical(graph.run({}).at("y"), weights));
}

BOOST_AUTO_TEST_CASE(inspect_shows_metadata_and_the_names_of_sizes) {
  const std::string path =
      save(model(input("x", 1, {"batch", "3"}) + node("Relu", {"x"}, {"y"}) + outputs({"y"})) +
           field(2, "maker") + field(14, field(1, "note") + field(2, "a\"\nb")));
  const std::string text = run_opdock({"inspect", path}).out;
  for (const char* part : {"float32[batch, 3]", "producer_name  maker", "a\"\\nb", "onnx.Relu"})
    BOOST_TEST(contains(text, part));
  const auto json = nlohmann::json::parse(run_opdock({"inspect", "--json", path}).out);
  BOOST_TEST(json["metadata"]["note"] == "a\"\nb");
  BOOST_TEST(json["inputs"][0]["size_names"][0] == "batch");
  BOOST_TEST(json["plugins"].dump() == R"(["onnx_math"])");
}

BOOST_AUTO_TEST_CASE(a_bundle_takes_the_data_along_and_keeps_it_from_the_code) {
  fs::create_directories(home / "lib/opdock");
  for (const auto& [location, place] :
       {std::pair{"parts/w.bin", "model.onnx"}, {"lib/opdock/libw.so", "model/model.onnx"}}) {
    write_file(home / location, data);
    BOOST_TEST(run_opdock({"bundle", save(negating(location)), top / "made"}).status == 0);
    fs::remove(home / location);
    fs::rename(top / "made", top / "moved");
    BOOST_TEST(!fs::exists(top / "moved/lib/opdock/libw.so"));
    BOOST_TEST(contains(run_program({top / "moved/bin/opdock", "run", top / "moved" / place}).out,
                        "[-1.  2.]"));
    fs::remove_all(top / "moved");
  }
}

BOOST_AUTO_TEST_CASE(the_digits_model_agrees_with_the_graph_that_nd4j_saved) {
  const fs::path digits = data_path("../../examples/digits");
  const NamedTensors inputs{{"images", load_array(digits / "images.npy")}};
  BOOST_TEST(close(Graph::load(digits / "model.onnx").run(inputs).at("probabilities"),
                   Graph::load(digits / "graph.fb").run(inputs).at("probabilities"), 1e-4, 1e-6));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
