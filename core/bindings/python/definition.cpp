// Listing a Python function as an op.
#include <opdock/registry.hpp>

#include "arguments.hpp"
#include "module.hpp"
#include "tracing.hpp"

namespace opdock::python {
namespace {

using Factory = std::shared_ptr<PyObject>;

int list_op(void* context, od_registrar* registrar) {
  const Definition& self = *static_cast<const Definition*>(context);
  return detail::guarded(registrar, [&] {
    std::vector<NamedValue> fallbacks;
    std::vector<od_declaration> declared;
    fallbacks.reserve(self.attributes.size());
    for (const auto& [label, type, fallback, is_required] : self.attributes) {
      od_attribute attribute =
          fallbacks.emplace_back(named_value(label, fallback.value_or(0.0), nullptr)).handle();
      attribute.type = static_cast<int32_t>(type);
      declared.push_back({attribute, fallback      ? OD_DEFAULTED
                                     : is_required ? OD_REQUIRED
                                                   : OD_OPTIONAL});
    }
    const od_key key{static_cast<int32_t>(self.key.category), self.key.number};
    od_op op{};
    op.size = sizeof op;
    op.flags = OD_SLOW_FACTORY | OD_OPTIONAL_INPUTS | (self.overrides ? OD_OVERRIDES : 0);
    op.name = self.name.c_str();
    op.make = [](const void* state, od_call* call) {
      return trace_factory(static_cast<const Factory*>(state)->get(), call);
    };
    op.keys = &key;
    op.key_count = 1;
    op.doc = self.doc.c_str();
    op.state = new Factory(share(self.factory));
    op.destroy = [](void* state) { delete static_cast<Factory*>(state); };
    op.attributes = declared.data();
    op.attribute_count = std::ssize(declared);
    op.uses = "*";
    detail::check(registrar->add(registrar, &op));
  });
}

od_plugin plugin_of(const Definition& self) {
  return {OD_ABI_MAJOR, OD_ABI_MINOR, self.plugin.c_str(),
          "",           list_op,      const_cast<Definition*>(&self)};
}

void construct(Definition* self, nb::handle plugin, nb::handle doc, nb::handle label,
               nb::handle category, int64_t number, bool overrides, const nb::list& attributes,
               nb::handle factory) {
  std::vector<AttributeSpec> specs;
  for (const nb::handle each : attributes) {
    const nb::object fallback = each[2];
    specs.push_back({text_of(each[0]), attribute_type_named(each[1]),
                     fallback.is_none() ? std::nullopt : std::optional(attribute_of(fallback)),
                     nb::cast<bool>(each[3])});
  }
  new (self) Definition{
      text_of(plugin), text_of(label),   text_of(doc),       {category_from(category), number},
      overrides,       std::move(specs), nb::borrow(factory)};
}

}  // namespace

Plugin Definition::add() const { return default_registry().add(plugin_of(*this)); }

OpClass Definition::compose() const { return default_registry().compose(plugin_of(*this)); }

void define_definitions(nb::module_& module) {
  nb::class_<Definition>(module, "Definition").def("__init__", construct);
}

}  // namespace opdock::python
