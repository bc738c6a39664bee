// Ops made of ops, in a program and with no plugin.
#pragma once

#include <opdock/plugin.hpp>
#include <opdock/registry.hpp>

namespace opdock {

struct detail::Composing {
  static OpSpec& open(OpSpec& spec) {
    spec.flags_ |= OD_ANY_ATTRIBUTES;
    return spec.uses("*");
  }
};

/// Makes an op of a factory, as `Ops::op` takes one, without registering it. It may invoke any op
/// that the registry has now, and holds on to all their plugins.
///
/// `declare(OpSpec&)` may give it attributes, weights and optional inputs. With no attribute
/// declared, it takes those that the factory asks for.
template <class Make, std::invocable<OpSpec&> Declare>
OpClass compose(Make make, Declare declare, const Registry& registry = default_registry()) {
  auto define = [&](Ops& ops) {
    declare(detail::Composing::open(ops.op("composed", std::move(make))));
  };
  return registry.compose(Ops::plugin("program", "", define));
}

/// The same with nothing to declare.
template <class Make>
OpClass compose(Make make, const Registry& registry = default_registry()) {
  return compose(std::move(make), [](OpSpec& /*spec*/) {}, registry);
}

}  // namespace opdock
