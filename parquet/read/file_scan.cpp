#include "parquet/read/file_scan.h"

#include <algorithm>
#include <deque>
#include <exception>

#include "base/fail.h"
#include "base/tasks.h"
#include "parquet/read/pruning.h"
#include "parquet/read/window_queue.h"

namespace inlay::parquet {
namespace {

constexpr std::size_t usual_batch_bytes = 32 << 20;
constexpr std::size_t remote_bytes_ahead = 32 << 20;
constexpr std::size_t remote_groups_ahead = 64;

/// Batches shrink so that those under way take a fraction of what the allocator has left.
BatchSizing batch_sizing_for(const ReadOptions& options, std::size_t available) {
  if (options.batch_rows == 0) fail(ErrorKind::invalid_input, "batch_rows must be at least 1");
  const std::size_t batch_bytes = std::min(usual_batch_bytes, available / 32);
  return {resolve_threads(options.threads), options.batch_rows, batch_bytes, 4 * batch_bytes, batch_bytes};
}

/// `=` and `IN` often match nothing within a row group's bounds, where a range nearly always does.
bool is_lookup(const Condition& condition) { return condition.test.is_lookup(); }

/// Cuts the chosen row groups into windows, and delivers their batches in order.
class FileScan final : public Scan {
 public:
  FileScan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options, std::span<const RowRange> ranges,
           bool keeps_dictionaries)
      : allocator_(ParquetFile::context_of(file, options.allocator).allocator),
        sizing_(batch_sizing_for(options, allocator_->available_bytes())),
        plan_(file, options, ranges),
        prunes_(options.prune),
        rows_left_(options.limit.value_or(UINT64_MAX)),
        windows_(sizing_, allocator_, options.read_ahead_bytes) {
    plan_.keeps_dictionaries = keeps_dictionaries;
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
    const bool is_skipped = stats.row_groups_read == 0 && stats.row_groups_skipped != 0;
    stats.files_skipped = is_skipped ? 1 : 0;
    stats.files_read = is_skipped ? 0 : 1;
    return stats;
  }

  std::string current_file() const override { return plan_.context.file->bytes().name(); }

 private:
  std::optional<RecordBatch> next_batch() {
    while (rows_left_ != 0) {
      retire_groups();
      fetch_ahead();
      windows_.fill([this] { return group_with_windows(); });
      if (windows_.empty()) break;
      std::optional<RecordBatch> batch = windows_.next();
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
    windows_.clear();
    for (const auto& group : groups_) finished_ += group->stats();
    groups_.clear();
    upcoming_.clear();
    for (; next_group_ < plan_.row_groups.size(); ++next_group_)
      skipped_.push_back(plan_.row_groups[next_group_].row_group);
  }

  void retire_groups() {
    while (!groups_.empty() && !groups_.front()->has_more_windows() &&
           windows_.front_group() != groups_.front().get()) {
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

  bool open_next_group() {
    for (; next_group_ < plan_.row_groups.size(); ++next_group_) {
      RowGroupSelection& selected = plan_.row_groups[next_group_];
      if (!selected.rows.empty()) {
        RowGroupChunks chunks = take_chunks();
        if (prunes_) prune_by_indexes(plan_, chunks, selected);
        if (!selected.rows.empty()) {
          groups_.push_back(std::make_unique<RowGroupScan>(plan_, std::move(chunks), std::move(selected), sizing_));
          groups_.back()->prefetch(keeps_rows_);
          ++next_group_;
          return true;
        }
      }
      skipped_.push_back(selected.row_group);
    }
    return false;
  }

  /// Returns the chunks of the next row group. A remote file is asked for the indexes of many row groups at once.
  RowGroupChunks take_chunks() {
    const RandomAccessFile& file = plan_.context.file->bytes();
    if (!file.is_remote()) return {plan_, plan_.row_groups[next_group_].row_group};
    if (upcoming_.empty()) {
      std::vector<ByteRange> ranges;
      for (const RowGroupSelection& selected : std::span(plan_.row_groups).subspan(next_group_)) {
        if (selected.rows.empty()) continue;
        RowGroupChunks& chunks = upcoming_.emplace_back(plan_, selected.row_group);
        if (prunes_) std::ranges::copy(ranges_for_pruning(plan_, chunks, selected), std::back_inserter(ranges));
        const bool may_skip = !selected.conditions.empty() ||
                              std::ssize(selected.rows[0]) != plan_.context.file->rows_in(selected.row_group);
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
  const BatchSizing sizing_;
  ScanPlan plan_;
  const bool prunes_;
  std::uint64_t rows_left_;
  bool keeps_rows_ = false;
  std::exception_ptr failure_;

  std::size_t next_group_ = 0;
  std::deque<RowGroupChunks> upcoming_;
  std::deque<std::unique_ptr<RowGroupScan>> groups_;
  std::vector<std::size_t> skipped_;  // Their stats take parsing, which waits until someone asks.
  ScanStats finished_;

  WindowQueue windows_;  // Last, so that its tasks end before what they use.
};

}  // namespace

std::unique_ptr<Scan> start_scan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options,
                                 std::span<const RowRange> ranges, bool keeps_dictionaries) {
  return std::make_unique<FileScan>(file, options, ranges, keeps_dictionaries);
}

}  // namespace inlay::parquet
