#pragma once

#include <inlay/array.h>

#include <cstddef>
#include <cstdint>
#include <limits>

#include "base/bits.h"
#include "base/fail.h"

namespace inlay {

/// Calls `visit(T{})` with the C++ type of an integer TypeId.
template <class Visit>
decltype(auto) visit_integer(TypeId id, Visit&& visit) {
  switch (id) {
    case TypeId::int8: return visit(std::int8_t{});
    case TypeId::int16: return visit(std::int16_t{});
    case TypeId::int32: return visit(std::int32_t{});
    case TypeId::int64: return visit(std::int64_t{});
    case TypeId::uint8: return visit(std::uint8_t{});
    case TypeId::uint16: return visit(std::uint16_t{});
    case TypeId::uint32: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

/// The integer type that an integer, a temporal type or a dictionary's indices are stored as.
inline TypeId stored_integer(const DataType& type) noexcept {
  if (type.is_temporal()) return type.byte_width() == 4 ? TypeId::int32 : TypeId::int64;
  return type.id() == TypeId::dictionary ? type.index_type() : type.id();
}

/// Calls `visit(Offset{})` with the C++ type of a string's or a list's offsets.
template <class Visit>
decltype(auto) visit_offset(const DataType& type, Visit&& visit) {
  return type.byte_width() == 4 ? visit(std::int32_t{}) : visit(std::int64_t{});
}

constexpr bool has_byte_offsets(Layout layout) noexcept {
  return layout == Layout::offsets || layout == Layout::large_offsets;
}
constexpr bool has_offsets(Layout layout) noexcept {
  return has_byte_offsets(layout) || layout == Layout::list || layout == Layout::large_list;
}

/// The buffers of a layout besides validity. Views have this many and then their byte buffers.
constexpr std::size_t buffer_count(Layout layout) noexcept {
  if (layout == Layout::null || layout == Layout::fixed_list || layout == Layout::structure) return 0;
  return has_byte_offsets(layout) ? 2 : 1;
}

/// The bytes that `rows` rows take in a type's first buffer. Throws ErrorKind::limit if that overflows.
std::size_t first_buffer_size(const DataType& type, std::size_t rows);

/// The values, views or indices of an array's own rows.
inline Bytes value_bytes(const Array& array) noexcept {
  const std::size_t width = array.type().byte_width();
  return array.parts().buffers[0].bytes().subspan(array.parts().offset * width, array.length() * width);
}

/// The validity of an array's own rows, from bit zero on. Empty if none is null.
inline Buffer own_validity(const Array& array, const AllocatorPtr& allocator) {
  BitmapBuilder validity(allocator);
  if (array.null_count() != 0) validity.append(array.validity());
  return validity.finish();
}

/// What all of an array's rows span: bytes of a string array, or items of any kind of list.
ItemRange spanned_by(const Array& array) noexcept;

/// The part of a list's child that its rows span.
inline Array spanned_items(const Array& list) {
  const ItemRange range = spanned_by(list);
  return list.items().slice(range.first, range.count);
}

/// Throws ErrorKind::limit if `end` is too large for an `Offset`.
template <class Offset>
Offset checked_offset(std::size_t end) {
  if (end > static_cast<std::size_t>(std::numeric_limits<Offset>::max())) [[unlikely]] {
    fail(ErrorKind::limit, "{} bytes or items do not fit in one array with {}-bit offsets", end, 8 * sizeof(Offset));
  }
  return static_cast<Offset>(end);
}

/// The view of `bytes`, which lie at `offset` in byte buffer `buffer` unless they are short enough to be inline.
inline BinaryView make_view(std::string_view bytes, std::int32_t buffer, std::int32_t offset) noexcept {
  BinaryView view{static_cast<std::int32_t>(bytes.size()), {}, 0, 0};
  if (view.size > BinaryView::max_inline) {
    std::memcpy(view.prefix, bytes.data(), sizeof(view.prefix));
    view.buffer = buffer;
    view.offset = offset;
  } else if (view.size != 0) {
    std::memcpy(reinterpret_cast<char*>(&view) + sizeof(view.size), bytes.data(), bytes.size());
  }
  return view;
}

/// Where a view's bytes start. `buffer` counts among all of the array's buffers, of which the first has the views.
struct ViewedPlace {
  std::size_t buffer;
  std::size_t start;
};

/// For the view at `position` in its buffer. Masks stand in for a branch, since mixed sizes are hard to predict.
[[gnu::always_inline]] inline ViewedPlace place_of(const BinaryView& view, std::size_t position) noexcept {
  const std::size_t if_long = 0 - static_cast<std::size_t>(view.size > BinaryView::max_inline);
  const std::size_t inline_start = position * sizeof(BinaryView) + sizeof(view.size);
  return {(std::size_t{1} + view.buffer) & if_long, (view.offset & if_long) | (inline_start & ~if_long)};
}

/// Calls `visit(row)` for each row that is not null.
template <class Visit>
void for_each_valid_row(const Array& array, Visit&& visit) {
  if (array.null_count() == 0) {
    for (std::size_t row = 0, end = array.length(); row < end; ++row) visit(row);
  } else if (array.null_count() != array.length()) {
    for_each_set_bit(array.validity(), visit);
  }
}

/// For each row of `model`, the row `position_of(row)` of `values`. Where `model` is null it gives an empty null.
template <class PositionOf>
Array take_or_null(const Array& values, const Array& model, PositionOf position_of, const AllocatorPtr& allocator) {
  PooledVector<std::uint32_t> rows(allocator);
  rows.append(model.length(), checked_offset<std::uint32_t>(values.length()));
  for_each_valid_row(model, [&](std::size_t row) { rows[row] = static_cast<std::uint32_t>(position_of(row)); });
  if (model.null_count() == 0) return take(values, rows, allocator);
  Array with_null[] = {values, Array::nulls(values.type(), 1)};
  if (values.length() > model.length()) {  // Then it is quicker to copy the rows twice than all values once.
    PooledVector<std::uint32_t> used(allocator);
    for (std::uint32_t& row : rows) {
      const bool is_null = row == values.length();
      if (!is_null) used.push_back(row);
      row = static_cast<std::uint32_t>(is_null ? model.length() - model.null_count() : used.size() - 1);
    }
    with_null[0] = take(values, used, allocator);
  }
  return take(concatenate(with_null, allocator), rows, allocator);
}

}  // namespace inlay
