#pragma once

#include <inlay/record_batch.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "columnar/byte_values.h"
#include "formats/avro/decimals.h"

namespace inlay::avro {

/// Encodes rows as `print_schema` describes their fields. For one thread at a time, and of no use once it has thrown.
class RecordEncoder {
 public:
  RecordEncoder(const Schema& schema, const AllocatorPtr& allocator);

  /// Takes a valid batch of the schema, which must last until the next.
  void bind(const RecordBatch& batch);
  /// Adds one of its rows to `encoded`. Throws ErrorKind::invalid_input for a value that would not come back as it is.
  void encode(std::size_t row);

  Bytes encoded() const noexcept { return {buffer_.data(), size_}; }
  void clear() noexcept { size_ = 0; }

 private:
  enum class Action : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    other_integer,  ///< Of another width or unit, or one that must be in a range.
    float16,
    float32,
    float64,
    bytes,
    fixed,
    uuid,
    decimal128,
    other_decimal,
    list,
    other_list,
    record,
  };

  struct Step {
    static constexpr std::size_t null = SIZE_MAX;
    /// Where a row's value is in `array`, or `null`.
    std::size_t position_of(std::size_t row) const noexcept;

    Action action = Action::null;
    bool is_union = false;
    bool is_dictionary = false;
    bool has_nulls = false;
    bool is_dense = false;  ///< Neither of those two.

    // These are bound to a batch. For a dictionary, they are about its entries.
    BitSpan validity{};
    const std::uint8_t* values = nullptr;  ///< Or offsets, from those of the first row on.
    ByteValues strings{};
    Array array{};
    Array indices{};

    std::vector<Step> children{};
    UInt256 greatest{};  ///< Of a decimal.
    std::string path{};
  };

  static Step compile(const Field& field, const std::string& path);
  static Action action_for(const Field& field);
  static void bind(Step& step, const Array& array);

  // These return the end of what they wrote at `out`.
  std::uint8_t* run(std::span<const Step> steps, ItemRange rows, std::uint8_t* out);
  std::uint8_t* put_value(const Step& step, std::size_t row, std::uint8_t* out);
  std::uint8_t* put_bytes(std::string_view bytes, std::uint8_t* out);
  std::uint8_t* put_items(const Step& step, ItemRange items, std::uint8_t* out);
  std::uint8_t* with_room(std::uint8_t* out, std::size_t size);
  std::uint8_t* grow(const std::uint8_t* out, std::size_t size);

  std::vector<Step> steps_;
  ByteVector buffer_;
  std::size_t size_ = 0;
  const std::uint8_t* buffer_end_ = nullptr;
};

}  // namespace inlay::avro
