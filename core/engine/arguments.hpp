#pragma once

#include "registry/binding.hpp"

namespace opdock::detail {

/// A call's arguments, matched to the attributes that its op declares. One given by name is also
/// put in its position, and the other way round; see od_declaration.
class Arguments {
 public:
  /// Throws Error for an attribute that is unknown, of the wrong type, given twice or missing.
  /// `op` and `given` must outlive this.
  Arguments(const Binding& op, const Args& given);

  /// The attribute's value, if it has one. Throws if the op does not declare it.
  std::optional<Attribute> find(std::string_view name);

  /// For an op that declares none and takes any: throws if one was given that it never asked for.
  void check_all_found() const;

  std::vector<double> params;
  Shape iargs, bargs;

 private:
  /// With `is_complete`, defaults fill their positions, and a required attribute must be there.
  void place_all(bool is_complete);

  const Op& op_;
  const Attributes& named_;
  bool takes_any_;
  std::vector<std::optional<Attribute>> values_;  ///< For each declared attribute.
  std::vector<std::string> asked_for_;
};

}  // namespace opdock::detail
