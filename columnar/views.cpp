#include "columnar/views.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/utf8.h"
#include "columnar/byte_values.h"
#include "columnar/digits.h"

namespace inlay {
namespace {

/// A view in one vector register.
using ViewWords = std::uint64_t __attribute__((vector_size(sizeof(BinaryView))));

/// Which bytes of a view belong to an inline value, and which pad it.
struct ViewMasks {
  ViewWords value;
  ViewWords padding;
};

/// Both are empty for a value that is not inline.
const ViewMasks& masks_for(std::size_t size) noexcept {
  constexpr auto words_of = [](UInt128 mask) {
    return ViewWords{static_cast<std::uint64_t>(mask), static_cast<std::uint64_t>(mask >> 64)};
  };
  static constexpr auto masks = [words_of] {
    std::array<ViewMasks, BinaryView::max_inline + 2> all{};
    for (int bytes = 0; bytes <= BinaryView::max_inline; ++bytes) {
      const UInt128 value = (UInt128{1} << 8 * bytes) - 1;
      all[bytes] = {words_of(value << 32), words_of(~value << 32)};
    }
    return all;
  }();
  return masks[std::min(size, masks.size() - 1)];
}

const ViewMasks& masks_of(const BinaryView& view) noexcept { return masks_for(static_cast<std::uint32_t>(view.size)); }

constexpr bool is_ascii_word(std::uint64_t word) noexcept { return (word & in_each_byte(0x80)) == 0; }

/// The values are checked as one text, in which the zeros that replace their sizes keep them apart.
bool are_inline_values_utf8(std::span<const BinaryView> views) noexcept {
  ViewWords values[most_views_checked_at_once];
  for (std::size_t i = 0; i < views.size(); ++i) values[i] = load<ViewWords>(&views[i]) & masks_of(views[i]).value;
  return is_utf8({reinterpret_cast<const char*>(values), views.size_bytes()});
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
  const BinaryView* long_views[most_views_checked_at_once];
  std::size_t long_count = 0;
  ViewMasks seen{};
  for (const BinaryView& view : views) {
    seen.value |= load<ViewWords>(&view) & masks_of(view).value;
    seen.padding |= load<ViewWords>(&view) & masks_of(view).padding;
    long_views[long_count] = &view;  // The next view overwrites a short one.
    long_count += static_cast<std::uint32_t>(view.size) > BinaryView::max_inline ? 1 : 0;
  }
  if ((seen.padding[0] | seen.padding[1]) != 0) return false;
  if (is_text && !is_ascii_word(seen.value[0] | seen.value[1]) && !are_inline_values_utf8(views)) return false;
  for (const BinaryView* view : std::span(long_views, long_count)) {
    if (!is_valid_long_view(*view, buffers, is_text)) return false;
  }
  return true;
}

}  // namespace inlay
