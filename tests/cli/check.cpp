// opdock check, on plugins that are sound and on faulty/faulty.cpp.
#include <opdock/runtime.hpp>

#include "fixtures.hpp"

using namespace opdock::test;

namespace {

Finished check_faulty(const std::string& op, const Words& flags = {}) {
  Words words{"check", library("faulty"), "--only", op};
  words.insert(words.end(), flags.begin(), flags.end());
  return run_opdock(words);
}

Words standard_plugins() {
  Words names;
  for (const std::string& file : InFolder::listing(build_path("lib/opdock")))
    names.push_back(file.substr(3, file.size() - 6));  // libNAME.so
  return names;
}

void check_standard_plugin(const std::string& name) {
  const Finished finished = run_opdock({"check", name, "--strict", "--timeout", "600"});
  BOOST_TEST(finished.status == 0, finished.out << finished.err);
  BOOST_TEST(contains(finished.out, " passed, 0 faulty, 0 unchecked"));
}

const bool added = add_suite("check_passes", standard_plugins, check_standard_plugin);

}  // namespace

BOOST_AUTO_TEST_SUITE(check)

BOOST_AUTO_TEST_CASE(finds_each_fault_and_names_the_op) {
  // A sanitizer turns a crash into an exit of its own.
  const char* const crash = sanitized ? "ends the process" : "crashes";
  const std::pair<std::string, const char*> faults[] = {
      {"skips_tail", "unwritten"},
      {"other_tail", "other results in pieces"},
      {"writes_one_more", "writes outside its output"},
      {"rereads_input", "when its output is its input 0"},
      {"not_affine", "is declared affine"},
      {"not_a_clamp", "is declared a clamp"},
      {"not_a_sum", "is declared a sum"},
      {"not_its_formula", "the formula that it declares"},
      {"mixes_rows", "for some of its rows"},
      {"crashes", crash},
      {"exits", "ends the process with status 0"},
      {"overruns_output", "writes outside"},
      {"underruns_scratch", "writes outside"},
      {"reads_past_input", crash},
      {"reads_unset_scratch", "leaves memory unwritten"},
      {"changes_input", "changes its input 0"},
      {"depends_on_threads", "on 3 threads"},
      {"ignores_epilogue", "OD_TAKES_EPILOGUE"},
      {"pins_itself", "thread_local"},
      {"garbled_sample", "float32(3)"},
      {"wrong_sample", "refuses its own sample"},
      {"ignores_strides", "gives another result"},
      {"undeclared_callee", "invokes neg without declaring it"},
      {"missing_callee", "there is no op absent"},
      {"aborts_if_empty", "Aborted"},
      {"aborts_on_int16", "int16"}};
  for (const auto& [op, symptom] : faults) {
    BOOST_TEST_INFO_SCOPE(op);
    const Finished finished = check_faulty(op);
    BOOST_TEST(finished.status == 1);
    BOOST_TEST(contains(finished.out, "FAULT      custom/" + op));
    BOOST_TEST(contains(finished.out.substr(finished.out.find(op) + op.size()), symptom));
    BOOST_TEST(contains(finished.err, "has faults in custom/" + op));
  }
}

BOOST_AUTO_TEST_CASE(compares_the_instruction_sets_in_use) {
  const bool has_several = opdock::isa() > opdock::Isa::baseline;
  BOOST_TEST(contains(check_faulty("depends_on_isa").out,
                      has_several ? "with OPDOCK_ISA=baseline" : "1 passed"));
}

BOOST_AUTO_TEST_CASE(ends_a_hang) {
  BOOST_TEST(contains(check_faulty("hangs", {"--timeout", "2"}).out, "no answer in 2 s"));
}

BOOST_AUTO_TEST_CASE(passes_what_is_sound) {
  for (const char* op : {"sound_map", "sound_task", "custom/permute"}) {
    const Finished finished = check_faulty(op, {"--strict"});
    BOOST_TEST(finished.status == 0);
    BOOST_TEST(contains(finished.out, "1 passed, 0 faulty, 0 unchecked"));
  }
}

BOOST_AUTO_TEST_CASE(never_passes_an_op_that_it_could_not_run) {
  for (const char* op : {"needs_a_sample", "always_declines"}) {
    const Finished finished = check_faulty(op);
    BOOST_TEST(finished.status == 0);
    BOOST_TEST(contains(finished.out, "0 passed, 0 faulty, 1 unchecked"));
    BOOST_TEST(check_faulty(op, {"--strict"}).status == 1);
  }
}

BOOST_AUTO_TEST_CASE(finds_a_library_that_cannot_be_unloaded) {
  BOOST_TEST(contains(run_opdock({"check", library("pinned_adder")}).out, "stays in memory"));
}

BOOST_AUTO_TEST_CASE(names_what_it_cannot_check) {
  BOOST_TEST(fails("opdock check /absent.so", "No such file"));
  BOOST_TEST(fails("opdock check '" + library("helper") + "'", "not an opdock plugin"));
  BOOST_TEST(fails("opdock check reduce --only absent", "no op whose name contains 'absent'"));
}

BOOST_AUTO_TEST_SUITE_END()
