// Every flag of the command. This is the only file that includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <opdock/message.hpp>
#include <opdock/runtime.hpp>
#include <opdock/weights_format.hpp>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"

namespace opdock::cli {
namespace {

/// Put before a word that CLI11 must take as it is.
constexpr char literal_mark = '\1';

/// Prints a footer as it is written. Later versions of CLI11 would reflow its examples.
struct HelpFormatter : CLI::Formatter {
  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string help = CLI::Formatter::make_help(app, std::move(name), mode);
    help.erase(help.find_last_not_of('\n') + 1);
    return fmt::format("{}\n\n{}\n", help, app->get_footer());
  }
};

/// Declares a subcommand and its flags.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  Flags(CLI::App& parent, const char* name, const char* summary, const char* examples)
      : app_(*parent.add_subcommand(name, summary)) {
    app_.footer(fmt::format("Examples:\n{}", examples));
  }

  CLI::Option* value(const char* name, const char* placeholder, const char* help,
                     std::function<void(const std::string&)> set) const {
    const auto named = [name, set = std::move(set)](const CLI::results_t& texts) {
      try {
        for (const std::string& text : texts)
          set(text.substr(text.starts_with(literal_mark) ? 1 : 0));
      } catch (const std::exception& error) {
        throw CLI::ValidationError(name, error.what());
      }
      return true;
    };
    return app_.add_option(name, named, help)->type_name(placeholder);
  }

  CLI::Option* text(const char* name, const char* placeholder, const char* help,
                    std::string& target) const {
    return value(name, placeholder, help, [&](const std::string& text) {
      if (text.empty()) throw UsageError("it must not be empty");
      target = text;
    });
  }

  CLI::Option* repeated(const char* name, const char* placeholder, const char* help,
                        Words& target) const {
    return value(name, placeholder, help, [&](const std::string& text) { target.push_back(text); })
        ->take_all();
  }

  void operand(const char* name, const char* help, std::string& target) const {
    text(name, "", help, target)->required();
  }

  CLI::Option* flag(const char* name, const char* help, bool& target, bool given = true) const {
    return flag(name, help, [&target, given] { target = given; });
  }

  CLI::Option* flag(const char* name, const char* help, std::function<void()> set) const {
    return app_.add_flag_callback(name, std::move(set), help);
  }

  CLI::App& app() const { return app_; }

 private:
  CLI::App& app_;
};

double parse_amount(const std::string& text) {
  const double value = std::visit([](auto v) { return convert<double>(v); }, parse_scalar(text));
  if (!(value >= 0)) throw UsageError(fmt::format("it must be 0 or more, but is {}", text));
  return value;
}

/// "4096", or "512M" with K, M, G or T in powers of 1024.
int64_t parse_bytes(const std::string& text) {
  const size_t unit = text.empty() ? std::string::npos : std::string_view("KMGT").find(text.back());
  if (unit == std::string::npos) return convert<int64_t>(parse_amount(text));
  return convert<int64_t>(parse_amount(text.substr(0, text.size() - 1)) *
                          static_cast<double>(int64_t{1024} << (10 * unit)));
}

constexpr const char* model_help = "An ONNX model, or a graph that SameDiff saved as FlatBuffers";
constexpr const char* output_help = "A variable to compute; repeats. Default: the outputs";
constexpr const char* save_help = "Write the results to an .npy or .npz file, not the terminal";
constexpr const char* time_help = "Repeat for half a second; print the best time on standard error";
constexpr const char* json_help = "Print JSON";

Flags declare(CLI::App& app, ExecCommand& command) {
  const Flags flags(app, "exec", "Run one op",
                    "  opdock exec transform_strict/29 x.npy\n"
                    "  opdock exec reduce_same/sum x.npy --axes 0,-1 --keep-dims --save sum.npy\n"
                    "  opdock exec random/uniform --shape 2,3 --params 0,1 --seed 7\n"
                    "  opdock exec acme.soft_clip x.npy --attr limit=2 --plugin ./libacme.so");
  flags.operand("OP", "CATEGORY/NUMBER, CATEGORY/NAME, or a name alone", command.op);
  flags.repeated("FILE", "", "Its inputs: .npy, .npz or ND4J array files", command.files)
      ->expected(0, CLI::detail::expected_max_vector_size)
      ->allow_extra_args();
  for (const ArgumentFlag& flag : argument_flags()) {
    if (flag.value == nullptr) {
      flags.flag(flag.name, flag.help, [&] { flag.set(command.given, ""); });
    } else {
      CLI::Option* option =
          flags.value(flag.name, flag.value, flag.help,
                      [&](const std::string& text) { flag.set(command.given, text); });
      if (flag.repeats) option->take_all();
    }
  }
  flags.text("--save", "FILE", save_help, command.save);
  flags.flag("--time", time_help, command.time);
  return flags;
}

Flags declare(CLI::App& app, RunCommand& command) {
  const Flags flags(app, "run", "Run an ONNX or SameDiff model",
                    "  opdock run model.fb -i input=images.npy\n"
                    "  opdock run model.fb -i inputs.npz -o logits -o pool --save out.npz\n"
                    "  opdock run model.fb -i input=images.npy --expect output=wanted.npy");
  RunOptions& options = command.options;
  flags.operand("MODEL", model_help, command.model);
  flags.repeated("-i,--input", "NAME=FILE", "An input, or an .npz of several; repeats",
                 command.inputs);
  flags.repeated("-o,--output", "NAME", output_help, options.outputs);
  flags.text("--save", "FILE", save_help, command.save);
  flags.repeated("--expect", "NAME=FILE", "Fail if a variable differs from this; repeats",
                 command.expected);
  flags.value("--rtol", "R", "The relative tolerance of --expect; 1e-4 by default",
              [&](const std::string& text) { command.rtol = parse_amount(text); });
  flags.value("--atol", "A", "The absolute tolerance of --expect; 1e-5 by default",
              [&](const std::string& text) { command.atol = parse_amount(text); });
  flags.flag("--time", time_help, command.time);
  flags.flag("--profile", "Print the time by step and by op", command.profile);
  flags.flag("--no-fuse", "Run node by node as saved, each by its plain formula", options.fuse,
             false);
  flags.value("--seed", "N", "Make random nodes repeatable",
              [&](const std::string& text) { options.seed = parse_seed(text); });
  flags.value("--max-memory", "BYTES", "Fail if the run's tensors need more, such as 512M",
              [&](const std::string& text) { options.max_bytes = parse_bytes(text); });
  flags.value("--max-iterations", "N", "Fail if loops run more often",
              [&](const std::string& text) {
                options.max_iterations = convert<int64_t>(parse_amount(text));
              });
  flags.value("--timeout", "SECONDS", "Fail if the run takes longer, once the files are read",
              [&](const std::string& text) { command.timeout = parse_amount(text); });
  return flags;
}

Flags declare(CLI::App& app, InspectCommand& command) {
  const Flags flags(app, "inspect", "Tell whether a graph will run, and what to feed it",
                    "  opdock inspect model.fb\n"
                    "  opdock inspect model.fb -o logits --plugin ./libacme.so --json\n"
                    "  opdock inspect model.fb --dot | dot -Tsvg >model.svg");
  flags.operand("MODEL", model_help, command.model);
  flags.repeated("-o,--output", "NAME", output_help, command.outputs);
  flags.flag("--dot", "Print a drawing for Graphviz", command.dot)
      ->excludes(flags.flag("--json", json_help, command.json));
  return flags;
}

Flags declare(CLI::App& app, BundleCommand& command) {
  const Flags flags(app, "bundle", "Copy the command, a graph and the libraries that it needs",
                    "  opdock bundle model.fb shipped\n"
                    "  opdock bundle model.fb shipped --plugin ./libacme.so --with random\n"
                    "  shipped/bin/opdock run shipped/model.fb -i input=images.npy");
  flags.operand("MODEL", model_help, command.model);
  flags.operand("DIR", "A new or empty folder", command.folder);
  flags.repeated("-o,--output", "NAME", output_help, command.outputs);
  flags.repeated("--with", "PLUGIN", "Include this loaded plugin too, by name; repeats",
                 command.extras);
  flags.flag("--force", "Bundle it even if an op refuses the shapes that its inputs declare",
             command.force);
  return flags;
}

Flags declare(CLI::App& app, OpsCommand& command) {
  const Flags flags(app, "ops", "List the registered ops, or describe one",
                    "  opdock ops\n"
                    "  opdock ops conv2d\n"
                    "  opdock ops 'reduce*/max' --json");
  flags.text("PATTERN", "", "An op, a plugin, part of CATEGORY/NAME, or a glob", command.pattern);
  flags.flag("--markdown", "Print a reference in Markdown", command.markdown)
      ->excludes(flags.flag("--json", json_help, command.json));
  return flags;
}

Flags declare(CLI::App& app, PluginsCommand& command) {
  const Flags flags(app, "plugins", "List the loaded plugins, and the files that failed to load",
                    "  opdock plugins\n"
                    "  OPDOCK_PLUGIN_PATH=~/plugins opdock plugins --json");
  flags.flag("--json", json_help, command.json);
  return flags;
}

Flags declare(CLI::App& app, WeightsCommand& command) {
  const Flags flags(app, "weights", "Convert a convolution's weights to another format",
                    "  opdock weights kernel.npy converted.npy --from YXIO --to OIYX");
  flags.operand("IN", "The weights of a 1-D, 2-D or 3-D kernel", command.source);
  flags.operand("OUT", "The file to write", command.target);
  flags
      .value("--from", "FORMAT",
             "YXIO [kH, kW, iC, oC], OIYX [oC, iC, kH, kW] or OYXI [oC, kH, kW, iC]",
             [&](const std::string& text) { command.from = weights_format_of(text); })
      ->required();
  flags
      .value("--to", "FORMAT", "The same for the result",
             [&](const std::string& text) { command.to = weights_format_of(text); })
      ->required();
  return flags;
}

Flags declare(CLI::App& app, CheckCommand& command) {
  const Flags flags(app, "check", "Test every op of a plugin against the contract",
                    "  opdock check build/libacme.so\n"
                    "  opdock check reduce --only norm");
  flags.operand("PLUGIN", "A library, or the name of a loaded plugin", command.plugin);
  flags.text("--only", "TEXT", "Only ops with this in their CATEGORY/NAME", command.only);
  flags.flag("--strict", "Also fail if an op is left unchecked", command.strict);
  flags.value("--timeout", "SECONDS", "How long one op's checks may take; 60 by default",
              [&](const std::string& text) { command.seconds = parse_amount(text); });
  return flags;
}

/// What every subcommand takes, before or after its name.
struct Common {
  Words plugins;
  std::optional<int> threads;

  void declare(const Flags& flags) {
    flags.repeated("--plugin", "PATH", "Load this plugin too; repeats", plugins);
    flags.value("--threads", "N", "Use at most this many threads", [&](const std::string& text) {
      const Shape count = parse_integers(text);
      if (count.size() != 1 || count[0] < 1 || count[0] > 1024)
        throw UsageError(fmt::format("it must be from 1 to 1024, but is {}", text));
      threads = count[0];
    });
  }
};

/// The words as CLI11 needs them, last first. It would not see the empty value of "--shape=", would
/// take "[a,b]" and "{}" for lists, and would end a subcommand at "--".
Words for_parser(const Words& words) {
  Words prepared;
  bool are_operands = false;
  for (const std::string& word : words) {
    if (word == "--" && !are_operands) {
      are_operands = true;
    } else if ((are_operands && word.starts_with('-')) || word.starts_with('[') ||
               word.starts_with('{') || word.starts_with(literal_mark)) {
      prepared.push_back(literal_mark + word);
    } else if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      prepared.insert(prepared.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      prepared.push_back(word);
    }
  }
  return {prepared.rbegin(), prepared.rend()};
}

}  // namespace

void dispatch(const Words& words) {
  CLI::App app("Runs tensor ops from plugins, and ONNX and SameDiff models", "opdock");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "opdock " OPDOCK_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  Common common;
  common.declare(Flags(app));

  std::function<void()> chosen;
  const auto offer = [&](auto& command) {
    const Flags flags = declare(app, command);
    common.declare(flags);
    flags.app().callback([&] { chosen = std::cref(command); });
  };
  std::tuple<ExecCommand, RunCommand, InspectCommand, OpsCommand, PluginsCommand, WeightsCommand,
             CheckCommand, BundleCommand>
      commands;
  std::apply([&](auto&... command) { (offer(command), ...); }, commands);
  app.footer(
      "Examples:\n"
      "  opdock exec tanh x.npy\n"
      "  opdock run model.fb -i input=images.npy --save out.npz\n"
      "  opdock exec --help\n\n"
      "In place of a file, - is standard input or output. After --, no word is a flag.\n\n"
      "Environment:\n"
      "  OPDOCK_PLUGIN_PATH  Further folders of plugins, separated by colons\n"
      "  OPDOCK_THREADS      The default for --threads\n"
      "  OPDOCK_ISA          The widest instructions to use: baseline, avx2 or avx512\n\n"
      "Exit status: 0 for success, 1 for bad input or a failed op, 2 for wrong usage.");

  try {
    app.parse(for_parser(words));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    const auto named = app.get_subcommands();
    std::string cause = error.what();
    std::erase(cause, literal_mark);
    throw UsageError(detail::message_of("{}; see 'opdock {}--help'", cause,
                                        named.empty() ? "" : named[0]->get_name() + " "));
  }
  if (!chosen) throw UsageError("a subcommand is needed\n\n" + app.help());
  if (common.threads) set_threads(*common.threads);
  for (const std::string& path : common.plugins)
    std::get<BundleCommand>(commands).extras.push_back(
        default_registry().load_in_place(path).name());
  chosen();
}

}  // namespace opdock::cli
