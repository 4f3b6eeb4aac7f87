#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "base/tasks.h"
#include "compute/row_order.h"

namespace inlay::compute {

/// Opens rows that were spilled, as the blocks that they were stored in.
using SpilledRows = std::function<BatchStream()>;

/// Some rows in order, which are in memory or can be loaded.
struct SortedRows {
  RecordBatch rows{};
  SpilledRows spilled{};  ///< Set in place of `rows`.
};

/// Rows that are in order as a whole.
using SortedRun = std::deque<SortedRows>;

/// How a sort's work is cut up. Rows are sorted a chunk at a time, by one task each.
struct SortPlan {
  RowOrder order;
  std::size_t chunk_bytes = 0;  ///< As `weight_of` counts them.
  std::size_t max_tasks = 1;
  int threads = 0;
  AllocatorPtr allocator{};

  /// The bytes of the rows, and half of those that sorting them takes: a task holds its rows twice.
  std::size_t weight_of(const RecordBatch& rows) const noexcept;
  /// The rows of the batches in order: the same batches if they are in order, and else one.
  std::vector<RecordBatch> sort_chunk(std::vector<RecordBatch> batches) const;
};

/// Merges sorted runs. Equal rows come in the order of their runs.
///
/// It cuts all runs at the same key, such that the rows before the cuts make about one chunk, and sorts that chunk.
/// Unlike a heap of runs, this compares normalised keys, moves values column by column, and gives tasks that run in
/// parallel.
class RunMerger {
 public:
  /// `plan` must outlive the merger.
  RunMerger(std::vector<SortedRun> runs, const SortPlan& plan);

  std::optional<RecordBatch> next();

 private:
  struct LoadedBlock {
    RecordBatch rows;
    KeyValues keys;
    std::size_t row_weight;
    std::size_t first = 0;  ///< The rows before it have been cut off.
  };
  struct Cursor {
    SortedRun unopened;
    BatchStream opened{};
    std::deque<LoadedBlock> loaded{};

    std::optional<RecordBatch> next_block();
    bool is_at_end() const noexcept { return loaded.empty() && !opened && unopened.empty(); }
  };
  /// The last row of a chunk.
  struct Bound {
    std::size_t run;
    const LoadedBlock* block;
    std::size_t row;
  };

  std::vector<RecordBatch> cut_chunk();
  std::optional<Bound> load_share(std::size_t run, std::size_t share);
  std::size_t end_of_rows_within(const std::optional<Bound>& bound, std::size_t run, const LoadedBlock& block) const;

  const SortPlan& plan_;
  std::vector<Cursor> cursors_;  // Of the runs that may have rows left.
  bool has_spilled_blocks_ = false;
  std::deque<RecordBatch> ready_;
  OrderedTasks<std::vector<RecordBatch>> chunks_;
};

}  // namespace inlay::compute
