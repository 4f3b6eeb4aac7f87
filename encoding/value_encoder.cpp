#include "encoding/value_encoder.h"

#include <algorithm>
#include <bit>

#include "encoding/alp.h"
#include "encoding/bit_pack.h"
#include "encoding/encode_kernels.h"
#include "encoding/rle_encoder.h"
#include "encoding/varint.h"

namespace inlay::encoding {
namespace {

constexpr std::size_t written_miniblocks = 4;
constexpr std::size_t written_miniblock_values = 64;
constexpr std::size_t written_block_values = written_miniblocks * written_miniblock_values;

/// One block of DELTA_BINARY_PACKED: the differences between neighbouring `values`. They wrap at the word's width,
/// which keeps those of 32-bit words within the 32 bits that readers accept.
template <class Word>
void append_delta_block(std::span<const Word> values, ByteVector& out) {
  const std::size_t count = values.size() - 1;
  Word deltas[written_block_values];
  for (std::size_t i = 0; i < count; ++i) deltas[i] = values[i + 1] - values[i];
  const std::int64_t least = rank_range(std::span<const Word>(deltas, count), WordOrder::signed_integer).low;
  std::fill(deltas + count, deltas + written_block_values, static_cast<Word>(least));

  append_varint(to_zigzag(least), out);
  const std::size_t widths = out.size();
  out.append(written_miniblocks, 0);
  for (std::size_t miniblock = 0; miniblock * written_miniblock_values < count; ++miniblock) {
    const std::span part(deltas + miniblock * written_miniblock_values, written_miniblock_values);
    Word all_bits = 0;
    for (Word& delta : part) {
      delta -= static_cast<Word>(least);
      all_bits |= delta;
    }
    out[widths + miniblock] = static_cast<std::uint8_t>(std::bit_width(all_bits));
    append_bit_packed<Word>(part, std::bit_width(all_bits), out);
  }
}

template <class Word>
void append_delta_binary_packed(std::span<const Word> values, ByteVector& out) {
  append_varint(written_block_values, out);
  append_varint(written_miniblocks, out);
  append_varint(values.size(), out);
  append_varint(values.empty() ? 0 : to_zigzag(static_cast<std::make_signed_t<Word>>(values[0])), out);
  for (std::size_t first = 0; first + 1 < values.size(); first += written_block_values) {
    append_delta_block(values.subspan(first, std::min(written_block_values + 1, values.size() - first)), out);
  }
}

void append_delta_length_byte_array(const ValueBlock& strings, ByteVector& out) {
  PooledVector<std::uint32_t> sizes(out.allocator());
  ByteVector bytes(out.allocator());
  append_apart(strings, sizes, bytes);
  encoding::append_delta_length_byte_array(sizes, bytes, out);
}

std::size_t shared_prefix_size(std::string_view a, std::string_view b) noexcept {
  const std::size_t most = std::min(a.size(), b.size());
  for (std::size_t at = 0; at < most; at += 8) {
    const std::uint64_t differences = load<std::uint64_t>(a.data() + at) ^ load<std::uint64_t>(b.data() + at);
    if (differences != 0) return std::min<std::size_t>(most, at + std::countr_zero(differences) / 8);
  }
  return most;
}

void append_delta_byte_array(ValueFormat format, std::span<const std::string_view> strings, ByteVector& out) {
  PooledVector<std::uint32_t> prefixes(strings.size(), out.allocator());
  ByteVector scratch(out.allocator());
  const ValueBlock suffixes = make_string_block(format, strings.size(), scratch, [&](std::size_t i) {
    prefixes[i] = i == 0 ? 0 : static_cast<std::uint32_t>(shared_prefix_size(strings[i - 1], strings[i]));
    return std::string_view(strings[i].data() + prefixes[i], strings[i].size() - prefixes[i]);
  });
  append_delta_binary_packed<std::uint32_t>(prefixes, out);
  append_delta_length_byte_array(suffixes, out);
}

}  // namespace

void append_delta_length_byte_array(std::span<const std::uint32_t> sizes, Bytes bytes, ByteVector& out) {
  append_delta_binary_packed(sizes, out);
  out.append(bytes);
}

void append_encoded(Encoding encoding, ValueFormat format, Bytes plain, std::size_t count, ByteVector& out) {
  ByteVector scratch(out.allocator());
  const auto values = [&] { return take_plain(format, plain, count, scratch); };
  switch (encoding) {
    case Encoding::rle: return append_rle_with_length(plain, 1, out);
    case Encoding::delta_binary_packed:
      return format.width == 4 ? append_delta_binary_packed(values().as<std::uint32_t>(), out)
                               : append_delta_binary_packed(values().as<std::uint64_t>(), out);
    case Encoding::delta_length_byte_array: return append_delta_length_byte_array(values(), out);
    case Encoding::delta_byte_array: return append_delta_byte_array(format, values().as<std::string_view>(), out);
    case Encoding::byte_stream_split: return split_streams(plain, format.width, out.extend(plain.size()));
    case Encoding::alp: return append_alp(plain, format.width, out);
    default: return format.kind == ValueFormat::Kind::booleans ? append_bit_packed(plain, 1, out) : out.append(plain);
  }
}

}  // namespace inlay::encoding
