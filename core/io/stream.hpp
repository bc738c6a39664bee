// The ends that the array formats read from and write to.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <opdock/tensor.hpp>
#include <string>

#include "base/descriptor.hpp"

namespace opdock::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// `fopen`. /dev/stdin and /dev/stdout are the open files themselves, which may be sockets.
File open_file(const std::filesystem::path& path, const char* mode);

/// A seekable file in memory.
File memory_file();

/// Copies what is left of one file to another.
void copy_rest(std::FILE* from, std::FILE* to);

/// A known number of bytes, read in order. Nothing is allocated for bytes that are not there.
class Source {
 public:
  explicit Source(int64_t size) : remaining_(size) {}
  virtual ~Source() = default;

  int64_t remaining() const { return remaining_; }

  /// Throws unless `count` items of `width` bytes remain. `what` names them in the message.
  void need(int64_t count, int64_t width, std::string_view what) const;

  std::string bytes(int64_t count, std::string_view what);

  /// The same into the caller's memory.
  void read(void* to, int64_t count, std::string_view what);

  /// An unsigned integer of `width` bytes.
  uint64_t integer(int64_t width, bool big_endian, std::string_view what);

  /// Elements in row-major order.
  Tensor array(DType dtype, const Shape& shape, bool big_endian);

 private:
  /// Reads exactly `count` bytes, or throws.
  virtual void fetch(void* to, int64_t count) = 0;

  int64_t remaining_;
};

/// Part of a seekable file, which nothing else may use meanwhile.
class FileSource final : public Source {
 public:
  FileSource(std::FILE* file, int64_t offset, int64_t size);

 private:
  void fetch(void* to, int64_t count) override;

  std::FILE* file_;
};

}  // namespace opdock::detail
