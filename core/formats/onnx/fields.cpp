#include "formats/onnx/fields.hpp"

#include <bit>
#include <cstring>
#include <opdock/error.hpp>

namespace opdock::detail::onnx {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are saved");

void fail_as_damaged() { throw Error("it is an ONNX model that is cut short or damaged"); }

bool Fields::next() try {
  if (!reader_.next()) return false;
  number_ = reader_.tag();
  wire_ = reader_.wire_type();
  switch (wire_) {
    case Wire::varint: bits_ = reader_.get_uint64(); break;
    case Wire::fixed32: bits_ = reader_.get_fixed32(); break;
    case Wire::fixed64: bits_ = reader_.get_fixed64(); break;
    default:
      const protozero::data_view view = reader_.get_view();
      bytes_ = {view.data(), view.size()};
  }
  return true;
} catch (const protozero::exception&) {
  fail_as_damaged();
}

uint64_t Fields::bits(Wire encoding) const {
  if (wire() != encoding) fail_as_damaged();
  return bits_;
}

double Fields::real() const {
  return std::bit_cast<float>(static_cast<uint32_t>(bits(Wire::fixed32)));
}

std::string_view Fields::bytes() const {
  if (wire() != Wire::length_delimited) fail_as_damaged();
  return bytes_;
}

void Fields::add_to(Shape& integers) const {
  if (wire() != Wire::length_delimited) return integers.push_back(integer());
  for (std::string_view packed = bytes_; !packed.empty();)
    integers.push_back(static_cast<int64_t>(take_varint(packed)));
}

void Fields::add_to(std::vector<double>& floats) const {
  if (wire() != Wire::length_delimited) return floats.push_back(real());
  if (bytes_.size() % sizeof(float) != 0) fail_as_damaged();
  for (size_t at = 0; at < bytes_.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &bytes_[at], sizeof value);
    floats.push_back(value);
  }
}

uint64_t take_varint(std::string_view& packed) try {
  const char* next = packed.data();
  const uint64_t value = protozero::decode_varint(&next, next + packed.size());
  packed.remove_prefix(next - packed.data());
  return value;
} catch (const protozero::exception&) {
  fail_as_damaged();
}

}  // namespace opdock::detail::onnx
