#pragma once

#include <inlay/buffer.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bits.h"
#include "io/local_file.h"

namespace inlay::clickhouse {

/// The memory and the file that the columns of one block share. No row is whole before the block's last column has
/// come, and the server decides how large a block is, so what passes a budget waits on disk.
struct BlockStore {
  AllocatorPtr allocator{};
  std::size_t memory_left = std::size_t{32} << 20;
  std::optional<ScratchFile> file{};
};

/// Bytes that are appended, and then read mostly in order. The first are in memory, and the rest in pages of the
/// store's file. The store must outlive this.
class BlockBytes {
 public:
  explicit BlockBytes(BlockStore& store)
      : store_(&store), head_(store.allocator), tail_(store.allocator), window_(store.allocator) {}

  std::uint64_t size() const noexcept { return head_.size() + pages_.size() * page_bytes + tail_.size(); }

  void append(Bytes bytes) {
    if (bytes.size() > store_->memory_left) return append_to_pages(bytes);
    store_->memory_left -= bytes.size();
    head_.append(bytes);
  }
  void append_word(std::uint64_t word) { append({reinterpret_cast<const std::uint8_t*>(&word), sizeof(word)}); }

  /// They stay valid until the next call.
  const std::uint8_t* at(std::uint64_t offset, std::size_t count) const {
    return offset + count <= head_.size() ? head_.data() + offset : through_window(offset, count);
  }
  std::uint64_t word(std::uint64_t index) const { return load<std::uint64_t>(at(8 * index, 8)); }

 private:
  static constexpr std::size_t page_bytes = std::size_t{16} << 10;

  void append_to_pages(Bytes bytes);
  const std::uint8_t* through_window(std::uint64_t offset, std::size_t count) const;
  std::size_t copy_some(std::uint64_t offset, MutableBytes out) const;

  BlockStore* store_;
  ByteVector head_;
  std::vector<std::uint64_t> pages_;  // Their offsets in the file.
  ByteVector tail_;                   // Less than a page.
  mutable ByteVector window_;
  mutable std::uint64_t window_offset_ = 0;
};

}  // namespace inlay::clickhouse
