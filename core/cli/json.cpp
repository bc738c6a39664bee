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

}  // namespace

void print_json(const std::vector<OpClass>& ops) {
  print(array_of(ops, [](Json& json, const OpClass& op) {
    json["category"] = std::string(name(op.category()));
    json["number"] = op.number();
    json["name"] = op.name();
    json["plugin"] = op.plugin().name();
    json["doc"] = op.doc();
    json["params"] = op.params();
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
    json["ops"] = op_count(plugin);
  });
  all["failed"] = array_of(failures, [](Json& json, const LoadFailure& failure) {
    json["path"] = failure.path.native();
    json["reason"] = failure.reason;
  });
  print(all);
}

}  // namespace opdock::cli
