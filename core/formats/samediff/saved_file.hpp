// Safe access to the tables of a graph file.
#pragma once

#include <cstring>
#include <opdock/tensor.hpp>
#include <span>
#include <string>

#include "formats/samediff/reader.hpp"
#include "samediff_generated.h"

namespace opdock::detail::samediff {

/// Verifies each table on its first use, and counts what is copied out of the file, so that one
/// whose tables share their parts cannot cost more than a few times its size.
class SavedFile {
 public:
  /// The bytes must be aligned to 8, and outlive this.
  explicit SavedFile(std::span<const std::byte> bytes);

  const saved::Graph& graph() const { return *graph_; }

  /// Calls `visit` with each of the tables, as a Table.
  template <class Table>
  void each(const flatbuffers::Vector<flatbuffers::Offset<saved::Unverified>>* tables,
            const auto& visit) {
    for (uint32_t i = 0; i < flatbuffers::VectorLength(tables); ++i) {
      const auto& table = *reinterpret_cast<const Table*>(tables->Get(i));
      spend(sizeof(uint32_t));
      if (!table.Verify(verifier_)) fail_as_damaged();
      visit(table);
    }
  }

  /// The elements of a vector, which need not be aligned or even present.
  template <class To, class From>
  std::vector<To> list(const flatbuffers::Vector<From>* saved) {
    std::vector<From> elements(flatbuffers::VectorLength(saved));
    spend(std::ssize(elements) * int64_t{sizeof(From)});
    if (!elements.empty())
      std::memcpy(elements.data(), saved->Data(), elements.size() * sizeof(From));
    std::vector<To> converted(elements.size());
    for (size_t i = 0; i < elements.size(); ++i) converted[i] = convert<To>(elements[i]);
    return converted;
  }

  std::string text(const flatbuffers::String* saved);
  std::vector<std::string> texts(
      const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* saved);

  /// False for an array of a type that ND4J defines but never writes, such as a quantised one.
  static bool can_decode(const saved::Array& saved);

  /// An array's elements. An empty one gets the type `declared`, and text becomes its bytes.
  Tensor array(const saved::Array& saved, DType declared);

  void spend(int64_t bytes);

 private:
  [[noreturn]] static void fail_as_damaged();

  flatbuffers::Verifier verifier_;
  int64_t budget_;
  const saved::Graph* graph_ = nullptr;
};

/// The code of text in a file, where a DType would be.
inline constexpr auto saved_text = static_cast<DType>(50);

/// The type that a code names. None for text, and for a code that says nothing.
inline std::optional<DType> type_of_code(DType code) {
  return is_valid(code) ? std::optional(code) : std::nullopt;
}

}  // namespace opdock::detail::samediff
