// The array formats. Their errors do not name the file; the public functions add that.
#pragma once

#include <opdock/io.hpp>

#include "io/stream.hpp"

namespace opdock::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

Tensor read_npy(Source& source);

/// The bytes of an .npy file: `header`, then `elements`.
struct NpyImage {
  explicit NpyImage(const Tensor& array);

  std::string_view elements() const {
    return {static_cast<const char*>(dense.data()),
            static_cast<size_t>(dense.size() * size_of(dense.dtype()))};
  }

  Tensor dense;
  std::string header;
};

/// How an archive starts, with members and with none.
inline constexpr std::string_view zip_magic = "PK\3\4";
inline constexpr std::string_view empty_zip_magic = "PK\5\6";

/// Both need a seekable file. With `single`, an archive of several arrays is refused unread.
NamedTensors read_npz(std::FILE* file, int64_t file_size, bool single);
void write_npz(std::FILE* file, const NamedTensors& arrays);

/// Whether a file that starts with these bytes, of which 18 suffice, came from `Nd4j.write`.
bool is_nd4j_file(std::string_view head);

Tensor read_nd4j_file(Source& source);

}  // namespace opdock::detail
