#include "registry/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <cfenv>
#include <cstring>
#include <utility>

#include "tensor/fail.hpp"

// The linker's name for this library's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace opdock::detail {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), number_); }

 private:
  int number_;
};

Descriptor checked(int number) {
  if (number < 0) throw Error(last_error());
  return Descriptor(number);
}

/// The loader maps segments without looking at the file's length, and dies of SIGBUS on a cut one.
void check_segments(const Descriptor& file) {
  struct stat status{};
  ensure(fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode), "it is not a regular file");
  const auto length = static_cast<uint64_t>(status.st_size);
  ElfW(Ehdr) header{};
  const ssize_t got = pread(file.get(), &header, sizeof header, 0);
  ensure(std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0, "it is not a shared library (not ELF)");
  ensure(got == sizeof header, "it is cut short at {} bytes", length);
  ensure(header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
             header.e_machine == __ehdr_start.e_machine,
         "it is built for another kind of processor (ELF machine {})", header.e_machine);
  for (size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    const auto at = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    ensure(pread(file.get(), &segment, sizeof segment, at) == sizeof segment &&
               segment.p_offset <= length && segment.p_filesz <= length - segment.p_offset,
           "it is cut short at {} bytes", length);
  }
}

bool is_loaded_under(const std::string& path) {
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

Descriptor copy_to_memory(const Descriptor& file, const std::string& name) {
  constexpr size_t longest_name = 200;
  Descriptor copy = checked(memfd_create(name.substr(0, longest_name).c_str(), MFD_CLOEXEC));
  ssize_t sent = 0;
  while ((sent = sendfile(copy.get(), file.get(), nullptr, 1 << 30)) > 0) continue;
  if (sent < 0) throw Error(last_error());
  // The loader goes by name, and a library that refused to be unmapped still holds its own.
  while (is_loaded_under(copy.path()))
    copy = checked(fcntl(copy.get(), F_DUPFD_CLOEXEC, copy.get() + 1));
  return copy;
}

struct OpenLibrary {
  Descriptor copy;  // Open for as long as the library is, so that its name stays unique.
  boost::dll::shared_library library;

  void load(const std::filesystem::path& path) {
    // A library linked with -ffast-math turns on flush-to-zero as it loads.
    std::fenv_t environment;
    std::fegetenv(&environment);
    std::string failure;
    try {
      library.load(path, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    std::fesetenv(&environment);
    if (failure.empty()) return;
    // Boost wraps dlerror's text, which is the cause, in a code that is always the same.
    constexpr std::string_view opening = "(dlerror: ";
    const size_t start = failure.find(opening);
    if (start == std::string::npos) throw Error(failure);
    const size_t from = start + opening.size();
    throw Error(failure.substr(from, failure.rfind(')') - from));
  }
};

}  // namespace

Library open_library(const std::filesystem::path& path, Mapping mapping) {
  const Descriptor file = checked(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  check_segments(file);
  const auto opened = std::make_shared<OpenLibrary>();
  if (mapping == Mapping::in_place) {
    opened->load(path);
  } else {
    opened->copy = copy_to_memory(file, path.filename());
    check_segments(opened->copy);
    try {
      opened->load(opened->copy.path());
    } catch (const Error&) {
      // Only the original finds dependencies through $ORIGIN, and only its errors name the file.
      OpenLibrary original;
      original.load(path);
      opened->load(opened->copy.path());
    }
  }
  ensure(opened->library.has("opdock_plugin"),
         "it is not an opdock plugin: it does not export the symbol opdock_plugin");
  return {opened, &opened->library.get<const od_plugin>("opdock_plugin")};
}

std::filesystem::path core_folder() {
  return std::filesystem::canonical(boost::dll::symbol_location(__ehdr_start)).parent_path();
}

}  // namespace opdock::detail
