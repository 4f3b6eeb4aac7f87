#include "compute/row_sorter.h"

#include <inlay/table.h>

#include <algorithm>
#include <cassert>

#include "base/fail.h"
#include "columnar/leaves.h"
#include "compute/cast.h"

namespace inlay::compute {
namespace {

constexpr std::size_t usual_chunk_bytes = std::size_t{16} << 20;
/// Threads are given up before chunks get smaller than this.
constexpr std::size_t small_chunk_bytes = std::size_t{4} << 20;
/// Offsets of 32 bits must hold a chunk's strings, and rows of uneven sizes may make it larger than planned.
constexpr std::size_t largest_chunk_bytes = std::size_t{256} << 20;
/// The most runs that are merged at once. Each has a block in memory, so together they take two chunks.
constexpr std::size_t max_fan_in = 128;
constexpr std::size_t blocks_per_chunk = max_fan_in / 2;

/// A slice of views keeps all their bytes alive, and narrow indices cannot count the entries of several dictionaries.
Schema sorted_schema(const Schema& schema) {
  const auto sorted_type = [](const DataType& type) -> DataType {
    if (type.layout() == Layout::views) return type.is_string() ? TypeId::string : TypeId::binary;
    if (type.id() != TypeId::dictionary) return type;
    return DataType::dictionary(TypeId::int32, type.value_type(), type.is_ordered());
  };
  return Schema(with_leaf_types(schema.fields(), sorted_type), schema.metadata());
}

/// The budget holds two chunks for each task, two for the blocks being merged, and two that are being cut and used.
SortPlan plan_sort(RowOrder order, const RowSorter::Options& options) {
  const std::size_t affordable_tasks = std::max<std::size_t>(options.memory_budget / small_chunk_bytes / 2, 3) - 2;
  const std::size_t tasks = std::min<std::size_t>(resolve_threads(options.threads), affordable_tasks);
  const std::size_t chunk_bytes = std::min(options.memory_budget / (2 * tasks + 4), usual_chunk_bytes);
  return {std::move(order), std::max<std::size_t>(chunk_bytes, 1), tasks, options.threads, options.allocator};
}

/// Calls `visit` with consecutive slices that each weigh about `most` at most, or are one row.
template <class Visit>
void for_each_slice(const SortPlan& plan, const RecordBatch& rows, std::size_t most, const Visit& visit) {
  const std::size_t count = rows.num_rows();
  const std::size_t pieces = count > 1 ? std::min(plan.weight_of(rows) / (most + 1) + 1, count) : 1;
  if (pieces == 1) return visit(rows);
  const std::size_t step = (count + pieces - 1) / pieces;
  for (std::size_t first = 0; first < count; first += step) {
    const RecordBatch slice = rows.slice(first, std::min(step, count - first));
    plan.weight_of(slice) > 2 * most ? for_each_slice(plan, slice, most, visit) : visit(slice);
  }
}

}  // namespace

RowSorter::RowSorter(const Schema& schema, const std::vector<SortKey>& keys, Options options)
    : options_(std::move(options)),
      schema_(sorted_schema(schema)),
      plan_(plan_sort(RowOrder(keys, schema_), options_)),
      chunks_(options_.threads) {
  if (keys.empty()) fail(ErrorKind::invalid_input, "a sort needs a key");
}

void RowSorter::add(const RecordBatch& rows) {
  assert(!merger_);
  if (rows.num_rows() == 0) return;
  for_each_slice(plan_, rows, plan_.chunk_bytes / 4, [this](const RecordBatch& slice) { add_slice(slice); });
}

void RowSorter::add_slice(const RecordBatch& rows) {
  const RecordBatch held = with_layouts_of(schema_, rows, options_.allocator);
  const std::size_t weight = plan_.weight_of(held) + held.num_columns() * sizeof(ArrayParts);
  // Larger chunks for more rows keep the runs few, so that the merge still takes many rows from each.
  const std::size_t affordable = std::min(options_.memory_budget / (2 * plan_.max_tasks + 4), largest_chunk_bytes);
  const std::size_t most = std::max(plan_.chunk_bytes, std::min(total_weight_ / max_fan_in, affordable));
  if (chunk_weight_ + weight > most) start_chunk();
  chunk_.push_back(held);
  chunk_weight_ += weight;
  total_weight_ += weight;
}

void RowSorter::start_chunk() {
  if (chunk_.empty()) return;
  const std::size_t working_bytes = (plan_.max_tasks + 2) * std::max(plan_.chunk_bytes, chunk_weight_);
  if (!is_spilling_ && options_.spill && total_weight_ + working_bytes > options_.memory_budget) start_spilling();
  while (chunks_.pending() >= plan_.max_tasks) finish_oldest_chunk();

  chunk_weight_ = 0;
  chunks_.add([this, spills = is_spilling_, batches = std::exchange(chunk_, {})]() mutable {
    const std::vector<RecordBatch> sorted = plan_.sort_chunk(std::move(batches));
    const auto keys_at = [&](const RecordBatch& rows, std::size_t row) {
      return copy_of_row(plan_.order.values_of(rows.slice(row, 1), options_.allocator), 0);
    };
    SortedChunk chunk{{}, keys_at(sorted.front(), 0), keys_at(sorted.back(), sorted.back().num_rows() - 1)};
    if (spills) {
      chunk.rows.push_back(spill(sorted));
    } else {
      for (const RecordBatch& rows : sorted) chunk.rows.push_back({rows});
    }
    return chunk;
  });
}

void RowSorter::finish_oldest_chunk() {
  SortedChunk chunk = chunks_.next();
  if (runs_.empty() || plan_.order.compare(chunk.first_row, 0, last_row_, 0) < 0) runs_.emplace_back();
  std::ranges::move(chunk.rows, std::back_inserter(runs_.back()));
  last_row_ = std::move(chunk.last_row);
}

void RowSorter::start_spilling() {
  is_spilling_ = true;
  while (chunks_.pending() != 0) finish_oldest_chunk();
  parallel_for(runs_.size(), options_.threads, plan_.max_tasks, [&](std::size_t i) {
    for (SortedRows& held : runs_[i]) held = spill({&held.rows, 1});
  });
}

SortedRows RowSorter::spill(std::span<const RecordBatch> batches) const {
  std::vector<RecordBatch> blocks;
  for (const RecordBatch& rows : batches) {
    for_each_slice(plan_, rows, plan_.chunk_bytes / blocks_per_chunk,
                   [&](const RecordBatch& slice) { blocks.push_back(slice); });
  }
  return {.spilled = options_.spill(blocks)};
}

/// Merges neighbouring runs, no more of them than it must, until the rest can be merged at once.
void RowSorter::reduce_runs() {
  for (std::size_t first = 0; runs_.size() > max_fan_in; ++first) {
    const std::size_t count = std::min(max_fan_in, runs_.size() - max_fan_in + 1);
    if (first + count > runs_.size()) first = 0;
    const auto begin = runs_.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = begin + static_cast<std::ptrdiff_t>(count);
    RunMerger merger({std::make_move_iterator(begin), std::make_move_iterator(end)}, plan_);
    SortedRun merged;
    while (const std::optional<RecordBatch> rows = merger.next()) merged.push_back(spill({&*rows, 1}));
    *begin = std::move(merged);
    runs_.erase(begin + 1, end);
  }
}

std::optional<RecordBatch> RowSorter::next() {
  if (!merger_) {
    start_chunk();
    while (chunks_.pending() != 0) finish_oldest_chunk();
    if (is_spilling_) reduce_runs();
    merger_.emplace(std::move(runs_), plan_);
  }
  return merger_->next();
}

RecordBatch with_layouts_of(const Schema& schema, const RecordBatch& rows, const AllocatorPtr& allocator) {
  std::vector<Array> columns;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    in_column(schema[i].name, [&] { columns.push_back(cast(rows.column(i), schema[i].type, allocator)); });
  }
  return {schema, std::move(columns), rows.num_rows()};
}

}  // namespace inlay::compute
