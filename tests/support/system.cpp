// Files, commands, text and errors.
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/support.hpp"

namespace opdock::test {

namespace fs = std::filesystem;

Verdict passed() { return {true}; }

Verdict failed(const std::string& why) {
  Verdict verdict(false);
  verdict.message() << why;
  return verdict;
}

fs::path data_path(const fs::path& relative) { return OPDOCK_DATA_DIR / relative; }

fs::path build_path(const fs::path& relative) { return OPDOCK_BUILD_DIR / relative; }

fs::path programs_path() { return OPDOCK_PROGRAMS_DIR; }

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "opdock-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

static std::string quoted_for_shell(std::string_view word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string(1, letter);
  return text + "' ";
}

Finished run_program(const std::vector<std::string>& words) {
  const TempDir streams;
  std::string line = "exec ";
  for (const std::string& word : words) line += quoted_for_shell(word);
  line += "</dev/null >" + quoted_for_shell((streams / "out").string());
  line += "2>" + quoted_for_shell((streams / "err").string());
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(streams / "out"), read_file(streams / "err")};
}

Finished run_opdock(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), programs_path() / "opdock");
  return run_program(arguments);
}

pid_t in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(work() ? 0 : 1);
  } catch (const std::exception& error) {
    fmt::print(stderr, "the child threw: {}\n", error.what());
    _exit(1);
  }
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

Verdict holds_in_container(const std::function<bool()>& work) {
  constexpr int forbidden = 77;
  const int status = status_of(in_child([&] {
    const std::string user = fmt::format("0 {} 1", geteuid());
    const std::string group = fmt::format("0 {} 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 ||
        mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
      _exit(forbidden);
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
    return work();
  }));
  const bool is_forbidden = WIFEXITED(status) && WEXITSTATUS(status) == forbidden;
  BOOST_WARN_MESSAGE(!is_forbidden, "not tested, since this system forbids user namespaces");
  return status == 0 || is_forbidden ? passed() : failed(fmt::format("status {}", status));
}

bool bind_mount(const fs::path& source, const fs::path& target, unsigned long flags) {
  // A user namespace may add restrictions, but not drop those that the mount has.
  return mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
         mount("none", target.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV | flags,
               nullptr) == 0;
}

Verdict contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return passed();
  return failed(fmt::format(R"("{}" lacks "{}")", text, part));
}

Verdict throws(const std::function<void()>& work, std::string_view part) {
  try {
    work();
  } catch (const Error& error) {
    return contains(error.what(), part);
  }
  return failed("nothing was thrown");
}

}  // namespace opdock::test
