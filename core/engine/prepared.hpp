#pragma once

#include <opdock/op.hpp>

#include "engine/program.hpp"

namespace opdock::detail {

/// One op's program, with the checks that make it safe to run on any tensors.
class Prepared {
 public:
  Prepared(OpClass op, Tensors inputs, const Args& args);

  const Args& args() const { return args_; }
  const Program& program() const { return program_; }
  Program& program() { return program_; }

  /// If the size of an output depends on elements, runs once to learn what `allocate_outputs` is to
  /// give. The inputs must suit it.
  void learn_sizes(Tensors inputs);

  std::vector<Tensor> allocate_outputs() const;

  /// True if the program serves these inputs as it is.
  bool suits(Tensors inputs) const;

  /// Runs on any inputs of the prepared types and shapes.
  void run(Tensors inputs, Tensors outputs) const;

  /// These two need inputs that suit it.
  void run_with(Tensors inputs, Tensors outputs) const;
  std::vector<Tensor> run_fresh(Tensors inputs) const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  void check_like(const std::vector<Port>& ports, Tensors given, std::string_view kind) const;
  std::vector<Tensor> allocate(const std::vector<Port>& ports) const;
  std::vector<Tensor> cut_results(Tensors inputs, Tensors buffers) const;
  bool can_write(Tensors inputs, Tensors outputs) const;
  void launch(Tensors inputs, Tensors outputs) const;

  // The rarer cases stay out of line, which spares the common one a large stack frame.
  [[gnu::noinline]] bool has_same_contents(Tensors inputs) const;
  [[gnu::noinline]] void run_anew(Tensors inputs, Tensors outputs) const;
  [[gnu::noinline]] void run_and_copy(Tensors inputs, Tensors outputs) const;
  [[gnu::noinline]] void launch_with_state(Tensors inputs, Tensors outputs) const;

  OpClass op_;
  Args args_;
  Program program_;
  std::vector<std::pair<size_t, Tensor>> fixed_;      ///< Inputs that became constants.
  std::vector<std::pair<size_t, Tensor>> inspected_;  ///< Copies of those that decided shapes.
  std::vector<size_t> updated_;
  int64_t cuts_ = 0;  ///< The outputs whose sizes depend on elements.
  std::vector<Port> learned_outputs_;
};

}  // namespace opdock::detail
