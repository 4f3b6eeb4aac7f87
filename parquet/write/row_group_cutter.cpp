#include "parquet/write/row_group_cutter.h"

#include <algorithm>

namespace inlay::parquet {
namespace {

/// However well they are expected to shrink, more raw bytes than this end a row group.
constexpr std::size_t usual_max_raw_bytes = std::size_t{128} << 20;

}  // namespace

RowGroupCutter::RowGroupCutter(std::span<const ColumnPlan> plans, const MemoryBudget& budget,
                               const WriteOptions& options)
    : plans_(plans),
      budget_(budget),
      max_rows_(options.row_group_rows),
      max_bytes_(MemoryBudget::affordable_row_group_bytes(options.row_group_bytes)),
      max_raw_bytes_(std::max(max_bytes_, MemoryBudget::affordable_row_group_bytes(usual_max_raw_bytes))),
      threads_(std::min(resolve_threads(options.threads), budget.max_threads())) {}

std::size_t RowGroupCutter::bytes_buffered() const noexcept {
  if (!open_) return 0;
  return open_->stored_bytes() +
         static_cast<std::size_t>(static_cast<double>(open_->raw_bytes()) * stored_per_raw_byte_);
}

bool RowGroupCutter::is_full() const noexcept {
  return rows_left() == 0 || bytes_buffered() >= max_bytes_ || open_->raw_bytes() >= max_raw_bytes_ ||
         budget_.is_row_group_full();
}

/// How many rows to encode before the size is checked again: as many as cannot take the row group far past its size,
/// even if they do not shrink at all.
std::size_t RowGroupCutter::rows_in_step(std::span<const LeafSource> sources, ItemRange rows) const noexcept {
  const std::size_t room = std::min(std::max(max_bytes_ - bytes_buffered(), max_bytes_ / 16), budget_.step_bytes());
  std::size_t count = std::min(rows.count, rows_left());
  while (count > 1) {
    const std::size_t size = raw_size_of(sources, {rows.first, count});
    if (size <= room) break;
    const double share = static_cast<double>(room) / static_cast<double>(size);
    count = std::max<std::size_t>(1, static_cast<std::size_t>(static_cast<double>(count) * std::min(share, 0.9)));
  }
  return count;
}

std::optional<EncodedRowGroup> RowGroupCutter::end_row_group() {
  if (!open_) return {};
  EncodedRowGroup group = open_->finish();
  if (rows_left() != 0 && open_->raw_bytes() != 0) {
    const double from_raw = static_cast<double>(group.size()) - static_cast<double>(open_->stored_bytes());
    stored_per_raw_byte_ = std::clamp(from_raw / static_cast<double>(open_->raw_bytes()), 0.01, 1.0);
  }
  open_.reset();
  return group;
}

/// A column's dictionary is built on one thread, so with fewer columns than threads, several row groups are encoded at
/// once. This takes only row groups that a single step would fill, because those end where they would on one thread.
void RowGroupCutter::append_side_by_side(std::span<const LeafSource> sources, ItemRange& rows, const Sink& sink) {
  const std::size_t at_once = plans_.empty() ? 0 : ceil_div(threads_, plans_.size());
  const auto has_whole_group = [&] { return rows_in_step(sources, rows) == max_rows_; };
  if (open_ || budget_.is_limited() || at_once < 2 || !has_whole_group()) return;
  if (threads_for(raw_size_of(sources, {rows.first, max_rows_}), 1, threads_) == 1) return;
  OrderedTasks<EncodedRowGroup> tasks(threads_);
  const auto start_groups = [&] {
    for (; tasks.pending() < at_once && has_whole_group(); rows = {rows.first + max_rows_, rows.count - max_rows_}) {
      tasks.add([this, sources, own = ItemRange{rows.first, max_rows_}] {
        RowGroupBuilder builder(plans_, threads_, budget_.row_group_allocator());
        builder.append(sources, own, chunk_limits());
        return builder.finish();
      });
    }
  };
  for (start_groups(); tasks.pending() != 0;) {
    EncodedRowGroup group = tasks.next();
    start_groups();  // These run while `sink` waits for the file.
    sink(group);
  }
}

/// Takes one step's rows off the front.
void RowGroupCutter::append_step(std::span<const LeafSource> sources, ItemRange& rows, const Sink& sink) {
  const std::size_t count = rows_in_step(sources, rows);
  if (!open_) open_.emplace(plans_, threads_, budget_.row_group_allocator());
  open_->append(sources, {rows.first, count}, chunk_limits());
  rows = {rows.first + count, rows.count - count};
  if (budget_.is_limited()) open_->wait_for_pages();
  if (!is_full()) return;
  EncodedRowGroup group = *end_row_group();
  sink(group);
}

void RowGroupCutter::append(std::span<const LeafSource> sources, std::size_t rows, const Sink& sink) {
  for (ItemRange rest{0, rows}; rest.count != 0;) {
    append_side_by_side(sources, rest, sink);
    if (rest.count != 0) append_step(sources, rest, sink);
  }
}

}  // namespace inlay::parquet
