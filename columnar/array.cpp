#include <inlay/array.h>

#include <algorithm>

#include "columnar/layouts.h"
#include "columnar/validate.h"

namespace inlay {
namespace {

constexpr std::size_t max_rows = std::size_t{1} << 56;  // Keeps sums of lengths and offsets from wrapping.

std::size_t checked_product(std::size_t count, std::size_t width) {
  std::size_t product = 0;
  if (__builtin_mul_overflow(count, width, &product) || product > max_rows) {
    fail(ErrorKind::limit, "an array of {} rows of size {} is too large", count, width);
  }
  return product;
}

void require_size(std::size_t actual, std::size_t needed, std::string_view what) {
  if (actual < needed) fail(ErrorKind::invalid_input, "an array's {} has size {}, and needs {}", what, actual, needed);
}

void normalize_validity(ArrayParts& parts) {
  if (parts.type.id() == TypeId::null) {
    parts.null_count = parts.length;
    parts.validity = {};
    return;
  }
  if (parts.null_count.value_or(parts.validity.size()) == 0) {
    parts.null_count = 0;
  } else {
    require_size(parts.validity.size(), bytes_for_bits(parts.offset + parts.length), "validity bitmap");
    if (!parts.null_count)
      parts.null_count = parts.length - count_set({parts.validity.data(), parts.offset, parts.length});
    require_size(parts.length, *parts.null_count, "set of rows");
  }
  if (parts.null_count == 0) parts.validity = {};
}

void normalize_buffers(ArrayParts& parts) {
  const Layout layout = parts.type.layout();
  const std::size_t expected = buffer_count(layout);
  if (layout == Layout::views ? parts.buffers.empty() : parts.buffers.size() != expected) {
    fail(ErrorKind::invalid_input, "an array of {} cannot have {} buffers", printable(parts.type.to_string()),
         parts.buffers.size());
  }
  if (expected == 0) return;
  Buffer& first = parts.buffers[0];
  if (has_offsets(layout) && parts.length == 0) {  // Arrow lets an empty array leave out its one offset.
    static constexpr std::int64_t zero = 0;
    first = Buffer(Bytes(reinterpret_cast<const std::uint8_t*>(&zero), parts.type.byte_width()));
  }
  require_size(first.size(), first_buffer_size(parts.type, parts.offset + parts.length), "first buffer");
  const std::size_t alignment = std::clamp<std::size_t>(parts.type.byte_width(), 1, 8);
  if (parts.type.id() != TypeId::fixed_binary && reinterpret_cast<std::uintptr_t>(first.data()) % alignment != 0) {
    first = Buffer::copy_of(first.bytes());
  }
}

void check_children(const ArrayParts& parts) {
  const DataType& type = parts.type;
  const bool is_dictionary = type.id() == TypeId::dictionary;
  if (parts.children.size() != (is_dictionary ? 1 : type.fields().size())) {
    fail(ErrorKind::invalid_input, "an array of {} cannot have {} children", printable(type.to_string()),
         parts.children.size());
  }
  const std::size_t per_row = type.id() == TypeId::structure ? 1 : type.list_size();
  for (std::size_t i = 0; i < parts.children.size(); ++i) {
    const Array& child = parts.children[i];
    if (child.type() != (is_dictionary ? type.value_type() : type.fields()[i].type)) {
      fail(ErrorKind::invalid_input, "an array of {} cannot have a child of {}", printable(type.to_string()),
           printable(child.type().to_string()));
    }
    require_size(child.length(), checked_product(parts.offset + parts.length, per_row), "child");
  }
}

Buffer zeros(std::size_t size, const AllocatorPtr& allocator) {
  ByteVector bytes(size, allocator);
  std::memset(bytes.data(), 0, size);
  return bytes.finish();
}

ItemRange range_between(const Array& array, std::size_t first_row, std::size_t end_row) noexcept {
  if (array.type().layout() == Layout::fixed_list) {
    const std::size_t size = array.type().list_size();
    return {(array.parts().offset + first_row) * size, (end_row - first_row) * size};
  }
  return visit_offset(array.type(), [&]<class Offset>(Offset) {
    const auto first = static_cast<std::size_t>(array.unchecked_offsets<Offset>()[first_row]);
    return ItemRange{first, static_cast<std::size_t>(array.unchecked_offsets<Offset>()[end_row]) - first};
  });
}

std::size_t out_of_line_bytes(const Array& array, std::size_t first, std::size_t count) noexcept {
  if (array.parts().buffers.size() == 1) return 0;
  const BinaryView* views = array.unchecked_values<BinaryView>().data();
  std::size_t total = 0;
  const auto add = [&](std::size_t row) {
    const std::int32_t size = views[first + row].size;
    total += size & -static_cast<std::int32_t>(size > BinaryView::max_inline);  // A branch would be hard to predict.
  };
  if (array.null_count() != 0) {
    for_each_set_bit(array.validity().subspan(first, count), add);
  } else {
    for (std::size_t row = 0; row < count; ++row) add(row);
  }
  return total;
}

std::size_t size_of_rows(const Array& array, std::size_t first, std::size_t count) noexcept {
  const DataType& type = array.type();
  const ArrayParts& parts = array.parts();
  std::size_t size = count * type.byte_width() + (parts.validity.empty() ? 0 : bytes_for_bits(count));
  if (type.is_list()) {
    const ItemRange items = range_between(array, first, first + count);
    return size + size_of_rows(array.items(), items.first, items.count);
  }
  switch (type.layout()) {
    case Layout::bits: return size + bytes_for_bits(count);
    case Layout::offsets:
    case Layout::large_offsets: return size + range_between(array, first, first + count).count;
    case Layout::views: return size + out_of_line_bytes(array, first, count);
    case Layout::dictionary: return size + array.dictionary().byte_size();
    default:
      for (const Array& child : parts.children) size += size_of_rows(child, parts.offset + first, count);
      return size;
  }
}

}  // namespace

std::size_t first_buffer_size(const DataType& type, std::size_t rows) {
  if (type.layout() == Layout::bits) return bytes_for_bits(rows);
  return checked_product(rows + (has_offsets(type.layout()) ? 1 : 0), type.byte_width());
}

ItemRange spanned_by(const Array& array) noexcept { return range_between(array, 0, array.length()); }

Array::Array() {
  static const ArrayParts empty{.null_count = 0};
  parts_ = {std::shared_ptr<void>(), &empty};
}

Array::Array(ArrayParts parts) {
  if (parts.length > max_rows || parts.offset > max_rows) {
    fail(ErrorKind::invalid_input, "an array cannot have {} rows from offset {}", parts.length, parts.offset);
  }
  if (parts.length == 0) parts.offset = 0;
  normalize_validity(parts);
  normalize_buffers(parts);
  check_children(parts);
  parts_ = std::make_shared<ArrayParts>(std::move(parts));
  if (has_offsets(type().layout())) validate_span(*this);
}

Array Array::nulls(const DataType& type, std::size_t length, const AllocatorPtr& allocator) {
  if (type.id() == TypeId::null) return Array({.length = length});
  ArrayParts parts{.type = type, .length = length, .null_count = length};
  parts.validity = zeros(bytes_for_bits(length), allocator);
  parts.buffers.resize(buffer_count(type.layout()));
  if (!parts.buffers.empty()) parts.buffers[0] = zeros(first_buffer_size(type, length), allocator);
  const std::size_t child_length = type.id() == TypeId::structure ? length : checked_product(length, type.list_size());
  for (const Field& field : type.fields()) parts.children.push_back(nulls(field.type, child_length, allocator));
  if (type.id() == TypeId::dictionary) parts.children.push_back(nulls(type.value_type(), 0, allocator));
  return Array(std::move(parts));
}

bool Array::has_offsets_of(std::size_t width) const noexcept {
  return has_offsets(type().layout()) && type().byte_width() == width;
}

void Array::refuse_access(std::string_view what) const {
  fail(ErrorKind::misuse, "an array of {} has no {}", printable(type().to_string()), what);
}

[[gnu::flatten]] std::string_view Array::bytes_at(std::size_t row) const& noexcept {
  const auto bytes = [this](std::size_t buffer) { return parts_->buffers[buffer].text().data(); };
  switch (type().layout()) {
    case Layout::offsets:
    case Layout::large_offsets: {
      const ItemRange range = range_between(*this, row, row + 1);
      return {bytes(1) + range.first, range.count};
    }
    case Layout::views: {
      const BinaryView& view = unchecked_values<BinaryView>()[row];
      const char* data = view.size <= BinaryView::max_inline ? reinterpret_cast<const char*>(&view) + sizeof(view.size)
                                                             : bytes(1 + view.buffer) + view.offset;
      return {data, static_cast<std::size_t>(view.size)};
    }
    case Layout::dictionary: return dictionary().bytes_at(index_at(row));
    default: return {bytes(0) + (parts_->offset + row) * type().byte_width(), type().byte_width()};
  }
}

std::size_t Array::index_at(std::size_t row) const noexcept {
  return visit_integer(type().index_type(),
                       [&]<class Index>(Index) { return static_cast<std::size_t>(unchecked_values<Index>()[row]); });
}

ItemRange Array::items_at(std::size_t row) const noexcept { return range_between(*this, row, row + 1); }

Array Array::field(std::size_t index) const { return parts_->children[index].slice(parts_->offset, length()); }

Array Array::slice(std::size_t first, std::size_t count) const {
  if (first > length() || count > length() - first) {
    fail(ErrorKind::misuse, "{} rows from {} lie outside an array of {}", count, first, length());
  }
  if (count == length()) return *this;
  auto parts = std::make_shared<ArrayParts>(*parts_);
  parts->offset += first;
  parts->length = count;
  parts->null_count.reset();
  normalize_validity(*parts);
  Array part;
  part.parts_ = std::move(parts);
  return part;
}

std::size_t Array::byte_size() const noexcept { return size_of_rows(*this, 0, length()); }

}  // namespace inlay
