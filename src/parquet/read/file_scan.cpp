#include "parquet/read/file_scan.h"

#include <algorithm>
#include <deque>
#include <exception>

#include "base/fail.h"
#include "base/tasks.h"
#include "parquet/read/pruning.h"
#include "parquet/read/row_group_scan.h"

namespace inlay::parquet {
namespace {

constexpr std::size_t usual_batch_bytes = 32 << 20;
constexpr std::size_t cache_bytes = 12 << 20;  // About what one process can count on in the last level.
constexpr std::size_t remote_bytes_ahead = 32 << 20;
constexpr std::size_t remote_groups_ahead = 64;

/// Batches shrink so that those under way take a fraction of what the allocator has left.
Pacing pacing_for(const ReadOptions& options, std::size_t available) {
  if (options.batch_rows == 0) fail(ErrorKind::invalid_input, "batch_rows must be at least 1");
  const std::size_t batch_bytes = std::min(usual_batch_bytes, available / 32);
  return {resolve_threads(options.threads), options.batch_rows, batch_bytes, 4 * batch_bytes};
}

/// `=` and `IN` often match nothing within a row group's bounds, where a range nearly always does.
bool is_lookup(const Condition& condition) {
  return !condition.test.may_match([](std::size_t /*column*/, const Array& /*values*/) { return false; });
}

/// Windows are read as tasks, a few ahead of the one that is asked for, and delivered in order.
class FileScan final : public Scan {
 public:
  FileScan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options)
      : allocator_(ParquetFile::context_of(file, options.allocator).allocator),
        bytes_at_start_(allocator_->live_bytes()),
        pacing_(pacing_for(options, allocator_->available_bytes())),
        plan_(file, options),
        prunes_(options.prune),
        rows_left_(options.limit.value_or(UINT64_MAX)) {
    const std::size_t threads = pacing_.threads;
    const std::size_t affordable = allocator_->available_bytes() / (8 * std::max<std::size_t>(pacing_.batch_bytes, 1));
    max_jobs_ = threads == 1 ? 1 : std::clamp<std::size_t>(affordable, 1, threads + std::min<std::size_t>(threads, 4));
    if (prunes_) prune_by_statistics(plan_, plan_.row_groups);
    keeps_rows_ = std::ranges::none_of(plan_.conditions, is_lookup);
    fetch_ahead();
  }

  const Schema& schema() const noexcept override { return plan_.schema; }

  std::optional<RecordBatch> next() override {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return at_place([this] { return Place{.file = plan_.context.file->bytes().name()}; },
                      [this] { return next_batch(); });
    } catch (...) {
      failure_ = std::current_exception();
      stop();
      throw;
    }
  }

  ScanStats stats() const override {
    ScanStats stats = finished_;
    for (const auto& group : groups_) stats += group->stats();
    for (const std::size_t group : skipped_) stats += stats_of_skipped(plan_, group);
    (stats.row_groups_read == 0 && stats.row_groups_skipped != 0 ? stats.files_skipped : stats.files_read) = 1;
    return stats;
  }

 private:
  struct Job {
    RowGroupScan* group = nullptr;
    RowWindow window{};
    bool is_task = false;
    std::optional<RecordBatch> batch{};
    bool is_too_large = false;

    void run() {
      try {
        batch = group->read(window);
      } catch (const Error& error) {
        is_too_large = error.kind() == ErrorKind::limit && window.rows.size() > 1;
        if (!is_too_large) throw;
      }
    }
  };

  std::optional<RecordBatch> next_batch() {
    while (rows_left_ != 0) {
      if (remainder_.size() == 0) {
        retire_groups();
        add_jobs();
        if (jobs_.empty()) break;
      }
      std::optional<RecordBatch> batch = remainder_.size() != 0 ? read_part_of_remainder() : finish_job();
      keeps_rows_ = batch.has_value();
      if (!batch) continue;
      if (batch->num_rows() > rows_left_) batch = batch->slice(0, rows_left_);
      rows_left_ -= batch->num_rows();
      return batch;
    }
    stop();
    return std::nullopt;
  }

  /// Cancels the tasks, and frees everything but the stats.
  void stop() {
    tasks_.reset();
    jobs_.clear();
    for (const auto& group : groups_) finished_ += group->stats();
    groups_.clear();
    upcoming_.clear();
    for (; next_choice_ < plan_.row_groups.size(); ++next_choice_)
      skipped_.push_back(plan_.row_groups[next_choice_].row_group);
  }

  std::optional<RecordBatch> finish_job() {
    Job& job = jobs_.front();
    job.is_task ? tasks_->wait_next() : job.run();
    std::optional<RecordBatch> batch = std::move(job.batch);
    if (job.is_too_large) {
      remainder_ = job.window.rows;
      part_rows_ = ceil_div(remainder_.size(), 4);
    }
    jobs_.pop_front();
    return batch;
  }

  /// A window that proved too large is read on this thread, in parts whose size follows what they turn out to take.
  std::optional<RecordBatch> read_part_of_remainder() {
    const auto rows = static_cast<std::int64_t>(std::min(part_rows_, remainder_.size()));
    Job part{.group = groups_.front().get(),
             .window = {.rows = {remainder_.first, remainder_.first + rows}, .spreads = true}};
    part.run();
    if (part.is_too_large) {
      part_rows_ = ceil_div(rows, 4);
      return std::nullopt;
    }
    remainder_.first += rows;
    if (!part.batch || part.batch->byte_size() < pacing_.batch_bytes) part_rows_ = 2 * rows;
    return std::move(part.batch);
  }

  void retire_groups() {
    while (!groups_.empty() && !groups_.front()->has_more_windows() &&
           (jobs_.empty() || jobs_.front().group != groups_.front().get())) {
      finished_ += groups_.front()->stats();
      groups_.pop_front();
    }
  }

  /// The group to cut the next window from, if any is left.
  RowGroupScan* group_with_windows() {
    const auto open = std::ranges::find_if(groups_, &RowGroupScan::has_more_windows);
    if (open != groups_.end()) return open->get();
    return open_next_group() ? groups_.back().get() : nullptr;
  }

  void add_jobs() {
    fetch_ahead();
    const std::size_t first_new = jobs_.size();
    RowGroupScan* group = nullptr;
    while (jobs_.size() < max_jobs_ && (group = group_with_windows()) != nullptr) {
      jobs_.push_back({.group = group, .window = *group->next_window()});
    }
    // When no windows are left for them, idle threads help with the columns of the last ones.
    const auto threads = static_cast<std::size_t>(pacing_.threads);
    const bool is_last =
        jobs_.size() < max_jobs_ || max_jobs_ < threads || (threads > 1 && group_with_windows() == nullptr);
    for (std::size_t i = first_new; i < jobs_.size(); ++i) {
      Job& job = jobs_[i];
      job.window.spreads = is_last && i + threads >= jobs_.size();
      job.window.piles_up = allocator_->live_bytes() > bytes_at_start_ + cache_bytes;
      job.is_task = jobs_.size() > 1;
      if (!job.is_task) continue;
      if (!tasks_) tasks_.emplace(pacing_.threads);
      tasks_->add([&job] { job.run(); });
    }
  }

  bool open_next_group() {
    for (; next_choice_ < plan_.row_groups.size(); ++next_choice_) {
      RowGroupChoice& choice = plan_.row_groups[next_choice_];
      if (!choice.rows.empty()) {
        RowGroupChunks chunks = take_chunks();
        if (prunes_) prune_by_indexes(plan_, chunks, choice);
        if (!choice.rows.empty()) {
          groups_.push_back(std::make_unique<RowGroupScan>(plan_, std::move(chunks), std::move(choice), pacing_));
          groups_.back()->prefetch(keeps_rows_);
          ++next_choice_;
          return true;
        }
      }
      skipped_.push_back(choice.row_group);
    }
    return false;
  }

  /// Those of the next choice. A remote file is asked for the indexes of many row groups at once.
  RowGroupChunks take_chunks() {
    const RandomAccessFile& file = plan_.context.file->bytes();
    if (!file.is_remote()) return {plan_, plan_.row_groups[next_choice_].row_group};
    if (upcoming_.empty()) {
      std::vector<ByteRange> ranges;
      for (const RowGroupChoice& choice : std::span(plan_.row_groups).subspan(next_choice_)) {
        if (choice.rows.empty()) continue;
        RowGroupChunks& chunks = upcoming_.emplace_back(plan_, choice.row_group);
        if (prunes_) std::ranges::copy(ranges_for_pruning(plan_, chunks, choice), std::back_inserter(ranges));
        const bool may_skip =
            !choice.conditions.empty() || std::ssize(choice.rows[0]) != plan_.context.file->rows_in(choice.row_group);
        for (std::size_t leaf = 0; may_skip && leaf < plan_.leaves.size(); ++leaf) {
          ranges.push_back(chunks[leaf].info().offset_index);
        }
        if (upcoming_.size() == remote_groups_ahead) break;
      }
      file.prefetch(ranges);
    }
    RowGroupChunks chunks = std::move(upcoming_.front());
    upcoming_.pop_front();
    return chunks;
  }

  /// Keeps requests to a remote file under way for the coming row groups. While the filter keeps no rows, that is only
  /// for its own columns.
  void fetch_ahead() {
    if (!plan_.context.file->bytes().is_remote()) return;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < remote_groups_ahead && bytes < remote_bytes_ahead; ++i) {
      if (i == groups_.size() && !open_next_group()) return;
      const std::size_t asked_for = groups_[i]->prefetch(keeps_rows_);
      bytes += i == 0 ? 0 : asked_for;
    }
  }

  const AllocatorPtr allocator_;
  const std::size_t bytes_at_start_;
  const Pacing pacing_;
  ScanPlan plan_;
  const bool prunes_;
  std::size_t max_jobs_ = 1;
  std::uint64_t rows_left_;
  bool keeps_rows_ = false;
  std::exception_ptr failure_;

  std::size_t next_choice_ = 0;
  std::deque<RowGroupChunks> upcoming_;
  std::deque<std::unique_ptr<RowGroupScan>> groups_;
  std::vector<std::size_t> skipped_;  // Their stats take parsing, which waits until someone asks.
  ScanStats finished_;

  RowSpan remainder_;  // Of a window of the first group that was too large.
  std::size_t part_rows_ = 0;
  std::deque<Job> jobs_;
  std::optional<TaskGroup> tasks_;  // Last, so that its tasks end before what they use.
};

}  // namespace

std::unique_ptr<Scan> start_scan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options) {
  return std::make_unique<FileScan>(file, options);
}

}  // namespace inlay::parquet
