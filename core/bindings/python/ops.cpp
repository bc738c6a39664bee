// The registry and its ops. The GIL is held while the registry changes, so that no other thread of
// Python can fork while it is half changed.
#include <nanobind/stl/filesystem.h>

#include <opdock/legacy_op_mapper.hpp>

#include "arguments.hpp"
#include "arrays.hpp"
#include "op.hpp"

namespace opdock::python {
namespace {

uint64_t registry_changes = 0;

std::vector<Tensor> inputs_of(const OpClass& op, const nb::tuple& given, Args& args) {
  std::vector<Tensor> inputs;
  std::vector<std::pair<size_t, nb::handle>> floats;
  inputs.reserve(given.size());
  for (size_t position = 0; position < given.size(); ++position) try {
      const nb::handle object = given[position];
      if (object.is_none()) {
        args.absent_inputs.push_back(static_cast<int64_t>(position));
      } else if (PyFloat_CheckExact(object.ptr())) {
        floats.emplace_back(inputs.size() + floats.size(), object);
      } else {
        inputs.push_back(tensor_of(object));
      }
    } catch (...) {
      blame(detail::message_of("{}: input {}", op.name(), position));
    }
  if (floats.empty()) return inputs;
  std::vector<DType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &Tensor::dtype);
  for (const auto& [place, number] : floats)
    inputs.insert(inputs.begin() + place, float_beside(number, types));
  return inputs;
}

std::vector<Tensor> targets_of(const OpClass& op, nb::handle out) try {
  if (!nb::isinstance<nb::tuple>(out) && !nb::isinstance<nb::list>(out)) return {target_of(out)};
  std::vector<Tensor> targets;
  for (const nb::handle target : nb::tuple(out)) targets.push_back(target_of(target));
  return targets;
} catch (...) {
  blame(detail::message_of("{}: out", op.name()));
}

nb::object call(nb::pointer_and_handle<Op> self, const nb::args& given,
                const nb::kwargs& keywords) {
  if (const nb::handle trace = open_trace())
    return call_python(self.h.attr("_trace"), nb::make_tuple(trace, given, keywords));
  const OpClass op = self.p->current();
  nb::object out;
  Args args = args_of(op, keywords, out);
  const std::vector<Tensor> inputs = inputs_of(op, given, args);
  if (out) {
    const std::vector<Tensor> targets = targets_of(op, out);
    if (args.outputs == 0) args.outputs = static_cast<int>(targets.size());
    const auto run = [&] { op.run_into(inputs, targets, args); };
    run_in_core(std::cref(run));
    return out;
  }
  std::vector<Tensor> results = in_core([&] { return op.run(inputs, args); });
  if (results.size() == 1) return array_of(std::move(results[0]));
  return nb::tuple(list_of(results, array_of));
}

nb::list attributes_of(const Op& op) {
  return list_of(op.held.attributes(), [](const AttributeSpec& spec) {
    return nb::make_tuple(str_of(spec.name), str_of(name(spec.type)),
                          spec.fallback ? object_of(*spec.fallback, spec.type) : nb::none(),
                          spec.is_required);
  });
}

void define_op(nb::module_& module) {
  nb::class_<Op>(module, "Op")
      .def("__init__",
           [](Op* self, const nb::str& op) { new (self) Op(detail::op_named(text_of(op))); })
      .def("__init__",
           [](Op* self, const nb::str& category, int64_t number) {
             new (self)
                 Op(LegacyOpMapper::get_legacy_op_class_for_id(category_from(category), number));
           })
      .def(nb::init<const Definition&>())
      .def("__call__", call)
      .def("_is", [](const Op& self, const Op& other) { return self.held == other.held; })
      .def("_attributes", attributes_of)
      .def_prop_ro("name", [](const Op& self) { return str_of(self.held.name()); })
      .def_prop_ro("category", [](const Op& self) { return str_of(name(self.held.category())); })
      .def_prop_ro("number", [](const Op& self) { return self.held.number(); })
      .def_prop_ro("plugin", [](const Op& self) { return self.held.plugin(); })
      .def_prop_ro("doc", [](const Op& self) { return str_of(self.held.doc()); })
      .def_prop_ro("params", [](const Op& self) { return str_of(self.held.params()); })
      .def_prop_ro("aliases", [](const Op& self) { return list_of(self.held.aliases(), str_of); });
  module.def("op_keys", [] {
    return list_of(default_registry().ops(), [](const OpClass& op) {
      return nb::make_tuple(str_of(name(op.category())), op.number());
    });
  });
}

void define_plugin(nb::module_& module) {
  nb::class_<Plugin>(module, "Plugin", "A loaded plugin.")
      .def_prop_ro("name", [](const Plugin& self) { return str_of(self.name()); })
      .def_prop_ro("version", [](const Plugin& self) { return str_of(self.version()); })
      .def_prop_ro(
          "path",
          [](const Plugin& self) {
            return self.path().empty() ? nb::none() : nb::cast(self.path());
          },
          "Its file, or None for ops that Python defines.")
      .def(
          "__eq__", [](const Plugin& self, const Plugin& other) { return self == other; },
          nb::is_operator())
      .def("__hash__", [](const Plugin& self) { return nb::hash(str_of(self.name())); })
      .def("__repr__",
           [](const Plugin& self) { return str_of("<opdock plugin " + self.name() + ">"); });
  module.def(
      "load_plugin",
      [](nb::handle given) {
        const std::filesystem::path path = path_of(given);
        const size_t count = default_registry().plugins().size();
        Plugin plugin = default_registry().load(path);
        if (default_registry().plugins().size() != count) ++registry_changes;
        return plugin;
      },
      nb::arg("path"), nb::sig("def load_plugin(path: str | os.PathLike) -> opdock.Plugin"),
      "Adds the ops of a plugin library. Loading it again does nothing.\n\n"
      "Graphs that were loaded earlier do not see it.");
  module.def(
      "unload_plugin",
      [](const Plugin& plugin) {
        default_registry().unload(plugin);
        ++registry_changes;
      },
      nb::arg("plugin"),
      "Removes a plugin's ops. Graphs that hold them keep working, and so do direct calls of "
      "them.");
  module.def(
      "add",
      [](const Definition& definition, const Plugin* replaced) {
        ++registry_changes;
        if (replaced != nullptr) default_registry().unload(*replaced);
        return definition.add();
      },
      nb::arg("definition"), nb::arg("replaced").none());
  module.def(
      "plugins", [] { return list_of(default_registry().plugins(), std::identity()); },
      "The plugins, in the order of loading.");
}

}  // namespace

Op::Op(OpClass found) : held(std::move(found)), changes_(registry_changes) {}

Op::Op(const Definition& definition) : Op(definition.compose()) { definition_ = definition; }

OpClass Op::current() {
  if (changes_ == registry_changes) [[likely]]
    return held;
  changes_ = registry_changes;
  std::optional<OpClass> found;
  if (definition_) {
    found = definition_->compose();
  } else if (held.plugin().path().empty()) {
    found = default_registry().find(held.category(), held.number());
    if (found != held) found.reset();  // Another op has taken its place.
  }
  if (found) std::swap(held, *found);  // Freeing the old op can run Python, so that is last.
  return held;
}

Category category_from(nb::handle name) {
  const std::string text = text_of(name);
  if (const std::optional<Category> category = category_named(text)) return *category;
  throw OpNotFound(detail::message_of("there is no op category '{}'", text));
}

void define_ops(nb::module_& module) {
  define_plugin(module);
  define_op(module);
}

}  // namespace opdock::python
