// What the command needs to know of ops beyond the public API.
#pragma once

#include <fmt/core.h>

#include <opdock/registry.hpp>

#include "registry/binding.hpp"

namespace opdock::cli {

inline const detail::Op& definition(const OpClass& op) { return *detail::Access::binding(op)->op; }

inline bool updates_inputs(const OpClass& op) {
  return (definition(op).flags & OD_UPDATES_INPUTS) != 0;
}

/// "category/name", which `opdock exec` accepts.
inline std::string full_name(const OpClass& op) {
  return fmt::format("{}/{}", name(op.category()), op.name());
}

/// The plugins whose ops lie beneath this one, nearest first.
inline std::vector<std::string> overridden_plugins(const OpClass& op) {
  std::vector<std::string> plugins;
  for (auto below = detail::Access::binding(op)->beneath; below; below = below->beneath)
    plugins.push_back(below->plugin->name);
  return plugins;
}

inline size_t op_count(const Plugin& plugin) { return detail::Access::loaded(plugin)->ops.size(); }

}  // namespace opdock::cli
