#include "arguments.hpp"

#include "arrays.hpp"

namespace opdock::python {
namespace {

/// Passes on the result of a function of Python's C API whose failure looks like a number.
auto checked(auto number) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

int64_t integer_of(nb::handle value) { return checked(PyLong_AsLongLong(value.ptr())); }
double real_of(nb::handle value) { return checked(PyFloat_AsDouble(value.ptr())); }
bool truth_of(nb::handle value) { return checked(PyObject_IsTrue(value.ptr())) != 0; }

int count_of(nb::handle value) {
  const int64_t count = integer_of(value);
  ensure(std::in_range<int>(count), "{} is too large", count);
  return static_cast<int>(count);
}

bool is_text(nb::handle value) {
  return nb::isinstance<nb::str>(value) || nb::isinstance<nb::bytes>(value);
}

std::string string_of(nb::handle value) {
  if (!nb::isinstance<nb::bytes>(value)) return text_of(value);
  const auto bytes = nb::borrow<nb::bytes>(value);
  return {bytes.c_str(), bytes.size()};
}

/// NumPy's arrays and scalars become Python's lists and numbers.
nb::object plain(nb::handle value) {
  const bool is_plain = PyList_CheckExact(value.ptr()) || PyTuple_CheckExact(value.ptr()) ||
                        PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr());
  return !is_plain && nb::hasattr(value, "tolist") ? value.attr("tolist")() : nb::borrow(value);
}

bool is_sequence(nb::handle value) { return PySequence_Check(value.ptr()) != 0 && !is_text(value); }

/// The entries of a sequence, or a single value as the only one.
template <class Convert>
auto each_of(nb::handle given, const Convert& convert) {
  const nb::object values = plain(given);
  if (!is_sequence(values)) return std::vector{convert(values)};
  std::vector<decltype(convert(values))> all;
  for (const nb::handle value : values) all.push_back(convert(plain(value)));
  return all;
}

Scalar scalar_from(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return real_of(value);
  return detail::scalar_of(tensor_of(value));
}

/// "from_" stands for "from", which Python reserves.
const AttributeSpec* attribute_named(const OpClass& op, std::string_view label) {
  auto spec = std::ranges::find(op.attributes(), label, &AttributeSpec::name);
  if (spec == op.attributes().end() && label.ends_with('_'))
    spec =
        std::ranges::find(op.attributes(), label.substr(0, label.size() - 1), &AttributeSpec::name);
  return spec != op.attributes().end() ? &*spec : nullptr;
}

/// False if Args has no member of this name.
bool set_member(Args& args, std::string_view name, nb::handle value) {
  const auto set = [&](std::string_view label, auto& member, const auto& convert) {
    if (label == name) member = convert(value);
    return label == name;
  };
  const auto each = [](auto convert) {
    return [=](nb::handle values) { return each_of(values, convert); };
  };
  return set("axes", args.axes, integers_of) || set("keep_dims", args.keep_dims, truth_of) ||
         set("scalar", args.scalar, scalar_from) || set("params", args.params, each(real_of)) ||
         set("iargs", args.iargs, integers_of) || set("bargs", args.bargs, each(truth_of)) ||
         set("dargs", args.dargs,
             [](nb::handle values) {
               std::vector<DType> types;
               for (const nb::handle type :
                    is_sequence(values) ? nb::tuple(values) : nb::make_tuple(values))
                 types.push_back(dtype_from(type));
               return types;
             }) ||
         set("all_distances", args.all_distances, truth_of) ||
         set("shape", args.shape, integers_of) || set("dtype", args.dtype, dtype_from) ||
         set("seed", args.seed, seed_of) || set("threads", args.threads, count_of) ||
         set("outputs", args.outputs, count_of) || set("opset", args.opset, count_of);
}

}  // namespace

Args args_of(const OpClass& op, const nb::dict& keywords, nb::object& out) {
  Args args;
  for (const auto [key, value] : keywords) {
    if (value.is_none()) continue;
    const std::string label = text_of(key);
    try {
      if (const AttributeSpec* spec = attribute_named(op, label)) {
        args.attributes[spec->name] =
            spec->type == AttributeType::tensor ? tensor_of(value) : attribute_of(value);
      } else if (label == "out") {
        out = nb::borrow(value);
      } else if (!set_member(args, label, value)) {
        args.attributes[label] = int64_t{0};  // The core refuses it, and lists those that it has.
      }
    } catch (...) {
      blame(detail::message_of("{}: argument '{}'", op.name(), label));
    }
  }
  return args;
}

Attribute attribute_of(nb::handle given) {
  const nb::object value = plain(given);
  const auto is_integer = [](nb::handle entry) { return PyIndex_Check(entry.ptr()) != 0; };
  if (is_text(value)) return string_of(value);
  if (!is_sequence(value)) return is_integer(value) ? Attribute(integer_of(value)) : real_of(value);
  const auto all = [&](const auto& test) {
    const std::vector<bool> results = each_of(value, test);
    return std::ranges::count(results, false) == 0;
  };
  if (all(is_integer)) return integers_of(value);
  if (all(is_text)) return each_of(value, string_of);
  return each_of(value, real_of);
}

nb::object object_of(const Attribute& value, AttributeType type) {
  const auto convert = [&]<class T>(const T& held) -> nb::object {
    if constexpr (std::same_as<T, Tensor>) {
      return array_of(held);
    } else if constexpr (std::same_as<T, std::string>) {
      return str_of(held);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return type == AttributeType::boolean ? nb::cast(held != 0) : nb::cast(held);
    } else {
      return list_of(held, [&](const auto& entry) { return object_of(entry, type); });
    }
  };
  return std::visit(convert, value);
}

AttributeType attribute_type_named(nb::handle text) {
  for (int32_t code = OD_ATTRIBUTE_FLOAT; code <= OD_ATTRIBUTE_BOOL; ++code)
    if (name(AttributeType{code}) == text_of(text)) return AttributeType{code};
  throw_error("there is no attribute type '{}'", text_of(text));
}

Tensor float_beside(nb::handle number, const std::vector<DType>& others) {
  std::optional<DType> widest;
  for (const DType other : others)
    if (is_float(other) && (!widest || size_of(other) > size_of(*widest))) widest = other;
  return Tensor::scalar(real_of(number)).astype(widest.value_or(DType::float64));
}

Shape integers_of(nb::handle values) { return each_of(values, integer_of); }

uint64_t seed_of(nb::handle value) {
  return checked(PyLong_AsUnsignedLongLong(plain(value).ptr()));
}

}  // namespace opdock::python
