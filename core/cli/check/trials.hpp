#pragma once

#include "cli/check/sample.hpp"
#include "cli/check/spy.hpp"

namespace opdock::cli {

/// Runs calls of one op in all the ways that must give one result.
class Trials {
 public:
  explicit Trials(const OpClass& op);

  /// Throws Fault if the op breaks the contract. If it refuses the call, gives its message.
  std::optional<std::string> refusal_of(const Sample& sample);

  const Spy& spy() const { return spy_; }

 private:
  struct Way;
  using Results = std::vector<Tensor>;

  Results run(const Way& way);
  void compare(const Way& way, const Results& wanted, bool exactly, std::string_view symptom = {});

  OpClass op_;
  Spy spy_;
  std::string call_;
  std::vector<Tensor> inputs_;
  Args args_;
};

}  // namespace opdock::cli
