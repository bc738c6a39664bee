#include "case_file.hpp"

#include <iomanip>
#include <nlohmann/json.hpp>
#include <opdock/registry.hpp>
#include <sstream>

#include "support/support.hpp"

namespace opdock::test {
namespace {

using Json = nlohmann::json;

/// JSON has no "nan" or "inf", so those are strings.
template <class T>
T number(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  return value.is_string() ? convert<T>(std::stod(value.get<std::string>())) : value.get<T>();
}

template <class T>
std::vector<T> numbers(const Json& object, const char* key) {
  std::vector<T> list;
  for (const Json& value : object.value(key, Json::array())) list.push_back(number<T>(value));
  return list;
}

Tensor read_array(const Json& array) {
  const DType dtype = dtype_named(array.at("dtype").get<std::string>());
  const Shape shape = numbers<int64_t>(array, "shape");
  const Tensor wide = is_float(dtype) ? Tensor::of(numbers<double>(array, "data"), shape)
                                      : Tensor::of(numbers<int64_t>(array, "data"), shape);
  const bool column_major = array.value("order", "C") == "F";
  return with_layout(wide.astype(dtype), column_major ? Layout::column_major : Layout::row_major);
}

std::vector<Tensor> read_arrays(const Json& arrays) {
  if (arrays.is_object()) return {read_array(arrays)};
  std::vector<Tensor> tensors;
  for (const Json& array : arrays) tensors.push_back(read_array(array));
  return tensors;
}

Attribute read_attribute(const Json& value) {
  if (value.is_object()) return read_array(value);
  const Json first = !value.is_array() ? value : value.empty() ? Json(0) : value[0];
  const auto read = [&]<class T>(const T& /*element*/) {
    return value.is_array() ? Attribute(value.get<std::vector<T>>()) : Attribute(value.get<T>());
  };
  return first.is_string()         ? read(std::string())
         : first.is_number_float() ? read(0.0)
                                   : read(int64_t{0});
}

Args read_args(const Json& call) {
  Args args{.params = numbers<double>(call, "params"),
            .iargs = numbers<int64_t>(call, "iargs"),
            .bargs = numbers<bool>(call, "bargs"),
            .axes = numbers<int64_t>(call, "axes"),
            .keep_dims = call.value("keep_dims", false),
            .all_distances = call.value("all_distances", false),
            .outputs = call.value("outputs", 0),
            .opset = call.value("opset", 0),
            .absent_inputs = numbers<int64_t>(call, "absent")};
  const Json attributes = call.value("attributes", Json::object());
  for (const auto& [label, value] : attributes.items())
    args.attributes[label] = read_attribute(value);
  for (const Json& dtype : call.value("dargs", Json::array()))
    args.dargs.push_back(dtype_named(dtype.get<std::string>()));
  if (call.contains("shape")) args.shape = numbers<int64_t>(call, "shape");
  if (call.contains("dtype")) args.dtype = dtype_named(call["dtype"].get<std::string>());
  if (call.contains("seed")) args.seed = number<uint64_t>(call["seed"]);
  if (const Json scalar = call.value("scalar", Json()); scalar.is_number_unsigned()) {
    args.scalar = number<uint64_t>(scalar);
  } else if (scalar.is_number_integer()) {
    args.scalar = number<int64_t>(scalar);
  } else if (!scalar.is_null()) {
    args.scalar = number<double>(scalar);
  }
  return args;
}

}  // namespace

std::vector<std::string> case_files() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(data_path("ops")))
    if (file.path().extension() == ".jsonl") names.push_back(file.path().stem());
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<Case> read_cases(const std::string& name, const std::string& plugin) {
  std::vector<Case> cases;
  std::istringstream lines(read_file(data_path("ops/" + name + ".jsonl")));
  std::string line;
  for (int line_number = 1; std::getline(lines, line); ++line_number) {
    // The op comes first, which spares parsing the lines of other plugins.
    std::string op;
    std::istringstream(line.substr(line.find(':') + 1)) >> std::quoted(op);
    const std::optional<OpClass> found = default_registry().find(op);
    if (!plugin.empty() && (!found || found->plugin().name() != plugin)) continue;
    const Json call = Json::parse(line);
    std::ostringstream label;
    label << name << ".jsonl:" << line_number << ' ' << op << ' ' << call.value("name", "");
    cases.push_back({.label = label.str(),
                     .op = op,
                     .inputs = read_arrays(call.at("inputs")),
                     .args = read_args(call),
                     .fails = call.contains("error"),
                     .want = read_arrays(call.value("want", Json::array())),
                     .rtol = call.value("rtol", 0.0),
                     .atol = call.value("atol", 0.0)});
  }
  return cases;
}

}  // namespace opdock::test
