#pragma once

#include <inlay/array.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay {

namespace detail {
class RecordRun;
class SpareSlot;
class StructRow;
}  // namespace detail

__extension__ using Int128 = __int128;

/// What a count of ticks stands for.
struct TimeScale {
  enum class Kind { none, date, time_of_day, instant, local_time, duration };

  Kind kind = Kind::none;
  std::int64_t tick_nanoseconds = 1;

  bool operator==(const TimeScale&) const = default;
};

/// Builds an array of any type but a dictionary, a value at a time.
///
/// A value that the type cannot hold exactly throws ErrorKind::invalid_input and adds nothing.
class INLAY_API ArrayBuilder {
 public:
  explicit ArrayBuilder(DataType type, const AllocatorPtr& allocator = {});
  /// Also refuses a null wherever a field is not nullable, and names the column in errors.
  explicit ArrayBuilder(const Field& field, const AllocatorPtr& allocator = {});

  const Field& field() const noexcept { return field_; }
  const DataType& type() const noexcept { return field_.type; }
  /// The dotted path that errors name.
  const std::string& path() const noexcept { return path_; }
  std::size_t length() const noexcept { return length_; }
  /// About how many bytes the rows from `first` on hold, children included.
  std::size_t byte_size(std::size_t first = 0) const noexcept;

  // As in Array, for the rows so far. A boolean is one byte.
  std::size_t null_count() const noexcept { return null_count_; }
  bool is_null(std::size_t row) const noexcept;
  std::string_view bytes_at(std::size_t row) const noexcept;
  ItemRange items_at(std::size_t row) const noexcept;

  void append_null();
  /// What a field that was given no value has: null, or no items if it is a Parquet `repeated` field.
  void append_missing();

  /// Integers also fill floats and decimals, and dates, times, timestamps and durations as ticks of their unit.
  template <class T>
    requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
  void append(T value) {
    if constexpr (std::same_as<T, bool>) {
      type().id() == TypeId::boolean ? append_stored(value) : refuse_boolean(value);
    } else if constexpr (std::floating_point<T>) {
      const TypeId own = sizeof(T) == 4 ? TypeId::float32 : TypeId::float64;
      type().id() == own ? append_stored(value) : convert_double(value);
    } else if (holds_integer(value)) [[likely]] {
      append_low_bytes(static_cast<std::uint64_t>(+value));
    } else {
      convert_integer(+value);
    }
  }
  /// The content of a string or binary value.
  void append(std::string_view bytes) {
    const std::size_t end = bytes_.size() + bytes.size();
    if (!copy_short_ascii(bytes, bytes_.size()) && !copy_valid_bytes(bytes, bytes_.size())) [[unlikely]] {
      append_any_bytes(bytes);
      return;
    }
    append_stored(static_cast<std::int32_t>(end));
    bytes_.resize(end);
  }
  /// A date, time, timestamp or duration, in the type's own unit or another.
  void append_time(std::int64_t ticks, TimeScale scale) {
    std::int64_t own_ticks = ticks;
    scale_time(own_ticks, scale) ? append(own_ticks) : convert_time(ticks, scale);
  }
  /// `unscaled` divided by ten to the `scale`.
  void append_decimal(Int128 unscaled, int scale) {
    holds_decimal(unscaled, scale) ? append_low_bytes(unscaled * factor_) : convert_decimal(unscaled, scale);
  }
  /// The value that standard text spells: a plain number, ISO 8601, or the string itself.
  void append_text(std::string_view text);

  /// A value in its stored form, with no check: `T` has the type's byte width, or is `bool` for a boolean.
  template <class T>
  void append_stored(const T& value) {
    std::memcpy(values_.extend(sizeof(T)), &value, sizeof(T));
    ++length_;
  }
  /// The stored bytes of a value of any flat type, with no check of their size or of UTF-8.
  void append_stored_bytes(std::string_view bytes);
  /// From now on, refuses integers and ticks that are further from zero.
  void limit_magnitude(std::int64_t most) noexcept;

  /// A struct's field, a list's items or a map's entries. Fill the children, then end the row.
  ArrayBuilder& child(std::size_t index = 0) noexcept { return children_[index]; }
  const ArrayBuilder& child(std::size_t index = 0) const noexcept { return children_[index]; }
  std::span<ArrayBuilder> children() noexcept { return children_; }
  /// The position of a struct's field. Throws ErrorKind::invalid_input, suggesting the nearest name.
  std::size_t index_of(std::string_view name);
  /// Makes a row of what the children gained. Throws if that does not fit a struct or a fixed list.
  void end_row() {
    if (type().layout() != Layout::list || length_ == 0 || child().length_ > INT32_MAX) {
      end_any_row();
    } else {
      append_stored(static_cast<std::int32_t>(child().length_));
    }
  }

  /// Throws ErrorKind::invalid_input, saying that `what`, such as "a list", does not fit here.
  [[noreturn]] void refuse(std::string_view what) const;
  /// Drops the rows from `length` on, and whatever the children hold for an unfinished row.
  void truncate(std::size_t length) noexcept;
  /// Hands over the rows, leaving the builder empty and ready for more.
  Array finish();
  /// Makes room for as much again as the last `finish` handed over.
  void reserve_as_before();

 private:
  friend class detail::RecordRun;
  friend class detail::SpareSlot;
  friend class detail::StructRow;

  ArrayBuilder(Field field, std::optional<std::string> path, const AllocatorPtr& allocator);

  // What the type stores with no more than a comparison and a multiplication. Other values may still be converted.
  template <class T>
  bool holds_integer(T value) const noexcept {
    if (std::is_unsigned_v<T> && sizeof(T) == 8 && type().id() == TypeId::uint64) return true;
    const auto wide = static_cast<std::int64_t>(+value);
    return wide >= lowest_ && wide <= highest_ && (std::is_signed_v<T> || wide >= 0);
  }
  bool holds_decimal(Int128 unscaled, int scale) const noexcept {
    return scale == given_decimal_scale_ && unscaled < decimal_bound_ && unscaled > -decimal_bound_;
  }
  /// Turns `ticks` into the type's own, or returns false.
  bool scale_time(std::int64_t& ticks, TimeScale scale) const noexcept {
    return scale == given_time_scale_ && !__builtin_mul_overflow(ticks, factor_, &ticks);
  }
  /// Copies to `start` in `bytes_`. False if the bytes are many, lack room there, or are not ASCII.
  bool copy_short_ascii(std::string_view from, std::size_t start) noexcept {
    const std::size_t size = from.size();
    if (start + size >= short_bytes_end_) return false;
    std::uint8_t* const to = bytes_.data() + start;
    // Four words that may overlap cover a range of sizes, so that mixed ones cause no wrong guess of a branch.
    const auto copy_four = [&]<class Word>(Word seen) {
      const std::size_t last = size - sizeof(Word);
      const std::size_t inner = size / (2 * sizeof(Word)) * sizeof(Word);
      const auto copy = [&](std::size_t at) {
        Word word;
        std::memcpy(&word, from.data() + at, sizeof(Word));
        std::memcpy(to + at, &word, sizeof(Word));
        seen |= word;
      };
      copy(0), copy(inner), copy(last - inner), copy(last);
      return seen;
    };
    if (size >= 4 && size <= 16) return (copy_four(std::uint32_t{}) & 0x80808080) == 0;
    if (size < 4) return size == 0 || copy_four(std::uint8_t{}) < 0x80;
    if (size > 64) return false;
    using TwoWords [[gnu::vector_size(16)]] = std::uint64_t;
    const TwoWords seen = copy_four(TwoWords{});
    return ((seen[0] | seen[1]) & 0x8080808080808080) == 0;
  }

  /// Keeps as many bytes as the type has. The others run into the padding.
  template <class Word>
  void append_low_bytes(Word word) {
    std::memcpy(values_.extend(type().byte_width()), &word, sizeof(word));
    ++length_;
  }

  [[noreturn]] void fail_with(std::string message) const;
  [[noreturn]] void refuse_boolean(bool value) const;
  void convert_integer(Int128 value);
  void convert_double(double value);
  void convert_time(std::int64_t ticks, TimeScale scale);
  void convert_decimal(Int128 unscaled, int scale);
  bool copy_valid_bytes(std::string_view from, std::size_t start) noexcept;
  void append_any_bytes(std::string_view bytes);
  void cover_with_validity(std::size_t rows);
  void append_filler();
  void append_offset(std::size_t end);
  void end_any_row();
  std::size_t offset_at(std::size_t row) const noexcept;
  void match_members(std::span<const std::string_view> names);

  std::size_t length_ = 0;
  ByteVector values_;  // Values, a byte for each boolean, views, or offsets.
  ByteVector bytes_;
  // The integers that are stored as they are; none if the type has no such.
  std::int64_t lowest_ = 1;
  std::int64_t highest_ = 0;
  // Strings that end before this need no room made and take a 32-bit offset; 0 until there is a first offset.
  std::size_t short_bytes_end_ = 0;
  // It reaches at least to the last null, so that a valid row costs no work. Its bits from `length_` on are set.
  ByteVector validity_;
  std::size_t null_count_ = 0;
  // The scale that times or decimals last came in, which `factor_` turns into the type's own.
  TimeScale given_time_scale_;
  int given_decimal_scale_ = 0;
  std::int64_t factor_ = 1;
  Int128 decimal_bound_ = 0;  // The least magnitude in the given scale that has too many digits.
  Field field_;
  std::vector<ArrayBuilder> children_;
  // The children in the order of a C++ struct's members, then those that it lacks; and that struct's names.
  std::vector<ArrayBuilder*> members_;
  const std::string_view* member_names_ = nullptr;

  TimeScale time_scale_;
  std::string path_;
  std::int64_t max_magnitude_ = INT64_MAX;
  std::optional<Schema> child_index_;
  bool is_repeated_ = false;
  std::size_t finished_values_ = 0;
  std::size_t finished_bytes_ = 0;
  std::size_t finished_validity_rows_ = 0;
};

}  // namespace inlay
