#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <opdock/op.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {

class Ops;

/// The category's name, such as "transform_strict"; empty if the value is no Category.
OPDOCK_API std::string_view name(Category category);

/// The category of that name, if there is one.
OPDOCK_API std::optional<Category> category_named(std::string_view name);

/// The number of the custom op with this name: the hash that SameDiff files hold.
OPDOCK_API int64_t custom_op_number(std::string_view name);

/// A library that could not be loaded.
struct LoadFailure {
  std::filesystem::path path;
  std::string reason;
};

/// Maps (category, number) and names to ops. Threads may read and change one at the same time.
class OPDOCK_API Registry {
 public:
  /// An empty registry.
  Registry();
  ~Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  /// Loads the plugins that lie beside the core library, then those in the folders that
  /// OPDOCK_PLUGIN_PATH lists. One that fails is noted in `failures` and does not stop the rest.
  void load_standard_plugins();

  /// Loads a plugin library. All of its ops appear, or none does and this throws. The file may be
  /// changed or removed afterwards. Loading a file that is loaded already gives the same plugin.
  Plugin load(const std::filesystem::path& library);

  /// The same by a plain `dlopen`, so that debuggers and profilers always find its symbols. The
  /// file must not be overwritten while it is loaded, and registries share the library's variables.
  Plugin load_in_place(const std::filesystem::path& library);

  /// Registers ops of this process, as a plugin would: `add("app", [](Ops& ops) { ... })`.
  template <class Define, class Builder = Ops>
  Plugin add(const std::string& name, Define define) {
    return add(Builder::plugin(name.c_str(), "", define));
  }

  /// The same through the C interface.
  Plugin add(const od_plugin& plugin);

  /// The one op that `plugin` lists, which may invoke this registry's ops but does not join them.
  /// `opdock::compose` is the way to it from C++.
  OpClass compose(const od_plugin& plugin) const;

  /// Removes a plugin's ops and restores those that they overrode. Its code stays in memory until
  /// the last handle to it is gone.
  void unload(const Plugin& plugin);

  /// Replaces a plugin with what its file holds now, in one step. Ops and graphs already obtained
  /// stay on the old code. If this throws, the old plugin is still in place.
  Plugin reload(const Plugin& plugin);

  /// Lookups. `op` is "category/number", "category/name", or a name alone, which must belong to a
  /// custom op or be unique. `at` throws OpNotFound, with likely causes, where `find` gives
  /// nothing.
  std::optional<OpClass> find(Category category, int64_t number) const;
  std::optional<OpClass> find(Category category, std::string_view name) const;
  std::optional<OpClass> find(std::string_view op) const;
  OpClass at(Category category, int64_t number) const;
  OpClass at(Category category, std::string_view name) const;
  OpClass at(std::string_view op) const;

  /// The op under each key, by category and then number (custom ops: by name).
  std::vector<OpClass> ops() const;

  /// The plugins, in the order of loading.
  std::vector<Plugin> plugins() const;

  /// The libraries whose last load failed.
  std::vector<LoadFailure> failures() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A registry for the whole process, which loads the standard plugins on first use.
OPDOCK_API Registry& default_registry();

}  // namespace opdock
