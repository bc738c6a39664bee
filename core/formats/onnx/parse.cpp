// From a file's messages to a SavedModel. The numbers of the fields are those of onnx.proto.
#include <opdock/message.hpp>
#include <opdock/onnx_types.hpp>
#include <utility>

#include "formats/onnx/tensors.hpp"

namespace opdock::detail::onnx {
namespace {

std::string domain_named(const Fields& field) {
  return field.bytes() == "ai.onnx" ? "" : field.text();
}

void add_opset(Fields field, Opsets& opsets) {
  enum { domain_field = 1, version_field = 2 };
  std::string domain;
  int64_t version = 0;
  while (field.next()) {
    if (field.number() == domain_field) domain = domain_named(field);
    if (field.number() == version_field) version = field.integer();
  }
  ensure(std::in_range<int>(version) && version >= (domain.empty() ? 1 : 0),
         "the domain '{}' cannot have the opset {}", domain, version);
  opsets[domain] = std::max(opsets[domain], static_cast<int>(version));
}

void parse_shape(Fields axis, SavedValue& value) {
  enum { dim = 1, dim_value = 1, dim_param = 2 };
  value.shape.emplace();
  value.size_names.clear();
  while (axis.next()) {
    if (axis.number() != dim) continue;
    int64_t& size = value.shape->emplace_back(-1);
    std::string& name = value.size_names.emplace_back();
    for (Fields field = axis.message(); field.next();) {
      if (field.number() == dim_value) size = std::max<int64_t>(field.integer(), -1);
      if (field.number() == dim_param) name = field.text();
    }
  }
}

void parse_tensor_type(Fields field, SavedValue& value) {
  enum { elem_type = 1, shape = 2 };
  while (field.next()) {
    if (field.number() == shape) parse_shape(field.message(), value);
    if (field.number() != elem_type || field.integer() == 0) continue;
    if (const DType dtype = onnx_type(field.integer()); is_valid(dtype))
      value.dtype = dtype;
    else
      value.problem = unsupported_type(field.integer());
  }
}

void parse_type(Fields field, SavedValue& value, bool is_outermost) {
  enum { dense = 1, sequence = 4, map = 5, sparse = 8, optional = 9, elem_type = 1 };
  while (field.next()) switch (field.number()) {
      case dense:
      case sparse: parse_tensor_type(field.message(), value); break;
      case sequence: value.is_sequence = true; break;
      case map: value.problem = "it is a map, which is not supported"; break;
      case optional:
        value.is_optional = true;
        for (Fields inner = field.message(); is_outermost && inner.next();)
          if (inner.number() == elem_type) parse_type(inner.message(), value, false);
        break;
      default: break;
    }
}

SavedValue parse_value(Fields field) {
  enum { name = 1, type = 2 };
  SavedValue value;
  while (field.next()) {
    if (field.number() == name) value.name = field.text();
    if (field.number() == type) parse_type(field.message(), value, true);
  }
  return value;
}

/// An attribute says what its type is, and has a field for each.
struct AttributeKind {
  uint32_t field;
  const char* name;
};

enum AttributeCode : size_t { real = 1, integer, text, tensor, graph, reals, integers, texts };
constexpr size_t sparse_tensor = 11;
constexpr size_t type_proto = 13;

/// By the number of the type.
constexpr AttributeKind attribute_kinds[] = {{0, "nothing"},
                                             {2, "a float"},
                                             {3, "an int"},
                                             {4, "a string"},
                                             {5, "a tensor"},
                                             {6, "a graph"},
                                             {7, "a list of floats"},
                                             {8, "a list of ints"},
                                             {9, "a list of strings"},
                                             {10, "a list of tensors"},
                                             {11, "a list of graphs"},
                                             {22, "a sparse tensor"},
                                             {23, "a list of sparse tensors"},
                                             {14, "a type"},
                                             {15, "a list of types"}};

class Parser {
 public:
  explicit Parser(ModelBytes& file) : tensors_(file) {}

  SavedModel model(Fields field) {
    enum { graph_field = 7, opset_import = 8, metadata_props = 14, functions = 25 };
    enum { producer_name = 2, producer_version = 3, domain = 4, model_version = 5, doc_string = 6 };
    SavedModel saved;
    bool has_graph = false;
    const auto note = [&](const char* key, std::string value) {
      if (!value.empty()) saved.metadata.emplace_back(key, std::move(value));
    };
    while (field.next()) switch (field.number()) {
        case producer_name: note("producer_name", field.text()); break;
        case producer_version: note("producer_version", field.text()); break;
        case domain: note("domain", field.text()); break;
        case model_version:
          if (field.integer() != 0) note("model_version", std::to_string(field.integer()));
          break;
        case doc_string: note("doc_string", field.text()); break;
        case metadata_props: saved.metadata.push_back(parse_entry(field.message())); break;
        case opset_import: add_opset(field.message(), saved.opsets); break;
        case functions: add_function(field.message(), saved); break;
        case graph_field:
          add_to_graph(field.message(), saved.graph);
          has_graph = true;
          break;
        default: break;
      }
    ensure(has_graph && !saved.opsets.empty(),
           "it is an ONNX model that names no {}, and so is cut short or damaged",
           has_graph ? "opset" : "graph");
    sort_nodes(saved.graph);
    saved.data_files = tensors_.external().files();
    return saved;
  }

 private:
  void add_to_graph(Fields field, SavedGraph& saved) {
    enum { node_field = 1, initializer = 5, input = 11, output = 12, sparse_initializer = 15 };
    enum { value_info = 13 };
    const auto declare = [&](const SavedValue& value) {
      if (value.dtype) saved.declared[value.name] = value;
    };
    while (field.next()) switch (field.number()) {
        case node_field: saved.nodes.push_back(node(field.message())); break;
        case initializer: saved.initialisers.push_back(tensors_.dense(field.bytes())); break;
        case sparse_initializer:
          saved.initialisers.push_back(tensors_.sparse(field.bytes()));
          break;
        case input: saved.inputs.push_back(parse_value(field.message())); break;
        case output: declare(saved.outputs.emplace_back(parse_value(field.message()))); break;
        case value_info: declare(parse_value(field.message())); break;
        default: break;
      }
  }

  void add_function(Fields field, SavedModel& saved) {
    enum { name = 1, input = 4, output = 5, node_field = 7, opset_import = 9, domain = 10 };
    enum { attribute_proto = 11, overload = 13 };
    SavedModel::Signature signature;
    SavedFunction function;
    while (field.next()) switch (field.number()) {
        case domain: signature[0] = domain_named(field); break;
        case name: signature[1] = field.text(); break;
        case overload: signature[2] = field.text(); break;
        case input: function.body.inputs.emplace_back().name = field.text(); break;
        case output: function.body.outputs.emplace_back().name = field.text(); break;
        case node_field: function.body.nodes.push_back(node(field.message())); break;
        case opset_import: add_opset(field.message(), function.opsets); break;
        case attribute_proto: function.defaults.push_back(attribute(field.message())); break;
        default: break;
      }
    sort_nodes(function.body);
    ensure(saved.functions.emplace(signature, std::move(function)).second,
           "the function '{}' of the domain '{}' is defined twice", signature[1], signature[0]);
  }

  SavedNode node(Fields field) {
    enum { input = 1, output = 2, name = 3, op_type = 4, attribute_field = 5, domain = 7 };
    enum { overload = 8 };
    SavedNode saved;
    while (field.next()) switch (field.number()) {
        case input: saved.inputs.push_back(field.text()); break;
        case output: saved.outputs.push_back(field.text()); break;
        case name: saved.name = field.text(); break;
        case op_type: saved.type = field.text(); break;
        case attribute_field: saved.attributes.push_back(attribute(field.message())); break;
        case domain: saved.domain = domain_named(field); break;
        case overload: saved.overload = field.text(); break;
        default: break;
      }
    ensure(!saved.type.empty(), "node '{}' has no type", saved.label());
    return saved;
  }

  SavedAttribute attribute(Fields field) {
    enum { name = 1, type = 20, ref_attr_name = 21 };
    SavedAttribute saved;
    size_t declared = 0;
    size_t held = 0;
    while (field.next()) {
      if (field.number() == name) saved.name = field.text();
      if (field.number() == type) declared = field.integer();
      if (field.number() == ref_attr_name) saved.reference = field.text();
      const size_t kind =
          std::ranges::find(attribute_kinds, field.number(), &AttributeKind::field) -
          attribute_kinds;
      if (kind == std::size(attribute_kinds)) continue;
      ensure(held == 0 || held == kind, "attribute '{}' holds both {} and {}", saved.name,
             attribute_kinds[held].name, attribute_kinds[kind].name);
      if (std::exchange(held, kind) == 0) saved.value = zero_of(kind);
      add_value(field, kind, saved);
    }
    if (!saved.reference.empty()) return saved;
    ensure(declared < std::size(attribute_kinds), "attribute '{}' has the unknown type {}",
           saved.name, declared);
    ensure(declared == 0 || held == 0 || held == declared,
           "attribute '{}' is declared as {}, but holds {}", saved.name,
           attribute_kinds[declared].name, attribute_kinds[held].name);
    if (held == 0) saved.value = zero_of(declared);
    if (!saved.value && saved.problem.empty())
      saved.problem =
          message_of("it is {}, which no op takes", attribute_kinds[std::max(held, declared)].name);
    return saved;
  }

  /// The value of an attribute whose field is left out.
  static std::optional<Attribute> zero_of(size_t kind) {
    switch (kind) {
      case real: return 0.0;
      case integer: return int64_t{0};
      case text: return std::string();
      case reals: return std::vector<double>();
      case integers: return Shape();
      case texts: return Names();
      default: return std::nullopt;
    }
  }

  void add_value(const Fields& field, size_t kind, SavedAttribute& saved) {
    switch (kind) {
      case real: saved.value = field.real(); break;
      case integer: saved.value = field.integer(); break;
      case text: saved.value = field.text(); break;
      case reals: field.add_to(std::get<std::vector<double>>(*saved.value)); break;
      case integers: field.add_to(std::get<Shape>(*saved.value)); break;
      case texts: std::get<Names>(*saved.value).push_back(field.text()); break;
      case graph: saved.graph = subgraph(field.message()); break;
      case type_proto: {
        SavedValue described;
        parse_type(field.message(), described, true);
        saved.is_sequence = described.is_sequence;
        break;
      }
      case tensor:
      case sparse_tensor: {
        SavedTensor found =
            kind == tensor ? tensors_.dense(field.bytes()) : tensors_.sparse(field.bytes());
        saved.value = std::move(found.value);
        saved.problem = std::move(found.problem);
        break;
      }
      default: break;
    }
  }

  std::shared_ptr<const SavedGraph> subgraph(Fields fields) {
    ensure(++depth_ <= most_depth, "its subgraphs nest deeper than the limit of {}", most_depth);
    auto saved = std::make_shared<SavedGraph>();
    add_to_graph(fields, *saved);
    sort_nodes(*saved);
    --depth_;
    return saved;
  }

  TensorReader tensors_;
  int depth_ = 0;
};

}  // namespace

SavedModel parse_model(ModelBytes& file) { return Parser(file).model(Fields(as_text(file.all()))); }

}  // namespace opdock::detail::onnx
