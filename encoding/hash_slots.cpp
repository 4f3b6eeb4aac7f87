#include "encoding/hash_slots.h"

#include <algorithm>
#include <bit>

namespace inlay::encoding {
namespace {

constexpr std::size_t first_slots = std::size_t{1} << 12;
constexpr std::size_t cached_slots = std::size_t{1} << 14;
constexpr std::size_t sparse_slots = std::size_t{1} << 18;

}  // namespace

void HashSlots::create(Keys entries, std::size_t values) {
  rebuild(entries, std::min({16 * values, first_slots, spare_slots_}));
}

void HashSlots::grow(Keys entries) {
  const std::size_t fourfold = 4 * slots_.size();
  rebuild(entries, fourfold <= std::min(spare_slots_, 4 * cached_slots) ? fourfold : 0);
}

/// How many entries a table of this size takes. A value that misses its first slot costs as much as ten that do not, so
/// a table is as sparse as the cache and the memory limit allow.
std::size_t HashSlots::room_in(std::size_t slots) const noexcept {
  if (slots >= first_slots && slots < cached_slots && 4 * slots <= spare_slots_) return slots / 32;
  return slots / (slots <= sparse_slots ? 4 : 2);
}

void HashSlots::rebuild(Keys entries, std::size_t least_slots) {
  std::size_t size = std::bit_ceil(least_slots);
  while (room_in(size) <= entries.count) size *= 2;
  room_ = room_in(size);
  slots_.clear();
  slots_.append(size, 0);
  std::uint32_t* const slots = slots_.data();
  for (std::size_t first = 1; first < entries.count; first += look_up_step) {
    const std::size_t count = std::min(look_up_step, entries.count - first);
    std::uint64_t hashes[look_up_step];
    hash_keys({static_cast<const std::uint8_t*>(entries.data) + first * entries.width, count, entries.width}, hashes);
    for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(slots + (hashes[i] & (size - 1)));
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t slot = hashes[i] & (size - 1);
      while (slots[slot] != 0) slot = (slot + 1) & (size - 1);
      slots[slot] = static_cast<std::uint32_t>(first + i);
    }
  }
}

}  // namespace inlay::encoding
