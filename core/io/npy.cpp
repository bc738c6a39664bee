// NumPy's .npy format: a magic string, a version, a Python dict literal, and the elements.
#include <bit>
#include <charconv>
#include <opdock/message.hpp>
#include <optional>
#include <ranges>

#include "io/formats.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t max_header_bytes = 1 << 20;
constexpr bool native_is_big = std::endian::native == std::endian::big;

/// Each type's code, which NumPy writes, and then the other spellings that it reads on 64-bit Unix.
constexpr std::pair<DType, std::string_view> spellings[] = {
    {DType::boolean, "b1 ? bool bool_ bool8"},
    {DType::int8, "i1 b int8 byte"},
    {DType::int16, "i2 h int16 short"},
    {DType::int32, "i4 i int32 intc"},
    {DType::int64, "i8 l q p n int64 int int_ intp long longlong"},
    {DType::uint8, "u1 B uint8 ubyte"},
    {DType::uint16, "u2 H uint16 ushort"},
    {DType::uint32, "u4 I uint32 uintc"},
    {DType::uint64, "u8 L Q P N uint64 uint uintp ulong ulonglong"},
    {DType::float16, "f2 e float16 half"},
    {DType::float32, "f4 f float32 single"},
    {DType::float64, "f8 d float64 float float_ double"},
    {DType::bfloat16, "?2"}};  // Not NumPy's: ND4J writes it.

DType dtype_coded(std::string_view code) {
  for (const auto& [dtype, words] : spellings)
    for (const auto word : std::views::split(words, ' '))
      if (std::ranges::equal(word, code)) return dtype;
  ensure(!code.starts_with('O') && !code.starts_with("object"),
         "it holds pickled Python objects, which are never loaded");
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
  const auto* type = std::ranges::find(spellings, dense.dtype(), [](auto& s) { return s.first; });
  const std::string sizes = to_text(dense.shape());
  std::string dict = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 order, type->second.substr(0, 2),
                                 sizes.substr(1, sizes.size() - 2), dense.rank() == 1 ? "," : "");
  // NumPy aligns the elements to 64 bytes.
  constexpr size_t preamble = 10;
  dict.append(63 - ((preamble + dict.size()) % 64), ' ') += '\n';
  header = npy_magic;
  header += {1, 0, static_cast<char>(dict.size()), static_cast<char>(dict.size() >> 8)};
  header += dict;
}

}  // namespace opdock::detail
