// The loader knows a library by its name and by its inode, and opens neither a second time. So a
// private mapping is the file itself, detached after loading, only if the loader does not have that
// inode yet. Otherwise it is a copy.
#include "registry/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#define BOOST_DLL_USE_STD_FS
#include <atomic>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <cfenv>
#include <mutex>
#include <opdock/message.hpp>
#include <optional>
#include <set>

#include "base/mutex.hpp"
#include "registry/detach.hpp"
#include "registry/elf_file.hpp"
#include "registry/inode_holds.hpp"

namespace opdock::detail {
namespace {

namespace fs = std::filesystem;

bool is_loaded(const fs::path& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// The path as the loader has never seen it, such as "/folder/.//./p.so".
fs::path new_spelling(const fs::path& path) {
  static std::atomic<uint64_t> count = 0;
  std::string detour = "/";
  for (uint64_t bits = ++count; bits != 0; bits /= 2) detour += bits % 2 == 0 ? "./" : ".//";
  return path.parent_path().native() + detour + path.filename().native();
}

/// Keeps two threads from both finding a file unloaded, and then sharing it. Neither waits, as the
/// other may need the loader's lock.
class Claim {
 public:
  explicit Claim(const ElfFile& file) : inode_(file.status().st_dev, file.status().st_ino) {
    const std::scoped_lock lock(mutex);
    is_first_ = claimed().insert(inode_).second;
  }
  ~Claim() {
    const std::scoped_lock lock(mutex);
    if (is_first_) claimed().erase(inode_);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  bool is_first() const { return is_first_; }

 private:
  using Inode = std::pair<dev_t, ino_t>;
  static std::set<Inode>& claimed() {
    static auto* const inodes = new std::set<Inode>;
    return *inodes;
  }

  static constinit inline Mutex mutex;
  Inode inode_;
  bool is_first_ = false;
};

bool allows_execution(const ElfFile& file) {
  struct statvfs mount{};
  return fstatvfs(file.descriptor().get(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0;
}

class OpenLibrary {
 public:
  OpenLibrary() = default;
  OpenLibrary(const OpenLibrary&) = delete;
  OpenLibrary& operator=(const OpenLibrary&) = delete;
  ~OpenLibrary() {
    library_.unload();
    release_unused_inodes();
  }

  void load_in_place(const fs::path& name) {
    // A library linked with -ffast-math turns on flush-to-zero as it loads.
    std::fenv_t environment;
    std::fegetenv(&environment);
    std::error_code error;  // It is the same whatever the cause.
    library_.load(name, error, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
    const char* const message = error ? dlerror() : nullptr;
    std::fesetenv(&environment);
    if (error) {
      std::string_view cause = message != nullptr ? message : "the loader gave no reason";
      if (cause.starts_with(name.native() + ": ")) cause.remove_prefix(name.native().size() + 2);
      throw_error("{}", cause);
    }
    ensure(library_.has("opdock_plugin"),
           "it is not an opdock plugin: it does not export the symbol opdock_plugin");
    plugin_ = &library_.get<const od_plugin>("opdock_plugin");
  }

  void load_privately(const ElfFile& file, const fs::path& path) {
    if (!allows_execution(file)) {
      load_from_memory(file, path);
    } else if (!load_detached(file, path) && !load_copy_beside(file, path)) {
      OpenLibrary original;  // It brings in what only its $ORIGIN leads to.
      if (file.mentions({"$ORIGIN", "${ORIGIN}"})) original.load_in_place(path);
      load_from_memory(file, path);
    }
  }

  const od_plugin* plugin() const { return plugin_; }

 private:
  bool load_detached(const ElfFile& file, const fs::path& path) {
    // A thread that a constructor starts could write to a page while it is being swapped.
    if (file.mentions({"pthread_create", "thrd_create", "_M_start_thread"})) return false;
    const Claim claim(file);
    if (!claim.is_first()) return false;
    const fs::path name = is_loaded(path) ? new_spelling(path) : path;
    if (is_loaded(name)) return false;
    load_in_place(name);
    link_map* loaded = nullptr;
    dlinfo(library_.native(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    hold_inode(file.descriptor(), *loaded);
    detach_from_file(*loaded);
    return true;
  }

  /// In the same folder, the copy has the same $ORIGIN. False if no copy can be written there.
  bool load_copy_beside(const ElfFile& file, const fs::path& path) {
    std::string name = path.parent_path() / ".opdock-XXXXXX";
    const int made = mkostemp(name.data(), O_CLOEXEC);
    if (made < 0) return false;
    const std::unique_ptr<const char, int (*)(const char*)> removed(name.c_str(), unlink);
    Descriptor copy(made);
    try {
      file.copy_to(copy);
    } catch (const Error&) {
      return false;
    }
    const ElfFile whole(std::move(copy));
    load_in_place(name);
    return true;
  }

  void load_from_memory(const ElfFile& file, const fs::path& path) {
    constexpr size_t longest_name = 200;
    const std::string label = path.filename().native().substr(0, longest_name);
    Descriptor copy(memfd_create(label.c_str(), MFD_CLOEXEC));
    file.copy_to(copy);
    const int number = memory_copy_.emplace(std::move(copy)).descriptor().get();
    // A debugger has another /proc/self, and `getpid` is wrong if /proc is an outer namespace's.
    std::error_code error;
    const fs::path name = fs::canonical("/proc/self", error) / "fd" / std::to_string(number);
    ensure(!error,
           "it needs a copy, for which either its folder must be writable and allow "
           "execution, or /proc must be mounted");
    load_in_place(is_loaded(name) ? new_spelling(name) : name);
  }

  std::optional<ElfFile> memory_copy_;  // Open for as long as the library is, for debuggers.
  boost::dll::shared_library library_;
  const od_plugin* plugin_ = nullptr;
};

}  // namespace

Library open_library(const fs::path& path, Mapping mapping) {
  const ElfFile file(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
  const auto opened = std::make_shared<OpenLibrary>();
  if (mapping == Mapping::in_place) {
    opened->load_in_place(path);
  } else {
    opened->load_privately(file, path);
  }
  return {opened, opened->plugin()};
}

fs::path core_folder() {
  return fs::canonical(boost::dll::symbol_location(core_folder)).parent_path();
}

}  // namespace opdock::detail
