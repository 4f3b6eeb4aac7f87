// Reads strings as Arrow's views.

#include "columnar/layouts.h"
#include "parquet/read/string_reader.h"
#include "parquet/read/views.h"

namespace inlay::parquet {
namespace {

using encoding::ByteSlice;
using encoding::SlicedBytes;
using SliceSpan = std::span<const ByteSlice>;

/// Long values stay where they are in their page or dictionary, which the array then keeps.
class ViewsReader final : public StringReader {
 public:
  ViewsReader(const Leaf& leaf, const AllocatorPtr& allocator)
      : StringReader(leaf, allocator), views_(allocator), copies_(allocator) {}

  void reserve(std::size_t slots) override { views_.reserve(slots); }

  Array finish(ArrayParts parts) override {
    if (copies_buffer_) buffers_[*copies_buffer_] = copies_.finish();
    copies_buffer_.reset();
    parts.type = leaf_.type;
    parts.buffers = std::move(buffers_);
    buffers_.clear();
    parts.buffers.insert(parts.buffers.begin(), views_.finish());
    return Array(std::move(parts));
  }

  void append_dictionary_values(const Array& dictionary, std::span<const std::uint32_t> indices,
                                BitSpan slots) override {
    const std::vector<Buffer>& entries = dictionary.parts().buffers;
    BinaryView* views = views_.extend(slots.size);
    gather_dictionary_values(dictionary, indices, slots, views);
    // The entries point to buffer 0, which is right unless a page of another encoding came first.
    const std::size_t buffer = entries.size() > 1 ? position_of(entries[1]) : 0;
    for (std::size_t i = 0; buffer != 0 && i < slots.size; ++i) {
      if (views[i].size > BinaryView::max_inline) views[i].buffer = static_cast<std::int32_t>(buffer);
    }
  }

  void append_nulls(std::size_t count) override { views_.append(count, BinaryView{}); }

 private:
  void append(const SlicedBytes& values, BitSpan slots) override {
    const std::uint8_t* bytes = values.buffer->data();
    SliceSpan slices = values.slices;
    std::size_t buffer = 0;
    BlockOf<ByteSlice> moved;
    if (values.longest > BinaryView::max_inline && values.gap == SlicedBytes::Gap::anything) {
      slices = copy_selected(bytes, slices, moved.items);
      bytes = copies_.data();
      buffer = *copies_buffer_;
    } else if (values.longest > BinaryView::max_inline) {
      budget_->spend(text_between(*values.buffer, slices.front(), slices.back()).size());
      buffer = position_of(*values.buffer);
    }
    BlockOf<ByteSlice> scratch;
    if (slots.data != nullptr) {
      encoding::scatter_values(slices.data(), slots, sizeof(ByteSlice), scratch.items);  // Nulls become empty values.
      slices = {scratch.items, slots.size};
    }
    write_views(bytes, slices, buffer, views_.extend(slots.size), stores_);
  }

  std::size_t position_of(const Buffer& buffer) {
    if (buffers_.empty() || buffers_.back().data() != buffer.data()) buffers_.push_back(buffer);
    return buffers_.size() - 1;
  }

  /// Copies the values that a filter kept, so that a few of them do not keep whole pages in memory.
  SliceSpan copy_selected(const std::uint8_t* bytes, SliceSpan slices, ByteSlice* moved) {
    const std::size_t total = total_size(slices.size(), [=](std::size_t i) { return slices[i]; });
    budget_->spend(total);
    if (!copies_buffer_) {
      copies_buffer_ = buffers_.size();
      buffers_.emplace_back();
    }
    auto start = static_cast<std::uint32_t>(copies_.size());
    copies_.reserve(std::size_t{1} + checked_offset<std::int32_t>(start + total));
    copies_.resize(start + total);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      copy_value(bytes + slices[i].start, slices[i].size, copies_.data() + start);
      moved[i] = {start, slices[i].size};
      start += slices[i].size;
    }
    return {moved, slices.size()};
  }

  PooledVector<BinaryView> views_;
  std::vector<Buffer> buffers_;
  ByteVector copies_;
  std::optional<std::size_t> copies_buffer_;
};

}  // namespace

std::unique_ptr<ValueReader> make_views_reader(const Leaf& leaf, const AllocatorPtr& allocator) {
  return std::make_unique<ViewsReader>(leaf, allocator);
}

}  // namespace inlay::parquet
