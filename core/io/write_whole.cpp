#include "io/write_whole.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <random>

#include "io/deferred_signals.hpp"
#include "io/stream.hpp"
#include "tensor/fail.hpp"

namespace opdock::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;

/// Where the links at `path` lead, whether or not a file is there yet. Nothing if they go through
/// /proc, as /dev/stdout does: that names an open file, not a place in a folder.
std::optional<fs::path> final_name(fs::path path) {
  while (fs::is_symlink(path)) {
    if (fs::canonical(path.parent_path()).native().starts_with("/proc/")) return std::nullopt;
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// An unused name beside a file. Whatever still has that name at the end is removed.
class TemporaryName {
 public:
  explicit TemporaryName(const fs::path& beside) {
    std::random_device random;
    path_ = beside.parent_path() / fmt::format(".opdock-{:08x}{:08x}", random(), random());
  }
  ~TemporaryName() { unlink(get()); }

  const char* get() const { return path_.c_str(); }

 private:
  DeferredSignals deferred_;
  fs::path path_;
};

void send(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  const File whole = memory_file();
  write(whole.get());
  check_system(std::fflush(whole.get()) == 0 && fseeko(whole.get(), 0, SEEK_SET) == 0);
  const File sink(std::fopen(path.c_str(), "abe"));
  check_system(sink != nullptr);
  copy_rest(whole.get(), sink.get());
}

void replace(const fs::path& path, std::optional<mode_t> mode,
             const std::function<void(std::FILE*)>& write) {
  // A file with no name vanishes however the process ends. Not every file system has them.
  std::optional<TemporaryName> temporary;
  int descriptor =
      access("/proc/self/fd", X_OK) == 0
          ? open(path.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode)
          : -1;
  if (descriptor < 0)
    descriptor =
        open(temporary.emplace(path).get(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, new_file_mode);
  check_system(descriptor >= 0);
  File file(fdopen(descriptor, "wb"));
  check_system(file != nullptr);
  if (mode) fchmod(descriptor, *mode);
  write(file.get());
  check_system(std::fflush(file.get()) == 0 && std::ferror(file.get()) == 0);
  if (!temporary)
    check_system(linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor).c_str(), AT_FDCWD,
                        temporary.emplace(path).get(), AT_SYMLINK_FOLLOW) == 0);
  check_system(std::fclose(file.release()) == 0 &&
               std::rename(temporary->get(), path.c_str()) == 0);
}

}  // namespace

void write_whole(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_system(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  const auto target = final_name(fs::absolute(path));
  if (!target || (exists && !S_ISREG(old.st_mode))) {
    send(path, write);
  } else {
    replace(*target, exists ? std::optional(old.st_mode & ACCESSPERMS) : std::nullopt, write);
  }
}

}  // namespace opdock::detail
