#include "cli/array_text.hpp"

#include <cmath>
#include <opdock/message.hpp>
#include <utility>

namespace opdock::cli {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t line_width = 75;
constexpr int64_t most_shown = 1000;
constexpr int64_t edge_items = 3;
constexpr size_t most_decimals = 8;

/// The decimal with the fewest digits that still converts to this element.
double shortest(double value, DType dtype) {
  if (dtype == DType::float64 || !std::isfinite(value)) return value;
  for (int decimals = 0; decimals <= 8; ++decimals) {
    const double decimal = std::strtod(fmt::format("{:.{}e}", value, decimals).c_str(), nullptr);
    if (Tensor::scalar(decimal).astype(dtype).to_vector<double>()[0] == value) return decimal;
  }
  return value;
}

std::string special_text(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

/// The digits after the point, up to the last that is not 0.
size_t decimals_in(std::string_view number) {
  number = number.substr(0, number.find('e'));
  const size_t point = number.find('.');
  return point == std::string_view::npos ? 0 : number.find_last_not_of('0') - point;
}

Texts scientific(const std::vector<double>& values, DType dtype) {
  size_t decimals = 0;
  bool long_exponents = false;
  for (const double value : values) {
    const std::string text = fmt::format("{:.{}e}", shortest(value, dtype), most_decimals);
    decimals = std::max(decimals, decimals_in(text));
    long_exponents |= std::isfinite(value) && text.size() - text.find('e') > 4;
  }
  Texts texts;
  for (const double value : values) {
    std::string& text = texts.emplace_back(fmt::format("{:#.{}e}", value, decimals));
    if (!std::isfinite(value)) {
      text = special_text(value);
    } else if (long_exponents && text.size() - text.find('e') == 4) {
      text.insert(text.size() - 2, "0");
    }
  }
  return texts;
}

/// Padded on the right so that the points line up.
Texts positional(const std::vector<double>& values, DType dtype) {
  Texts texts;
  size_t widest = 0;
  for (const double value : values) {
    const double decimal = shortest(value, dtype);
    const size_t decimals = decimals_in(fmt::format("{}", decimal)) <= most_decimals
                                ? decimals_in(fmt::format("{}", decimal))
                                : decimals_in(fmt::format("{:.{}f}", value, most_decimals));
    texts.push_back(std::isfinite(value) ? fmt::format("{:#.{}f}", value, decimals)
                                         : special_text(value));
    widest = std::max(widest, decimals);
  }
  for (std::string& text : texts)
    if (text.find('.') != std::string::npos) text.append(widest - decimals_in(text), ' ');
  return texts;
}

Texts float_texts(const Tensor& array) {
  const std::vector<double> values = array.to_vector<double>();
  double least = INFINITY;
  double most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  const bool wide_range =
      most >= 1e8 || shortest(least, array.dtype()) < 1e-4 || most > 1e3 * least;
  return wide_range ? scientific(values, array.dtype()) : positional(values, array.dtype());
}

/// Each element's text, all of one width.
Texts aligned_texts(const Tensor& array) {
  Texts texts;
  if (is_float(array.dtype())) {
    texts = float_texts(array);
  } else {
    for (int64_t i = 0; i < array.size(); ++i) texts.push_back(element_text(array, i));
  }
  size_t width = array.dtype() == DType::boolean ? 5 : 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

/// The array without the middle of each long axis.
Tensor edges_of(Tensor array) {
  for (int64_t axis = 0; axis < array.rank(); ++axis) {
    Shape shape = array.shape();
    const int64_t size = std::exchange(shape[axis], 2 * edge_items);
    if (size <= 2 * edge_items) continue;
    const Tensor edges = Tensor::empty(array.dtype(), shape);
    edges.slice(axis, 0, edge_items).copy_from(array.slice(axis, 0, edge_items));
    edges.slice(axis, edge_items, edge_items)
        .copy_from(array.slice(axis, size - edge_items, edge_items));
    array = edges;
  }
  return array.contiguous();
}

class Brackets {
 public:
  Brackets(const Tensor& whole, const Tensor& shown)
      : whole_(whole.shape()), shown_(shown.shape()), elements_(aligned_texts(shown)) {
    write(0);
  }

  std::string text;

 private:
  void write(size_t axis) {
    text += '[';
    for (int64_t index = 0; index < shown_[axis]; ++index) {
      if (index == edge_items && shown_[axis] < whole_[axis]) {
        separate(axis, 3);
        text += "...";
      }
      if (index > 0) separate(axis, elements_[0].size());
      if (axis + 1 < shown_.size()) {
        write(axis + 1);
      } else {
        text += elements_[next_++];
      }
    }
    text += ']';
  }

  void separate(size_t axis, size_t next_width) {
    const size_t rank = shown_.size();
    const size_t column = text.size() - (text.rfind('\n') + 1);
    if (axis + 1 == rank && column + 1 + next_width + rank <= line_width) {
      text += ' ';
      return;
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text.append(std::max<size_t>(rank - axis - 1, 1), '\n').append(axis + 1, ' ');
  }

  Shape whole_, shown_;
  Texts elements_;
  size_t next_ = 0;
};

}  // namespace

std::string array_text(const Tensor& array) {
  if (array.size() == 0) return "[]";
  if (array.rank() == 0) return element_text(array, 0);
  return Brackets(array, array.size() > most_shown ? edges_of(array) : array.contiguous()).text;
}

std::string element_text(const Tensor& array, int64_t position) {
  const Tensor element = array.reshape({array.size()}).slice(0, position, 1);
  if (array.dtype() == DType::boolean) return *element.data<bool>() ? "True" : "False";
  if (array.dtype() == DType::uint64) return std::to_string(*element.data<uint64_t>());
  if (is_integer(array.dtype())) return std::to_string(element.to_vector<int64_t>()[0]);
  const std::string text = special_text(shortest(element.to_vector<double>()[0], array.dtype()));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string index_text(const Shape& shape, int64_t position) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return detail::to_text(index);
}

}  // namespace opdock::cli
