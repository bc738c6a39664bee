#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <numeric>
#include <opdock/io.hpp>
#include <set>
#include <thread>

#include "support/support.hpp"

using namespace opdock;
using namespace opdock::test;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

fs::path numpy_file(const std::string& name) { return data_path("arrays/numpy") / name; }

Tensor counting(DType dtype) {
  std::vector<int> values(24);
  std::iota(values.begin(), values.end(), 0);
  return Tensor::of(values, {2, 3, 4}).astype(dtype);
}

Tensor load_bytes(const std::string& bytes) {
  const TempDir folder;
  write_file(folder / "file", bytes);
  return load_array(folder / "file");
}

Verdict refused(const std::string& bytes, std::string_view cause) {
  return throws([&] { load_bytes(bytes); }, cause);
}

std::string little_endian(uint64_t value, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string big_endian(uint64_t value, int width) {
  const std::string bytes = little_endian(value, width);
  return {bytes.rbegin(), bytes.rend()};
}

std::string npy(const std::string& header, const std::string& elements = "") {
  return "\x93NUMPY\2\0"s + little_endian(header.size(), 4) + header + elements;
}

std::string npy_of(const std::string& type, const std::string& shape, const std::string& elements) {
  return npy("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + "}", elements);
}

/// One of ND4J's buffers, with elements of `width` bytes.
std::string buffer(const std::string& mode, const std::string& type, const Shape& values,
                   int width) {
  std::string bytes = big_endian(mode.size(), 2) + mode;
  bytes += big_endian(values.size(), mode == "HEAP" ? 4 : 8) + big_endian(type.size(), 2) + type;
  for (const int64_t value : values) bytes += big_endian(value, width);
  return bytes;
}

std::string nd4j(const Shape& shape_info, const Shape& values, const std::string& type = "INT") {
  return buffer("LONG_SHAPE", "LONG", shape_info, 8) + buffer("LONG_SHAPE", type, values, 4);
}

int64_t entries_in(const TempDir& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reading)

BOOST_AUTO_TEST_CASE(every_header_version_order_and_rank) {
  for (const char* file : {"version1.npy", "version2.npy", "version3.npy", "zip64.npz"})
    BOOST_TEST(identical(load_array(numpy_file(file)), counting(DType::float32)), file);
  const Tensor fortran = load_array(numpy_file("fortran.npy"));
  BOOST_TEST(identical(fortran, counting(DType::float64)));
  BOOST_TEST(fortran.is_contiguous());
  BOOST_TEST(identical(load_array(numpy_file("rank0.npy")), Tensor::scalar(int64_t{-7})));
  BOOST_TEST(
      identical(load_array(numpy_file("empty.npy")), Tensor::zeros(DType::float32, {2, 0, 3})));
}

BOOST_AUTO_TEST_CASE(every_type_in_either_byte_order) {
  for (const char* file : {"little_endian.npz", "big_endian_compressed.npz"}) {
    const NamedTensors arrays = load_arrays(numpy_file(file));
    BOOST_TEST(arrays.size() == 12U);
    for (const auto& [type, array] : arrays)
      BOOST_TEST(identical(array, counting(dtype_named(type))));
  }
  BOOST_TEST(load_arrays(numpy_file("zip64.npz")).contains("größe/x:0"));
  BOOST_TEST(load_arrays(numpy_file("no_arrays.npz")).empty());
}

BOOST_AUTO_TEST_CASE(headers_of_other_writers) {
  const Tensor bools =
      load_bytes(npy(R"({"shape":(3L,),"fortran_order":True,"descr":"|b1"})", "\0\xFF\2trailing"s));
  BOOST_TEST(std::string(static_cast<char*>(bools.data()), 3) == "\0\1\1"s);
  BOOST_TEST(identical(load_bytes(npy_of("<?2", "()", "\x80\x3F")),
                       Tensor::scalar(1).astype(DType::bfloat16)));
}

BOOST_AUTO_TEST_CASE(types_by_letter_or_by_name) {
  using enum DType;
  const std::pair<const char*, DType> types[] = {
      {"<f", float32}, {"float32", float32}, {"d", float64}, {"float", float64}, {"=e", float16},
      {"b", int8},     {"|B", uint8},        {"<h", int16},  {"<i", int32},      {"<l", int64},
      {"<Q", uint64},  {"uint16", uint16},   {"int", int64}, {"bool", boolean}};
  for (const auto& [type, dtype] : types)
    BOOST_TEST(
        identical(load_bytes(npy_of(type, "()", std::string(8, '\0'))), Tensor::zeros(dtype, {})),
        type);
  BOOST_TEST(identical(load_bytes(npy_of(">h", "()", "\1\2")), Tensor::scalar<int16_t>(258)));
}

BOOST_AUTO_TEST_CASE(an_archive_whose_end_record_holds_its_own_signature) {
  const TempDir folder;
  constexpr int64_t signature = 101'010'256;
  // What lies before the directory, besides the elements, differs between minizips.
  save_arrays(folder / "x.npz", {{"x", Tensor::zeros(DType::uint8, {0})}});
  const auto headers = static_cast<int64_t>(read_file(folder / "x.npz").find("PK\1\2"));
  save_arrays(folder / "x.npz", {{"x", Tensor::zeros(DType::uint8, {signature - headers})}});
  std::string bytes = read_file(folder / "x.npz");
  BOOST_REQUIRE(bytes.substr(bytes.size() - 6, 4) == "PK\5\6");
  BOOST_TEST(load_arrays(folder / "x.npz").at("x").size() == signature - headers);

  bytes = read_file(numpy_file("little_endian.npz"));
  const std::string comment = "PK\5\6" + std::string(30, '\0');
  write_file(folder / "x.npz",
             bytes.replace(bytes.size() - 2, 2, little_endian(comment.size(), 2) + comment));
  BOOST_TEST(identical(load_arrays(folder / "x.npz").at("int8"), counting(DType::int8)));
}

BOOST_AUTO_TEST_CASE(files_that_nd4j_wrote) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(data_path("arrays/nd4j"))) {
    const fs::path& file = entry.path();
    const std::string name = file.filename();
    const fs::path truth = file.parent_path() / (name.substr(0, name.find('.')) + ".npy");
    if (file == truth) continue;
    const Tensor got = load_array(file);
    BOOST_TEST_INFO(name);
    BOOST_TEST(identical(got.dtype() == DType::bfloat16 ? got.astype(DType::float32) : got,
                         load_array(truth)));
    ++count;
  }
  BOOST_TEST(count == 34);
}

BOOST_AUTO_TEST_CASE(old_strided_and_empty_nd4j_arrays) {
  const std::string old = buffer("HEAP", "INT", {2, 2, 2, 1, 3, 0, 1, 102}, 4) +
                          buffer("HEAP", "INT", {1, 2, 0, 3, 4}, 4);
  BOOST_TEST(identical(load_bytes(old), Tensor::of<int>({1, 3, 2, 4}, {2, 2})));
  BOOST_TEST(identical(load_bytes(nd4j({1, 1, -99, 0, 1, 99}, {5})), Tensor::of<int>({5})));
  BOOST_TEST(identical(load_bytes(nd4j({0, 8, 1, 99}, {})), Tensor::of<int>({})));
}

BOOST_AUTO_TEST_CASE(from_a_pipe) {
  const TempDir folder;
  BOOST_REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  for (const char* file : {"version1.npy", "zip64.npz"}) {
    const std::jthread writer([&] { write_file(folder / "pipe", read_file(numpy_file(file))); });
    BOOST_TEST(identical(load_array(folder / "pipe"), counting(DType::float32)));
  }
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(bad_files)

BOOST_AUTO_TEST_CASE(are_named_for_what_they_are) {
  for (const auto& [file, cause] :
       std::map<std::string, std::string>{{"objects.npy", "pickled"},
                                          {"pickle.npy", "pickled"},
                                          {"structured.npy", "structured"},
                                          {"complex.npy", "complex"},
                                          {"text.npy", "holds text"},
                                          {"printed.txt", "not an .npy, .npz or ND4J array"},
                                          {"absent.npy", "absent.npy: No such file"},
                                          {".", "Is a directory"},
                                          {"no_arrays.npz", "holds no array"},
                                          {"little_endian.npz", "several arrays"}})
    BOOST_TEST(throws([&] { load_array(numpy_file(file)); }, cause));
  BOOST_TEST(throws([] { load_arrays(numpy_file("rank0.npy")); }, "not an .npz archive"));
  BOOST_TEST(refused("", "is empty"));
  BOOST_TEST(refused("\x93NUMPY\4\0\0\0"s, "version 4.0"));
  BOOST_TEST(refused(npy("{'descr': '<f4'}"), "lacks"));
  BOOST_TEST(refused(npy("{'descr' '<f4'}"), "expected : at character 10"));
  BOOST_TEST(refused(npy_of("<f4", "(-1,)", ""), "a size of 0 or more"));
  BOOST_TEST(refused(nd4j({0, 0, 1, 99}, {1}, "COMPRESSED"), "COMPRESSED"));
}

BOOST_AUTO_TEST_CASE(cut_anywhere_are_refused) {
  for (const char* file : {"numpy/version3.npy", "numpy/zip64.npz", "nd4j/permuted.bin"}) {
    const std::string whole = read_file(data_path("arrays") / file);
    for (size_t size = 1; size < whole.size(); ++size)
      BOOST_TEST(refused(whole.substr(0, size), size < 18 ? "" : "cut short"), file << size);
  }
}

BOOST_AUTO_TEST_CASE(cannot_declare_more_than_they_hold) {
  BOOST_TEST(refused(npy_of("<f8", "(1000000000000,)", "12345678"), "but only 8 are left"));
  BOOST_TEST(refused(npy_of("<f8", "(0, 4294967296, 4294967296)", ""), "too large"));
  BOOST_TEST(refused(npy_of("<f8", "(99999999999999999999,)", ""), "too large"));
  BOOST_TEST(refused("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "limit is 1 MiB"));
  std::string ones = "(";
  for (int axis = 0; axis < 33; ++axis) ones += "1,";
  BOOST_TEST(refused(npy_of("|u1", ones + ")", "x"), "rank 33, but the limit is 32"));

  BOOST_TEST(refused(nd4j({1, int64_t{1} << 40, 0, 0, 1, 99}, {1}), "only 1 are present"));
  BOOST_TEST(refused(nd4j({1, 2, 2, 0, 1, 99}, {1, 2}), "reaches outside"));
  BOOST_TEST(refused(nd4j({1, 2, -1, 0, 1, 99}, {1, 2}), "reaches outside"));
  BOOST_TEST(refused(nd4j({1, -2, 1, 0, 1, 99}, {1, 2}), "impossible shape"));
  BOOST_TEST(refused(nd4j({33, 0, 1, 99}, {1}), "rank 33"));
  BOOST_TEST(refused(nd4j({2, 0, 1, 99}, {1}), "4 entries, not 8"));
}

BOOST_AUTO_TEST_CASE(archives_are_verified) {
  const std::string sound = read_file(numpy_file("little_endian.npz"));
  const TempDir folder;
  const auto with = [&](std::string bytes, size_t at, const std::string& patch) {
    write_file(folder / "bad.npz", bytes.replace(at, patch.size(), patch));
    return [&] { load_arrays(folder / "bad.npz"); };
  };
  const size_t entry = sound.find("PK\1\2");  // The directory's first.
  BOOST_TEST(throws(with(sound, entry - 1, "x"), "'float64': it is damaged: its checksum"));
  BOOST_TEST(throws(with(sound, entry + 8, "\1"), "encrypted"));
  BOOST_TEST(throws(with(sound, entry + 10, "\14"), "compression method 12"));
  const std::string bomb = read_file(numpy_file("big_endian_compressed.npz"));
  BOOST_TEST(throws(with(bomb, bomb.find("PK\1\2") + 24, little_endian(4'000'000'000, 4)),
                    "declares 4000000000 bytes"));
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(writing)

BOOST_AUTO_TEST_CASE(gives_the_bytes_that_numpy_does) {
  const TempDir folder;
  for (const char* file : {"version1.npy", "rank0.npy", "empty.npy"}) {
    for_each_layout([&](Layout layout) {
      save_array(folder / file, with_layout(load_array(numpy_file(file)), layout));
      BOOST_TEST(read_file(folder / file) == read_file(numpy_file(file)));
    });
  }
  save_array(folder / "wide.npy", counting(DType::bfloat16));
  BOOST_TEST(read_file(folder / "wide.npy") == read_file(numpy_file("version1.npy")));
}

BOOST_AUTO_TEST_CASE(archives_keep_names_and_types) {
  const TempDir folder;
  NamedTensors arrays = load_arrays(numpy_file("little_endian.npz"));
  for (const char* name : {"", "größe/x:0", "a.npy", "ends/", "not utf-8 \xFF"})
    arrays[name] = random_tensor(DType::float32, {300'000}, arrays.size());
  save_arrays(folder / "all.npz", arrays);
  const NamedTensors back = load_arrays(folder / "all.npz");
  BOOST_TEST(back.size() == arrays.size());
  for (const auto& [name, array] : arrays) BOOST_TEST(identical(back.at(name), array));
  BOOST_TEST(throws([&] { save_arrays(folder / "x.npz", {{"a\0b"s, Tensor()}}); }, "the name"));
}

BOOST_AUTO_TEST_CASE(keeps_links_and_permissions) {
  const TempDir folder;
  fs::create_symlink("real.npy", folder / "link.npy");
  save_array(folder / "link.npy", Tensor::scalar(1));
  fs::permissions(folder / "real.npy", fs::perms{0640});
  save_array(folder / "link.npy", Tensor::scalar(2));
  BOOST_TEST(fs::is_symlink(folder / "link.npy"));
  BOOST_TEST((fs::status(folder / "real.npy").permissions() == fs::perms{0640}));
  BOOST_TEST(identical(load_array(folder / "real.npy"), Tensor::scalar(2)));
  BOOST_TEST(throws([&] { save_array(folder / "no/x.npy", Tensor()); }, "no/x.npy: No such file"));
  BOOST_TEST(throws([&] { save_array(folder.path(), Tensor()); }, "Is a directory"));
  BOOST_TEST(entries_in(folder) == 2);
}

BOOST_AUTO_TEST_CASE(no_member_is_named_by_a_path_that_leads_outside) {
  const TempDir folder;
  NamedTensors arrays;
  for (const char* name :
       {"../../up", "/abs", "%2Fabs", "a/../../b", "..\\up", "C:/x", "in/side", ".."})
    arrays[name] = Tensor::scalar(static_cast<int>(arrays.size()));
  save_arrays(folder / "x.npz", arrays);
  const std::string bytes = read_file(folder / "x.npz");
  std::set<std::string> members;
  for (size_t at = 0; (at = bytes.find("PK\3\4", at)) != std::string::npos; ++at)
    members.insert(bytes.substr(at + 30, bytes[at + 26]));
  BOOST_TEST(members == (std::set<std::string>{"..%2F..%2Fup.npy", "%2Fabs_.npy", "%2Fabs.npy",
                                               "a%2F..%2F..%2Fb.npy", "..%5Cup.npy", "C%3A%2Fx.npy",
                                               "in/side.npy", "...npy"}),
             boost::test_tools::per_element());
  const NamedTensors back = load_arrays(folder / "x.npz");
  BOOST_TEST(back.size() == arrays.size());
  for (const auto& [name, array] : arrays) BOOST_TEST(identical(back.at(name), array));
}

BOOST_AUTO_TEST_CASE(keeps_the_owner_and_the_group) {
  const TempDir folder;
  const fs::path path = folder / "theirs.npy";
  write_file(path, "old");
  BOOST_WARN_MESSAGE(chown(path.c_str(), 1234, 5678) == 0, "only root can try another owner");
  struct stat before{};
  struct stat after{};
  stat(path.c_str(), &before);
  save_array(path, Tensor::scalar(1));
  stat(path.c_str(), &after);
  BOOST_TEST(after.st_ino != before.st_ino);
  BOOST_TEST(after.st_uid == before.st_uid);
  BOOST_TEST(after.st_gid == before.st_gid);
}

BOOST_AUTO_TEST_CASE(says_why_a_writable_file_cannot_be_replaced) {
  const TempDir folder;
  const TempDir outside;
  write_file(folder / "out", "old");
  write_file(outside / "out", "old");
  const auto refused_since = [&](const std::string& cause) {
    return bind_mount(outside / "out", folder / "out") &&
           throws([&] { save_array(folder / "out", Tensor::scalar(1)); },
                  "it is writable, but cannot be replaced by renaming a new file over it, since " +
                      cause);
  };
  BOOST_TEST(holds_in_container([&] { return refused_since("it is a mount point"); }));
  BOOST_TEST(holds_in_container([&] {
    return bind_mount(folder.path(), folder.path(), MS_RDONLY) &&
           refused_since("its folder is read-only");
  }));
  BOOST_TEST(read_file(outside / "out") == "old");
  BOOST_TEST(entries_in(folder) == 1);
}

BOOST_AUTO_TEST_CASE(sends_an_archive_through_a_pipe) {
  const TempDir folder;
  BOOST_REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const std::jthread writer([&] { save_arrays(folder / "pipe", {{"x", counting(DType::int8)}}); });
  BOOST_TEST(identical(load_arrays(folder / "pipe").at("x"), counting(DType::int8)));
  BOOST_TEST(fs::is_fifo(folder / "pipe"));
}

BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_old_file) {
  const TempDir folder;
  write_file(folder / "out", "old");
  const Tensor array = Tensor::zeros(DType::uint8, {100'000});
  // The last limit is met only when the buffered end is flushed.
  for (const rlim_t room : {10, 50'000, 100'127}) {
    BOOST_TEST(status_of(in_child([&] {
                 std::signal(SIGXFSZ, SIG_IGN);
                 const rlimit limit{room, room};
                 setrlimit(RLIMIT_FSIZE, &limit);
                 return throws([&] { save_array(folder / "out", array); }, "too large") &&
                        throws([&] { save_arrays(folder / "out", {{"x", array}}); }, "too large");
               })) == 0);
    BOOST_TEST(read_file(folder / "out") == "old");
    BOOST_TEST(entries_in(folder) == 1);
  }
}

BOOST_AUTO_TEST_CASE(an_interrupt_leaves_a_whole_file_and_nothing_else) {
  const TempDir folder;
  const Tensor array = Tensor::zeros(DType::uint8, {1 << 20});
  save_arrays(folder / "out", {{"x", array}});
  for (int round = 0; round < 20; ++round) {
    const pid_t child = in_child([&]() -> bool {
      std::signal(SIGINT, SIG_DFL);
      while (true) save_arrays(folder / "out", {{"x", array}});
    });
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    kill(child, SIGINT);
    kill(child, SIGTERM);
    BOOST_TEST(WIFSIGNALED(status_of(child)));
    BOOST_TEST(identical(load_array(folder / "out"), array));
    BOOST_TEST(entries_in(folder) == 1);
  }
}

BOOST_AUTO_TEST_SUITE_END()
