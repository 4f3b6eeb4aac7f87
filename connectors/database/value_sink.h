#pragma once

#include <inlay/array_builder.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.h"

namespace inlay::database {

/// Takes one column's values as a wire format has them, and stores them as the column's type. That is the type which
/// the connector has described, or another that the user has asked for. A value that it cannot hold exactly throws
/// ErrorKind::invalid_input.
class ValueSink {
 public:
  /// Borrows the builder.
  explicit ValueSink(ArrayBuilder& builder);

  const DataType& type() const noexcept { return builder_->type(); }

  void null() { builder_->append_null(); }
  void boolean(bool value) { type().id() == TypeId::boolean ? builder_->append(value) : parse(value ? "1" : "0"); }
  template <std::integral Integer>
  void integer(Integer value) {
    type().is_number() ? builder_->append(value) : parse_integer(value);
  }
  template <std::floating_point Float>
  void real(Float value) {
    type().is_floating() ? builder_->append(value) : parse_real(value);
  }
  /// `unscaled` divided by ten to the `scale`.
  void decimal(Int128 unscaled, int scale);
  void time(std::int64_t ticks, TimeScale scale) {
    type().is_temporal() ? builder_->append_time(ticks, scale) : parse_time(ticks, scale);
  }
  /// 16 bytes, in the order that they are printed.
  void uuid(std::string_view bytes);
  /// The content of a text or binary value. A column of another type parses it.
  void bytes(std::string_view content) { takes_bytes_ ? builder_->append(content) : parse(content); }
  /// A value in its standard text: a plain number, or ISO 8601.
  void parse(std::string_view text) { builder_->append_text(text); }
  /// A value that the described type has no place for, such as `infinity` for a date. Only text can hold it, and
  /// a float if it is a number.
  void out_of_range(std::string_view text);

  /// A list's items, a map's entries or a struct's field. Fill the children, and then end the row.
  ValueSink& child(std::size_t index = 0);
  void end_row() { builder_->end_row(); }

 private:
  // For a column of another kind, which gets the value's text.
  [[gnu::cold]] void parse_integer(Int128 value);
  [[gnu::cold]] void parse_real(float value);
  [[gnu::cold]] void parse_real(double value);
  [[gnu::cold]] void parse_time(std::int64_t ticks, TimeScale scale);

  ArrayBuilder* builder_;
  bool takes_bytes_;
  std::vector<ValueSink> children_;
};

constexpr TimeScale in_days{TimeScale::Kind::date, 86'400'000'000'000};
constexpr TimeScale in_microseconds(TimeScale::Kind kind) noexcept { return {kind, 1000}; }

/// A field of the type that is stored as a UUID, or as JSON.
Field uuid_field();
Field json_field();

}  // namespace inlay::database
