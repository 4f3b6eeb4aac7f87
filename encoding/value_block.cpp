#include "encoding/value_block.h"

#include <cstring>

#include "base/prefetch.h"

namespace inlay::encoding {
namespace {

/// Copies `step` bytes of each string whatever its size, and more only where it has more. The excess is overwritten by
/// the next string, or lands in the padding.
template <std::size_t step>
void copy_strings(std::span<const std::string_view> strings, std::size_t length_size, std::uint8_t* out) noexcept {
  static_assert(step <= string_reach);
  for (const std::string_view string : strings) {
    prefetch_ahead(string.data());
    store(out, static_cast<std::uint32_t>(string.size()));
    out += length_size;
    if (string.size() <= step) [[likely]] {
      std::memcpy(out, string.data(), step);
    } else {
      std::memcpy(out, string.data(), string.size());
    }
    out += string.size();
  }
}

}  // namespace

void append_plain(ValueFormat format, const ValueBlock& values, ByteVector& out) {
  if (!format.has_strings()) return out.append({static_cast<const std::uint8_t*>(values.data), values.plain_size});
  const auto copy = values.longest <= 16   ? copy_strings<16>
                    : values.longest <= 32 ? copy_strings<32>
                    : values.longest <= 48 ? copy_strings<48>
                                           : copy_strings<64>;
  copy(values.as<std::string_view>(), format.length_size(), out.extend(values.plain_size));
}

void append_apart(const ValueBlock& strings, PooledVector<std::uint32_t>& sizes, ByteVector& bytes) {
  ValueBlock bare = strings;
  bare.plain_size = 0;
  std::uint32_t* __restrict next = sizes.extend(strings.count);
  for (const std::string_view string : strings.as<std::string_view>()) {
    *next++ = static_cast<std::uint32_t>(string.size());
    bare.plain_size += string.size();
  }
  if (bare.plain_size != 0) append_plain({ValueFormat::Kind::fixed_strings}, bare, bytes);
}

ValueBlock take_plain(ValueFormat format, Bytes& plain, std::size_t count, ByteVector& scratch) {
  ValueBlock block{count, count * format.width, plain.data()};
  if (format.has_strings()) {
    block = make_string_block(format, count, scratch, [format, next = text_of(plain).data()](std::size_t) mutable {
      const std::size_t size = format.length_size() != 0 ? load<std::uint32_t>(next) : format.width;
      next += format.length_size() + size;
      return std::string_view(next - size, size);
    });
  }
  plain = plain.subspan(block.plain_size);
  return block;
}

}  // namespace inlay::encoding
