#pragma once

#include <opdock/opdock.hpp>

#include "support/support.hpp"

namespace opdock::test {

/// The standard ops, in a registry that a test may add to.
struct Standard {
  Standard() { registry.load_standard_plugins(); }

  Registry registry;
  const Tensor x = Tensor::of<float>({1, 2, 3, 4}, {2, 2});
};

inline Tensor matrix(const std::vector<float>& values) { return Tensor::of(values, {2, 2}); }

}  // namespace opdock::test
