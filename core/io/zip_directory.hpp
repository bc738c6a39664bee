// The index of a zip archive. minizip 1.1 overlooks the zip64 sizes and offsets in it on 64-bit
// machines, so it cannot read what NumPy writes beyond 2 GiB.
#pragma once

#include <vector>

#include "io/stream.hpp"

namespace opdock::detail {

struct ZipEntry {
  std::string name, comment;
  uint64_t flags, method, checksum;
  uint64_t packed_size, size;
  uint64_t header_offset;
};

void check_archive(bool sound);

std::vector<ZipEntry> read_zip_directory(std::FILE* file, int64_t file_size);

/// The bytes of an entry as they lie in the archive.
FileSource packed_bytes(std::FILE* file, int64_t file_size, const ZipEntry& entry);

}  // namespace opdock::detail
