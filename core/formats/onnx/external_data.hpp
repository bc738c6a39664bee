#pragma once

#include <set>

#include "base/descriptor.hpp"
#include "formats/onnx/saved.hpp"

namespace opdock::detail::onnx {

/// Reads the tensors that a model keeps in other files. It opens nothing outside the model's
/// folder.
class ExternalData {
 public:
  explicit ExternalData(std::optional<std::filesystem::path> model) : model_(std::move(model)) {}

  /// `entries` give the file, and where in it the elements lie. Like calls share one tensor.
  Tensor read(const Texts& entries, DType dtype, const Shape& shape);

  /// The files that it has read, relative to the model's folder.
  std::vector<std::filesystem::path> files() const { return {files_.begin(), files_.end()}; }

 private:
  /// A file's device and inode, which are the same under any of its names.
  using Identity = std::pair<uint64_t, uint64_t>;

  struct Contents {
    std::map<std::tuple<int64_t, int64_t, DType>, Tensor> tensors;  ///< By offset and length.
    int64_t bytes_read = 0;
  };

  Descriptor open_inside(const std::filesystem::path& location) const;
  Tensor read_part(const std::filesystem::path& location, int64_t offset, int64_t length,
                   DType dtype);

  std::optional<std::filesystem::path> model_;
  std::set<std::string> files_;
  std::map<Identity, Contents> contents_;
};

}  // namespace opdock::detail::onnx
