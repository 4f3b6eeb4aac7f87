#pragma once

#include <inlay/rolling_writer.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "rolling/callback_thread.h"
#include "rolling/memory_share.h"
#include "rolling/pending_batches.h"
#include "rolling/row_router.h"
#include "rolling/uploader.h"

namespace inlay {
namespace rolling {

/// A base class, so that these exist before the stage that takes their schema and allocator.
struct RollingOutput {
  RollingOutput(const std::string& folder, const parquet::AnySchema& schema, const RollingOptions& options)
      : memory(options),
        router(schema, options, memory.file_allocator()),
        uploader(Uploader::for_folder(folder, options)),
        settings(
            uploader ? uploader->staging_folder() : folder,
            router.file_template(uploader ? local_file_system() : file_system_for(folder, options.write.file_system)),
            options) {}

  MemoryShare memory;
  const RowRouter router;
  const std::optional<Uploader> uploader;
  const SeriesSettings settings;
};

}  // namespace rolling

/// Callers stage rows under one mutex, and other threads take it from there: the encoder writes the files, the
/// journaller saves rows that have waited too long for a row group, one uploads, and one runs the callbacks. None of
/// them holds the mutex while it works, so neither a slow codec nor a slow callback delays the journal.
class [[gnu::visibility("hidden")]] RollingWriter::State final : private rolling::RollingOutput,
                                                                 public detail::RowStage {
 public:
  enum class Action { flush, roll, publish_expired };

  State(const std::string& folder, const parquet::AnySchema& schema, const RollingOptions& options);
  ~State() override;

  /// Locks the stage for one row. False if there is no room for it and the caller may not wait.
  bool begin_turn(bool may_wait);
  void end_turn() noexcept;
  void write(const RecordBatch& batch);
  /// Queues an action behind every row so far, and waits for it.
  void run(Action action, bool is_closing = false);
  std::uint64_t rows_safe();

 private:
  using Clock = rolling::Clock;
  using Lock = std::unique_lock<std::mutex>;
  using Entry = rolling::PendingBatches::Entry;
  using Partition = rolling::Partition;

  struct Request {
    Action action;
    std::uint64_t after_row = 0;
  };

  // The callers' side, in rolling_writer.cpp. Members that take no lock need the mutex held.
  Lock lock_for_caller();
  bool has_room() const noexcept;
  void wait_for_room(Lock& lock);
  void recover_leftovers();
  void queue_rows(const RecordBatch& rows, bool must_copy);
  void queue_staged_rows() noexcept;
  std::uint64_t request(Action action);
  void seal(std::exception_ptr reason) noexcept;
  void end_threads() noexcept;

  void deliver(const RecordBatch& batch) override;
  std::size_t rows_wanted() const noexcept override;
  std::size_t bytes_wanted() const noexcept override;
  std::size_t bytes_held() const noexcept override { return pending_.bytes_held(); }
  std::uint64_t rows_delivered() const noexcept override { return pending_.rows_accepted(); }

  /// Far longer would overflow the clock.
  static std::chrono::microseconds within_clock_range(std::chrono::milliseconds duration) {
    return std::min<std::chrono::milliseconds>(duration, std::chrono::years(100));
  }

  // In rolling_encoder.cpp.
  void run_encoder();
  bool do_next_job(Lock& lock);
  void wait_for_job(Lock& lock);
  Clock::time_point expiry_of(Clock::time_point first_row_at, Clock::time_point latest_row_at) const;
  std::optional<Clock::time_point> next_deadline() const;
  template <class Work>
  void work_on_files(Lock& lock, Work&& work);
  void encode_next_batch(Lock& lock);
  void encode(const Entry& entry);
  void mark_as_latest(const std::shared_ptr<Partition>& partition);
  void perform(Action action);
  void shrink_files();
  void for_each_file(std::size_t count, const std::function<void(std::size_t)>& work) const;
  void publish(const std::vector<std::shared_ptr<Partition>>& partitions);
  void note_published(const std::shared_ptr<Partition>& partition, PublishedFile file);
  void upload(const PublishedFile& staged) noexcept;
  void announce(PublishedFile file);
  void abandon_files(Lock& lock) noexcept;

  // In rolling_journaller.cpp.
  void run_journaller();
  bool is_retaining_too_much() const noexcept;
  bool save_in_journal(Lock& lock, const Entry& entry);
  void note_progress() noexcept;
  void note_fault(std::exception_ptr fault) noexcept;
  void settle_fault(Lock& lock);
  void report(const std::exception_ptr& failure) noexcept;

  const RollingOptions options_;
  const bool has_journal_;
  const std::size_t max_open_files_;
  std::atomic<std::thread::id> turn_;

  // The mutex guards these, and the stage.
  std::mutex mutex_;
  std::condition_variable encoder_wakeup_;
  std::condition_variable journaller_wakeup_;
  std::condition_variable has_progress_;
  std::map<std::string, std::shared_ptr<Partition>> partitions_;  // Those with rows that are not published.
  rolling::PendingBatches pending_;
  std::optional<Clock::time_point> staged_since_;
  std::size_t max_held_bytes_;
  std::deque<Request> requests_;
  std::uint64_t requests_made_ = 0;
  std::uint64_t requests_done_ = 0;
  bool is_journaller_idle_ = false;
  bool is_journalling_ = false;  // An entry is being read without the mutex, so none may be dropped.
  bool is_sealed_ = false;       // No more rows are accepted.
  bool is_ending_ = false;
  bool has_encoder_ended_ = false;

  // A fault of the disk or of memory becomes the failure only once it is settled: the rows that can be saved are
  // saved, and the error says how many those are. Callers wait in between.
  std::exception_ptr fault_;
  bool is_fault_settled_ = false;
  std::exception_ptr failure_;

  // The encoder's own.
  std::vector<std::shared_ptr<Partition>> open_;  // Those that have a file, from the one that has been idle longest.
  std::uint64_t expiry_request_ = 0;              // The last request to publish the files that are due.
  bool has_lost_file_ = false;

  std::thread encoder_;
  std::thread journaller_;
  // Last, because their calls use the rest.
  std::optional<rolling::CallbackThread> callbacks_;
  std::optional<rolling::CallbackThread> uploads_;
};

}  // namespace inlay
