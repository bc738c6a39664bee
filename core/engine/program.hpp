#pragma once

#include <functional>

#include "engine/launch.hpp"
#include "engine/workspaces.hpp"

namespace opdock::detail {

/// An input or an output of a program.
struct Port {
  DType dtype = DType::float32;
  Shape shape, strides;
  Extent extent;
  bool is_inspected = false;   ///< A factory looked at its elements.
  bool is_updated = false;     ///< A step writes to it.
  bool may_be_output = false;  ///< The first output may lie exactly on it.

  /// True if the tensor has this type and lies in memory this way.
  bool fits(const Tensor& tensor) const {
    const size_t rank = shape.size();
    if (tensor.dtype() != dtype || tensor.shape().size() != rank) return false;
    for (size_t axis = 0; axis < rank; ++axis) {
      if (tensor.shape()[axis] != shape[axis]) [[unlikely]]
        return false;
      if (tensor.strides()[axis] != strides[axis]) [[unlikely]]
        if (shape[axis] > 1 && tensor.size() > 0) return false;
    }
    return true;
  }
};

struct Interface {
  std::vector<Port> inputs, outputs;
  /// For each kernel that draws, in order, how far it moves the generator.
  Shape draws;
};

/// Gets the calls that a step serves, and its time in seconds.
using StepObserver = std::function<void(const Origins&, double)>;

/// Work that is ready to run any number of times, on any number of threads.
class Program {
 public:
  /// An export, and the buffer in which it ends up.
  struct Result {
    View view;
    Buffer buffer;
    bool dense;
    std::optional<Cut> cut{};
    size_t count = 0;  ///< With a cut: the result that holds its count.
  };

  Program(const Work& work, Interface interface, std::vector<Result> results, Target target);

  const std::vector<Port>& inputs() const { return interface_.inputs; }
  const std::vector<Port>& outputs() const { return interface_.outputs; }

  /// The memory that a run needs besides its inputs and outputs.
  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// The size of the constants that it holds, counting each once for each use.
  int64_t constant_bytes() const { return constant_bytes_; }

  Target target() const { return target_; }

  /// Sets a workspace aside, so that the next run allocates nothing.
  void reserve() const;

  /// Uses another program's pool of workspaces. No run of this one may have begun.
  void share_workspaces(const Program& other);

  /// The tensors must fit the ports, and no output may overlap another tensor. Random kernels draw
  /// from `generator` and advance it; with none, they draw fresh numbers.
  void run(Tensors inputs, Tensors outputs, Generator* generator) const;

  /// The same in the caller's workspace, which several programs may share in turn.
  void run_in(std::byte* workspace, Tensors inputs, Tensors outputs, Generator* generator,
              const StepObserver* observer) const;

  bool is_dense(size_t result) const { return results_[result].dense; }

  const std::vector<Result>& results() const { return results_; }

  /// Which output a dense export is.
  int output_of(size_t result) const { return results_[result].buffer.index; }

  /// One of the exports, given the tensors of a run.
  Tensor result(size_t index, Tensors inputs, Tensors outputs) const;

 private:
  struct Stage {  // NOLINT(bugprone-exception-escape): moving a Few allocates nothing.
    std::unique_ptr<Launch> launch;
    Origins origins;
  };

  void execute(std::byte* workspace, Tensors inputs, Tensors outputs, Generator* generator,
               const StepObserver* observer) const;

  Interface interface_;
  std::vector<Result> results_;
  Target target_;
  std::vector<Stage> stages_;
  std::vector<std::shared_ptr<const void>> constants_;
  int64_t constant_bytes_ = 0;
  // A workspace holds the base addresses, the generator states, the scratch and the arena.
  int64_t draws_offset_, scratch_offset_, arena_offset_, workspace_bytes_;
  std::shared_ptr<Workspaces> workspaces_;  ///< None if the stack will do.
};

}  // namespace opdock::detail
