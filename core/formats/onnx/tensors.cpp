#include "formats/onnx/tensors.hpp"

#include <cstring>
#include <opdock/message.hpp>
#include <opdock/onnx_types.hpp>

#include "tensor/layout.hpp"
#include "tensor/nd4j_array.hpp"

namespace opdock::detail::onnx {
namespace {

using Wire = Fields::Wire;

enum TensorField : uint32_t {
  dims = 1,
  data_type = 2,
  float_data = 4,
  int32_data = 5,
  int64_data = 7,
  tensor_name = 8,
  raw_data = 9,
  double_data = 10,
  uint64_data = 11,
  external_data = 13,
  data_location = 14,
};

enum SparseField : uint32_t { sparse_values = 1, sparse_indices = 2, sparse_dims = 3 };

/// The field that holds elements of a type if `raw_data` does not, and how it encodes one.
std::pair<TensorField, Wire> typed_field(DType dtype) {
  switch (dtype) {
    case DType::float32: return {float_data, Wire::fixed32};
    case DType::float64: return {double_data, Wire::fixed64};
    case DType::int64: return {int64_data, Wire::varint};
    case DType::uint32:
    case DType::uint64: return {uint64_data, Wire::varint};
    default: return {int32_data, Wire::varint};
  }
}

/// How many bytes of elements a field gives.
int64_t bytes_in(const Fields& field, Wire encoding, int64_t width) {
  if (field.wire() != Wire::length_delimited) return width;
  if (encoding != Wire::varint) return std::ssize(field.bytes());
  return width * std::ranges::count_if(field.bytes(), [](char byte) { return (byte & 0x80) == 0; });
}

}  // namespace

struct TensorReader::Header {
  Shape shape;
  int64_t type = 0;
  bool is_raw = false;
  bool is_external = false;
  Texts location;
};

Texts::value_type parse_entry(Fields fields) {
  Texts::value_type entry;
  while (fields.next())
    if (fields.number() <= 2) (fields.number() == 1 ? entry.first : entry.second) = fields.text();
  return entry;
}

std::string unsupported_type(int64_t number) {
  return message_of("it is of type {}, which is not supported", unsupported_onnx_type(number));
}

TensorReader::TensorReader(ModelBytes& file)
    : file_(file),
      external_(file.path),
      sparse_bytes_left_((int64_t{64} << 20) + (1000 * std::ssize(file.all()))) {}

SavedTensor TensorReader::dense(std::string_view message) {
  SavedTensor tensor;
  Header header;
  for (Fields field(message); field.next();) switch (field.number()) {
      case dims: field.add_to(header.shape); break;
      case data_type: header.type = field.integer(); break;
      case tensor_name: tensor.name = field.text(); break;
      case raw_data: header.is_raw |= !field.bytes().empty(); break;
      case external_data: header.location.push_back(parse_entry(field.message())); break;
      case data_location: header.is_external = field.integer() == 1; break;
      default: break;
    }
  if (!is_valid(onnx_type(header.type))) {
    tensor.problem = unsupported_type(header.type);
    return tensor;
  }
  try {
    tensor.value = header.is_external
                       ? external_.read(header.location, onnx_type(header.type), header.shape)
                       : elements(message, header);
  } catch (const Error& error) {
    throw_error("tensor '{}': {}", tensor.name, error.what());
  }
  decode_elements(tensor.value->data(), false, *tensor.value);  // Makes each bool 0 or 1.
  return tensor;
}

Tensor TensorReader::elements(std::string_view message, const Header& header) {
  const DType dtype = onnx_type(header.type);
  const int64_t width = size_of(dtype);
  const auto [number, encoding] =
      header.is_raw ? std::pair(raw_data, Wire::length_delimited) : typed_field(dtype);
  int64_t saved = 0;
  for (Fields field(message); field.next();)
    if (field.number() == number) saved += bytes_in(field, encoding, width);
  const int64_t needed = checked_size(dtype, header.shape) * width;
  ensure(saved == needed, "{} takes {} bytes, but its data gives {}", to_text(dtype, header.shape),
         needed, saved);

  Tensor tensor = Tensor::empty(dtype, header.shape);
  auto* next = static_cast<std::byte*>(tensor.data());
  const auto add = [&](uint64_t bits) {
    if (dtype == DType::boolean) bits = bits != 0 ? 1 : 0;
    next = std::copy_n(reinterpret_cast<const std::byte*>(&bits), width, next);
  };
  for (Fields field(message); field.next();) {
    if (field.number() != number) continue;
    if (field.wire() != Wire::length_delimited) {
      add(field.bits(encoding));
    } else if (encoding != Wire::varint) {
      next = copy_out(field.bytes(), next);
    } else {
      for (std::string_view packed = field.bytes(); !packed.empty();) {
        add(take_varint(packed));
        file_.discard_before(packed.data());
      }
    }
  }
  file_.discard_before(message.data() + message.size());
  return tensor;
}

std::byte* TensorReader::copy_out(std::string_view bytes, std::byte* to) {
  constexpr size_t most_held_twice = 2 << 20;
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), most_held_twice);
    to = std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), count, to);
    bytes.remove_prefix(count);
    file_.discard_before(bytes.data());
  }
  return to;
}

SavedTensor TensorReader::sparse(std::string_view message) {
  SavedTensor values;
  SavedTensor indices;
  Shape shape;
  for (Fields field(message); field.next();) switch (field.number()) {
      case sparse_values: values = dense(field.bytes()); break;
      case sparse_indices: indices = dense(field.bytes()); break;
      case sparse_dims: field.add_to(shape); break;
      default: break;
    }
  if (!values.problem.empty()) return values;
  try {
    if (values.value && values.value->size() == 0) indices.value = Tensor::of<int64_t>({});
    ensure(values.value && indices.value && is_integer(indices.value->dtype()),
           "it needs values and integer indices");
    values.value = spread(*values.value, *indices.value, shape);
  } catch (const Error& error) {
    throw_error("sparse tensor '{}': {}", values.name, error.what());
  }
  return values;
}

/// Each value has a row-major position, or a row of coordinates.
Tensor TensorReader::spread(const Tensor& values, const Tensor& indices, const Shape& shape) {
  const int64_t width = size_of(values.dtype());
  const int64_t size = checked_size(values.dtype(), shape);
  const Shape grid = indices.rank() == 1 ? Shape{size} : shape;
  ensure(indices.size() == values.size() * std::ssize(grid),
         "{} values in shape {} cannot have indices of shape {}", values.size(), shape,
         indices.shape());
  ensure(size * width <= sparse_bytes_left_,
         "as dense {}, it is past the limit for a model's sparse tensors: 64 MiB, plus 1,000 times "
         "the size of the file",
         to_text(values.dtype(), shape));
  sparse_bytes_left_ -= size * width;
  Tensor whole = Tensor::zeros(values.dtype(), shape);
  const Shape coordinates = indices.to_vector<int64_t>();
  auto next = coordinates.begin();
  for (int64_t k = 0; k < values.size(); ++k) {
    int64_t position = 0;
    for (const int64_t extent : grid) {
      ensure(*next >= 0 && *next < extent, "index {} is out of range for size {}", *next, extent);
      position = (position * extent) + *next++;
    }
    std::memcpy(static_cast<std::byte*>(whole.data()) + (position * width),
                static_cast<const std::byte*>(values.data()) + (k * width), width);
  }
  return whole;
}

}  // namespace opdock::detail::onnx
