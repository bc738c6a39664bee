// Getting a model's bytes, and handing them to the reader of their format.
#include <fstream>
#include <opdock/message.hpp>

#include "formats/samediff/reader.hpp"
#include "tensor/memory.hpp"

namespace opdock {
namespace {

using detail::ensure;

Graph read_graph(std::span<const std::byte> bytes, const Registry& registry) {
  return detail::graph_of(detail::samediff::read_model(bytes, registry));
}

}  // namespace

Graph Graph::load(const std::filesystem::path& path, const Registry& registry) try {
  std::error_code problem;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, problem));
  ensure(problem != std::errc::not_supported, "it is not a regular file");
  ensure(!problem, "{}", problem.message());
  detail::samediff::check_graph_size(size);
  const std::shared_ptr<std::byte> bytes = detail::allocate_bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.get()), size))
    throw Error(std::generic_category().message(errno));
  return read_graph({bytes.get(), static_cast<size_t>(size)}, registry);
} catch (const Error& error) {
  detail::throw_error("cannot load {}: {}", path.native(), error.what());
}

Graph Graph::load(std::span<const std::byte> bytes, const Registry& registry) try {
  return read_graph(bytes, registry);
} catch (const Error& error) {
  detail::throw_error("cannot load the graph: {}", error.what());
}

Graph Graph::load(std::istream& stream, const Registry& registry) {
  constexpr size_t chunk = 1 << 16;
  std::vector<std::byte> bytes;
  while (stream) {
    const size_t earlier = bytes.size();
    bytes.resize(earlier + chunk);
    bytes.resize(earlier + stream.read(reinterpret_cast<char*>(&bytes[earlier]), chunk).gcount());
    ensure(std::ssize(bytes) <= detail::samediff::most_graph_bytes,
           "cannot load the graph: it is past the limit of 2 GiB");
  }
  ensure(stream.eof() && !stream.bad(), "cannot load the graph: its stream cannot be read");
  return load(bytes, registry);
}

}  // namespace opdock
