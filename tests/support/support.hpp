// What the suites share. A test file includes this and the public headers that it uses.
//
//   BOOST_TEST(close(got, want, 1e-6));
//   BOOST_TEST(throws([&] { op(x); }, "axis 3"));
#pragma once

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <functional>
#include <opdock/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace opdock::test {

#ifdef OPDOCK_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

/// A verdict for BOOST_TEST, which explains itself if it is false.
using Verdict = boost::test_tools::predicate_result;

Verdict passed();
Verdict failed(const std::string& why);

/// Adds a suite with a case for each of `names`. Call it to initialise a constant.
bool add_suite(const char* suite, std::vector<std::string> (*names)(),
               void (*body)(const std::string& name)) noexcept;

// ---- Files and commands

/// A path under tests/data.
std::filesystem::path data_path(const std::filesystem::path& relative);

/// A path under the build tree, such as "bin/opdock" or "lib/opdock/libreduce.so".
std::filesystem::path build_path(const std::filesystem::path& relative);

/// The folder from which to start the programs of the build tree.
std::filesystem::path programs_path();

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder that is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Finished {
  int status;  ///< 128 plus the signal, if one ended it.
  std::string out, err;
};

/// Runs a program with no input. Start with "env", "NAME=VALUE" to set its environment.
Finished run_program(const std::vector<std::string>& words);

/// Runs the opdock command.
Finished run_opdock(std::vector<std::string> arguments);

/// Starts `work` in a forked child, which exits with 0 if it returns true. BOOST_TEST does not work
/// there.
pid_t in_child(const std::function<bool()>& work);

/// Waits for a child, and gives its status as `waitpid` does.
int status_of(pid_t child);

/// Runs `work` in a child that has mounts of its own, and is root only there. Where the system
/// forbids that, it warns and passes.
Verdict holds_in_container(const std::function<bool()>& work);

/// For such a child: mounts a file or a folder over another, or itself.
bool bind_mount(const std::filesystem::path& source, const std::filesystem::path& target,
                unsigned long flags = 0);

// ---- Text and errors

Verdict contains(std::string_view text, std::string_view part);

/// True if `work` throws an opdock::Error whose message contains `part`.
Verdict throws(const std::function<void()>& work, std::string_view part = "");

// ---- Tensors

inline constexpr DType all_types[] = {
    DType::float32, DType::float64, DType::float16, DType::bfloat16, DType::int32,
    DType::int64,   DType::int8,    DType::int16,   DType::uint8,    DType::uint16,
    DType::uint32,  DType::uint64,  DType::boolean};

/// Equal types and shapes, and |got - want| <= atol + rtol * |want| or both NaN. Integers are
/// equal.
Verdict close(const Tensor& got, const Tensor& want, double rtol = 0, double atol = 0);

/// Equal types, shapes and bits, but that any NaN matches any other.
Verdict identical(const Tensor& got, const Tensor& want);

/// Seeded values, uniform in [low, high) before their conversion to `dtype`.
Tensor random_tensor(DType dtype, const Shape& shape, uint64_t seed, double low = -1,
                     double high = 1);

enum class Layout { row_major, column_major, sliced, reversed };

/// A copy of the elements in another layout.
Tensor with_layout(const Tensor& x, Layout layout);

// ---- Variants. Each loop names the variant in any failure, and then restores the setting.

void for_each_layout(const std::function<void(Layout)>& body);

/// Every instruction set that this CPU has, up to the one in force.
void for_each_isa(const std::function<void()>& body);

/// One, two and three threads.
void for_each_thread_count(const std::function<void()>& body);

}  // namespace opdock::test
