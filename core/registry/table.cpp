#include "registry/table.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "base/as_integer.hpp"
#include "registry/names.hpp"

namespace opdock::detail {
namespace {

std::string describe(const LoadedPlugin& plugin, const Op& op) {
  const std::string place = plugin.path.empty() ? "in this process" : plugin.path.string();
  return fmt::format("op '{}' of plugin '{}' ({})", op.name, plugin.name, place);
}

/// The one op of a stack that is not an override, if any.
const Binding* base_of(const Binding* stack) {
  while (stack != nullptr && stack->op->overrides()) stack = stack->beneath.get();
  return stack;
}

/// A copy of a stack with `base` beneath it, so that the order of loading does not matter.
Table::Entry slide_under(const Table::Entry& stack, Table::Entry base) {
  if (!stack) return base;
  return std::make_shared<Binding>(stack->plugin, stack->op, stack->key,
                                   slide_under(stack->beneath, std::move(base)));
}

}  // namespace

[[gnu::cold]] void Table::add(const std::shared_ptr<const LoadedPlugin>& plugin) {
  for (const Op& op : plugin->ops)
    for (const Key key : op.keys) bind(plugin, op, key);
}

[[gnu::cold]] void Table::bind(const std::shared_ptr<const LoadedPlugin>& plugin, const Op& op,
                               Key key) {
  const auto refuse_clash = [&](const Binding* holder, const std::string& what) {
    throw_error("{} claims {}, which {} holds; declare it an override to replace that",
                describe(*plugin, op), what, describe(*holder->plugin, *holder->op));
  };
  Slot& slot = *by_key_.try_emplace(key).first;
  Entry& stack = slot.second;
  Entry beneath = stack;
  const auto claim_name = [&](std::string_view op_name) {
    std::vector<const Slot*>& slots = by_name_[op_name];
    const auto held = std::find_if(slots.begin(), slots.end(), [&](const Slot* other) {
      return other->first.category == key.category;
    });
    if (held == slots.end()) return slots.push_back(&slot);
    const Entry holder = (*held)->second;
    if (*held == &slot || holder->op == &op) return;
    if (op.overrides()) {
      *held = &slot;
      if (!beneath) beneath = holder;
    } else if (const Binding* base = base_of(holder.get())) {
      refuse_clash(base, "the name " + qualified(key.category, op_name));
    }
  };
  if (const Binding* base = base_of(stack.get()); base != nullptr && !op.overrides())
    refuse_clash(base, key.category == Category::custom ? "the name " + op.name : key_text(key));
  claim_name(op.name);
  for (const std::string& alias : op.aliases) claim_name(alias);
  stack = op.overrides() ? std::make_shared<Binding>(plugin, &op, key, beneath)
                         : slide_under(stack, std::make_shared<Binding>(plugin, &op, key, nullptr));
}

Table::Entry Table::find(Key key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

[[gnu::flatten]] Table::Entry Table::find(Category category, std::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end())
    for (const Slot* slot : found->second)
      if (slot->first.category == category) return slot->second;
  return nullptr;
}

Table::Entry Table::find(std::string_view op) const {
  if (const size_t slash = op.find('/'); slash != std::string_view::npos) {
    const std::optional<Category> category = category_named(op.substr(0, slash));
    if (!category) return nullptr;
    if (Entry entry = find(*category, op.substr(slash + 1))) return entry;
    const auto number = as_integer(op.substr(slash + 1));
    return number ? find({*category, *number}) : nullptr;
  }
  if (Entry custom = find(Category::custom, op)) return custom;
  const std::vector<Entry> matches = named(op);
  return matches.size() == 1 ? matches.front() : nullptr;
}

[[gnu::cold]] std::string Table::why_missing(std::string_view op) const {
  std::string choices;
  for (const Entry& match : named(op))
    choices += (choices.empty() ? "" : ", ") + qualified(match->key.category, op);
  if (choices.empty()) return no_such_op(op);
  return fmt::format("the name {} is ambiguous; choose one of {}", op, choices);
}

[[gnu::cold]] std::string Table::no_such_op(std::string_view op) const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : by_key_) {
    names.push_back(qualified(key.category, entry->op->name));
    for (const std::string& alias : entry->op->aliases)
      names.push_back(qualified(key.category, alias));
  }
  std::string message = fmt::format("there is no op {}", op);
  const size_t slash = op.find('/');
  if (slash != std::string_view::npos && !category_named(op.substr(0, slash)))
    message += fmt::format(", and no category '{}'", op.substr(0, slash));
  if (names.empty()) message += "; no plugin is loaded";
  return as_integer(op.substr(slash + 1)) ? message : message + suggest(op, names);
}

std::vector<Table::Entry> Table::named(std::string_view name) const {
  std::vector<Entry> matches;
  if (const auto found = by_name_.find(name); found != by_name_.end())
    for (const Slot* slot : found->second) matches.push_back(slot->second);
  return matches;
}

std::vector<Table::Entry> Table::entries() const {
  std::vector<Entry> all;
  all.reserve(by_key_.size());
  for (const auto& [key, entry] : by_key_) all.push_back(entry);
  return all;
}

}  // namespace opdock::detail
