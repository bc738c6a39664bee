// opdock check. Only child processes load the plugin under test.
#include <dlfcn.h>

#include <opdock/message.hpp>

#include "cli/arguments.hpp"
#include "cli/check/exercise.hpp"
#include "cli/check/isolation.hpp"
#include "cli/op_info.hpp"
#include "cli/output.hpp"

namespace opdock::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unchecked_mark = "?";

/// The file itself, or that of the loaded plugin of this name.
fs::path locate(const std::string& plugin) {
  if (std::error_code ignored; !fs::is_regular_file(plugin, ignored))
    for (const Plugin& loaded : default_registry().plugins())
      if (loaded.name() == plugin) return loaded.path();
  return plugin;
}

std::string name_of(const fs::path& path) { return Registry().load(path).name(); }

/// Loads the plugin in the place of any of its name, so that it finds the ops that it uses.
Plugin load_beside_others(const fs::path& path) {
  const std::string name = name_of(path);
  for (const Plugin& other : default_registry().plugins())
    if (other.name() == name) default_registry().unload(other);
  return default_registry().load(path);
}

/// Its ops under each of their keys, even those that others override.
std::vector<OpClass> ops_of(const Plugin& plugin) {
  std::vector<OpClass> own;
  for (const OpClass& top : default_registry().ops())
    for (std::optional<OpClass> op = top; op; op = op->beneath())
      if (op->plugin() == plugin && std::ranges::count(own, *op) == 0) own.push_back(*op);
  return own;
}

/// A line for each op.
std::string list_ops(const fs::path& path) {
  now_trying("loading");
  name_of(path);
  now_trying("loading beside the other plugins");
  Words names;
  for (const OpClass& op : ops_of(load_beside_others(path))) names.push_back(full_name(op));
  now_trying("unloading");
  return join(names, "\n");
}

/// Gives `use` the plugin's ops, then unloads it. Returns whether its code left the process.
bool unmapped_after(const fs::path& path, const std::function<void(std::vector<OpClass>)>& use) {
  const void* code = nullptr;
  {
    const Plugin plugin = load_beside_others(path);
    code = reinterpret_cast<const void*>(detail::factory_of(ops_of(plugin).front()));
    use(ops_of(plugin));
    now_trying("unloading");
    default_registry().unload(plugin);
  }
  Dl_info library;
  return dladdr(code, &library) == 0;
}

std::string check_unloading(const fs::path& path) {
  if (unmapped_after(path, [](const auto&) {})) return "";
  throw Fault{
      "stays in memory after it is unloaded; link it with opdock_add_plugin, which hides the "
      "unique symbols that pin a library, and without -z nodelete"};
}

std::string check_op(const fs::path& path, size_t index, bool can_unload) {
  Coverage coverage;
  const auto use = [&](const std::vector<OpClass>& ops) { coverage = exercise(ops.at(index)); };
  if (!unmapped_after(path, use) && can_unload)
    throw Fault{
        "keeps its plugin in memory once it has run, as a thread_local with a destructor does"};
  if (coverage.calls == 0)
    return fmt::format("{}no call was taken, so give it a sample; the first met: {}",
                       unchecked_mark, coverage.refusal);
  Words types;
  for (const DType dtype : coverage.types) types.emplace_back(name(dtype));
  return fmt::format("{}{}{}", counted(coverage.calls, "call"), types.empty() ? "" : " in ",
                     join(types, " "));
}

}  // namespace

void CheckCommand::operator()() const {
  default_registry();  // Once here, not in every child.
  const fs::path path = locate(plugin);
  const Outcome listing = isolated([&] { return list_ops(path); }, seconds);
  detail::ensure(listing.sound, "{} fails the check: {}", path.native(), listing.text.c_str());
  const auto names = split(listing.text, '\n');
  detail::ensure(!names.empty(), "{} registers no op", path.native());
  const auto is_chosen = [&](std::string_view op) { return op.find(only) != std::string::npos; };
  detail::ensure(std::ranges::any_of(names, is_chosen), "{} has no op whose name contains '{}'",
                 path.native(), only);

  const size_t width = std::ranges::max(names, {}, &std::string_view::size).size();
  size_t passed = 0;
  Words faulty;
  Words unchecked;
  const auto report = [&](const char* verdict, std::string_view what, std::string_view text) {
    fmt::print("{:<9}  {:<{}}  {}\n", verdict, what, width, text);
  };
  const Outcome unloading = isolated([&] { return check_unloading(path); }, seconds);
  if (!unloading.sound) report("FAULT", faulty.emplace_back("the library"), unloading.text);
  for (size_t index = 0; index < names.size(); ++index) {
    if (!is_chosen(names[index])) continue;
    const auto [sound, text] =
        isolated([&] { return check_op(path, index, unloading.sound); }, seconds);
    if (!sound) {
      report("FAULT", faulty.emplace_back(names[index]), text);
    } else if (text.starts_with(unchecked_mark)) {
      report("unchecked", unchecked.emplace_back(names[index]), text.substr(unchecked_mark.size()));
    } else {
      report("passed", names[index], text);
      ++passed;
    }
  }
  fmt::print("{} passed, {} faulty, {} unchecked\n", passed, faulty.size(), unchecked.size());
  detail::ensure(faulty.empty(), "{} has faults in {}", path.native(), join(faulty, ", "));
  detail::ensure(!strict || unchecked.empty(), "{} leaves {} unchecked", path.native(),
                 join(unchecked, ", "));
}

}  // namespace opdock::cli
