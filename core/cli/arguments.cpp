#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>

#include "cli/commands.hpp"

namespace opdock::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw UsageError(fmt::format("'{}' is not {}", text, wanted));
}

std::string_view trim(std::string_view text, std::string_view letters) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

template <class T>
std::optional<T> number(std::string_view text) {
  if (text == "true" || text == "True") return 1;
  if (text == "false" || text == "False") return 0;
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

double parse_real(std::string_view text) {
  if (const auto value = number<double>(text)) return *value;
  refuse(text, "a number that fits a float64");
}

int64_t parse_integer(std::string_view text) {
  if (const auto value = number<int64_t>(text)) return *value;
  refuse(text, "an integer that fits 64 bits");
}

bool parse_bool(std::string_view text) {
  const auto value = number<uint64_t>(text);
  if (!value || *value > 1) refuse(text, "true or false");
  return *value == 1;
}

template <class T>
std::vector<T> parse_list(std::string_view text, T (*parse)(std::string_view)) {
  std::vector<T> values;
  for (const std::string_view item : split(trim(text, "[]() "), ','))
    values.push_back(parse(trim(item, " ")));
  return values;
}

using Text = std::string_view;

void set_attribute(Args& args, Text text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == Text::npos) refuse(text, "NAME=VALUE");
  if (!args.attributes.emplace(text.substr(0, equals), std::string(text.substr(equals + 1))).second)
    throw UsageError(fmt::format("'{}' is given twice", text.substr(0, equals)));
}

int parse_count(Text text) {
  const auto value = number<int>(text);
  if (!value || *value < 0) refuse(text, "a count");
  return *value;
}

Attribute parse_attribute(const std::string& text, AttributeType type) {
  switch (type) {
    case AttributeType::real: return parse_real(text);
    case AttributeType::integer: return parse_integer(text);
    case AttributeType::boolean: return int64_t{parse_bool(text)};
    case AttributeType::reals: return parse_list(text, parse_real);
    case AttributeType::integers: return parse_integers(text);
    case AttributeType::texts: {
      const std::vector<Text> items = split(text, ',');
      return Words(items.begin(), items.end());
    }
    default: return text;
  }
}

constexpr ArgumentFlag flags[] = {
    {"--scalar", "S", "The operand of a scalar op",
     [](Args& args, Text text) { args.scalar = parse_scalar(text); }},
    {"--attr", "NAME=VALUE", "An attribute, with commas in a list and a file for a tensor; repeats",
     set_attribute, true},
    {"--params", "A,B", "Float arguments",
     [](Args& args, Text text) { args.params = parse_list(text, parse_real); }},
    {"--iargs", "I,J", "Integer arguments",
     [](Args& args, Text text) { args.iargs = parse_integers(text); }},
    {"--bargs", "true,false", "Bool arguments",
     [](Args& args, Text text) { args.bargs = parse_list(text, parse_bool); }},
    {"--dargs", "TYPE,TYPE", "Type arguments",
     [](Args& args, Text text) { args.dargs = parse_list(text, dtype_named); }},
    {"--axes", "0,-1", "What to reduce, or to broadcast along; all by default",
     [](Args& args, Text text) { args.axes = parse_integers(text); }},
    {"--keep-dims", nullptr, "Keep reduced axes, with size 1",
     [](Args& args, Text) { args.keep_dims = true; }},
    {"--all-distances", nullptr, "Make reduce3 compare every pair of sub-arrays",
     [](Args& args, Text) { args.all_distances = true; }},
    {"--shape", "2,3", "The result's shape, for ops that make one up",
     [](Args& args, Text text) { args.shape = parse_integers(text); }},
    {"--dtype", "TYPE", "The result's type, such as float32, for ops that offer a choice",
     [](Args& args, Text text) { args.dtype = dtype_named(text); }},
    {"--seed", "N", "Make random draws repeatable",
     [](Args& args, Text text) { args.seed = parse_seed(text); }},
    {"--absent", "1,2", "Which inputs are left out; the files take the other positions",
     [](Args& args, Text text) { args.absent_inputs = parse_integers(text); }},
    {"--outputs", "N", "How many of its outputs are wanted; all by default",
     [](Args& args, Text text) { args.outputs = parse_count(text); }},
    {"--opset", "N", "The version of its domain, for an op that has several",
     [](Args& args, Text text) { args.opset = parse_count(text); }},
};

}  // namespace

std::span<const ArgumentFlag> argument_flags() { return flags; }

void parse_attributes(const OpClass& op, Args& args,
                      const std::function<Tensor(const std::string&)>& tensor_from) {
  for (const AttributeSpec& spec : op.attributes()) {
    const auto given = args.attributes.find(spec.name);
    if (given == args.attributes.end()) continue;
    const std::string text = std::get<std::string>(given->second);
    try {
      given->second =
          spec.type == AttributeType::tensor ? tensor_from(text) : parse_attribute(text, spec.type);
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the op refuses the text, and
                                   // lists its attributes.
    }
  }
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (const auto piece : std::views::split(text, separator))
    pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

Scalar parse_scalar(std::string_view text) {
  if (text == "-0") return -0.0;
  if (const auto value = number<int64_t>(text)) return *value;
  if (const auto value = number<uint64_t>(text)) return *value;
  return parse_real(text);
}

Shape parse_integers(std::string_view text) { return parse_list(text, parse_integer); }

uint64_t parse_seed(std::string_view text) {
  const auto value = number<uint64_t>(text);
  return value ? *value : parse_integer(text);
}

}  // namespace opdock::cli
