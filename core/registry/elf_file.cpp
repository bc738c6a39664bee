#include "registry/elf_file.hpp"

#include <sys/sendfile.h>

#include <cstring>
#include <opdock/message.hpp>

// The linker's name for this library's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace opdock::detail {

ElfFile::ElfFile(Descriptor file) : file_(std::move(file)) {
  ensure(fstat(file_.get(), &status_) == 0 && S_ISREG(status_.st_mode), "it is not a regular file");
  const auto length = static_cast<uint64_t>(status_.st_size);
  ElfW(Ehdr) header{};
  const ssize_t got = pread(file_.get(), &header, sizeof header, 0);
  ensure(std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0, "it is not a shared library (not ELF)");
  ensure(got == sizeof header, "it is cut short at {} bytes", length);
  ensure(header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
             header.e_machine == __ehdr_start.e_machine,
         "it is built for another kind of processor (ELF machine {})", header.e_machine);

  // The loader maps segments without looking at the file's length, and dies of SIGBUS on a cut one.
  segments_.resize(header.e_phnum);
  const auto table_bytes = static_cast<ssize_t>(segments_.size() * sizeof(Segment));
  bool is_whole = pread(file_.get(), segments_.data(), table_bytes,
                        static_cast<off_t>(header.e_phoff)) == table_bytes;
  for (const Segment& segment : segments_)
    is_whole &= segment.p_offset <= length && segment.p_filesz <= length - segment.p_offset;
  ensure(is_whole, "it is cut short at {} bytes", length);
}

bool ElfFile::mentions(std::initializer_list<std::string_view> texts) const {
  for (const Segment& segment : segments_) {
    if (segment.p_type != PT_LOAD) continue;
    std::string bytes(segment.p_filesz, '\0');
    check_system(
        pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(segment.p_offset)) >= 0);
    for (const std::string_view text : texts)
      if (bytes.find(text) != std::string::npos) return true;
  }
  return false;
}

void ElfFile::copy_to(const Descriptor& target) const {
  off_t offset = 0;
  ssize_t sent = 0;
  while ((sent = sendfile(target.get(), file_.get(), &offset, 1 << 30)) > 0) continue;
  check_system(sent == 0);
}

}  // namespace opdock::detail
