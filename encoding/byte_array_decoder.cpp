#include "encoding/byte_array_decoder.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/bits.h"
#include "base/fail.h"
#include "encoding/delta_decoder.h"
#include "encoding/rearrange.h"

namespace inlay::encoding {
namespace {

using SizeBlock = std::array<std::uint32_t, ByteArrayDecoder::max_count>;

[[noreturn]] void fail_past_page() { fail(ErrorKind::corrupt, "a value runs past the end of the page"); }

SlicedBytes keep_selected(SlicedBytes all, const SelectionVector& selection, ByteSlice* scratch) {
  if (selection.is_all()) return all;
  gather_values(scratch, {selection.positions, selection.selected}, sizeof(ByteSlice), scratch);
  return {all.buffer, {scratch, selection.selected}, SlicedBytes::Gap::anything, all.longest};
}

class PlainByteArrayDecoder final : public ByteArrayDecoder {
 public:
  explicit PlainByteArrayDecoder(Buffer data) : data_(std::move(data)) {}

  SlicedBytes next(const SelectionVector& selection, ByteSlice* scratch, std::size_t /*max_bytes*/) override {
    constexpr std::size_t prefix = sizeof(std::uint32_t);
    const std::uint8_t* data = data_.data();
    const std::size_t end = data_.size();
    const std::size_t count = selection.count;
    std::size_t at = position_;
    std::size_t i = 0;
    // Each length tells where the next one is, so the loads wait for each other, unless the lengths are all the same.
    std::uint32_t longest = count == 0 ? 0 : load<std::uint32_t>(data + at);
    const std::size_t stride = prefix + longest;
    for (const std::size_t fitting = std::min(count, (end - at) / stride);
         i < fitting && load<std::uint32_t>(data + at) == longest; ++i, at += stride) {
      scratch[i] = {static_cast<std::uint32_t>(at + prefix), longest};
    }
    for (; i < count; ++i) {
      const auto size = load<std::uint32_t>(data + at);
      at += prefix;
      scratch[i] = {static_cast<std::uint32_t>(at), size};
      at += size;
      longest = std::max(longest, size);
      if (at > end) fail_past_page();
    }
    position_ = at;
    return keep_selected({&data_, {scratch, count}, SlicedBytes::Gap::length, longest}, selection, scratch);
  }

 private:
  Buffer data_;
  std::size_t position_ = 0;
};

class DeltaLengthByteArrayDecoder final : public ByteArrayDecoder {
 public:
  explicit DeltaLengthByteArrayDecoder(Buffer data)
      : data_(std::move(data)), sizes_(data_.bytes()), position_(data_.size() - sizes_.rest().size()) {}

  SlicedBytes next(const SelectionVector& selection, ByteSlice* scratch, std::size_t /*max_bytes*/) override {
    assert(selection.count <= max_count);
    const std::size_t count = selection.count;
    SizeBlock sizes;
    sizes_.read(count, sizes.data());
    std::size_t at = position_;
    std::uint32_t longest = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      scratch[i] = {static_cast<std::uint32_t>(at), sizes[i]};
      at += sizes[i];
      longest = std::max(longest, sizes[i]);
    }
    if (at > data_.size()) fail_past_page();
    position_ = at;
    return keep_selected({&data_, {scratch, count}, SlicedBytes::Gap::nothing, longest}, selection, scratch);
  }

 private:
  Buffer data_;
  DeltaDecoder sizes_;
  std::size_t position_;
};

/// Copies forwards, and up to 32 bytes too many. `from` may end where `to` starts.
void copy_loosely(const std::uint8_t* from, std::size_t size, std::uint8_t* to) noexcept {
  using Chunk = std::array<std::uint8_t, 16>;
  const auto first = load<Chunk>(from);
  const auto second = load<Chunk>(from + 16);
  store(to, first);
  store(to + 16, second);
  if (size > 32) std::memcpy(to + 32, from + 32, size - 32);
}

class DeltaByteArrayDecoder final : public ByteArrayDecoder {
 public:
  DeltaByteArrayDecoder(const Buffer& data, Bytes earlier, const AllocatorPtr& allocator)
      : prefixes_(data.bytes()), suffixes_(behind(prefixes_, data)), last_(0, allocator) {
    last_.append(earlier);
  }

  SlicedBytes next(const SelectionVector& selection, ByteSlice* scratch, std::size_t max_bytes) override {
    assert(selection.count <= max_count);
    SizeBlock prefixes;
    prefixes_.read(selection.count, prefixes.data());
    const std::uint8_t* suffixes = suffixes_.next(SelectionVector::all(selection.count), scratch, 0).buffer->data();
    const std::uint32_t longest = check_prefixes({prefixes.data(), selection.count}, scratch);
    std::size_t total = 0;
    for (std::size_t i = 0; i < selection.selected; ++i) {
      const std::size_t value = selection.is_all() ? i : selection.positions[i];
      total += prefixes[value] + scratch[value].size;
    }
    if (total > std::min<std::size_t>(max_bytes, INT32_MAX)) fail(ErrorKind::limit, "the values take {} bytes", total);

    built_ = {};
    ByteVector built(total, last_.allocator());
    last_.reserve(longest);
    if (selection.is_all()) {
      build_all({prefixes.data(), selection.count}, suffixes, scratch, built.data());
    } else {
      build_selected(selection, prefixes.data(), suffixes, scratch, built.data());
    }
    built_ = built.finish();
    return {&built_, {scratch, selection.selected}, SlicedBytes::Gap::nothing, longest};
  }

 private:
  static Buffer behind(const DeltaDecoder& deltas, const Buffer& data) {
    const std::size_t size = deltas.rest().size();
    return data.slice(data.size() - size, size);
  }

  Bytes last_value() const noexcept override { return last_; }

  /// Returns the size of the longest value.
  std::uint32_t check_prefixes(std::span<const std::uint32_t> prefixes, const ByteSlice* suffixes) const {
    std::size_t size = last_.size();
    std::size_t longest = 0;
    bool is_damaged = false;
    for (std::size_t i = 0; i < prefixes.size(); ++i) {
      is_damaged |= prefixes[i] > size;
      size = std::size_t{prefixes[i]} + suffixes[i].size;
      longest = std::max(longest, size);
    }
    if (is_damaged || longest > INT32_MAX) fail(ErrorKind::corrupt, "a prefix is longer than the value before it");
    return static_cast<std::uint32_t>(longest);
  }

  // In both of these, `slices` come in as the suffixes and go out as the values.

  void build_all(std::span<const std::uint32_t> prefixes, const std::uint8_t* suffixes, ByteSlice* slices,
                 std::uint8_t* out) {
    if (prefixes.empty()) return;
    const std::uint8_t* previous = last_.data();
    std::uint32_t at = 0;
    for (std::size_t i = 0; i < prefixes.size(); ++i) {
      const std::uint32_t prefix = prefixes[i];
      const ByteSlice suffix = slices[i];
      if (prefix != 0) copy_loosely(previous, prefix, out + at);
      copy_loosely(suffixes + suffix.start, suffix.size, out + at + prefix);
      previous = out + at;
      slices[i] = {at, prefix + suffix.size};
      at += prefix + suffix.size;
    }
    last_.clear();
    last_.append({previous, out + at});
  }

  void build_selected(const SelectionVector& selection, const std::uint32_t* prefixes, const std::uint8_t* suffixes,
                      ByteSlice* slices, std::uint8_t* out) {
    std::uint8_t* value = last_.data();
    auto size = static_cast<std::uint32_t>(last_.size());
    std::uint32_t at = 0;
    for (std::size_t i = 0, selected = 0; i < selection.count; ++i) {
      copy_loosely(suffixes + slices[i].start, slices[i].size, value + prefixes[i]);
      size = prefixes[i] + slices[i].size;
      if (selected == selection.selected || selection.positions[selected] != i) continue;
      copy_loosely(value, size, out + at);
      slices[selected++] = {at, size};
      at += size;
    }
    last_.resize(size);
  }

  DeltaDecoder prefixes_;
  DeltaLengthByteArrayDecoder suffixes_;
  ByteVector last_;
  Buffer built_;
};

}  // namespace

std::unique_ptr<ByteArrayDecoder> ByteArrayDecoder::create(Encoding encoding, const Buffer& data,
                                                           const AllocatorPtr& allocator,
                                                           const ByteArrayDecoder* earlier) {
  switch (encoding) {
    case Encoding::plain: return std::make_unique<PlainByteArrayDecoder>(data);
    case Encoding::delta_length_byte_array: return std::make_unique<DeltaLengthByteArrayDecoder>(data);
    case Encoding::delta_byte_array:
      return std::make_unique<DeltaByteArrayDecoder>(data, earlier != nullptr ? earlier->last_value() : Bytes(),
                                                     allocator);
    default: return nullptr;
  }
}

void ByteArrayDecoder::skip(std::size_t count) {
  static constexpr std::uint32_t no_position = 0;
  std::array<ByteSlice, 1024> scratch;
  for (std::size_t done = 0; done < count; done += scratch.size()) {
    next({std::min(scratch.size(), count - done), 0, &no_position}, scratch.data(), 0);
  }
}

}  // namespace inlay::encoding
