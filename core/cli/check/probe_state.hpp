#pragma once

#include <opdock/abi.h>

#include <exception>

#include "cli/check/isolation.hpp"

namespace opdock::cli {

/// The base of a probe. It owns the kernel under test, and turns exceptions into a failed run.
template <class Kernel>
class ProbeState {
 public:
  ProbeState(const Kernel& kernel, std::string& fault) : inner(kernel), fault_(fault) {}
  ~ProbeState() {
    if (inner.kernel.destroy != nullptr && inner.kernel.state != nullptr)
      inner.kernel.destroy(inner.kernel.state);
  }
  ProbeState(const ProbeState&) = delete;
  ProbeState& operator=(const ProbeState&) = delete;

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
  std::string& fault_;
};

}  // namespace opdock::cli
