// Attributes and other arguments, on their way from an op to the host and back.
#pragma once

#include <opdock/sdk/value.hpp>
#include <optional>
#include <variant>

namespace opdock {

class [[gnu::abi_tag("sdk1")]] OpSpec;

namespace detail {

template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view>;

/// The C interface's type for an attribute held as T.
template <class T>
constexpr int32_t attribute_type() {
  if constexpr (std::same_as<T, bool>) {
    return OD_ATTRIBUTE_BOOL;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::integral<T> ? OD_ATTRIBUTE_INTEGER : OD_ATTRIBUTE_FLOAT;
  } else if constexpr (Text<T>) {
    return OD_ATTRIBUTE_TEXT;
  } else if constexpr (std::same_as<T, Value>) {
    return OD_ATTRIBUTE_TENSOR;
  } else if constexpr (std::same_as<T, std::vector<typename T::value_type>>) {
    constexpr int32_t single = attribute_type<typename T::value_type>();
    static_assert(single <= OD_ATTRIBUTE_TEXT, "opdock: a list holds floats, integers or strings");
    return single + (OD_ATTRIBUTE_FLOATS - OD_ATTRIBUTE_FLOAT);
  }
}

template <class T>
OPDOCK_DETAIL_HIDDEN T attribute_element(const od_attribute& found, int64_t index) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(static_cast<const double*>(found.data)[index]);
  } else if constexpr (std::integral<T>) {
    const int64_t number = static_cast<const int64_t*>(found.data)[index];
    if constexpr (!std::same_as<T, bool>)
      require(std::in_range<T>(number), "attribute '{}' is {}, which does not fit {}", found.name,
              number, dtype_of<T>());
    return static_cast<T>(number);
  } else {
    static_assert(std::same_as<T, std::string>, "opdock: read a text attribute as std::string");
    const od_text text = static_cast<const od_text*>(found.data)[index];
    return T(text.data, text.data + text.size);
  }
}

template <class T>
OPDOCK_DETAIL_COLD T read_attribute(od_call* call, const char* name) {
  constexpr int32_t type = attribute_type<T>();
  const od_attribute* found = call->attribute(call, name, type);
  check(found == nullptr ? OD_FAILED : OD_OK);
  if constexpr (type == OD_ATTRIBUTE_TENSOR) {
    return {call, static_cast<const od_value*>(found->data)};
  } else if constexpr (type >= OD_ATTRIBUTE_FLOATS && type <= OD_ATTRIBUTE_TEXTS) {
    T list(found->count);
    for (int64_t i = 0; i < found->count; ++i)
      list[i] = attribute_element<typename T::value_type>(*found, i);
    return list;
  } else {
    return attribute_element<T>(*found, 0);
  }
}

}  // namespace detail

/// An attribute for `Call::invoke`: a name with a number, a string, a std::vector of one of those,
/// or a Value.
class NamedValue {
 public:
  template <class T>
  OPDOCK_DETAIL_COLD NamedValue(std::string_view name, const T& value)
      : name_(name), type_(detail::attribute_type<T>()) {
    add(value);
  }

  template <class T>
  OPDOCK_DETAIL_HIDDEN NamedValue(std::string_view name, std::initializer_list<T> list)
      : NamedValue(name, std::vector<T>(list)) {}

  /// The same for the C interface. It points into this object.
  OPDOCK_DETAIL_COLD od_attribute handle() const {
    texts_.resize(strings_.size());
    for (size_t i = 0; i < strings_.size(); ++i)
      texts_[i] = {strings_[i].data(), std::ssize(strings_[i])};
    if (tensor_ != nullptr) return {name_.c_str(), type_, tensor_, 1};
    if (!texts_.empty()) return {name_.c_str(), type_, texts_.data(), std::ssize(texts_)};
    if (!floats_.empty()) return {name_.c_str(), type_, floats_.data(), std::ssize(floats_)};
    return {name_.c_str(), type_, integers_.data(), std::ssize(integers_)};
  }

 private:
  friend class OpSpec;

  /// With no value, for a declaration.
  NamedValue(int32_t type, std::string_view name) : name_(name), type_(type) {}

  template <class T>
  OPDOCK_DETAIL_HIDDEN void add(const T& value) {
    if constexpr (std::floating_point<T>) {
      floats_.push_back(value);
    } else if constexpr (std::integral<T>) {
      integers_.push_back(convert<int64_t>(value));
    } else if constexpr (detail::Text<T>) {
      strings_.emplace_back(std::string_view(value));
    } else if constexpr (std::same_as<T, Value>) {
      tensor_ = value.handle();
    } else {
      for (const auto& element : value) add(element);
    }
  }

  std::string name_;
  int32_t type_;
  std::vector<double> floats_;
  Shape integers_;
  std::vector<std::string> strings_;
  mutable std::vector<od_text> texts_;
  const od_value* tensor_ = nullptr;
};

/// What `Call::invoke` gives an op besides its inputs. The members are those of `Args`.
struct CalleeArgs {
  std::optional<std::variant<double, int64_t, uint64_t>> scalar{};
  std::vector<double> params{};
  Shape iargs{};
  std::vector<bool> bargs{};
  std::vector<DType> dargs{};
  Shape axes{};
  bool keep_dims = false;
  bool all_distances = false;
  std::optional<Shape> shape{};
  std::optional<DType> dtype{};
  std::vector<NamedValue> attributes{};
  int outputs = 0;
  int opset = 0;
};

/// The inputs of `Call::invoke`: `x`, `{x, std::nullopt, y}` with one left out, or a vector.
class CalleeInputs {
 public:
  CalleeInputs() = default;
  CalleeInputs(const Value& one) : handles_{one.handle()} {}
  CalleeInputs(std::initializer_list<std::optional<Value>> many) { add(many); }
  CalleeInputs(const std::vector<Value>& many) { add(many); }
  CalleeInputs(const std::vector<std::optional<Value>>& many) { add(many); }

  /// The same for the C interface. It points into this object.
  od_values handles() const { return {handles_.data(), std::ssize(handles_)}; }

 private:
  template <class Values>
  OPDOCK_DETAIL_COLD void add(const Values& many) {
    for (const auto& entry : many) {
      const std::optional<Value>& value = entry;
      handles_.push_back(value ? value->handle() : nullptr);
    }
  }

  std::vector<const od_value*> handles_;
};

namespace detail {

OPDOCK_DETAIL_COLD inline std::vector<Value> invoke(od_call* call, const char* op, od_values inputs,
                                                    const od_arguments* arguments) {
  od_values handles{};
  check(call->invoke(call, op, inputs, arguments, &handles));
  std::vector<Value> results;
  results.reserve(handles.count);
  for (int64_t i = 0; i < handles.count; ++i) results.emplace_back(call, handles.data[i]);
  return results;
}

OPDOCK_DETAIL_COLD inline std::vector<Value> invoke(od_call* call, const char* op, od_values inputs,
                                                    const CalleeArgs& args) {
  const auto constant = [&]<class T>(T number) {
    return call->constant(call, static_cast<int32_t>(dtype_of<T>()), {}, &number);
  };
  const Shape bools(args.bargs.begin(), args.bargs.end());
  Shape types;
  for (const DType type : args.dargs) types.push_back(static_cast<int64_t>(type));
  std::vector<od_attribute> attributes(args.attributes.size());
  for (size_t i = 0; i < attributes.size(); ++i) attributes[i] = args.attributes[i].handle();
  const od_ints shape = args.shape ? as_ints(*args.shape) : od_ints{};
  const od_arguments arguments{sizeof(od_arguments),
                               args.scalar ? std::visit(constant, *args.scalar) : nullptr,
                               args.params.data(),
                               std::ssize(args.params),
                               as_ints(args.iargs),
                               as_ints(bools),
                               as_ints(types),
                               as_ints(args.axes),
                               args.shape ? &shape : nullptr,
                               args.dtype ? static_cast<int32_t>(*args.dtype) : 0,
                               args.keep_dims,
                               args.all_distances,
                               attributes.data(),
                               std::ssize(attributes),
                               args.outputs,
                               args.opset};
  return invoke(call, op, inputs, &arguments);
}

}  // namespace detail
}  // namespace opdock
