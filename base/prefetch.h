#pragma once

#include <cstddef>
#include <cstdint>

namespace inlay {

constexpr std::size_t prefetch_distance = 2048;

/// For a loop that reads memory in order, and has come to `offset` bytes past `start`. The processor's own prefetcher
/// falls behind one that does much with each cache line. The memory ahead need not exist.
inline void prefetch_ahead(const void* start, std::size_t offset = 0) noexcept {
  // A number, because a pointer may not be moved past the end of its array.
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(start) + offset + prefetch_distance;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace inlay
