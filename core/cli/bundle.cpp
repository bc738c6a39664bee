// opdock bundle. A bundle has the layout of an installed tree, with the model at its top.

#include <cstring>
#include <fstream>
#include <opdock/message.hpp>
#include <set>

#include "cli/binary.hpp"
#include "cli/output.hpp"
#include "cli/survey.hpp"

namespace opdock::cli {
namespace {

namespace fs = std::filesystem;
using detail::ensure;

/// The C and C++ runtimes, which must match the machine that runs the bundle.
bool is_runtime(std::string_view library) {
  constexpr std::string_view runtimes[] = {"libc",       "libm",  "libmvec",   "libdl",
                                           "libpthread", "librt", "libstdc++", "libgcc_s"};
  return library.starts_with("ld-linux") ||
         std::ranges::count(runtimes, library.substr(0, library.find(".so"))) > 0;
}

bool is_standard(const Plugin& plugin) {
  const fs::path core = fs::canonical(loaded_library(OPDOCK_LIBRARY));
  return plugin.path().parent_path() == core.parent_path() / "opdock";
}

std::vector<Plugin> chosen_plugins(const Survey& survey, const Words& extras) {
  std::vector<Plugin> plugins = default_registry().plugins();
  for (const std::string& extra : extras)
    ensure(std::ranges::count(plugins, extra, &Plugin::name) > 0,
           "no plugin named '{}' is loaded; see 'opdock plugins'", extra);
  std::erase_if(plugins, [&](const Plugin& plugin) {
    return std::ranges::count(extras, plugin.name()) == 0 &&
           std::ranges::count(survey.plugins, plugin) == 0;
  });
  return plugins;
}

/// The top of the bundle, unless the model's data would then lie among the code, and be loaded.
fs::path place_for(const fs::path& model, const Survey& survey) {
  const auto is_code = [](const fs::path& file) {
    return *file.begin() == "bin" || *file.begin() == "lib";
  };
  fs::path name = model.filename();
  if (is_code(name)) name += ".fb";
  return std::ranges::any_of(survey.data_files, is_code) ? "model" / name : name;
}

/// Fills `folder`, which is to become `target`.
class Draft {
 public:
  Draft(fs::path folder, fs::path target) : folder_(std::move(folder)), target_(std::move(target)) {
    fs::create_directories(folder_ / "lib/opdock");
  }

  void add_data(const fs::path& source, const fs::path& place) {
    std::error_code error;
    fs::copy_file(source, reserve(place), error);
    ensure(!error, "cannot copy {} into {}: {}", source.native(), target_.native(),
           error.message());
    bytes_ += fs::file_size(source);
  }

  /// Adds the libraries that it needs too.
  void add_code(const fs::path& source, const fs::path& place) {
    if (places_.contains(place)) return;
    const Binary binary(source);
    const fs::path path = reserve(place);
    std::ofstream file(path, std::ios::binary);
    file << binary.bytes;
    file.close();
    ensure(file.good(), "cannot write {}: {}", target_.native(), std::strerror(errno));
    fs::permissions(path, fs::status(source).permissions() & fs::perms::all);
    bytes_ += binary.bytes.size();
    for (const std::string& library : binary.needed) {
      ensure(library.find('/') == std::string::npos,
             "{} needs {} at that very path, so it cannot be moved", source.native(), library);
      if (!is_runtime(library)) add_code(loaded_library(library), fs::path("lib") / library);
    }
  }

  /// The size of all the files.
  uintmax_t bytes() const { return bytes_; }

 private:
  fs::path reserve(const fs::path& place) {
    places_.insert(place);
    fs::create_directories(folder_ / place.parent_path());
    return folder_ / place;
  }

  fs::path folder_, target_;
  std::set<fs::path> places_;
  uintmax_t bytes_ = 0;
};

}  // namespace

void BundleCommand::operator()() const {
  if (model == "-" || folder == "-") throw UsageError("bundle needs real paths, not '-'");
  const Graph graph = Graph::load(model);
  const Survey survey(graph, outputs);
  std::string missing;
  for (const Survey::Obstacle& obstacle : survey.obstacles)
    if (obstacle.is_needed) missing += "\n" + describe(obstacle);
  const bool is_refused = std::ranges::any_of(survey.obstacles, &Survey::Obstacle::is_refusal);
  ensure(survey.is_runnable() || is_refused, "{} cannot run, so it is not bundled. Missing:{}",
         model, missing.c_str());
  ensure(
      force || !is_refused,
      "{} cannot run on the shapes that its inputs declare, so it is not bundled without --force. "
      "Refused:{}",
      model, missing.c_str());
  const std::vector<Plugin> plugins = chosen_plugins(survey, extras);

  const fs::path target = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();
  ensure(!fs::exists(target) || (fs::is_directory(target) && fs::is_empty(target)),
         "{} exists, and is not an empty folder", folder);
  ensure(target != fs::current_path(), "{} is the working directory; name a new folder", folder);
  const fs::path model_name = place_for(model, survey);

  Words names;
  uintmax_t bytes = 0;
  detail::write_whole_folder(target, [&](const fs::path& place) {
    Draft draft(place, target);
    draft.add_data(model, model_name);
    for (const fs::path& file : survey.data_files)
      if (file != model_name.filename())
        draft.add_data(fs::path(model).parent_path() / file, model_name.parent_path() / file);
    draft.add_code("/proc/self/exe", "bin/opdock");
    for (const Plugin& plugin : plugins) {
      // A folder's plugins load in the order of their names, which decides how overrides stack.
      const fs::path file = is_standard(plugin) ? plugin.path().filename().native()
                                                : fmt::format("plugin{:03}_{}.so", names.size(),
                                                              plugin.path().stem().native());
      draft.add_code(plugin.path(), "lib/opdock" / file);
      names.push_back(plugin.name());
    }
    bytes = draft.bytes();
  });

  fmt::print("{}: {:.1f} MB. Plugins: {}\n", visible(folder), static_cast<double>(bytes) / 1e6,
             names.empty() ? "none" : join(names, ", "));
  for (const auto& [node, text] : survey.warnings)
    fmt::print(stderr, "Warning: {}: {}\n", visible(node), visible(text));
  std::string flags;
  for (const int input : survey.inputs)
    flags += fmt::format(" -i {}=FILE", shell_word(survey.variables[input].name));
  for (const std::string& output : outputs) flags += " -o " + shell_word(output);
  const fs::path root = folder.starts_with('-') ? "./" + folder : folder;
  fmt::print("To run it: {} run {}{}\n", shell_word((root / "bin/opdock").native()),
             shell_word((root / model_name).native()), flags);
}

}  // namespace opdock::cli
