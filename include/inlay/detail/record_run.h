#pragma once

#include <inlay/array_builder.h>
#include <inlay/detail/nested_codecs.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace inlay::detail {

/// Whether a value takes one slot of one column.
template <class T>
consteval bool is_flat() {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::optional) {
    return is_flat<typename T::value_type>();
  } else if constexpr (shape == Shape::custom) {
    return is_flat<typename Codec<T>::Stored>();
  } else {
    return shape >= Shape::null && shape <= Shape::json;
  }
}

template <class T, auto... Members>
consteval bool has_flat_members(Listing<Members...> /*listing*/) {
  return (is_flat<std::remove_cvref_t<decltype(std::declval<T&>().*Members)>>() && ...);
}

template <class T>
concept FlatRecord = shape_of<T>() == Shape::record && has_flat_members<T>(listing_of<T>);

/// One slot in the spare capacity of a flat builder, which a Codec fills as it would the builder. It takes only values
/// that need no memory and at most a multiplication, and never throws: the builder must convert or refuse the others.
class INLAY_API SpareSlot {
 public:
  /// The widest values that a null's filler covers.
  static constexpr std::size_t max_null_width = 32;

  SpareSlot(ArrayBuilder& builder, std::size_t row) noexcept : builder_(builder), row_(row) {}

  bool is_filled() const noexcept { return is_filled_; }
  const DataType& type() const noexcept { return builder_.type(); }
  void refuse(std::string_view /*what*/) noexcept { is_filled_ = false; }

  template <class T>
    requires std::is_arithmetic_v<T>
  void append(T value) noexcept {
    if constexpr (std::same_as<T, bool>) {
      store_if(type().id() == TypeId::boolean, value, 1);
    } else if constexpr (std::floating_point<T>) {
      const bool is_narrow = sizeof(T) == 4 && type().id() == TypeId::float32;
      is_narrow ? store_if(true, value, sizeof(T)) : store_if(type().id() == TypeId::float64, double{value}, 8);
    } else {
      store_if(builder_.holds_integer(value), static_cast<std::uint64_t>(+value), type().byte_width());
    }
  }
  void append(std::string_view bytes) noexcept {
    if (builder_.short_bytes_end_ != 0) [[likely]] {
      const std::size_t start = offsets()[0];
      offsets()[1] = static_cast<std::uint32_t>(start + bytes.size());
      is_filled_ &= builder_.copy_short_ascii(bytes, start) || builder_.copy_valid_bytes(bytes, start);
    } else {
      is_filled_ &= store_fixed_bytes(builder_, row_, bytes);
    }
  }
  void append_time(std::int64_t ticks, TimeScale scale) noexcept {
    builder_.scale_time(ticks, scale) ? append(ticks) : refuse({});
  }
  void append_decimal(Int128 unscaled, int scale) noexcept {
    builder_.holds_decimal(unscaled, scale) ? store_if(true, unscaled * builder_.factor_, type().byte_width())
                                            : refuse({});
  }
  void append_null() noexcept {
    if (type().layout() == Layout::offsets) {
      offsets()[1] = offsets()[0];
    } else {
      const std::size_t width = type().byte_width() + (type().layout() == Layout::bits ? 1 : 0);
      store_if(width <= max_null_width, std::array<std::uint8_t, max_null_width>(), width);
    }
    mark_null_if(true);
  }
  /// Has no branch that depends on `is_null`, once the builder has had a null.
  void mark_null_if(bool is_null) noexcept {
    if (row_ / 8 < builder_.validity_.size()) {
      builder_.validity_[row_ / 8] &= static_cast<std::uint8_t>(~(static_cast<unsigned>(is_null) << (row_ % 8)));
    } else if (is_null) {
      refuse({});
    }
  }

 private:
  std::uint32_t* offsets() const noexcept { return reinterpret_cast<std::uint32_t*>(builder_.values_.data()) + row_; }

  /// What is wider than `width` runs into the next slots, or into the padding.
  template <class T>
  void store_if(bool fits, const T& value, std::size_t width) noexcept {
    if (fits) [[likely]] {
      std::memcpy(builder_.values_.data() + row_ * width, &value, sizeof(T));
    } else {
      refuse({});
    }
  }

  static bool store_fixed_bytes(ArrayBuilder& builder, std::size_t row, std::string_view bytes) noexcept;

  ArrayBuilder& builder_;
  std::size_t row_;
  bool is_filled_ = true;
};

/// Stores consecutive flat rows of one form straight into the spare capacity of a struct builder's columns. Capacity is
/// checked once for the run, and the builders' lengths are updated only when it ends.
class INLAY_API RecordRun {
 public:
  /// Tells apart the ways in which values go to columns: one for each struct, and for each length of a row.
  using Form = const void*;

  explicit RecordRun(ArrayBuilder& rows) noexcept : rows_(rows) {}

  /// May start a run. The builder must have just taken a row of this form, and must not be used again until `end`.
  void begin(Form form, std::size_t max_rows) noexcept;
  void end() noexcept {
    if (form_ != nullptr) commit();
  }

  std::size_t size() const noexcept { return next_row_ - first_row_; }
  bool has_room_for(Form form) const noexcept { return form_ == form && next_row_ != end_row_; }

  // These need room. If one returns false or throws, the run must end, and the row go through the builders.
  template <class T, auto... Members>
  [[gnu::flatten]] bool add_members(const T& record, const Listing<Members...>& /*listing*/) {
    const std::size_t row = next_row_;
    ArrayBuilder* const* column = rows_.members_.data();
    if (!(store(**column++, row, record.*Members) && ...)) return false;
    for (; column != rows_.members_.data() + rows_.members_.size(); ++column) {
      if (!store(**column, row, std::nullopt)) return false;
    }
    next_row_ = row + 1;
    return true;
  }
  template <class... Values>
  [[gnu::flatten]] bool add_values(const Values&... values) {
    const std::size_t row = next_row_;
    [[maybe_unused]] ArrayBuilder* column = rows_.children_.data();
    if (!(store(*column++, row, values) && ...)) return false;
    next_row_ = row + 1;
    return true;
  }

 private:
  template <class T>
  static bool store(ArrayBuilder& column, std::size_t row, const T& value) {
    SpareSlot slot(column, row);
    write_value(slot, value);
    return slot.is_filled();
  }

  void commit() noexcept;

  ArrayBuilder& rows_;
  Form form_ = nullptr;  // Null between runs.
  std::size_t first_row_ = 0;
  std::size_t next_row_ = 0;
  std::size_t end_row_ = 0;
  // Runs that end at once cost more than they save, so each such one doubles the pause before the next.
  std::size_t pause_rows_ = 0;
  std::size_t rows_to_skip_ = 0;
};

}  // namespace inlay::detail
