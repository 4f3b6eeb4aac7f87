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
  bool have_one_size = false;  ///< Which is so exactly if their sizes add up to `longest` for each.
  bool are_adjacent = false;   ///< If so, they take exactly `max_bytes`.
};

/// Calls `copy_all` with the quickest copy that suits all of a block, which leaves no branch to mispredict.
template <class CopyAll>
[[gnu::always_inline]] inline void with_copy_for(std::size_t longest, const CopyAll& copy_all) {
  if (longest <= 8) return copy_all(CopyFixed<8>());
  if (longest <= 16) return copy_all(CopyFixed<16>());
  if (longest <= 32) return copy_all(CopyFixed<32>());
  if (longest <= 48) return copy_all(CopyFixed<48>());
  copy_all([](auto... value) { copy_value(value...); });
}

// These two copy the values to `to` from the offset `end` on, write where each ends, and return where the last does.
// Everything is passed by value, or else each store of bytes would make the compiler load it again.

/// Codes, hashes and UUIDs need no adding up of sizes, so no copy waits for the one before.
template <class Offset, class SliceAt>
std::size_t copy_of_one_size(const DenseValues values, const SliceAt slice_at, std::uint8_t* to, std::size_t end,
                             Offset* ends) {
  const std::size_t size = values.longest;
  std::uint8_t* next = to + end;
  if (values.are_adjacent) {
    std::memcpy(next, values.bytes + slice_at(0).start, values.max_bytes);
  } else {
    with_copy_for(size, [&](const auto copy) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < values.count; ++i, next += size) copy(values.bytes + slice_at(i).start, size, next);
    });
  }
  // Unsigned, because the caller checks only afterwards that the last fits.
  auto offset = static_cast<std::make_unsigned_t<Offset>>(end);
  for (std::size_t i = 0; i < values.count; ++i) ends[i] = static_cast<Offset>(offset += size);
  return end + values.count * size;
}

template <class Offset, class SliceAt>
std::size_t copy_of_any_size(const DenseValues values, const SliceAt slice_at, std::uint8_t* to, std::size_t end,
                             Offset* ends) {
  const auto copy_each = [&](const auto copy) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < values.count; ++i) {
      const ByteSlice value = slice_at(i);
      copy(values.bytes + value.start, value.size, to + end);
      end += value.size;
      ends[i] = static_cast<Offset>(end);
    }
  };
  if (values.are_adjacent) {
    std::memcpy(to + end, values.bytes + slice_at(0).start, values.max_bytes);
    copy_each([](auto... /*copied*/) {});
  } else {
    with_copy_for(values.longest, copy_each);
  }
  return end;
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
    constexpr std::size_t short_entry = 64;
    const std::size_t count = indices.size();
    const auto longest = static_cast<std::size_t>(longest_entry_);
    const auto all_entries = static_cast<std::size_t>(offsets[dictionary.length()] - offsets[0]);
    append_values({.bytes = dictionary.parts().buffers[1].data(),
                   .count = count,
                   .longest = longest,
                   .max_bytes = longest <= short_entry ? count * longest : admit(total_size(count, entry_at)),
                   .have_one_size = all_entries == dictionary.length() * longest},
                  entry_at, slots);
  }

  void append_nulls(std::size_t count) override { offsets_.append(count, offsets_.back()); }

 private:
  void append(const SlicedBytes& values, BitSpan slots) override {
    const auto slice_at = [slices = values.slices](std::size_t i) { return slices[i]; };
    const std::size_t count = values.slices.size();
    const std::size_t total = admit(total_size(values));
    append_values({.bytes = values.buffer->data(),
                   .count = count,
                   .longest = values.longest,
                   .max_bytes = total,
                   .have_one_size = total == count * values.longest,
                   .are_adjacent = values.gap == SlicedBytes::Gap::nothing},
                  slice_at, slots);
  }

  /// Returns `total`, or throws before any room is made for that many bytes if the budget lacks it.
  std::size_t admit(std::size_t total) {
    if (total > budget_->left()) budget_->spend(total);
    checked_offset<Offset>(bytes_.size() + total);
    return total;
  }

  template <class SliceAt>
  void append_values(const DenseValues& values, const SliceAt& slice_at, BitSpan slots) {
    make_room(values.max_bytes);
    BlockOf<Offset, read_block + 1> dense;
    Offset* const offsets = offsets_.extend(slots.size);
    // With one size, only memory bandwidth limits the writing of offsets, so streaming stores pay for a second pass.
    const bool streams = values.have_one_size && stores_ == encoding::StoreMode::streaming;
    Offset* const ends = slots.data != nullptr || streams ? dense.items + 1 : offsets;
    const std::size_t first = bytes_.size();
    const std::size_t end = values.have_one_size ? copy_of_one_size(values, slice_at, bytes_.data(), first, ends)
                                                 : copy_of_any_size(values, slice_at, bytes_.data(), first, ends);
    budget_->spend(end - first);
    bytes_.resize(checked_offset<Offset>(end));
    if (slots.data != nullptr) {
      dense.items[0] = static_cast<Offset>(first);
      spread_offsets(dense.items, slots, offsets);
    } else if (streams) {
      encoding::copy_values(ends, slots.size * sizeof(Offset), offsets, stores_);
    }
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
