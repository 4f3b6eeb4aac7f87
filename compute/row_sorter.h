#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compute/run_merger.h"

namespace inlay::compute {

/// A stable sort of any number of rows. For one thread at a time, and of no use after an error.
///
/// Rows are sorted in chunks that fit the processor's cache, and the chunks are then merged. A chunk that is in order
/// is not moved, and one that follows the chunk before extends its run, so sorted inputs are only merged.
class RowSorter final : public RecordBatchReader {
 public:
  struct Options {
    std::size_t memory_budget = SIZE_MAX;
    /// Stores blocks of rows that do not fit the budget. It is called concurrently, and so are its results.
    std::function<SpilledRows(std::span<const RecordBatch>)> spill{};
    int threads = 0;
    AllocatorPtr allocator{};
  };

  /// Throws ErrorKind::invalid_input if the keys do not fit the schema.
  RowSorter(const Schema& schema, const std::vector<SortKey>& keys, Options options);

  /// That of the sorted rows. It has no views, and its dictionaries have indices that can count any of their unions.
  const Schema& schema() const noexcept override { return schema_; }

  /// The arrays must be valid, and of types that cast to the schema's.
  void add(const RecordBatch& rows);
  /// After the last `add`.
  std::optional<RecordBatch> next() override;

 private:
  struct SortedChunk {
    SortedRun rows;
    KeyValues first_row;
    KeyValues last_row;
  };

  void add_slice(const RecordBatch& rows);
  void start_chunk();
  void finish_oldest_chunk();
  void start_spilling();
  SortedRows spill(std::span<const RecordBatch> batches) const;
  void reduce_runs();

  const Options options_;
  const Schema schema_;
  SortPlan plan_;
  std::vector<RecordBatch> chunk_;
  std::size_t chunk_weight_ = 0;
  std::size_t total_weight_ = 0;
  bool is_spilling_ = false;
  std::vector<SortedRun> runs_;
  KeyValues last_row_;  // Of the last run.
  std::optional<RunMerger> merger_;
  OrderedTasks<SortedChunk> chunks_;  // Last, so that its tasks end before the rest goes.
};

/// Sorted rows under the schema that they were given in.
RecordBatch with_layouts_of(const Schema& schema, const RecordBatch& rows, const AllocatorPtr& allocator);

}  // namespace inlay::compute
