#include "cli/json.hpp"

#include <nlohmann/json.hpp>

#include "cli/op_info.hpp"

namespace opdock::cli {
namespace {

using Json = nlohmann::ordered_json;

void print(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

template <class Item>
Json array_of(const std::vector<Item>& items, auto describe) {
  Json array = Json::array();
  for (const Item& item : items) describe(array.emplace_back(), item);
  return array;
}

/// JSON has no infinity or NaN, so those are strings.
Json default_of(const AttributeSpec& spec) {
  const auto as_json = [&]<class T>(const T& value) -> Json {
    if constexpr (std::same_as<T, double>) {
      if (!std::isfinite(value)) return fmt::format("{}", value);
    } else if constexpr (std::same_as<T, int64_t>) {
      if (spec.type == AttributeType::boolean) return value != 0;
    }
    if constexpr (std::same_as<T, Tensor>) {
      return {};
    } else {
      return value;
    }
  };
  return std::visit(as_json, *spec.fallback);
}

}  // namespace

void print_json(const std::vector<OpClass>& ops) {
  print(array_of(ops, [](Json& json, const OpClass& op) {
    json["category"] = std::string(name(op.category()));
    json["number"] = op.number();
    json["name"] = op.name();
    json["plugin"] = op.plugin().name();
    json["doc"] = op.doc();
    json["params"] = op.params();
    json["attributes"] = array_of(op.attributes(), [](Json& entry, const AttributeSpec& spec) {
      entry["name"] = spec.name;
      entry["type"] = std::string(name(spec.type));
      entry["required"] = spec.is_required;
      entry["default"] = spec.fallback ? default_of(spec) : Json();
    });
    json["uses"] = op.uses();
    json["aliases"] = op.aliases();
    json["overrides"] = overridden_plugins(op);
  }));
}

void print_json(const std::vector<Plugin>& plugins, const std::vector<LoadFailure>& failures) {
  Json all;
  all["loaded"] = array_of(plugins, [](Json& json, const Plugin& plugin) {
    json["name"] = plugin.name();
    json["version"] = plugin.version();
    json["path"] = plugin.path().native();
    json["ops"] = plugin.op_count();
  });
  all["failed"] = array_of(failures, [](Json& json, const LoadFailure& failure) {
    json["path"] = failure.path.native();
    json["reason"] = failure.reason;
  });
  print(all);
}

void print_json(const Survey& survey) {
  const auto variable = [&](Json& json, int index) {
    json["name"] = survey.variables[index].name;
    json["dtype"] = type_name(survey.variables[index]);
    json["shape"] = survey.variables[index].shape ? Json(*survey.variables[index].shape) : Json();
    if (!survey.variables[index].size_names.empty())
      json["size_names"] = survey.variables[index].size_names;
  };
  Json all;
  all["runnable"] = survey.is_runnable();
  all["nodes"] = survey.saved_nodes;
  all["needed_nodes"] = survey.needed_nodes;
  all["constant_bytes"] = survey.constant_bytes;
  all["metadata"] = Json::object();
  for (const auto& [key, text] : survey.metadata) all["metadata"][key] = text;
  all["data_files"] =
      array_of(survey.data_files,
               [](Json& json, const std::filesystem::path& file) { json = file.native(); });
  all["inputs"] = array_of(survey.inputs, [&](Json& json, int index) {
    variable(json, index);
    json["has_default"] = survey.variables[index].value.has_value();
  });
  all["outputs"] = array_of(survey.outputs, variable);
  all["ops"] = array_of(survey.ops, [](Json& json, const Survey::Use& use) {
    json["name"] = use.name;
    json["plugin"] = use.plugin.empty() ? Json() : Json(use.plugin);
    json["nodes"] = use.nodes;
    if (!use.uses.empty()) json["uses"] = use.uses;
  });
  all["plugins"] =
      array_of(survey.plugins, [](Json& json, const Plugin& plugin) { json = plugin.name(); });
  all["missing"] = array_of(survey.obstacles, [](Json& json, const Survey::Obstacle& obstacle) {
    json["op"] = obstacle.op;
    json["reason"] = obstacle.reason;
    json["nodes"] = obstacle.nodes;
    json["needed"] = obstacle.is_needed;
    json["refused"] = obstacle.is_refusal;
  });
  all["warnings"] = array_of(survey.warnings, [](Json& json, const GraphWarning& warning) {
    json["node"] = warning.node;
    json["text"] = warning.text;
  });
  print(all);
}

}  // namespace opdock::cli
