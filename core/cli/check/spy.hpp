#pragma once

#include <opdock/registry.hpp>

namespace opdock::cli {

/// Stands between the host and an op's `make`, to see and alter the work that the op describes.
class Spy {
 public:
  /// There may be one at a time.
  explicit Spy(const OpClass& op);
  ~Spy();
  Spy(const Spy&) = delete;
  Spy& operator=(const Spy&) = delete;

  struct Meddling {
    /// Fills each allocation with this, and surrounds it with guard zones that become one further
    /// output after the op's own.
    std::optional<uint8_t> poison{};
    /// Puts probes in the place of the kernels.
    bool probe_maps = false;
    bool probe_tasks = false;
    /// Passes inputs and results through elementwise copies, for the host to fuse with the op.
    bool neighbours = false;
  };

  PreparedOp prepare(const std::vector<Tensor>& inputs, Args args, const Meddling& meddling);

  /// Of the latest call.
  struct Latest {
    size_t guards = 0;
    bool declined = false;
    std::string fault;  ///< What a probe found.
  } latest;

  /// What the op has done in any call so far.
  struct Habits {
    bool folds = false;
    bool runs_tasks = false;
    bool reads_inputs = false;
  } habits;

 private:
  struct Hooks;

  OpClass op_;
  decltype(od_op::make) make_;  ///< The op's own.
  Meddling meddling_;
  int outputs_wanted_ = 0;
};

}  // namespace opdock::cli
