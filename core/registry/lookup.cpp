// Reading a registry: finding ops, and saying why one is not there.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <opdock/message.hpp>

#include "registry/names.hpp"
#include "registry/state.hpp"

namespace opdock {
namespace {

std::optional<OpClass> handle(detail::Table::Entry entry) {
  if (!entry) return std::nullopt;
  return detail::Access::wrap<OpClass>(std::move(entry));
}

std::optional<int64_t> as_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

[[noreturn]] void not_found(const Registry& registry, std::string_view op) {
  std::vector<std::string> names;
  for (const OpClass& known : registry.ops()) {
    names.push_back(detail::qualified(known.category(), known.name()));
    for (const std::string& alias : known.aliases())
      names.push_back(detail::qualified(known.category(), alias));
  }
  std::string message = fmt::format("there is no op {}", op);
  const size_t slash = op.find('/');
  if (slash != std::string_view::npos && !category_named(op.substr(0, slash)))
    message += fmt::format(", and no category '{}'", op.substr(0, slash));
  if (names.empty()) message += "; no plugin is loaded";
  if (!as_number(op.substr(slash + 1))) message += detail::suggest(op, names);
  throw OpNotFound(visible(message) + detail::load_failures(registry));
}

}  // namespace

std::string detail::load_failures(const Registry& registry) {
  std::string text;
  for (const LoadFailure& failure : registry.failures())
    text += message_of("\n  {} failed to load: {}", failure.path.string(), failure.reason);
  return text;
}

std::optional<OpClass> Registry::find(Category category, int64_t number) const {
  const std::scoped_lock lock(state_->mutex);
  return handle(state_->table.find({category, number}));
}

std::optional<OpClass> Registry::find(Category category, std::string_view name) const {
  const std::scoped_lock lock(state_->mutex);
  return handle(state_->table.find(category, name));
}

std::optional<OpClass> Registry::find(std::string_view op) const {
  if (const size_t slash = op.find('/'); slash != std::string_view::npos) {
    const std::optional<Category> category = category_named(op.substr(0, slash));
    if (!category) return std::nullopt;
    if (auto named = find(*category, op.substr(slash + 1))) return named;
    const auto number = as_number(op.substr(slash + 1));
    return number ? find(*category, *number) : std::nullopt;
  }
  const std::scoped_lock lock(state_->mutex);
  if (auto custom = state_->table.find(Category::custom, op)) return handle(std::move(custom));
  const auto matches = state_->table.named(op);
  return handle(matches.size() == 1 ? matches.front() : nullptr);
}

OpClass Registry::at(Category category, int64_t number) const {
  if (auto op = find(category, number)) return *std::move(op);
  not_found(*this, detail::key_text({category, number}));
}

OpClass Registry::at(Category category, std::string_view name) const {
  if (auto op = find(category, name)) return *std::move(op);
  not_found(*this, detail::qualified(category, name));
}

OpClass Registry::at(std::string_view op) const {
  if (auto found = find(op)) return *std::move(found);
  std::string choices;
  {
    const std::scoped_lock lock(state_->mutex);
    for (const auto& match : state_->table.named(op))
      choices += (choices.empty() ? "" : ", ") + detail::qualified(match->key.category, op);
  }
  if (choices.empty()) not_found(*this, op);
  throw OpNotFound(fmt::format("the name {} is ambiguous; choose one of {}", op, choices));
}

std::vector<OpClass> Registry::ops() const {
  std::unique_lock lock(state_->mutex);
  std::vector<detail::Table::Entry> entries = state_->table.entries();
  lock.unlock();
  std::ranges::sort(entries, {}, [](const detail::Table::Entry& entry) {
    const bool is_custom = entry->key.category == Category::custom;
    return std::tuple(is_custom, entry->key.category,
                      is_custom ? std::string_view(entry->op->name) : "", entry->key.number);
  });
  std::vector<OpClass> handles;
  handles.reserve(entries.size());
  for (auto& entry : entries) handles.push_back(detail::Access::wrap<OpClass>(std::move(entry)));
  return handles;
}

}  // namespace opdock
