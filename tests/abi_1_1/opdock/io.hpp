// Array files. Readers go by a file's content, not its extension, and give row-major tensors in the
// machine's byte order. Writers replace a file whole or leave it as it was.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <opdock/tensor.hpp>
#include <string>

namespace opdock {

/// Tensors by name.
using NamedTensors = std::map<std::string, Tensor>;

/// Reads an .npy file, one of ND4J's single-array files, or an .npz archive of one array.
OPDOCK_API Tensor load_array(const std::filesystem::path& path);

/// Reads an .npz archive.
OPDOCK_API NamedTensors load_arrays(const std::filesystem::path& path);

/// Writes an .npy file. NumPy has no bfloat16, so that is saved as float32.
OPDOCK_API void save_array(const std::filesystem::path& path, const Tensor& array);

/// Writes an .npz archive.
OPDOCK_API void save_arrays(const std::filesystem::path& path, const NamedTensors& arrays);

namespace detail {

/// Gives `fill` a new folder, which takes the place of `target` only once all of its files are on
/// the disk. `target` is absolute, and must be an empty folder if it exists.
OPDOCK_API void write_whole_folder(const std::filesystem::path& target,
                                   const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace detail
}  // namespace opdock
