// What an ONNX file holds, with its names not yet linked.
#pragma once

#include <map>
#include <opdock/attribute.hpp>

#include "formats/model_bytes.hpp"

namespace opdock::detail::onnx {

/// The deepest that subgraphs and calls of functions may nest, together.
inline constexpr int most_depth = 32;

using Names = std::vector<std::string>;
using Texts = std::vector<std::pair<std::string, std::string>>;

/// The version of each domain. The default domain's name is empty.
using Opsets = std::map<std::string, int>;

struct SavedTensor {
  std::string name;
  std::optional<Tensor> value;
  std::string problem;  ///< Why it has no value: a type that opdock lacks.
};

/// An input or an output of a graph. All but its name may be left undeclared.
struct SavedValue {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Shape> shape;  ///< With -1 for an open size.
  Names size_names;            ///< One for each axis, empty where it has none.
  bool is_sequence = false;
  bool is_optional = false;
  std::string problem;  ///< Why no tensor can hold it.
};

struct SavedGraph;

struct SavedAttribute {
  std::string name;
  std::string reference;  ///< In a function: the function's attribute whose value it takes.
  std::optional<Attribute> value;
  std::shared_ptr<const SavedGraph> graph;
  bool is_sequence = false;  ///< It is the type of a sequence.
  std::string problem;       ///< Why it has no `value`.
};

struct SavedNode {
  /// Its name, or failing that one of its outputs'.
  const std::string& label() const;

  std::string name, type, domain, overload;
  Names inputs, outputs;  ///< An empty name is one that is left out.
  std::vector<SavedAttribute> attributes;
};

struct SavedGraph {
  std::vector<SavedValue> inputs, outputs;
  std::vector<SavedTensor> initialisers;
  std::vector<SavedNode> nodes;                ///< Each comes after those that it depends on.
  std::map<std::string, SavedValue> declared;  ///< Its outputs, and any other results.
  Names captures;  ///< What it and its subgraphs use, but do not define.
};

struct SavedFunction {
  SavedGraph body;
  std::vector<SavedAttribute> defaults;
  Opsets opsets;
};

struct SavedModel {
  /// A function's domain, name and overload.
  using Signature = std::array<std::string, 3>;

  SavedGraph graph;
  Opsets opsets;
  std::map<Signature, SavedFunction> functions;
  Texts metadata;
  std::vector<std::filesystem::path> data_files;
};

/// Decodes a file from front to back, and discards its bytes on the way.
SavedModel parse_model(ModelBytes& file);

/// Puts a graph's nodes in order, and sets its captures. Throws if it has a cycle, or defines a
/// name twice.
void sort_nodes(SavedGraph& graph);

}  // namespace opdock::detail::onnx
