#pragma once

#include <inlay/array_builder.h>
#include <inlay/detail/record_run.h>
#include <inlay/error.h>
#include <inlay/message_type.h>
#include <inlay/record.h>
#include <inlay/record_batch.h>
#include <inlay/record_consumer.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace inlay::parquet {
class StagedValueCheck;
}

namespace inlay::detail {

[[noreturn]] INLAY_API void refuse_row_size(std::size_t values, std::size_t fields);

/// The builders of the fields, for a row of so many values.
inline ArrayBuilder* fields_for(ArrayBuilder& rows, std::size_t values) {
  if (values != rows.children().size()) refuse_row_size(values, rows.children().size());
  return rows.children().data();
}

/// Buffers rows into batches. Each row is validated as it is added, so that one bad row never fails a whole batch.
class INLAY_API RowStage {
 public:
  RowStage(const RowStage&) = delete;
  RowStage& operator=(const RowStage&) = delete;
  virtual ~RowStage();

  /// `fill(rows)` adds one row to a struct builder. If it throws, what it added is dropped.
  template <class Fill>
  void add(Fill&& fill) {
    check_usable();
    run_.end();
    const std::size_t row = rows_.length();
    is_filling_ = true;
    try {
      fill(rows_);
      if (value_check_) check_values(row);
    } catch (...) {
      roll_back(row);
    }
    is_filling_ = false;
    if (row + 1 >= row_threshold_ || allocator_->live_bytes() > byte_threshold_) [[unlikely]] {
      check_limits(row);
    }
  }

  template <Record T>
  void add_record(const T& record) {
    const auto fill = [&](ArrayBuilder& rows) { write_value(rows, record); };
    if constexpr (FlatRecord<T>) {
      add_flat(&listing_of<T>, [&] { return run_.add_members(record, listing_of<T>); }, fill);
    } else {
      add(fill);
    }
  }

  /// One value for each field.
  template <class... Values>
  void add_row(const Values&... values) {
    const auto fill = [&](ArrayBuilder& rows) {
      [[maybe_unused]] ArrayBuilder* field = fields_for(rows, sizeof...(Values));
      (write_value(*field++, values), ...);
      StructRow::end(rows);
    };
    if constexpr ((is_flat<Values>() && ...)) {
      add_flat(&row_size<sizeof...(Values)>, [&] { return run_.add_values(values...); }, fill);
    } else {
      add(fill);
    }
  }

  /// `produce(consumer)` gives the events of one row.
  template <class Produce>
  void add_events(Produce&& produce) {
    add([&](ArrayBuilder& rows) {
      std::forward<Produce>(produce)(consumer_.begin_record(rows));
      consumer_.end_record();
    });
  }

 protected:
  RowStage(const MessageType& stored, const Schema& fields, const AllocatorPtr& allocator, const Limits& limits,
           std::string destination);

  /// Receives each finished batch. An exception from it stops the stage.
  virtual void deliver(const RecordBatch& batch) = 0;
  /// The most rows and bytes that the next batch may have.
  virtual std::size_t rows_wanted() const noexcept = 0;
  virtual std::size_t bytes_wanted() const noexcept = 0;
  /// How much of the stage's allocator is taken by batches that were delivered and are still alive. Call `plan` when
  /// this falls.
  virtual std::size_t bytes_held() const noexcept { return 0; }
  /// The number of the first row that is staged, for errors.
  virtual std::uint64_t rows_delivered() const noexcept = 0;

  std::size_t rows_staged() const noexcept { return rows_.length() + run_.size(); }
  bool is_stopped() const noexcept { return failure_ != nullptr; }
  /// Throws what stopped the stage, or ErrorKind::misuse in the middle of a row.
  void check_usable() const {
    if (is_filling_ || failure_) [[unlikely]] {
      refuse_call();
    }
  }
  /// From now on, a row is refused if `check` throws for its value in this top-level string or binary column.
  void check_each_value(std::size_t column, std::function<void(std::string_view)> check);
  /// Delivers the rows, if there are any.
  void hand_over();
  /// Recomputes the row count and the allocation at which the batch is next checked against its limits.
  void plan() noexcept;
  /// From now on, calls throw `failure`, unless an earlier one has stopped the stage.
  void stop(std::exception_ptr failure) noexcept;

 private:
  /// Its address is the form of rows of that size.
  template <std::size_t Size>
  static constexpr std::size_t row_size = Size;

  /// Adds a row by `add_to_run()` if it can, and else by `fill`, which also says what is wrong with a bad row.
  template <class AddToRun, class Fill>
  void add_flat(RecordRun::Form form, AddToRun add_to_run, const Fill& fill) {
    if (run_.has_room_for(form) && !is_filling_) [[likely]] {
      bool is_added = false;
      is_filling_ = true;
      try {
        is_added = add_to_run();
      } catch (...) {  // From the caller's StoredAs.
        roll_back(rows_staged());
      }
      is_filling_ = false;
      if (is_added) [[likely]] {
        return;
      }
    }
    add_and_begin_run(form, fill);
  }

  template <class Fill>
  [[gnu::noinline]] void add_and_begin_run(RecordRun::Form form, const Fill& fill) {
    add(fill);
    begin_run(form);
  }

  void begin_run(RecordRun::Form form) noexcept;
  void check_values(std::size_t row);
  [[noreturn]] void refuse_call() const;
  [[noreturn]] void roll_back(std::size_t row);
  void check_limits(std::size_t row);
  Place place_of(std::size_t row) const;

  RecordRun run_{rows_};
  bool is_filling_ = false;
  std::exception_ptr failure_;
  std::size_t row_threshold_ = 0;
  std::size_t byte_threshold_ = 0;  // No byte limit can be exceeded while the allocation stays within this.
  AllocatorPtr allocator_;
  Schema schema_;
  ArrayBuilder rows_;
  std::unique_ptr<parquet::StagedValueCheck> value_check_;  // Null if no column needs it.
  RecordConsumer consumer_;
  std::size_t batch_rows_;
  std::size_t max_record_bytes_;
  std::string destination_;
};

/// Blank text is no value, except in a string or binary column.
INLAY_API void append_cell(ArrayBuilder& builder, std::optional<std::string_view> text);

}  // namespace inlay::detail
