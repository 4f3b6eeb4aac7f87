#include "dataset/partition_sorter.h"

#include <algorithm>
#include <cassert>

#include "columnar/batch_columns.h"

namespace inlay::dataset {
namespace {

/// Each holds its chunk twice. More threads than these share the chunks' columns.
constexpr int most_sorting_lanes = 4;

}  // namespace

PartitionSorter::PartitionSorter(Schema schema, const std::vector<Field>& keys, int threads, AllocatorPtr allocator)
    : schema_(std::move(schema)),
      threads_(threads),
      allocator_(std::move(allocator)),
      lanes_(std::min(resolve_threads(threads), most_sorting_lanes), Lane{Partitioner(keys)}),
      tasks_(threads) {}

void PartitionSorter::add(std::vector<RecordBatch> batches) {
  assert(!batches.empty() && !is_full());
  Lane& lane = lanes_[(finished_ + pending()) % lanes_.size()];
  tasks_.add([this, &lane, batches = std::move(batches)] { return sort(batches, lane.partitioner); });
}

PartitionSorter::Chunk PartitionSorter::sort(std::span<const RecordBatch> batches, Partitioner& partitioner) const {
  std::size_t rows = 0;
  for (const RecordBatch& batch : batches) rows += batch.num_rows();
  std::vector<Array> keys;
  for (std::size_t i = schema_.size(); i < batches[0].num_columns(); ++i) {
    keys.push_back(concatenate(chunks_of(batches, i), allocator_));
  }
  Partitioner::Grouping grouping = partitioner.group(keys, rows, allocator_);

  std::vector<Array> columns(schema_.size());
  parallel_for(columns.size(), threads_for(rows * columns.size(), columns.size(), threads_), [&](std::size_t i) {
    std::vector<Array> parts = chunks_of(batches, i);
    // Rows that are in order are copied too, since they may be a slice that would keep a whole batch alive.
    if (grouping.order.empty()) parts.push_back(parts.back().slice(0, 0));
    columns[i] = concatenate(parts, allocator_);
    if (!grouping.order.empty()) columns[i] = take(columns[i], grouping.order, allocator_);
  });
  return {RecordBatch(schema_, std::move(columns)), std::move(grouping.groups)};
}

PartitionSorter::Chunk PartitionSorter::next() {
  auto& [partitioner, partitions] = lanes_[finished_++ % lanes_.size()];
  Chunk chunk = tasks_.next();
  while (partitions.size() < partitioner.size()) {
    const std::string& folder = partitioner.folder(partitions.size());
    if (!partition_of_folder_.contains(folder)) {
      const std::size_t number = folders_.size();
      partition_of_folder_.emplace(folders_.emplace_back(folder), number);
    }
    partitions.push_back(partition_of_folder_.at(folder));
  }
  for (Partitioner::Group& group : chunk.groups) group.partition = partitions[group.partition];
  return chunk;
}

std::vector<std::string> PartitionSorter::notes() const {
  assert(pending() == 0);
  std::set<std::string> notes;
  for (const Lane& lane : lanes_) {
    for (std::string& note : lane.partitioner.notes()) notes.insert(std::move(note));
  }
  return {notes.begin(), notes.end()};
}

}  // namespace inlay::dataset
