#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>

#include "base/fail.h"
#include "base/tasks.h"
#include "dataset/scan_plan.h"

namespace inlay::dataset {
namespace {

/// Files of up to this size are each read by one thread, and neighbours by the same one.
constexpr std::uint64_t run_bytes = std::uint64_t{512} << 10;
constexpr std::size_t run_files = 16;
/// A guess at how much larger a file gets as it is decoded. It only schedules work: real sizes stop the reading.
constexpr std::uint64_t usual_expansion = 4;

/// Neighbouring files, read one after another. A task reads their first batches, and the consumer the rest.
class FileRun {
 public:
  FileRun(const ScanPlan& plan, std::span<const PlannedFile> files, bool no_columns, int threads)
      : plan_(plan), files_(files), no_columns_(no_columns), threads_(threads) {}

  /// A failure waits its turn behind the batches before it.
  void read_ahead(std::size_t most_bytes, const std::atomic<bool>& is_cancelled) noexcept {
    try {
      for (std::size_t bytes = 0; bytes < most_bytes && !is_cancelled;) {
        std::optional<RecordBatch> batch = read();
        if (!batch) return;
        bytes += batch->byte_size() + sizeof(RecordBatch);
        ready_.push_back(std::move(*batch));
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  std::optional<RecordBatch> next() {
    if (ready_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      return read();
    }
    RecordBatch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

  ScanStats stats() const {
    ScanStats stats = finished_;
    return scan_ ? stats += scan_->stats() : stats;
  }

 private:
  std::optional<RecordBatch> read() {
    for (; !files_.empty(); files_ = files_.subspan(1)) {
      std::optional<RecordBatch> batch = in_file(files_[0].file.info.path, [&] {
        if (!scan_) scan_ = plan_.scan_file(files_[0], no_columns_, threads_);
        return scan_ ? scan_->next() : std::nullopt;
      });
      if (batch) return batch;
      finished_ += scan_ ? scan_->stats() : ScanStats{.files_skipped = 1};
      scan_ = nullptr;
    }
    return std::nullopt;
  }

  const ScanPlan& plan_;
  std::span<const PlannedFile> files_;
  bool no_columns_;
  int threads_;
  std::unique_ptr<Scan> scan_;
  std::deque<RecordBatch> ready_;
  std::exception_ptr failure_;
  ScanStats finished_;
};

class OrderedScan final : public Scan {
 public:
  OrderedScan(std::shared_ptr<const ScanPlan> plan, bool no_columns)
      : plan_(std::move(plan)),
        schema_(no_columns ? Schema() : plan_->schema()),
        no_columns_(no_columns),
        waiting_(plan_->files()),
        is_remote_(!std::ranges::all_of(waiting_, &DataFile::is_local, &PlannedFile::file)),
        rows_left_(plan_->read_options().limit.value_or(UINT64_MAX)),
        finished_{.files_skipped = plan_->files_skipped()} {}

  ~OrderedScan() override { is_cancelled_ = true; }

  const Schema& schema() const noexcept override { return schema_; }

  ScanStats stats() const override {
    ScanStats stats = finished_;
    return current_ ? stats += current_->stats() : stats;
  }

  std::optional<RecordBatch> next() override {
    if (failure_) std::rethrow_exception(failure_);
    try {
      while (rows_left_ != 0 && (current_ || advance())) {
        if (std::optional<RecordBatch> batch = current_->next()) {
          if (batch->num_rows() > rows_left_) batch = batch->slice(0, rows_left_);
          rows_left_ -= batch->num_rows();
          return batch;
        }
        finished_ += std::exchange(current_, nullptr)->stats();
      }
    } catch (...) {
      failure_ = std::current_exception();
      is_cancelled_ = true;
      throw;
    }
    is_cancelled_ = true;
    return std::nullopt;
  }

 private:
  /// Makes the next run the current one, and starts as many behind it as there is room for.
  bool advance() {
    if (!tasks_) tasks_.emplace(is_remote_ ? waiting_threads(threads()) : threads());
    reserved_bytes_ -= std::exchange(current_share_, 0);
    // The first run starts alone under a limit, which it may well satisfy.
    const bool goes_alone = tasks_->threads() == 1 || (is_first_run_ && plan_->read_options().limit);
    is_first_run_ = false;
    while (!goes_alone && !waiting_.empty() && tasks_->pending() < 4 * static_cast<std::size_t>(tasks_->threads())) {
      if (!start_run()) break;
    }
    if (tasks_->pending() != 0) {
      current_share_ = shares_.front();
      shares_.pop_front();
      current_ = tasks_->next();
    } else if (!waiting_.empty()) {
      current_ = take_run(1, threads());
    }
    return current_ != nullptr;
  }

  /// False if the next run must wait for room, or for its turn on the calling thread.
  bool start_run() {
    const DataFile& first = waiting_[0].file;
    if (first.pipe || first.table || (first.options->text.on_bad_row && first.is_text())) return false;
    std::size_t count = 1;
    std::uint64_t stored = first.info.size;
    while (!is_remote_ && count < std::min(run_files, waiting_.size() / tasks_->threads())) {
      const DataFile& file = waiting_[count].file;
      if (file.options != first.options || file.pipe || file.options->text.on_bad_row ||
          stored + file.info.size > run_bytes)
        break;
      stored += file.info.size;
      ++count;
    }
    const std::size_t budget = plan_->read_ahead_bytes();
    const std::size_t even_share = budget / (4 * static_cast<std::size_t>(tasks_->threads()));
    const std::size_t share = std::clamp<std::uint64_t>(stored * usual_expansion, even_share, budget / 2);
    if (share == 0 || reserved_bytes_ + share > budget) return false;
    tasks_->add([this, share, run = take_run(count, stored <= run_bytes ? 1 : threads())]() mutable {
      run->read_ahead(share, is_cancelled_);
      return std::move(run);
    });
    shares_.push_back(share);
    reserved_bytes_ += share;
    return true;
  }

  std::unique_ptr<FileRun> take_run(std::size_t count, int run_threads) {
    auto run = std::make_unique<FileRun>(*plan_, waiting_.first(count), no_columns_, run_threads);
    waiting_ = waiting_.subspan(count);
    return run;
  }

  int threads() const noexcept { return plan_->read_options().threads; }

  std::shared_ptr<const ScanPlan> plan_;
  Schema schema_;
  bool no_columns_;
  std::span<const PlannedFile> waiting_;
  bool is_remote_;
  bool is_first_run_ = true;
  std::uint64_t rows_left_;
  ScanStats finished_;
  std::exception_ptr failure_;

  std::deque<std::size_t> shares_;  // Of the read-ahead budget, for each pending task.
  std::size_t current_share_ = 0;
  std::size_t reserved_bytes_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::unique_ptr<FileRun> current_;
  std::optional<OrderedTasks<std::unique_ptr<FileRun>>> tasks_;  // Last, so that its tasks end before the rest goes.
};

}  // namespace

std::unique_ptr<Scan> scan_in_order(std::shared_ptr<const ScanPlan> plan, bool no_columns) {
  return std::make_unique<OrderedScan>(std::move(plan), no_columns);
}

}  // namespace inlay::dataset
