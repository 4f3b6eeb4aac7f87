#include "columnar/views.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/prefetch.h"
#include "base/utf8.h"
#include "columnar/byte_values.h"
#include "columnar/digits.h"

namespace inlay {
namespace {

/// A view in one vector register.
using ViewWords = std::uint64_t __attribute__((vector_size(sizeof(BinaryView))));

/// Which bytes of a view belong to an inline value, and which pad it. Both are empty for a value that is not inline.
struct alignas(64) ViewMasks {
  ViewWords value;
  ViewWords padding;
  /// The bits that call for a closer look: padding, the high bits of a value, and the size of one that is not inline.
  ViewWords unusual;
};

const ViewMasks& masks_for(std::size_t size) noexcept {
  constexpr auto words_of = [](UInt128 mask) {
    return ViewWords{static_cast<std::uint64_t>(mask), static_cast<std::uint64_t>(mask >> 64)};
  };
  static constexpr auto masks = [words_of] {
    std::array<ViewMasks, BinaryView::max_inline + 2> all{};
    for (int bytes = 0; bytes <= BinaryView::max_inline; ++bytes) {
      const UInt128 value = (UInt128{1} << 8 * bytes) - 1;
      const UInt128 high_bits = UInt128{in_each_byte(0x80)} << 64 | in_each_byte(0x80);
      all[bytes] = {words_of(value << 32), words_of(~value << 32), words_of((~value | high_bits) << 32)};
    }
    all.back().unusual = words_of(UINT32_MAX);
    return all;
  }();
  return masks[std::min(size, masks.size() - 1)];
}

const ViewMasks& masks_of(const BinaryView& view) noexcept { return masks_for(static_cast<std::uint32_t>(view.size)); }

constexpr bool is_ascii_word(std::uint64_t word) noexcept { return (word & in_each_byte(0x80)) == 0; }

/// The values are checked as one text, in which the zeros that replace their sizes keep them apart.
bool are_valid_inline_views(std::span<const BinaryView> views, bool is_text) noexcept {
  ViewWords values[most_views_checked_at_once];
  ViewWords padding{};
  for (std::size_t i = 0; i < views.size(); ++i) {
    values[i] = load<ViewWords>(&views[i]) & masks_of(views[i]).value;
    padding |= load<ViewWords>(&views[i]) & masks_of(views[i]).padding;
  }
  return (padding[0] | padding[1]) == 0 &&
         (!is_text || is_utf8({reinterpret_cast<const char*>(values), views.size_bytes()}));
}

/// For eight bytes or more. The same number of words, some of which overlap, covers any of the usual sizes.
bool is_long_value_utf8(std::string_view text) noexcept {
  constexpr std::size_t words = 6;
  if (text.size() > 8 * words) return is_utf8(text);
  std::uint64_t seen = 0;
  for (std::size_t i = 0; i < words; ++i) seen |= load<std::uint64_t>(text.data() + std::min(8 * i, text.size() - 8));
  return is_ascii_word(seen) || is_utf8(text);
}

bool is_valid_long_view(const BinaryView& view, std::span<const Buffer> buffers, bool is_text) noexcept {
  if ((view.size | view.offset) < 0 || static_cast<std::size_t>(view.buffer) >= buffers.size()) return false;
  const std::string_view bytes = buffers[view.buffer].text();
  if (static_cast<std::size_t>(view.offset) + view.size > bytes.size()) return false;
  const std::string_view value(bytes.data() + view.offset, view.size);
  return load<std::uint32_t>(view.prefix) == load<std::uint32_t>(value.data()) &&
         (!is_text || is_long_value_utf8(value));
}

/// Long values mostly follow one another in one buffer, and their text can then be checked in one piece. Returns
/// whether they do, and are all valid.
bool is_valid_stretch(std::span<const BinaryView* const> views, std::span<const Buffer> buffers,
                      bool is_text) noexcept {
  const BinaryView first = *views.front();
  const BinaryView last = *views.back();
  if (first.buffer != last.buffer || first.offset < 0 || first.offset > last.offset) return false;
  if (!is_valid_long_view(last, buffers, false) || last.size > INT32_MAX - last.offset) return false;
  const std::string_view stretch =
      buffers[first.buffer].text().substr(first.offset, last.offset + last.size - first.offset);
  const auto start_of = [&](const BinaryView& view) -> std::size_t {
    return static_cast<std::uint32_t>(view.offset) - static_cast<std::uint32_t>(first.offset);
  };
  std::size_t used = 0;
  for (const BinaryView* view : views) {
    const std::size_t start = start_of(*view);
    const auto size = static_cast<std::uint32_t>(view->size);
    if (view->buffer != first.buffer || start + size > stretch.size()) return false;
    prefetch_ahead(&stretch[start]);
    if (load<std::uint32_t>(view->prefix) != load<std::uint32_t>(&stretch[start])) return false;
    used += size;
  }
  if (!is_text) return true;
  if (stretch.size() > 4 * used) return false;
  // Valid text that is cut only between characters is valid in every piece.
  const auto is_cut_between_characters = [&](const BinaryView* view) {
    const std::size_t end = start_of(*view) + view->size;
    return !is_utf8_continuation(stretch[start_of(*view)]) &&
           (end == stretch.size() || !is_utf8_continuation(stretch[end]));
  };
  return is_ascii(stretch) || (is_utf8(stretch) && std::ranges::all_of(views, is_cut_between_characters));
}

bool are_valid_long_views(std::span<const BinaryView> views, std::span<const Buffer> buffers, bool is_text) noexcept {
  const BinaryView* found[most_views_checked_at_once];
  std::size_t count = 0;
  for (const BinaryView& view : views) {
    found[count] = &view;  // The next view overwrites a short one.
    count += static_cast<std::uint32_t>(view.size) > BinaryView::max_inline ? 1 : 0;
  }
  const std::span long_views(found, count);
  const auto is_valid = [=](const BinaryView* view) { return is_valid_long_view(*view, buffers, is_text); };
  return is_valid_stretch(long_views, buffers, is_text) || std::ranges::all_of(long_views, is_valid);
}

template <class Offset>
std::vector<Buffer> join_values(const Array& strings, const AllocatorPtr& allocator) {
  constexpr std::size_t copied_at_once = 32;
  const ByteValues values(strings);
  const bool has_nulls = strings.null_count() != 0;
  PooledVector<Offset> offsets(strings.length() + 1, allocator);
  std::size_t end = offsets[0] = 0;
  for (std::size_t row = 0, rows = strings.length(); row < rows; ++row) {
    end += has_nulls && strings.is_null(row) ? 0 : values[row].size();
    offsets[row + 1] = static_cast<Offset>(end);
  }
  ByteVector bytes(checked_offset<Offset>(end), allocator);
  bytes.reserve(1);  // Even no bytes need their padding.
  for_each_valid_row(strings, [values, out = bytes.data(), starts = offsets.data()](std::size_t row) {
    const auto [value, readable] = values.at(row);
    if (value.size() <= copied_at_once && readable >= copied_at_once) {
      std::memcpy(out + starts[row], value.data(), copied_at_once);  // Runs into the next values, or the padding.
    } else {
      std::ranges::copy(bytes_of(value), out + starts[row]);
    }
  });
  return {offsets.finish(), bytes.finish()};
}

}  // namespace

Buffer views_of(const Array& strings, const AllocatorPtr& allocator) {
  assert(strings.type().layout() == Layout::offsets);
  const ByteValues values(strings);
  const std::int32_t* const offsets = strings.unchecked_offsets().data();
  PooledVector<BinaryView> views(strings.length(), allocator);
  BinaryView* const out = views.data();
  for (std::size_t row = 0, end = views.size(); row < end; ++row) {
    const auto [bytes, readable] = values.at(row);
    if (readable < BinaryView::max_inline) [[unlikely]] {
      out[row] = make_view(bytes, 0, offsets[row]);
      continue;
    }
    const std::uint64_t if_long = 0 - static_cast<std::uint64_t>(bytes.size() > BinaryView::max_inline);
    const ViewWords& mask = masks_for(bytes.size()).value;
    const std::uint64_t prefix = std::uint64_t{load<std::uint32_t>(bytes.data())} << 32;
    const std::uint64_t place = static_cast<std::uint64_t>(offsets[row]) << 32;
    store(out + row, std::array{bytes.size() | (prefix & (mask[0] | if_long)),
                                (load<std::uint64_t>(bytes.data() + 4) & mask[1]) | (place & if_long)});
  }
  return views.finish();
}

std::vector<Buffer> offsets_and_bytes_of(const Array& strings, const DataType& type, const AllocatorPtr& allocator) {
  assert(has_byte_offsets(type.layout()));
  return visit_offset(type, [&]<class Offset>(Offset) { return join_values<Offset>(strings, allocator); });
}

bool are_valid_views(std::span<const BinaryView> views, std::span<const Buffer> buffers, bool is_text) noexcept {
  assert(views.size() <= most_views_checked_at_once);
  ViewWords unusual{};
#pragma GCC unroll 4
  for (const BinaryView& view : views) {
    prefetch_ahead(&view);
    unusual |= load<ViewWords>(&view) & masks_of(view).unusual;
  }
  const bool has_long = static_cast<std::uint32_t>(unusual[0]) != 0;
  const bool are_inline_views_plain = (unusual[0] >> 32 | unusual[1]) == 0;
  return (are_inline_views_plain || are_valid_inline_views(views, is_text)) &&
         (!has_long || are_valid_long_views(views, buffers, is_text));
}

}  // namespace inlay
