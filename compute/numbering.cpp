#include "compute/numbering.h"

#include <array>
#include <functional>
#include <utility>

#include "columnar/layouts.h"

namespace inlay::compute {

std::size_t ValueNumbering::home_of(Key key) const noexcept {
  const std::uint64_t word = key.low + (key.high ^ key.high >> 32) * 0xC2B2'AE3D'27D4'EB4F;
  return (word ^ word >> 32) * 0x9E37'79B9'7F4A'7C15 >> shift_;
}

std::uint32_t ValueNumbering::add(std::string_view bytes, std::size_t row) {
  bytes_ += bytes;
  starts_.push_back(bytes_.size());
  first_rows_.push_back(checked_offset<std::uint32_t>(row));
  return checked_offset<std::int32_t>(starts_.size() - 2);
}

std::uint32_t ValueNumbering::occupy(std::size_t slot, Slot content) {
  slots_[slot] = content;
  // A table that stays in the cache is kept sparse, because each collision costs a wrongly guessed branch.
  constexpr std::size_t cached_slots = 2048;
  if ((slots_.size() < cached_slots ? 64 : 4) * starts_.size() > slots_.size()) {
    --shift_;
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (old.number == none) continue;
      std::size_t at = home_of(old.key);
      while (slots_[at].number != none) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = old;
    }
  }
  return content.number;
}

std::uint32_t ValueNumbering::find_or_add(Key key, std::string_view bytes, std::size_t row) {
  const auto bytes_of = [this](std::uint32_t number) {
    return std::string_view(bytes_.data() + starts_[number], bytes_.data() + starts_[number + 1]);
  };
  for (std::size_t at = home_of(key);; at = (at + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[at];
    if (slot.number == none) return occupy(at, {key, add(bytes, row)});
    if (slot.key == key && (key.high != Key::is_hash || bytes == bytes_of(slot.number))) return slot.number;
  }
}

inline std::uint32_t ValueNumbering::number_of(Key key, std::size_t row) {
  const Slot& home = slots_[home_of(key)];
  return home.key == key && home.number != none ? home.number : find_or_add(key, {}, row);
}

inline std::uint32_t ValueNumbering::number_of(std::string_view bytes, std::size_t readable, std::size_t row) {
  __extension__ using Packed = unsigned __int128;
  if (bytes.size() >= sizeof(Packed)) {
    return find_or_add({std::hash<std::string_view>()(bytes), Key::is_hash}, bytes, row);
  }
  Packed packed = 0;
  if (readable >= sizeof(Packed)) [[likely]] {
    packed = load<Packed>(bytes.data()) & ((Packed{1} << 8 * bytes.size()) - 1);
  } else {
    std::array<char, sizeof(Packed)> padded{};
    bytes.copy(padded.data(), bytes.size());
    packed = load<Packed>(padded.data());
  }
  return number_of({static_cast<std::uint64_t>(packed), static_cast<std::uint64_t>(packed >> 64) | bytes.size() << 56},
                   row);
}

template <class Number>
void ValueNumbering::number_rows(const Array& values, std::span<std::uint32_t> numbers, const Number& number_at) {
  const bool has_nulls = values.null_count() != 0;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const bool is_null = has_nulls && values.is_null(row);
    if (is_null && null_number_ == none) null_number_ = add({}, row);
    numbers[row] = is_null ? null_number_ : number_at(row);
  }
}

std::vector<std::uint32_t> ValueNumbering::number(const Array& values, std::span<std::uint32_t> numbers) {
  const auto number_words = [&]<class Word>(Word) {
    const std::uint8_t* data = value_bytes(values).data();
    number_rows(values, numbers,
                [&](std::size_t row) { return number_of({load<Word>(data + row * sizeof(Word))}, row); });
  };
  const auto number_strings = [&](std::span<const std::int32_t> offsets, std::string_view all) {
    number_rows(values, numbers, [&](std::size_t row) {
      const std::string_view bytes(all.data() + offsets[row], all.data() + offsets[row + 1]);
      return number_of(bytes, all.size() - offsets[row], row);
    });
  };
  const DataType& type = values.type();
  switch (type.layout() == Layout::fixed ? type.byte_width() : 0) {
    case 1: number_words(std::uint8_t{}); break;
    case 2: number_words(std::uint16_t{}); break;
    case 4: number_words(std::uint32_t{}); break;
    case 8: number_words(std::uint64_t{}); break;
    default:
      if (type.layout() == Layout::offsets) {
        number_strings(values.unchecked_offsets<std::int32_t>(), values.parts().buffers[1].text());
        break;
      }
      number_rows(values, numbers, [&](std::size_t row) {
        if (type.id() == TypeId::boolean) return number_of({values.bits()[row] ? 1U : 0U}, row);
        return number_of(values.bytes_at(row), 0, row);
      });
  }
  return std::exchange(first_rows_, {});
}

}  // namespace inlay::compute
