#pragma once

#include <inlay/buffer.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"

// Values on their way into a page. "Plain form" is their PLAIN encoding, except that a boolean takes a byte.

namespace inlay::encoding {

/// All that an encoder knows of a column's type.
struct ValueFormat {
  enum class Kind { booleans, words, fixed_strings, strings };

  Kind kind = Kind::words;
  std::size_t width = 0;  ///< In plain form: 1 for booleans, 4 or 8 for words, and 0 for `strings`.

  bool has_strings() const noexcept { return kind == Kind::fixed_strings || kind == Kind::strings; }
  /// What plain form puts before each value.
  std::size_t length_size() const noexcept { return kind == Kind::strings ? sizeof(std::uint32_t) : 0; }
};

/// How many bytes may be read from the start of any string in a ValueBlock, however short the string is.
constexpr std::size_t string_reach = Allocator::padding;

/// A string of up to seven bytes in one word: its bytes, then a one, and then zeros.
using PackedString = std::uint64_t;
constexpr std::size_t max_packed_size = sizeof(PackedString) - 1;

inline std::string_view unpack_string(const PackedString& packed) noexcept {
  return {reinterpret_cast<const char*>(&packed), static_cast<std::size_t>(std::bit_width(packed)) / 8};
}

/// Borrowed values, none of them null.
struct ValueBlock {
  std::size_t count = 0;
  std::size_t plain_size = 0;
  const void* data = nullptr;  ///< Booleans or words in plain form, or a string_view for each string.
  std::size_t longest = 0;     ///< The size of the longest string.
  bool is_packed = false;      ///< Whether `data` has a PackedString for each string. Only a dictionary takes those.

  template <class T>
  std::span<const T> as() const noexcept {
    return {static_cast<const T*>(data), count};
  }
};

/// The block of `string_at(0)` to `string_at(count - 1)`, whose views go into `scratch`.
template <class StringAt>
ValueBlock make_string_block(ValueFormat format, std::size_t count, ByteVector& scratch, StringAt string_at) {
  scratch.clear();
  auto* views = reinterpret_cast<std::string_view*>(scratch.extend(count * sizeof(std::string_view)));
  std::size_t bytes = 0;
  std::size_t longest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view value = string_at(i);
    views[i] = value;
    bytes += value.size();
    longest = value.size() > longest ? value.size() : longest;
  }
  return {count, bytes + count * format.length_size(), views, longest};
}

/// The block of `word_at(0)` to `word_at(count - 1)`, which go into `scratch`.
template <class Word, class WordAt>
ValueBlock make_word_block(std::size_t count, ByteVector& scratch, WordAt word_at) {
  scratch.clear();
  Word* __restrict words = reinterpret_cast<Word*>(scratch.extend(count * sizeof(Word)));
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
  for (std::size_t i = 0; i < count; ++i) words[i] = static_cast<Word>(word_at(i));
  return {count, count * sizeof(Word), words};
}

/// Masks a string's first `string_reach` bytes down to its own, a word at a time. `size` is at most that reach.
class StringMask {
 public:
  explicit StringMask(std::size_t size) noexcept : mask_(edge.data() + string_reach - size) {}
  std::uint64_t word(const void* string, std::size_t index) const noexcept {
    return load<std::uint64_t>(static_cast<const char*>(string) + 8 * index) & load<std::uint64_t>(mask_ + 8 * index);
  }

 private:
  static constexpr auto edge = [] {
    std::array<std::uint8_t, 2 * string_reach> bytes{};
    for (std::size_t i = 0; i < string_reach; ++i) bytes[i] = 0xFF;
    return bytes;
  }();
  const std::uint8_t* mask_;
};

void append_plain(ValueFormat format, const ValueBlock& values, ByteVector& out);

/// Appends the strings' bytes to `bytes`, and their sizes to `sizes`.
void append_apart(const ValueBlock& strings, PooledVector<std::uint32_t>& sizes, ByteVector& bytes);

/// Takes `count` values off the front of `plain`, which append_plain wrote to pooled memory.
ValueBlock take_plain(ValueFormat format, Bytes& plain, std::size_t count, ByteVector& scratch);

}  // namespace inlay::encoding
