#include "base/block_pool.h"

#include <inlay/allocator.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cstdlib>
#include <mutex>

#include "base/bits.h"
#include "base/extents.h"
#include "base/machine.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

namespace inlay {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
constexpr std::size_t min_arena_bytes = std::size_t{32} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t min_pooled_bytes = SIZE_MAX;  // AddressSanitizer guards only blocks that it handed out.
#else
constexpr std::size_t min_pooled_bytes = 1024;
#endif

/// The first multiple of `step` at or after `address`.
char* align_up(char* address, std::size_t step) {
  return address + (step - reinterpret_cast<std::uintptr_t>(address) % step) % step;
}

class Shard;

/// Lies in front of each block that is in use.
struct alignas(Allocator::alignment) BlockHeader {
  Extent* extent;
  Shard* shard;
};

std::size_t pooled_size(std::size_t bytes) {
  return sizeof(BlockHeader) + round_up(bytes + Allocator::padding, Allocator::alignment);
}

const BlockHeader& header_of(void* block) { return *(static_cast<BlockHeader*>(block) - 1); }

/// Memory aligned for huge pages, or null.
char* map_arena(std::size_t bytes) {
  void* mapping = ::mmap(nullptr, bytes + huge_page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  char* start = align_up(static_cast<char*>(mapping), huge_page_bytes);
  const std::size_t head = start - static_cast<char*>(mapping);
  if (head != 0) ::munmap(mapping, head);
  ::munmap(start + bytes, huge_page_bytes - head);
  ::madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

/// A best-fit allocator that coalesces free neighbours: memory freed at one size serves any other, so the resident set
/// stays near the peak of what is live.
class alignas(Allocator::alignment) Shard {
 public:
  /// Null if no free extent is large enough, and it may not or cannot map an arena.
  void* acquire(std::size_t bytes, bool may_grow) {
    if (!may_grow && arena_count_ == 0) return nullptr;
    const std::lock_guard lock(mutex_);
    note_activity();
    Extent* extent = free_.find(bytes);
    if (extent == nullptr && may_grow) extent = add_arena(bytes);
    if (extent == nullptr) return nullptr;
    spare_.reserve_one();
    free_.remove(*extent);
    split(*extent, bytes);
    return new (extent->start) BlockHeader{extent, this} + 1;
  }

  bool resize(void* block, std::size_t bytes) {
    Extent& extent = *header_of(block).extent;
    const std::lock_guard lock(mutex_);
    spare_.reserve_one();
    if (bytes > extent.size + (is_free(extent.after) ? extent.after->size : 0)) return false;
    if (is_free(extent.after)) join_next(extent);
    split(extent, bytes);
    return true;
  }

  void release(void* block) noexcept {
    Extent* extent = header_of(block).extent;
    const std::lock_guard lock(mutex_);
    note_activity();
    if (is_free(extent->after)) join_next(*extent);
    if (is_free(extent->before)) {
      extent = extent->before;
      free_.remove(*extent);
      join_next(*extent);
    }
    free_.add(*extent);
    // No thread may be there to trim later, so the kernel is told that it can take a spare arena whenever it likes.
    if (extent->is_whole_arena() && arena_count_ > 1) ::madvise(extent->start, extent->size, MADV_FREE);
  }

  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    unmap_free_arenas();
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    free_.for_each_from(page, [page](const Extent& extent) {
      char* first = align_up(extent.start, page);
      char* end = extent.start + extent.size;
      if (first + page <= end) ::madvise(first, (end - first) / page * page, MADV_DONTNEED);
    });
  }

  std::uint64_t activity() const noexcept { return activity_.load(std::memory_order_relaxed); }
  std::mutex& mutex() noexcept { return mutex_; }

 private:
  static bool is_free(const Extent* extent) noexcept { return extent != nullptr && extent->is_free; }

  /// The mutex is held, which saves an atomic addition.
  void note_activity() noexcept { activity_.store(activity() + 1, std::memory_order_relaxed); }

  /// Frees what lies past the extent's first `size` bytes.
  void split(Extent& extent, std::size_t size) noexcept {
    assert(size <= extent.size && !extent.is_free && !is_free(extent.after));
    if (size == extent.size) return;
    Extent& rest = spare_.take({extent.start + size, extent.size - size, &extent, extent.after});
    if (extent.after != nullptr) extent.after->before = &rest;
    extent.size = size;
    extent.after = &rest;
    free_.add(rest);
  }

  void join_next(Extent& extent) noexcept {
    assert(!extent.is_free);
    Extent& next = *extent.after;
    if (next.is_free) free_.remove(next);
    extent.size += next.size;
    extent.after = next.after;
    if (extent.after != nullptr) extent.after->before = &extent;
    spare_.give_back(next);
  }

  Extent* add_arena(std::size_t bytes) {
    unmap_free_arenas();  // They have just proved too small.
    spare_.reserve_one();
    const std::size_t size = round_up(std::max(bytes, min_arena_bytes), huge_page_bytes);
    char* start = map_arena(size);
    if (start == nullptr) return nullptr;
    ++arena_count_;
    Extent& arena = spare_.take({start, size});
    free_.add(arena);
    return &arena;
  }

  void unmap_free_arenas() noexcept {
    free_.for_each_from(min_arena_bytes, [this](Extent& extent) {
      if (!extent.is_whole_arena()) return;
      free_.remove(extent);
      ::munmap(extent.start, extent.size);
      --arena_count_;
      spare_.give_back(extent);
    });
  }

  std::mutex mutex_;
  FreeExtents free_;
  SpareExtents spare_;
  std::atomic<std::size_t> arena_count_ = 0;
  std::atomic<std::uint64_t> activity_ = 0;
};

using Shards = std::array<Shard, pool_shard_count>;

/// Never destroyed, because buffers may outlive `main`.
Shards& shards() noexcept {
  alignas(Shards) static char storage[sizeof(Shards)];
  static Shards* const all = [] {
    const auto lock = [] { std::ranges::for_each(shards(), &std::mutex::lock, &Shard::mutex); };
    const auto unlock = [] { std::ranges::for_each(shards(), &std::mutex::unlock, &Shard::mutex); };
    ::pthread_atfork(lock, unlock, unlock);
    return new (storage) Shards;
  }();
  return *all;
}

/// Free memory of any shard comes before a new arena, so that shards add little to the resident set.
void* acquire_pooled(std::size_t bytes, std::size_t shard) {
  for (std::size_t i = 0; i < pool_shard_count; ++i) {
    if (void* block = shards()[(shard + i) % pool_shard_count].acquire(bytes, false)) return block;
  }
  return shards()[shard].acquire(bytes, true);
}

}  // namespace

std::size_t nearest_pool_shard() {
  constexpr std::size_t cores_per_shard = 8;  // So many usually share a cache.
  static const std::size_t used = std::min(ceil_div(usable_cores(), cores_per_shard), pool_shard_count);
  return used <= 1 ? 0 : static_cast<std::size_t>(::sched_getcpu()) / cores_per_shard % used;
}

void* acquire_block(std::size_t bytes, std::size_t shard) noexcept {
  if (bytes > SIZE_MAX / 2) return nullptr;
  if (bytes < min_pooled_bytes) {
    void* block = nullptr;
    return ::posix_memalign(&block, Allocator::alignment, bytes + Allocator::padding) == 0 ? block : nullptr;
  }
  try {
    return acquire_pooled(pooled_size(bytes), shard);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void release_block(void* block, std::size_t bytes) noexcept {
  if (bytes < min_pooled_bytes) {
    std::free(block);
  } else {
    header_of(block).shard->release(block);
  }
}

bool resize_block(void* block, std::size_t bytes, std::size_t new_bytes) noexcept {
  if (std::min(bytes, new_bytes) < min_pooled_bytes || new_bytes > SIZE_MAX / 2) return false;
  try {
    return header_of(block).shard->resize(block, pooled_size(new_bytes));
  } catch (const std::exception&) {
    return false;
  }
}

std::uint64_t pool_activity() noexcept {
  std::uint64_t activity = 0;
  for (const Shard& shard : shards()) activity += shard.activity();
  return activity;
}

void release_unused_memory() noexcept { std::ranges::for_each(shards(), &Shard::trim); }

}  // namespace inlay
