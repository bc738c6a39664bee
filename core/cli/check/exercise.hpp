#pragma once

#include <opdock/op.hpp>

namespace opdock::cli {

/// How far an op could be exercised.
struct Coverage {
  int64_t calls = 0;         ///< Those that it took. None means that it is unchecked.
  std::vector<DType> types;  ///< Of their first inputs.
  std::string refusal;       ///< Its message for the first call that it did not take.
};

/// Tries an op's samples, or else plain calls, and their variants in other types and sizes.
/// Throws Fault. It must run within `isolated`.
Coverage exercise(const OpClass& op);

}  // namespace opdock::cli
