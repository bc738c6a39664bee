// Arguments that an op takes by name.
#pragma once

#include <map>
#include <opdock/tensor.hpp>
#include <optional>
#include <string>
#include <variant>

namespace opdock {

/// An attribute's value. An integer also serves as a float or a bool, and a single value as a list.
using Attribute = std::variant<double, int64_t, std::string, std::vector<double>,
                               std::vector<int64_t>, std::vector<std::string>, Tensor>;

/// By name: `{{"scale", 0.5}, {"axes", Shape{0, 1}}}`.
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// The type that an op declares for an attribute. A bool is held as the integer 0 or 1.
enum class AttributeType : int32_t {
  real = OD_ATTRIBUTE_FLOAT,
  integer = OD_ATTRIBUTE_INTEGER,
  text = OD_ATTRIBUTE_TEXT,
  reals = OD_ATTRIBUTE_FLOATS,
  integers = OD_ATTRIBUTE_INTEGERS,
  texts = OD_ATTRIBUTE_TEXTS,
  tensor = OD_ATTRIBUTE_TENSOR,
  boolean = OD_ATTRIBUTE_BOOL,
};

/// "float", "int", "string", "floats", "ints", "strings", "tensor" or "bool".
OPDOCK_API std::string_view name(AttributeType type);

/// An attribute as its op declares it.
struct AttributeSpec {
  std::string name;
  AttributeType type;
  std::optional<Attribute> fallback;  ///< Its default, if it has one.
  bool is_required;                   ///< Every call must give it.
};

namespace detail {

/// "scale: float = 1", "axis: int", or "depth: int?" for one that may be left out.
OPDOCK_API std::string to_text(const AttributeSpec& spec);

/// A copy of the value. A tensor becomes an empty one, since only the caller knows its handle.
OPDOCK_API Attribute attribute_from(const od_attribute& given);

}  // namespace detail
}  // namespace opdock
