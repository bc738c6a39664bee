#include "registry/attributes.hpp"

#include <algorithm>
#include <opdock/message.hpp>

namespace opdock {
namespace {

using Reals = std::vector<double>;
using Texts = std::vector<std::string>;

bool is_list(AttributeType type) {
  return type >= AttributeType::reals && type <= AttributeType::texts;
}

std::string element_text(const auto& element) { return fmt::format("{}", element); }
std::string element_text(const std::string& text) { return fmt::format("{:?}", text); }
std::string element_text(const Tensor& /*tensor*/) { return "a tensor"; }

template <class T>
std::string element_text(const std::vector<T>& list) {
  constexpr size_t most_shown = 32;
  std::string text;
  for (size_t i = 0; i < std::min(list.size(), most_shown); ++i)
    text.append(i == 0 ? "" : ", ").append(element_text(list[i]));
  return fmt::format("[{}{}]", text, list.size() > most_shown ? ", ..." : "");
}

std::string default_text(const AttributeSpec& spec) {
  if (spec.type != AttributeType::boolean) return detail::value_text(*spec.fallback);
  return std::get<int64_t>(*spec.fallback) != 0 ? "true" : "false";
}

template <class T>
bool is_empty(const Attribute& value) {
  const T* list = std::get_if<T>(&value);
  return list != nullptr && list->empty();
}

}  // namespace

std::string_view name(AttributeType type) {
  constexpr std::string_view names[] = {"float", "int",     "string", "floats",
                                        "ints",  "strings", "tensor", "bool"};
  const auto index = static_cast<size_t>(type) - OD_ATTRIBUTE_FLOAT;
  return index < std::size(names) ? names[index] : "";
}

namespace detail {

std::string to_text(const AttributeSpec& spec) {
  return fmt::format("{}: {}{}", spec.name, name(spec.type),
                     spec.fallback      ? " = " + default_text(spec)
                     : spec.is_required ? ""
                                        : "?");
}

Attribute attribute_from(const od_attribute& given) {
  const auto type = static_cast<AttributeType>(given.type);
  ensure(given.name != nullptr, "an attribute has no name");
  ensure(!name(type).empty() && (is_list(type) ? given.count >= 0 : given.count == 1) &&
             (given.data != nullptr || given.count == 0),
         "attribute '{}' has an unknown type, or a count that does not suit it", given.name);
  const auto* reals = static_cast<const double*>(given.data);
  const auto* integers = static_cast<const int64_t*>(given.data);
  const auto* texts = static_cast<const od_text*>(given.data);
  const auto text_of = [&](od_text text) {
    ensure(text.size >= 0 && (text.data != nullptr || text.size == 0),
           "attribute '{}' has a text that is null, or of negative size", given.name);
    return std::string(text.data, text.data + text.size);
  };
  switch (type) {
    case AttributeType::real: return *reals;
    case AttributeType::integer:
    case AttributeType::boolean: return *integers;
    case AttributeType::text: return text_of(*texts);
    case AttributeType::reals: return Reals(reals, reals + given.count);
    case AttributeType::integers: return Shape(integers, integers + given.count);
    case AttributeType::tensor: return Tensor();
    case AttributeType::texts: break;
  }
  Texts list(given.count);
  std::transform(texts, texts + given.count, list.begin(), text_of);
  return list;
}

std::optional<Attribute> converted(const Attribute& value, AttributeType type) {
  const auto* real = std::get_if<double>(&value);
  const auto* integer = std::get_if<int64_t>(&value);
  const auto* text = std::get_if<std::string>(&value);
  const auto* integers = std::get_if<Shape>(&value);
  const bool is_empty_list =
      is_empty<Reals>(value) || is_empty<Shape>(value) || is_empty<Texts>(value);
  switch (type) {
    case AttributeType::real:
      if (integer != nullptr) return static_cast<double>(*integer);
      break;
    case AttributeType::boolean:
      if (integer != nullptr && (*integer == 0 || *integer == 1)) return value;
      break;
    case AttributeType::reals:
      if (is_empty_list) return Reals();
      if (integers != nullptr) return Reals(integers->begin(), integers->end());
      if (integer != nullptr) return Reals{static_cast<double>(*integer)};
      if (real != nullptr) return Reals{*real};
      break;
    case AttributeType::integers:
      if (is_empty_list) return Shape();
      if (integer != nullptr) return Shape{*integer};
      break;
    case AttributeType::texts:
      if (is_empty_list) return Texts();
      if (text != nullptr) return Texts{*text};
      break;
    default: break;
  }
  // The variant's alternatives are in the order of the types.
  if (value.index() == static_cast<size_t>(type) - OD_ATTRIBUTE_FLOAT) return value;
  return std::nullopt;
}

std::string value_text(const Attribute& value) {
  return std::visit([](const auto& held) { return element_text(held); }, value);
}

std::vector<AttributeSpec> specs_from(const od_declaration* declarations, int64_t count) {
  std::vector<AttributeSpec> specs;
  for (int64_t i = 0; i < count; ++i) {
    const auto& [attribute, need] = declarations[i];
    const std::string label = attribute.name != nullptr ? attribute.name : "";
    const auto type = static_cast<AttributeType>(attribute.type);
    ensure(!label.empty() && label.find_first_of("=, ") == std::string::npos,
           "'{}' cannot name an attribute: it must not be empty, nor hold a space, '=' or ','",
           label);
    ensure(std::ranges::count(specs, label, &AttributeSpec::name) == 0,
           "attribute '{}' is declared twice", label);
    ensure(!name(type).empty() && (type != AttributeType::tensor || need != OD_DEFAULTED),
           "attribute '{}' has an unknown type, or is a tensor with a default", label);
    specs.push_back({label, type, std::nullopt, need == OD_REQUIRED});
    if (need == OD_DEFAULTED) specs.back().fallback = attribute_from(attribute);
  }
  return specs;
}

std::string params_text(const std::vector<AttributeSpec>& specs) {
  std::string text;
  for (const AttributeSpec& spec : specs) {
    text.append(text.empty() ? "" : ",").append(spec.name);
    if (spec.fallback) {
      text.append("=").append(default_text(spec));
    } else if (is_list(spec.type)) {
      text.append("...");
    }
  }
  return text;
}

}  // namespace detail
}  // namespace opdock
