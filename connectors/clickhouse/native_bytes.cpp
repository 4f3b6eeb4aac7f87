#include "connectors/clickhouse/native_bytes.h"

#include <algorithm>
#include <cassert>

namespace inlay::clickhouse {

void BlockBytes::append_to_pages(Bytes bytes) {
  store_->memory_left = 0;  // So no head grows behind its pages.
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), page_bytes - tail_.size());
    tail_.append(bytes.first(count));
    bytes = bytes.subspan(count);
    if (tail_.size() < page_bytes) return;
    ScratchFile& file = store_->file ? *store_->file : store_->file.emplace();
    pages_.push_back(file.size());
    file.append(tail_);
    tail_.clear();
  }
}

const std::uint8_t* BlockBytes::through_window(std::uint64_t offset, std::size_t count) const {
  assert(offset + count <= size());
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.clear();
    const std::size_t length = std::min<std::uint64_t>(std::max(count, page_bytes), size() - offset);
    const MutableBytes window(window_.extend(length), length);
    for (std::size_t filled = 0; filled < length;) filled += copy_some(offset + filled, window.subspan(filled));
  }
  return window_.data() + (offset - window_offset_);
}

/// Copies as far as the head, a page or the tail reaches, and returns how far that is.
std::size_t BlockBytes::copy_some(std::uint64_t offset, MutableBytes out) const {
  const auto copy = [&](Bytes from) {
    const std::size_t count = std::min(from.size(), out.size());
    std::copy_n(from.begin(), count, out.begin());
    return count;
  };
  if (offset < head_.size()) return copy(Bytes(head_).subspan(offset));
  const std::uint64_t page = (offset - head_.size()) / page_bytes;
  const std::size_t within = (offset - head_.size()) % page_bytes;
  if (page == pages_.size()) return copy(Bytes(tail_).subspan(within));
  out = out.first(std::min(out.size(), page_bytes - within));
  store_->file->read_into(pages_[page] + within, out);
  return out.size();
}

}  // namespace inlay::clickhouse
