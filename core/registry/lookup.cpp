// Reading a registry: finding ops, and saying why one is not there.

#include <algorithm>
#include <opdock/message.hpp>

#include "registry/callees.hpp"
#include "registry/names.hpp"
#include "registry/staging.hpp"
#include "registry/state.hpp"

namespace opdock {
namespace {

[[noreturn]] void not_found(const Registry& registry, const std::string& reason) {
  throw OpNotFound(detail::visible(reason) + detail::load_failures(registry));
}

}  // namespace

std::string detail::load_failures(const Registry& registry) {
  std::string text;
  for (const LoadFailure& failure : registry.failures())
    text += message_of("\n  {} failed to load: {}", failure.path.string(), failure.reason);
  return text;
}

[[gnu::always_inline]] inline std::optional<OpClass> Registry::State::handle(
    detail::Table::Entry entry) {
  if (!entry) return std::nullopt;
  if (detail::uses_ops(*entry)) [[unlikely]]
    entry = linked(*entry);
  return detail::Access::wrap<OpClass>(std::move(entry));
}

[[gnu::noinline]] detail::Table::Entry Registry::State::linked(const detail::Binding& op) {
  detail::Table::Entry& known = derived.handles[&op];
  if (!known) known = with_callees(op);
  return known;
}

[[gnu::cold]] detail::Table::Entry Registry::State::with_callees(const detail::Binding& op) {
  const auto snapshot = [&] {
    if (!derived.snapshot) derived.snapshot = std::make_shared<const detail::Table>(plugins);
    return derived.snapshot;
  };
  return std::make_shared<detail::Binding>(
      op.plugin, op.op, op.key, op.beneath,
      std::make_shared<const detail::Callees>(op, table, snapshot));
}

std::string Registry::State::why_missing(std::string_view op) {
  const std::scoped_lock lock(mutex);
  return table.why_missing(op);
}

std::optional<OpClass> Registry::find(Category category, int64_t number) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->handle(state_->table.find({category, number}));
}

std::optional<OpClass> Registry::find(Category category, std::string_view name) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->handle(state_->table.find(category, name));
}

std::optional<OpClass> Registry::find(std::string_view op) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->handle(state_->table.find(op));
}

OpClass Registry::at(Category category, int64_t number) const {
  if (auto op = find(category, number)) return *std::move(op);
  not_found(*this, state_->why_missing(detail::key_text({category, number})));
}

OpClass Registry::at(Category category, std::string_view name) const {
  if (auto op = find(category, name)) return *std::move(op);
  std::unique_lock lock(state_->mutex);
  const std::string reason = state_->table.no_such_op(detail::qualified(category, name));
  lock.unlock();
  not_found(*this, reason);
}

OpClass Registry::at(std::string_view op) const {
  if (auto found = find(op)) return *std::move(found);
  not_found(*this, state_->why_missing(op));
}

[[gnu::cold]] OpClass Registry::compose(const od_plugin& plugin) const {
  const State::Loaded staged = detail::stage_plugin(plugin, nullptr, {});
  detail::ensure(staged->ops.size() == 1, "compose takes one op, but got {}", staged->ops.size());
  const detail::Binding alone{staged, staged->ops.data(), staged->ops[0].keys[0], nullptr};
  const std::scoped_lock lock(state_->mutex);
  return detail::Access::wrap<OpClass>(state_->with_callees(alone));
}

[[gnu::cold]] std::vector<OpClass> Registry::ops() const {
  std::vector<OpClass> handles;
  if (const std::scoped_lock lock(state_->mutex); true)
    for (auto& entry : state_->table.entries())
      handles.push_back(*state_->handle(std::move(entry)));
  std::ranges::sort(handles, {}, [](const OpClass& op) {
    const bool is_custom = op.category() == Category::custom;
    return std::tuple(is_custom, op.category(), is_custom ? std::string_view(op.name()) : "",
                      op.number());
  });
  return handles;
}

}  // namespace opdock
