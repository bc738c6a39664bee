#include "engine/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <opdock/message.hpp>

#include "registry/attributes.hpp"
#include "registry/names.hpp"

namespace opdock::detail {
namespace {

std::string declared_text(const Op& op) {
  std::string text;
  for (const AttributeSpec& spec : op.attributes)
    text.append(text.empty() ? "its attributes are " : ", ").append(visible(to_text(spec)));
  if (!text.empty()) return text;
  return op.params.empty() ? "it has none"
                           : "it takes these only by position: " + visible(op.params);
}

/// Hands out the positions of one kind of argument to the attributes, in their order.
template <class T>
class Positions {
 public:
  /// With `fills`, attributes' values are added to the arguments.
  Positions(std::vector<T>& arguments, bool fills) : arguments_(arguments), fills_(fills) {}

  /// The arguments at the next position, or with `is_list` at all that are left.
  std::vector<T> take(bool is_list) {
    first_ = next_;
    next_ = is_list || next_ == none ? none : next_ + 1;
    const size_t size = arguments_.size();
    return {arguments_.begin() + std::min(first_, size),
            arguments_.begin() + std::min(next_, size)};
  }

  /// Fills the positions last taken, unless an earlier one is empty.
  void fill(const std::vector<T>& values) {
    if (fills_ && first_ == arguments_.size())
      arguments_.insert(arguments_.end(), values.begin(), values.end());
  }

 private:
  static constexpr size_t none = std::numeric_limits<size_t>::max();

  std::vector<T>& arguments_;
  bool fills_;
  size_t first_ = 0;
  size_t next_ = 0;
};

template <class T>
void place(const AttributeSpec& spec, std::optional<Attribute>& value, Positions<T>& positions) {
  using enum AttributeType;
  const bool is_list = spec.type == reals || spec.type == integers;
  const auto numbers = [](const Attribute& held) {
    return std::get<std::vector<T>>(*converted(held, std::integral<T> ? integers : reals));
  };
  const std::vector<T> given = positions.take(is_list);
  if (given.empty()) {
    if (value || spec.fallback) positions.fill(numbers(value ? *value : *spec.fallback));
  } else if (value) {
    const std::vector<T> named = numbers(*value);
    if (named.size() != given.size() ||
        std::memcmp(named.data(), given.data(), given.size() * sizeof(T)) != 0)
      throw_error("attribute '{}' is {} by name, but {} by position", spec.name, value_text(*value),
                  value_text(given));
  } else if (is_list) {
    value = given;
  } else if (spec.type == real) {
    value = given[0];
  } else {
    value = spec.type == boolean ? int64_t{given[0] != 0} : convert<int64_t>(given[0]);
  }
}

}  // namespace

Arguments::Arguments(const Binding& op, const Args& given)
    : params(given.params),
      iargs(given.iargs),
      bargs(given.bargs.begin(), given.bargs.end()),
      op_(op.declaring_op()),
      named_(given.attributes),
      takes_any_(op_.attributes.empty() && op_.has(OD_ANY_ATTRIBUTES)),
      values_(op_.attributes.size()) {
  if (takes_any_) return;
  for (const auto& [label, value] : named_) {
    const auto spec = std::ranges::find(op_.attributes, label, &AttributeSpec::name);
    if (spec == op_.attributes.end())
      throw_error("it has no attribute '{}'; {}", label, declared_text(op_).c_str());
    std::optional<Attribute>& typed = values_[spec - op_.attributes.begin()];
    typed = converted(value, spec->type);
    if (!typed)
      throw_error("attribute '{}' must be of type {}, but is {}; {}", label, name(spec->type),
                  value_text(value), declared_text(op_).c_str());
  }
  // An override that only inherits attributes may be older than they are, and have other defaults.
  place_all(&op_ == op.op || !named_.empty());
}

void Arguments::place_all(bool is_complete) {
  Positions floats(params, is_complete);
  // Some ops tell their forms apart by the number of integers, so those given alone stay as they
  // are.
  Positions integers(iargs, is_complete && (iargs.empty() || !named_.empty()));
  Positions bools(bargs, is_complete);
  for (size_t i = 0; i < values_.size(); ++i) {
    const AttributeSpec& spec = op_.attributes[i];
    const bool is_single =
        spec.type == AttributeType::integer || spec.type == AttributeType::boolean;
    if (spec.type == AttributeType::real || spec.type == AttributeType::reals ||
        (is_single && op_.has(OD_ALL_AS_FLOATS))) {
      place(spec, values_[i], floats);
    } else if (is_single || spec.type == AttributeType::integers) {
      place(spec, values_[i], spec.type == AttributeType::boolean ? bools : integers);
    }
    if (is_complete && spec.is_required && !values_[i])
      throw_error("it needs the attribute '{}'; {}", spec.name, declared_text(op_).c_str());
  }
}

std::optional<Attribute> Arguments::find(std::string_view name) {
  if (takes_any_) {
    if (std::ranges::count(asked_for_, name) == 0) asked_for_.emplace_back(name);
    const auto given = named_.find(name);
    return given != named_.end() ? std::optional(given->second) : std::nullopt;
  }
  const auto spec = std::ranges::find(op_.attributes, name, &AttributeSpec::name);
  if (spec == op_.attributes.end())
    throw_error("it asks for the attribute '{}', which it does not declare; {}", name,
                declared_text(op_).c_str());
  const std::optional<Attribute>& value = values_[spec - op_.attributes.begin()];
  return value ? value : spec->fallback;
}

void Arguments::check_all_found() const {
  if (!takes_any_) return;
  for (const auto& [label, value] : named_)
    if (std::ranges::count(asked_for_, label) == 0)
      throw_error("it has no attribute '{}'; it asks for {}", label, listed(asked_for_).c_str());
}

Scalar scalar_of(const Tensor& tensor) {
  ensure(tensor.size() == 1, "the scalar must be one number, but has shape {}", tensor.shape());
  if (is_float(tensor.dtype())) return tensor.to_vector<double>()[0];
  if (tensor.dtype() == DType::uint64) return tensor.to_vector<uint64_t>()[0];
  return tensor.to_vector<int64_t>()[0];
}

}  // namespace opdock::detail
