#pragma once

#include "cli/check/isolation.hpp"
#include "registry/binding.hpp"

namespace opdock::cli {

/// What the probes share: the kernel under test, and the way back across the C boundary.
template <class Kernel>
class ProbeState {
 public:
  ProbeState(const Kernel& kernel, std::string& fault)
      : inner(kernel),
        owner_(detail::own_state(kernel.kernel.state, kernel.kernel.destroy)),
        fault_(fault) {}

  /// Runs `test`, which gives a status.
  int reporting(od_run* run, const auto& test) const {
    try {
      return test();
    } catch (const Fault& fault) {
      fault_ = fault.what;
    } catch (const std::exception& error) {
      fault_ = error.what();
    }
    return run->fail(run, "the check found a fault", nullptr, 0);
  }

  /// The header of the kernel that stands in, which owns `probe`.
  template <class Probe>
  static od_kernel header(Probe* probe) {
    return {probe->inner.kernel.flags & ~uint32_t{OD_PLAIN_STATE}, probe->inner.kernel.cost, probe,
            [](void* state) { delete static_cast<Probe*>(state); }};
  }

  const Kernel inner;

 private:
  detail::PluginState owner_;
  std::string& fault_;
};

}  // namespace opdock::cli
