// Any bytes, as an .npy, .npz or ND4J file, give an Error or arrays that survive being saved.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <opdock/io.hpp>

namespace {

/// The path of a file in memory that now holds these bytes.
std::string file_holding(const uint8_t* bytes, size_t size) {
  static const int file = memfd_create("fuzzed", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

opdock::NamedTensors arrays_in(const std::string& path, bool archive) {
  try {
    if (archive) return opdock::load_arrays(path);
    return {{"only", opdock::load_array(path)}};
  } catch (const opdock::Error&) {
    return {};
  }
}

void check_round_trip(const opdock::Tensor& array) {
  const std::string path = file_holding(nullptr, 0);
  opdock::save_array(path, array);
  const opdock::Tensor back = opdock::load_array(path).astype(array.dtype());
  if (back.shape() != array.shape()) std::abort();
  // bfloat16 is saved as float32, which may change the bits of a NaN.
  if (array.size() > 0 && array.dtype() != opdock::DType::bfloat16 &&
      std::memcmp(back.data(), array.data(), array.size() * size_of(array.dtype())) != 0)
    std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const bool archive = size > 0 && bytes[0] == 'P';
  for (const auto& [name, array] : arrays_in(file_holding(bytes, size), archive))
    check_round_trip(array);
  return 0;
}
