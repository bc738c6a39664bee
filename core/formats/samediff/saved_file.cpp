#include "formats/samediff/saved_file.hpp"

#include <opdock/message.hpp>

#include "formats/foreign_files.hpp"
#include "tensor/nd4j_array.hpp"

namespace opdock::detail::samediff {
namespace {

/// Saved strings are n + 1 offsets of 8 bytes, the first being 0, and then their text.
Tensor text_bytes(const Shape& shape_info, std::span<const std::byte> saved) {
  const int64_t rank = shape_info.empty() ? 0 : shape_info[0];
  int64_t count = 1;
  for (int64_t axis = 1; axis <= rank && axis < std::ssize(shape_info); ++axis)
    if (__builtin_mul_overflow(count, shape_info[axis], &count)) count = -1;
  const bool is_whole = count >= 0 && count < std::ssize(saved) / 8;
  const auto text = saved.subspan(is_whole ? 8 * (count + 1) : saved.size());
  return Tensor::borrow(static_cast<const void*>(text.data()), DType::uint8, {std::ssize(text)})
      .clone();
}

}  // namespace

SavedFile::SavedFile(std::span<const std::byte> bytes)
    : verifier_(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), 64,
                std::numeric_limits<uint32_t>::max()),
      budget_(4 * std::ssize(bytes)) {
  if (saved::VerifyGraphBuffer(verifier_)) graph_ = saved::GetGraph(bytes.data());
  if (graph_ != nullptr && graph_->variables() != nullptr) return;
  refuse_protobuf(bytes);
  fail_as_damaged();
}

void SavedFile::fail_as_damaged() {
  throw_error(
      "it is not a SameDiff graph or an ONNX model, or is cut short, damaged or older than ND4J "
      "1.0.0-beta4");
}

void SavedFile::spend(int64_t bytes) {
  budget_ -= bytes;
  ensure(budget_ >= 0, "it is damaged: its tables describe far more data than it holds");
}

std::string SavedFile::text(const flatbuffers::String* saved) {
  spend(int64_t{sizeof(uint32_t)} + flatbuffers::VectorLength(saved));
  return flatbuffers::GetString(saved);
}

std::vector<std::string> SavedFile::texts(
    const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* saved) {
  std::vector<std::string> all(flatbuffers::VectorLength(saved));
  for (uint32_t i = 0; i < all.size(); ++i) all[i] = text(saved->Get(i));
  return all;
}

bool SavedFile::can_decode(const saved::Array& saved) {
  const auto dtype = static_cast<DType>(saved.dtype());
  return is_valid(dtype) || dtype == saved_text || flatbuffers::VectorLength(saved.elements()) == 0;
}

Tensor SavedFile::array(const saved::Array& saved, DType declared) {
  const Shape shape_info = list<int64_t>(saved.shape_info());
  std::span<const std::byte> elements;
  if (const auto* held = saved.elements())
    elements = std::as_bytes(std::span(held->data(), held->size()));
  spend(std::ssize(elements));
  const auto own = static_cast<DType>(saved.dtype());
  if (own == saved_text || declared == saved_text) return text_bytes(shape_info, elements);
  const DType dtype = elements.empty() && is_valid(declared) ? declared : own;
  ensure(is_valid(dtype), "its element type, {}, is not supported", int{saved.dtype()});
  const Tensor decoded = decode_nd4j_array(shape_info, dtype, elements, saved.big_endian() != 0);
  return decoded.size() == 0 && is_valid(declared) ? decoded.astype(declared) : decoded;
}

}  // namespace opdock::detail::samediff
