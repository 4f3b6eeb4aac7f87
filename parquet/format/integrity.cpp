#include "parquet/format/integrity.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/bits.h"
#include "base/fail.h"
#include "compression/codec.h"
#include "encoding/varint.h"

namespace inlay::parquet {

/// How one version of the seal is stored: the entries, their count, the footer's CRC, and the ending. An entry is an
/// offset and a CRC. Numbers are little-endian.
struct SealFormat {
  std::string_view ending;
  unsigned bits_per_byte;
  std::size_t offset_size;
  std::size_t word_size;  ///< The size of a CRC or of the count.

  constexpr std::size_t entry_size() const noexcept { return offset_size + word_size; }

  /// Unused bits count too, so that flipping one changes the number.
  std::uint64_t read_number(const std::uint8_t* bytes, std::size_t size) const noexcept {
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < size; ++i) number += std::uint64_t{bytes[i]} << bits_per_byte * i;
    return number;
  }
  std::uint64_t offset_at(const std::uint8_t* bytes) const noexcept { return read_number(bytes, offset_size); }
  std::uint64_t word_at(const std::uint8_t* bytes) const noexcept { return read_number(bytes, word_size); }

  /// Stored offsets, read as plain little-endian numbers, keep their order. A search compares those, which is quicker.
  std::uint64_t search_key_at(const std::uint8_t* entry) const noexcept {
    return load<std::uint64_t>(entry) & low_bits(8 * offset_size);
  }
  std::uint64_t search_key_of(std::uint64_t offset) const noexcept {
    std::uint64_t key = 0;
    for (std::size_t i = 0; i < offset_size; ++i)
      key |= (offset >> bits_per_byte * i & low_bits(bits_per_byte)) << 8 * i;
    return key;
  }

  void append_number(std::uint64_t number, std::size_t size, ByteVector& out) const {
    for (std::uint8_t& byte : std::span(out.extend(size), size)) {
      byte = static_cast<std::uint8_t>(number & low_bits(bits_per_byte));
      number >>= bits_per_byte;
    }
  }
};

namespace {

using namespace std::string_view_literals;

/// Lies behind the footer's struct. A SealBuilder's entries have this form too, since checkpoints hold their CRC.
constexpr SealFormat version_1{"inlaySL1"sv, 8, 6, 4};
/// Lies inside the struct, whose stop byte ends it. It uses seven bits of each byte, because the Thrift library of
/// older Rust readers skips an unknown field only if it is valid UTF-8.
constexpr SealFormat version_2{"inlaySL2\0"sv, 7, 7, 5};

// What leads from `column_orders`, field 7, to the extension field, 32767, whose id needs Thrift's long form.
//
// fastparquet knows only the short form. It would take the id for the size of field 7, and read 64 KiB past its buffer.
// So two empty integers come first, which other readers skip. fastparquet files both under the id 22, which it never
// writes back, and takes the second one's value for the end of the struct.
constexpr std::uint8_t extension_field_header[] = {
    0xF5, 0x00,                    // 22: i32 0
    0x05, 0xFE, 0xFF, 0x03, 0x00,  // 32767: i32 0
    0x08, 0xFE, 0xFF, 0x03,        // 32767: binary
};

/// An ending this close to ours is a damaged one. No other writer's footer comes near.
bool nearly_ends_with(std::string_view footer, std::string_view ending) noexcept {
  constexpr int max_flipped_bits = 3;
  if (footer.size() < ending.size()) return false;
  footer.remove_prefix(footer.size() - ending.size());
  int flipped = 0;
  for (std::size_t i = 0; i < ending.size(); ++i) {
    flipped += std::popcount(static_cast<std::uint8_t>(footer[i] ^ ending[i]));
  }
  return flipped <= max_flipped_bits;
}

[[noreturn]] void fail_on_damaged_footer() { fail(ErrorKind::corrupt, "checksum mismatch in the footer"); }

}  // namespace

Seal::Seal(const Buffer& footer) {
  const SealFormat& format = nearly_ends_with(footer.text(), version_2.ending) ? version_2 : version_1;
  if (!nearly_ends_with(footer.text(), format.ending)) return;

  const std::size_t tail_size = 2 * format.word_size + format.ending.size();
  if (!footer.text().ends_with(format.ending) || footer.size() < tail_size) fail_on_damaged_footer();
  const std::size_t count_offset = footer.size() - tail_size;
  const std::size_t crc_offset = count_offset + format.word_size;
  if (crc32_of(footer.bytes().first(crc_offset)) != format.word_at(footer.data() + crc_offset))
    fail_on_damaged_footer();

  const std::size_t size = format.word_at(footer.data() + count_offset) * format.entry_size();
  if (size > count_offset) fail(ErrorKind::corrupt, "the footer's checksums do not fit in it");
  entries_ = footer.slice(count_offset - size, size);
  format_ = &format;
}

void Seal::check_entry(std::uint64_t offset, Bytes part, std::string_view what) const {
  const auto count = static_cast<std::uint32_t>(entries_.size() / format_->entry_size());
  const auto entry_at = [this](std::size_t index) { return entries_.data() + index * format_->entry_size(); };
  const auto entries = std::views::iota(std::uint32_t{0}, count) | std::views::transform(entry_at);
  const auto found =
      std::ranges::lower_bound(entries, format_->search_key_of(offset), {},
                               [this](const std::uint8_t* entry) { return format_->search_key_at(entry); });
  if (found == entries.end() || format_->offset_at(*found) != offset ||
      format_->word_at(*found + format_->offset_size) != crc32_of(part)) {
    fail(ErrorKind::corrupt, "checksum mismatch in the {} at byte {}", what, offset);
  }
}

void SealBuilder::add(std::uint64_t offset, Bytes part) {
  if (offset > low_bits(8 * version_1.offset_size)) fail(ErrorKind::limit, "a file cannot pass 256 TiB");
  version_1.append_number(offset, version_1.offset_size, entries_);
  version_1.append_number(crc32_of(part), version_1.word_size, entries_);
}

void SealBuilder::finish(std::uint32_t fields_crc, const std::function<void(Bytes)>& write) const {
  constexpr std::size_t stop_byte = 1;
  constexpr std::size_t piece_size = 16 << 10;  // So that the entries are never in memory twice.
  const std::size_t count = entries_.size() / version_1.entry_size();
  const std::size_t size = count * version_2.entry_size() + 2 * version_2.word_size + version_2.ending.size();
  std::uint32_t crc = fields_crc;
  ByteVector piece(entries_.allocator());
  piece.append(extension_field_header);
  encoding::append_varint(size - stop_byte, piece);
  for (const std::uint8_t* entry = entries_.begin(); entry != entries_.end(); entry += version_1.entry_size()) {
    version_2.append_number(version_1.offset_at(entry), version_2.offset_size, piece);
    version_2.append_number(version_1.word_at(entry + version_1.offset_size), version_2.word_size, piece);
    if (piece.size() < piece_size) continue;
    crc = crc32_of(piece, crc);
    write(piece);
    piece.clear();
  }
  version_2.append_number(count, version_2.word_size, piece);
  version_2.append_number(crc32_of(piece, crc), version_2.word_size, piece);
  piece.append(bytes_of(version_2.ending));
  write(piece);
}

}  // namespace inlay::parquet
