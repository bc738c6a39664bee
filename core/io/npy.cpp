// NumPy's .npy format: a magic string, a version, a Python dict literal, and the elements.
#include <bit>
#include <charconv>
#include <optional>

#include "io/formats.hpp"
#include "tensor/fail.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t max_header_bytes = 1 << 20;
constexpr bool native_is_big = std::endian::native == std::endian::big;

// "?2" is not NumPy's: ND4J writes it.
constexpr std::pair<std::string_view, DType> type_codes[] = {
    {"b1", DType::boolean}, {"i1", DType::int8},    {"i2", DType::int16},   {"i4", DType::int32},
    {"i8", DType::int64},   {"u1", DType::uint8},   {"u2", DType::uint16},  {"u4", DType::uint32},
    {"u8", DType::uint64},  {"f2", DType::float16}, {"f4", DType::float32}, {"f8", DType::float64},
    {"?", DType::boolean},  {"?2", DType::bfloat16}};

DType dtype_coded(std::string_view code) {
  for (const auto& [known, dtype] : type_codes)
    if (known == code) return dtype;
  ensure(!code.starts_with('O'), "it holds pickled Python objects, which are never loaded");
  const char kind = code.empty() ? ' ' : code[0];
  const char* content = kind == 'U' || kind == 'S'   ? "text"
                        : kind == 'M' || kind == 'm' ? "times"
                        : kind == 'c'                ? "complex numbers"
                                                     : "elements";
  throw_error("it holds {} of the unsupported type \"{}\"", content, code.substr(0, 20));
}

/// The tokens of a header.
class Literal {
 public:
  explicit Literal(std::string_view text) : text_(text), rest_(text) {}

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(bool found, std::string_view what) const {
    ensure(found, "its header is damaged: expected {} at character {}", what,
           text_.size() - rest_.size() + 1);
  }

  /// Calls `item` for each entry between the brackets.
  void each(std::string_view open, std::string_view close, auto item) {
    expect(accept(open), open);
    while (!accept(close)) {
      item();
      if (accept(",")) continue;
      expect(accept(close), close);
      break;
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    expect(quote != '\0' && end != std::string_view::npos, "a string");
    const std::string_view content = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return content;
  }

  bool boolean() {
    const bool value = accept("True");
    expect(value || accept("False"), "True or False");
    return value;
  }

  int64_t size() {
    expect(!accept("-"), "a size of 0 or more");
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    ensure(error != std::errc::result_out_of_range, "its shape is too large");
    expect(error == std::errc{}, "a size");
    rest_.remove_prefix(end - rest_.begin());
    accept("L");  // Python 2's long integers.
    return value;
  }

 private:
  std::string_view text_, rest_;
};

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

Header parse_header(std::string_view text) {
  Header header;
  Literal literal(text);
  literal.each("{", "}", [&] {
    const std::string_view key = literal.string();
    literal.expect(literal.accept(":"), ":");
    if (key == "descr") {
      ensure(!literal.accept("["), "it holds a structured array; save each field on its own");
      header.descr = literal.string();
    } else if (key == "fortran_order") {
      header.fortran_order = literal.boolean();
    } else {
      ensure(key == "shape", "its header has the unknown key \"{}\"", key.substr(0, 20));
      Shape& shape = header.shape.emplace();
      literal.each("(", ")", [&] { shape.push_back(literal.size()); });
    }
  });
  ensure(header.descr && header.fortran_order && header.shape,
         "its header lacks one of descr, fortran_order and shape");
  ensure(header.shape->size() <= OD_MAX_RANK, "it has rank {}, but the limit is {}",
         header.shape->size(), int{OD_MAX_RANK});
  return header;
}

}  // namespace

Tensor read_npy(Source& source) {
  ensure(source.bytes(npy_magic.size(), "the header") == npy_magic, "it is not an .npy file");
  const uint64_t major = source.integer(1, false, "the header");
  const uint64_t minor = source.integer(1, false, "the header");
  ensure(major >= 1 && major <= 3, "it has .npy version {}.{}, but only 1 to 3 are known", major,
         minor);
  const int64_t length = source.integer(major == 1 ? 2 : 4, false, "the header");
  ensure(length <= max_header_bytes, "its header takes {} bytes, but the limit is 1 MiB", length);
  const std::string text = source.bytes(length, "the header");
  const Header header = parse_header(text);

  std::string_view code = *header.descr;
  const bool big_endian = code.starts_with('>') || (native_is_big && !code.starts_with('<'));
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const Shape& shape = *header.shape;
  Tensor array = source.array(dtype_coded(code), shape, big_endian);
  if (!*header.fortran_order || shape.size() < 2 || array.size() == 0) return array;
  Shape reversed_axes(shape.size());
  for (int64_t axis = 0; axis < array.rank(); ++axis) reversed_axes[axis] = array.rank() - 1 - axis;
  return array.reshape({shape.rbegin(), shape.rend()}).permute(reversed_axes).contiguous();
}

NpyImage::NpyImage(const Tensor& array)
    : dense(array.astype(array.dtype() == DType::bfloat16 ? DType::float32 : array.dtype())
                .contiguous()) {
  const char order = size_of(dense.dtype()) == 1 ? '|' : native_is_big ? '>' : '<';
  const auto* code = std::ranges::find(type_codes, dense.dtype(), [](auto& c) { return c.second; });
  const std::string sizes = to_text(dense.shape());
  std::string dict =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order,
                  code->first, sizes.substr(1, sizes.size() - 2), dense.rank() == 1 ? "," : "");
  // NumPy aligns the elements to 64 bytes.
  constexpr size_t preamble = 10;
  dict.append(63 - ((preamble + dict.size()) % 64), ' ') += '\n';
  header = npy_magic;
  header += {1, 0, static_cast<char>(dict.size()), static_cast<char>(dict.size() >> 8)};
  header += dict;
}

}  // namespace opdock::detail
