// The test plugins of suite.cmake, and ways to see what the process has loaded.
#pragma once

#include <link.h>

#include <opdock/registry.hpp>

#include "support/support.hpp"

namespace opdock::test {

inline std::filesystem::path library(const std::string& name) {
  return build_path("tests/plugins/lib" + name + ".so");
}

/// A plugin file that a test may change, and a registry to load it in.
struct Workbench {
  TempDir folder;
  std::filesystem::path file = folder / "libunder_test.so";
  Registry registry;

  /// Overwrites `file` in place with one of the test plugins.
  const std::filesystem::path& put(const std::string& name) const {
    write_file(file, read_file(library(name)));
    return file;
  }
};

/// What an op gives for 0, which tells the builds of adder.c apart.
inline float answer(const OpClass& op) { return *op(Tensor::scalar(0.0F)).data<float>(); }

/// The loader's name for each library, oldest first.
inline std::vector<std::string> loaded_names() {
  std::vector<std::string> names;
  const auto visit = [](dl_phdr_info* library, size_t, void* all) {
    static_cast<decltype(names)*>(all)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(visit, &names);
  return names;
}

inline int loaded_libraries() { return static_cast<int>(loaded_names().size()); }

}  // namespace opdock::test
