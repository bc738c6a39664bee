#include "formats/samediff/saved_nodes.hpp"

#include <algorithm>
#include <opdock/legacy_op_mapper.hpp>
#include <opdock/message.hpp>

namespace opdock::detail::samediff {
namespace {

using Role = Node::Role;

constexpr int logic_category = 119;
constexpr int java_category = 120;

std::optional<Role> logic_node(int64_t number) {
  switch (number) {
    case 30: return Role::branch;
    case 60: return Role::merge;
    case 70: return Role::loop_condition;
    case 80: return Role::next_iteration;
    case 90: return Role::exit;
    case 100: return Role::enter;
    default: return std::nullopt;
  }
}

std::optional<Role> list_node(std::string op_name) {
  struct Entry {
    std::string_view name, tensorflow_name;
    Role role;
  };
  static constexpr Entry entries[] = {
      {"create_list", "tensorarrayv3", Role::list_create},
      {"create_list", "tensorarraycreatev3", Role::list_create},
      {"write_list", "tensorarraywritev3", Role::list_write},
      {"read_list", "tensorarrayreadv3", Role::list_read},
      {"scatter_list", "tensorarrayscatterv3", Role::list_scatter},
      {"gather_list", "tensorarraygatherv3", Role::list_gather},
      {"split_list", "tensorarraysplitv3", Role::list_split},
      {"stack_list", "tensorarrayconcatv3", Role::list_concatenate},
      {"size_list", "tensorarraysizev3", Role::list_size},
  };
  for (char& c : op_name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const Entry& entry : entries)
    if (op_name == entry.name || op_name == entry.tensorflow_name) return entry.role;
  return std::nullopt;
}

/// Java files pairwise ops under the transforms, and bool broadcasts under the others.
Category true_category(Category saved, const Node& node) {
  using enum Category;
  if (saved <= transform_any && node.inputs.size() == 2)
    return saved == transform_bool ? pairwise_bool : pairwise;
  if (saved == broadcast && node.types[0] == DType::boolean) return broadcast_bool;
  return saved;
}

/// A property's value. Integers and bools are all numbers here.
struct Property {
  Shape numbers;
  std::vector<std::string> texts;
};

class Properties {
 public:
  Properties(SavedFile& file, const saved::Node& node) {
    file.each<saved::Property>(node.properties(), [&](const saved::Property& saved) {
      Property& property = by_name_[file.text(saved.name())];
      property = {file.list<int64_t>(saved.longs()), file.texts(saved.strings())};
      if (property.numbers.empty()) property.numbers = file.list<int64_t>(saved.ints());
      if (property.numbers.empty()) property.numbers = file.list<int64_t>(saved.bools());
    });
  }

  const Property& operator[](const std::string& key) { return by_name_[key]; }

  bool flag(const std::string& key, bool otherwise) {
    const Shape& numbers = by_name_[key].numbers;
    return numbers.empty() ? otherwise : numbers[0] != 0;
  }

 private:
  std::map<std::string, Property> by_name_;
};

/// From Java's name for it; no valid type if there is none.
DType float_type_named(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  if (names[0] == "FLOAT") return DType::float32;
  if (names[0] == "DOUBLE") return DType::float64;
  if (names[0] == "HALF") return DType::float16;
  return names[0] == "BFLOAT16" ? DType::bfloat16 : DType{};
}

/// Each category of numbered ops keeps its options in a place of its own.
void read_legacy_options(SavedFile& file, const saved::Node& saved, Category category,
                         std::optional<DType> input_type, Node& node) {
  using enum Category;
  Args& args = node.args;
  args.axes = file.list<int64_t>(saved.axes());
  if (saved.scalar() != nullptr && node.inputs.size() == 1 &&
      (category == scalar || category == scalar_bool)) {
    const Tensor operand = file.array(*saved.scalar(), DType{});
    ensure(operand.size() == 1, "its scalar has shape {}", operand.shape());
    args.scalar = scalar_of(operand);
  }
  if (category >= reduce_float && category <= index_reduce)
    args.keep_dims = !args.bargs.empty() && args.bargs[0];
  if (category < broadcast || category == pairwise || category == pairwise_bool) return;

  Properties properties(file, saved);
  args.keep_dims = properties.flag("keepDims", false);
  if (category == reduce3) args.all_distances = properties.flag("isComplex", false);
  if (category == summary_stats) args.params = {properties.flag("biasCorrected", true) ? 1.0 : 0.0};
  if (category == broadcast || category == broadcast_bool)
    args.axes = properties["dimension"].numbers;
  if (category != random) return;
  if (node.inputs.size() == 3) {
    // An old linspace has inputs that only repeat its params and its length.
    args.shape = properties["length"].numbers;
    node.controls.insert(node.controls.end(), node.inputs.begin(), node.inputs.end());
    node.inputs.clear();
    return;
  }
  if (node.inputs.empty()) args.shape = properties["shape"].numbers;
  // ND4J goes by the input or a property, whatever type the node declares.
  const DType type = node.inputs.empty() ? float_type_named(properties["dataType"].texts)
                                         : input_type.value_or(DType{});
  if (is_float(type)) args.dtype = node.types[0] = type;
}

}  // namespace

const NodeReader::Lookup& NodeReader::look_up(Category category, int64_t number,
                                              const std::string& op_name) {
  const auto [entry, is_new] = known_.try_emplace({category, number, op_name});
  Lookup& found = entry->second;
  if (!is_new) return found;
  if (category == Category::custom) found.op = registry_.find(category, number);
  if (category == Category::custom && !found.op) found.op = registry_.find(category, op_name);
  // Explaining a miss searches all names, which a file must not be able to ask for without end.
  constexpr size_t most_explained = 1000;
  try {
    if (category != Category::custom)
      found.op = LegacyOpMapper::get_legacy_op_class_for_id(category, number, registry_);
    else if (!found.op && known_.size() <= most_explained)
      found.op = registry_.at(category, op_name);
    else if (!found.op)
      found.problem = "no loaded plugin has it";
  } catch (const OpNotFound& error) {
    found.problem = error.what();
  }
  return found;
}

void NodeReader::interpret(const saved::Node& saved, Node& node, std::optional<DType> input_type) {
  Args& args = node.args;
  args.params = file_.list<double>(saved.params());
  args.iargs = file_.list<int64_t>(saved.iargs());
  args.bargs = file_.list<bool>(saved.bargs());
  args.dargs = file_.list<DType>(saved.dargs());
  args.dtype = node.types[0];

  const Category category = true_category(static_cast<Category>(saved.category()), node);
  const bool is_logic = saved.category() == logic_category;
  const std::optional<Role> builtin = is_logic                       ? logic_node(saved.number())
                                      : category == Category::custom ? list_node(node.op_name)
                                                                     : std::nullopt;
  if (builtin) {
    node.role = *builtin;
    if (node.role != Role::enter) return;
    const std::vector<std::string> names = Properties(file_, saved)["frameName"].texts;
    node.loop = !names.empty() ? names[0] : args.iargs.empty() ? "" : std::to_string(args.iargs[0]);
  } else if (is_logic) {
    node.problem = fmt::format("control-flow op {} is not supported", saved.number());
  } else if (saved.category() == java_category) {
    node.problem = "it is written in Java";
  } else {
    const Lookup& found = look_up(category, saved.number(), node.op_name);
    node.op = found.op;
    node.problem = found.problem;
    if (category != Category::custom) read_legacy_options(file_, saved, category, input_type, node);
  }
}

}  // namespace opdock::detail::samediff
