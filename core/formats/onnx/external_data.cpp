#include "formats/onnx/external_data.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <opdock/message.hpp>

#include "base/as_integer.hpp"
#include "formats/foreign_files.hpp"
#include "tensor/layout.hpp"

namespace opdock::detail::onnx {
namespace {

namespace fs = std::filesystem;

int64_t byte_count(const std::string& key, const std::string& text) {
  const int64_t count = as_integer(text).value_or(-1);
  ensure(count >= 0, "its external data has the {} '{}', which is no number of bytes", key, text);
  return count;
}

fs::path resolved(const fs::path& path) {
  std::error_code problem;
  fs::path real = fs::canonical(path, problem);
  ensure(!problem, "{}", problem.message());
  return real;
}

bool climbs_out(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

void read_at(const Descriptor& file, int64_t offset, std::span<std::byte> to) {
  while (!to.empty()) {
    const ssize_t count = pread(file.get(), to.data(), to.size(), offset);
    check_system(count >= 0);
    ensure(count > 0, "the file was cut while it was being read");
    to = to.subspan(count);
    offset += count;
  }
}

}  // namespace

Tensor ExternalData::read(const Texts& entries, DType dtype, const Shape& shape) {
  const int64_t length = checked_size(dtype, shape) * size_of(dtype);
  std::string location;
  int64_t offset = 0;
  for (const auto& [key, text] : entries) {
    if (key == "location") location = text;
    if (key == "offset") offset = byte_count(key, text);
    ensure(key != "length" || byte_count(key, text) == length,
           "{} takes {} bytes, but its external data has {}", to_text(dtype, shape), length, text);
  }
  const fs::path relative = fs::path(location).lexically_normal();
  ensure(
      relative.is_relative() && !climbs_out(relative) && location.find('\0') == std::string::npos,
      "its data is in '{}', but a location must be a relative path within the model's folder",
      location);
  ensure(model_.has_value(),
         "its data is in the file '{}', so the model must be loaded by its path", location);
  files_.insert(relative);
  try {
    return read_part(relative, offset, length, dtype).reshape(shape);
  } catch (const Error& error) {
    throw_error("cannot read its data from '{}': {}", location, error.what());
  }
}

/// A link may lead to the folder in which the model's own file really lies, as the links of Hugging
/// Face's cache do.
Descriptor ExternalData::open_inside(const fs::path& location) const {
  const fs::path folder = resolved(fs::absolute(*model_).parent_path());
  const fs::path real = resolved(folder / location);
  ensure(!climbs_out(real.lexically_relative(folder)) ||
             !climbs_out(real.lexically_relative(resolved(*model_).parent_path())),
         "it is a link to {}, outside the model's folder", real.native());
  // Opening a pipe would otherwise wait for its writer.
  return Descriptor(open(real.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
}

Tensor ExternalData::read_part(const fs::path& location, int64_t offset, int64_t length,
                               DType dtype) {
  const Descriptor file = open_inside(location);
  struct stat status{};
  check_system(fstat(file.get(), &status) == 0);
  ensure(S_ISREG(status.st_mode), "it is not a regular file");
  Contents& contents = contents_[{status.st_dev, status.st_ino}];
  if (contents.tensors.empty()) {
    std::array<std::byte, 64> start{};
    read_at(file, 0, std::span(start).first(std::min<size_t>(start.size(), status.st_size)));
    refuse_git_lfs_pointer(start);
  }
  ensure(length <= status.st_size - offset,
         "it is cut short: it has {} bytes, but {} are needed from offset {}", status.st_size,
         length, offset);
  const auto [entry, is_new] = contents.tensors.try_emplace({offset, length, dtype});
  if (!is_new) return entry->second;
  contents.bytes_read += length;
  ensure(contents.bytes_read / 4 <= status.st_size,
         "the model's tensors overlap, and describe far more data than the file holds");
  entry->second = Tensor::empty(dtype, {length / size_of(dtype)});
  read_at(file, offset, {static_cast<std::byte*>(entry->second.data()), size_t(length)});
  return entry->second;
}

}  // namespace opdock::detail::onnx
