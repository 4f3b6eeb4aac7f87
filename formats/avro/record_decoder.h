#pragma once

#include <inlay/array_builder.h>
#include <inlay/record_batch.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "columnar/legacy_calendar.h"
#include "formats/avro/binary.h"
#include "formats/avro/decimals.h"
#include "formats/avro/schema.h"

namespace inlay::avro {

/// Turns encoded rows into batches, one after another. For one thread at a time, and of no use once it has thrown.
///
/// It compiles the schema into a tree of steps, each of which knows its builder, so that a value costs one jump.
class RecordDecoder {
 public:
  /// `wanted` has some of the row's fields, in their order, and at any depth some of theirs. Text may be binary there.
  /// With a `calendar`, dates and instants are rebased from it. It and `row` outlive the decoder.
  RecordDecoder(const Type& row, Schema wanted, const LegacyCalendar* calendar, const Limits& limits,
                const AllocatorPtr& allocator);
  RecordDecoder(const RecordDecoder&) = delete;
  RecordDecoder& operator=(const RecordDecoder&) = delete;

  /// Adds `count` rows to the batch, or fewer once it has about `most_bytes`. Returns how many.
  std::size_t decode(BinaryReader& in, std::size_t count, std::size_t most_bytes);
  std::size_t rows() const noexcept { return rows_; }
  RecordBatch finish();

 private:
  enum class Action : std::uint8_t {
    null,
    boolean,
    integer,
    legacy_time,
    float32,
    float64,
    bytes,
    fixed,
    decimal,
    big_decimal,
    uuid_text,
    enumeration,
    array,
    record,
    choice,
    constant,
    // These have no builder, and only step over a value.
    skip_number,
    skip_bytes,
    skip_fixed,
    skip_array,
    skip_record,
    skip_choice,
  };

  struct Step {
    static constexpr std::int8_t none = -1;

    Action action = Action::null;
    /// Set if the value is in a union that has no other branch but null.
    std::int8_t value_branch = none;
    std::int8_t null_branch = none;
    ArrayBuilder* builder = nullptr;
    const Type* type = nullptr;
    std::vector<Step> children{};
    UInt256 greatest{};  ///< Of a decimal.
  };

  Step compile(const Type& type, ArrayBuilder* builder) const;
  std::vector<Step> compile_members(const Type& type, std::span<ArrayBuilder> builders) const;
  Action action_to_read(const Type& type) const noexcept;
  static Action action_to_skip(const Type& type) noexcept;

  // The reader goes in and out by value, which keeps it in registers.
  BinaryReader run(std::span<const Step> steps, std::size_t times, BinaryReader in);
  BinaryReader read_value(const Step& step, BinaryReader in);
  BinaryReader read_array(const Step& step, BinaryReader in);
  BinaryReader read_choice(const Step& step, BinaryReader in);
  void append_symbol(const Step& step, std::uint64_t index);
  void append_rebased(ArrayBuilder& builder, std::int64_t ticks) const;
  static void append_decimal(const Step& step, Bytes stored);
  void charge(std::uint64_t count, std::size_t bytes_each);

  Schema schema_;
  const LegacyCalendar* calendar_;
  std::size_t max_row_bytes_;
  std::vector<ArrayBuilder> builders_;
  std::vector<Step> steps_;
  std::size_t slot_bytes_ = 0;  // Of a row's wanted fields.

  std::size_t rows_ = 0;
  std::size_t batch_bytes_ = 0;
  std::size_t row_bytes_ = 0;  // What the arrays and enums of the current row have made of few bytes.
};

}  // namespace inlay::avro
