#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace inlay {

constexpr std::size_t cache_line = 64;
constexpr std::size_t prefetch_distance = 2048;

/// For a loop that reads memory in order, and has come to `offset` bytes past `start`. The processor's own prefetcher
/// falls behind one that does much with each cache line. The memory ahead need not exist.
inline void prefetch_ahead(const void* start, std::size_t offset = 0) noexcept {
  // A number, because a pointer may not be moved past the end of its array.
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(start) + offset + prefetch_distance;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
}

/// Brings a table back into the cache before `look_ups` reads at random places in it, if those would touch most of it.
/// Memory gives its lines several times as fast in order as one by one.
template <class T>
void prefetch_table(std::span<const T> table, std::size_t look_ups) noexcept {
  const std::size_t lines = table.size_bytes() / cache_line;
  if (lines > look_ups) return;
  // These are loads, because the processor drops most of a burst of prefetch instructions.
  const auto* bytes = reinterpret_cast<const volatile char*>(table.data());
  for (std::size_t line = 0; line < lines; ++line) {
    [[maybe_unused]] const char loaded = bytes[line * cache_line];
  }
}

}  // namespace inlay
