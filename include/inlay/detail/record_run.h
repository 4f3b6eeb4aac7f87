#pragma once

#include <inlay/array_builder.h>
#include <inlay/detail/shapes.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace inlay::detail {

/// Whether a column of a member's own type takes every value of it as it is, or for text every valid one.
template <class T>
consteval bool is_stored_plainly() {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::optional) {
    return is_stored_plainly<typename T::value_type>();
  } else if constexpr (shape == Shape::time_point) {
    return is_stored_plainly<typename T::duration>();
  } else if constexpr (shape == Shape::duration) {
    return sizeof(T) == 8 && OneOf<typename T::period, std::milli, std::micro, std::nano>;
  } else {
    return shape == Shape::number || shape == Shape::enumeration || (shape == Shape::text && std::is_class_v<T>);
  }
}

template <class T, auto... Members>
consteval bool has_plain_members(Listing<Members...> /*listing*/) {
  return (is_stored_plainly<std::remove_cvref_t<decltype(std::declval<T&>().*Members)>>() && ...);
}

template <class T>
concept PlainRecord = shape_of<T>() == Shape::record && has_plain_members<T>(listing_of<T>);

/// Consecutive records of one plain struct, stored straight into the spare room of a struct builder's columns. Types
/// and room are checked once for the run, and the builders learn of its rows when it ends, which halves a record's
/// cost.
class INLAY_API RecordRun {
 public:
  /// `rows` has just taken a record with these members, and may be used again once the run has ended. There is no run
  /// unless the columns are the members and have their types.
  void begin(ArrayBuilder& rows, const std::string_view* names, const Schema& members, std::size_t most_records);
  void end(ArrayBuilder& rows) noexcept {
    if (names_ != nullptr) commit(rows);
  }

  std::size_t size() const noexcept { return size_; }

  /// False if the record is not part of the run, and must go to the builders.
  template <PlainRecord T>
  bool add(const T& record) {
    const std::size_t row = size_;
    if (names_ != listing_of<T>.names.data() || row == room_ || !store_members(record, row, listing_of<T>))
      return false;
    size_ = row + 1;
    return true;
  }

 private:
  struct Column {
    std::uint8_t* values;  ///< Of the run's first row. A string's is the offset of its start.
    std::uint8_t* bytes;
    std::size_t bytes_end;
    ArrayBuilder* builder;
  };

  template <class T, auto... Members>
  bool store_members(const T& record, std::size_t row, const Listing<Members...>& /*listing*/) const {
    const Column* column = columns_.data();
    return (store(*column++, row, record.*Members) && ...);
  }

  template <class T>
  static bool store(const Column& column, std::size_t row, const T& value) {
    if constexpr (shape_of<T>() == Shape::optional) {
      if (value) return store(column, row, *value);
      if constexpr (shape_of<typename T::value_type>() == Shape::text) {
        return note_null(*column.builder, row) && store_text(column, row, {});
      } else {
        return note_null(*column.builder, row) && store(column, row, typename T::value_type());
      }
    } else if constexpr (shape_of<T>() == Shape::text) {
      return store_text(column, row, value);
    } else {
      std::memcpy(column.values + row * sizeof(T), &value, sizeof(T));
      return true;
    }
  }

  static bool store_text(const Column& column, std::size_t row, std::string_view text) noexcept {
    std::uint32_t* offsets = reinterpret_cast<std::uint32_t*>(column.values) + row;
    const std::size_t end = offsets[0] + text.size();
    if (end > column.bytes_end) return false;
    std::uint8_t* const to = column.bytes + offsets[0];
    offsets[1] = static_cast<std::uint32_t>(end);
    return (text.size() <= ArrayBuilder::max_short_bytes && ArrayBuilder::copy_is_ascii(text, to)) ||
           copy_is_utf8(text, to);
  }

  /// A null of a record that is then left out lies past the last row, where ending the run drops it.
  static bool note_null(ArrayBuilder& builder, std::size_t row) {
    if (builder.null_rows_.size() == builder.null_rows_.capacity()) return false;
    builder.null_rows_.push_back(builder.length_ + row);
    return true;
  }

  static bool copy_is_utf8(std::string_view text, std::uint8_t* to) noexcept;
  void commit(ArrayBuilder& rows) noexcept;

  const std::string_view* names_ = nullptr;  // Of the struct's members, which tell structs apart. Null between runs.
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  std::vector<Column> columns_;
  const std::string_view* compared_names_ = nullptr;  // Of the last struct whose types were compared with the columns.
  bool has_same_types_ = false;
};

}  // namespace inlay::detail
