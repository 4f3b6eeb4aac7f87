#include "parquet/write/leaf_values.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/prefetch.h"
#include "columnar/decimal_precision.h"
#include "columnar/json_cursor.h"
#include "columnar/layouts.h"
#include "columnar/time_scale.h"
#include "encoding/encode_kernels.h"
#include "encoding/key_kernels.h"
#include "encoding/rearrange.h"
#include "parquet/format/int96.h"

namespace inlay::parquet {
namespace {

using encoding::ValueBlock;

constexpr std::int64_t date64_ticks_in_a_day = ticks_per_day(TimeUnit::milliseconds);

/// Calls `visit(slot_at)` with a function from an index to its slot, so that a loop is compiled once for each kind.
template <class Visit>
decltype(auto) visit_slots(SlotList slots, Visit&& visit) {
  if (slots.positions == nullptr) return visit([first = slots.first](std::size_t i) { return first + i; });
  return visit([first = slots.first, positions = slots.positions](std::size_t i) { return first + positions[i]; });
}

template <class Word, class ValueAt>
ValueBlock gather_with(SlotList slots, ByteVector& scratch, ValueAt value_at) {
  return visit_slots(slots, [&](auto slot_at) {
    return encoding::make_word_block<Word>(slots.count, scratch, [=](std::size_t i) { return value_at(slot_at(i)); });
  });
}

template <class StringAt>
ValueBlock gather_strings_with(encoding::ValueFormat format, SlotList slots, ByteVector& scratch, StringAt string_at) {
  return visit_slots(slots, [&](auto slot_at) {
    return encoding::make_string_block(format, slots.count, scratch,
                                       [=](std::size_t i) { return string_at(slot_at(i)); });
  });
}

std::string_view inline_bytes(const BinaryView& view) noexcept {
  return {reinterpret_cast<const char*>(&view) + sizeof(view.size), static_cast<std::uint32_t>(view.size)};
}

/// Whether none of the first few is inline, so that a branch on that is likely to be predicted.
bool looks_all_long(const BinaryView* views, SlotList slots) noexcept {
  constexpr std::size_t sample = 32;
  for (std::size_t i = 0; i < std::min(sample, slots.count); ++i) {
    if (views[slots[i]].size <= BinaryView::max_inline) return false;
  }
  return true;
}

/// Strings that follow one another, whose sizes then need no adding up.
ValueBlock gather_neighbours(const char* bytes, std::span<const std::int32_t> offsets, ByteVector& scratch) {
  const std::size_t count = offsets.size() - 1;
  scratch.clear();
  auto* views = reinterpret_cast<std::string_view*>(scratch.extend(count * sizeof(std::string_view)));
  const std::size_t longest = encoding::view_strings(bytes, offsets, views);
  return {count, offsets.back() - offsets.front() + count * sizeof(std::uint32_t), views, longest};
}

/// The first index whose value `fits` refuses. The first pass has no branch, because there rarely is one.
template <class Fits>
std::optional<std::size_t> find_refused(SlotList slots, Fits fits) {
  const std::size_t accepted = visit_slots(slots, [&](auto slot_at) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < slots.count; ++i) count += fits(slot_at(i)) ? 1 : 0;
    return count;
  });
  for (std::size_t i = 0; accepted != slots.count && i < slots.count; ++i) {
    if (!fits(slots[i])) return i;
  }
  return {};
}

std::optional<std::string> find_text_that_is_not_json(const Array& texts, SlotList slots) {
  JsonTokenizer tokenizer;
  for (std::size_t i = 0; i < slots.count; ++i) {
    if (texts.is_null(slots[i])) continue;
    if (auto fault = json_syntax_error(texts.bytes_at(slots[i]), tokenizer)) return fault;
  }
  return {};
}

}  // namespace

LeafValues::ReachableBytes::ReachableBytes(const Buffer& buffer) noexcept : data_(buffer.text().data()) {
  if (buffer.is_padded() && data_ != nullptr) return;
  tail_start_ = buffer.size() - std::min(buffer.size(), encoding::string_reach);
  std::ranges::copy(buffer.text().substr(tail_start_), tail_);
}

LeafValues::LeafValues(const Array& array, const ColumnPlan& plan, const AllocatorPtr& allocator)
    : array_(array), plan_(plan), scratch_(allocator), converted_(allocator) {
  if (plan.format.has_strings()) {
    buffers_.reserve(array.parts().buffers.size());
    for (const Buffer& buffer : array.parts().buffers) buffers_.emplace_back(buffer);
  }
}

std::int64_t LeafValues::tick_factor() const noexcept {
  const TypeId id = array_.type().id();
  if (id != TypeId::time32 && id != TypeId::timestamp) return 1;
  return ticks_per_second(plan_.column->logical_type.unit) / ticks_per_second(array_.type().unit());
}

ValueBlock LeafValues::gather(SlotList slots) {
  if (slots.count == 0) return {};
  if (plan_.format.kind == encoding::ValueFormat::Kind::booleans) return gather_booleans(slots);
  if (!plan_.format.has_strings()) {
    return plan_.format.width == 4 ? gather_words<std::uint32_t>(slots) : gather_words<std::uint64_t>(slots);
  }
  if (plan_.column->physical_type == PhysicalType::int96) return gather_int96(slots);
  if (array_.type().id() == TypeId::timestamp) return gather_wide_timestamps(slots);
  return array_.type().is_decimal() ? gather_decimal_strings(slots) : gather_strings(slots);
}

ValueBlock LeafValues::gather_for_dictionary(SlotList slots) {
  const std::optional<ValueBlock> packed = slots.count != 0 && are_strings_short_ ? gather_packed(slots) : std::nullopt;
  return packed ? *packed : gather(slots);
}

/// Packs every slot from the first to the last, which is quicker than to pick some unless most are null.
std::optional<ValueBlock> LeafValues::gather_packed(SlotList slots) {
  const std::size_t span = slots[slots.count - 1] + 1 - slots.first;
  const Layout layout = array_.type().layout();
  if (plan_.format.kind != encoding::ValueFormat::Kind::strings || span > 4 * slots.count) return {};
  scratch_.clear();
  auto* packed = reinterpret_cast<encoding::PackedString*>(scratch_.extend(span * sizeof(encoding::PackedString)));
  std::optional<std::size_t> size;
  if (layout == Layout::views) {
    size = encoding::pack_views(&array_.unchecked_values<BinaryView>()[slots.first], span, packed);
  } else if (layout == Layout::offsets && buffers_[1].is_before_tail(array_.unchecked_offsets()[slots.first + span])) {
    size = encoding::pack_strings(buffers_[1].at(0), array_.unchecked_offsets().subspan(slots.first, span + 1), packed);
  }
  are_strings_short_ = size.has_value();
  if (!size) return {};
  if (span != slots.count) {
    encoding::gather_values(packed, {slots.positions, slots.count}, sizeof *packed, packed);
    size = 0;  // A null may have bytes.
    for (const encoding::PackedString& string : std::span(packed, slots.count))
      *size += encoding::unpack_string(string).size();
  }
  return ValueBlock{slots.count, *size + slots.count * plan_.format.length_size(), packed, encoding::max_packed_size,
                    true};
}

ValueBlock LeafValues::gather_booleans(SlotList slots) {
  const BitSpan bits = array_.bits();
  if (slots.positions != nullptr) {
    return encoding::make_word_block<std::uint8_t>(slots.count, scratch_,
                                                   [=](std::size_t i) { return bits[slots[i]]; });
  }
  scratch_.clear();
  encoding::unpack_to_bytes(bits.subspan(slots.first, slots.count), scratch_.extend(slots.count));
  return {slots.count, slots.count, scratch_.data()};
}

template <class Word>
ValueBlock LeafValues::gather_words(SlotList slots) {
  const DataType& type = array_.type();
  const std::uint8_t* values = value_bytes(array_).data();
  const auto widen = [&]<class Narrow>(Narrow) {
    return gather_with<Word>(slots, scratch_,
                             [=](std::size_t slot) { return load<Narrow>(values + slot * sizeof(Narrow)); });
  };
  const std::size_t width = type.byte_width();
  if (width == 1) return type.is_signed_integer() ? widen(std::int8_t{}) : widen(std::uint8_t{});
  if (width == 2) return type.is_signed_integer() ? widen(std::int16_t{}) : widen(std::uint16_t{});
  if (width < sizeof(Word)) return widen(std::int32_t{});  // A decimal.
  if (type.id() == TypeId::date64) {
    return gather_with<Word>(slots, scratch_, [=](std::size_t slot) {
      return load<std::int64_t>(values + slot * 8) / date64_ticks_in_a_day;
    });
  }
  if (const auto factor = static_cast<Word>(tick_factor()); factor != 1) {
    return gather_with<Word>(slots, scratch_,
                             [=](std::size_t slot) { return load<Word>(values + slot * width) * factor; });
  }
  if (width > sizeof(Word)) {  // A decimal, which keeps its low word.
    return gather_with<Word>(slots, scratch_, [=](std::size_t slot) {
      prefetch_ahead(values + slot * width);
      return load<Word>(values + slot * width);
    });
  }
  const std::size_t size = slots.count * width;
  if (slots.positions == nullptr) return {slots.count, size, values + slots.first * width};
  scratch_.clear();
  encoding::gather_values(values + slots.first * width, {slots.positions, slots.count}, width, scratch_.extend(size));
  return {slots.count, size, scratch_.data()};
}

ValueBlock LeafValues::gather_views(SlotList slots) {
  const BinaryView* views = array_.unchecked_values<BinaryView>().data();
  const ReachableBytes* buffers = buffers_.data();
  const std::size_t offset = array_.parts().offset;
  const auto inline_start = [offset](std::size_t slot) {
    return (offset + slot) * sizeof(BinaryView) + sizeof(BinaryView::size);
  };
  if (looks_all_long(views, slots)) {
    return gather_strings_with(plan_.format, slots, scratch_, [=](std::size_t slot) {
      const BinaryView& view = views[slot];
      prefetch_ahead(&view);
      if (view.size <= BinaryView::max_inline) [[unlikely]]
        return std::string_view(buffers[0].at(inline_start(slot)), view.size);
      return std::string_view(buffers[view.buffer + 1].at(view.offset), view.size);
    });
  }
  const bool are_all_inline = buffers_.size() == 1;
  if (are_all_inline && slots.positions == nullptr && buffers[0].is_before_tail(inline_start(slots[slots.count - 1]))) {
    return encoding::make_string_block(plan_.format, slots.count, scratch_,
                                       [own = views + slots.first](std::size_t i) { return inline_bytes(own[i]); });
  }
  return gather_strings_with(plan_.format, slots, scratch_, [=](std::size_t slot) {
    const BinaryView& view = views[slot];
    prefetch_ahead(&view);
    const auto [buffer, start] = place_of(view, offset + slot);
    return std::string_view(buffers[buffer].at(start), view.size);
  });
}

ValueBlock LeafValues::gather_strings(SlotList slots) {
  const auto gather_by = [&](auto string_at) { return gather_strings_with(plan_.format, slots, scratch_, string_at); };
  const ReachableBytes* buffers = buffers_.data();
  const std::size_t offset = array_.parts().offset;
  if (array_.type().layout() == Layout::fixed) {
    return gather_by([=, width = array_.type().byte_width()](std::size_t slot) {
      return std::string_view(buffers[0].at((offset + slot) * width), width);
    });
  }
  if (array_.type().layout() == Layout::views) return gather_views(slots);
  if (array_.type().layout() == Layout::offsets && slots.positions == nullptr) {
    const std::span<const std::int32_t> offsets = array_.unchecked_offsets().subspan(slots.first, slots.count + 1);
    if (buffers[1].is_before_tail(offsets.back())) return gather_neighbours(buffers[1].at(0), offsets, scratch_);
  }
  return visit_offset(array_.type(), [&]<class Offset>(Offset) {
    const Offset* offsets = array_.unchecked_offsets<Offset>().data();
    return gather_by([=](std::size_t slot) {
      return std::string_view(buffers[1].at(offsets[slot]), offsets[slot + 1] - offsets[slot]);
    });
  });
}

/// Big-endian: at the column's length if it has one, and otherwise in as few bytes as keep the sign.
ValueBlock LeafValues::gather_decimal_strings(SlotList slots) {
  const std::uint8_t* values = value_bytes(array_).data();
  const std::size_t width = array_.type().byte_width();
  const std::size_t length = plan_.format.width;
  const std::size_t stride = std::max(width, length);
  converted_.clear();
  char* converted = reinterpret_cast<char*>(converted_.extend(slots.count * stride));
  return encoding::make_string_block(plan_.format, slots.count, scratch_, [=](std::size_t i) {
    const std::uint8_t* value = values + slots[i] * width;
    char* end = converted + (i + 1) * stride;
    const char sign = value[width - 1] >= 0x80 ? '\xFF' : '\0';
    if (stride != width) std::memset(end - stride, sign, stride - width);
    for (std::size_t at = 0; at < width; at += 4)
      store(end - at - 4, __builtin_bswap32(load<std::uint32_t>(value + at)));
    const char* start = end - (length != 0 ? length : width);
    while (length == 0 && end - start > 1 && start[0] == sign && ((start[1] ^ sign) & 0x80) == 0) ++start;
    return std::string_view(start, end - start);
  });
}

ValueBlock LeafValues::gather_int96(SlotList slots) {
  const std::int64_t* values = array_.unchecked_values<std::int64_t>().data();
  const std::int64_t per_day = ticks_per_day(array_.type().unit());
  const std::int64_t nanoseconds_per_tick = nanoseconds_in(array_.type().unit());
  const std::size_t width = plan_.format.width;
  converted_.clear();
  char* converted = reinterpret_cast<char*>(converted_.extend(slots.count * width));
  return encoding::make_string_block(plan_.format, slots.count, scratch_, [=](std::size_t i) {
    const std::int64_t ticks = values[slots[i]];
    const std::int64_t borrow = ticks % per_day < 0 ? 1 : 0;
    Int96{(ticks % per_day + borrow * per_day) * nanoseconds_per_tick, ticks / per_day - borrow}.put(converted +
                                                                                                     i * width);
    return std::string_view(converted + i * width, width);
  });
}

ValueBlock LeafValues::gather_wide_timestamps(SlotList slots) {
  const std::int64_t* values = array_.unchecked_values<std::int64_t>().data();
  const std::int64_t factor = tick_factor();
  const std::size_t width = plan_.format.width;
  converted_.clear();
  char* converted = reinterpret_cast<char*>(converted_.extend(slots.count * width));
  return encoding::make_string_block(plan_.format, slots.count, scratch_, [=](std::size_t i) {
    store(converted + i * width, Int128{values[slots[i]]} * factor);  // The next value, or padding, takes the surplus.
    return std::string_view(converted + i * width, width);
  });
}

std::optional<std::string> LeafValues::find_unstorable(SlotList slots) const {
  const DataType& type = array_.type();
  if (type.is_decimal()) {
    if (!visit_precision_test(array_, [&](const auto& fits) { return find_refused(slots, fits); })) return {};
    return too_many_digits_for(type);
  }
  if (plan_.column->logical_type.kind == LogicalType::Kind::json) return find_text_that_is_not_json(array_, slots);
  if (!type.is_temporal()) return {};
  const bool is_int96 = plan_.column->physical_type == PhysicalType::int96;
  const bool is_time_of_day = time_scale_of(type).kind == TimeScale::Kind::time_of_day;
  if (!is_int96 && !is_time_of_day && type.id() != TypeId::date64 && tick_factor() == 1) return {};

  const std::uint8_t* values = value_bytes(array_).data();
  const auto ticks_at = [values, is_narrow = type.byte_width() == 4](std::size_t slot) -> std::int64_t {
    return is_narrow ? load<std::int32_t>(values + slot * 4) : load<std::int64_t>(values + slot * 8);
  };
  std::optional<std::size_t> index;
  if (is_int96) {
    const std::int64_t per_day = ticks_per_day(type.unit());
    index = find_refused(slots, [=](std::size_t slot) {
      return is_within<std::uint64_t>(ticks_at(slot) / per_day + Int96::julian_day_of_1970, INT32_MAX);
    });
  } else if (is_time_of_day) {
    const std::uint64_t day = ticks_per_day(type.unit());
    index = find_refused(slots, [=](std::size_t slot) { return static_cast<std::uint64_t>(ticks_at(slot)) < day; });
  } else if (type.id() == TypeId::date64) {
    index = find_refused(slots, [=](std::size_t slot) {
      const std::int64_t days = ticks_at(slot) / date64_ticks_in_a_day;
      return static_cast<std::int32_t>(days) * date64_ticks_in_a_day == ticks_at(slot);
    });
  } else {
    const std::uint64_t most = INT64_MAX / tick_factor();
    index = find_refused(slots, [=](std::size_t slot) { return is_within<std::uint64_t>(ticks_at(slot), most); });
  }
  if (!index) return {};
  const std::string_view fault =
      type.id() == TypeId::date64 ? "is not a whole day that a DATE holds" : "is out of range";
  return fmt::format("{} as a {} {}", ticks_at(slots[*index]), printable(type.to_string()), fault);
}

}  // namespace inlay::parquet
