// Usage, and the commands that need no graph.
#include <cmath>
#include <nlohmann/json.hpp>
#include <opdock/registry.hpp>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
using nlohmann::json;

namespace {

struct WithArrays : InFolder {
  WithArrays() {
    save_array("x.npy", Tensor::of<float>({1, 2, 3, 4, 5, 6}, {2, 3}));
    save_array("ints.npy", Tensor::of<int32_t>({4, 0, -2}));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(usage, WithArrays)

BOOST_AUTO_TEST_CASE(each_command_has_help_with_examples) {
  for (const std::string command :
       {"exec", "run", "inspect", "ops", "plugins", "weights", "check", "bundle"}) {
    BOOST_TEST(contains(output_of("opdock --help"), "\n  " + command + " "));
    BOOST_TEST(
        contains(output_of("opdock " + command + " --help"), "Examples:\n  opdock " + command));
  }
  BOOST_TEST(output_of("opdock --version").starts_with("opdock 1."));
}

BOOST_AUTO_TEST_CASE(a_wrong_line_gives_status_2) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "a subcommand is needed"},
      {"frobnicate", "frobnicate"},
      {"exec", "OP is required"},
      {"exec tanh x.npy --frobnicate", "--frobnicate"},
      {"exec tanh x.npy --axes 1,x", "'x' is not an integer"},
      {"exec tanh x.npy --iargs 9223372036854775808", "fits 64 bits"},
      {"exec tanh x.npy --dtype float33", "float33"},
      {"exec tanh x.npy --bargs maybe", "true or false"},
      {"exec tanh x.npy --threads 0", "from 1 to 1024"},
      {"exec tanh x.npy --save ''", "must not be empty"},
      {"run model.fb --rtol -1", "0 or more"},
      {"inspect model.fb --json --dot", "excludes"},
      {"bundle model.fb", "DIR is required"},
      {"weights x.npy y.npy --from yxio --to OIYX", "yxio"},
      {"weights x.npy y.npy --from YXIO", "--to is required"}};
  for (const auto& [line, part] : cases) BOOST_TEST(fails("opdock " + line, part, 2));
}

BOOST_AUTO_TEST_CASE(no_library_comes_from_the_working_directory) {
  const std::string version = output_of("opdock --version");
  write_file("libminizip.so.1", "not a library");
  BOOST_TEST(output_of("opdock --version") == version);
}

BOOST_AUTO_TEST_CASE(a_wrong_setting_in_the_environment_is_named) {
  BOOST_TEST(fails("OPDOCK_ISA=sse9 opdock exec tanh x.npy", "OPDOCK_ISA"));
  BOOST_TEST(fails("OPDOCK_THREADS=many opdock exec tanh x.npy", "OPDOCK_THREADS"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(exec, WithArrays)

BOOST_AUTO_TEST_CASE(attributes_are_read_as_their_op_declares_them) {
  BOOST_TEST(output_of("opdock exec matmul x.npy x.npy --attr transpose_b=true --attr alpha=2") ==
             "[[ 28.  64.]\n [ 64. 154.]]\n");
  BOOST_TEST(output_of("opdock exec reshape ints.npy --attr sizes=1,-1") == "[[ 4  0 -2]]\n");
  BOOST_TEST(output_of("opdock exec unique ints.npy --outputs 1") == "[ 4  0 -2]\n");
  BOOST_TEST(fails("opdock exec softmax x.npy --attr dim=1", "its attributes are axis: int = -1"));
  BOOST_TEST(fails("opdock exec softmax x.npy --attr axis=0.5", "must be of type int"));
  BOOST_TEST(fails("opdock exec softmax x.npy --attr axis", "NAME=VALUE", 2));
  BOOST_TEST(fails("opdock exec softmax x.npy --attr axis=0 --attr axis=1", "given twice", 2));
  BOOST_TEST(fails("opdock exec add x.npy --absent 0", "input 0 is left out"));

  BOOST_TEST(contains(output_of("opdock ops softmax"), "attribute:  axis: int = -1"));
  const json dense = json::parse(output_of("opdock ops xw_plus_b --json"))[0];
  BOOST_TEST(dense["uses"] == json::array({"matmul"}));
  BOOST_TEST(dense["attributes"][1] ==
             json::parse(R"({"name":"transpose_w","type":"int","required":false,"default":0})"));
}

BOOST_AUTO_TEST_CASE(each_spelling_finds_the_op) {
  save_array("one.npy", Tensor::scalar(1.0));
  for (const std::string op : {"transform_strict/29", "transform_strict/tanh", "tanh"}) {
    output_of("opdock exec " + op + " one.npy --save y.npy");
    BOOST_TEST(close(load_array("y.npy"), Tensor::scalar(std::tanh(1.0)), 1e-15));
  }
}

BOOST_AUTO_TEST_CASE(each_flag_reaches_the_op) {
  const std::pair<std::string, const char*> cases[] = {
      {"scalar/add ints.npy --scalar -3", "[ 1 -3 -5]\n"},
      {"reduce_same/sum x.npy", "21.0\n"},
      {"reduce_same/sum --axes -1 x.npy", "[ 6. 15.]\n"},
      {"reduce_same/sum x.npy --axes -1,0 --keep-dims", "[[21.]]\n"},
      {"permute x.npy --iargs 1,0", "[[1. 4.]\n [2. 5.]\n [3. 6.]]\n"},
      {"clipbyvalue x.npy --params 2,4.5", "[[2.  2.  3. ]\n [4.  4.5 4.5]]\n"},
      {"cast ints.npy --dargs bool", "[ True False  True]\n"},
      {"reduce3/manhattan_distance x.npy x.npy --axes 1 --all-distances", "[[0. 9.]\n [9. 0.]]\n"},
      {"random/uniform --shape 2 --params 3,3 --dtype float64", "[3. 3.]\n"}};
  for (const auto& [line, printed] : cases) BOOST_TEST(output_of("opdock exec " + line) == printed);
}

BOOST_AUTO_TEST_CASE(only_a_seed_makes_draws_repeat) {
  const std::string line = "opdock exec random/uniform --shape 8";
  BOOST_TEST(output_of(line + " --seed 7") == output_of(line + " --seed 7 --threads 1"));
  BOOST_TEST(output_of(line + " --seed 7") != output_of(line + " --seed 8"));
  BOOST_TEST(output_of(line) != output_of(line));
}

BOOST_AUTO_TEST_CASE(arrays_print_as_in_numpy) {
  std::string printed;
  for (const auto& [key, array] : load_arrays(data_path("arrays/numpy/printed.npz"))) {
    save_array("array.npy", array);
    printed += output_of("opdock exec custom/identity array.npy") + "---\n";
  }
  BOOST_TEST(printed == read_file(data_path("arrays/numpy/printed.txt")));
}

BOOST_AUTO_TEST_CASE(several_results_need_an_archive) {
  const std::string line = "opdock exec unstack x.npy --iargs 0";
  BOOST_TEST(output_of(line) == "arr_0: float32[3]\n[1. 2. 3.]\narr_1: float32[3]\n[4. 5. 6.]\n");
  BOOST_TEST(output_of(line + " --save y.npz").empty());
  BOOST_TEST(identical(load_arrays("y.npz").at("arr_1"), Tensor::of<float>({4, 5, 6})));
  BOOST_TEST(fails(line + " --save y.npy", "there are 2 results"));
}

BOOST_AUTO_TEST_CASE(bfloat16_is_saved_as_float32) {
  output_of("opdock exec cast x.npy --dargs bfloat16 --save y.npy");
  BOOST_TEST(identical(load_array("y.npy"), load_array("x.npy")));
}

BOOST_AUTO_TEST_CASE(a_timed_update_saves_the_result_of_one_run) {
  const Finished finished =
      shell("opdock exec aggregate/axpy x.npy x.npy --iargs 6 --params 2 --time --save y.npz");
  BOOST_TEST_REQUIRE(finished.err.starts_with("best_seconds="));
  BOOST_TEST(std::stod(finished.err.substr(finished.err.find('=') + 1)) > 0);
  BOOST_TEST(identical(load_arrays("y.npz").at("arr_0"),
                       Tensor::of<float>({3, 6, 9, 12, 15, 18}, {2, 3})));
}

BOOST_AUTO_TEST_CASE(axes_in_the_wrong_flag_get_a_warning) {
  BOOST_TEST(contains(shell("opdock exec softmax x.npy --axes 0").err, "ignores --axes"));
  BOOST_TEST(contains(shell("opdock exec reduce_same/sum x.npy --iargs 0").err, "ignores --iargs"));
  BOOST_TEST(shell("opdock exec reduce_sum x.npy --axes 0").err.empty());
}

BOOST_AUTO_TEST_CASE(reshape_takes_a_requested_shape) {
  BOOST_TEST(shell("opdock exec reshape x.npy --shape 6").out == "[1. 2. 3. 4. 5. 6.]\n");
}

BOOST_AUTO_TEST_CASE(bad_input_is_named_and_leaves_the_old_file) {
  write_file("y.npy", "old");
  write_file("cut.npy", read_file("x.npy").substr(0, 130));
  write_file("cut.so", read_file(library("named_adder")).substr(0, 2000));
  std::filesystem::copy(data_path("arrays/numpy/objects.npy"), ".");
  save_array("pair.npy", Tensor::of<float>({1, 2}));
  const std::pair<std::string, const char*> cases[] = {
      {"tanhh x.npy", "did you mean"},
      {"transform_strict/9999 x.npy", "is unknown"},
      {"transform_same/20 x.npy", "is retired"},
      {"tanh absent.npy", "absent.npy: No such file"},
      {"tanh cut.npy", "cut.npy"},
      {"tanh objects.npy", "pickled"},
      {"transform_strict/tanh x.npy x.npy", "got 2"},
      {"custom/add x.npy pair.npy", "[2, 3]"},
      {"reduce_same/sum x.npy --axes 2", "axis 2"},
      {"pairwise/divide ints.npy ints.npy", "by zero"},
      {"tanh x.npy --plugin absent.so", "absent.so: No such file"},
      {"tanh x.npy --plugin cut.so", "cut short"},
      {"tanh x.npy --plugin x.npy", "not a shared library"}};
  for (const auto& [line, part] : cases)
    BOOST_TEST(fails("opdock exec --save y.npy " + line, part));
  BOOST_TEST(fails("OPDOCK_PLUGIN_PATH=$PWD opdock exec adder x.npy", "cut.so failed to load"));
  BOOST_TEST(read_file("y.npy") == "old");
}

BOOST_AUTO_TEST_CASE(a_file_may_have_any_name) {
  for (const std::string name : {"-x.npy", "--time", "--", "[a,b]", "[]", "{}", "\1x", "--a="}) {
    std::filesystem::copy("ints.npy", name);
    BOOST_TEST(output_of("opdock exec add ints.npy -- '" + name + "'") == "[ 8  0 -4]\n", name);
  }
  output_of("opdock exec -- abs '[a,b]' && opdock exec abs '[a,b]' --save '[c]'");
  BOOST_TEST(identical(load_array("[c]"), Tensor::of<int32_t>({4, 0, 2})));
}

BOOST_AUTO_TEST_CASE(a_dash_is_standard_input_or_output) {
  BOOST_TEST(output_of("opdock exec abs - --save - <ints.npy | opdock exec add ints.npy -") ==
             "[8 0 0]\n");
  output_of("{ echo -n head; opdock exec abs ints.npy --save -; echo -n tail; } >joined");
  output_of("opdock exec abs ints.npy --save alone");
  BOOST_TEST(read_file("joined") == "head" + read_file("alone") + "tail");
  BOOST_TEST(fails("opdock exec add - - <ints.npy", "only once", 2));
  BOOST_TEST(fails("opdock exec abs -", "/dev/stdin: it is empty"));
  BOOST_TEST(!std::filesystem::exists("-"));
}

BOOST_AUTO_TEST_CASE(a_plugin_may_be_named_before_or_after_the_command) {
  const std::string flag = " --plugin '" + library("named_adder") + "' ";
  const std::string printed = "[[4. 5. 6.]\n [7. 8. 9.]]\n";
  BOOST_TEST(output_of("opdock" + flag + "exec adder x.npy") == printed);
  BOOST_TEST(output_of("opdock exec" + flag + "adder x.npy") == printed);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(listing, InFolder)

BOOST_AUTO_TEST_CASE(ops_are_listed_matched_and_documented) {
  const json all = json::parse(output_of("opdock ops --json"));
  BOOST_TEST(all.size() == default_registry().ops().size());
  const json tanh = json::parse(output_of("opdock ops transform_strict/29 --json")).at(0);
  BOOST_TEST(tanh["category"] == "transform_strict");
  BOOST_TEST(tanh["number"] == 29);
  BOOST_TEST(tanh["name"] == "tanh");
  BOOST_TEST(tanh["plugin"] == "transform");
  BOOST_TEST(json::parse(output_of("opdock ops 'summary_stats/*' --json")).size() == 2);
  BOOST_TEST(contains(output_of("opdock ops"), "euclidean_distance"));
  BOOST_TEST(contains(output_of("opdock ops mmul"), default_registry().at("matmul").doc()));
  BOOST_TEST(contains(output_of("opdock ops --markdown"), "| `transform_strict/tanh` | 29 |"));
  BOOST_TEST(fails("opdock ops matmull", "matmul"));
}

BOOST_AUTO_TEST_CASE(a_plugins_text_stays_text) {
  const std::string line = "opdock ops --plugin '" + library("faulty") + "' ";
  BOOST_TEST(json::parse(output_of(line + "unruly_text --json"))[0]["doc"] ==
             "\"a\\b\" | <größe> \uFFFD\t");
  BOOST_TEST(contains(output_of(line + "unruly_text --markdown"), R"("a\\b" \| \<größe>)"));
  BOOST_TEST(json::parse(output_of(line + "custom/permute --json"))[0]["overrides"][0] == "shape");
}

BOOST_AUTO_TEST_CASE(plugins_are_listed_with_those_that_failed) {
  write_file("lib\"broken.so", "no library");
  const std::string line = "OPDOCK_PLUGIN_PATH=$PWD opdock plugins";
  BOOST_TEST(
      contains(output_of(line), "lib\"broken.so failed to load: it is not a shared library"));
  BOOST_TEST(contains(output_of(line), "lib/opdock/libreduce.so"));
  const json all = json::parse(output_of(line + " --json"));
  BOOST_TEST(all["loaded"].size() == default_registry().plugins().size());
  BOOST_TEST(all["failed"][0]["path"] == (folder / "lib\"broken.so").string());
  BOOST_TEST(json::parse(output_of("opdock plugins --json"))["failed"].empty());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_CASE(weights_change_their_format, InFolder) {
  save_array("yxio.npy", Tensor::of<float>({0, 1, 2, 3, 4, 5, 6, 7}, {1, 2, 2, 2}));
  output_of("opdock weights yxio.npy oiyx.npy --from YXIO --to OIYX");
  BOOST_TEST(
      identical(load_array("oiyx.npy"), Tensor::of<float>({0, 4, 2, 6, 1, 5, 3, 7}, {2, 2, 1, 2})));
  save_array("vector.npy", Tensor::of<float>({1, 2}));
  BOOST_TEST(fails("opdock weights vector.npy out.npy --from YXIO --to OIYX", "[2]"));
}

BOOST_FIXTURE_TEST_SUITE(saving, InFolder)

const char* const large_draw = "opdock exec random/uniform --shape 500,1000 --seed 1";

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_old_file) {
  for (const std::string file : {"y.npy", "y.npz"}) {
    write_file(file, "old");
    BOOST_TEST(fails("ulimit -f 100; " + (large_draw + (" --save " + file)), "File too large"));
    BOOST_TEST(read_file(file) == "old");
  }
  BOOST_TEST(listing() == (Words{"y.npy", "y.npz"}));
  BOOST_TEST(fails(large_draw + std::string(" --save /dev/full"), "No space left"));
  BOOST_TEST(fails(large_draw + std::string(" >/dev/full"), "No space left"));
  BOOST_TEST(fails("opdock ops >/dev/full", "No space left"));
  BOOST_TEST(fails("opdock --help >/dev/full", "No space left"));
}

// LeakSanitizer cannot run under strace.
#ifndef OPDOCK_SANITIZED
BOOST_AUTO_TEST_CASE(the_bytes_are_synced_before_the_rename) {
  BOOST_TEST(output_of("strace -qq -o calls -e trace=fsync,/^rename opdock exec range --params 3 "
                       "--save x.npy && cut -c-5 calls") == "fsync\nrenam\n");
}
#endif

BOOST_AUTO_TEST_CASE(a_closed_pipe_is_an_error_and_not_a_signal) {
  BOOST_TEST(fails(large_draw + std::string(" --save /dev/stdout | true"), "Broken pipe"));
  BOOST_TEST(fails("exec 3> >(true); wait $!; opdock ops >&3", "Broken pipe"));
}

BOOST_AUTO_TEST_CASE(an_interrupt_leaves_a_whole_file_and_nothing_else) {
  const std::string line = large_draw + std::string(" --save y.npz");
  output_of(line);
  const std::string whole = read_file("y.npz");
  for (int milliseconds = 10; milliseconds < 50; milliseconds += 2) {
    shell("timeout -s INT 0.0" + std::to_string(milliseconds) + " " + line);
    BOOST_TEST((read_file("y.npz") == whole));
    BOOST_TEST(listing() == Words{"y.npz"});
  }
}

BOOST_AUTO_TEST_SUITE_END()
