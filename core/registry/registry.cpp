// Changing a registry: loading, adding, unloading and reloading plugins.
#include <algorithm>
#include <cstdlib>
#include <opdock/message.hpp>
#include <ranges>

#include "registry/staging.hpp"
#include "registry/state.hpp"

namespace opdock {

namespace fs = std::filesystem;
using detail::Access;
using detail::Mapping;

namespace {

/// The libraries of a folder, in the order of their names; a file stands for itself.
std::vector<fs::path> libraries_in(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) return {folder};
  std::vector<fs::path> libraries;
  for (const fs::directory_entry& entry : entries)
    if (entry.path().extension() == ".so") libraries.push_back(entry.path());
  std::sort(libraries.begin(), libraries.end());
  return libraries;
}

/// The absolute path without its "." and "..", unless a symbolic link gives ".." another meaning.
fs::path tidied(const fs::path& given) {
  std::error_code ignored;
  const fs::path path = fs::absolute(given, ignored);
  fs::path tidy = path.lexically_normal();
  if (tidy == path || fs::equivalent(tidy.parent_path(), path.parent_path(), ignored)) return tidy;
  const fs::path folder = fs::canonical(path.parent_path(), ignored);
  return folder.empty() ? tidy : folder / path.filename();
}

}  // namespace

void Registry::State::publish(const Loaded& added, const Loaded& removed) {
  std::vector<Loaded> next = plugins;
  Derived outdated;  // It ends after the lock is released.
  if (!removed) {
    next.push_back(added);
    const auto earlier = table.entries();  // So that none ends under the lock.
    const std::scoped_lock lock(mutex);
    std::swap(derived, outdated);
    try {
      table.add(added);
    } catch (...) {
      table = detail::Table(plugins);
      throw;
    }
    plugins.swap(next);
    return;
  }
  const auto place = std::find(next.begin(), next.end(), removed);
  detail::ensure(place != next.end(), "plugin '{}' is not loaded in this registry", removed->name);
  if (added) {
    *place = added;
  } else {
    next.erase(place);
  }
  detail::Table rebuilt(next);
  const std::scoped_lock lock(mutex);
  std::swap(derived, outdated);
  std::swap(table, rebuilt);
  plugins.swap(next);
}

Registry::State::Loaded Registry::State::load(const fs::path& path, Mapping mapping,
                                              const Loaded& replaced) {
  const std::scoped_lock change(changing);
  const auto note = [&](const char* reason) {
    const std::scoped_lock lock(mutex);
    std::erase_if(failures, [&](const LoadFailure& failure) { return failure.path == path; });
    if (reason != nullptr) failures.push_back({path, reason});
  };
  try {
    const detail::Library library = detail::open_library(path, mapping);
    Loaded plugin = detail::stage_plugin(*library.plugin, library.handle, path);
    publish(plugin, replaced);
    note(nullptr);
    return plugin;
  } catch (const Error& error) {
    note(error.what());
    detail::throw_error("cannot load {}: {}", path.string(), error.what());
  }
}

Registry::State::Loaded Registry::State::load_once(const fs::path& given, Mapping mapping) {
  const std::scoped_lock change(changing);
  const fs::path path = tidied(given);
  std::error_code ignored;
  for (const Loaded& plugin : plugins)
    if (fs::equivalent(plugin->path, path, ignored)) return plugin;
  return load(path, mapping, nullptr);
}

Registry::Registry() : state_(std::make_unique<State>()) {}

Registry::~Registry() = default;

void Registry::load_standard_plugins() {
  const auto load_all = [&](const fs::path& folder, const auto& load_one) {
    for (const fs::path& library : libraries_in(folder)) {
      try {
        load_one(library);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `failures` has it.
      }
    }
  };
  const std::scoped_lock change(state_->changing);
  // Comparing each file with all the others would slow the start.
  const bool is_fresh = state_->plugins.empty();
  load_all(detail::core_folder() / "opdock", [&](const fs::path& library) {
    return is_fresh ? state_->load(library, Mapping::in_place, nullptr)
                    : state_->load_once(library, Mapping::in_place);
  });
  const char* variable = std::getenv("OPDOCK_PLUGIN_PATH");
  const std::string_view folders = variable != nullptr ? variable : "";
  for (const auto entry : std::views::split(folders, ':')) {
    const fs::path folder(entry.begin(), entry.end());
    // Unlike in PATH, an empty entry does not mean the working directory.
    if (!folder.empty()) load_all(folder, [&](const fs::path& library) { load(library); });
  }
}

Plugin Registry::load(const fs::path& library) {
  return Access::wrap<Plugin>(state_->load_once(library, Mapping::private_copy));
}

Plugin Registry::load_in_place(const fs::path& library) {
  return Access::wrap<Plugin>(state_->load_once(library, Mapping::in_place));
}

Plugin Registry::add(const od_plugin& plugin) {
  const std::scoped_lock change(state_->changing);
  const State::Loaded staged = detail::stage_plugin(plugin, nullptr, {});
  state_->publish(staged, nullptr);
  return Access::wrap<Plugin>(staged);
}

void Registry::unload(const Plugin& plugin) {
  const std::scoped_lock change(state_->changing);
  state_->publish(nullptr, Access::loaded(plugin));
}

Plugin Registry::reload(const Plugin& plugin) {
  detail::ensure(!plugin.path().empty(), "plugin '{}' has no file to reload", plugin.name());
  return Access::wrap<Plugin>(
      state_->load(plugin.path(), Mapping::private_copy, Access::loaded(plugin)));
}

std::vector<Plugin> Registry::plugins() const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<Plugin> handles;
  handles.reserve(state_->plugins.size());
  for (const State::Loaded& plugin : state_->plugins)
    handles.push_back(Access::wrap<Plugin>(plugin));
  return handles;
}

std::vector<LoadFailure> Registry::failures() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->failures;
}

Registry& default_registry() {
  // Never destroyed: other threads and other static objects may still use it during exit.
  static Registry* const registry = [] {
    auto loaded = std::make_unique<Registry>();
    loaded->load_standard_plugins();
    return loaded.release();
  }();
  return *registry;
}

}  // namespace opdock
