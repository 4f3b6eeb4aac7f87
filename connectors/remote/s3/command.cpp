#include "connectors/remote/s3/command.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cassert>
#include <csignal>
#include <system_error>
#include <thread>

#include "connectors/remote/support.h"

namespace inlay::remote {
namespace {

constexpr std::size_t max_output_bytes = std::size_t{1} << 20;

/// Starts a program that prints to `output`. Returns errno, or 0 if it worked.
int spawn(std::vector<std::string>& words, int output, pid_t& process) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // The pool's threads block all signals, and the program would inherit that.
  posix_spawnattr_t attributes{};
  sigset_t none{};
  ::sigemptyset(&none);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const int error = ::posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  return error;
}

/// A running program and the pipe that it prints to. Destroying it kills the program.
class ChildProcess {
 public:
  explicit ChildProcess(std::vector<std::string> words) : program_(words.front()) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_run(errno);
    output_ = ends[0];
    const int error = spawn(words, ends[1], process_);
    ::close(ends[1]);
    if (error == 0) return;
    ::close(output_);
    fail_to_run(error);
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  ~ChildProcess() {
    ::close(output_);
    if (has_ended_) return;
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }

  std::string read_output() const {
    std::string output;
    std::array<char, 4096> piece{};
    while (output.size() <= max_output_bytes) {
      check_interrupt(program_);
      pollfd watch{output_, POLLIN, 0};
      if (::poll(&watch, 1, interrupt_check_interval.count()) <= 0) continue;
      const ssize_t count = ::read(output_, piece.data(), piece.size());
      if (count == 0) return output;
      if (count < 0 && errno != EINTR) fail_to_run(errno);
      if (count > 0) output.append(piece.data(), count);
    }
    fail_io(program_, "the program prints too much");
  }

  /// If the host reaps children itself, the status is lost, and the output has to speak for itself.
  void await_success() {
    int status = 0;
    while (::waitpid(process_, &status, WNOHANG) == 0) {
      check_interrupt(program_);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    has_ended_ = true;
    if (WIFSIGNALED(status)) fail_io(program_, fmt::format("the program was ended by signal {}", WTERMSIG(status)));
    if (WEXITSTATUS(status) == 0) return;
    fail_io(program_, fmt::format("the program ended with status {}; run it to see why", WEXITSTATUS(status)));
  }

 private:
  [[noreturn]] void fail_to_run(int error) const {
    fail_io(program_, "the program cannot be run: " + std::generic_category().message(error));
  }

  std::string program_;
  pid_t process_ = 0;
  int output_ = -1;
  bool has_ended_ = false;
};

}  // namespace

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (open_quote == 0 && is_space(c)) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    const char next = i + 1 < line.size() ? line[i + 1] : '\0';
    const bool can_escape_next = open_quote == 0 ? next != '\0' : open_quote == '"' && (next == '"' || next == '\\');
    if (c == '\\' && can_escape_next) {
      words.back() += next;
      ++i;
    } else if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    } else if (c == open_quote) {
      open_quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (open_quote != 0) words.clear();
  return words;
}

std::string output_of_command(std::vector<std::string> words) {
  assert(!words.empty());
  ChildProcess child(std::move(words));
  std::string output = child.read_output();
  child.await_success();
  return output;
}

}  // namespace inlay::remote
