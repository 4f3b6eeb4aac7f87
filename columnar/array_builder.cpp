#include <inlay/array_builder.h>

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "columnar/layouts.h"
#include "columnar/record_fields.h"
#include "columnar/time_scale.h"

namespace inlay {
namespace {

/// The integers of an int64 that the type stores unchanged. Empty if the first is above the second.
std::pair<std::int64_t, std::int64_t> storable_integers(const DataType& type) {
  if (type.id() == TypeId::date64 || !(type.is_integer() || type.is_temporal())) return {1, 0};
  if (const TimeScale scale = time_scale_of(type); scale.kind == TimeScale::Kind::time_of_day) {
    return {0, nanoseconds_per_day / scale.tick_nanoseconds - 1};
  }
  return visit_integer(stored_integer(type), []<class Stored>(Stored) -> std::pair<std::int64_t, std::int64_t> {
    using Range = std::numeric_limits<Stored>;
    return {Range::min(), std::min<std::uint64_t>(Range::max(), INT64_MAX)};
  });
}

}  // namespace

ArrayBuilder::ArrayBuilder(DataType type, const AllocatorPtr& allocator)
    : ArrayBuilder(Field{.type = std::move(type)}, std::nullopt, allocator) {}

ArrayBuilder::ArrayBuilder(const Field& field, const AllocatorPtr& allocator)
    : ArrayBuilder(field, field.name, allocator) {}

ArrayBuilder::ArrayBuilder(Field field, std::optional<std::string> path, const AllocatorPtr& allocator)
    : values_(allocator),
      bytes_(allocator),
      validity_(allocator),
      given_time_scale_(time_scale_of(field.type)),
      field_(std::move(field)),
      time_scale_(given_time_scale_),
      path_(path.value_or("")),
      is_repeated_(type().is_list() && find_metadata(field_.metadata, repeated_key)) {
  if (type().id() == TypeId::dictionary) fail(ErrorKind::misuse, "build a dictionary's indices and values apart");
  std::tie(lowest_, highest_) = storable_integers(type());
  field_.nullable |= !path || type().id() == TypeId::null;
  children_.reserve(type().fields().size());
  for (const Field& child : type().fields()) {
    if (path) path = type().is_list() ? path_ : child_path(path_, child.name);
    children_.push_back(ArrayBuilder(child, path, allocator));
  }
}

std::size_t ArrayBuilder::byte_size(std::size_t first) const noexcept {
  std::size_t size = (length_ - first) * std::max<std::size_t>(type().byte_width(), 1);
  std::size_t child_first = type().is_list() ? first * type().list_size() : first;
  if (has_offsets(type().layout())) child_first = offset_at(first);
  size += bytes_.size() - (has_byte_offsets(type().layout()) ? child_first : 0);
  for (const ArrayBuilder& child : children_) size += child.byte_size(child_first);
  return size;
}

bool ArrayBuilder::is_null(std::size_t row) const noexcept {
  return row / 8 < validity_.size() && !BitSpan{validity_.data()}[row];
}

std::string_view ArrayBuilder::bytes_at(std::size_t row) const noexcept {
  if (has_byte_offsets(type().layout())) {
    const ItemRange bytes = items_at(row);
    return text_of(Bytes(bytes_).subspan(bytes.first, bytes.count));
  }
  const std::size_t width = type().layout() == Layout::bits ? 1 : type().byte_width();
  const Bytes value = Bytes(values_).subspan(row * width, width);
  if (type().layout() != Layout::views) return text_of(value);
  const auto view = load<BinaryView>(value.data());
  return text_of(view.size <= BinaryView::max_inline ? value.subspan(sizeof view.size, view.size)
                                                     : Bytes(bytes_).subspan(view.offset, view.size));
}

ItemRange ArrayBuilder::items_at(std::size_t row) const noexcept {
  if (!has_offsets(type().layout())) return {row * type().list_size(), static_cast<std::size_t>(type().list_size())};
  const std::size_t first = offset_at(row);
  return {first, offset_at(row + 1) - first};
}

void ArrayBuilder::fail_with(std::string message) const {
  throw Error(ErrorKind::invalid_input, std::move(message), {.column = path_});
}

void ArrayBuilder::refuse(std::string_view what) const {
  fail_with(fmt::format("{} does not fit the type {}", what, printable(type().to_string())));
}

void ArrayBuilder::append_null() {
  if (!field_.nullable) fail_with("a required value is null");
  if (length_ / 8 >= validity_.size()) cover_with_validity(2 * length_ + 1);
  append_filler();
  clear_bit(validity_.data(), length_ - 1);
  ++null_count_;
}

void ArrayBuilder::cover_with_validity(std::size_t rows) {
  if (bytes_for_bits(rows) > validity_.size()) validity_.append(bytes_for_bits(rows) - validity_.size(), 0xFF);
}

void ArrayBuilder::append_missing() {
  if (is_repeated_) return end_row();
  if (!field_.nullable) fail_with("a required value is missing");
  append_null();
}

/// A row that takes its place in every buffer and holds zeros.
void ArrayBuilder::append_filler() {
  if (type().is_number() && type().byte_width() <= sizeof(Int128)) return append_low_bytes(Int128{0});
  if (has_offsets(type().layout())) {
    append_offset(offset_at(length_));
    return;
  }
  values_.append(type().layout() == Layout::bits ? 1 : type().byte_width(), 0);
  for (ArrayBuilder& child : children_) {
    for (int i = 0, count = type().is_list() ? type().list_size() : 1; i < count; ++i) child.append_filler();
  }
  ++length_;
}

/// As `copy_short_ascii`, for any value that the type holds.
bool ArrayBuilder::copy_valid_bytes(std::string_view from, std::size_t start) noexcept {
  if (start + from.size() >= short_bytes_end_) return false;
  std::uint8_t* const to = bytes_.data() + start;
  using Block [[gnu::vector_size(32)]] = std::uint64_t;
  if (from.size() < sizeof(Block)) {
    std::ranges::copy(bytes_of(from), to);
    return !type().is_string() || is_utf8(from);
  }
  // Most text is ASCII, and that shows on the way for less than it costs to set up the check of UTF-8.
  Block seen{};
  const auto copy = [&](std::size_t at) {
    Block block;
    std::memcpy(&block, from.data() + at, sizeof(Block));
    std::memcpy(to + at, &block, sizeof(Block));
    seen |= block;
  };
  const std::size_t last = from.size() - sizeof(Block);
  for (std::size_t at = 0; at < last; at += sizeof(Block)) copy(at);
  copy(last);
  return ((seen[0] | seen[1] | seen[2] | seen[3]) & 0x8080808080808080) == 0 || !type().is_string() || is_utf8(from);
}

void ArrayBuilder::append_any_bytes(std::string_view bytes) {
  if (!type().is_bytes()) refuse(fmt::format("the string {}", quote(bytes)));
  if (type().id() == TypeId::fixed_binary && bytes.size() != type().byte_width()) {
    refuse(fmt::format("{}, of {} bytes,", quote(bytes), bytes.size()));
  }
  if (type().is_string() && !is_utf8(bytes)) fail_with(fmt::format("{} is not valid UTF-8", quote(bytes)));
  append_stored_bytes(bytes);
  if (type().layout() == Layout::offsets) short_bytes_end_ = std::min<std::size_t>(bytes_.capacity(), INT32_MAX);
}

void ArrayBuilder::append_stored_bytes(std::string_view bytes) {
  if (has_byte_offsets(type().layout())) {
    visit_offset(type(), [&]<class Offset>(Offset) { checked_offset<Offset>(bytes_.size() + bytes.size()); });
    bytes_.reserve(bytes_.size() + bytes.size());
    append_offset(bytes_.size() + bytes.size());
    bytes_.append(bytes_of(bytes));
  } else if (type().layout() == Layout::views) {
    checked_offset<std::int32_t>(bytes_.size() + bytes.size());
    const BinaryView view = make_view(bytes, 0, static_cast<std::int32_t>(bytes_.size()));
    if (view.size > BinaryView::max_inline) bytes_.append(bytes_of(bytes));
    append_stored(view);
  } else {
    values_.append(bytes_of(bytes));
    ++length_;
  }
}

void ArrayBuilder::append_offset(std::size_t end) {
  if (values_.empty()) values_.append(type().byte_width(), 0);
  visit_offset(type(), [&]<class Offset>(Offset) { append_stored(checked_offset<Offset>(end)); });
}

std::size_t ArrayBuilder::offset_at(std::size_t row) const noexcept {
  if (row == 0) return 0;
  return visit_offset(
      type(), [&]<class Offset>(Offset) -> std::size_t { return load<Offset>(values_.data() + row * sizeof(Offset)); });
}

void ArrayBuilder::end_any_row() {
  if (!type().is_nested()) fail(ErrorKind::misuse, "only a nested type has rows to end");
  if (has_offsets(type().layout())) {
    append_offset(child().length_);
    return;
  }
  if (type().is_list()) {
    const std::size_t items = child().length_ - length_ * type().list_size();
    if (std::cmp_not_equal(items, type().list_size())) refuse(fmt::format("a list of {} items", items));
  } else if (std::ranges::any_of(children_, [&](const ArrayBuilder& part) { return part.length_ != length_ + 1; })) {
    fail(ErrorKind::misuse, "each row of {} needs 1 in each child", printable(type().to_string()));
  }
  ++length_;
}

std::size_t ArrayBuilder::index_of(std::string_view name) {
  if (!child_index_) child_index_.emplace(std::vector<Field>(type().fields().begin(), type().fields().end()));
  return in_column(path_, [&] { return child_index_->index_of(name); });
}

void ArrayBuilder::match_members(std::span<const std::string_view> names) {
  if (type().id() != TypeId::structure) refuse("a struct");
  std::vector<ArrayBuilder*> members;
  std::vector<bool> is_member(children_.size());
  for (const std::string_view name : names) {
    const std::size_t index = index_of(name);
    if (is_member[index]) fail_with(fmt::format("the member {} is listed twice", quote(name)));
    is_member[index] = true;
    members.push_back(&children_[index]);
  }
  for (std::size_t i = 0; i < children_.size(); ++i) {
    if (!is_member[i]) members.push_back(&children_[i]);
  }
  members_ = std::move(members);
  member_names_ = names.data();
}

void ArrayBuilder::truncate(std::size_t length) noexcept {
  for (std::size_t row = length; row < length_ && null_count_ != 0; ++row) {
    if (!is_null(row)) continue;
    set_bit(validity_.data(), row);
    --null_count_;
  }
  length_ = std::min(length_, length);
  if (length_ == 0) short_bytes_end_ = 0;
  std::size_t child_length = type().is_list() ? length_ * type().list_size() : length_;
  if (has_offsets(type().layout())) {
    child_length = offset_at(length_);
    values_.resize(length_ == 0 ? 0 : (length_ + 1) * type().byte_width());
    if (type().is_bytes()) bytes_.resize(child_length);
  } else {
    values_.resize(type().layout() == Layout::bits ? length_ : length_ * type().byte_width());
  }
  for (ArrayBuilder& child : children_) child.truncate(child_length);
}

Array ArrayBuilder::finish() {
  truncate(length_);
  finished_values_ = values_.size();
  finished_bytes_ = bytes_.size();
  const bool is_null_type = type().id() == TypeId::null;
  ArrayParts parts{.type = type(), .length = length_, .null_count = is_null_type ? length_ : null_count_};
  finished_validity_rows_ = null_count_ != 0 ? length_ : 0;
  if (null_count_ != 0 && !is_null_type) {
    cover_with_validity(length_);
    validity_.resize(bytes_for_bits(length_));
    parts.validity = validity_.finish();
  }
  if (type().layout() == Layout::bits) {
    BitmapBuilder bits(values_.allocator());
    bits.append_at_least(values_, 1);
    parts.buffers.push_back(bits.finish());
  } else if (buffer_count(type().layout()) != 0) {
    parts.buffers.push_back(values_.finish());
  }
  if (has_byte_offsets(type().layout()) || !bytes_.empty()) parts.buffers.push_back(bytes_.finish());
  for (ArrayBuilder& child : children_) parts.children.push_back(child.finish());
  values_ = ByteVector(values_.allocator());
  validity_ = ByteVector(values_.allocator());
  null_count_ = 0;
  truncate(0);
  return Array(std::move(parts));
}

void ArrayBuilder::reserve_as_before() {
  values_.reserve(finished_values_);
  cover_with_validity(finished_validity_rows_);
  bytes_.reserve(finished_bytes_ + finished_bytes_ / 8);
  for (ArrayBuilder& child : children_) child.reserve_as_before();
}

}  // namespace inlay
