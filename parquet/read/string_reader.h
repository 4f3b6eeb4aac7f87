#pragma once

#include <cstring>
#include <memory>

#include "parquet/read/value_reader.h"

namespace inlay::parquet {

/// Decodes and checks text and binary values. Its subclasses lay them out.
class StringReader : public ValueReader {
 public:
  StringReader(const Leaf& leaf, AllocatorPtr allocator) : leaf_(leaf), allocator_(std::move(allocator)) {}

  void start_page(Encoding encoding, const Buffer& values, bool carries_prefixes) final;
  void read(const encoding::SelectionVector& selection, BitSpan slots) final;
  void skip(std::size_t count) final { decoder_->skip(count); }

 protected:
  /// There is at least one value.
  virtual void append(const encoding::SlicedBytes& values, BitSpan slots) = 0;

  const Leaf& leaf_;
  AllocatorPtr allocator_;

 private:
  std::unique_ptr<encoding::ByteArrayDecoder> decoder_;
};

std::unique_ptr<ValueReader> make_offsets_reader(const Leaf& leaf, const AllocatorPtr& allocator);
std::unique_ptr<ValueReader> make_views_reader(const Leaf& leaf, const AllocatorPtr& allocator);

/// From the start of the first value to the end of the last.
inline std::string_view text_between(const Buffer& buffer, encoding::ByteSlice first, encoding::ByteSlice last) {
  return {buffer.text().data() + first.start, last.start + last.size - first.start};
}

/// The size of `count` values, where `slice_at(i)` gives each one's place.
template <class SliceAt>
std::size_t total_size(std::size_t count, const SliceAt& slice_at) {
  std::size_t total = 0;
  for (std::size_t i = 0; i < count; ++i) total += slice_at(i).size;
  return total;
}

/// The total size of the values, of which there is at least one.
inline std::size_t total_size(const encoding::SlicedBytes& values) {
  using Gap = encoding::SlicedBytes::Gap;
  const auto slices = values.slices;
  if (values.gap == Gap::anything) return total_size(slices.size(), [=](std::size_t i) { return slices[i]; });
  const std::size_t gaps = values.gap == Gap::length ? (slices.size() - 1) * sizeof(std::uint32_t) : 0;
  return text_between(*values.buffer, slices.front(), slices.back()).size() - gaps;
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

}  // namespace inlay::parquet
