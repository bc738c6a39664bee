// Opens array files, tells their formats apart, and puts the path into errors.
#include <sys/stat.h>

#include <opdock/message.hpp>
#include <utility>

#include "io/formats.hpp"
#include "io/write_whole.hpp"

namespace opdock {
namespace {

using namespace detail;

enum class Format { npy, nd4j, npz, empty_npz };

Format format_of(std::string_view head) {
  if (head.starts_with(zip_magic)) return Format::npz;
  if (head.starts_with(empty_zip_magic)) return Format::empty_npz;
  if (is_nd4j_file(head)) return Format::nd4j;
  ensure(!head.empty(), "it is empty");
  if (head.starts_with(npy_magic) || npy_magic.starts_with(head)) return Format::npy;
  const bool pickle = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
  ensure(!pickle, "it holds pickled Python objects, which are never loaded");
  throw_error("it is not an .npy, .npz or ND4J array file; it starts with \"{}\"", head);
}

struct OpenFile {
  File file;
  int64_t size = 0;
  Format format = Format::npy;
};

OpenFile open_array_file(const std::filesystem::path& path) {
  File file = open_file(path, "rbe");
  // Standard input may have been read before. A pipe cannot go back, and is read from where it is.
  std::fseek(file.get(), 0, SEEK_SET);
  std::string head(18, '\0');
  head.resize(std::fread(head.data(), 1, head.size(), file.get()));
  struct stat status{};
  check_system(std::ferror(file.get()) == 0 && fstat(fileno(file.get()), &status) == 0);
  const Format format = format_of(head);
  if (!S_ISREG(status.st_mode)) {  // A pipe has no size to check declared ones against.
    File whole = memory_file();
    check_system(std::fwrite(head.data(), 1, head.size(), whole.get()) == head.size());
    copy_rest(file.get(), whole.get());
    file = std::move(whole);
    status.st_size = ftello(file.get());
  }
  return {std::move(file), status.st_size, format};
}

NamedTensors read_archive(const OpenFile& open, bool single) {
  if (open.format == Format::empty_npz) return {};
  ensure(open.format == Format::npz, "it holds a single array with no name, not an .npz archive");
  return read_npz(open.file.get(), open.size, single);
}

template <class Action>
auto on_file(std::string_view verb, const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    throw_error("cannot {} {}: out of memory", verb, path.native());
  } catch (const std::runtime_error& error) {
    throw_error("cannot {} {}: {}", verb, path.native(), error.what());
  }
}

}  // namespace

Tensor load_array(const std::filesystem::path& path) {
  return on_file("read", path, [&] {
    const OpenFile open = open_array_file(path);
    FileSource source(open.file.get(), 0, open.size);
    if (open.format == Format::npy) return read_npy(source);
    if (open.format == Format::nd4j) return read_nd4j_file(source);
    const NamedTensors arrays = read_archive(open, true);
    ensure(!arrays.empty(), "the archive holds no array");
    return arrays.begin()->second;
  });
}

NamedTensors load_arrays(const std::filesystem::path& path) {
  return on_file("read", path, [&] { return read_archive(open_array_file(path), false); });
}

void save_array(const std::filesystem::path& path, const Tensor& array) {
  on_file("write", path, [&] {
    const NpyImage image(array);
    write_whole(path, [&](std::FILE* file) {
      for (const std::string_view bytes : {std::string_view(image.header), image.elements()})
        check_system(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1);
    });
  });
}

void save_arrays(const std::filesystem::path& path, const NamedTensors& arrays) {
  on_file("write", path,
          [&] { write_whole(path, [&](std::FILE* file) { write_npz(file, arrays); }); });
}

}  // namespace opdock
