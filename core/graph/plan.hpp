// A stretch of a schedule's ops, compiled for the values that it starts from.
#pragma once

#include <opdock/graph.hpp>

#include "engine/builder.hpp"
#include "graph/schedule.hpp"
#include "graph/values.hpp"

namespace opdock::detail {

/// Other variables in the place of those that a plan was made for.
struct Renaming {
  int operator()(int variable) const {
    const auto found = std::ranges::lower_bound(pairs, variable, {}, &std::pair<int, int>::first);
    return found != pairs.end() && found->first == variable ? found->second : variable;
  }

  std::vector<std::pair<int, int>> pairs;  ///< Sorted.
};

struct Plan {
  /// What the plan assumes of a variable that it does not compute.
  struct Premise {
    int variable = 0;
    bool is_live = false;
    std::shared_ptr<const Tensor> constant;  ///< Its value, if that was taken as a constant.
    int port = -1;                           ///< The program's input, if it is one.
    bool is_weight = false;                  ///< It was not fed, and so is the saved Weight.
  };
  /// What tells the work of a node in one plan from that in another.
  struct Trace {
    size_t inputs = 0;  ///< A hash of their layouts, and of the elements of computed constants.
    int64_t largest_result = 0;
  };

  /// The position after its last node.
  int end = 0;
  Target target;
  std::vector<Premise> premises;
  std::vector<int> inputs;   ///< The variable for each input of the program.
  std::vector<Port> ports;   ///< How each of those lies.
  std::vector<int> exports;  ///< The variable for each export.
  std::vector<std::pair<int, std::shared_ptr<const Tensor>>>
      constants;  ///< Results that are known already.
  std::vector<int> last_uses;
  std::vector<Trace> traces;   ///< For each node.
  int64_t constant_bytes = 0;  ///< Of what it computed ahead of time, and holds.
  /// None if the first op needs the elements of an input, and so must be prepared in every run.
  std::optional<Program> program;

  /// It takes no lock, and unpacks no weight.
  bool holds_for(const Values& values, Target settings, const Renaming& rename = {}) const;
};

/// True for the nodes that plans are made of.
bool is_planned(const Node& node);

/// Compiles the op at `position` and, with `fuse`, those after it and before `limit`, up to the
/// first that needs the elements of another's result, or follows one whose size depends on
/// elements. Unless `options.is_plan`, it serves these very values only.
Plan make_plan(const Model& model, const Schedule& schedule, int position, int limit, bool fuse,
               const Values& values, const BuildOptions& options, const RunOptions& run);

}  // namespace opdock::detail
