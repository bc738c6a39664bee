#include "registry/callees.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "registry/names.hpp"

namespace opdock::detail {
namespace {

constexpr std::string_view any_op = "*";

bool is_own_name(const Binding& caller, std::string_view text) {
  if (!caller.op->overrides()) return false;
  if (text == key_text(caller.key)) return true;
  const size_t slash = text.find('/');
  if (slash != std::string_view::npos && text.substr(0, slash) != name(caller.key.category))
    return false;
  const std::string_view bare = text.substr(slash + 1);
  return bare == caller.op->name || std::ranges::count(caller.op->aliases, bare) > 0;
}

Table::Entry beneath(const Binding& caller) {
  ensure(caller.beneath != nullptr, "it invokes the op beneath it, but there is none");
  return caller.beneath;
}

}  // namespace

Callees::Callees(const Binding& op, const Table& table,
                 const std::function<std::shared_ptr<const Table>()>& snapshot) {
  for (std::vector<const Binding*> pending{&op}; !pending.empty();) {
    const Binding& caller = *pending.back();
    pending.pop_back();
    if (caller.beneath) pending.push_back(caller.beneath.get());
    for (const std::string& used : caller.op->uses) {
      if (used == any_op) all_ = snapshot();
      if (used == any_op || by_name_.contains(used) || is_own_name(caller, used)) continue;
      Found& found = by_name_[used] = {table.find(used), {}};
      if (found.op) {
        pending.push_back(found.op.get());
        continue;
      }
      found.problem = visible(table.why_missing(used));
      if (missing_.empty())
        missing_ = message_of("{} uses {}, but {}", caller.op->name, used, found.problem.c_str());
    }
  }
}

Table::Entry Callees::resolve(const Callees* callees, const Binding& caller,
                              std::string_view name) {
  if (is_own_name(caller, name)) return beneath(caller);
  const std::vector<std::string>& uses = caller.op->uses;
  if (std::ranges::count(uses, name) == 0 && std::ranges::count(uses, any_op) == 0)
    throw_error("it invokes {0}, but the ops that it uses are {1}; add .uses(\"{0}\")", name,
                listed(uses).c_str());
  const auto declared = callees->by_name_.find(name);
  Found found =
      declared != callees->by_name_.end() ? declared->second : Found{callees->all_->find(name), {}};
  if (!found.op && found.problem.empty()) found.problem = visible(callees->all_->why_missing(name));
  ensure(found.op != nullptr, "it invokes {}, but {}", name, found.problem.c_str());
  // An override may also name its key as the op beneath it does.
  for (const Binding* layer = found.op.get(); layer != nullptr; layer = layer->beneath.get())
    if (layer->op == caller.op && caller.op->overrides()) return beneath(*layer);
  return found.op;
}

std::vector<Table::Entry> Callees::entries() const {
  if (all_) return all_->entries();
  std::vector<Table::Entry> all;
  for (const auto& [name, found] : by_name_)
    if (found.op) all.push_back(found.op);
  return all;
}

}  // namespace opdock::detail
