// Getting a model's bytes, and handing them to the reader of their format.
#include <cstdlib>
#include <fstream>
#include <opdock/message.hpp>

#include "formats/foreign_files.hpp"
#include "formats/onnx/reader.hpp"
#include "formats/samediff/reader.hpp"
#include "tensor/memory.hpp"

namespace opdock {
namespace {

using detail::ensure;
using detail::ModelBytes;

void check_size(int64_t bytes) {
  ensure(bytes <= detail::most_model_bytes, "it has {} bytes, over the limit of 2 GiB for a graph",
         bytes);
}

Graph read_graph(ModelBytes& file, const Registry& registry) {
  check_size(std::ssize(file.all()));
  ensure(!file.all().empty(), "it is empty");
  detail::refuse_known_format(file.all());
  return detail::graph_of(detail::onnx::is_model(file.all())
                              ? detail::onnx::read_model(file, registry)
                              : detail::samediff::read_model(file.all(), registry));
}

Graph read_unnamed(ModelBytes file, const Registry& registry) try {
  return read_graph(file, registry);
} catch (const Error& error) {
  detail::throw_error("cannot load the graph: {}", error.what());
}

}  // namespace

Graph Graph::load(const std::filesystem::path& path, const Registry& registry) try {
  std::error_code problem;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, problem));
  ensure(problem != std::errc::not_supported, "it is not a regular file");
  ensure(!problem, "{}", problem.message());
  check_size(size);
  // It is read, not mapped, since a mapped file that someone cuts would raise a signal.
  const std::shared_ptr<std::byte> bytes = detail::allocate_bytes(size);
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(reinterpret_cast<char*>(bytes.get()), size))
    throw Error(std::generic_category().message(errno));
  ModelBytes file({bytes.get(), static_cast<size_t>(size)}, true);
  file.path = path;
  return read_graph(file, registry);
} catch (const Error& error) {
  detail::throw_error("cannot load {}: {}", path.native(), error.what());
}

Graph Graph::load(std::span<const std::byte> bytes, const Registry& registry) {
  return read_unnamed({bytes, false}, registry);
}

Graph Graph::load(std::istream& stream, const Registry& registry) {
  // Unlike a vector, a large block from `realloc` grows with no copy.
  std::unique_ptr<char, void (*)(void*)> bytes(nullptr, std::free);
  int64_t size = 0;
  while (stream) {
    const int64_t chunk = (1 << 16) + (size / 8);
    char* const earlier = bytes.release();
    auto* const grown = static_cast<char*>(std::realloc(earlier, size + chunk));
    bytes.reset(grown != nullptr ? grown : earlier);
    ensure(grown != nullptr, "cannot load the graph: out of memory");
    size += stream.read(grown + size, chunk).gcount();
    ensure(size <= detail::most_model_bytes,
           "cannot load the graph: it is past the limit of 2 GiB");
  }
  ensure(stream.eof() && !stream.bad(), "cannot load the graph: its stream cannot be read");
  return read_unnamed({std::as_bytes(std::span(bytes.get(), size)), true}, registry);
}

}  // namespace opdock
