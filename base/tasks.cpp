#include "base/tasks.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <chrono>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/interrupt.h"
#include "base/spinning_signal.h"
#include "base/thread_pool.h"

namespace inlay {
namespace {

struct WorkQueue;

/// A group's node in the tree of groups that share one WorkQueue. A thread that waits for a group runs only the jobs of
/// that group's subtree: any other job might take a lock that the thread holds, or wait for the thread's own result.
struct GroupNode {
  GroupNode(std::shared_ptr<WorkQueue> its_queue, std::shared_ptr<const GroupNode> its_parent) noexcept
      : queue(std::move(its_queue)), parent(std::move(its_parent)) {}

  std::shared_ptr<WorkQueue> queue;
  std::shared_ptr<const GroupNode> parent;
  /// A job of the group has ended, or its subtree has a new one. Threads that wait for other groups sleep on.
  mutable SpinningSignal changed{};

  bool descends_from(const GroupNode* ancestor) const {
    return this == ancestor || (parent && parent->descends_from(ancestor));
  }
};

struct Job {
  std::function<void()> task;
  const std::shared_ptr<const GroupNode>* group;
  InterruptCheck interrupt_check = current_interrupt_check();  ///< That of the thread that added the job.
  std::exception_ptr error{};
  bool is_done = false;
};

/// The group whose task this thread is running.
thread_local const std::shared_ptr<const GroupNode>* running_group = nullptr;

/// The threads that work for one caller, and the jobs that wait for them. The mutex also guards the jobs' outcomes.
struct WorkQueue : std::enable_shared_from_this<WorkQueue> {
  explicit WorkQueue(int thread_count) : threads(thread_count) {}

  void run(const std::deque<Job*>::iterator& position, std::unique_lock<std::mutex>& lock) {
    Job& job = **position;
    waiting.erase(position);
    lock.unlock();
    const auto* outer = running_group;
    running_group = job.group;
    const InterruptCheck* outer_check = exchange_interrupt_check(&job.interrupt_check);
    try {
      job.task();
    } catch (...) {
      job.error = std::current_exception();
    }
    job.task = nullptr;  // Frees what it captured before the job counts as done.
    exchange_interrupt_check(outer_check);
    running_group = outer;
    lock.lock();
    job.is_done = true;
    (*job.group)->changed.notify_all();
  }

  /// Under an InterruptScope, polls its check while it waits. Python, for one, sees a signal only on the calling
  /// thread.
  template <class IsReady>
  static void wait(SpinningSignal& changed, std::unique_lock<std::mutex>& lock, IsReady is_ready) {
    constexpr std::chrono::milliseconds check_interval(100);
    if (is_ready()) return;
    const InterruptCheck check = current_interrupt_check();
    if (!check) return changed.wait(lock, is_ready);
    while (!changed.wait_for(lock, check_interval, is_ready)) {
      lock.unlock();
      (*check)();
      lock.lock();
    }
  }

  /// Asks the executor for one more thread. If it has none to give, the waiting thread does the work.
  void add_worker() noexcept {
    try {
      auto self = std::make_unique<std::shared_ptr<WorkQueue>>(shared_from_this());
      current_executor()->submit(&WorkQueue::work, self.get());
      std::ignore = self.release();
    } catch (...) {
      const std::lock_guard lock(mutex);
      --workers;
    }
  }

  static void work(void* argument) noexcept {
    const std::unique_ptr<std::shared_ptr<WorkQueue>> self(static_cast<std::shared_ptr<WorkQueue>*>(argument));
    WorkQueue& queue = **self;
    std::unique_lock lock(queue.mutex);
    while (!queue.waiting.empty()) queue.run(queue.waiting.begin(), lock);
    --queue.workers;
  }

  const int threads;
  std::mutex mutex;
  std::deque<Job*> waiting;
  int workers = 0;
};

/// A reader and a writer that one thread drives in turns would each fill every core, and take them from one another.
/// So the groups that a thread makes descend from one root, for as long as any of them lives.
std::shared_ptr<const GroupNode> root_node(int threads) {
  thread_local bool is_thread_ending = false;  // A writer may be closed by a destructor that runs after `shared`'s.
  struct Shared {
    std::weak_ptr<const GroupNode> root;
    const Executor* executor = nullptr;  // The child of a fork has another, and none of the root's threads.
    ~Shared() { is_thread_ending = true; }
  };
  const auto new_root = [threads]() -> std::shared_ptr<const GroupNode> {
    return std::make_shared<GroupNode>(std::make_shared<WorkQueue>(threads), nullptr);
  };
  if (threads == 1 || is_thread_ending) return new_root();

  thread_local Shared shared;
  const Executor* executor = current_executor().get();
  std::shared_ptr<const GroupNode> root = shared.executor == executor ? shared.root.lock() : nullptr;
  if (root) return root->queue->threads == threads ? std::move(root) : new_root();
  root = new_root();
  shared.root = root;
  shared.executor = executor;
  return root;
}

std::shared_ptr<const GroupNode> new_node(int threads) {
  // A group that asks for a different number of threads than the enclosing one, in order to stay on one thread or to
  // overlap I/O, gets a queue of its own.
  const bool is_nested = running_group != nullptr && (threads == 0 || threads == (*running_group)->queue->threads);
  const std::shared_ptr<const GroupNode> parent = is_nested ? *running_group : root_node(resolve_threads(threads));
  return std::make_shared<GroupNode>(parent->queue, parent);
}

}  // namespace

int resolve_threads(int threads) {
  if (threads < 0) fail(ErrorKind::invalid_input, "threads cannot be negative: {}", threads);
  return threads != 0 ? threads : std::max(1, current_executor()->concurrency());
}

int waiting_threads(int threads) {
  constexpr int round_trips_at_once = 32;
  return threads == 1 ? 1 : std::max(resolve_threads(threads), round_trips_at_once);
}

struct TaskGroup::State {
  explicit State(int threads) : node(new_node(threads)), queue(*node->queue) {}

  std::shared_ptr<const GroupNode> node;
  WorkQueue& queue;
  std::deque<Job> jobs;
};

TaskGroup::TaskGroup(int threads) : state_(std::make_shared<State>(threads)) {}

TaskGroup::~TaskGroup() {
  std::unique_lock lock(state_->queue.mutex);
  std::erase_if(state_->queue.waiting, [this](Job* job) {
    job->is_done = job->group == &state_->node;
    return job->is_done;
  });
  for (const Job& job : state_->jobs) WorkQueue::wait(state_->node->changed, lock, [&] { return job.is_done; });
}

int TaskGroup::threads() const noexcept { return state_->queue.threads; }
std::size_t TaskGroup::pending() const noexcept { return state_->jobs.size(); }

void TaskGroup::add(std::function<void()> task) {
  WorkQueue& queue = state_->queue;
  Job& job = state_->jobs.emplace_back(Job{std::move(task), &state_->node});
  std::unique_lock lock(queue.mutex);
  try {
    queue.waiting.push_back(&job);
  } catch (...) {
    lock.unlock();
    state_->jobs.pop_back();
    throw;
  }
  for (const GroupNode* node = state_->node.get(); node != nullptr; node = node->parent.get())
    node->changed.notify_all();
  if (queue.workers + 1 >= queue.threads) return;
  ++queue.workers;
  lock.unlock();
  queue.add_worker();
}

bool TaskGroup::is_next_done() const {
  assert(pending() != 0);
  const std::lock_guard lock(state_->queue.mutex);
  return state_->jobs.front().is_done;
}

void TaskGroup::wait_next() {
  assert(pending() != 0);
  WorkQueue& queue = state_->queue;
  const Job& next = state_->jobs.front();
  std::unique_lock lock(queue.mutex);
  const auto own_job = [&] {
    return std::ranges::find_if(queue.waiting,
                                [this](const Job* job) { return (*job->group)->descends_from(state_->node.get()); });
  };
  while (!next.is_done) {
    WorkQueue::wait(state_->node->changed, lock, [&] { return next.is_done || own_job() != queue.waiting.end(); });
    if (!next.is_done) queue.run(own_job(), lock);
  }
  lock.unlock();
  const std::exception_ptr error = next.error;
  state_->jobs.pop_front();
  if (error) std::rethrow_exception(error);
}

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  parallel_for(count, threads, count, body);
}

void parallel_for(std::size_t count, int threads, std::size_t max_at_once,
                  const std::function<void(std::size_t)>& body) {
  const std::size_t workers =
      std::min<std::size_t>(std::min(count, max_at_once), count > 1 ? resolve_threads(threads) : 1);
  if (workers <= 1) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::pair<std::size_t, std::exception_ptr>> failures(workers, {count, nullptr});
  TaskGroup group(threads);
  for (auto& failure : failures) {
    group.add([&] {
      for (std::size_t i = next++; i < count; i = next++) {
        try {
          body(i);
        } catch (...) {
          failure = {i, std::current_exception()};
          next = count;
        }
      }
    });
  }
  group.wait_all();
  const auto first = std::ranges::min_element(failures, {}, [](const auto& failure) { return failure.first; });
  if (first->second) std::rethrow_exception(first->second);
}

}  // namespace inlay
