#include <algorithm>
#include <bit>

#include "base/utf8.h"
#include "columnar/layouts.h"
#include "encoding/rearrange.h"
#include "parquet/read/value_reader.h"
#include "parquet/read/views.h"

namespace inlay::parquet {
namespace {

using encoding::ByteSlice;
using encoding::SlicedBytes;
using SliceSpan = std::span<const ByteSlice>;

std::string_view text_between(const Buffer& buffer, ByteSlice first, ByteSlice last) {
  return {buffer.text().data() + first.start, last.start + last.size - first.start};
}

/// Checks whole stretches of the buffer, which is far quicker than checking each short value.
bool is_all_text(const SlicedBytes& values) {
  const auto& [buffer, slices, gap, longest] = values;
  if (gap == SlicedBytes::Gap::anything) {
    return std::ranges::all_of(slices,
                               [&](ByteSlice value) { return is_utf8(text_between(*values.buffer, value, value)); });
  }
  std::size_t first = 0;
  if (gap == SlicedBytes::Gap::nothing) {
    if (is_ascii(text_between(*buffer, slices.front(), slices.back()))) return true;
    bool is_cut_inside = false;
    for (const ByteSlice value : slices) {
      is_cut_inside |= is_utf8_continuation(buffer->text().data()[value.start]) & (value.size != 0);
    }
    if (is_cut_inside) return false;
  } else if (longest >= 0x80) {
    // A PLAIN length whose four bytes are all ASCII is valid UTF-8 itself, so only the others interrupt the check.
    for (std::size_t i = 1; i < slices.size(); ++i) {
      if ((slices[i].size & 0x8080'8080) == 0) continue;
      if (!is_utf8(text_between(*buffer, slices[first], slices[i - 1]))) return false;
      first = i;
    }
  }
  return is_utf8(text_between(*buffer, slices[first], slices.back()));
}

void check_utf8(const SlicedBytes& values) {
  if (values.slices.empty() || is_all_text(values)) return;
  for (const ByteSlice value : values.slices) {
    const std::string_view text = text_between(*values.buffer, value, value);
    if (!is_utf8(text)) fail(ErrorKind::corrupt, "the string {} is not valid UTF-8", quote(text));
  }
}

std::size_t total_size(SliceSpan slices) {
  std::size_t total = 0;
  for (const ByteSlice value : slices) total += value.size;
  return total;
}

/// Copies up to 64 bytes too many, which saves a call for short values.
[[gnu::always_inline]] inline void copy_value(const std::uint8_t* from, std::size_t size, std::uint8_t* to) {
  constexpr std::size_t step = Allocator::padding;
  constexpr std::size_t worth_a_call = 1024;
  std::memcpy(to, from, step);
  if (size > worth_a_call) [[unlikely]] {
    std::memcpy(to, from, size);
    return;
  }
  for (std::size_t done = step; done < size; done += step) std::memcpy(to + done, from + done, step);
}

/// A block of values that are not null.
struct DenseValues {
  const std::uint8_t* bytes;
  std::size_t count;
  std::size_t longest;
  std::size_t max_bytes;
  bool are_adjacent = false;  ///< If so, they take exactly `max_bytes`.
};

/// Copies the values to `to` from the offset `end` on, writes where each ends, and returns where the last does.
/// Everything is passed by value, or else each store of bytes would make the compiler load it again.
template <class Offset, class SliceAt>
std::size_t copy_dense(const DenseValues values, const SliceAt slice_at, std::uint8_t* to, std::size_t end,
                       Offset* ends) {
  const auto copy_each = [&](const auto copy) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < values.count; ++i) {
      const ByteSlice value = slice_at(i);
      copy(values.bytes + value.start, value.size, to + end);
      end += value.size;
      ends[i] = static_cast<Offset>(end);
    }
    return end;
  };
  if (values.are_adjacent) {
    std::memcpy(to + end, values.bytes + slice_at(0).start, values.max_bytes);
    return copy_each([](auto... /*copied*/) {});
  }
  // One size of copy for the whole block leaves no branch to mispredict.
  if (values.longest <= 16) return copy_each([](auto* from, auto /*size*/, auto* out) { std::memcpy(out, from, 16); });
  if (values.longest <= 32) return copy_each([](auto* from, auto /*size*/, auto* out) { std::memcpy(out, from, 32); });
  return copy_each([](auto... value) { copy_value(value...); });
}

/// Writes where each slot ends. `dense` has the start of the first value, and then the end of each.
template <class Offset>
void spread_offsets(const Offset* dense, BitSpan slots, Offset* out) {
  constexpr int few_values = 4;
  for (std::size_t first = 0; first < slots.size; first += 64, out += 64) {
    const std::size_t count = std::min<std::size_t>(slots.size - first, 64);
    std::uint64_t word = word_at(slots, first);
    if (std::popcount(word) <= few_values) {
      std::fill_n(out, count, *dense);
      for (; word != 0; word &= word - 1) std::fill(out + std::countr_zero(word), out + count, *++dense);
      continue;
    }
    for (std::size_t slot = 0; slot < count; ++slot, word >>= 1) {
      dense += word & 1;
      out[slot] = *dense;
    }
  }
}

/// Decodes and checks values; the classes below lay them out.
class StringReader : public ValueReader {
 public:
  StringReader(const Leaf& leaf, AllocatorPtr allocator) : leaf_(leaf), allocator_(std::move(allocator)) {}

  void start_page(Encoding encoding, const Buffer& values, bool carries_prefixes) final {
    decoder_ =
        encoding::ByteArrayDecoder::create(encoding, values, allocator_, carries_prefixes ? decoder_.get() : nullptr);
    if (decoder_ == nullptr) fail_on_encoding(encoding, leaf_);
  }

  void read(const encoding::SelectionVector& selection, BitSpan slots) final {
    BlockOf<ByteSlice> scratch;
    const SlicedBytes values = decoder_->next(selection, scratch.items, budget_->left());
    if (leaf_.type.is_string()) check_utf8(values);
    if (values.slices.empty()) return append_nulls(slots.size);
    append(values, slots);
  }

  void skip(std::size_t count) final { decoder_->skip(count); }

 protected:
  virtual void append(const SlicedBytes& values, BitSpan slots) = 0;

  const Leaf& leaf_;
  AllocatorPtr allocator_;

 private:
  std::unique_ptr<encoding::ByteArrayDecoder> decoder_;
};

template <class Offset>
class OffsetsReader final : public StringReader {
 public:
  OffsetsReader(const Leaf& leaf, const AllocatorPtr& allocator)
      : StringReader(leaf, allocator), offsets_(allocator), bytes_(allocator) {}

  void reserve(std::size_t slots) override {
    offsets_.reserve(slots + 1);
    offsets_.push_back(0);
  }

  Array finish(ArrayParts parts) override {
    bytes_.reserve(1);  // Even a dictionary of empty values needs its padding.
    parts.type = leaf_.type;
    parts.buffers = {offsets_.finish(), bytes_.finish()};
    return Array(std::move(parts));
  }

  void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                BitSpan slots) override {
    const Offset* offsets = dictionary.unchecked_offsets<Offset>().data();
    if (measured_entries_ != offsets) {
      measured_entries_ = offsets;
      longest_entry_ = 0;
      for (std::size_t i = 0; i < dictionary.length(); ++i)
        longest_entry_ = std::max(longest_entry_, offsets[i + 1] - offsets[i]);
    }
    const auto entry_at = [=](std::size_t i) {
      const Offset* entry = offsets + indices[i];
      return ByteSlice{static_cast<std::uint32_t>(entry[0]), static_cast<std::uint32_t>(entry[1] - entry[0])};
    };
    // Short entries are not worth adding up beforehand.
    constexpr Offset short_entry = 64;
    std::size_t max_bytes = indices.size() * longest_entry_;
    if (longest_entry_ > short_entry) max_bytes = admitted_size(indices.size(), entry_at);
    append_values(
        {dictionary.parts().buffers[1].data(), indices.size(), static_cast<std::size_t>(longest_entry_), max_bytes},
        entry_at, slots);
  }

  void append_nulls(std::size_t count) override { offsets_.append(count, offsets_.back()); }

 private:
  void append(const SlicedBytes& values, BitSpan slots) override {
    const auto slice_at = [slices = values.slices](std::size_t i) { return slices[i]; };
    const std::size_t count = values.slices.size();
    append_values({values.buffer->data(), count, values.longest, admitted_size(count, slice_at),
                   values.gap == SlicedBytes::Gap::nothing},
                  slice_at, slots);
  }

  /// The size of the values. Throws before any room is made for them if the budget lacks it.
  template <class SliceAt>
  std::size_t admitted_size(std::size_t count, const SliceAt& slice_at) {
    std::size_t total = 0;
    for (std::size_t i = 0; i < count; ++i) total += slice_at(i).size;
    if (total > budget_->left()) budget_->spend(total);
    checked_offset<Offset>(bytes_.size() + total);
    return total;
  }

  template <class SliceAt>
  void append_values(const DenseValues& values, const SliceAt& slice_at, BitSpan slots) {
    make_room(values.max_bytes);
    BlockOf<Offset, read_block + 1> dense;
    Offset* const offsets = offsets_.extend(slots.size);
    Offset* const ends = slots.data != nullptr ? dense.items + 1 : offsets;
    const std::size_t first = bytes_.size();
    const std::size_t end = copy_dense(values, slice_at, bytes_.data(), first, ends);
    budget_->spend(end - first);
    bytes_.resize(checked_offset<Offset>(end));
    if (slots.data == nullptr) return;
    dense.items[0] = static_cast<Offset>(first);
    spread_offsets(dense.items, slots, offsets);
  }

  /// Grows to the size that the slots so far predict, so that the bytes are seldom moved.
  void make_room(std::size_t bytes) {
    constexpr std::size_t max_reserved_bytes = 32 << 20;
    if (bytes_.size() + bytes < bytes_.capacity()) return;
    const double per_slot = static_cast<double>(bytes_.size()) / static_cast<double>(offsets_.size());
    const auto predicted =
        static_cast<std::size_t>(1.1 * per_slot * static_cast<double>(offsets_.capacity() - offsets_.size()));
    bytes_.reserve(bytes_.size() + bytes + 1 + std::min({predicted, budget_->left(), max_reserved_bytes}));
  }

  PooledVector<Offset> offsets_;
  ByteVector bytes_;
  const Offset* measured_entries_ = nullptr;
  Offset longest_entry_ = 0;
};

/// Long values stay where they are in their page or dictionary, which the array then keeps.
class ViewsReader final : public StringReader {
 public:
  ViewsReader(const Leaf& leaf, const AllocatorPtr& allocator)
      : StringReader(leaf, allocator), views_(allocator), copies_(allocator) {}

  void reserve(std::size_t slots) override { views_.reserve(slots); }

  Array finish(ArrayParts parts) override {
    if (copies_buffer_) buffers_[*copies_buffer_] = copies_.finish();
    copies_buffer_.reset();
    parts.type = leaf_.type;
    parts.buffers = std::move(buffers_);
    buffers_.clear();
    parts.buffers.insert(parts.buffers.begin(), views_.finish());
    return Array(std::move(parts));
  }

  void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                BitSpan slots) override {
    const std::vector<Buffer>& entries = dictionary.parts().buffers;
    BinaryView* views = views_.extend(slots.size);
    gather_dictionary_values(dictionary, indices, slots, views);
    // The entries point to buffer 0, which is right unless a page of another encoding came first.
    const std::size_t buffer = entries.size() > 1 ? position_of(entries[1]) : 0;
    for (std::size_t i = 0; buffer != 0 && i < slots.size; ++i) {
      if (views[i].size > BinaryView::max_inline) views[i].buffer = static_cast<std::int32_t>(buffer);
    }
  }

  void append_nulls(std::size_t count) override { views_.append(count, BinaryView{}); }

 private:
  void append(const SlicedBytes& values, BitSpan slots) override {
    const std::uint8_t* bytes = values.buffer->data();
    SliceSpan slices = values.slices;
    std::size_t buffer = 0;
    BlockOf<ByteSlice> moved;
    if (values.longest > BinaryView::max_inline && values.gap == SlicedBytes::Gap::anything) {
      slices = copy_selected(bytes, slices, moved.items);
      bytes = copies_.data();
      buffer = *copies_buffer_;
    } else if (values.longest > BinaryView::max_inline) {
      budget_->spend(text_between(*values.buffer, slices.front(), slices.back()).size());
      buffer = position_of(*values.buffer);
    }
    BlockOf<ByteSlice> scratch;
    if (slots.data != nullptr) {
      encoding::scatter_values(slices.data(), slots, sizeof(ByteSlice), scratch.items);  // Nulls become empty values.
      slices = {scratch.items, slots.size};
    }
    write_views(bytes, slices, buffer, views_.extend(slots.size), stores_);
  }

  std::size_t position_of(const Buffer& buffer) {
    if (buffers_.empty() || buffers_.back().data() != buffer.data()) buffers_.push_back(buffer);
    return buffers_.size() - 1;
  }

  /// Copies the values that a filter kept, so that a few of them do not keep whole pages in memory.
  SliceSpan copy_selected(const std::uint8_t* bytes, SliceSpan slices, ByteSlice* moved) {
    const std::size_t total = total_size(slices);
    budget_->spend(total);
    if (!copies_buffer_) {
      copies_buffer_ = buffers_.size();
      buffers_.emplace_back();
    }
    auto start = static_cast<std::uint32_t>(copies_.size());
    copies_.reserve(std::size_t{1} + checked_offset<std::int32_t>(start + total));
    copies_.resize(start + total);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      copy_value(bytes + slices[i].start, slices[i].size, copies_.data() + start);
      moved[i] = {start, slices[i].size};
      start += slices[i].size;
    }
    return {moved, slices.size()};
  }

  PooledVector<BinaryView> views_;
  std::vector<Buffer> buffers_;
  ByteVector copies_;
  std::optional<std::size_t> copies_buffer_;
};

}  // namespace

std::unique_ptr<ValueReader> make_string_reader(const Leaf& leaf, const AllocatorPtr& allocator) {
  switch (leaf.type.layout()) {
    case Layout::views: return std::make_unique<ViewsReader>(leaf, allocator);
    case Layout::large_offsets: return std::make_unique<OffsetsReader<std::int64_t>>(leaf, allocator);
    default: return std::make_unique<OffsetsReader<std::int32_t>>(leaf, allocator);
  }
}

}  // namespace inlay::parquet
