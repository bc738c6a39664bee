#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

namespace opdock::detail {

/// The most that FlatBuffers and Protocol Buffers can hold.
inline constexpr int64_t most_model_bytes = (int64_t{1} << 31) - 2;

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A model's file, in memory.
class ModelBytes {
 public:
  /// With `is_spare`, the memory is the loader's own, and serves nothing else.
  ModelBytes(std::span<const std::byte> bytes, bool is_spare)
      : bytes_(bytes), kept_(is_spare ? bytes.data() : nullptr) {}

  std::span<const std::byte> all() const { return bytes_; }

  /// Says that nothing before this byte will be read again, so that its memory can go back to the
  /// system. A reader that copies weights out thus never holds them twice.
  void discard_before(const void* byte);

  std::optional<std::filesystem::path> path;  ///< None if it came from memory or a stream.

 private:
  std::span<const std::byte> bytes_;
  const std::byte* kept_;  ///< The first byte not yet discarded; null if none may be.
};

}  // namespace opdock::detail
