#include "source/row_numbers.h"

#include <inlay/table.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/fail.h"
#include "columnar/layouts.h"
#include "compute/row_mask.h"
#include "compute/sort_indices.h"
#include "metadata/schema_metadata.h"

namespace inlay::source {
namespace {

std::uint64_t end_of(const RowRange& range) noexcept {
  return range.first + std::min(range.count, UINT64_MAX - range.first);
}

/// The positions of the numbers, from that of the least to that of the greatest.
PooledVector<std::uint32_t> ascending_order(std::span<const std::uint64_t> numbers) {
  if (numbers.empty()) return {};
  PooledVector<std::uint64_t> values(checked_offset<std::uint32_t>(numbers.size()), {});
  std::ranges::copy(numbers, values.begin());
  const Array keys({.type = TypeId::uint64, .length = numbers.size(), .buffers = {values.finish()}});
  return compute::sort_indices(std::array{SortKey()}, {keys}, {});
}

class RangeScan final : public DerivedScan {
 public:
  RangeScan(std::unique_ptr<Scan> scan, std::vector<RowRange> ranges)
      : DerivedScan(std::move(scan)), ranges_(std::move(ranges)) {}

  std::optional<RecordBatch> next() override {
    while (!ranges_.empty() && rows_read_ < end_of(ranges_.back())) {
      const std::optional<RecordBatch> batch = input().next();
      if (!batch) break;
      const std::vector<RowRange> kept = ranges_within(ranges_, {rows_read_, batch->num_rows()});
      rows_read_ += batch->num_rows();
      if (kept.size() == 1) return batch->slice(kept[0].first, kept[0].count);
      if (!kept.empty()) return select(*batch, kept);
    }
    return std::nullopt;
  }

 private:
  static RecordBatch select(const RecordBatch& batch, std::span<const RowRange> ranges) {
    BitmapBuilder is_kept;
    for (const RowRange& range : ranges) {
      is_kept.append(range.first - is_kept.size(), false);
      is_kept.append(range.count, true);
    }
    return compute::select_rows(batch.slice(0, is_kept.size()), is_kept.bits());
  }

  std::vector<RowRange> ranges_;
  std::uint64_t rows_read_ = 0;
};

/// A scan that has to read all of its input before it has a batch.
class GatheringScan : public DerivedScan {
 public:
  using DerivedScan::DerivedScan;

  std::string current_file() const override { return {}; }

  std::optional<RecordBatch> next() final {
    if (!rows_) rows_ = gather().stream();
    return rows_->next();
  }

 private:
  virtual Table gather() = 0;

  BatchStream rows_;
};

class TailScan final : public GatheringScan {
 public:
  TailScan(std::unique_ptr<Scan> scan, std::uint64_t count) : GatheringScan(std::move(scan)), count_(count) {}

 private:
  Table gather() override {
    std::deque<RecordBatch> last;
    std::uint64_t rows = 0;
    while (std::optional<RecordBatch> batch = input().next()) {
      rows += last.emplace_back(std::move(*batch)).num_rows();
      for (; last.size() > 1 && rows - last.front().num_rows() >= count_; last.pop_front()) {
        rows -= last.front().num_rows();
      }
    }
    const std::uint64_t kept = std::min(rows, count_);
    return Table(schema(), {last.begin(), last.end()}).slice(rows - kept, kept);
  }

  std::uint64_t count_;
};

class ReorderingScan final : public GatheringScan {
 public:
  ReorderingScan(std::unique_ptr<Scan> scan, std::vector<std::uint64_t> numbers, AllocatorPtr allocator)
      : GatheringScan(std::move(scan)),
        schema_(metadata::for_some_rows(input().schema())),
        numbers_(std::move(numbers)),
        allocator_(std::move(allocator)) {}

  const Schema& schema() const noexcept override { return schema_; }

 private:
  Table gather() override {
    Table rows(input());
    std::vector<std::uint64_t> positions(numbers_.size());
    std::uint64_t distinct = 0;
    const PooledVector<std::uint32_t> order = ascending_order(numbers_);
    for (std::size_t i = 0; i < order.size(); ++i) {
      const std::uint64_t number = numbers_[order[i]];
      if (i == 0 || number != numbers_[order[i - 1]]) ++distinct;
      if (distinct > rows.num_rows()) {
        fail(ErrorKind::invalid_input, "option `take` names row {}, which is past the last; rows count from 0", number);
      }
      positions[order[i]] = distinct - 1;
    }
    if (distinct == numbers_.size() && std::ranges::is_sorted(numbers_)) return rows;
    return rows.take(positions, allocator_);
  }

  Schema schema_;
  std::vector<std::uint64_t> numbers_;
  AllocatorPtr allocator_;
};

}  // namespace

std::vector<RowRange> ranges_of(std::span<const std::uint64_t> numbers) {
  std::vector<RowRange> ranges;
  for (const std::uint32_t position : ascending_order(numbers)) {
    const std::uint64_t number = numbers[position];
    if (!ranges.empty() && number < end_of(ranges.back())) continue;
    if (ranges.empty() || end_of(ranges.back()) != number) ranges.push_back({number, 0});
    ++ranges.back().count;
  }
  return ranges;
}

std::vector<RowRange> ranges_within(std::span<const RowRange> ranges, RowRange window) {
  std::vector<RowRange> parts;
  auto range = std::ranges::upper_bound(ranges, window.first, {}, end_of);
  for (; range != ranges.end() && range->first < end_of(window); ++range) {
    const std::uint64_t first = std::max(range->first, window.first);
    const std::uint64_t end = std::min(end_of(*range), end_of(window));
    if (first != end) parts.push_back({first - window.first, end - first});
  }
  return parts;
}

std::unique_ptr<Scan> keep_ranges(std::unique_ptr<Scan> scan, std::vector<RowRange> ranges) {
  return std::make_unique<RangeScan>(std::move(scan), std::move(ranges));
}

std::unique_ptr<Scan> keep_tail(std::unique_ptr<Scan> scan, std::uint64_t count) {
  return std::make_unique<TailScan>(std::move(scan), count);
}

std::unique_ptr<Scan> in_order_of(std::unique_ptr<Scan> scan, std::vector<std::uint64_t> numbers,
                                  AllocatorPtr allocator) {
  return std::make_unique<ReorderingScan>(std::move(scan), std::move(numbers), std::move(allocator));
}

}  // namespace inlay::source
