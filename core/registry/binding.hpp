// What the handles Plugin and OpClass point to.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <opdock/op.hpp>
#include <string>
#include <vector>

namespace opdock::detail {

/// The state of an op or a kernel. Its deleter is plugin code.
using PluginState = std::unique_ptr<void, void (*)(void*)>;

inline PluginState own_state(void* state, void (*destroy)(void*)) {
  return {state, destroy != nullptr ? destroy : [](void*) {}};
}

/// The host's copy of an od_op.
struct Op {
  std::string name, doc, params, samples;
  std::vector<std::string> aliases, uses;
  std::vector<AttributeSpec> attributes;
  std::vector<Key> keys;
  uint32_t flags = 0;
  uint32_t weights = 0;
  int (*make)(const void* state, od_call* call) = nullptr;
  PluginState state = own_state(nullptr, nullptr);

  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  bool overrides() const { return has(OD_OVERRIDES); }
};

struct LoadedPlugin {
  std::shared_ptr<const void> library;  // First, so that it outlives the ops' states.
  std::string name, version;
  std::filesystem::path path;
  std::vector<Op> ops;
};

class Callees;

/// An op under one of its keys, on top of those that it overrides.
struct Binding {
  std::shared_ptr<const LoadedPlugin> plugin;
  const Op* op = nullptr;
  Key key;
  std::shared_ptr<const Binding> beneath;
  /// What it and those beneath it may invoke. Only the binding of a handle has them, and only if it
  /// needs any: in a table, ops that use each other would own each other.
  std::shared_ptr<const Callees> callees{};

  /// Called as the binding ends, while its plugin is still loaded. It lets a higher layer drop what
  /// it keeps for the op, so no binding may end while a Mutex is held.
  mutable std::atomic<void (*)(const Binding&)> on_release = nullptr;

  /// The op whose attributes it has: its own, unless it is an override that declares none.
  const Op& declaring_op() const {
    return op->attributes.empty() && beneath ? beneath->declaring_op() : *op;
  }

  ~Binding() {
    if (const auto notify = on_release.load()) notify(*this);
  }
};

/// The way in and out of the public handles.
struct Access {
  template <class Handle, class Inner>
  static Handle wrap(Inner inner) {
    return Handle(std::move(inner));
  }
  static const std::shared_ptr<const Binding>& binding(const OpClass& op) { return op.binding_; }
  static const auto& loaded(const Plugin& plugin) { return plugin.loaded_; }
  static auto& session(const auto& graph) { return *graph.session_; }
};

}  // namespace opdock::detail
