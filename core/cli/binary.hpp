#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace opdock::cli {

/// An ELF program or library of the kind that this process is, made ready for a bundle.
struct Binary {
  /// Drops what only debuggers and linkers read. A search path becomes the kind that libraries
  /// inherit, so that the command's own also serves the dependencies of its dependencies.
  explicit Binary(const std::filesystem::path& path);

  std::string bytes;
  std::vector<std::string> needed;  ///< The libraries that it names.
};

/// The file that this process loaded for a library's name.
std::filesystem::path loaded_library(const std::string& name);

}  // namespace opdock::cli
