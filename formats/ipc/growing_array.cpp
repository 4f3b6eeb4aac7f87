#include "formats/ipc/growing_array.h"

#include <algorithm>
#include <array>

#include "columnar/layouts.h"

namespace inlay::ipc {

std::uint8_t* GrowingArray::GrowingBuffer::extend(std::size_t count) {
  if (count > block_->capacity() - size()) {
    auto larger = std::make_shared<ByteVector>(block_->allocator());
    larger->reserve(std::max(2 * size(), size() + count));
    larger->append(*block_);
    block_ = std::move(larger);
  }
  return block_->extend(count);
}

std::uint8_t* GrowingArray::GrowingBuffer::append(Bytes bytes) {
  std::uint8_t* const copy = extend(bytes.size());
  std::ranges::copy(bytes, copy);
  return copy;
}

GrowingArray::GrowingArray(const DataType& type, const AllocatorPtr& allocator)
    : type_(type), allocator_(allocator), is_valid_(allocator), values_(allocator), bytes_(allocator) {
  if (has_offsets(type.layout())) std::fill_n(values_.extend(type.byte_width()), type.byte_width(), 0);
  for (const Field& field : type.fields()) children_.emplace_back(field.type, allocator);
  if (!grows_in_place()) whole_ = Array::nulls(type, 0, allocator);
}

/// A new boolean would change a byte that others may be reading, and an inner dictionary may have been replaced.
bool GrowingArray::grows_in_place() const noexcept {
  return type_.layout() != Layout::null && type_.layout() != Layout::bits && type_.layout() != Layout::dictionary;
}

void GrowingArray::append(const Array& rows) {
  if (!grows_in_place()) {
    whole_ = concatenate(std::array{whole_, rows}, allocator_);
    return;
  }
  append_validity(rows);
  if (has_offsets(type_.layout())) append_offsets(rows);
  if (has_byte_offsets(type_.layout())) {
    const ItemRange span = spanned_by(rows);
    bytes_.append(rows.parts().buffers[1].bytes().subspan(span.first, span.count));
  }
  if (type_.layout() == Layout::fixed) values_.append(value_bytes(rows));
  if (type_.layout() == Layout::views) append_views(rows);
  for (std::size_t i = 0; i < children_.size(); ++i) {
    children_[i].append(type_.is_list() ? spanned_items(rows) : rows.field(i));
  }
}

void GrowingArray::append_validity(const Array& rows) {
  if (rows.null_count() != 0) {
    is_valid_.append(length_ - is_valid_.size(), true);
    is_valid_.append(rows.validity());
  }
  length_ += rows.length();
  null_count_ += rows.null_count();
  if (null_count_ == 0 || (rows.null_count() == 0 && length_ <= 8 * validity_.size() - 8)) return;
  BitmapBuilder copy(allocator_);
  copy.append(is_valid_.bits());
  copy.append(2 * length_ - is_valid_.size(), true);
  validity_ = copy.finish();
}

void GrowingArray::append_offsets(const Array& rows) {
  visit_offset(type_, [&]<class Offset>(Offset) {
    const std::span<const Offset> offsets = rows.unchecked_offsets<Offset>();
    auto* const ends = reinterpret_cast<Offset*>(values_.extend(rows.length() * sizeof(Offset)));
    const Offset shift = checked_offset<Offset>(ends[-1] + spanned_by(rows).count) - offsets.back();
    std::ranges::transform(offsets.subspan(1), ends, [shift](Offset offset) { return offset + shift; });
  });
}

/// All byte buffers go into one, so that an array does not list another for each delta.
void GrowingArray::append_views(const Array& rows) {
  std::vector<std::size_t> starts;
  for (const Buffer& buffer : std::span(rows.parts().buffers).subspan(1)) {
    starts.push_back(bytes_.size());
    checked_offset<std::int32_t>(bytes_.size() + buffer.size());
    bytes_.append(buffer.bytes());
  }
  auto* const views = reinterpret_cast<BinaryView*>(values_.append(value_bytes(rows)));
  for_each_valid_row(rows, [&](std::size_t row) {
    BinaryView& view = views[row];
    if (view.size > BinaryView::max_inline)
      view.offset += static_cast<std::int32_t>(starts[std::exchange(view.buffer, 0)]);
  });
}

Array GrowingArray::array() const {
  if (!grows_in_place()) return whole_;
  ArrayParts parts{.type = type_, .length = length_, .null_count = null_count_, .validity = validity_};
  if (buffer_count(type_.layout()) != 0) parts.buffers.push_back(values_.buffer());
  if (type_.is_bytes() && type_.id() != TypeId::fixed_binary) parts.buffers.push_back(bytes_.buffer());
  for (const GrowingArray& child : children_) parts.children.push_back(child.array());
  return Array(std::move(parts));
}

}  // namespace inlay::ipc
