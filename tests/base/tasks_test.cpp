#include "base/tasks.h"

#include <inlay/threads.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "base/fail.h"
#include "support/catch.h"

namespace inlay::test {
namespace {

/// Returns only if two threads run at once.
void meet_on_two_threads() {
  std::latch both(2);
  parallel_for(2, 2, [&](std::size_t) { both.arrive_and_wait(); });
}

TEST_CASE("results come in the order of their tasks") {
  OrderedTasks<int> tasks(GENERATE(1, 2, 5));
  for (int i = 0; i < 100; ++i) tasks.add([number = std::make_unique<int>(i)] { return *number * *number; });
  for (int i = 0; i < 100; ++i) REQUIRE(tasks.next() == i * i);
}

TEST_CASE("one thread means the caller's") {
  const auto caller = std::this_thread::get_id();
  std::atomic<int> on_caller = 0;
  OrderedTasks<bool> tasks(1);
  tasks.add([&] {
    parallel_for(50, 0, [&](std::size_t) { on_caller += std::this_thread::get_id() == caller ? 1 : 0; });
    return true;
  });
  tasks.next();
  CHECK(on_caller == 50);
}

TEST_CASE("nested loops share their threads") {
  std::atomic<int> running = 0;
  std::atomic<int> calls = 0;
  std::atomic<bool> is_over = false;
  parallel_for(8, 3, [&](std::size_t) {
    parallel_for(20, 3, [&](std::size_t) {
      if (++running > 3) is_over = true;
      std::this_thread::yield();
      ++calls;
      --running;
    });
  });
  CHECK(calls == 160);
  CHECK_FALSE(is_over);
}

TEST_CASE("the stages that one thread drives share their threads") {
  std::atomic<int> running = 0;
  std::atomic<bool> is_over = false;
  const auto work = [&] {
    if (++running > 2) is_over = true;
    std::this_thread::sleep_for(std::chrono::microseconds(300));
    --running;
  };
  TaskGroup reader(2);
  for (int batch = 0; batch < 20; ++batch) {
    while (reader.pending() < 8) reader.add(work);
    reader.wait_next();
    parallel_for(4, 2, [&](std::size_t) { work(); });
  }
  CHECK_FALSE(is_over);
}

TEST_CASE("the first failure reaches the caller") {
  const int threads = GENERATE(1, 4);
  const Error error = error_of([&] {
    parallel_for(1000, threads, [](std::size_t i) {
      if (i >= 17) fail(ErrorKind::io, "task {}", i);
    });
  });
  CHECK(error.message() == "task 17");
}

TEST_CASE("dropping a group cancels what has not started") {
  bool has_run = false;
  TaskGroup(1).add([&] { has_run = true; });
  CHECK_FALSE(has_run);
}

TEST_CASE("work finishes on an executor that refuses it") {
  struct Refusing : Executor {
    void submit(Task /*task*/, void* /*argument*/) override {
      ++requests;
      throw std::runtime_error("full");
    }
    int concurrency() const noexcept override { return 4; }
    int requests = 0;
  };
  const auto executor = std::make_shared<Refusing>();
  set_executor(executor);
  std::size_t sum = 0;
  parallel_for(10, 0, [&](std::size_t i) { sum += i; });
  set_executor(nullptr);
  CHECK(sum == 45);
  CHECK(executor->requests > 0);
}

TEST_CASE("the child of a fork gets threads of its own", "[fork]") {
  const TaskGroup stays_in_the_parent(2);
  meet_on_two_threads();
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(20);
    meet_on_two_threads();
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace inlay::test
