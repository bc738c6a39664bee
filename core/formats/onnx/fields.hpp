#pragma once

#include <opdock/types.hpp>
#include <protozero/pbf_reader.hpp>
#include <string>

namespace opdock::detail::onnx {

/// The fields of one Protocol Buffers message, in turn. Any fault in their encoding is an Error,
/// and so is asking a field for a kind of value that it does not hold.
class Fields {
 public:
  using Wire = protozero::pbf_wire_type;

  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  /// Moves to the next field, if there is one.
  bool next();

  uint32_t number() const { return number_; }
  Wire wire() const { return wire_; }

  int64_t integer() const { return static_cast<int64_t>(bits(Wire::varint)); }
  double real() const;
  std::string_view bytes() const;
  std::string text() const { return std::string(bytes()); }
  Fields message() const { return Fields(bytes()); }

  /// A single number that is encoded in this way.
  uint64_t bits(Wire encoding) const;

  /// Appends the numbers of a repeated field, packed or not.
  void add_to(Shape& integers) const;
  void add_to(std::vector<double>& floats) const;

 private:
  protozero::pbf_reader reader_;
  uint32_t number_ = 0;  // The reader may forget these two once it has given the value.
  Wire wire_ = Wire::unknown;
  uint64_t bits_ = 0;
  std::string_view bytes_;
};

/// Takes the first number from the bytes of a packed field of integers.
uint64_t take_varint(std::string_view& packed);

[[noreturn]] void fail_as_damaged();

}  // namespace opdock::detail::onnx
