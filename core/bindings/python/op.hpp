#pragma once

#include "module.hpp"

namespace opdock::python {

/// The native part of opdock.Op. It is used only under the GIL.
class Op {
 public:
  explicit Op(OpClass found);

  /// An op with no place in the registry.
  explicit Op(const Definition& definition);

  /// The handle for a call. An OpClass holds its callees as they were at its lookup, whereas a
  /// Python function sees what is defined after it. So the handle of an op that Python defines is
  /// renewed whenever the registry has changed.
  OpClass current();

  OpClass held;

 private:
  uint64_t changes_;
  std::optional<Definition> definition_;
};

}  // namespace opdock::python
