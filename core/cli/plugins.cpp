// opdock plugins
#include "cli/json.hpp"
#include "cli/output.hpp"

namespace opdock::cli {

void PluginsCommand::operator()() const {
  const Registry& registry = default_registry();
  if (json) return print_json(registry.plugins(), registry.failures());
  std::vector<Words> rows{{"PLUGIN", "VERSION", "OPS", "PATH"}};
  for (const Plugin& plugin : registry.plugins())
    rows.push_back(
        {plugin.name(), plugin.version(), std::to_string(plugin.op_count()), plugin.path()});
  print_table(rows, "<<><");
  for (const LoadFailure& failure : registry.failures())
    fmt::print("\n{} failed to load: {}\n", visible(failure.path.native()), failure.reason);
}

}  // namespace opdock::cli
