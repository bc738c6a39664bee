#pragma once

#include "graph/model.hpp"

namespace opdock::detail {

/// The one way to make a Model. Variables may be used before they are defined, and nodes may come
/// in any order. Whatever would make the executor misbehave is an Error here.
class OPDOCK_API ModelBuilder {
 public:
  /// Adds a variable that users may name. A computed one is defined later, by `add_node`.
  int add_variable(Variable variable);

  /// The same for one that they may not, so its name need not be unique.
  int add_hidden(Variable variable);

  /// Lets users name a hidden variable after all.
  void name(int variable, const std::string& label);
  bool is_named(int variable) const;

  /// Notes the type and shape that the file gives for a result, which are only shown.
  void declare(int variable, const Variable& declared);

  /// The variable of this name, which is added as a computed one if there is none yet.
  int variable(const std::string& name);

  /// Adds a node, which defines its outputs, and gives them its `types`.
  void add_node(Node node);

  /// Makes a constant or a result wait for other variables, and be dead if any of them is. A
  /// result's node must have been added.
  void add_controls(int variable, const std::vector<int>& controls);

  /// The model so far.
  const Model& model() const { return model_; }

  /// A variable that was never defined is an error only in a run that needs it.
  Model finish(std::vector<int> outputs);

 private:
  void check_variables(const std::vector<int>& variables) const;

  Model model_;
};

}  // namespace opdock::detail
