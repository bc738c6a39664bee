#include "io/zip_directory.hpp"

#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

/// A record in memory, whose fields are little-endian.
struct Record {
  std::string_view bytes;

  std::string_view text(uint64_t offset, uint64_t length) const {
    check_archive(offset <= bytes.size() && length <= bytes.size() - offset);
    return bytes.substr(offset, length);
  }

  uint64_t field(uint64_t offset, uint64_t width) const {
    const std::string_view digits = text(offset, width);
    uint64_t value = 0;
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
      value = value << 8 | static_cast<uint8_t>(*digit);
    return value;
  }
};

FileSource part(std::FILE* file, uint64_t file_size, uint64_t offset, uint64_t length) {
  check_archive(offset <= file_size && length <= file_size - offset);
  return {file, static_cast<int64_t>(offset), static_cast<int64_t>(length)};
}

std::string record_at(std::FILE* file, uint64_t file_size, uint64_t offset, uint64_t length,
                      std::string_view signature) {
  std::string bytes = part(file, file_size, offset, length).bytes(length, "the archive");
  check_archive(bytes.starts_with(signature));
  return bytes;
}

bool has_signature(std::FILE* file, uint64_t file_size, uint64_t offset,
                   std::string_view signature) {
  return offset < file_size && signature.size() <= file_size - offset &&
         record_at(file, file_size, offset, signature.size(), "") == signature;
}

/// The central directory, which the record at the archive's end points to. That record's signature
/// can also occur in its own fields and in the comment after it, so each place is tried.
std::string directory_of(std::FILE* file, int64_t file_size) {
  constexpr int64_t end_bytes = 22;
  constexpr int64_t locator_bytes = 20;
  constexpr int64_t longest_comment = 0xFFFF;
  const int64_t length = std::min(file_size, locator_bytes + end_bytes + longest_comment);
  const std::string tail = record_at(file, file_size, file_size - length, length, "");
  for (int64_t at = length - end_bytes; at >= 0; --at) {
    if (tail.compare(at, 4, "PK\5\6") != 0) continue;
    uint64_t size = Record{tail}.field(at + 12, 4);
    uint64_t offset = Record{tail}.field(at + 16, 4);
    if (at >= locator_bytes && tail.compare(at - locator_bytes, 4, "PK\6\7") == 0) {
      const uint64_t place = Record{tail}.field(at - locator_bytes + 8, 8);
      if (has_signature(file, file_size, place, "PK\6\6")) {
        const std::string wide = record_at(file, file_size, place, 56, "");
        size = Record{wide}.field(40, 8);
        offset = Record{wide}.field(48, 8);
      }
    }
    if (size > 0 && has_signature(file, file_size, offset, "PK\1\2"))
      return record_at(file, file_size, offset, size, "");
  }
  check_archive(false);
  return {};
}

/// A field of all ones is held in 64 bits by the extra block of type 1.
void widen(ZipEntry& entry, const Record& extras) {
  for (uint64_t at = 0; at + 4 <= extras.bytes.size(); at += 4 + extras.field(at + 2, 2)) {
    if (extras.field(at, 2) != 1) continue;
    Record block{extras.text(at + 4, extras.field(at + 2, 2))};
    for (uint64_t* value : {&entry.size, &entry.packed_size, &entry.header_offset}) {
      if (*value != UINT32_MAX) continue;
      *value = block.field(0, 8);
      block.bytes.remove_prefix(8);
    }
  }
}

}  // namespace

void check_archive(bool sound) { ensure(sound, "the archive is cut short or damaged"); }

std::vector<ZipEntry> read_zip_directory(std::FILE* file, int64_t file_size) {
  constexpr uint64_t fixed_bytes = 46;
  const std::string directory = directory_of(file, file_size);
  std::vector<ZipEntry> entries;
  for (Record next{directory}; !next.bytes.empty();) {
    check_archive(next.bytes.starts_with("PK\1\2"));
    const uint64_t name_length = next.field(28, 2);
    const uint64_t extras_length = next.field(30, 2);
    const uint64_t comment_at = fixed_bytes + name_length + extras_length;
    entries.push_back({.name = std::string(next.text(fixed_bytes, name_length)),
                       .comment = std::string(next.text(comment_at, next.field(32, 2))),
                       .flags = next.field(8, 2),
                       .method = next.field(10, 2),
                       .checksum = next.field(16, 4),
                       .packed_size = next.field(20, 4),
                       .size = next.field(24, 4),
                       .header_offset = next.field(42, 4)});
    widen(entries.back(), {next.text(fixed_bytes + name_length, extras_length)});
    next.bytes.remove_prefix(comment_at + entries.back().comment.size());
  }
  return entries;
}

FileSource packed_bytes(std::FILE* file, int64_t file_size, const ZipEntry& entry) {
  constexpr uint64_t fixed_bytes = 30;
  const std::string header = record_at(file, file_size, entry.header_offset, fixed_bytes, "PK\3\4");
  const uint64_t length = fixed_bytes + Record{header}.field(26, 2) + Record{header}.field(28, 2);
  return part(file, file_size, entry.header_offset + length, entry.packed_size);
}

}  // namespace opdock::detail
