// Builds small graphs for tests. Variables go by name; a node's outputs are NAME, NAME:1...
#pragma once

#include <opdock/graph.hpp>

#include "graph/model_builder.hpp"
#include "support/support.hpp"

namespace opdock::test {

struct SketchNode {
  std::string op;  ///< A custom op's name, "category/name", or that of a control-flow node.
  std::vector<std::string> inputs;
  Args args{};  ///< An enter's `iargs` number its loop.
  int outputs = 1;
  std::vector<std::string> controls{};
  std::optional<DType> dtype{};  ///< None leaves the op's own choice.
};

class Sketch {
 public:
  /// Each returns the name that it was given, or one that it made up.
  std::string input(const std::string& name, DType dtype = DType::float32);
  std::string constant(const Tensor& value, const std::vector<std::string>& controls = {});
  std::string add(SketchNode node, std::string name = "");

  /// Adds `while (condition(state)) state = body(state)`, and returns the final state's names.
  using Names = std::vector<std::string>;
  Names loop(const Names& start, const std::function<std::string(const Names&)>& condition,
             const std::function<Names(const Names&)>& body);

  /// The graph's own outputs are the results that no node reads.
  detail::Model model(const Registry& registry = default_registry()) const;
  Graph load(const Registry& registry = default_registry()) const {
    return detail::graph_of(model(registry));
  }

 private:
  struct Source {
    std::string name;
    DType dtype;
    std::optional<Tensor> value;
    Names controls;
  };

  std::string fresh_name() { return "v" + std::to_string(++made_); }

  std::vector<Source> sources_;
  std::vector<std::pair<std::string, SketchNode>> nodes_;
  int64_t made_ = 0;
};

using Steps = std::vector<std::string>;

/// The nodes of each step of a fused run, having checked that run against an unfused one.
Steps fused_steps(const Graph& graph, const NamedTensors& inputs, double tolerance = 0);

/// A vector of int64, as ops take shapes and axes.
inline Tensor ints(const Shape& values) { return Tensor::of(values); }

}  // namespace opdock::test
