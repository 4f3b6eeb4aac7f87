#pragma once

#include <inlay/record_batch.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "rolling/file_series.h"

namespace inlay::rolling {

using Clock = std::chrono::steady_clock;

/// One partition of a RollingWriter, or all of a writer that has none. Its rows count from its own first.
struct Partition {
  Partition(const SeriesSettings& settings, std::string name) : files(settings, std::move(name)) {}

  FileSeries files;
  // The writer's mutex guards these.
  std::uint64_t rows_accepted = 0;
  std::uint64_t rows_safe = 0;
  std::uint64_t rows_published = 0;
  Clock::time_point latest_row_at{};  ///< Or a little later.
  // The encoder's own.
  Clock::time_point file_since{};
};

/// The batches that a RollingWriter has accepted and still needs, each with the rows of one partition. A batch is
/// queued until it is encoded, and is then retained, for the journal, until its rows are safe. Its owner provides the
/// locking.
class PendingBatches {
 public:
  struct Entry {
    RecordBatch batch;
    std::shared_ptr<Partition> partition;
    std::size_t bytes = 0;
    Clock::time_point since{};  ///< When its first row came.
    /// The rows that came before those which were regrouped into this batch and its neighbours, if they were.
    std::optional<std::uint64_t> rows_before_regrouping{};
    std::uint64_t rows = batch.num_rows();
    std::uint64_t first_row = 0;      ///< Among all of the writer's.
    std::uint64_t first_own_row = 0;  ///< Among the partition's.

    std::uint64_t end_row() const noexcept { return first_row + rows; }
  };

  /// Without a journal, there is no use in retaining a batch's memory.
  explicit PendingBatches(bool retains) noexcept : retains_(retains) {}

  std::uint64_t rows_accepted() const noexcept { return rows_accepted_; }
  std::uint64_t rows_encoded() const noexcept { return rows_encoded_; }
  /// How many rows are safe, from the first, in the order that they came.
  std::uint64_t rows_safe() const noexcept { return rows_safe_as_given_; }
  std::size_t bytes_held() const noexcept { return bytes_held_; }
  std::size_t bytes_queued() const noexcept { return bytes_queued_; }
  std::size_t bytes_retained() const noexcept { return bytes_held_ - bytes_queued_; }

  // An entry stays in place until `drop_finished` or `clear` removes it.

  bool has_queued() const noexcept { return rows_encoded_ != rows_accepted_; }
  /// The first queued entry, and those that were regrouped from the same rows. There must be one.
  std::vector<Entry*> first_queued() {
    std::vector<Entry*> pieces{entry_with(rows_encoded_)};
    while (const std::optional<std::uint64_t>& start = pieces[0]->rows_before_regrouping) {
      Entry* const next = entry_with(pieces.back()->end_row());
      if (next == nullptr || next->rows_before_regrouping != start) break;
      pieces.push_back(next);
    }
    return pieces;
  }
  /// Null if there is none.
  const Entry* first_unsafe() noexcept { return entry_with(rows_safe_); }

  void push(Entry entry) {
    entry.first_row = rows_accepted_;
    entry.first_own_row = entry.partition->rows_accepted;
    const Entry& added = entries_.emplace_back(std::move(entry));
    rows_accepted_ += added.rows;
    added.partition->rows_accepted += added.rows;
    bytes_held_ += added.bytes;
    bytes_queued_ += added.bytes;
  }

  void mark_encoded(Entry& first) noexcept {
    rows_encoded_ = first.end_row();
    bytes_queued_ -= first.bytes;
    if (retains_) return;
    bytes_held_ -= std::exchange(first.bytes, 0);
    [[maybe_unused]] const RecordBatch released = std::move(first.batch);
  }

  /// Says that so many of a partition's rows are safe.
  void mark_safe(Partition& partition, std::uint64_t rows) noexcept {
    partition.rows_safe = std::max(partition.rows_safe, rows);
    while (const Entry* entry = first_unsafe()) {
      const std::uint64_t own = std::max(entry->partition->rows_safe, entry->first_own_row) - entry->first_own_row;
      rows_safe_ = entry->first_row + std::min(own, entry->rows);
      rows_safe_as_given_ = own < entry->rows ? entry->rows_before_regrouping.value_or(rows_safe_) : rows_safe_;
      if (own < entry->rows) break;
    }
  }

  void drop_finished() noexcept {
    while (!entries_.empty() && entries_.front().end_row() <= std::min(rows_encoded_, rows_safe_)) {
      bytes_held_ -= entries_.front().bytes;
      entries_.pop_front();
    }
  }

  void clear() noexcept {
    entries_.clear();
    bytes_held_ = 0;
    bytes_queued_ = 0;
  }

 private:
  Entry* entry_with(std::uint64_t row) noexcept {
    const auto found = std::ranges::upper_bound(entries_, row, {}, &Entry::end_row);
    return found != entries_.end() ? &*found : nullptr;
  }

  const bool retains_;
  std::deque<Entry> entries_;
  std::uint64_t rows_accepted_ = 0;
  std::uint64_t rows_encoded_ = 0;
  std::uint64_t rows_safe_ = 0;
  std::uint64_t rows_safe_as_given_ = 0;
  std::size_t bytes_held_ = 0;
  std::size_t bytes_queued_ = 0;
};

}  // namespace inlay::rolling
