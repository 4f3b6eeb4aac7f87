#include <inlay/detail/row_stage.h>

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/geometry/wkb.h"
#include "columnar/time_scale.h"
#include "parquet/records/rethrow.h"
#include "parquet/records/staged_schema.h"
#include "parquet/records/staged_value_check.h"

namespace inlay::detail {
namespace {

// Batches are large enough to pay for a call on every column, and small enough to be encoded from the cache.
constexpr std::size_t first_batch_rows = 1024;
constexpr std::size_t max_batch_rows = 32768;
constexpr std::size_t min_threshold_bytes = 4096;

/// Some types are stored in another unit, which holds fewer of their values.
void limit_to_stored_range(ArrayBuilder& builder) {
  const DataType& type = builder.type();
  if (type.id() == TypeId::date64) {
    builder.limit_magnitude(INT32_MAX * (nanoseconds_per_day / nanoseconds_in(TimeUnit::milliseconds)));
  } else if (type.id() == TypeId::timestamp && type.unit() == TimeUnit::seconds) {
    builder.limit_magnitude(INT64_MAX / ticks_per_second(TimeUnit::milliseconds));
  }
  for (ArrayBuilder& child : builder.children()) limit_to_stored_range(child);
}

}  // namespace

RowStage::RowStage(const MessageType& stored, const Schema& fields, const AllocatorPtr& allocator, const Limits& limits,
                   std::string destination)
    : allocator_(Allocator::create("staged rows", Allocator::unlimited, allocator)),
      schema_(parquet::staged_schema(stored, fields)),
      rows_(Field{.type = DataType::structure({schema_.fields().begin(), schema_.fields().end()})}, allocator_),
      batch_rows_(first_batch_rows),
      max_record_bytes_(limits.max_record_bytes),
      destination_(std::move(destination)) {
  limit_to_stored_range(rows_);
  auto check = std::make_unique<parquet::StagedValueCheck>(stored, rows_);
  if (!check->empty()) value_check_ = std::move(check);
}

RowStage::~RowStage() = default;

/// A run allocates nothing and ends before the row that fills the batch, so its rows need no check of the limits.
void RowStage::begin_run(RecordRun::Form form) noexcept {
  const std::size_t rows = rows_.length();
  if (!value_check_ && rows != 0 && rows + 1 < row_threshold_ && allocator_->live_bytes() <= byte_threshold_) {
    run_.begin(form, row_threshold_ - rows - 1);
  }
}

void RowStage::check_each_value(std::size_t column, std::function<void(std::string_view)> check) {
  if (!value_check_) value_check_ = std::make_unique<parquet::StagedValueCheck>();
  value_check_->add(rows_.child(column), std::move(check));
}

void RowStage::check_values(std::size_t row) { value_check_->check(row); }

void RowStage::refuse_call() const {
  if (failure_) std::rethrow_exception(failure_);
  fail(ErrorKind::misuse, "a writer cannot be called in the middle of one of its own records");
}

Place RowStage::place_of(std::size_t row) const {
  return {.file = destination_, .row = static_cast<std::int64_t>(rows_delivered() + row)};
}

void RowStage::roll_back(std::size_t row) {
  is_filling_ = false;
  run_.end();
  consumer_.scopes_.clear();
  rows_.truncate(row);
  rethrow_within(place_of(row));
}

void RowStage::check_limits(std::size_t row) {
  check_usable();
  const std::size_t staged_bytes = allocator_->live_bytes() - bytes_held();
  if (staged_bytes > max_record_bytes_ && rows_.byte_size(row) > max_record_bytes_) {
    rows_.truncate(row);
    const Place place = place_of(row);
    hand_over();  // Gives the record's memory back.
    throw Error(ErrorKind::limit,
                fmt::format("the record has more than {} bytes (option `max_record_bytes`)", max_record_bytes_), place);
  }
  const bool is_too_large = staged_bytes > bytes_wanted();
  if (!is_too_large && rows_.length() < std::min(batch_rows_, rows_wanted())) return plan();

  // Half of what is allowed leaves room for rows that are a little larger.
  const std::size_t row_bytes = rows_.byte_size() / rows_.length();
  const std::size_t fitting_rows = std::clamp<std::size_t>(bytes_wanted() / 2 / row_bytes, 1, max_batch_rows);
  const bool is_typical = !is_too_large && rows_.length() <= fitting_rows + fitting_rows / 4;
  batch_rows_ = fitting_rows;
  hand_over();
  try {
    if (is_typical) rows_.reserve_as_before();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the row is accepted, and the next asks only for its needs.
  }
  plan();
}

void RowStage::hand_over() {
  check_usable();
  run_.end();
  try {
    const std::size_t count = rows_.length();
    const RecordBatch batch(schema_, rows_.finish().parts().children);
    if (count != 0) deliver(batch);
  } catch (...) {
    stop(std::current_exception());
    throw;
  }
  plan();
}

void RowStage::plan() noexcept {
  run_.end();
  row_threshold_ = std::min(batch_rows_, rows_wanted());
  // Other writers may fill a shared budget, so the limits are checked again whenever the stage grows by a quarter.
  const std::size_t staged = allocator_->live_bytes() - bytes_held();
  byte_threshold_ =
      bytes_held() + std::min({bytes_wanted(), max_record_bytes_, staged + staged / 4 + min_threshold_bytes});
}

void RowStage::stop(std::exception_ptr failure) noexcept {
  run_.end();
  if (!failure_) failure_ = std::move(failure);
  row_threshold_ = 0;
}

void refuse_row_size(std::size_t values, std::size_t fields) {
  fail(ErrorKind::invalid_input, "the row has {} values, and the schema has {} fields", values, fields);
}

void append_cell(ArrayBuilder& builder, std::optional<std::string_view> text) {
  const DataType& type = builder.type();
  const bool may_be_blank = type.is_bytes() && (type.id() != TypeId::fixed_binary || (text && !text->empty()));
  if (text && (!trim(*text).empty() || (may_be_blank && !geometry::holds_wkb(builder.field())))) {
    builder.append_text(*text);
  } else {
    builder.append_missing();
  }
}

}  // namespace inlay::detail
