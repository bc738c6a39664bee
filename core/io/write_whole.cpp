#include "io/write_whole.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <opdock/io.hpp>
#include <opdock/message.hpp>
#include <optional>
#include <random>

#include "io/deferred_signals.hpp"
#include "io/stream.hpp"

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
  ~TemporaryName() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const char* get() const { return path_.c_str(); }

 private:
  DeferredSignals deferred_;
  fs::path path_;
};

void send(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  const File whole = memory_file();
  write(whole.get());
  check_system(std::fflush(whole.get()) == 0 && fseeko(whole.get(), 0, SEEK_SET) == 0);
  copy_rest(whole.get(), open_file(path, "abe").get());
}

/// Only root may give a file away, but anyone may keep a group that they belong to.
void copy_ownership(const struct stat& old, int descriptor) {
  for (const uid_t owner : {old.st_uid, geteuid()})
    if (fchown(descriptor, owner, old.st_gid) == 0) break;
  fchmod(descriptor, old.st_mode & ACCESSPERMS);
}

/// For a step of replacing a file that could itself be written.
void check_replaceable(bool succeeded) {
  if (succeeded || (errno != EBUSY && errno != EACCES && errno != EPERM && errno != EROFS))
    return check_system(succeeded);
  throw_error(
      "it is writable, but cannot be replaced by renaming a new file over it, since {}; "
      "save under another name, and copy that over it",
      errno == EBUSY   ? "it is a mount point"
      : errno == EPERM ? "its folder lets only its owner do so"
                       : "its folder is read-only");
}

/// `old` is the status of the file that is there, if any.
void replace(const fs::path& path, const struct stat* old,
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
  const auto check_step = old != nullptr ? check_replaceable : check_system;
  check_step(descriptor >= 0);
  File file(fdopen(descriptor, "wb"));
  check_system(file != nullptr);
  if (old != nullptr) copy_ownership(*old, descriptor);
  write(file.get());
  check_system(std::fflush(file.get()) == 0 && std::ferror(file.get()) == 0);
  // Else a power cut could leave the name on a file whose bytes never reached the disk.
  check_system(sync_to_disk(descriptor));
  if (!temporary)
    check_system(linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor).c_str(), AT_FDCWD,
                        temporary.emplace(path).get(), AT_SYMLINK_FOLLOW) == 0);
  check_system(std::fclose(file.release()) == 0);
  check_step(std::rename(temporary->get(), path.c_str()) == 0);
}

}  // namespace

void write_whole(const fs::path& path, const std::function<void(std::FILE*)>& write) {
  if (path == "/dev/stdout") return send(path, write);
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_system(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  const auto target = final_name(fs::absolute(path));
  if (!target || (exists && !S_ISREG(old.st_mode))) {
    send(path, write);
  } else {
    replace(*target, exists ? &old : nullptr, write);
  }
}

void write_whole_folder(const fs::path& target, const std::function<void(const fs::path&)>& fill) {
  const auto check = [&](bool succeeded) {
    ensure(succeeded, "cannot write {}: {}", target.native(), std::strerror(errno));
  };
  fs::create_directories(target.parent_path());
  const TemporaryName draft(target);
  check(mkdir(draft.get(), ACCESSPERMS) == 0);
  fill(draft.get());
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(draft.get()))
    check(sync_to_disk(Descriptor(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC)).get()));
  check(std::rename(draft.get(), target.c_str()) == 0);
}

}  // namespace opdock::detail
