// Turns every way of failing into one message and an exit status.
#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

#include "cli/arguments.hpp"
#include "cli/output.hpp"

namespace {

int report(const char* message, int status) {
  std::fflush(stdout);
  const char* prefix = "opdock: ";
  for (const std::string_view line : opdock::cli::split(message, '\n'))
    std::fprintf(stderr, "%s%s\n", std::exchange(prefix, ""),
                 opdock::detail::visible(line).c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  for (const int failed_write : {SIGPIPE, SIGXFSZ}) std::signal(failed_write, SIG_IGN);
  try {
    opdock::cli::dispatch({argv + std::min(argc, 1), argv + argc});
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return 0;
  } catch (const opdock::cli::UsageError& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("out of memory", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}
