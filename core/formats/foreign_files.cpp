#include "formats/foreign_files.hpp"

#include <opdock/message.hpp>
#include <string_view>

#include "formats/model_bytes.hpp"

namespace opdock::detail {
namespace {

[[noreturn]] void refuse_archive(std::string_view zip) {
  // The first member is named at the start of an archive, and all of them at its end.
  constexpr size_t searched = 1 << 16;
  const auto names = [&](std::string_view member) {
    return zip.substr(0, 256).find(member) != std::string_view::npos ||
           zip.find(member, zip.size() - std::min(zip.size(), searched)) != std::string_view::npos;
  };
  ensure(!names(".fb"), "it is a ZIP archive that holds a graph; unpack it first");
  ensure(!names(".sdnb"),
         "it is an .sdz container, which is not supported; load it with SDZSerializer in Java, and "
         "save the graph with asFlatFile");
  ensure(!names("configuration.json") && !names("coefficients.bin"),
         "it is a Deeplearning4j model (a MultiLayerNetwork or ComputationGraph), not a SameDiff "
         "graph; nothing converts one, so build its layers with SameDiff, copy the weights, and "
         "save that with asFlatFile");
  ensure(!names(".npy"), "it is an .npz archive of arrays, not a SameDiff graph or an ONNX model");
  throw_error(
      "it is a ZIP archive, but no .sdz container or SameDiff graph; if it holds a graph, unpack "
      "it first");
}

/// Takes a field's tag and the varint after it from the front of `rest`. -1 if they are not there.
int64_t take_field(std::string_view& rest, char tag) {
  if (!rest.starts_with(tag)) return -1;
  int64_t value = 0;
  for (size_t k = 1; k < std::min<size_t>(rest.size(), 6); ++k) {
    value |= int64_t{rest[k] & 0x7F} << (7 * (k - 1));
    if ((rest[k] & 0x80) != 0) continue;
    rest.remove_prefix(k + 1);
    return value;
  }
  return -1;
}

constexpr char first_number = 0x08;
constexpr char first_message = 0x0A;
constexpr char second_message = 0x12;

/// A GraphDef begins with a node, and that with its name and its op.
bool is_graph_def(std::string_view rest) {
  if (take_field(rest, first_message) < 0) return false;
  const int64_t name_size = take_field(rest, first_message);
  return name_size > 0 && name_size < std::ssize(rest) && rest[name_size] == second_message;
}

/// A SavedModel begins with its schema's version, which is 1, and a MetaGraphDef.
bool is_saved_model(std::string_view rest) {
  return take_field(rest, first_number) == 1 && take_field(rest, second_message) > 0;
}

}  // namespace

void refuse_git_lfs_pointer(std::span<const std::byte> bytes) {
  ensure(
      !as_text(bytes).starts_with("version https://git-lfs"),
      "it is a Git LFS pointer, not the file that it stands for; fetch that with 'git lfs pull'");
}

void refuse_known_format(std::span<const std::byte> bytes) {
  refuse_git_lfs_pointer(bytes);
  const std::string_view file = as_text(bytes);
  ensure(!file.starts_with("SDNB"),
         "it is an .sdnb container, which is not supported; save the graph with asFlatFile");
  ensure(!file.starts_with("\x93NUMPY"),
         "it is an .npy array, not a SameDiff graph or an ONNX model");
  ensure(file.size() < 8 || file.substr(4, 4) != "ORTM",
         "it is in ONNX Runtime's own format (.ort); load the .onnx file that it was made from");
  if (file.starts_with("PK\x03\x04")) refuse_archive(file);
}

void refuse_protobuf(std::span<const std::byte> bytes) {
  constexpr auto way_forward =
      "convert it to ONNX, or import it with ND4J's TensorflowFrameworkImporter, and save the "
      "result with asFlatFile";
  ensure(!is_graph_def(as_text(bytes)), "it is a TensorFlow graph (.pb), not a SameDiff one; {}",
         way_forward);
  ensure(!is_saved_model(as_text(bytes)),
         "it is a TensorFlow SavedModel (.pb), not a SameDiff graph; freeze it, {}", way_forward);
}

}  // namespace opdock::detail
