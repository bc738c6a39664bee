#include "fixtures.hpp"

#include <flatbuffers/flatbuffers.h>

#include <opdock/registry.hpp>

namespace opdock::test {
namespace {

namespace fs = std::filesystem;
using Offset = flatbuffers::Offset<void>;

/// Writes tables by their slot numbers.
struct Writer : flatbuffers::FlatBufferBuilder {
  using Field = std::pair<int, std::variant<int8_t, int32_t, int64_t, Offset>>;

  Offset table(const std::vector<Field>& fields) {
    const auto start = StartTable();
    for (const auto& [slot, value] : fields) {
      const auto at = static_cast<flatbuffers::voffset_t>(4 + (2 * slot));
      if (const auto* small = std::get_if<int8_t>(&value)) AddElement(at, *small);
      if (const auto* medium = std::get_if<int32_t>(&value)) AddElement(at, *medium);
      if (const auto* large = std::get_if<int64_t>(&value)) AddElement(at, *large);
      if (const auto* offset = std::get_if<Offset>(&value)) AddOffset(at, *offset);
    }
    return EndTable(start);
  }

  template <class T>
  Offset list(const std::vector<T>& items) {
    return CreateVector(items).Union();
  }

  Offset text(const std::string& value) { return CreateString(value).Union(); }
  Offset id(int32_t node) { return table({{0, node}}); }

  Offset array(const Tensor& value) {
    Shape info{value.rank()};
    for (const Shape& part : {value.shape(), value.strides(), Shape{8192, 1, 99}})
      info.insert(info.end(), part.begin(), part.end());
    const auto* bytes = reinterpret_cast<const uint8_t*>(value.data<float>());
    return table({{0, list(info)},
                  {1, list(std::vector(bytes, bytes + (4 * value.size())))},
                  {2, int8_t{OD_FLOAT32}}});
  }
};

}  // namespace

std::string digits(const std::string& name) { return OPDOCK_DIGITS_DIR "/" + name; }

std::string library(const std::string& name) {
  return build_path("tests/plugins/lib" + name + ".so");
}

Words InFolder::listing(const fs::path& path) {
  Words names;
  for (const auto& entry : fs::directory_iterator(path)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Finished shell(const std::string& line) {
  return run_program({"bash", "-o", "pipefail", "-c", "PATH=$0:$PATH; " + line, programs_path()});
}

std::string output_of(const std::string& line) {
  const Finished finished = shell(line);
  BOOST_TEST(finished.status == 0,
             line << " ended with " << finished.status << ": " << finished.err);
  return finished.out;
}

Verdict fails(const std::string& line, std::string_view part, int status) {
  const Finished finished = shell(line);
  if (finished.status != status || !finished.err.starts_with("opdock: "))
    return failed(line + " ended with " + std::to_string(finished.status) + ": " + finished.err);
  return contains(finished.err, part);
}

int GraphFile::add(Entry entry) {
  entries_.push_back(std::move(entry));
  return static_cast<int>(entries_.size());
}

int GraphFile::placeholder(const std::string& name, const Shape& shape) {
  return add({.name = name, .shape = shape});
}

int GraphFile::constant(const std::string& name, const Tensor& value) {
  return add({.name = name, .value = value});
}

int GraphFile::node(const std::string& name, const std::string& op, const std::vector<int>& inputs,
                    const Args& args) {
  return add({.name = name, .op = op, .inputs = inputs, .args = args});
}

void GraphFile::save(const fs::path& path) const {
  constexpr int8_t constant_kind = 1;
  constexpr int8_t computed_kind = 2;
  constexpr int8_t placeholder_kind = 3;
  constexpr int8_t logic = 119;
  const std::map<std::string, int64_t> logic_numbers{{"exit", 90}, {"enter", 100}};

  Writer out;
  std::vector<Offset> variables;
  std::vector<Offset> nodes;
  for (const Entry& entry : entries_) {
    const auto id = static_cast<int32_t>(variables.size() + 1);
    const int8_t kind = entry.value        ? constant_kind
                        : entry.op.empty() ? placeholder_kind
                                           : computed_kind;
    variables.push_back(out.table({{0, out.id(id)},
                                   {1, out.text(entry.name)},
                                   {2, int8_t{OD_FLOAT32}},
                                   {3, kind == placeholder_kind ? out.list(entry.shape) : Offset()},
                                   {4, entry.value ? out.array(*entry.value) : Offset()},
                                   {6, kind}}));
    if (kind != computed_kind) continue;
    const bool is_logic = logic_numbers.contains(entry.op);
    nodes.push_back(
        out.table({{0, id},
                   {1, out.text(entry.name)},
                   {2, is_logic ? logic : int8_t{OD_CUSTOM}},
                   {3, is_logic ? logic_numbers.at(entry.op) : custom_op_number(entry.op)},
                   {5, out.list(entry.inputs)},
                   {8, out.list(entry.args.params)},
                   {9, out.list(entry.args.iargs)},
                   {16, out.text(entry.op)}}));
  }
  out.Finish(out.table({{1, out.list(variables)}, {2, out.list(nodes)}}));
  write_file(path, {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()});
}

}  // namespace opdock::test
