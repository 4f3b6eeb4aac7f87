#include "columnar/variant/primitives.h"

#include "columnar/byte_values.h"
#include "columnar/variant/encoder.h"
#include "columnar/variant/fields.h"

namespace inlay::variant {
namespace {

/// `count` binary values of one size. `put(row, out)` writes each, and may run into the next one or the padding.
template <class Put>
Array of_one_size(std::size_t count, std::size_t size, const AllocatorPtr& allocator, Put put) {
  ByteVector bytes(checked_offset<std::int32_t>(count * size), allocator);
  PooledVector<std::uint32_t> offsets(count + 1, allocator);
  std::uint32_t next = 0;
  for (std::uint32_t& offset : offsets) offset = std::exchange(next, next + static_cast<std::uint32_t>(size));
  std::uint8_t* const out = bytes.data();
  for (std::size_t row = 0; row < count; ++row) put(row, out + row * size);
  return Array({.type = TypeId::binary, .length = count, .buffers = {offsets.finish(), bytes.finish()}});
}

/// Nothing if a decimal has more digits than its type says.
std::optional<Array> encode_fixed_width(const Array& typed, VariantType type, const AllocatorPtr& allocator) {
  const std::size_t size = 1 + payload_sizes[static_cast<std::size_t>(type)];
  const std::size_t width = typed.type().byte_width();
  const char* const values = text_of(value_bytes(typed)).data();
  const std::array header{primitive_header(type), static_cast<std::uint8_t>(typed.type().scale())};
  const std::size_t header_size = is_decimal(type) ? 2 : 1;
  if (header_size + width > size) {
    const Int128 most = type == VariantType::decimal4 ? INT32_MAX : INT64_MAX;
    for (std::size_t row = 0; row < typed.length(); ++row) {
      const Int128 unscaled = read_signed({values + row * width, width});
      if ((unscaled > most || unscaled < -most) && !typed.is_null(row)) return {};
    }
  }
  return of_one_size(typed.length(), size, allocator, [=](std::size_t row, std::uint8_t* out) {
    store(out, header);
    store(out + header_size, read_signed({values + row * width, width}));
  });
}

Array encode_strings(const Array& typed, VariantType type, const AllocatorPtr& allocator) {
  constexpr std::size_t copied_at_once = 32;
  const ByteValues strings(typed);
  ByteVector bytes(allocator);
  bytes.reserve(typed.byte_size());
  PooledVector<std::int32_t> offsets(typed.length() + 1, allocator);
  offsets[0] = 0;
  const bool has_nulls = typed.null_count() != 0;
  for (std::size_t row = 0, end = typed.length(); row < end; ++row) {
    if (has_nulls && typed.is_null(row)) {
      append_null(bytes);
    } else if (const auto [text, readable] = strings.at(row);
               type == VariantType::string && text.size() <= copied_at_once && readable >= copied_at_once) {
      std::uint8_t* const out = bytes.extend(1 + text.size());
      out[0] = short_string_header(text.size());
      std::memcpy(out + 1, text.data(), copied_at_once);  // Runs into the padding.
    } else {
      append_bytes(type, text, bytes);
    }
    offsets[row + 1] = checked_offset<std::int32_t>(bytes.size());
  }
  return Array({.type = TypeId::binary, .length = typed.length(), .buffers = {offsets.finish(), bytes.finish()}});
}

}  // namespace

std::optional<Array> encode_primitives(const Array& typed, VariantType type, const AllocatorPtr& allocator) {
  std::optional<Array> values;
  if (ByteValues::suits(typed.type())) values = encode_strings(typed, type, allocator);
  if (typed.type().layout() == Layout::fixed) values = encode_fixed_width(typed, type, allocator);
  if (!values) return {};
  const auto put_metadata = [](std::size_t /*row*/, std::uint8_t* out) {
    std::memcpy(out, empty_metadata.data(), empty_metadata.size());
  };
  return Array({.type = storage_type(),
                .length = typed.length(),
                .validity = own_validity(typed, allocator),
                .children = {of_one_size(typed.length(), empty_metadata.size(), allocator, put_metadata), *values}});
}

}  // namespace inlay::variant
