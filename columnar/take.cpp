#include <inlay/array.h>

#include <algorithm>
#include <numeric>

#include "columnar/layouts.h"

namespace inlay {
namespace {

using TakenRows = std::span<const std::uint32_t>;

Buffer take_bits(BitSpan bits, TakenRows rows, const AllocatorPtr& allocator) {
  BitmapBuilder taken(allocator);
  taken.reserve(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += 64) {
    const std::size_t count = std::min<std::size_t>(64, rows.size() - first);
    std::uint64_t word = 0;
    // From the last bit to the first, which needs no shift by a variable.
    for (std::size_t i = first + count; i-- != first;) word = 2 * word + (bits[rows[i]] ? 1 : 0);
    taken.append_word(word, count);
  }
  return taken.finish();
}

Buffer take_values(const Array& array, TakenRows rows, const AllocatorPtr& allocator) {
  const std::size_t width = array.type().byte_width();
  const std::uint8_t* values = value_bytes(array).data();
  ByteVector taken(first_buffer_size(array.type(), rows.size()), allocator);
  const auto copy = [&, out = taken.data()](auto size) {
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::memcpy(out + i * size, values + std::size_t{rows[i]} * size, size);
  };
  switch (width) {
    case 0: break;
    case 1: copy(std::integral_constant<std::size_t, 1>()); break;
    case 2: copy(std::integral_constant<std::size_t, 2>()); break;
    case 4: copy(std::integral_constant<std::size_t, 4>()); break;
    case 8: copy(std::integral_constant<std::size_t, 8>()); break;
    case 16: copy(std::integral_constant<std::size_t, 16>()); break;
    default: copy(width);
  }
  return taken.finish();
}

template <class Offset>
Buffer take_offsets(std::span<const Offset> offsets, TakenRows rows, const AllocatorPtr& allocator) {
  PooledVector<Offset> taken(rows.size() + 1, allocator);
  std::size_t end = 0;
  taken[0] = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    end += offsets[std::size_t{rows[i]} + 1] - offsets[rows[i]];
    taken[i + 1] = static_cast<Offset>(end);
  }
  checked_offset<Offset>(end);
  return taken.finish();
}

/// A value of up to `block` bytes is copied as that many, running into the padding.
template <std::size_t block, class Offset>
void copy_bytes(const Offset* offsets, Bytes bytes, TakenRows rows, std::uint8_t* out) noexcept {
  static_assert(block <= Allocator::padding);
  for (const std::size_t row : rows) {
    const std::size_t start = offsets[row];
    const std::size_t size = offsets[row + 1] - start;
    if (size <= block && start + block <= bytes.size()) [[likely]] {
      std::memcpy(out, bytes.data() + start, block);
    } else if (size != 0) {
      std::memcpy(out, bytes.data() + start, size);
    }
    out += size;
  }
}

template <class Offset>
Buffer take_bytes(const Array& array, TakenRows rows, std::size_t total, const AllocatorPtr& allocator) {
  ByteVector taken(total, allocator);
  // A block that nearly all values fit keeps the branch predictable.
  const auto copy = total <= 6 * rows.size() ? copy_bytes<16, Offset> : copy_bytes<64, Offset>;
  copy(array.unchecked_offsets<Offset>().data(), array.parts().buffers[1].bytes(), rows, taken.data());
  return taken.finish();
}

void check_rows(TakenRows rows, std::size_t length) {
  if (length > UINT32_MAX) return;
  std::uint32_t any_outside = 0;  // Unlike a maximum, this has vector instructions on every processor.
  for (const std::uint32_t row : rows) any_outside |= row >= static_cast<std::uint32_t>(length) ? UINT32_MAX : 0;
  if (any_outside != 0) fail(ErrorKind::misuse, "row {} lies outside an array of {}", std::ranges::max(rows), length);
}

Array take_items(const Array& list, TakenRows rows, const AllocatorPtr& allocator) {
  const ItemRange span = spanned_by(list);
  checked_offset<std::uint32_t>(span.count);
  PooledVector<std::uint32_t> positions(allocator);
  for (const std::uint32_t row : rows) {
    const ItemRange items = list.items_at(row);
    std::uint32_t* out = positions.extend(items.count);
    std::iota(out, out + items.count, static_cast<std::uint32_t>(items.first - span.first));
  }
  return take(spanned_items(list), positions, allocator);
}

}  // namespace

Array take(const Array& array, std::span<const std::uint32_t> rows, const AllocatorPtr& allocator) {
  check_rows(rows, array.length());
  const DataType& type = array.type();
  ArrayParts out{.type = type, .length = rows.size(), .buffers = array.parts().buffers};
  if (array.validity().data != nullptr && array.null_count() != 0)
    out.validity = take_bits(array.validity(), rows, allocator);
  if (has_offsets(type.layout())) {
    visit_offset(type, [&]<class Offset>(Offset) {
      out.buffers[0] = take_offsets(array.unchecked_offsets<Offset>(), rows, allocator);
      if (type.is_bytes())
        out.buffers[1] = take_bytes<Offset>(array, rows, out.buffers[0].as<Offset>().back(), allocator);
    });
  } else if (!out.buffers.empty()) {
    const bool is_bits = type.layout() == Layout::bits;
    out.buffers[0] = is_bits ? take_bits(array.bits(), rows, allocator) : take_values(array, rows, allocator);
  }
  if (type.is_list()) {
    out.children.push_back(take_items(array, rows, allocator));
  } else if (type.id() == TypeId::dictionary) {
    out.children.push_back(array.dictionary());
  } else {
    for (std::size_t i = 0; i < type.fields().size(); ++i)
      out.children.push_back(take(array.field(i), rows, allocator));
  }
  return Array(std::move(out));
}

}  // namespace inlay
