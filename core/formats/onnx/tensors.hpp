#pragma once

#include "formats/onnx/external_data.hpp"
#include "formats/onnx/fields.hpp"

namespace opdock::detail::onnx {

/// Decodes the tensors of one file, which must be asked for in the order in which they lie.
class TensorReader {
 public:
  explicit TensorReader(ModelBytes& file);

  /// From a TensorProto.
  SavedTensor dense(std::string_view message);

  /// From a SparseTensorProto. The result is dense.
  SavedTensor sparse(std::string_view message);

  const ExternalData& external() const { return external_; }

 private:
  struct Header;

  Tensor elements(std::string_view message, const Header& header);
  std::byte* copy_out(std::string_view bytes, std::byte* to);
  Tensor spread(const Tensor& values, const Tensor& indices, const Shape& shape);

  ModelBytes& file_;
  ExternalData external_;
  int64_t sparse_bytes_left_;
};

/// The key and the value of a StringStringEntryProto.
Texts::value_type parse_entry(Fields fields);

/// "it is of type string, which is not supported", for one of ONNX's numbers.
std::string unsupported_type(int64_t number);

}  // namespace opdock::detail::onnx
