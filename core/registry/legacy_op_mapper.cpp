#include <fmt/format.h>

#include <algorithm>
#include <opdock/error.hpp>
#include <opdock/legacy_op_mapper.hpp>
#include <opdock/message.hpp>

#include "base/as_integer.hpp"

namespace opdock {
namespace {

using enum Category;

/// A number that only ND4J's Java side knows. None is a native op's, so an alias cannot stand in
/// for an op whose plugin is missing.
struct Alias {
  Key key;
  Category category;
  std::string_view name;
};

constexpr Alias aliases[] = {
    {{transform_same, 8}, pairwise, "min"},
    {{transform_strict, 0}, transform_same, "abs"},
    {{scalar, 9}, scalar_bool, "equal"},
    {{scalar, 10}, scalar_bool, "less_equal"},
    {{scalar, 11}, scalar_bool, "not_equal"},
    {{broadcast, 8}, broadcast_bool, "greater"},
    {{broadcast, 9}, broadcast_bool, "greater_equal"},
    {{broadcast, 10}, broadcast_bool, "less"},
    {{broadcast, 11}, broadcast_bool, "less_equal"},
    {{broadcast, 12}, broadcast_bool, "not_equal"},
    {{broadcast, 24}, broadcast_bool, "bool_and"},
    {{broadcast, 25}, broadcast_bool, "bool_or"},
    {{pairwise, 45}, pairwise, "compare_and_set"},
    {{pairwise, 46}, pairwise, "compare_and_replace"},
    {{pairwise, 56}, pairwise_bool, "bool_and"},
    {{pairwise, 57}, pairwise_bool, "bool_or"},
    {{pairwise, 58}, pairwise_bool, "bool_xor"},
    {{pairwise, 59}, pairwise, "remainder"},
    {{pairwise, 92}, pairwise, "pow_derivative"},
};

/// A number whose class ND4J has removed, and that nothing has taken since.
struct Retired {
  Key key;
  std::string_view was;
};

constexpr Retired retired_numbers[] = {
    {{transform_same, 20}, "OldReverse"},
    {{transform_strict, 1}, "SoftMaxDerivative"},
    {{pairwise, 60}, "OldFModOp"},
    {{pairwise, 69}, "OldATan2"},
};

/// The standard plugin that holds a category's numbered ops.
std::string_view family_of(Category category) {
  const std::string_view text = name(category);
  if (category == index_reduce || category == summary_stats) return text;
  return text.substr(0, text.find('_'));
}

/// Why `registry` has nothing to offer in `category`, as the end of a sentence about an op.
std::string explain_absence(Category category, const Registry& registry) {
  const std::string_view family = family_of(category);
  const std::vector<Plugin> plugins = registry.plugins();
  const bool is_loaded = std::ranges::find(plugins, family, &Plugin::name) != plugins.end();
  std::string text = is_loaded ? "is unknown: no loaded plugin has that op"
                               : fmt::format("needs the plugin {}, which is not loaded", family);
  for (const LoadFailure& failure : registry.failures())
    text += detail::message_of("; {} failed to load: {}", failure.path.string(), failure.reason);
  return text;
}

}  // namespace

OpClass LegacyOpMapper::get_legacy_op_class_for_id(Category category, int64_t op_num,
                                                   const Registry& registry) {
  if (name(category).empty())
    throw OpNotFound(fmt::format("op category {} is unknown", static_cast<int>(category)));
  if (category == custom) return registry.at(category, op_num);
  if (auto op = registry.find(category, op_num)) return *std::move(op);

  const Key key{category, op_num};
  const std::string label = fmt::format("op {}/{}", name(category), op_num);
  for (const Alias& alias : aliases) {
    if (alias.key != key) continue;
    if (auto op = registry.find(alias.category, alias.name)) return *std::move(op);
    throw OpNotFound(fmt::format("{}, an alias of {}/{}, {}", label, name(alias.category),
                                 alias.name, explain_absence(alias.category, registry)));
  }
  for (const Retired& retired : retired_numbers) {
    if (retired.key == key)
      throw OpNotFound(fmt::format("{} is retired: it was ND4J's {}", label, retired.was));
  }
  throw OpNotFound(fmt::format("{} {}", label, explain_absence(category, registry)));
}

OpClass detail::op_named(std::string_view op) {
  const size_t slash = op.find('/');
  const std::optional<int64_t> number = as_integer(op.substr(slash + 1));
  const std::optional<Category> category = category_named(op.substr(0, slash));
  if (category && number) return LegacyOpMapper::get_legacy_op_class_for_id(*category, *number);
  return default_registry().at(op);
}

}  // namespace opdock
