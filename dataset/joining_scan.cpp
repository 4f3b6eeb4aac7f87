#include "dataset/joining_scan.h"

#include <inlay/table.h>

#include <algorithm>

#include "columnar/leaves.h"
#include "dataset/memory_limit.h"
#include "source/row_numbers.h"

namespace inlay::dataset {
namespace {

constexpr std::size_t most_joined_bytes = std::size_t{4} << 20;
constexpr std::size_t small_column_bytes = std::size_t{32} << 10;

class JoiningScan final : public source::DerivedScan {
 public:
  JoiningScan(std::unique_ptr<Scan> scan, std::size_t most_rows, AllocatorPtr allocator)
      : DerivedScan(std::move(scan)),
        most_rows_(most_rows),
        enough_bytes_(std::min(most_joined_bytes, limit_of(allocator) / 32)),
        small_bytes_(std::min(enough_bytes_ / 4, schema().size() * small_column_bytes)),
        allocator_(std::move(allocator)) {}

  std::string current_file() const override { return {}; }

  std::optional<RecordBatch> next() override {
    std::vector<RecordBatch> small;
    std::size_t rows = 0;
    for (std::size_t bytes = 0; bytes < enough_bytes_ && peek(!small.empty());) {
      const std::size_t size = upcoming_->byte_size() + upcoming_->num_columns() * sizeof(ArrayParts);
      rows += upcoming_->num_rows();
      if (size >= small_bytes_ || rows > most_rows_) break;
      small.push_back(std::exchange(upcoming_, std::nullopt).value());
      bytes += size;
    }
    if (small.empty()) return std::exchange(upcoming_, std::nullopt);
    return Table(schema(), std::move(small)).combine(allocator_);
  }

 private:
  /// Whether there is an upcoming batch. A failure waits its turn behind the rows that are held.
  bool peek(bool holds_rows) {
    try {
      if (!upcoming_ && !failure_) upcoming_ = input().next();
    } catch (...) {
      failure_ = std::current_exception();
    }
    if (failure_ && !holds_rows) std::rethrow_exception(failure_);
    return upcoming_.has_value();
  }

  std::size_t most_rows_;
  std::size_t enough_bytes_;
  std::size_t small_bytes_;
  AllocatorPtr allocator_;
  std::optional<RecordBatch> upcoming_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Scan> stream_joined(const ScanPlan& plan, Delivery delivery) {
  const std::span<const PlannedFragment> fragments = plan.fragments();
  bool joins = fragments.size() > 1 && std::ranges::all_of(fragments, &DataFile::is_file, &PlannedFragment::first) &&
               (delivery == Delivery::all_at_once || plan.options().filter.empty());
  // The indices of a dictionary may be too narrow for the entries of several.
  for_each_leaf_type(plan.schema().fields(), [&](const DataType& type) { joins &= type.id() != TypeId::dictionary; });
  if (!joins) return plan.stream(false);
  return std::make_unique<JoiningScan>(plan.stream(false), plan.options().batch_rows, plan.allocator());
}

}  // namespace inlay::dataset
