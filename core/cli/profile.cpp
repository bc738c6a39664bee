#include "cli/profile.hpp"

#include "cli/output.hpp"
#include "cli/timing.hpp"

namespace opdock::cli {
namespace {

struct Cost {
  double seconds = 0;
  int64_t calls = 0;
};

/// By the columns that describe them.
using Costs = std::map<Words, Cost>;

void print_costs(const Costs& costs, const Words& headings) {
  double total = 0;
  std::multimap<double, const Costs::value_type*> slowest_first;
  for (const auto& entry : costs) {
    total += entry.second.seconds;
    slowest_first.emplace(-entry.second.seconds, &entry);
  }
  std::vector<Words> rows{{"TIME, us", "SHARE", "CALLS"}};
  rows[0].insert(rows[0].end(), headings.begin(), headings.end());
  for (const auto& [order, entry] : slowest_first) {
    const auto& [labels, cost] = *entry;
    rows.push_back({fmt::format("{:.1f}", cost.seconds * 1e6),
                    fmt::format("{:.1f}%", total > 0 ? 100 * cost.seconds / total : 0),
                    std::to_string(cost.calls)});
    rows.back().insert(rows.back().end(), labels.begin(), labels.end());
  }
  rows.push_back({fmt::format("{:.1f}", total * 1e6), "", "", "in all"});
  print_table(rows, ">>><<");
}

}  // namespace

void print_profile(const Graph& graph, const NamedTensors& inputs, RunOptions options) {
  std::vector<StepTime> steps;
  options.profile = &steps;
  Costs by_step;
  repeat_for_a_while([&] {
    steps.clear();
    graph.run(inputs, options);
    Costs this_run;
    for (const StepTime& step : steps) {
      Cost& cost = this_run[{step.ops, step.nodes}];
      cost = {cost.seconds + step.seconds, cost.calls + 1};
    }
    for (const auto& [labels, cost] : this_run) {
      Cost& best = by_step.emplace(labels, cost).first->second;
      if (cost.seconds < best.seconds) best = cost;
    }
  });

  Costs by_op;
  for (const auto& [labels, cost] : by_step) {
    Cost& sum = by_op[{labels[0]}];
    sum = {sum.seconds + cost.seconds, sum.calls + cost.calls};
  }
  print_costs(by_step, {"OPS", "NODES"});
  fmt::print("\n");
  print_costs(by_op, {"OPS"});
}

}  // namespace opdock::cli
