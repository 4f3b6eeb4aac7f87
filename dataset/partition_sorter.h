#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/tasks.h"
#include "dataset/partitioner.h"

namespace inlay::dataset {

/// Sorts chunks of rows by their partition, several chunks at once. For one thread at a time.
///
/// Partitions are numbered from 0 in the order that they appear, on any number of threads.
class PartitionSorter {
 public:
  /// A copy of some rows, with each partition's together and in their order.
  struct Chunk {
    RecordBatch rows;
    std::vector<Partitioner::Group> groups;
  };

  /// Chunks come out with the columns of `schema`.
  PartitionSorter(Schema schema, const std::vector<Field>& keys, int threads, AllocatorPtr allocator);

  std::size_t pending() const noexcept { return tasks_.pending(); }
  bool is_full() const noexcept { return pending() == lanes_.size(); }
  /// Starts on a chunk, unless it `is_full`. The batches have the schema's columns, and then a column for each key.
  void add(std::vector<RecordBatch> batches);
  /// The oldest pending chunk.
  Chunk next();

  /// As in Partitioner, for the chunks that `next` has returned. `notes` must wait until none is pending.
  std::size_t size() const noexcept { return folders_.size(); }
  const std::string& folder(std::size_t partition) const noexcept { return folders_[partition]; }
  std::vector<std::string> notes() const;

 private:
  /// Chunks take the lanes in turns, so that no two tasks share a partitioner.
  struct Lane {
    Partitioner partitioner;
    std::vector<std::uint32_t> partitions{};  ///< For each of the partitioner's own numbers.
  };

  Chunk sort(std::span<const RecordBatch> batches, Partitioner& partitioner) const;

  const Schema schema_;
  const int threads_;
  const AllocatorPtr allocator_;
  std::vector<Lane> lanes_;
  std::size_t finished_ = 0;
  std::deque<std::string> folders_;
  std::unordered_map<std::string_view, std::uint32_t> partition_of_folder_;
  OrderedTasks<Chunk> tasks_;  // Last, so that its tasks end before the rest goes.
};

}  // namespace inlay::dataset
