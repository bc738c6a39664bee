// Variance and standard deviation.
#include <opdock/plugin.hpp>

#include "common/reductions/rescaled.hpp"

OPDOCK_PLUGIN("summary_stats", "1.0", ops) {
  using namespace opdock;
  const auto spread = [](bool root) {
    return [root](const Call& call) {
      return fold<AsFloats>(reductions::Variance{call.param(0, 1) != 0, root}, call);
    };
  };
  ops.op("variance", {Category::summary_stats, 0}, spread(false))
      .doc("sum((x - mean)^2) over n - 1 if bias_corrected, else over n; 0 for n <= 1.")
      .attribute("bias_corrected", 1.0);
  ops.op("std_dev", {Category::summary_stats, 1}, spread(true))
      .doc("The square root of the variance.")
      .attribute("bias_corrected", 1.0);
}
