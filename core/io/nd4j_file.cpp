// The files of `Nd4j.write` and `Nd4j.saveBinary`: two big-endian buffers, shape info and elements.
#include <opdock/message.hpp>

#include "io/formats.hpp"
#include "tensor/nd4j_array.hpp"

namespace opdock::detail {
namespace {

/// A buffer starts with its allocation mode, which decides how many bytes its count takes.
constexpr std::pair<std::string_view, int64_t> modes[] = {
    {"MIXED_DATA_TYPES", 8}, {"LONG_SHAPE", 8}, {"JAVACPP", 4}, {"HEAP", 4}, {"DIRECT", 4}};

constexpr std::pair<std::string_view, DType> types[] = {
    {"DOUBLE", DType::float64},    {"FLOAT", DType::float32}, {"HALF", DType::float16},
    {"BFLOAT16", DType::bfloat16}, {"LONG", DType::int64},    {"INT", DType::int32},
    {"SHORT", DType::int16},       {"BYTE", DType::int8},     {"UBYTE", DType::uint8},
    {"UINT16", DType::uint16},     {"UINT32", DType::uint32}, {"UINT64", DType::uint64},
    {"BOOL", DType::boolean}};

/// Reads a name as Java's `writeUTF` saves it, and gives its entry in a table.
auto read_named(Source& source, const auto& table, std::string_view what) {
  const std::string text = source.bytes(source.integer(2, true, what), what);
  for (const auto& [known, value] : table)
    if (known == text) return value;
  throw_error("{} \"{}\" is not supported", what, std::string_view(text).substr(0, 20));
}

struct BufferHeader {
  int64_t count;
  DType dtype;
};

BufferHeader read_buffer_header(Source& source, std::string_view what) {
  const int64_t count_bytes = read_named(source, modes, "the allocation mode");
  const auto count = static_cast<int64_t>(source.integer(count_bytes, true, what));
  const DType dtype = read_named(source, types, "the element type");
  source.need(count, size_of(dtype), what);
  return {count, dtype};
}

}  // namespace

bool is_nd4j_file(std::string_view head) {
  return std::ranges::any_of(modes, [&](const auto& mode) {
    return head.starts_with(
        std::string{0, static_cast<char>(mode.first.size())}.append(mode.first));
  });
}

Tensor read_nd4j_file(Source& source) {
  const BufferHeader info = read_buffer_header(source, "the shape info");
  ensure(info.dtype == DType::int64 || info.dtype == DType::int32, "its shape info has the type {}",
         info.dtype);
  const Shape shape_info = source.array(info.dtype, {info.count}, true).to_vector<int64_t>();
  const BufferHeader data = read_buffer_header(source, "the array");
  const Nd4jLayout layout(shape_info, data.count);
  return layout.arrange(source.array(data.dtype, {layout.extent()}, true));
}

}  // namespace opdock::detail
