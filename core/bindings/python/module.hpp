// The parts of opdock._core. opdock/_core.pyi gives its interface.
#pragma once

#include <opdock/op.hpp>

#include "interpreter.hpp"

namespace opdock::python {

void define_ops(nb::module_& module);
void define_definitions(nb::module_& module);
void define_tracing(nb::module_& module);
void define_graphs(nb::module_& module);

/// An op whose factory is a Python function.
struct Definition {
  std::string plugin, name, doc;
  Key key;
  bool overrides;
  std::vector<AttributeSpec> attributes;
  nb::object factory;

  /// Hands it to the default registry, to be listed there or not.
  Plugin add() const;
  OpClass compose() const;
};

/// Throws if there is none of this name.
Category category_from(nb::handle name);

}  // namespace opdock::python
