#include "io/stream.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <opdock/message.hpp>

#include "tensor/nd4j_array.hpp"

namespace opdock::detail {

File open_file(const std::filesystem::path& path, const char* mode) {
  const int standard = path == "/dev/stdin"    ? STDIN_FILENO
                       : path == "/dev/stdout" ? STDOUT_FILENO
                                               : -1;
  // For an open file, "a" would set a flag that other processes share, and "w" truncates nothing.
  File file(standard < 0 ? std::fopen(path.c_str(), mode)
                         : fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), mode[0] == 'r' ? "r" : "w"));
  check_system(file != nullptr);
  return file;
}

File memory_file() {
  const int descriptor = memfd_create("opdock", MFD_CLOEXEC);
  check_system(descriptor >= 0);
  File file(fdopen(descriptor, "w+b"));
  check_system(file != nullptr);
  return file;
}

void copy_rest(std::FILE* from, std::FILE* to) {
  std::array<char, 1 << 16> chunk;
  while (std::feof(from) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), from);
    check_system(std::ferror(from) == 0 && std::fwrite(chunk.data(), 1, count, to) == count);
  }
  check_system(std::fflush(to) == 0);
}

void Source::need(int64_t count, int64_t width, std::string_view what) const {
  int64_t total = 0;
  ensure(count >= 0 && !__builtin_mul_overflow(count, width, &total), "{} is too large", what);
  ensure(total <= remaining_, "it is cut short: {} takes {} bytes, but only {} are left", what,
         total, remaining_);
}

std::string Source::bytes(int64_t count, std::string_view what) {
  need(count, 1, what);
  std::string text(count, '\0');
  read(text.data(), count, what);
  return text;
}

uint64_t Source::integer(int64_t width, bool big_endian, std::string_view what) {
  std::string digits = bytes(width, what);
  if (!big_endian) std::ranges::reverse(digits);
  uint64_t value = 0;
  for (const char digit : digits) value = value << 8 | static_cast<uint8_t>(digit);
  return value;
}

Tensor Source::array(DType dtype, const Shape& shape, bool big_endian) {
  const std::string what = "an array of " + to_text(dtype, shape);
  int64_t total = size_of(dtype);
  for (const int64_t dim : shape)
    ensure(!__builtin_mul_overflow(total, std::max<int64_t>(dim, 1), &total), "{} is too large",
           what);
  if (std::ranges::count(shape, 0) > 0) return Tensor::empty(dtype, shape);
  need(total, 1, what);
  Tensor elements = Tensor::empty(dtype, shape);
  read(elements.data(), total, what);
  decode_elements(elements.data(), big_endian, elements);
  return elements;
}

void Source::read(void* to, int64_t count, std::string_view what) {
  need(count, 1, what);
  remaining_ -= count;
  fetch(to, count);
}

FileSource::FileSource(std::FILE* file, int64_t offset, int64_t size) : Source(size), file_(file) {
  check_system(fseeko(file, offset, SEEK_SET) == 0);
}

void FileSource::fetch(void* to, int64_t count) {
  const auto done = static_cast<int64_t>(std::fread(to, 1, count, file_));
  check_system(std::ferror(file_) == 0);
  ensure(done == count, "it was cut short while being read");
}

}  // namespace opdock::detail
