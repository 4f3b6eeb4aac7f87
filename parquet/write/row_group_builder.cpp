#include "parquet/write/row_group_builder.h"

#include <algorithm>
#include <functional>

namespace inlay::parquet {
namespace {

/// Calls `work(column)` in parallel. The largest columns start first, so that none of them is left to run alone.
void for_each_column(std::size_t columns, int threads, const std::function<std::size_t(std::size_t)>& size_of,
                     const std::function<void(std::size_t)>& work) {
  if (threads == 1) return parallel_for(columns, 1, work);
  std::vector<std::pair<std::size_t, std::size_t>> by_size;
  by_size.reserve(columns);
  std::size_t total = 0;
  for (std::size_t column = 0; column < columns; ++column) total += by_size.emplace_back(size_of(column), column).first;
  if (threads_for(total, columns, threads) == 1) return parallel_for(columns, 1, work);
  std::ranges::sort(by_size);
  parallel_for(columns, threads, [&](std::size_t i) { work(by_size[columns - 1 - i].second); });
}

}  // namespace

std::uint64_t EncodedRowGroup::size() const noexcept {
  std::uint64_t total = 0;
  for (const EncodedChunk& encoded : chunks)
    total += encoded.chunk.meta_data.total_compressed_size + encoded.bloom_filter.size();
  return total;
}

RowGroupBuilder::RowGroupBuilder(std::span<const ColumnPlan> plans, int threads, const AllocatorPtr& allocator)
    : threads_(threads) {
  chunks_.reserve(plans.size());
  for (const ColumnPlan& plan : plans) chunks_.push_back(std::make_unique<ChunkWriter>(plan, threads, allocator));
}

void RowGroupBuilder::append(std::span<const LeafSource> sources, ItemRange rows, const ChunkLimits& limits) {
  for_each_column(
      chunks_.size(), threads_, [&](std::size_t column) { return sources[column].raw_size(rows); },
      [&](std::size_t column) { chunks_[column]->append(sources[column], rows, limits); });
  rows_ += rows.count;
  stored_bytes_ = 0;
  raw_bytes_ = 0;
  for (const auto& chunk : chunks_) {
    stored_bytes_ += chunk->stored_bytes();
    raw_bytes_ += chunk->raw_bytes();
  }
}

EncodedRowGroup RowGroupBuilder::finish() {
  EncodedRowGroup group{rows_, std::vector<EncodedChunk>(chunks_.size())};
  for_each_column(
      chunks_.size(), threads_, [&](std::size_t column) { return chunks_[column]->raw_bytes(); },
      [&](std::size_t column) {
        group.chunks[column] = chunks_[column]->finish();
        chunks_[column].reset();
      });
  return group;
}

std::size_t raw_size_of(std::span<const LeafSource> sources, ItemRange rows) noexcept {
  std::size_t size = 0;
  for (const LeafSource& source : sources) size += source.raw_size(rows);
  return size;
}

}  // namespace inlay::parquet
