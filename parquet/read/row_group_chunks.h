#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "base/bits.h"
#include "base/tasks.h"
#include "parquet/read/scan_plan.h"

namespace inlay::parquet {

/// The chunks of a scan's leaves in one row group. Each one's metadata is parsed when it is first asked for, which is
/// for one thread at a time.
class RowGroupChunks {
 public:
  RowGroupChunks(const ScanPlan& plan, std::size_t row_group)
      : plan_(&plan), row_group_(row_group), chunks_(plan.leaves.size()) {}

  ChunkSource& operator[](std::size_t leaf) {
    if (!chunks_[leaf]) chunks_[leaf] = std::make_unique<ChunkSource>(plan_->context, plan_->leaves[leaf], row_group_);
    return *chunks_[leaf];
  }

  /// Parses the metadata of every chunk, which for thousands of columns is worth several threads.
  void parse_all(int threads) {
    constexpr std::size_t chunks_per_task = 256;
    parallel_for(ceil_div(chunks_.size(), chunks_per_task), threads, [this](std::size_t task) {
      const std::size_t end = std::min(chunks_.size(), (task + 1) * chunks_per_task);
      for (std::size_t leaf = task * chunks_per_task; leaf < end; ++leaf) (*this)[leaf];
    });
  }

 private:
  const ScanPlan* plan_;
  std::size_t row_group_;
  std::vector<std::unique_ptr<ChunkSource>> chunks_;
};

}  // namespace inlay::parquet
