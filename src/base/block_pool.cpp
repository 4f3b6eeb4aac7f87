#include "base/block_pool.h"

#include <inlay/allocator.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "base/bits.h"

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

std::size_t pooled_size(std::size_t bytes) { return round_up(bytes + Allocator::padding, Allocator::alignment); }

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

/// Best fit, with free neighbours joined: memory freed at one size serves any other, so the resident set stays near
/// the peak of what is live.
class BlockPool {
 public:
  /// Never destroyed, because buffers may outlive `main`.
  static BlockPool& instance() noexcept {
    alignas(BlockPool) static char storage[sizeof(BlockPool)];
    static auto* const pool = new (storage) BlockPool;
    return *pool;
  }

  void* acquire(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    ++activity_;
    const auto fit = free_by_size_.lower_bound({bytes, nullptr});
    const auto extent = fit != free_by_size_.end() ? extents_.find(fit->second) : add_arena(bytes);
    if (extent == extents_.end()) return nullptr;
    const std::size_t rest = extent->second.size - bytes;
    if (rest != 0) add_free_extent(extent->first + bytes, rest, extent->second.arena);
    unlist(extent);
    extent->second.size = bytes;
    return extent->first;
  }

  bool resize(void* block, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto extent = extents_.find(static_cast<char*>(block));
    const auto next = std::next(extent);
    const bool joins = next != extents_.end() && can_join(extent, next);
    const std::size_t room = extent->second.size + (joins ? next->second.size : 0);
    if (bytes > room || bytes == extent->second.size) return bytes <= room;
    if (bytes != room) add_free_extent(extent->first + bytes, room - bytes, extent->second.arena);
    if (joins) erase(next);
    extent->second.size = bytes;
    return true;
  }

  void release(void* block) noexcept {
    const std::lock_guard lock(mutex_);
    ++activity_;
    auto extent = extents_.find(static_cast<char*>(block));
    if (const auto next = std::next(extent); next != extents_.end() && can_join(extent, next)) {
      extent->second.size += next->second.size;
      erase(next);
    }
    if (extent != extents_.begin() && can_join(extent, std::prev(extent))) {
      unlist(--extent);
      extent->second.size += std::next(extent)->second.size;
      extents_.erase(std::next(extent));
    }
    list(extent);
    // No thread may be there to trim later, so the kernel is told that it can take a spare arena whenever it likes.
    if (is_whole_arena(extent) && extents_.size() > 1) ::madvise(extent->first, extent->second.size, MADV_FREE);
  }

  void trim() noexcept {
    const std::lock_guard lock(mutex_);
    unmap_free_arenas();
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    for (const auto& [size, start] : free_by_size_) {
      char* first = align_up(start, page);
      if (first + page <= start + size) ::madvise(first, (start + size - first) / page * page, MADV_DONTNEED);
    }
  }

  std::uint64_t activity() const noexcept { return activity_; }

 private:
  using BySize = std::set<std::pair<std::size_t, char*>>;
  struct Extent {
    std::size_t size;
    std::span<char> arena;
    BySize::node_type entry;  // Held while the extent is in use, so that releasing it never allocates.
  };
  using Extents = std::map<char*, Extent>;

  BlockPool() noexcept {
    const auto unlock = [] { instance().mutex_.unlock(); };
    ::pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  static bool is_whole_arena(Extents::iterator extent) { return extent->second.size == extent->second.arena.size(); }
  static bool can_join(Extents::iterator extent, Extents::iterator neighbour) {
    return neighbour->second.entry.empty() && neighbour->second.arena.data() == extent->second.arena.data();
  }

  void list(Extents::iterator extent) {
    extent->second.entry.value() = {extent->second.size, extent->first};
    free_by_size_.insert(std::move(extent->second.entry));
  }
  void unlist(Extents::iterator extent) {
    extent->second.entry = free_by_size_.extract({extent->second.size, extent->first});
  }
  void erase(Extents::iterator free_extent) {
    unlist(free_extent);
    extents_.erase(free_extent);
  }

  Extents::iterator add_free_extent(char* start, std::size_t size, std::span<char> arena) {
    BySize one{{size, start}};
    const auto extent = extents_.emplace(start, Extent{size, arena, one.extract(one.begin())}).first;
    list(extent);
    return extent;
  }

  Extents::iterator add_arena(std::size_t bytes) {
    unmap_free_arenas();  // They have just proved too small.
    const std::size_t size = round_up(std::max(bytes, min_arena_bytes), huge_page_bytes);
    char* start = map_arena(size);
    return start == nullptr ? extents_.end() : add_free_extent(start, size, {start, size});
  }

  void unmap_free_arenas() {
    for (auto entry = free_by_size_.lower_bound({min_arena_bytes, nullptr}); entry != free_by_size_.end();) {
      const auto extent = extents_.find((entry++)->second);
      if (!is_whole_arena(extent)) continue;
      ::munmap(extent->first, extent->second.size);
      erase(extent);
    }
  }

  std::mutex mutex_;
  Extents extents_;
  BySize free_by_size_;
  std::atomic<std::uint64_t> activity_ = 0;
};

}  // namespace

void* acquire_block(std::size_t bytes) noexcept {
  if (bytes > SIZE_MAX / 2) return nullptr;
  if (bytes < min_pooled_bytes) {
    void* block = nullptr;
    return ::posix_memalign(&block, Allocator::alignment, bytes + Allocator::padding) == 0 ? block : nullptr;
  }
  try {
    return BlockPool::instance().acquire(pooled_size(bytes));
  } catch (const std::exception&) {
    return nullptr;
  }
}

void release_block(void* block, std::size_t bytes) noexcept {
  if (bytes < min_pooled_bytes) {
    std::free(block);
  } else {
    BlockPool::instance().release(block);
  }
}

bool resize_block(void* block, std::size_t bytes, std::size_t new_bytes) noexcept {
  if (std::min(bytes, new_bytes) < min_pooled_bytes || new_bytes > SIZE_MAX / 2) return false;
  try {
    return BlockPool::instance().resize(block, pooled_size(new_bytes));
  } catch (const std::exception&) {
    return false;
  }
}

std::uint64_t pool_activity() noexcept { return BlockPool::instance().activity(); }

void release_unused_memory() noexcept { BlockPool::instance().trim(); }

}  // namespace inlay
