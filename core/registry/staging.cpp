#include "registry/staging.hpp"

#include <algorithm>
#include <opdock/message.hpp>
#include <opdock/registry.hpp>
#include <ranges>

#include "registry/attributes.hpp"
#include "registry/boundary.hpp"

namespace opdock::detail {
namespace {

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

void check_name(const std::string& op_name) {
  const auto is_reserved = [](unsigned char letter) {
    return letter <= ' ' || letter == '/' || letter == ',';
  };
  ensure(!op_name.empty() && std::none_of(op_name.begin(), op_name.end(), is_reserved) &&
             op_name.find_first_not_of("-0123456789") != std::string::npos,
         "'{}' cannot name an op: it must not be empty or a number, nor hold a space, '/' or ','",
         op_name);
}

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names;
  for (const auto piece : std::views::split(list, ',')) {
    const std::string_view entry(piece.begin(), piece.end());
    names.emplace_back(entry.substr(entry.starts_with(' ') ? 1 : 0));
  }
  if (list.ends_with(',')) names.pop_back();
  return names;
}

Op copy_op(const od_op& given) {
  Op op;
  op.state = own_state(given.state, given.destroy);
  op.name = text_of(given.name);
  check_name(op.name);
  ensure(given.make != nullptr, "op '{}' has no factory", op.name);
  op.doc = text_of(given.doc);
  op.params = text_of(given.params);
  op.samples = text_of(given.samples);
  op.aliases = split_names(text_of(given.aliases));
  std::ranges::for_each(op.aliases, check_name);
  op.uses = split_names(text_of(given.uses));
  try {
    op.attributes = specs_from(given.attributes, given.attribute_count);
  } catch (const Error& error) {
    throw_error("op '{}': {}", op.name, error.what());
  }
  // A functor's members go by position, so one left out would displace the later ones.
  for (const AttributeSpec& spec : op.attributes)
    ensure(
        (given.flags & OD_ALL_AS_FLOATS) == 0 || spec.fallback || spec.is_required,
        "op '{}': attribute '{}' is a functor's member, so it needs a default or must be required",
        op.name, spec.name);
  if (op.params.empty()) op.params = params_text(op.attributes);
  op.flags = given.flags;
  op.weights = given.weights;
  op.make = given.make;
  for (int64_t i = 0; i < given.key_count; ++i)
    op.keys.push_back({static_cast<Category>(given.keys[i].category), given.keys[i].number});
  if (op.keys.empty()) op.keys.emplace_back();
  for (Key& key : op.keys) {
    ensure(!name(key.category).empty(), "op '{}' claims a number in category {}, which is unknown",
           op.name, static_cast<int>(key.category));
    if (key.category == Category::custom) key.number = custom_op_number(op.name);
  }
  return op;
}

struct Registrar : od_registrar {
  explicit Registrar(std::vector<Op>& staged)
      : od_registrar{sizeof(od_registrar), &add_op, &record}, ops(staged) {}

  static int record(od_registrar* self, const char* message, const od_detail* details,
                    int32_t count) {
    auto& first = static_cast<Registrar*>(self)->failure;
    if (!first) first = format_message(message, details, count);
    return OD_FAILED;
  }

  static int add_op(od_registrar* self, const od_op* op) {
    try {
      ensure(op != nullptr, "it lists a null op");
      static_cast<Registrar*>(self)->ops.push_back(copy_op(copy_sized(op)));
      return OD_OK;
    } catch (const std::exception& error) {
      return record(self, error.what(), nullptr, 0);
    }
  }

  std::vector<Op>& ops;
  std::optional<std::string> failure;
};

}  // namespace

std::shared_ptr<const LoadedPlugin> stage_plugin(const od_plugin& plugin,
                                                 std::shared_ptr<const void> library,
                                                 std::filesystem::path path) {
  ensure(plugin.abi_major == OD_ABI_MAJOR && plugin.abi_minor <= OD_ABI_MINOR,
         "it needs plugin ABI {}.{}, but this opdock has {}.{}", plugin.abi_major, plugin.abi_minor,
         int{OD_ABI_MAJOR}, int{OD_ABI_MINOR});
  const auto staged = std::make_shared<LoadedPlugin>();
  staged->library = std::move(library);
  staged->name = text_of(plugin.name);
  staged->version = text_of(plugin.version);
  staged->path = std::move(path);
  ensure(!staged->name.empty() && plugin.ops != nullptr, "it lacks a name or a list of ops");
  Registrar registrar(staged->ops);
  const int status = call_plugin(registrar, [&] { return plugin.ops(plugin.context, &registrar); });
  if (status != OD_OK || registrar.failure)
    throw_error("plugin '{}' failed to list its ops: {}", staged->name,
                registrar.failure.value_or("it gave no reason"));
  return staged;
}

}  // namespace opdock::detail
