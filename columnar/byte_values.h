#pragma once

#include <inlay/array.h>

#include <cassert>
#include <string_view>

#include "columnar/layouts.h"

namespace inlay {

/// Array::bytes_at for inner loops, over a valid array of strings or binary values with offsets or views. It borrows
/// the array. A null row's view may point anywhere, so it must not be asked for.
class ByteValues {
 public:
  struct Value {
    std::string_view bytes;
    /// How many bytes may be read from its start. A copy of one fixed size is quicker than one of the value's own.
    std::size_t readable;
  };

  static bool suits(const DataType& type) noexcept {
    return has_byte_offsets(type.layout()) || type.layout() == Layout::views;
  }

  ByteValues() = default;
  explicit ByteValues(const Array& array) noexcept
      : layout_(array.type().layout()),
        first_row_(array.parts().offset),
        slots_(value_bytes(array).data()),
        buffers_(array.parts().buffers.data()) {
    assert(suits(array.type()));
    if (layout_ != Layout::views && !buffers_[1].empty()) readable_ = readable_part(buffers_[1]);
  }

  std::string_view operator[](std::size_t row) const noexcept { return at(row).bytes; }

  [[gnu::always_inline]] Value at(std::size_t row) const noexcept {
    if (layout_ == Layout::offsets) return between<std::uint32_t>(row);
    if (layout_ == Layout::large_offsets) return between<std::uint64_t>(row);
    const BinaryView& view = reinterpret_cast<const BinaryView*>(slots_)[row];
    const auto [buffer, start] = place_of(view, first_row_ + row);
    return within(readable_part(buffers_[buffer]), start, view.size);
  }

 private:
  static std::string_view readable_part(const Buffer& buffer) noexcept {
    return {buffer.text().data(), buffer.size() + (buffer.is_padded() ? Allocator::padding : 0)};
  }
  static Value within(std::string_view readable, std::size_t start, std::size_t size) noexcept {
    return {{readable.data() + start, size}, readable.size() - start};
  }
  template <class Offset>
  Value between(std::size_t row) const noexcept {
    const Offset* const offset = reinterpret_cast<const Offset*>(slots_) + row;
    return within(readable_, offset[0], offset[1] - offset[0]);
  }

  Layout layout_ = Layout::offsets;
  std::size_t first_row_ = 0;
  const std::uint8_t* slots_ = nullptr;  // The offsets or views, from those of the first row on.
  const Buffer* buffers_ = nullptr;
  std::string_view readable_;  // What offsets point into.
};

}  // namespace inlay
