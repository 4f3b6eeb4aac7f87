#include "compute/run_merger.h"

#include <algorithm>
#include <bit>

#include "columnar/batch_columns.h"
#include "compute/cast.h"
#include "compute/sort_indices.h"
#include "io/failures.h"

namespace inlay::compute {
namespace {

/// What an array's dictionaries take beyond one entry for each of so many rows. Other slices use those entries.
std::size_t shared_entry_bytes(const Array& array, std::size_t rows) noexcept {
  if (array.type().id() == TypeId::dictionary) {
    const std::size_t entries = array.dictionary().length();
    const std::size_t bytes = array.dictionary().byte_size();
    return entries <= rows ? 0 : bytes - bytes / entries * rows;
  }
  std::size_t bytes = 0;
  for (const Array& child : array.parts().children) bytes += shared_entry_bytes(child, rows);
  return bytes;
}

KeyValues joined_keys(const RowOrder& order, std::span<const RecordBatch> batches, const AllocatorPtr& allocator) {
  std::vector<std::vector<Array>> parts(order.keys().size());
  for (const RecordBatch& batch : batches) {
    const KeyValues values = order.values_of(batch, allocator);
    for (std::size_t key = 0; key < parts.size(); ++key) parts[key].push_back(values[key]);
  }
  KeyValues joined;
  for (std::vector<Array>& arrays : parts) {
    // Only the dictionaries that have a null entry were decoded.
    const auto plain = std::ranges::find_if(arrays, [](const Array& a) { return a.type().id() != TypeId::dictionary; });
    if (plain != arrays.end()) {
      for (Array& array : arrays) array = cast(array, plain->type(), allocator);
    }
    joined.push_back(concatenate(arrays, allocator));
  }
  return joined;
}

}  // namespace

std::size_t SortPlan::weight_of(const RecordBatch& rows) const noexcept {
  std::size_t bytes = rows.byte_size();
  for (const Array& column : rows.columns()) bytes -= shared_entry_bytes(column, rows.num_rows());
  return bytes + rows.num_rows() * sorting_bytes_per_row(order) / 2;
}

std::vector<RecordBatch> SortPlan::sort_chunk(std::vector<RecordBatch> batches) const {
  check_interrupt("the sort");
  KeyValues keys = joined_keys(order, batches, allocator);
  if (!order.find_unsorted_row(keys)) return batches;
  const PooledVector<std::uint32_t> rows = sort_indices(order.keys(), keys, allocator);
  keys.clear();

  std::vector<Array> columns(batches[0].num_columns());
  const int column_threads = threads_for(rows.size() * columns.size(), columns.size(), max_tasks > 1 ? threads : 1);
  parallel_for(columns.size(), column_threads, [&](std::size_t i) {
    // Joining a column's parts brings it into the cache, front to back.
    columns[i] = take(concatenate(chunks_of(batches, i), allocator), rows, allocator);
  });
  return {RecordBatch(batches[0].schema(), std::move(columns))};
}

RunMerger::RunMerger(std::vector<SortedRun> runs, const SortPlan& plan) : plan_(plan), chunks_(plan.threads) {
  for (SortedRun& run : runs) {
    has_spilled_blocks_ |= run.front().spilled != nullptr;
    cursors_.push_back({std::move(run)});
  }
}

std::optional<RecordBatch> RunMerger::next() {
  while (ready_.empty()) {
    while (!cursors_.empty() && chunks_.pending() < plan_.max_tasks) {
      const bool is_sorted = cursors_.size() == 1;
      chunks_.add([this, is_sorted, chunk = cut_chunk()]() mutable {
        return is_sorted || chunk.empty() ? std::move(chunk) : plan_.sort_chunk(std::move(chunk));
      });
    }
    if (chunks_.pending() == 0) return std::nullopt;
    std::ranges::move(chunks_.next(), std::back_inserter(ready_));
  }
  RecordBatch rows = std::move(ready_.front());
  ready_.pop_front();
  return rows;
}

/// Each run offers its share of a chunk. The share that ends first bounds them all, so no row that is not loaded can
/// belong before the bound.
std::vector<RecordBatch> RunMerger::cut_chunk() {
  std::vector<std::optional<Bound>> offers(cursors_.size());
  parallel_for(offers.size(), has_spilled_blocks_ ? plan_.threads : 1,
               [&](std::size_t run) { offers[run] = load_share(run, plan_.chunk_bytes / cursors_.size()); });
  std::optional<Bound> bound;
  for (const std::optional<Bound>& offer : offers) {
    if (!offer) continue;
    if (!bound || plan_.order.compare(offer->block->keys, offer->row, bound->block->keys, bound->row) < 0)
      bound = offer;
  }

  std::vector<RecordBatch> chunk;
  for (std::size_t run = 0; run < cursors_.size(); ++run) {
    for (LoadedBlock& block : cursors_[run].loaded) {
      const std::size_t end = end_of_rows_within(bound, run, block);
      if (end != block.first) chunk.push_back(block.rows.slice(block.first, end - block.first));
      block.first = end;
      if (end != block.rows.num_rows() || (bound && bound->block == &block)) break;
    }
  }
  for (Cursor& cursor : cursors_) {
    std::erase_if(cursor.loaded, [](const LoadedBlock& block) { return block.first == block.rows.num_rows(); });
  }
  std::erase_if(cursors_, std::mem_fn(&Cursor::is_at_end));
  return chunk;
}

/// Returns the last row of the run's next `share` bytes, or nothing if the run ends before that.
std::optional<RunMerger::Bound> RunMerger::load_share(std::size_t run, std::size_t share) {
  std::deque<LoadedBlock>& loaded = cursors_[run].loaded;
  for (std::size_t i = 0;; ++i) {
    if (i == loaded.size()) {
      const std::optional<RecordBatch> next = cursors_[run].next_block();
      if (!next) return std::nullopt;
      const std::size_t row_weight = plan_.weight_of(*next) / next->num_rows();
      loaded.push_back({*next, plan_.order.values_of(*next, plan_.allocator), row_weight});
    }
    const LoadedBlock& block = loaded[i];
    const std::size_t rows = block.rows.num_rows() - block.first;
    if (share / block.row_weight < rows) return Bound{run, &block, block.first + share / block.row_weight};
    share -= rows * block.row_weight;
  }
}

std::optional<RecordBatch> RunMerger::Cursor::next_block() {
  while (true) {
    if (std::optional<RecordBatch> block = opened ? opened->next() : std::nullopt) return block;
    opened = nullptr;
    if (unopened.empty()) return std::nullopt;
    SortedRows next = std::move(unopened.front());
    unopened.pop_front();
    if (!next.spilled) return std::move(next.rows);
    opened = next.spilled();
  }
}

std::size_t RunMerger::end_of_rows_within(const std::optional<Bound>& bound, std::size_t run,
                                          const LoadedBlock& block) const {
  if (!bound) return block.rows.num_rows();
  if (run == bound->run) return &block == bound->block ? bound->row + 1 : block.rows.num_rows();
  const auto is_within = [&](std::size_t row) {
    const std::partial_ordering order = plan_.order.compare(block.keys, row, bound->block->keys, bound->row);
    return run < bound->run ? order <= 0 : order < 0;
  };
  std::size_t end = block.first;
  for (std::size_t step = std::bit_floor(block.rows.num_rows() - end); step != 0; step /= 2) {
    if (end + step <= block.rows.num_rows() && is_within(end + step - 1)) end += step;
  }
  return end;
}

}  // namespace inlay::compute
