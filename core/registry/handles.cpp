// What the handles Plugin and OpClass tell of themselves.
#include <algorithm>

#include "registry/callees.hpp"

namespace opdock {

const std::string& Plugin::name() const { return loaded_->name; }
const std::string& Plugin::version() const { return loaded_->version; }
const std::filesystem::path& Plugin::path() const { return loaded_->path; }
size_t Plugin::op_count() const { return loaded_->ops.size(); }

const std::string& OpClass::name() const { return binding_->op->name; }
Category OpClass::category() const { return binding_->key.category; }
int64_t OpClass::number() const { return binding_->key.number; }
Plugin OpClass::plugin() const { return detail::Access::wrap<Plugin>(binding_->plugin); }
const std::string& OpClass::doc() const { return binding_->op->doc; }
const std::string& OpClass::params() const { return binding_->op->params; }
const std::vector<std::string>& OpClass::aliases() const { return binding_->op->aliases; }
const std::string& OpClass::samples() const { return binding_->op->samples; }
bool OpClass::updates_inputs() const { return binding_->op->has(OD_UPDATES_INPUTS); }

const std::vector<std::string>& OpClass::uses() const { return binding_->op->uses; }

const std::vector<AttributeSpec>& OpClass::attributes() const {
  return binding_->declaring_op().attributes;
}

std::string OpClass::missing_callee() const {
  return binding_->callees ? binding_->callees->missing() : "";
}

std::optional<OpClass> OpClass::beneath() const {
  const auto& below = binding_->beneath;
  if (!below) return std::nullopt;
  return OpClass(std::make_shared<detail::Binding>(below->plugin, below->op, below->key,
                                                   below->beneath, binding_->callees));
}

std::vector<Plugin> OpClass::plugins() const {
  std::vector<detail::Table::Entry> stacks{binding_};
  if (binding_->callees)
    std::ranges::copy(binding_->callees->entries(), std::back_inserter(stacks));
  std::vector<Plugin> all;
  for (const detail::Table::Entry& stack : stacks)
    for (const detail::Binding* op = stack.get(); op != nullptr; op = op->beneath.get())
      if (const auto plugin = detail::Access::wrap<Plugin>(op->plugin);
          std::ranges::count(all, plugin) == 0)
        all.push_back(plugin);
  return all;
}

bool OpClass::operator==(const OpClass& other) const {
  return binding_->op == other.binding_->op && binding_->key == other.binding_->key;
}

decltype(od_op::make)& detail::factory_of(const OpClass& op) {
  return const_cast<Op*>(Access::binding(op)->op)->make;
}

bool detail::is_override(const OpClass& op) { return Access::binding(op)->op->overrides(); }

}  // namespace opdock
