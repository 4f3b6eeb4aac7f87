#include <snappy-c.h>
#include <snappy-sinksource.h>
#include <snappy.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "compression/library_codec.h"

namespace inlay {
namespace {

/// What comes before `size` bytes that are stored as one literal: that size, and then the literal's tag and length.
class LiteralHeader {
 public:
  explicit LiteralHeader(std::size_t size) noexcept {
    constexpr std::size_t lengths_in_tag = 60;
    std::size_t rest = size;
    for (; rest >= 0x80; rest >>= 7) add(rest | 0x80);
    add(rest);
    const std::size_t length = size - 1;
    const std::size_t length_bytes = length < lengths_in_tag ? 0 : bytes_for_bits(std::bit_width(length));
    add((length_bytes == 0 ? length : lengths_in_tag - 1 + length_bytes) << 2);
    for (std::size_t i = 0; i < length_bytes; ++i) add(length >> 8 * i);
  }

  Bytes bytes() const noexcept { return {bytes_.data(), size_}; }

 private:
  void add(std::size_t byte) noexcept { bytes_[size_++] = static_cast<std::uint8_t>(byte); }

  std::array<std::uint8_t, 10> bytes_{};
  std::size_t size_ = 0;
};

bool states_size(Bytes input, std::size_t size) {
  std::size_t stated = 0;
  return snappy::GetUncompressedLength(text_of(input).data(), input.size(), &stated) && stated == size;
}

class SnappyCodec final : public Codec {
 public:
  // The densest element copies 64 bytes and takes 3.
  SnappyCodec() noexcept : Codec({.name = "snappy", .max_ratio = 22, .max_block_bytes = UINT32_MAX}) {}

  /// Snappy cannot be told to stop early, so its input is cut where the wanted bytes are likely to end.
  void decompress_prefix(Bytes input, MutableBytes out, std::size_t wanted) const override {
    const std::size_t guess = (wanted + out.size() / 64) * input.size() / std::max<std::size_t>(out.size(), 1) + 256;
    if (guess < input.size() - input.size() / 8 && states_size(input, out.size())) {
      snappy::ByteArraySource source(text_of(input).data(), guess);
      snappy::UncheckedByteArraySink sink(reinterpret_cast<char*>(out.data()));
      if (snappy::UncompressAsMuchAsPossible(&source, &sink) >= wanted) return;
    }
    decompress(input, out);
  }

  bool is_stored_uncompressed(Bytes input, std::size_t size) const noexcept override {
    return size != 0 && size < std::min<std::size_t>(input.size(), UINT32_MAX) &&
           std::ranges::equal(input.first(input.size() - size), LiteralHeader(size).bytes());
  }

 private:
  std::size_t compress_bound(std::size_t size) const override { return snappy::MaxCompressedLength(size); }

  std::optional<std::size_t> compress_block(Bytes input, MutableBytes out, int /*level*/) const override {
    // The C call always reaches the shared library; cmake/Core.cmake says why that matters.
    std::size_t size = out.size();
    const auto status =
        snappy_compress(text_of(input).data(), input.size(), reinterpret_cast<char*>(out.data()), &size);
    if (status != SNAPPY_OK) return std::nullopt;
    if (is_worth_compressing(size, input.size()) || input.empty() ||
        is_stored_uncompressed(out.first(size), input.size()))
      return size;
    // The gain is too small. Stored as one literal, the bytes can be read in place.
    const LiteralHeader header(input.size());
    std::ranges::copy(header.bytes(), out.begin());
    std::memcpy(&out[header.bytes().size()], input.data(), input.size());
    return header.bytes().size() + input.size();
  }

  bool decompress_block(Bytes input, MutableBytes out) const override {
    const std::string_view compressed = text_of(input);
    return states_size(input, out.size()) &&
           snappy::RawUncompress(compressed.data(), compressed.size(), reinterpret_cast<char*>(out.data()));
  }
};

}  // namespace

const Codec& snappy_codec() noexcept { return immortal<SnappyCodec>(); }

}  // namespace inlay
