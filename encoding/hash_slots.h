#pragma once

#include <inlay/buffer.h>

#include <cassert>
#include <cstddef>
#include <cstdint>

#include "base/bits.h"
#include "base/prefetch.h"
#include "encoding/key_kernels.h"

namespace inlay::encoding {

/// How many values a dictionary looks up before it turns to those that it did not find.
constexpr std::size_t look_up_step = 256;

/// Calls `visit(index)` for each of up to `look_up_step` flags that is not zero.
template <class Visit>
void for_each_flag(Bytes flags, Visit&& visit) {
  std::uint8_t bits[look_up_step / 8 + 8];
  pack_at_least(flags, 1, bits);
  for_each_set_bit({bits, 0, flags.size()}, visit);
}

/// An open-addressed table of the indices of a dictionary's entries.
///
/// An empty slot holds 0, and entry 0 has no slot. Any slot thus names an entry that a value can be compared with,
/// which lets most look-ups run without a branch, and so overlap their cache misses.
class HashSlots {
 public:
  HashSlots(std::size_t memory_limit, AllocatorPtr allocator)
      : slots_(std::move(allocator)), spare_slots_(memory_limit / 32) {}

  /// Frees the table. The next batch builds it again.
  void clear() noexcept { slots_ = PooledVector<std::uint32_t>(slots_.allocator()); }

  std::size_t memory() const noexcept { return slots_.size() * sizeof(std::uint32_t); }
  void prefetch(std::size_t look_ups) const noexcept { prefetch_table<std::uint32_t>(slots_, look_ups); }

  /// Writes the index of each of 1 to `look_up_step` values, adding entries for new ones. `batch` has:
  ///
  ///     keys(), entry_keys()  the Keys of the values and of the entries
  ///     doubt(is_miss)        sets a flag for each value that another with the same key may differ from
  ///     equals(i, e)          whether value i is entry e
  ///     add(i)                makes value i the next entry
  template <class Batch>
  void intern(Batch batch, std::uint32_t* indices) {
    const Keys keys = batch.keys();
    assert(keys.count != 0 && keys.count <= look_up_step);
    if (batch.entry_keys().count == 0) batch.add(0);
    if (slots_.empty()) create(batch.entry_keys(), keys.count);

    alignas(64) std::uint64_t hashes[look_up_step];
    std::uint8_t is_miss[look_up_step];
    hash_keys(keys, hashes);
    probe_keys(keys, hashes, slots_, batch.entry_keys().data, indices, is_miss);
    batch.doubt(is_miss);
    // Most entries that are not in their first slot are in the next. What is left after those is mostly new, which
    // makes the branches of the full search predictable.
    std::uint32_t left[look_up_step];
    std::size_t left_count = 0;
    for_each_flag({is_miss, keys.count}, [&](std::size_t i) {
      indices[i] = slots_[(hashes[i] + 1) & (slots_.size() - 1)];
      left[left_count] = static_cast<std::uint32_t>(i);
      left_count += batch.equals(i, indices[i]) ? 0 : 1;
    });
    for (const std::size_t i : std::span(left, left_count)) indices[i] = find_or_add(batch, i, hashes[i]);
  }

 private:
  template <class Batch>
  std::uint32_t find_or_add(Batch& batch, std::size_t i, std::uint64_t hash) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash & mask;
    for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
      if (batch.equals(i, slots_[slot])) return slots_[slot];
    }
    if (batch.equals(i, 0)) return 0;  // Another entry may have the slot of its hash.
    const auto entry = static_cast<std::uint32_t>(batch.entry_keys().count);
    batch.add(i);
    slots_[slot] = entry;
    if (entry >= room_) grow(batch.entry_keys());
    return entry;
  }

  void create(Keys entries, std::size_t values);
  void grow(Keys entries);
  void rebuild(Keys entries, std::size_t least_slots);
  std::size_t room_in(std::size_t slots) const noexcept;

  PooledVector<std::uint32_t> slots_;
  std::size_t spare_slots_;  ///< As many as the memory limit allows merely to save time.
  std::size_t room_ = 0;
};

}  // namespace inlay::encoding
