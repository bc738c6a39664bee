#pragma once

#include <cfenv>

namespace opdock::detail {

/// A thread's rounding direction and its treatment of subnormal numbers.
class FloatMode {
 public:
  /// That of the calling thread.
  FloatMode() { fegetmode(&mode_); }

  /// Gives it to the calling thread.
  void adopt() const { fesetmode(&mode_); }

 private:
  femode_t mode_{};
};

}  // namespace opdock::detail
