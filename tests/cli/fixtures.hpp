// What the tests of the command share.
#pragma once

#include <opdock/io.hpp>
#include <opdock/op.hpp>

#include "support/support.hpp"

namespace opdock::test {

using Words = std::vector<std::string>;

/// A file of examples/digits.
std::string digits(const std::string& name);

/// One of suite.cmake's plugins.
std::string library(const std::string& name);

/// A new folder, which is the working directory for the length of a test.
struct InFolder {
  InFolder() { std::filesystem::current_path(folder.path()); }
  ~InFolder() {
    std::error_code ignored;
    std::filesystem::current_path(previous, ignored);
  }

  /// The names in a folder, sorted.
  static Words listing(const std::filesystem::path& path = ".");

  std::filesystem::path previous = std::filesystem::current_path();
  TempDir folder;
};

/// Runs a line of bash in which `opdock` is the command.
Finished shell(const std::string& line);

/// What a line prints. It must succeed.
std::string output_of(const std::string& line);

/// True if the line ends with this status and a message of the command that contains `part`.
Verdict fails(const std::string& line, std::string_view part, int status = 1);

/// Describes a SameDiff graph in float32. Each function gives the id of what it adds.
class GraphFile {
 public:
  int placeholder(const std::string& name, const Shape& shape);
  int constant(const std::string& name, const Tensor& value);

  /// A custom op or a control-flow op, with one output of the node's name.
  int node(const std::string& name, const std::string& op, const std::vector<int>& inputs,
           const Args& args = {});

  void save(const std::filesystem::path& path) const;

 private:
  struct Entry {
    std::string name, op{};
    Shape shape{};
    std::optional<Tensor> value{};
    std::vector<int> inputs{};
    Args args{};
  };

  int add(Entry entry);

  std::vector<Entry> entries_;
};

}  // namespace opdock::test
