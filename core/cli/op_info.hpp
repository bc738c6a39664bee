// How the command names ops.
#pragma once

#include <fmt/format.h>

#include <opdock/registry.hpp>

namespace opdock::cli {

/// "category/name", which `opdock exec` accepts.
inline std::string full_name(const OpClass& op) {
  return fmt::format("{}/{}", name(op.category()), op.name());
}

/// The plugins whose ops lie beneath this one, nearest first.
inline std::vector<std::string> overridden_plugins(const OpClass& op) {
  std::vector<std::string> plugins;
  for (auto below = op.beneath(); below; below = below->beneath())
    plugins.push_back(below->plugin().name());
  return plugins;
}

}  // namespace opdock::cli
