#pragma once

#include <mutex>
#include <opdock/registry.hpp>

#include "base/mutex.hpp"
#include "registry/library.hpp"
#include "registry/table.hpp"

namespace opdock {

/// It is exported with Registry, and release 1.0's list of symbols has `publish` and `load`.
struct Registry::State {
  using Loaded = std::shared_ptr<const detail::LoadedPlugin>;

  /// Adds `added` and removes `removed`, either of which may be null, as one step.
  void publish(const Loaded& added, const Loaded& removed);

  /// Opens a library and publishes it in the place of `replaced`, noting any failure.
  Loaded load(const std::filesystem::path& path, detail::Mapping mapping, const Loaded& replaced);

  /// The plugin of that file, under whatever name it was loaded; else `load`.
  Loaded load_once(const std::filesystem::path& given, detail::Mapping mapping);

  // These three need `mutex` held.

  /// The handle for an entry of the table, if that is not null.
  inline std::optional<OpClass> handle(detail::Table::Entry entry);
  /// A copy of a binding that has its callees; `linked` keeps it for later lookups.
  detail::Table::Entry with_callees(const detail::Binding& op);
  detail::Table::Entry linked(const detail::Binding& op);

  std::string why_missing(std::string_view op);

  /// What lookups work out from the table, and keep until it changes.
  struct Derived {
    std::unordered_map<const detail::Binding*, detail::Table::Entry> handles;  ///< With callees.
    std::shared_ptr<const detail::Table> snapshot;  ///< For the ops that may invoke any other.
  };

  /// Held for the whole of a change. Plugin code runs under it, so lookups do not take it.
  std::recursive_mutex changing;
  /// Guards the rest.
  detail::Mutex mutex;
  std::vector<Loaded> plugins;
  std::vector<LoadFailure> failures;
  detail::Table table;
  Derived derived;
};

}  // namespace opdock
