#pragma once

#include <map>

#include "formats/samediff/saved_file.hpp"
#include "graph/model.hpp"

namespace opdock::detail::samediff {

/// Works out what saved nodes ask for: all that SameDiff writes in an irregular way is known here.
class NodeReader {
 public:
  NodeReader(SavedFile& file, const Registry& registry) : file_(file), registry_(registry) {}

  /// Sets the role, the op and the arguments of a node that has its names, inputs and types.
  /// A random op's declared type may be replaced by `input_type`, which is that of the first input.
  void interpret(const saved::Node& saved, Node& node, std::optional<DType> input_type);

 private:
  struct Lookup {
    std::optional<OpClass> op;
    std::string problem;
  };

  const Lookup& look_up(Category category, int64_t number, const std::string& op_name);

  SavedFile& file_;
  const Registry& registry_;
  std::map<std::tuple<Category, int64_t, std::string>, Lookup> known_;
};

}  // namespace opdock::detail::samediff
