// Loading real libraries, sound and faulty.
#include <cfenv>
#include <cstdlib>
#include <limits>
#include <opdock/registry.hpp>
#include <span>
#include <thread>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
namespace fs = std::filesystem;

namespace {

/// Loading fails for `cause`, which a later lookup repeats, and leaves nothing behind.
void check_refused(const fs::path& file, std::string_view cause) {
  BOOST_TEST_INFO_SCOPE("loading " << file);
  Registry registry;
  const int libraries = loaded_libraries();
  BOOST_TEST(throws([&] { registry.load(file); }, cause));
  BOOST_TEST(throws([&] { registry.load(file); }, file.string()));
  BOOST_TEST(throws([&] { registry.at("adder"); }, cause));
  BOOST_TEST(registry.failures().size() == 1);
  BOOST_TEST(registry.ops().empty());
  BOOST_TEST(registry.plugins().empty());
  BOOST_TEST(loaded_libraries() == libraries);
}

/// The op counts how often it is prepared, which a plain call might not do afresh.
int count_from(const Registry& registry) {
  const Tensor count = Tensor::scalar(0);
  registry.at("count").prepare({}).run({}, count);
  return *count.data<int>();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(loading, Workbench)

BOOST_AUTO_TEST_CASE(a_stripped_library_gives_its_ops) {
  const Plugin plugin = registry.load(library("add_one"));
  BOOST_TEST(plugin.name() == "adding");
  BOOST_TEST(plugin.version() == "1.0");
  BOOST_TEST(plugin.path() == library("add_one"));
  BOOST_TEST(answer(registry.at("adder")) == 1);
  BOOST_TEST((registry.at(Category::transform_same, 0).plugin() == plugin));
  BOOST_TEST((registry.load(library("add_one")) == plugin));
  BOOST_TEST(registry.plugins().size() == 1);
}

BOOST_AUTO_TEST_CASE(files_that_are_no_plugins_are_named_as_such) {
  check_refused(file, "No such file");
  check_refused(folder.path(), "not a regular file");
  check_refused(library("helper"), "does not export the symbol opdock_plugin");
  write_file(file, "");
  check_refused(file, "not ELF");
  write_file(file, std::string(5000, 'x'));
  check_refused(file, "not ELF");

  std::string foreign = read_file(library("add_one"));
  foreign[offsetof(ElfW(Ehdr), e_machine)] = EM_S390;
  write_file(file, foreign);
  check_refused(file, "another kind of processor");
}

BOOST_AUTO_TEST_CASE(an_undefined_symbol_fails_the_load_and_not_the_first_call) {
  check_refused(library("undefined"), "undefined symbol: helper_addend");
}

BOOST_AUTO_TEST_CASE(a_dependency_is_found_beside_the_plugin_or_named) {
  check_refused(put("dependent"), "libhelper.so");
  registry.load(library("dependent"));
  BOOST_TEST(answer(registry.at("adder")) == 3);
}

BOOST_AUTO_TEST_CASE(a_newer_abi_is_refused) {
  check_refused(library("newer_major"), "ABI 2.0");
  check_refused(library("newer_minor"), "ABI 1.99");
}

BOOST_AUTO_TEST_CASE(a_plugin_that_gives_up_halfway_adds_nothing) {
  check_refused(library("gives_up"), "its licence has expired");
}

BOOST_AUTO_TEST_CASE(a_library_cut_anywhere_is_refused_or_works) {
  const std::string whole = read_file(library("add_one"));
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(whole.data());
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(whole.data() + header->e_phoff);
  size_t mapped = 0;
  for (const auto& segment : std::span(segments, header->e_phnum))
    mapped = std::max<size_t>(mapped, segment.p_offset + segment.p_filesz);
  for (size_t length = SELFMAG; length < whole.size(); length += 1 + (whole.size() / 300)) {
    BOOST_TEST_INFO_SCOPE("cut at " << length);
    write_file(file, whole.substr(0, length));
    try {
      const Plugin plugin = registry.load(file);
      BOOST_TEST(length >= mapped);
      BOOST_TEST(answer(registry.at("adder")) == 1);
      registry.unload(plugin);
    } catch (const Error& error) {
      BOOST_TEST(contains(error.what(), "cut short"));
      BOOST_TEST(length < mapped);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_clash_names_both_files) {
  registry.load(library("add_one"));
  for (const char* owner : {"libadd_one.so", "libadd_two.so"})
    BOOST_TEST(throws([&] { registry.load(library("add_two")); }, owner));
  BOOST_TEST(answer(registry.at("adder")) == 1);
}

BOOST_AUTO_TEST_CASE(a_failure_is_forgotten_once_the_file_loads) {
  BOOST_TEST(throws([&] { registry.load(put("gives_up")); }));
  registry.load(put("add_one"));
  BOOST_TEST(registry.failures().empty());
}

BOOST_AUTO_TEST_CASE(a_fast_math_library_leaves_the_arithmetic_of_the_host_alone) {
  registry.load(library("fast_math"));
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  BOOST_TEST(smallest_normal / 2 > 0);
  BOOST_TEST(std::fegetround() == FE_TONEAREST);
}

BOOST_AUTO_TEST_CASE(the_search_path_is_followed_past_a_faulty_library) {
  fs::copy(library("gives_up"), folder / "liba.so");
  fs::copy(library("plain"), folder / "libb.so");
  setenv("OPDOCK_PLUGIN_PATH", folder.path().c_str(), 1);
  registry.load_standard_plugins();
  unsetenv("OPDOCK_PLUGIN_PATH");
  BOOST_TEST(registry.find("plain.halve").has_value());
  BOOST_TEST_REQUIRE(registry.failures().size() == 1);
  BOOST_TEST(registry.failures()[0].path == folder / "liba.so");
}

BOOST_AUTO_TEST_CASE(the_working_directory_is_never_searched) {
  put("plain");
  const fs::path home = fs::current_path();
  fs::current_path(folder.path());
  setenv("OPDOCK_PLUGIN_PATH", ":", 1);
  registry.load_standard_plugins();
  unsetenv("OPDOCK_PLUGIN_PATH");
  BOOST_TEST(!registry.find("plain.halve"));
  BOOST_TEST(registry.load(file.filename()).path() == fs::current_path() / file.filename());
  fs::current_path(home);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(unloading, Workbench)

BOOST_AUTO_TEST_CASE(code_stays_until_its_last_holder_is_gone) {
  const int libraries = loaded_libraries();
  const Tensor x = Tensor::of<float>({1, 2});
  const Tensor y = x.clone();
  {
    registry.load(library("add_one"));
    std::optional<OpClass> op = registry.at("adder");
    const PreparedOp prepared = op->prepare(x);
    registry.unload(op->plugin());
    BOOST_TEST(!registry.find("adder"));
    BOOST_TEST(answer(*op) == 1);
    BOOST_TEST(throws([&] { registry.unload(op->plugin()); }, "is not loaded"));
    op.reset();
    BOOST_TEST(loaded_libraries() == libraries + 1);
    prepared.run(x, y);
  }
  BOOST_TEST(loaded_libraries() == libraries);
  BOOST_TEST(identical(y, Tensor::of<float>({2, 3})));
}

BOOST_AUTO_TEST_CASE(an_op_outlives_its_registry) {
  const OpClass op = [] {
    Registry brief;
    brief.load(library("add_two"));
    return brief.at("adder");
  }();
  BOOST_TEST(answer(op) == 2);
}

BOOST_AUTO_TEST_CASE(unique_symbols_neither_pin_a_library_nor_join_its_copies) {
  const int libraries = loaded_libraries();
  {
    Registry first;
    Registry second;
    first.load(library("sticky"));
    second.load(put("sticky"));
    BOOST_TEST(count_from(first) == 1);
    BOOST_TEST(count_from(first) == 2);
    BOOST_TEST(count_from(second) == 1);
  }
  BOOST_TEST(loaded_libraries() == libraries);
}

BOOST_AUTO_TEST_CASE(an_error_outlives_the_plugin_that_threw) {
  const int libraries = loaded_libraries();
  for (const char* op : {"throw_preparing", "throw_running"}) {
    const auto call_and_unload = [&] {
      Registry brief;
      brief.load(library("sticky"));
      brief.at(op)(Tensor::scalar(-1.0F));
    };
    for (const char* part : {"an exception of its own", "sticky", op})
      BOOST_TEST(throws(call_and_unload, part));
    BOOST_TEST(loaded_libraries() == libraries);
  }
}

BOOST_AUTO_TEST_CASE(a_thread_local_is_destroyed_safely_after_the_unload) {
  int count_after_reload = 0;
  std::jthread([&] {
    const Plugin plugin = registry.load(put("sticky"));
    registry.at("use_thread_local")(Args{});
    count_from(registry);
    const Plugin fresh = registry.reload(plugin);
    count_after_reload = count_from(registry);
    registry.unload(fresh);
  }).join();
  BOOST_TEST(count_after_reload == 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(reloading, Workbench)

BOOST_AUTO_TEST_CASE(a_loaded_file_may_be_overwritten_or_removed) {
  registry.load(put("add_one"));
  put("add_two");
  BOOST_TEST(answer(registry.at("adder")) == 1);
  write_file(file, "");
  BOOST_TEST(answer(registry.at("adder")) == 1);
  fs::remove(file);
  BOOST_TEST(answer(registry.at("adder")) == 1);
}

BOOST_AUTO_TEST_CASE(lookups_get_the_new_code_and_holders_keep_the_old) {
  const Plugin plugin = registry.load(put("add_one"));
  const OpClass held = registry.at("adder");
  put("add_two");
  const Plugin fresh = registry.reload(plugin);
  BOOST_TEST(answer(registry.at("adder")) == 2);
  BOOST_TEST(answer(held) == 1);
  BOOST_TEST((registry.plugins() == std::vector{fresh}));
}

BOOST_AUTO_TEST_CASE(a_failed_reload_leaves_the_old_plugin) {
  const Plugin plugin = registry.load(put("add_two"));
  registry.load(library("plain"));
  for (const char* faulty : {"gives_up", "undefined", "newer_major", "helper", "plain"}) {
    put(faulty);
    BOOST_TEST(throws([&] { registry.reload(plugin); }, file.string()));
    BOOST_TEST(answer(registry.at("adder")) == 2);
    BOOST_TEST((registry.at("adder").plugin() == plugin));
  }
}

BOOST_AUTO_TEST_CASE(a_library_that_stays_mapped_does_not_stand_in_for_the_next) {
  registry.unload(registry.load(put("pinned")));
  registry.load(put("add_two"));
  BOOST_TEST(answer(registry.at("adder")) == 2);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(compatibility, Workbench)

BOOST_AUTO_TEST_CASE(a_plugin_in_plain_c_gets_casts_and_strides) {
  registry.load(library("plain"));
  const OpClass halve = registry.at("plain.halve");
  const Tensor x = Tensor::of<int16_t>({1, 2, 3, 4}, {2, 2});
  BOOST_TEST(identical(halve(x.permute({1, 0})), Tensor::of<float>({0.5, 1.5, 1, 2}, {2, 2})));
  BOOST_TEST(throws([&] { halve(x, x); }, "takes 1 input, but got 2"));
}

BOOST_AUTO_TEST_SUITE_END()
