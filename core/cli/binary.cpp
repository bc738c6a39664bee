#include "cli/binary.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <fstream>
#include <opdock/message.hpp>
#include <span>

namespace opdock::cli {

using detail::ensure;

Binary::Binary(const std::filesystem::path& path) {
  // The size is the open file's: under qemu, /proc/self/exe opens as one file and stats as another.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  bytes.resize(std::max<std::streamoff>(file.tellg(), 0));
  ensure(!file.seekg(0).read(bytes.data(), std::ssize(bytes)).fail(), "cannot read {}",
         path.native());
  const auto table = [&]<class Entry>(Entry /*type*/, size_t offset, size_t size) {
    ensure(offset <= bytes.size() && size <= bytes.size() - offset, "{} is cut short",
           path.native());
    return std::span(reinterpret_cast<Entry*>(bytes.data() + offset), size / sizeof(Entry));
  };
  using Header = ElfW(Ehdr);
  using Segment = ElfW(Phdr);
  using Tag = ElfW(Dyn);
  Header& header = table(Header{}, 0, sizeof(Header))[0];
  ensure(std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0, "{} is not ELF", path.native());
  const auto segments = table(Segment{}, header.e_phoff, header.e_phnum * sizeof(Segment));

  size_t end = header.e_phoff + segments.size_bytes();
  std::span<Tag> tags;
  for (const Segment& segment : segments) {
    end = std::max<size_t>(end, segment.p_offset + segment.p_filesz);
    if (segment.p_type == PT_DYNAMIC) tags = table(Tag{}, segment.p_offset, segment.p_filesz);
  }
  size_t names = 0;
  for (const Tag& tag : tags)
    for (const Segment& segment : segments)
      if (tag.d_tag == DT_STRTAB && segment.p_type == PT_LOAD &&
          tag.d_un.d_ptr - segment.p_vaddr < segment.p_filesz)
        names = segment.p_offset + (tag.d_un.d_ptr - segment.p_vaddr);
  for (Tag& tag : tags) {
    if (tag.d_tag == DT_NEEDED) needed.emplace_back(&bytes.at(names + tag.d_un.d_val));
    if (tag.d_tag == DT_RUNPATH) tag.d_tag = DT_RPATH;
  }

  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  bytes.resize(std::min(end, bytes.size()));
}

std::filesystem::path loaded_library(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* library = nullptr;
  ensure(handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0,
         "cannot find the library {}", name);
  std::filesystem::path path = library->l_name;
  dlclose(handle);
  return path;
}

}  // namespace opdock::cli
