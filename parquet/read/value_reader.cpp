#include "parquet/read/value_reader.h"

#include <inlay/parquet_metadata.h>

#include <algorithm>

#include "base/bits.h"
#include "base/fail.h"
#include "encoding/bit_select.h"
#include "encoding/fixed_width_decoder.h"
#include "encoding/rearrange.h"
#include "encoding/rle_decoder.h"
#include "parquet/format/statistics_trust.h"
#include "parquet/read/conversion.h"
#include "parquet/read/string_reader.h"

namespace inlay::parquet {
namespace {

using encoding::SelectionVector;

class NullReader final : public ValueReader {
 public:
  void reserve(std::size_t /*slots*/) override {}
  Array finish(ArrayParts parts) override { return Array({.length = parts.length}); }
  void start_page(Encoding /*encoding*/, const Buffer& /*values*/, bool /*carries_prefixes*/) override {}
  void read(const SelectionVector& /*selection*/, BitSpan /*slots*/) override {}
  void skip(std::size_t /*count*/) override {}
  void append_dictionary_values(const Array& /*dictionary*/, std::span<const std::uint32_t> /*indices*/,
                                BitSpan /*slots*/) override {}
  void append_nulls(std::size_t /*count*/) override {}
};

class BooleanReader final : public ValueReader {
 public:
  BooleanReader(const Leaf& leaf, const AllocatorPtr& allocator) : leaf_(leaf), bits_(allocator) {}

  void reserve(std::size_t slots) override { bits_.reserve(slots); }

  Array finish(ArrayParts parts) override {
    parts.type = leaf_.type;
    parts.buffers = {bits_.finish()};
    return Array(std::move(parts));
  }

  void start_page(Encoding encoding, const Buffer& values, bool /*carries_prefixes*/) override {
    constexpr std::size_t length_size = sizeof(std::uint32_t);
    is_plain_ = encoding == Encoding::plain;
    if (!is_plain_ && encoding != Encoding::rle) fail_on_encoding(encoding, leaf_);
    plain_ = {values.data(), 0, 8 * values.size()};
    runs_ = encoding::RleDecoder(values.bytes().subspan(std::min(length_size, values.size())), 1);
  }

  void read(const SelectionVector& selection, BitSpan slots) override {
    BlockBits scratch;
    BitSpan dense = encoding::bits_in(scratch.items, selection.count);
    if (is_plain_) {
      dense = take_plain(selection.count);
    } else {
      runs_.read_bits(selection.count, scratch.items);
    }
    if (selection.is_all()) return append(dense, slots);
    append_bits_at(dense, {selection.positions, selection.selected}, slots);
  }

  void skip(std::size_t count) override {
    if (is_plain_) {
      take_plain(count);
    } else {
      runs_.skip(count);
    }
  }

  void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                BitSpan slots) override {
    append_bits_at(dictionary.bits(), indices, slots);
  }

  void append_nulls(std::size_t count) override { bits_.append(count, false); }

 private:
  BitSpan take_plain(std::size_t count) {
    if (count > plain_.size) fail(ErrorKind::corrupt, "the values run past the end of the page");
    const BitSpan taken = plain_.subspan(0, count);
    plain_ = plain_.subspan(count, plain_.size - count);
    return taken;
  }

  void append_bits_at(BitSpan entries, std::span<const std::uint32_t> indices, BitSpan slots) {
    BlockBits selected{};
    for (std::size_t i = 0; i < indices.size(); ++i)
      selected.items[i / 64] |= std::uint64_t{entries[indices[i]]} << i % 64;
    append(encoding::bits_in(selected.items, indices.size()), slots);
  }

  void append(BitSpan dense, BitSpan slots) {
    BlockBits scratch;
    bits_.append(slots.data == nullptr ? dense : encoding::deposit_bits(dense, slots, scratch.items));
  }

  const Leaf& leaf_;
  BitmapBuilder bits_;
  bool is_plain_ = true;
  BitSpan plain_;
  encoding::RleDecoder runs_;
};

/// Values go through up to four steps: decoding, selection, conversion and scattering. The last one that they need
/// writes to the array, unless that is streamed.
class FixedReader final : public ValueReader {
 public:
  FixedReader(const Leaf& leaf, const AllocatorPtr& allocator)
      : leaf_(leaf),
        conversion_(leaf),
        stored_width_(plain_width(leaf.descriptor)),
        width_(leaf.type.byte_width()),
        values_(allocator),
        decoded_(allocator),
        converted_(allocator) {}

  void reserve(std::size_t slots) override { values_.reserve(std::max<std::size_t>(slots * width_, 1)); }

  Array finish(ArrayParts parts) override {
    decoded_ = ByteVector(values_.allocator());
    converted_ = ByteVector(values_.allocator());
    parts.type = leaf_.type;
    parts.buffers = {values_.finish()};
    return Array(std::move(parts));
  }

  void start_page(Encoding encoding, const Buffer& values, bool carries_prefixes) override {
    const PhysicalType physical = leaf_.descriptor.physical_type;
    const bool is_integer = physical == PhysicalType::int32 || physical == PhysicalType::int64;
    const bool is_floating = physical == PhysicalType::float32 || physical == PhysicalType::float64;
    decoder_ = nullptr;
    if (stored_width_ != 0 && (is_integer || encoding != Encoding::delta_binary_packed) &&
        (is_floating || encoding != Encoding::alp)) {
      decoder_ = encoding::FixedWidthDecoder::create(encoding, values.bytes(), stored_width_);
    }
    const encoding::ByteArrayDecoder* earlier = carries_prefixes ? bytes_decoder_.get() : nullptr;
    bytes_decoder_ = decoder_ == nullptr && physical >= PhysicalType::byte_array
                         ? encoding::ByteArrayDecoder::create(encoding, values, values_.allocator(), earlier)
                         : nullptr;
    if (decoder_ == nullptr && bytes_decoder_ == nullptr) fail_on_encoding(encoding, leaf_);
  }

  void read(const SelectionVector& selection, BitSpan slots) override {
    const std::size_t bytes = slots.size * width_;
    std::uint8_t* out = values_.extend(bytes);
    const bool has_nulls = slots.data != nullptr;
    const bool streams = stores_ == encoding::StoreMode::streaming;
    std::uint8_t* dense_out = has_nulls || streams ? reserved(converted_, selection.selected * width_) : out;
    const std::uint8_t* values =
        decoder_ != nullptr ? decode(selection, dense_out) : decode_byte_arrays(selection, dense_out);
    if (has_nulls) {
      std::uint8_t* scattered = streams ? reserved(decoded_, bytes) : out;
      encoding::scatter_values(values, slots, width_, scattered);
      values = scattered;
    }
    if (values != out) encoding::copy_values(values, bytes, out, stores_);
  }

  void skip(std::size_t count) override {
    if (decoder_ != nullptr) return decoder_->skip(count);
    bytes_decoder_->skip(count);
  }

  void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                BitSpan slots) override {
    gather_dictionary_values(dictionary, indices, slots, values_.extend(slots.size * width_));
  }

  void append_nulls(std::size_t count) override { std::memset(values_.extend(count * width_), 0, count * width_); }

 private:
  static std::uint8_t* reserved(ByteVector& scratch, std::size_t size) {
    scratch.reserve(size + 1);
    return scratch.data();
  }

  /// Returns the selected and converted values, which are in `out` unless the page has them as they are.
  const std::uint8_t* decode(const SelectionVector& selection, std::uint8_t* out) {
    const bool converts = !conversion_.is_identity();
    if (selection.is_all() && !converts) return decoder_->next(selection.count, out);
    std::uint8_t* scratch = reserved(decoded_, selection.count * stored_width_);
    const std::uint8_t* stored = decoder_->next(selection.count, scratch);
    if (!selection.is_all()) {
      encoding::gather_values(stored, {selection.positions, selection.selected}, stored_width_,
                              converts ? scratch : out);
      stored = scratch;
    }
    if (converts) conversion_.apply(stored, selection.selected, out);
    return out;
  }

  const std::uint8_t* decode_byte_arrays(const SelectionVector& selection, std::uint8_t* out) {
    constexpr std::size_t longest_decimal = 1024;  // Far more sign bytes than any writer adds.
    BlockOf<encoding::ByteSlice> scratch;
    const auto values =
        bytes_decoder_->next(selection, scratch.items, selection.selected * std::max(stored_width_, longest_decimal));
    for (std::size_t i = 0; i < values.slices.size(); ++i) {
      const Bytes value = values.buffer->bytes().subspan(values.slices[i].start, values.slices[i].size);
      if (stored_width_ == 0) {
        conversion_.apply_to_decimal(value, out + i * width_);
      } else if (value.size() == stored_width_) {
        conversion_.apply(value.data(), 1, out + i * width_);
      } else {
        fail(ErrorKind::corrupt, "a value has {} bytes in a column of {}", value.size(), stored_width_);
      }
    }
    return out;
  }

  const Leaf& leaf_;
  ValueConversion conversion_;
  std::size_t stored_width_;
  std::size_t width_;
  std::unique_ptr<encoding::FixedWidthDecoder> decoder_;
  std::unique_ptr<encoding::ByteArrayDecoder> bytes_decoder_;  // For the pages that give each value's length.
  ByteVector values_;
  ByteVector decoded_;
  ByteVector converted_;
};

}  // namespace

std::size_t ByteBudget::left() const noexcept {
  return bytes_ - std::min(bytes_, spent_.load(std::memory_order_relaxed));
}

void ByteBudget::spend(std::size_t bytes) {
  if (spent_.fetch_add(bytes, std::memory_order_relaxed) + bytes > bytes_) {
    fail(ErrorKind::limit, "the batch has more than {} bytes", bytes_);
  }
}

std::unique_ptr<ValueReader> ValueReader::create(const Leaf& leaf, const AllocatorPtr& allocator) {
  switch (leaf.type.layout()) {
    case Layout::null: return std::make_unique<NullReader>();
    case Layout::bits: return std::make_unique<BooleanReader>(leaf, allocator);
    case Layout::fixed: return std::make_unique<FixedReader>(leaf, allocator);
    case Layout::dictionary: return make_dictionary_reader(leaf, allocator);
    case Layout::views: return make_views_reader(leaf, allocator);
    default: return make_offsets_reader(leaf, allocator);
  }
}

void ValueReader::fail_on_encoding(Encoding encoding, const Leaf& leaf) {
  if (to_string(encoding) == "UNKNOWN") {
    fail(ErrorKind::unsupported, "a page has the unknown encoding {}", static_cast<int>(encoding));
  }
  fail(ErrorKind::corrupt, "a page of {} cannot have the encoding {}", to_string(leaf.descriptor.physical_type),
       to_string(encoding));
}

void ValueReader::gather_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                           BitSpan slots, void* out) const {
  BlockOf<std::uint32_t> scattered;
  if (slots.data != nullptr) {
    encoding::scatter_values(indices.data(), slots, sizeof(std::uint32_t), scattered.items);
    indices = {scattered.items, slots.size};
  }
  encoding::gather_values(dictionary.parts().buffers[0].data(), indices, dictionary.type().byte_width(), out, stores_);
}

Leaf with_value_type(Leaf leaf) {
  leaf.type = DataType(leaf.type.value_type());
  return leaf;
}

Array read_plain(const Leaf& leaf, const Buffer& values, BitSpan slots, const AllocatorPtr& allocator) {
  const std::size_t present = slots.data != nullptr ? count_set(slots) : slots.size;
  const std::size_t width = plain_width(leaf.descriptor);
  const bool is_bits = leaf.descriptor.physical_type == PhysicalType::boolean;
  if (present > (is_bits ? 8 * values.size() : values.size() / (width != 0 ? width : sizeof(std::uint32_t)))) {
    fail(ErrorKind::corrupt, "{} bytes cannot hold {} values", values.size(), present);
  }
  const Leaf plain = with_value_type(leaf);
  if (present == slots.size && plain.type.layout() == Layout::fixed && ValueConversion(plain).is_identity() &&
      reinterpret_cast<std::uintptr_t>(values.data()) % Allocator::alignment == 0 && values.is_padded()) {
    return Array({.type = plain.type, .length = present, .buffers = {values}});
  }
  const std::unique_ptr<ValueReader> reader = ValueReader::create(plain, allocator);
  ByteBudget unlimited;
  reader->begin(slots.size, unlimited);
  reader->start_page(Encoding::plain, values, false);
  for (std::size_t first = 0; first < slots.size; first += read_block) {
    const BitSpan block = slots.subspan(first, std::min(read_block, slots.size - first));
    reader->read(SelectionVector::all(block.data != nullptr ? count_set(block) : block.size), block);
  }
  BitmapBuilder validity(allocator);
  if (present != slots.size) validity.append(slots);
  return reader->finish({.length = slots.size, .null_count = slots.size - present, .validity = validity.finish()});
}

}  // namespace inlay::parquet
