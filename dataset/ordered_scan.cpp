// The one way to run a scan: its fragments one after another, read ahead in parallel.

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>

#include "base/fail.h"
#include "base/machine.h"
#include "base/read_ahead.h"
#include "base/tasks.h"
#include "columnar/leaves.h"
#include "dataset/column_choice.h"
#include "dataset/file_run.h"

namespace inlay::dataset {
namespace {

/// Files of up to this size are each read by one thread, and neighbours by the same one.
constexpr std::uint64_t run_bytes = std::uint64_t{512} << 10;
constexpr std::size_t run_files = 16;
/// A guess at how much larger a file gets as it is decoded. It only schedules work: real sizes stop the reading.
constexpr std::uint64_t usual_expansion = 4;

/// A run may be stopped and read again. Bad rows are reported once, in order, on the thread that reads the scan.
bool can_run_ahead(const DataFile& file) {
  return file.is_file() && !(file.options->text.on_bad_row && file.is_text());
}

std::size_t count_leaves(const Schema& schema) {
  std::size_t count = 0;
  for_each_leaf_type(schema.fields(), [&](const DataType& /*type*/) { ++count; });
  return count;
}

/// Each file gives a batch with every column. If files share few columns, that is the square of what they hold.
void refuse_sparse_files(std::span<const PlannedFragment> files, const Schema& output) {
  constexpr std::size_t arrays_always_allowed = 25'000'000;
  constexpr std::size_t most_arrays_per_stored = 1'000;
  const std::size_t columns = count_leaves(output);
  if (files.size() * columns <= arrays_always_allowed) return;
  std::size_t allowed = 0;
  for (const PlannedFragment& file : files) {
    allowed += most_arrays_per_stored * std::max<std::size_t>(count_leaves(file.schema), 1);
    if (allowed >= files.size() * columns) return;
  }
  fail(ErrorKind::limit,
       "the {} files have {} different columns, but each has only a few, which would make a table of almost only "
       "nulls; option `columns` chooses some",
       files.size(), columns);
}

class OrderedScan final : public Scan {
 public:
  OrderedScan(std::shared_ptr<const ScanPlan> plan, bool no_columns)
      : plan_(std::move(plan)),
        schema_(no_columns ? Schema() : plan_->schemas().output),
        no_columns_(no_columns),
        waiting_(plan_->fragments()),
        is_remote_(std::ranges::any_of(waiting_, &DataFile::has_latency, &PlannedFragment::first)),
        budget_(plan_->allocator(), plan_->options().read_ahead_bytes),
        rows_left_(plan_->options().limit.value_or(UINT64_MAX)),
        finished_{.files_skipped = plan_->files_skipped()} {}

  ~OrderedScan() override { is_cancelled_ = true; }

  const Schema& schema() const noexcept override { return schema_; }

  ScanStats stats() const override {
    ScanStats stats = finished_;
    return current_ ? stats += current_->stats() : stats;
  }

  std::string current_file() const override { return current_ ? current_->current_file() : ""; }

  std::optional<RecordBatch> next() override {
    if (failure_) std::rethrow_exception(failure_);
    try {
      while (rows_left_ != 0 && (current_ || advance())) {
        if (std::optional<RecordBatch> batch = current_->next()) {
          if (batch->num_rows() > rows_left_) batch = batch->slice(0, rows_left_);
          rows_left_ -= batch->num_rows();
          return batch;
        }
        expansion_ = std::max(expansion_, 2 * current_->refused_expansion());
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
    // A lone fragment has nothing to overlap with. It reads ahead by itself, with all threads and the whole budget.
    if (plan_->fragments().size() == 1) {
      current_ = waiting_.empty() ? nullptr : take_run(1, threads(), nullptr);
      return current_ != nullptr;
    }
    if (!tasks_) {
      tasks_.emplace(is_remote_ ? waiting_threads(threads()) : threads());
      // A run that stops in the middle of a file keeps that file open.
      max_runs_ = std::min(4 * static_cast<std::size_t>(tasks_->threads()), open_file_allowance());
    }
    // The first run starts alone under a limit, which it may well satisfy.
    const bool goes_alone = tasks_->threads() == 1 || (is_first_run_ && plan_->options().limit);
    is_first_run_ = false;
    while (!goes_alone && !waiting_.empty() && started_.size() < max_runs_) {
      if (!start_run()) break;
    }
    if (!started_.empty()) {
      started_.front()->mark_due();
      tasks_->wait_next();
      current_ = std::move(started_.front());
      started_.pop_front();
    } else if (!waiting_.empty()) {
      current_ = take_run(1, threads(), nullptr);
    }
    return current_ != nullptr;
  }

  /// False if the next run must wait for room, or for its turn on the calling thread.
  bool start_run() {
    const DataFile& first = waiting_[0].first();
    if (!can_run_ahead(first)) return false;
    std::size_t count = 1;
    std::uint64_t stored = waiting_[0].stored_bytes();
    while (!is_remote_ && count < std::min(run_files, waiting_.size() / tasks_->threads())) {
      const PlannedFragment& next = waiting_[count];
      const bool is_alike = next.first().options == first.options && can_run_ahead(next.first());
      if (!is_alike || stored + next.stored_bytes() > run_bytes) break;
      stored += next.stored_bytes();
      ++count;
    }
    // The rest of the budget is for runs that outgrow their share, and for the current file's own reading ahead. Remote
    // runs mostly wait, so more of them are worth starting.
    const std::size_t ceiling = budget_.limit() / 4 * (is_remote_ ? 3 : 2);
    const std::size_t even_share = ceiling / (4 * static_cast<std::size_t>(tasks_->threads()));
    const std::uint64_t expected = std::min<std::uint64_t>(stored, ceiling / expansion_) * expansion_;
    const std::size_t share = std::clamp<std::uint64_t>(expected, even_share, ceiling / 2);
    std::optional<ReadAheadBudget::Reservation> reservation = budget_.try_reserve(share, ceiling);
    if (share == 0 || !reservation) return false;
    auto allocator = std::make_shared<ScanAllocator>(plan_->allocator(), budget_, std::move(*reservation));
    FileRun& run = *started_.emplace_back(take_run(count, stored <= run_bytes ? 1 : threads(), std::move(allocator)));
    tasks_->add([this, share, &run] { run.read_ahead(share, is_cancelled_); });
    return true;
  }

  std::unique_ptr<FileRun> take_run(std::size_t count, int run_threads, std::shared_ptr<ScanAllocator> allocator) {
    auto run = std::make_unique<FileRun>(*plan_, waiting_.first(count), no_columns_, run_threads, std::move(allocator));
    waiting_ = waiting_.subspan(count);
    return run;
  }

  int threads() const noexcept { return plan_->options().threads; }

  std::shared_ptr<const ScanPlan> plan_;
  Schema schema_;
  bool no_columns_;
  std::span<const PlannedFragment> waiting_;
  bool is_remote_;
  const ReadAheadBudget budget_;
  bool is_first_run_ = true;
  std::uint64_t rows_left_;
  ScanStats finished_;
  std::exception_ptr failure_;

  std::size_t max_runs_ = 1;
  std::uint64_t expansion_ = usual_expansion;
  std::atomic<bool> is_cancelled_ = false;
  std::unique_ptr<FileRun> current_;
  std::deque<std::unique_ptr<FileRun>> started_;  // One for each pending task.
  std::optional<TaskGroup> tasks_;                // Last, so that its tasks end before the rest goes.
};

}  // namespace

std::unique_ptr<Scan> ScanPlan::stream(bool no_columns) const {
  if (!no_columns && !picks_by_position()) refuse_sparse_files(fragments_, schemas_.output);
  std::unique_ptr<Scan> scan =
      row_choice_.apply(std::make_unique<OrderedScan>(shared_from_this(), no_columns), allocator_);
  return no_columns || options_.rename.empty() ? std::move(scan) : under_names(std::move(scan), named_output_);
}

}  // namespace inlay::dataset
