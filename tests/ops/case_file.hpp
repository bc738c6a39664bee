// The calls with known answers in data/ops/NAME.jsonl.
#pragma once

#include <opdock/op.hpp>
#include <string>
#include <vector>

namespace opdock::test {

struct Case {
  std::string label;  ///< "file:line op name"
  std::string op;
  std::vector<Tensor> inputs;
  Args args;
  bool fails = false;
  std::vector<Tensor> want;
  double rtol = 0, atol = 0;
};

/// The NAME of each file.
std::vector<std::string> case_files();

/// The cases of a file; if `plugin` is given, only those of its ops.
std::vector<Case> read_cases(const std::string& name, const std::string& plugin = "");

}  // namespace opdock::test
