#include "cli/check/isolation.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <opdock/message.hpp>

#include "cli/check/memory.hpp"

namespace opdock::cli {
namespace {

/// Shared with the child, so that it can be read whatever becomes of that. It starts as zeros.
struct Board {
  bool finished, sound;
  char activity[1 << 10];
  char text[1 << 20];
};

Board* board = nullptr;

template <size_t Size>
void write_on(char (&field)[Size], std::string_view text) {
  field[text.copy(field, Size - 1)] = '\0';
}

[[noreturn]] void be_the_child(const std::function<std::string()>& work, double seconds) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const int64_t microseconds = std::max<int64_t>(convert<int64_t>(seconds * 1e6), 1);
  const itimerval limit{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  std::signal(SIGALRM, SIG_DFL);
  setitimer(ITIMER_REAL, &limit, nullptr);
  try {
    write_on(board->text, work());
    board->sound = true;
  } catch (const Fault& fault) {
    write_on(board->text, fault.what);
  } catch (const std::exception& error) {
    write_on(board->text, error.what());
  }
  board->finished = true;
  _exit(0);
}

std::string describe_end(int status, double seconds) {
  if (WIFEXITED(status)) return fmt::format("ends the process with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return fmt::format("hangs: no answer in {} s", seconds);
  return fmt::format("crashes: {}", strsignal(WTERMSIG(status)));
}

}  // namespace

Outcome isolated(const std::function<std::string()>& work, double seconds) {
  const auto shared = map_pages(sizeof(Board));
  board = reinterpret_cast<Board*>(shared.get());
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) be_the_child(work, seconds);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    detail::throw_error("cannot run a child process: {}", std::strerror(errno));

  Outcome outcome{board->sound, board->finished ? board->text : describe_end(status, seconds)};
  if (!outcome.sound && board->activity[0] != '\0')
    outcome.text += fmt::format(" [{}]", static_cast<const char*>(board->activity));
  return outcome;
}

void now_trying(std::string_view activity) { write_on(board->activity, activity); }

}  // namespace opdock::cli
