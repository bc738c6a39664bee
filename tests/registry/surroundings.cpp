// A loaded plugin and what is around it: its folder, its other names, the loader and the container.
#include <dlfcn.h>
#include <sched.h>
#include <sys/mount.h>

#include "fixtures.hpp"

using namespace opdock;
using namespace opdock::test;
namespace fs = std::filesystem;

namespace {

std::string failure_of(const fs::path& file) {
  try {
    Registry().load(file);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// Whether the file loads, in two registries, and again once `rebuild` has overwritten it.
bool survives_a_rebuild(const fs::path& file, const std::function<void()>& rebuild) {
  Registry first;
  Registry second;
  const Plugin plugin = first.load(file);
  second.load(file);
  rebuild();
  first.reload(plugin);
  return answer(first.at("adder")) == 2 && answer(second.at("adder")) == 1;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(surroundings, Workbench)

BOOST_AUTO_TEST_CASE(a_library_shipped_beside_it_wins_over_the_systems) {
  fs::copy(build_path("tests/plugins/libBrokenLocale.so.1"), folder.path());
  registry.load(put("ships_own"));
  BOOST_TEST(answer(registry.at("adder")) == 3);
}

BOOST_AUTO_TEST_CASE(it_finds_the_files_beside_it) {
  if (sanitized) return;  // Their `dlopen` hides who called it, and so its $ORIGIN.
  fs::copy(library("helper"), folder.path());
  write_file(folder / "beside", "7 bytes");
  for (const char* name : {"looks_beside", "starts_thread"}) {
    BOOST_TEST_INFO_SCOPE(name);
    Registry first;
    const Plugin plugin = first.load(put(name));
    BOOST_TEST(answer(first.at("adder")) == 7);
    put(name);
    first.reload(plugin);
    BOOST_TEST(answer(first.at("adder")) == 7);
    BOOST_TEST(std::distance(fs::directory_iterator(folder.path()), {}) == 3);
  }
}

BOOST_AUTO_TEST_CASE(debuggers_know_it_by_its_path) {
  const Plugin plugin = registry.load(put("add_one"));
  BOOST_TEST(loaded_names().back() == file);
  fs::copy(library("add_two"), folder / "new");
  fs::rename(folder / "new", file);  // As a linker does.
  registry.reload(plugin);
  BOOST_TEST(answer(registry.at("adder")) == 2);
  BOOST_TEST(fs::equivalent(loaded_names().back(), file));
}

BOOST_AUTO_TEST_CASE(in_place_it_is_the_library_that_dlopen_gives) {
  const std::shared_ptr<void> handle(dlopen(library("sticky").c_str(), RTLD_NOW), dlclose);
  const int libraries = loaded_libraries();
  const Plugin plugin = registry.load_in_place(library("sticky"));
  BOOST_TEST(loaded_libraries() == libraries);
  BOOST_TEST((registry.load(library("sticky")) == plugin));
  registry.reload(plugin);
  BOOST_TEST(loaded_libraries() == libraries + 1);
}

BOOST_AUTO_TEST_CASE(a_new_file_is_not_taken_for_one_that_was_removed) {
  registry.unload(registry.load(put("pinned")));
  fs::remove(file);
  fs::copy(library("add_two"), folder / "other.so");
  registry.load_in_place(folder / "other.so");
  BOOST_TEST(answer(registry.at("adder")) == 2);
}

BOOST_AUTO_TEST_CASE(a_file_is_let_go_though_its_library_outlasted_the_unload) {
  const auto is_mapped = [&] {
    return read_file("/proc/self/maps").find(fs::canonical(file).native()) != std::string::npos;
  };
  registry.load(put("add_one"));
  void* const other_user = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  BOOST_REQUIRE(other_user != nullptr);
  registry.unload(registry.plugins().front());
  BOOST_TEST(is_mapped());
  dlclose(other_user);
  registry.unload(registry.load(library("plain")));
  BOOST_TEST(!is_mapped());
}

BOOST_AUTO_TEST_CASE(every_path_to_the_file_gives_one_plugin) {
  fs::create_directories(folder / "real/inner");
  fs::copy(library("add_one"), folder / "real/p.so.1");
  fs::create_symlink("p.so.1", folder / "real/p.so");
  fs::create_hard_link(folder / "real/p.so.1", folder / "hard.so");
  fs::create_directory_symlink("real/inner", folder / "link");
  const Plugin plugin = registry.load(folder / "link/../p.so");
  BOOST_TEST(plugin.path() == fs::canonical(folder / "real") / "p.so");
  for (const char* path : {"real/p.so.1", "real/./p.so", "hard.so"})
    BOOST_TEST((registry.load(folder / path) == plugin));
}

BOOST_AUTO_TEST_CASE(a_refusal_gives_the_loaders_cause_alone) {
  const std::string opening = "cannot load " + file.native() + ": ";
  BOOST_TEST(failure_of(put("undefined")) == opening + "undefined symbol: helper_addend");
  BOOST_TEST(failure_of(put("dependent")) ==
             opening + "libhelper.so: cannot open shared object file: No such file or directory");
  registry.load(put("add_one"));  // From now on, what is loaded is a copy.
  BOOST_TEST(failure_of(put("undefined")) == opening + "undefined symbol: helper_addend");
}

BOOST_AUTO_TEST_CASE(it_needs_no_proc) {
  put("add_one");
  BOOST_TEST(holds_in_container([&] {
    return mount("none", "/proc", "tmpfs", 0, nullptr) == 0 &&
           survives_a_rebuild(file, [&] { put("add_two"); });
  }));
}

BOOST_AUTO_TEST_CASE(it_loads_in_a_pid_namespace_from_any_kind_of_mount) {
  const TempDir view;
  for (const unsigned long flags : {MS_NOSUID, MS_RDONLY, MS_NOEXEC}) {
    put("add_one");
    const auto works = [&] {
      return survives_a_rebuild(view / file.filename(), [&] { put("add_two"); });
    };
    BOOST_TEST(holds_in_container([&] {
                 return bind_mount(folder.path(), view.path(), flags) &&
                        unshare(CLONE_NEWPID) == 0 && status_of(in_child(works)) == 0;
               }),
               "with mount flags " << flags);
  }
}

BOOST_AUTO_TEST_CASE(plugins_built_with_no_flags_keep_their_own_kernels) {
  const auto answers = [](const Registry& from) {
    return std::vector{answer(from.at("adder")), answer(from.at("total"))};
  };
  const Plugin plugin = registry.load(put("twin1"));
  Registry other;
  other.load(library("twin2"));
  BOOST_TEST(answers(registry) == std::vector(2, 1.0F));
  BOOST_TEST(answers(other) == std::vector(2, 2.0F));
  put("twin2");
  registry.reload(plugin);
  BOOST_TEST(answers(registry) == std::vector(2, 2.0F));
}

BOOST_AUTO_TEST_SUITE_END()
