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

inline int loaded_libraries() {
  int count = 0;
  const auto visit = [](dl_phdr_info*, size_t, void* total) {
    ++*static_cast<int*>(total);
    return 0;
  };
  dl_iterate_phdr(visit, &count);
  return count;
}

}  // namespace opdock::test
