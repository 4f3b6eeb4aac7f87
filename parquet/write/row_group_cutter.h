#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "parquet/write/memory_budget.h"
#include "parquet/write/row_group_builder.h"

namespace inlay::parquet {

/// Decides where row groups end, and encodes them. Where they end never depends on the number of threads.
class RowGroupCutter {
 public:
  using Sink = std::function<void(EncodedRowGroup&)>;

  /// Borrows `plans` and `budget`.
  RowGroupCutter(std::span<const ColumnPlan> plans, const MemoryBudget& budget, const WriteOptions& options);

  /// Borrows other plans, before there are any rows.
  void set_plans(std::span<const ColumnPlan> plans) noexcept { plans_ = plans; }

  /// Gives `sink` each row group that the rows fill.
  void append(std::span<const LeafSource> sources, std::size_t rows, const Sink& sink);
  /// Returns the open row group, or nothing if it has no rows.
  std::optional<EncodedRowGroup> end_row_group();
  /// Waits for the pages that tasks are still compressing.
  void wait_for_pages() {
    if (open_) open_->wait_for_pages();
  }
  void drop_row_group() noexcept { open_.reset(); }

  int threads() const noexcept { return threads_; }
  std::size_t rows_buffered() const noexcept { return open_ ? open_->rows() : 0; }
  std::size_t rows_left() const noexcept { return max_rows_ - rows_buffered(); }
  std::size_t bytes_buffered() const noexcept;

 private:
  std::size_t rows_in_step(std::span<const LeafSource> sources, ItemRange rows) const noexcept;
  ChunkLimits chunk_limits() const noexcept {
    return {max_rows_, budget_.dictionary_memory(plans_.size()), budget_.max_page_bytes()};
  }
  bool is_full() const noexcept;
  void append_step(std::span<const LeafSource> sources, ItemRange& rows, const Sink& sink);
  void append_side_by_side(std::span<const LeafSource> sources, ItemRange& rows, const Sink& sink);

  std::span<const ColumnPlan> plans_;
  const MemoryBudget& budget_;
  std::size_t max_rows_;
  std::size_t max_bytes_;
  std::size_t max_raw_bytes_;
  int threads_;
  std::optional<RowGroupBuilder> open_;
  /// What raw bytes shrank to in the last row group that its size ended.
  double stored_per_raw_byte_ = 1;
};

}  // namespace inlay::parquet
