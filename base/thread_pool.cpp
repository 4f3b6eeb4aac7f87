#include "base/thread_pool.h"

#include <inlay/allocator.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "base/block_pool.h"
#include "base/fail.h"
#include "base/machine.h"
#include "base/spinning_signal.h"

namespace inlay {
namespace {

std::atomic<int> chosen_thread_count = 0;

/// Threads started within its scope leave the program's signals to the program's own threads.
class BlockedSignals {
 public:
  BlockedSignals() noexcept {
    sigset_t signals;
    ::sigfillset(&signals);
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV}) ::sigdelset(&signals, fault);
    ::pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  ~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Starts a thread when a task finds none idle. Its threads are detached, so it is never destroyed.
class ThreadPool final : public Executor {
 public:
  /// The first look at the cgroup can throw, which `concurrency` must not.
  ThreadPool() { usable_cores(); }

  void submit(Task task, void* argument) override {
    std::unique_lock lock(mutex_);
    if (idle_ <= queue_.size() + submitters_starting_ && workers_ < max_workers()) start_worker(lock);
    queue_.emplace_back(task, argument);
    wake_.notify_one();
  }

  int concurrency() const noexcept override {
    const int chosen = chosen_thread_count;
    return chosen != 0 ? chosen : usable_cores();
  }

 private:
  /// Unless the caller sized the pool, it leaves room for calls that ask for more threads than cores to wait on I/O.
  int max_workers() const noexcept {
    constexpr int room_for_waiting = 64;
    return chosen_thread_count != 0 ? concurrency() : std::max(concurrency(), room_for_waiting);
  }

  /// Starting a thread takes as long as many tasks, so the others may fetch theirs meanwhile.
  void start_worker(std::unique_lock<std::mutex>& lock) {
    ++workers_;
    ++submitters_starting_;
    lock.unlock();
    try {
      const BlockedSignals blocked;
      std::thread(&ThreadPool::work, this).detach();
    } catch (...) {
      lock.lock();
      --submitters_starting_;
      --workers_;
      throw;
    }
    lock.lock();
    --submitters_starting_;
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (wait_for_task(lock)) {
      const auto [task, argument] = queue_.front();
      queue_.pop_front();
      lock.unlock();
      task(argument);
      lock.lock();
    }
    --workers_;
    if (workers_ != 0) return;
    lock.unlock();
    release_unused_memory();
  }

  /// False when the thread should end. The last one stays until the memory pool is idle too, in order to trim it.
  bool wait_for_task(std::unique_lock<std::mutex>& lock) {
    constexpr std::chrono::milliseconds timeout(1500);
    ++idle_;
    std::uint64_t activity = pool_activity();
    while (!wake_.wait_for(lock, timeout, [this] { return !queue_.empty(); })) {
      if (workers_ > 1 || pool_activity() == activity) break;
      activity = pool_activity();
    }
    --idle_;
    return !queue_.empty();
  }

  std::mutex mutex_;
  SpinningSignal wake_;
  std::deque<std::pair<Task, void*>> queue_;
  int workers_ = 0;
  std::size_t idle_ = 0;
  std::size_t submitters_starting_ = 0;  // Each is starting a worker, and will then queue a task for it.
};

struct Executors {
  std::mutex mutex;
  std::shared_ptr<Executor> custom;
  ThreadPool* built_in = nullptr;
};

Executors& executors() {
  static auto* const instance = [] {
    // The child of a fork has none of the pool's threads, so it abandons that pool and makes its own.
    ::pthread_atfork([] { executors().mutex.lock(); }, [] { executors().mutex.unlock(); },
                     [] {
                       executors().built_in = nullptr;
                       executors().mutex.unlock();
                     });
    return new Executors;
  }();
  return *instance;
}

}  // namespace

std::shared_ptr<Executor> current_executor() {
  Executors& all = executors();
  const std::lock_guard lock(all.mutex);
  if (all.custom) return all.custom;
  if (all.built_in == nullptr) all.built_in = new ThreadPool;
  return {std::shared_ptr<void>(), all.built_in};
}

void set_executor(std::shared_ptr<Executor> executor) {
  const std::lock_guard lock(executors().mutex);
  executors().custom.swap(executor);
}

void set_thread_count(int threads) {
  if (threads < 0) fail(ErrorKind::invalid_input, "the thread count cannot be negative: {}", threads);
  chosen_thread_count = threads;
}

}  // namespace inlay
