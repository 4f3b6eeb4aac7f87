// Reads strings into Arrow's classic layout: offsets into one buffer of bytes.

#include <algorithm>
#include <bit>

#include "base/prefetch.h"
#include "columnar/layouts.h"
#include "parquet/read/string_reader.h"

namespace inlay::parquet {
namespace {

using encoding::ByteSlice;
using encoding::SlicedBytes;

/// Copies a value of at most `Size` bytes, and whatever follows it.
template <std::size_t Size>
struct CopyFixed {
  void operator()(const std::uint8_t* from, std::size_t /*size*/, std::uint8_t* to) const noexcept {
    // Long values fill cache lines faster than the processor asks for them by itself.
    if constexpr (Size > 16) prefetch_ahead(to);
    std::memcpy(to, from, Size);
  }
};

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
  if (values.longest <= 16) return copy_each(CopyFixed<16>());
  if (values.longest <= 32) return copy_each(CopyFixed<32>());
  if (values.longest <= 48) return copy_each(CopyFixed<48>());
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
    const std::size_t total = total_size(count, slice_at);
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

}  // namespace

std::unique_ptr<ValueReader> make_offsets_reader(const Leaf& leaf, const AllocatorPtr& allocator) {
  if (leaf.type.layout() == Layout::offsets) return std::make_unique<OffsetsReader<std::int32_t>>(leaf, allocator);
  return std::make_unique<OffsetsReader<std::int64_t>>(leaf, allocator);
}

}  // namespace inlay::parquet
