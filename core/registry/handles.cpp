// What the handles Plugin and OpClass tell of themselves.
#include <algorithm>

#include "registry/binding.hpp"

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

std::optional<OpClass> OpClass::beneath() const {
  return binding_->beneath ? std::optional(OpClass(binding_->beneath)) : std::nullopt;
}

std::vector<Plugin> OpClass::plugins() const {
  std::vector<Plugin> all;
  for (std::optional<OpClass> op = *this; op; op = op->beneath())
    if (std::ranges::count(all, op->plugin()) == 0) all.push_back(op->plugin());
  return all;
}

bool OpClass::operator==(const OpClass& other) const {
  return binding_->op == other.binding_->op && binding_->key == other.binding_->key;
}

}  // namespace opdock
