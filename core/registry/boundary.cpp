#include "registry/boundary.hpp"

#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

std::string show(const od_detail& detail) {
  switch (detail.kind) {
    case OD_DETAIL_INTEGER: return fmt::format("{}", detail.integer);
    case OD_DETAIL_REAL: return fmt::format("{}", detail.real);
    case OD_DETAIL_TEXT: return detail.text != nullptr ? visible(detail.text) : "";
    case OD_DETAIL_LIST: {
      constexpr int64_t most = 2 * OD_MAX_RANK;
      const int64_t* first = detail.list.data;
      return to_text(Shape(first, first + std::min(detail.list.count, most))) +
             (detail.list.count > most ? fmt::format(" and {} more", detail.list.count - most)
                                       : "");
    }
    default: return "?";
  }
}

}  // namespace

std::string format_message(const char* message, const od_detail* details, int32_t count) {
  std::string text = message != nullptr ? message : "";
  size_t at = 0;
  for (int32_t i = 0; i < count && (at = text.find("{}", at)) != std::string::npos; ++i) {
    const std::string value = show(details[i]);
    text.replace(at, 2, value);
    at += value.size();
  }
  return text;
}

}  // namespace opdock::detail
