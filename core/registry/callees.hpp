#pragma once

#include <functional>
#include <map>

#include "registry/table.hpp"

namespace opdock::detail {

/// True if the op, or one beneath it, may invoke others.
inline bool uses_ops(const Binding& op) {
  for (const Binding* layer = &op; layer != nullptr; layer = layer->beneath.get())
    if (!layer->op->uses.empty()) return true;
  return false;
}

/// The ops that one op may invoke, at any depth, as a registry had them at one moment.
class Callees {
 public:
  /// `snapshot` gives a lasting copy of the table. It is called only if some op uses "*".
  Callees(const Binding& op, const Table& table,
          const std::function<std::shared_ptr<const Table>()>& snapshot);

  /// The op that `caller` means by a name. `callees` are those of the handle that was called, and
  /// may be null. Throws Error if the name is not declared, or has no op.
  static Table::Entry resolve(const Callees* callees, const Binding& caller, std::string_view name);

  /// Why the first of them that was missing was so. Empty if none was.
  const std::string& missing() const { return missing_; }

  /// All of them, each on top of those that it overrides.
  std::vector<Table::Entry> entries() const;

 private:
  struct Found {
    Table::Entry op;
    std::string problem;  ///< If there is no op.
  };

  std::map<std::string, Found, std::less<>> by_name_;
  std::shared_ptr<const Table> all_;
  std::string missing_;
};

}  // namespace opdock::detail
