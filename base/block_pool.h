#pragma once

#include <cstddef>
#include <cstdint>

namespace inlay {

// The memory beneath every Allocator. Faulting fresh pages in costs more than decoding into them, so large blocks are
// cut from arenas of huge pages and reused.

/// The pool has shards with a lock each, so that the cores of a large machine do not all queue for one.
constexpr std::size_t pool_shard_count = 8;
/// The shard of the core that this thread runs on. A process with up to eight cores uses only the first.
std::size_t nearest_pool_shard();

/// A block of `bytes` and its padding, or null if the system has no memory. Any thread may release it.
void* acquire_block(std::size_t bytes, std::size_t shard) noexcept;
void release_block(void* block, std::size_t bytes) noexcept;
/// Makes a block larger or smaller where it lies. False, with nothing changed, if that cannot be done.
bool resize_block(void* block, std::size_t bytes, std::size_t new_bytes) noexcept;

/// Changes whenever the pool is used, so two equal readings mean that it was idle between them.
std::uint64_t pool_activity() noexcept;

}  // namespace inlay
