// The commands that take a graph, and the limits on files.
#include <nlohmann/json.hpp>
#include <sstream>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
using namespace std::string_literals;
using nlohmann::json;
namespace fs = std::filesystem;

namespace {

/// digits.fb with its images, and sums.fb, which gives total = a + b and product = a * b.
struct WithModels : InFolder {
  WithModels() {
    fs::copy(digits("graph.fb"), "digits.fb");
    save_array("images.npy", load_array(digits("images.npy")).slice(0, 0, 3));
    GraphFile graph;
    const int a = graph.placeholder("a", {-1});
    const int b = graph.placeholder("b", {2});
    graph.node("total", "add", {a, b});
    graph.node("product", "multiply", {a, b});
    graph.save("sums.fb");
    save_array("a.npy", Tensor::of<float>({1, 2}));
    save_array("b.npy", Tensor::of<float>({10, 20}));
  }
};

/// A graph whose output "y" needs two ops that no standard plugin has, and whose "z" needs neither.
void save_incomplete(const fs::path& path) {
  GraphFile graph;
  const int x = graph.placeholder("x", {2});
  const int first = graph.node("first", "adder", {x});
  graph.node("y", "warp", {graph.node("second", "adder", {first})});
  graph.node("z", "add", {x, x});
  graph.save(path);
}

json inspected(const std::string& rest) {
  return json::parse(output_of("opdock inspect --json " + rest));
}

Words warned_nodes(const GraphFile& graph) {
  graph.save("imported.fb");
  const json report = inspected("imported.fb");
  Words nodes;
  for (const json& warning : report["warnings"]) nodes.push_back(warning["node"]);
  return nodes;
}

const char* const unruly_name = "../a\"b\\ <größe>&amp;\n\x1b[2J=\xFF";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(run, WithModels)

const char* const sums = "opdock run sums.fb -i a=a.npy -i b=b.npy";

BOOST_AUTO_TEST_CASE(a_timeout_ends_the_run_and_saves_nothing) {
  BOOST_TEST(fails(sums + " --timeout 0 --save out.npz"s, "timed out"));
  BOOST_TEST(!fs::exists("out.npz"));
  BOOST_TEST(output_of(sums + " --timeout 1e30"s) == output_of(sums));
  BOOST_TEST(fails(sums + " --timeout -1"s, "0 or more", 2));
}

BOOST_AUTO_TEST_CASE(the_model_an_input_or_the_results_may_go_through_a_pipe) {
  output_of("cat sums.fb | opdock run - -i a=a.npy -i b=b.npy --save - | " + std::string(sums) +
            " --expect -");
  BOOST_TEST(output_of("cat b.npy | opdock run sums.fb -i a=a.npy -i b=-") == output_of(sums));
  BOOST_TEST(fails(sums + " --save - --profile"s, "standard output", 2));
}

BOOST_AUTO_TEST_CASE(prints_or_saves_the_chosen_outputs) {
  const std::string both = "total: float32[2]\n[11. 22.]\nproduct: float32[2]\n[10. 40.]\n";
  BOOST_TEST(output_of(sums) == both);
  BOOST_TEST(output_of(sums + " --no-fuse"s) == both);
  BOOST_TEST(output_of(sums + " -o product"s) == "product: float32[2]\n[10. 40.]\n");
  save_arrays("in.npz", {{"a", Tensor::of<int64_t>({3, 4})}, {"b", load_array("b.npy")}});
  BOOST_TEST(output_of("opdock run sums.fb -i in.npz --save out.npz").empty());
  const NamedTensors saved = load_arrays("out.npz");
  BOOST_TEST(saved.size() == 2);
  BOOST_TEST(identical(saved.at("product"), Tensor::of<float>({30, 80})));
}

BOOST_AUTO_TEST_CASE(expect_shows_the_worst_element) {
  save_array("want.npy", Tensor::of<float>({11.25, 23}));
  const std::string line = sums + " --expect total=want.npy"s;
  BOOST_TEST(fails(line, "2 of 2 elements differ; the worst, at [1], is 22.0 instead of 23.0"));
  BOOST_TEST(fails(line + " --atol 0.5", "1 of 2"));
  BOOST_TEST(shell(line + " --rtol 0.05").status == 0);
  BOOST_TEST(fails(sums + " --expect total=images.npy"s, "expected float32[3, 1, 8, 8]"));
}

BOOST_AUTO_TEST_CASE(times_and_profiles) {
  const Finished finished = shell("opdock run digits.fb -i images.npy --time --profile");
  BOOST_TEST(finished.err.starts_with("best_seconds="));
  BOOST_TEST(contains(finished.out, "probabilities: float32[3, 10]"));
  BOOST_TEST(contains(finished.out, "conv2d"));
}

BOOST_AUTO_TEST_CASE(bad_input_is_named) {
  save_incomplete("incomplete.fb");
  write_file("cut.fb", read_file("digits.fb").substr(0, 5000));
  const std::pair<std::string, const char*> cases[] = {
      {"absent.fb", "No such file"},
      {"a.npy", "not a SameDiff graph"},
      {"cut.fb", "cut short"},
      {"sums.fb -i a=a.npy", "no value was given for 'b'"},
      {"digits.fb -i image=images.npy", "'images'"},
      {"digits.fb -i images.npy -o probability", "probabilities"},
      {"digits.fb -i images.npy --max-memory 1", "limit"},
      {"sums.fb -i a=images.npy -i b=b.npy -o total", "node 'total'"},
      {"incomplete.fb -i a.npy", "adder"},
      {"incomplete.fb -i a.npy", "warp"}};
  for (const auto& [line, part] : cases) BOOST_TEST(fails("opdock run " + line, part));
  BOOST_TEST(fails("opdock run sums.fb -i a.npy", "the names are: a, b", 2));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(inspect, WithModels)

BOOST_AUTO_TEST_CASE(tells_what_to_feed_and_what_is_needed) {
  const json report = inspected("sums.fb");
  BOOST_TEST(report["runnable"] == true);
  BOOST_TEST(report["inputs"][0] ==
             json::parse(R"({"name":"a","dtype":"float32","shape":[-1],"has_default":false})"));
  BOOST_TEST(report["outputs"][1]["name"] == "product");
  BOOST_TEST(report["ops"][0] == json::parse(R"({"name":"add","plugin":"arithmetic","nodes":1})"));
  BOOST_TEST(report["plugins"] == json::array({"arithmetic"}));

  const std::string text = output_of("opdock inspect digits.fb");
  for (const char* part : {"images  float32[?, 1, 8, 8]", "probabilities", "conv2d", "available"})
    BOOST_TEST(contains(text, part));
  BOOST_TEST(inspected("digits.fb")["warnings"].empty());
  BOOST_TEST(fails("opdock inspect a.npy", "not a SameDiff graph"));
  BOOST_TEST(fails("opdock inspect sums.fb -o totl", "'total', 'product'); did you mean total"));
}

BOOST_AUTO_TEST_CASE(lists_every_missing_op_with_its_nodes) {
  save_incomplete("model.fb");
  const json report = inspected("model.fb");
  BOOST_TEST(report["runnable"] == false);
  BOOST_TEST_REQUIRE(report["missing"].size() == 2);
  BOOST_TEST(report["missing"][0]["nodes"] == json::array({"first", "second"}));
  BOOST_TEST(report["missing"][1]["op"] == "warp");
  BOOST_TEST(
      contains(output_of("opdock inspect model.fb"), "Missing:\n  adder at first, second\n"));

  const json partly = inspected("model.fb -o second --plugin '" + library("named_adder") + "'");
  BOOST_TEST(partly["runnable"] == true);
  BOOST_TEST(partly["plugins"] == json::array({"adding"}));
  BOOST_TEST(partly["missing"][0]["needed"] == false);
}

BOOST_AUTO_TEST_CASE(warns_of_a_matmul_that_an_importer_spoilt) {
  GraphFile graph;
  const int x = graph.placeholder("x", {-1, 3});
  const int w = graph.constant("w", Tensor::zeros(DType::float32, {3, 2}));
  const int bias = graph.constant("bias", Tensor::zeros(DType::float32, {2}));
  graph.node("biased", "add", {graph.node("sound", "matmul", {x, w}, {.params = {1, 0}}), bias});
  graph.node("zeros", "mmul", {x, w}, {.params = {0, 0}});
  graph.node("gemm", "matmul", {x, w, bias}, {.params = {1, 1}});
  BOOST_TEST(warned_nodes(graph) == (Words{"zeros", "gemm"}));
  BOOST_TEST(contains(output_of("opdock inspect imported.fb"), "ignores its third input, 'bias'"));
  BOOST_TEST(inspected("imported.fb -o biased")["warnings"].empty());
}

BOOST_AUTO_TEST_CASE(warns_of_an_imported_softmax_only_above_rank_2) {
  GraphFile graph;
  const int matrix = graph.placeholder("x", {-1, 3});
  const int cube = graph.node("cube", "expand_dims", {matrix}, {.iargs = {0}});
  graph.node("flat/Softmax", "softmax", {matrix}, {.iargs = {1}});
  graph.node("attention/Softmax", "softmax", {cube}, {.iargs = {1}});
  graph.node("last/Softmax", "softmax", {cube}, {.iargs = {-1}});
  graph.node("softmax_1", "softmax", {cube}, {.iargs = {1}});
  BOOST_TEST(warned_nodes(graph) == Words{"attention/Softmax"});
}

BOOST_AUTO_TEST_CASE(warns_of_the_random_draws_that_an_output_needs) {
  GraphFile graph;
  const int x = graph.placeholder("x", {-1, 3});
  graph.node("y", "add", {x, graph.node("shuffled", "random_shuffle", {x})});
  BOOST_TEST(warned_nodes(graph) == Words{"shuffled"});
  graph.save("model.fb");
  BOOST_TEST(contains(shell("opdock bundle model.fb made").err, "draws random numbers"));
}

BOOST_AUTO_TEST_CASE(a_graph_that_an_op_would_refuse_is_not_runnable) {
  GraphFile graph;
  const int x = graph.placeholder("x", {-1, 8, 8, 3});
  const int size = graph.constant("size", Tensor::of<float>({4, 4}));
  graph.node("y", "image_resize", {graph.node("z", "softmax", {x}), size}, {.iargs = {9}});
  graph.save("model.fb");
  const json report = json::parse(shell("opdock inspect model.fb --json").out);
  BOOST_TEST(report["runnable"] == false);
  BOOST_TEST(report["missing"][0]["refused"] == true);
  BOOST_TEST(contains(shell("opdock inspect model.fb").out, "the method must be from 0 to 7"));
  BOOST_TEST(fails("opdock bundle model.fb made", "the method must be from 0 to 7"));
  BOOST_TEST(!fs::exists("made"));
  output_of("opdock bundle model.fb made --force");
  BOOST_TEST(fs::exists("made/bin/opdock"));
}

BOOST_AUTO_TEST_CASE(a_size_that_the_file_leaves_open_is_no_reason_to_refuse) {
  GraphFile graph;
  graph.node("y", "reshape", {graph.placeholder("x", {-1})}, {.iargs = {7, 11}});
  graph.save("model.fb");
  BOOST_TEST(json::parse(output_of("opdock inspect model.fb --json"))["runnable"] == true);
}

BOOST_AUTO_TEST_CASE(draws_nodes_constants_and_links) {
  GraphFile graph;
  const int x = graph.placeholder("x", {-1, 2});
  graph.node("y", "add", {x, graph.constant("c", Tensor::of<float>({1, 2}))});
  graph.save("model.fb");
  BOOST_TEST(output_of("opdock inspect model.fb --dot") == R"(digraph model {
  node [shape=box];
  source0 [label="x\nfloat32[?, 2]", shape=ellipse];
  source0 -> node0;
  node0 [label="add\ny\nc: float32[2]"];
  output2 [label="y\nfloat32", shape=ellipse];
  node0 -> output2;
}
)");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_CASE(a_name_from_a_file_stays_text, WithModels) {
  GraphFile graph;
  const int x = graph.placeholder("x=y", {2});
  graph.node(unruly_name, "add", {x, x});
  graph.save("model.fb");
  const std::string shown = R"(../a"b\ <größe>&amp;\n\x1b[2J=\xff)";
  BOOST_TEST(inspected("model.fb")["outputs"][0]["name"] ==
             "../a\"b\\ <größe>&amp;\n\x1b[2J=\uFFFD");
  BOOST_TEST(contains(output_of("opdock inspect model.fb"), shown));
  BOOST_TEST(contains(output_of("opdock inspect model.fb --dot"),
                      R"([label="add\n../a\"b\\ <größe>&amp;amp;\\n\\x1b[2J=\\xff"];)"));
  BOOST_TEST(contains(output_of("opdock run model.fb -i x=y=a.npy"), shown));
  BOOST_TEST(fails("opdock run model.fb -i a.npy -o absent", "\\x1b[2J"));
  output_of("opdock run model.fb -i a.npy --save out.npz");
  BOOST_TEST(identical(load_arrays("out.npz").at(unruly_name), Tensor::of<float>({2, 4})));
}

BOOST_FIXTURE_TEST_SUITE(bundle, WithModels)

BOOST_AUTO_TEST_CASE(runs_after_a_move_with_only_the_runtimes) {
  output_of("opdock run digits.fb -i images.npy --save want.npz");
  output_of("opdock bundle digits.fb made && mv made 'moved bundle'");
  output_of(
      "'moved bundle/bin/opdock' run 'moved bundle/digits.fb' -i images.npy --expect want.npz");
  BOOST_TEST(!fs::exists("moved bundle/lib/opdock/libreduce3.so"));
  std::istringstream libraries(output_of(
      "mv 'moved bundle' m && ldd m/bin/opdock m/lib/opdock/* | grep '=>' | cut -d' ' -f3"));
  const Words runtimes{"libc", "libm", "libmvec", "libdl", "libpthread", "libstdc++", "libgcc_s"};
  for (std::string path; libraries >> path;) {
    const std::string file = fs::path(path).filename();
    BOOST_TEST((path.starts_with((folder / "m/").native()) ||
                std::ranges::count(runtimes, file.substr(0, file.find('.'))) > 0),
               "it needs " << path);
  }
#if __has_include(<minizip/mz.h>)
  output_of("rm -f m/lib/lib{bz2,crypto,iconv,lzma,ssl,zstd}.so*");  // minizip-ng brings these.
#endif
  if (!sanitized) BOOST_TEST(std::stoll(output_of("du -sb m")) <= 5'000'000);
}

BOOST_AUTO_TEST_CASE(holds_only_the_plugins_needed_or_asked_for) {
  fs::create_directory("empty");
  output_of("opdock bundle sums.fb empty/");
  BOOST_TEST(listing("empty") == (Words{"bin", "lib", "sums.fb"}));
  BOOST_TEST(listing("empty/lib/opdock") == Words{"libarithmetic.so"});
  output_of("empty/bin/opdock bundle sums.fb from/a/bundle");
  BOOST_TEST(listing("from/a/bundle/lib") == listing("empty/lib"));
  output_of("opdock bundle sums.fb more --with shape");
  BOOST_TEST(listing("more/lib/opdock") == (Words{"libarithmetic.so", "libshape.so"}));
}

BOOST_AUTO_TEST_CASE(carries_a_downstream_plugin_and_its_libraries) {
  save_incomplete("model.fb");
  output_of("opdock bundle model.fb made -o second --plugin '" + library("named_adder") + "'");
  BOOST_TEST(fs::exists("made/lib/libhelper.so"));
  BOOST_TEST(
      output_of("mv made moved && moved/bin/opdock run moved/model.fb -i x=a.npy -o second") ==
      "second: float32[2]\n[7. 8.]\n");
}

BOOST_AUTO_TEST_CASE(carries_a_plugin_that_was_given_but_is_not_used) {
  output_of("opdock bundle sums.fb made --plugin '" + library("named_adder") + "'");
  BOOST_TEST(output_of("made/bin/opdock exec adder a.npy") == "[4. 5.]\n");
}

BOOST_AUTO_TEST_CASE(prints_a_command_that_a_shell_can_run) {
  GraphFile graph;
  const int x = graph.placeholder("it's $(touch run) x", {2});
  graph.node(unruly_name, "add", {x, x});
  graph.save("my model.fb");
  write_file("name", unruly_name);
  fs::copy("a.npy", "FILE");
  const std::string printed =
      output_of(R"sh(opdock bundle -o "$(<name)" -- 'my model.fb' '-a=b; c')sh");
  const std::string_view lead = "To run it: ";
  BOOST_TEST(contains(output_of(printed.substr(printed.find(lead) + lead.size())), "[2. 4.]"));
  BOOST_TEST(!fs::exists("run"));
}

BOOST_AUTO_TEST_CASE(carries_an_override_and_the_op_beneath) {
  GraphFile graph;
  graph.node("y", "permute", {graph.placeholder("x", {2})}, {.iargs = {0}});
  graph.save("model.fb");
  output_of("opdock bundle model.fb made --plugin '" + library("faulty") + "'");
  const json op = json::parse(output_of("made/bin/opdock ops custom/permute --json"))[0];
  BOOST_TEST(op["plugin"] == "faulty");
  BOOST_TEST(op["overrides"] == json::array({"shape"}));
}

BOOST_AUTO_TEST_CASE(carries_the_plugins_of_the_ops_that_an_op_uses) {
  GraphFile graph;
  const int two = graph.constant("two", Tensor::of<float>({2}, {1, 1}));
  graph.node("y", "acme.lora", {two, two, two, two}, {.params = {0.25}});
  graph.save("model.fb");
  const std::string plugin = " --plugin '" + library("layers") + "'";
  BOOST_TEST(contains(output_of("opdock inspect model.fb" + plugin), "layers  uses matmul"));
  output_of("opdock bundle model.fb made" + plugin);
  BOOST_TEST(listing("made/lib/opdock") == (Words{"liblinalg.so", "plugin001_liblayers.so"}));
  BOOST_TEST(contains(output_of("made/bin/opdock run made/model.fb"), "[[6.]]"));
}

BOOST_AUTO_TEST_CASE(holds_the_plugins_that_are_asked_for_too) {
  output_of("opdock bundle sums.fb made --with random");
  BOOST_TEST(listing("made/lib/opdock") == (Words{"libarithmetic.so", "librandom.so"}));
}

BOOST_AUTO_TEST_CASE(is_written_whole_or_not_at_all) {
  save_incomplete("model.fb");
  output_of("mkdir taken && touch taken/mine");
  const Words before = listing();
  BOOST_TEST(fails("opdock bundle model.fb made", "warp at y"));
  BOOST_TEST(fails("opdock bundle sums.fb made --with absent", "no plugin named 'absent'"));
  BOOST_TEST(fails("opdock bundle sums.fb taken", "not an empty folder"));
  BOOST_TEST(fails("opdock bundle sums.fb a.npy", "not an empty folder"));
  BOOST_TEST(fails("ulimit -f 100; opdock bundle sums.fb made", "File too large"));
  BOOST_TEST(listing() == before);
  BOOST_TEST(listing("taken") == Words{"mine"});
  for (int milliseconds = 10; milliseconds < 30; milliseconds += 2) {
    shell("timeout -s INT 0.0" + std::to_string(milliseconds) + " opdock bundle sums.fb made");
    if (fs::exists("made")) output_of("made/bin/opdock run sums.fb -i a=a.npy -i b=b.npy");
    fs::remove_all("made");
    BOOST_TEST(listing() == before);
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(limits, WithModels)

/// Runs the command in 256 MiB of address space, unless a sanitizer needs far more.
static Verdict refuses(const std::string& rest, std::string_view part) {
  return fails((sanitized ? ""s : "ulimit -v 262144; "s) + "opdock --threads 1 " + rest, part);
}

static void write_npy(const std::string& shape, size_t padding = 0) {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + ")}" +
                             std::string(padding, ' ');
  std::string bytes = "\x93NUMPY\2\0"s;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(header.size() >> shift);
  write_file("x.npy", bytes + header + std::string(4, '\0'));
}

BOOST_AUTO_TEST_CASE(rank_32) {
  std::string ones;
  for (int axis = 0; axis < 32; ++axis) ones += "1,";
  write_npy(ones);
  BOOST_TEST(output_of("opdock exec reduce_same/sum x.npy") == "0.0\n");
  BOOST_TEST(refuses("exec expand_dims x.npy --iargs 0", "32"));
  BOOST_TEST(refuses("exec random/uniform --shape " + ones + "1", "32"));
  write_npy(ones + "1");
  BOOST_TEST(refuses("exec tanh x.npy", "rank 33, but the limit is 32"));
}

BOOST_AUTO_TEST_CASE(a_header_of_1_mib) {
  write_npy("1,", (1 << 20) - 100);
  BOOST_TEST(output_of("opdock exec tanh x.npy") == "[0.]\n");
  write_npy("1,", 1 << 20);
  BOOST_TEST(refuses("exec tanh x.npy", "the limit is 1 MiB"));
}

BOOST_AUTO_TEST_CASE(nodes_without_op_names_are_too_old) {
  GraphFile graph;
  graph.node("y", "?", {graph.placeholder("x", {2})});
  graph.save("old.fb");
  BOOST_TEST(refuses("inspect old.fb", "too old"));
}

BOOST_AUTO_TEST_CASE(a_graph_of_2_gib) {
  fs::resize_file("digits.fb", (uintmax_t{2} << 30) + 1);
  for (const char* line : {"run digits.fb", "inspect digits.fb", "bundle digits.fb made"})
    BOOST_TEST(refuses(line, "the limit of 2 GiB"));
}

BOOST_AUTO_TEST_CASE(loops_64_deep) {
  const auto save_nested = [](int depth) {
    GraphFile graph;
    int value = graph.placeholder("x", {2});
    for (int level = 0; level < depth; ++level)
      value = graph.node("in" + std::to_string(level), "enter", {value}, {.iargs = {level}});
    for (int level = 0; level < depth; ++level)
      value = graph.node("out" + std::to_string(level), "exit", {value});
    graph.save("model.fb");
  };
  save_nested(64);
  BOOST_TEST(contains(output_of("opdock run model.fb -i a.npy"), "[1. 2.]"));
  save_nested(65);
  BOOST_TEST(refuses("run model.fb -i a.npy", "64"));
}

BOOST_AUTO_TEST_CASE(a_declared_size_is_checked_before_it_is_allocated) {
  write_npy("1000000, 1000");
  BOOST_TEST(refuses("exec tanh x.npy", "4000000000 bytes"));
  write_npy("4611686018427387904, 4");
  BOOST_TEST(refuses("exec tanh x.npy", "too large"));
}

BOOST_AUTO_TEST_CASE(a_stack_of_128_kib) {
  save_array("m.npy", random_tensor(DType::float64, {200, 200}, 1));
  output_of("opdock exec matmul m.npy m.npy --iargs 1,0 --save square.npy");
  const std::string start =
      (sanitized ? ""s : "ulimit -s 128; "s) + "opdock --threads 1 exec --save out.npz ";
  for (const char* call :
       {"svd m.npy --iargs 1,1", "svd m.npy --iargs 0,0", "qr m.npy", "lu m.npy", "eig m.npy",
        "matrix_inverse m.npy", "solve m.npy m.npy", "lstsq m.npy m.npy", "cholesky square.npy",
        "sqrtm square.npy", "matmul m.npy m.npy"})
    output_of(start + call);
}

BOOST_AUTO_TEST_CASE(memory_that_cannot_be_had_is_an_error) {
  GraphFile graph;
  graph.node("y", "tile", {graph.placeholder("x", {2})}, {.iargs = {1'000'000'000}});
  graph.save("model.fb");
  BOOST_TEST(refuses("run model.fb -i a.npy --max-memory 100M", "104857600"));
  if (sanitized) return;
  BOOST_TEST(refuses("run model.fb -i a.npy", "memory"));
  BOOST_TEST(refuses("exec random/uniform --shape 1000000000", "memory"));
}

BOOST_AUTO_TEST_SUITE_END()
