#pragma once

#include <string_view>
#include <unordered_map>

#include "registry/binding.hpp"

namespace opdock::detail {

/// The index of some plugins' ops by key and by name.
class Table {
 public:
  using Entry = std::shared_ptr<const Binding>;

  Table() = default;
  explicit Table(const std::vector<std::shared_ptr<const LoadedPlugin>>& plugins) {
    for (const auto& plugin : plugins) add(plugin);
  }
  Table(Table&&) = default;
  Table& operator=(Table&&) = default;

  /// Throws Error on a clash, and the table must then be discarded.
  void add(const std::shared_ptr<const LoadedPlugin>& plugin);

  /// Null if there is no such op.
  Entry find(Key key) const;
  Entry find(Category category, std::string_view name) const;

  /// The same for text in any form that `Registry::find` takes.
  Entry find(std::string_view op) const;

  /// Why that finds nothing: the name is ambiguous, or else `no_such_op`.
  std::string why_missing(std::string_view op) const;

  /// "there is no op ...", with those of like names.
  std::string no_such_op(std::string_view op) const;

  /// The op on top of each key, in no particular order.
  std::vector<Entry> entries() const;

 private:
  void bind(const std::shared_ptr<const LoadedPlugin>& plugin, const Op& op, Key key);

  /// The ops of all categories that go by a name.
  std::vector<Entry> named(std::string_view name) const;

  using Slot = std::pair<const Key, Entry>;

  struct HashKey {
    size_t operator()(Key key) const {
      return static_cast<size_t>(key.number) * 256 + static_cast<size_t>(key.category);
    }
  };

  std::unordered_map<Key, Entry, HashKey> by_key_;
  /// It points into `by_key_`, and into the ops that that keeps alive.
  std::unordered_map<std::string_view, std::vector<const Slot*>> by_name_;
};

}  // namespace opdock::detail
