#include "ipc/flatten.h"

#include <algorithm>
#include <unordered_map>

#include "columnar/layouts.h"
#include "columnar/time_scale.h"
#include "columnar/validate.h"

namespace inlay::ipc {
namespace {

template <class Visit>
void for_each_null_row(const Array& array, Visit&& visit) {
  for (std::size_t first = 0; array.null_count() != 0 && first < array.length(); first += 64) {
    std::uint64_t nulls = ~word_at(array.validity(), first) & low_bits(array.length() - first);
    for (; nulls != 0; nulls &= nulls - 1) visit(first + std::countr_zero(nulls));
  }
}

bool is_all_zero(const std::uint8_t* bytes, std::size_t size) {
  if (size == sizeof(std::uint64_t)) return load<std::uint64_t>(bytes) == 0;
  if (size == sizeof(std::uint32_t)) return load<std::uint32_t>(bytes) == 0;
  return std::all_of(bytes, bytes + size, [](std::uint8_t byte) { return byte == 0; });
}

Buffer copy_bits(BitSpan bits, const AllocatorPtr& allocator) {
  BitmapBuilder copy(allocator);
  copy.append(bits);
  return copy.finish();
}

/// Arrow allows no time of day outside the day, and other readers refuse one.
void check_times_of_day(const Array& array) {
  const DataType& type = array.type();
  if (time_scale_of(type).kind != TimeScale::Kind::time_of_day) return;
  visit_integer(stored_integer(type), [&]<class Ticks>(Ticks) {
    const std::uint64_t day = ticks_per_day(type.unit());
    for_each_valid_row(array, [&, ticks = array.values<Ticks>()](std::size_t row) {
      if (static_cast<std::uint64_t>(ticks[row]) < day) return;
      fail(ErrorKind::invalid_input, "{} as a {} is out of range", ticks[row], type.to_string());
    });
  });
}

/// The strings or lists, with nothing in their null rows.
template <class Offset>
Array with_empty_nulls(const Array& array, const AllocatorPtr& allocator) {
  const std::span<const Offset> offsets = array.offsets<Offset>();
  const BitSpan is_valid = array.validity();
  PooledVector<Offset> kept(offsets.size(), allocator);
  Offset end = kept[0] = 0;
  for (std::size_t row = 0; row < is_valid.size; ++row) {
    kept[row + 1] = end += (offsets[row + 1] - offsets[row]) * static_cast<Offset>(is_valid[row]);
  }
  ArrayParts parts{.type = array.type(),
                   .length = array.length(),
                   .null_count = array.null_count(),
                   .validity = copy_bits(is_valid, allocator),
                   .buffers = {kept.finish()}};
  if (array.type().is_list()) {
    const Array items = spanned_items(array);
    checked_offset<std::uint32_t>(items.length());
    PooledVector<std::uint32_t> positions(allocator);
    for_each_valid_row(array, [&](std::size_t row) {
      for (Offset item = offsets[row]; item < offsets[row + 1]; ++item) positions.push_back(item - offsets[0]);
    });
    items.validate();
    parts.children.push_back(take(items, positions, allocator));
  } else {
    const Bytes held = array.parts().buffers[1].bytes();
    ByteVector bytes(allocator);
    bytes.reserve(end);
    for_each_valid_row(
        array, [&](std::size_t row) { bytes.append(held.subspan(offsets[row], offsets[row + 1] - offsets[row])); });
    parts.buffers.push_back(bytes.finish());
  }
  return Array(std::move(parts));
}

/// A mask can make rows null and leave their bytes or items in place.
Array without_hidden_values(const Array& array, const AllocatorPtr& allocator) {
  if (!has_offsets(array.type().layout())) return array;
  return visit_offset(array.type(), [&]<class Offset>(Offset) {
    const std::span<const Offset> offsets = array.offsets<Offset>();
    bool hides_values = false;
    for_each_null_row(array, [&](std::size_t row) { hides_values |= offsets[row] != offsets[row + 1]; });
    return hides_values ? with_empty_nulls<Offset>(array, allocator) : array;
  });
}

class Flattener {
 public:
  Flattener(const DictionaryHook& on_dictionary, const AllocatorPtr& allocator)
      : on_dictionary_(on_dictionary), allocator_(allocator) {}

  void add(const Array& given, const DictionaryIds& ids) {
    validate_top_level(given);
    check_times_of_day(given);
    const Array array = without_hidden_values(given, allocator_);
    const DataType& type = array.type();
    out_.nodes.emplace_back(array.length(), array.null_count());
    if (type.id() == TypeId::null) return;
    out_.buffers.push_back(array.null_count() != 0 ? copy_bits(array.validity(), allocator_) : Buffer());
    if (has_offsets(type.layout())) visit_offset(type, [&]<class Offset>(Offset) { add_offsets<Offset>(array); });
    if (type.is_list()) add(spanned_items(array), ids.children[0]);
    switch (type.layout()) {
      case Layout::bits: out_.buffers.push_back(copy_bits(array.bits(), allocator_)); break;
      case Layout::fixed: out_.buffers.push_back(values_of(array)); break;
      case Layout::dictionary: out_.buffers.push_back(values_of(on_dictionary_(array, ids))); break;
      case Layout::views: add_views(array); break;
      case Layout::offsets:
      case Layout::large_offsets: {
        const ItemRange span = spanned_by(array);
        out_.buffers.push_back(array.parts().buffers[1].slice(span.first, span.count));
        break;
      }
      case Layout::structure:
        for (std::size_t i = 0; i < ids.children.size(); ++i) add(array.field(i), ids.children[i]);
        break;
      default: break;
    }
  }

  FlatArrays finish() { return std::move(out_); }

 private:
  static Buffer first_buffer_of(const Array& array) {
    const std::size_t start = array.parts().offset * array.type().byte_width();
    return array.parts().buffers[0].slice(start, first_buffer_size(array.type(), array.length()));
  }

  /// Null rows may hold whatever their memory last held, which must not reach a file.
  Buffer values_of(const Array& array) const {
    const std::size_t width = array.type().byte_width();
    Buffer values = first_buffer_of(array);
    bool are_zero = true;
    for_each_null_row(array,
                      [&](std::size_t row) { are_zero = are_zero && is_all_zero(values.data() + row * width, width); });
    if (are_zero) return values;
    ByteVector cleared(allocator_);
    cleared.append(values.bytes());
    for_each_null_row(array, [&](std::size_t row) { std::memset(cleared.data() + row * width, 0, width); });
    return cleared.finish();
  }

  template <class Offset>
  void add_offsets(const Array& array) {
    const std::span<const Offset> offsets = array.offsets<Offset>();
    if (offsets[0] == 0) return out_.buffers.push_back(first_buffer_of(array));
    PooledVector<Offset> rebased(offsets.size(), allocator_);
    std::ranges::transform(offsets, rebased.begin(), [first = offsets[0]](Offset offset) { return offset - first; });
    out_.buffers.push_back(rebased.finish());
  }

  /// The byte buffers go as they are if the rows use them from end to end. After a slice or a filter they do not.
  void add_views(const Array& array) {
    const std::span<const Buffer> held = std::span(array.parts().buffers).subspan(1);
    const std::span<const BinaryView> views = array.values<BinaryView>();
    std::size_t held_bytes = 0;
    std::size_t used_bytes = 0;
    std::vector<std::size_t> covered(held.size());
    for (const Buffer& buffer : held) held_bytes += buffer.size();
    for_each_valid_row(array, [&](std::size_t row) {
      const BinaryView& view = views[row];
      if (view.size <= BinaryView::max_inline) return;
      used_bytes += view.size;
      const auto start = static_cast<std::size_t>(view.offset);
      if (std::size_t& end = covered[view.buffer]; start <= end) end = std::max<std::size_t>(end, start + view.size);
    });
    const std::size_t views_position = out_.buffers.size();
    out_.buffers.push_back(values_of(array));
    if (std::ranges::equal(covered, held, {}, {}, &Buffer::size)) {
      out_.buffers.insert(out_.buffers.end(), held.begin(), held.end());
    } else {
      add_compact_bytes(array, views_position, std::min(used_bytes, held_bytes), used_bytes > held_bytes);
    }
    out_.view_buffer_counts.push_back(static_cast<std::int64_t>(out_.buffers.size() - views_position - 1));
  }

  /// With `are_shared`, rows that view the same bytes go on doing so.
  void add_compact_bytes(const Array& array, std::size_t views_position, std::size_t used_bytes, bool are_shared) {
    PooledVector<BinaryView> views(allocator_);
    views.append(out_.buffers[views_position].as<BinaryView>());
    ByteVector bytes(allocator_);
    bytes.reserve(std::min<std::size_t>(used_bytes, INT32_MAX));
    std::unordered_map<const char*, std::size_t> first_rows;
    for (std::size_t row = 0; row < views.size(); ++row) {
      if (views[row].size <= BinaryView::max_inline) continue;
      const std::size_t first =
          are_shared ? first_rows.try_emplace(array.bytes_at(row).data(), row).first->second : row;
      if (first != row && views[first].size == views[row].size) {
        views[row] = views[first];
        continue;
      }
      if (bytes.size() + views[row].size > INT32_MAX) out_.buffers.push_back(bytes.finish());
      views[row].buffer = static_cast<std::int32_t>(out_.buffers.size() - views_position - 1);
      views[row].offset = static_cast<std::int32_t>(bytes.size());
      bytes.append(bytes_of(array.bytes_at(row)));
    }
    if (!bytes.empty()) out_.buffers.push_back(bytes.finish());
    out_.buffers[views_position] = views.finish();
  }

  const DictionaryHook& on_dictionary_;
  const AllocatorPtr& allocator_;
  FlatArrays out_;
};

}  // namespace

void FlatArrays::append(FlatArrays&& more) {
  nodes.insert(nodes.end(), more.nodes.begin(), more.nodes.end());
  std::ranges::move(more.buffers, std::back_inserter(buffers));
  view_buffer_counts.insert(view_buffer_counts.end(), more.view_buffer_counts.begin(), more.view_buffer_counts.end());
}

FlatArrays flatten(const Array& array, const DictionaryIds& ids, const DictionaryHook& on_dictionary,
                   const AllocatorPtr& allocator) {
  Flattener flattener(on_dictionary, allocator);
  flattener.add(array, ids);
  return flattener.finish();
}

}  // namespace inlay::ipc
