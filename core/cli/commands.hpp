// The subcommands and their options. Each uses the default registry, and throws if it fails.
#pragma once

#include <opdock/graph.hpp>
#include <opdock/weights_axes.hpp>

namespace opdock::cli {

using Words = std::vector<std::string>;

/// A mistake in the command line itself, which gives exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Parses the command line and does what it says.
void dispatch(const Words& words);

struct ExecCommand {
  std::string op, save;
  Words files;
  Args given;  ///< Its attributes are still text.
  bool time = false;

  void operator()() const;
};

struct RunCommand {
  std::string model, save;
  Words inputs, expected;
  RunOptions options;
  double rtol = 1e-4;
  double atol = 1e-5;
  std::optional<double> timeout;  ///< In seconds.
  bool time = false;
  bool profile = false;

  void operator()() const;
};

struct InspectCommand {
  std::string model;
  Words outputs;
  bool json = false;
  bool dot = false;

  void operator()() const;
};

struct BundleCommand {
  std::string model, folder;
  Words outputs, extras;
  bool force = false;

  void operator()() const;
};

struct OpsCommand {
  std::string pattern;
  bool json = false;
  bool markdown = false;

  void operator()() const;
};

struct PluginsCommand {
  bool json = false;

  void operator()() const;
};

struct WeightsCommand {
  std::string source, target;
  WeightsFormat from{}, to{};

  void operator()() const;
};

struct CheckCommand {
  std::string plugin, only;
  double seconds = 60;
  bool strict = false;

  void operator()() const;
};

}  // namespace opdock::cli
