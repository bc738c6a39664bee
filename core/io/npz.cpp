// NumPy's .npz format: a zip archive of .npy files.
#include <minizip/zip.h>
#include <zlib.h>

#include <opdock/message.hpp>
#include <set>

#include "io/formats.hpp"
#include "io/zip_directory.hpp"

namespace opdock::detail {
namespace {

constexpr std::string_view suffix = ".npy";
constexpr int64_t chunk_bytes = 1 << 20;  // zlib's counts are 32-bit.
constexpr size_t max_16_bit = 0xFFFF;
constexpr uint64_t max_deflate_ratio = 1032;
constexpr unsigned encrypted_flag = 1;
constexpr unsigned utf8_name_flag = 1 << 11;

/// Makes minizip write to a file that is open already, and leave it open. All the functions are
/// given, since minizip-ng has none of its own to offer.
zlib_filefunc64_def functions_on(std::FILE* file) {
  static constexpr auto of = [](void* stream) { return static_cast<std::FILE*>(stream); };
  static_assert(ZLIB_FILEFUNC_SEEK_SET == SEEK_SET && ZLIB_FILEFUNC_SEEK_CUR == SEEK_CUR &&
                ZLIB_FILEFUNC_SEEK_END == SEEK_END);
  return {[](void* opaque, const void*, int) { return opaque; },
          [](void*, void* stream, void* to, uLong n) -> uLong {
            return std::fread(to, 1, n, of(stream));
          },
          [](void*, void* stream, const void* from, uLong n) -> uLong {
            return std::fwrite(from, 1, n, of(stream));
          },
          [](void*, void* stream) -> ZPOS64_T { return ftello(of(stream)); },
          [](void*, void* stream, ZPOS64_T offset, int origin) -> long {
            return fseeko(of(stream), static_cast<off_t>(offset), origin);
          },
          [](void*, void*) { return 0; },
          [](void*, void* stream) { return std::ferror(of(stream)); },
          file};
}

/// The bytes of a stored or deflated member.
class Member final : public Source {
 public:
  Member(FileSource packed, const ZipEntry& entry)
      : Source(static_cast<int64_t>(entry.size)), packed_(std::move(packed)), entry_(entry) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Member() override { inflateEnd(&stream_); }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  /// The checksum covers whatever follows the array too.
  void verify() {
    while (remaining() > 0) bytes(std::min(remaining(), chunk_bytes), "the rest");
    ensure(checksum_ == entry_.checksum, "it is damaged: its checksum is wrong");
  }

 private:
  void fetch(void* to, int64_t count) override {
    for (int64_t done = 0; done < count; done += chunk_bytes) {
      Bytef* const first = static_cast<Bytef*>(to) + done;
      const int64_t part = std::min(count - done, chunk_bytes);
      if (entry_.method == Z_DEFLATED) {
        unpack(first, part);
      } else {
        packed_.read(first, part, "the member");
      }
      checksum_ = crc32(checksum_, first, part);
    }
  }

  void unpack(Bytef* to, int64_t count) {
    stream_.next_out = to;
    stream_.avail_out = count;
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        waiting_ = packed_.bytes(std::min(packed_.remaining(), chunk_bytes), "the member");
        stream_.next_in = reinterpret_cast<Bytef*>(waiting_.data());
        stream_.avail_in = waiting_.size();
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      check_archive(status == Z_OK || (status == Z_STREAM_END && stream_.avail_out == 0));
    }
  }

  FileSource packed_;
  const ZipEntry& entry_;
  z_stream stream_{};
  std::string waiting_;
  uLong checksum_ = 0;
};

/// `unclaimed` is how many bytes of the file no earlier member has used. Charging each against it
/// stops members that overlap from making a tiny archive huge.
Tensor read_member(std::FILE* file, int64_t file_size, const ZipEntry& entry, uint64_t& unclaimed) {
  ensure((entry.flags & encrypted_flag) == 0, "it is encrypted");
  const bool deflated = entry.method == Z_DEFLATED;
  ensure(deflated || entry.method == 0,
         "it uses compression method {}, but only deflate is supported", entry.method);
  ensure(entry.packed_size <= unclaimed &&
             entry.size <= entry.packed_size * (deflated ? max_deflate_ratio : 1),
         "it declares {} bytes, more than the archive can hold", entry.size);
  unclaimed -= entry.packed_size;
  Member member(packed_bytes(file, file_size, entry), entry);
  Tensor array = read_npy(member);
  member.verify();
  return array;
}

bool is_utf8(const std::string& text) {
  try {
    return text.empty() || !std::filesystem::path(text).u32string().empty();
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

/// Whether an array's name, as a path, leads out of the folder that the archive is unpacked in.
bool leads_outside(std::string key) {
  std::ranges::replace(key, '\\', '/');
  const bool has_drive = key.size() > 2 && key[1] == ':' && key[2] == '/';
  return has_drive || key.starts_with('/') || ("/" + key).find("/../") != std::string::npos;
}

std::string without_separators(const std::string& key) {
  std::string flat;
  for (const char letter : key)
    flat += letter == '/' || letter == '\\' || letter == ':' ? fmt::format("%{:02X}", int{letter})
                                                             : std::string(1, letter);
  return flat;
}

/// A member that could not be named after its array has the array's name in its comment.
std::string key_of(const ZipEntry& entry) {
  if (leads_outside(entry.comment) && entry.name.starts_with(without_separators(entry.comment)))
    return entry.comment;
  return entry.name.substr(0,
                           entry.name.size() - (entry.name.ends_with(suffix) ? suffix.size() : 0));
}

void write_member(zipFile archive, const std::string& stem, const std::string& key,
                  const Tensor& array) {
  const std::string member = stem + std::string(suffix);
  const char* const comment = stem == key ? nullptr : key.c_str();
  ensure(member.size() <= max_16_bit && member.find('\0') == std::string::npos,
         "an archive cannot hold the name \"{}\"", std::string_view(key).substr(0, 80));
  const NpyImage image(array);
  const bool zip64 = image.header.size() + image.elements().size() >= UINT32_MAX;
  zip_fileinfo info{};  // A fixed date, so that equal arrays give equal files.
  info.tmz_date.tm_year = 1980;
  info.tmz_date.tm_mday = 1;
  check_system(zipOpenNewFileInZip4_64(archive, member.c_str(), &info, nullptr, 0, nullptr, 0,
                                       comment, 0, 0, 0, 0, 0, 0, nullptr, 0, 0,
                                       is_utf8(key) ? utf8_name_flag : 0, zip64) == ZIP_OK);
  for (const std::string_view bytes : {std::string_view(image.header), image.elements()}) {
    for (size_t done = 0; done < bytes.size(); done += chunk_bytes) {
      const std::string_view part = bytes.substr(done, chunk_bytes);
      check_system(zipWriteInFileInZip(archive, part.data(), part.size()) == ZIP_OK);
    }
  }
  check_system(zipCloseFileInZip(archive) == ZIP_OK);
}

}  // namespace

NamedTensors read_npz(std::FILE* file, int64_t file_size, bool single) {
  NamedTensors arrays;
  uint64_t unclaimed = file_size;
  for (const ZipEntry& entry : read_zip_directory(file, file_size)) {
    if (entry.name.ends_with('/') && entry.size == 0) continue;  // A folder.
    const std::string key = key_of(entry);
    ensure(!arrays.contains(key), "it holds two arrays named '{}'", key);
    if (single && !arrays.empty())
      throw_error("it holds several arrays ('{}', '{}'), where one is needed",
                  arrays.begin()->first, key);
    try {
      arrays.emplace(key, read_member(file, file_size, entry, unclaimed));
    } catch (const Error& error) {
      throw_error("member '{}': {}", key, error.what());
    }
  }
  return arrays;
}

void write_npz(std::FILE* file, const NamedTensors& arrays) {
  ensure(arrays.size() <= max_16_bit, "an archive holds at most {} arrays, but got {}", max_16_bit,
         arrays.size());
  zlib_filefunc64_def functions = functions_on(file);
  constexpr auto finish = [](zipFile archive) { return zipClose(archive, nullptr); };
  std::unique_ptr<void, decltype(finish)> archive(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  check_system(archive != nullptr);
  std::set<std::string> substitutes;
  for (const auto& [key, array] : arrays) {
    std::string stem = key;
    if (leads_outside(key)) {
      stem = without_separators(key);
      while (arrays.contains(stem) || !substitutes.insert(stem).second) stem += '_';
    }
    write_member(archive.get(), stem, key, array);
  }
  check_system(finish(archive.release()) == ZIP_OK);
}

}  // namespace opdock::detail
