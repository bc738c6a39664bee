// Opening shared libraries.
#pragma once

#include <opdock/abi.h>

#include <filesystem>
#include <memory>

namespace opdock::detail {

struct Library {
  std::shared_ptr<const void> handle;  ///< Closes the library with its last copy.
  const od_plugin* plugin = nullptr;
};

enum class Mapping {
  in_place,     ///< A plain `dlopen`: the file must not be overwritten while it is loaded.
  private_copy  ///< The file is free to change, and opening it again gives its new code.
};

/// Opens the plugin library at an absolute path. Throws Error with the cause.
Library open_library(const std::filesystem::path& path, Mapping mapping);

/// The folder that holds the core library.
std::filesystem::path core_folder();

}  // namespace opdock::detail
