// Running untested code where its crashes and hangs can be reported.
#pragma once

#include <functional>
#include <string>

namespace opdock::cli {

/// Something that a plugin does wrong, as opposed to a call that it refuses.
struct Fault {
  std::string what;
};

struct Outcome {
  bool sound;
  std::string text;  ///< What the work returned, or else what went wrong and during what.
};

/// Runs `work` in a child process, for `seconds` at most. The caller must have only one thread.
Outcome isolated(const std::function<std::string()>& work, double seconds);

/// Within `isolated`, says what is being tried, for the report if it goes wrong.
void now_trying(std::string_view activity);

}  // namespace opdock::cli
