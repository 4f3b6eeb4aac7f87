#include "columnar/variant/encoder.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/fail.h"
#include "columnar/digits.h"
#include "columnar/layouts.h"
#include "columnar/variant/fields.h"

namespace inlay::variant {
namespace {

/// The bytes that sizes and offsets up to `largest` take.
unsigned width_for(std::size_t largest) {
  if (largest > UINT32_MAX) fail(ErrorKind::limit, "a Variant cannot hold a value of {} bytes", largest);
  return (std::bit_width(largest | 1) + 7) / 8;
}

/// Writes four bytes, of which `width` count. What follows must be written afterwards.
std::uint8_t* put_unsigned(std::uint8_t* out, std::size_t value, unsigned width) noexcept {
  store(out, static_cast<std::uint32_t>(value));
  return out + width;
}

}  // namespace

void append_fixed(VariantType type, const void* payload, ByteVector& out) {
  const std::size_t size = payload_sizes[static_cast<std::size_t>(type)];
  std::uint8_t* const value = out.extend(1 + size);
  value[0] = primitive_header(type);
  if (size == sizeof(std::uint64_t)) return store(value + 1, load<std::uint64_t>(payload));
  std::memcpy(value + 1, payload, size);
}

void append_integer(std::int64_t value, ByteVector& out) {
  const int step = (std::in_range<std::int8_t>(value) ? 0 : 1) + (std::in_range<std::int16_t>(value) ? 0 : 1) +
                   (std::in_range<std::int32_t>(value) ? 0 : 1);
  std::uint8_t* const bytes = out.extend(1 + (std::size_t{1} << step));
  bytes[0] = primitive_header(VariantType::int8) + (step << 2);
  store(bytes + 1, value);  // Runs into the padding.
}

void append_decimal(VariantType type, Int128 unscaled, int scale, ByteVector& out) {
  std::uint8_t* const bytes = out.extend(1 + payload_sizes[static_cast<std::size_t>(type)]);
  bytes[0] = primitive_header(type);
  bytes[1] = static_cast<std::uint8_t>(scale);
  store(bytes + 2, unscaled);  // Runs into the padding.
}

int precision_of(Int128 unscaled, int scale) noexcept {
  const auto& powers = powers_of_ten<UInt128, max_decimal_digits>;
  const UInt128 magnitude = unscaled < 0 ? -static_cast<UInt128>(unscaled) : static_cast<UInt128>(unscaled);
  return std::max(scale, static_cast<int>(std::ranges::upper_bound(powers, magnitude) - powers.begin()));
}

void append_exact(Int128 unscaled, int scale, ByteVector& out) {
  const auto narrow = static_cast<std::int64_t>(unscaled);
  if (scale == 0 && narrow == unscaled) return append_integer(narrow, out);
  append_decimal(decimal_type(precision_of(unscaled, scale)), unscaled, scale, out);
}

void append_bytes(VariantType type, std::string_view bytes, ByteVector& out) {
  constexpr std::size_t longest_short_string = 63;
  if (type == VariantType::string && bytes.size() <= longest_short_string) {
    out.push_back(short_string_header(bytes.size()));
  } else {
    width_for(bytes.size());
    out.push_back(primitive_header(type));
    store(out.extend(4), static_cast<std::uint32_t>(bytes.size()));
  }
  out.append(bytes_of(bytes));
}

void wrap_members(VariantType type, std::span<const Member> members, std::size_t start, ByteVector& out) {
  const bool is_object = type == VariantType::object;
  const bool is_large = members.size() > UINT8_MAX;
  const std::size_t values_size = out.size() - start;
  std::uint32_t all_ids = 0;
  for (const Member& member : members) all_ids |= member.id;
  const unsigned id_width = is_object ? width_for(all_ids) : 0;
  const unsigned offset_width = width_for(values_size);
  const unsigned count_width = is_large ? 4 : 1;
  const std::size_t header_size = 1 + count_width + members.size() * (id_width + offset_width) + offset_width;

  out.extend(header_size);
  std::uint8_t* next = out.data() + start;
  std::uint8_t* const values = next + header_size;
  std::memmove(values, next, values_size);
  const auto first_bytes = load<std::uint32_t>(values);  // Which the last offset runs into.

  const unsigned large_bit = !is_large ? 0 : is_object ? 0x10 : 0x04;
  const unsigned header = large_bit | (is_object ? (id_width - 1) << 2 : 0) | (offset_width - 1);
  *next++ = header << 2 | static_cast<unsigned>(is_object ? BasicType::object : BasicType::array);
  next = put_unsigned(next, members.size(), count_width);
  for (const Member& member : is_object ? members : members.first(0)) next = put_unsigned(next, member.id, id_width);
  for (const Member& member : members) next = put_unsigned(next, member.offset, offset_width);
  put_unsigned(next, values_size, offset_width);
  store(values, first_bytes);
}

void Encoder::restart() {
  constexpr std::size_t most_remembered_keys = 4096;
  members_.clear();
  used_.clear();
  expected_ = &first_key_;
  ++variant_;
  if (keys_.size() <= most_remembered_keys) return;
  keys_by_name_ = decltype(keys_by_name_)();
  keys_.clear();
  described_.clear();
  metadata_.clear();
  first_key_ = nullptr;
}

Encoder::Key& Encoder::key_named(std::string_view name) {
  if (const auto found = keys_by_name_.find(name); found != keys_by_name_.end()) return *found->second;
  Key& key = keys_.emplace_back(Key{std::string(name)});
  for (std::size_t i = 0; i < sizeof key.prefix; ++i) {
    key.prefix = key.prefix << 8 | (i < name.size() ? static_cast<std::uint8_t>(name[i]) : 0);
  }
  keys_by_name_.emplace(key.name, &key);
  return key;
}

void Encoder::add_key(const Scope& object, std::string_view name) {
  if (*expected_ == nullptr || (*expected_)->name != name) *expected_ = &key_named(name);
  Key& key = **expected_;
  expected_ = &key.successor;
  if (key.variant != variant_) {
    key.id = static_cast<std::uint32_t>(used_.size());
    used_.push_back(&key);
    key.variant = variant_;
  }
  members_.push_back({key.id, offset_in(object)});
}

void Encoder::end_object(const Scope& object) {
  const std::span<Member> fields = std::span(members_).subspan(object.first_member);
  std::ranges::sort(fields, [keys = used_.data()](const Member& left, const Member& right) {
    const Key& a = *keys[left.id];
    const Key& b = *keys[right.id];
    return a.prefix != b.prefix ? a.prefix < b.prefix : a.name < b.name;
  });
  if (const auto twice = std::ranges::adjacent_find(fields, {}, &Member::id); twice != fields.end()) {
    fail(ErrorKind::invalid_input, "an object has the key {} twice", quote(used_[twice->id]->name));
  }
  wrap_members(VariantType::object, fields, object.start, values_);
  members_.resize(object.first_member);
}

void Encoder::end_array(const Scope& array) {
  wrap_members(VariantType::array, std::span(members_).subspan(array.first_member), array.start, values_);
  members_.resize(array.first_member);
}

Bytes Encoder::metadata() {
  if (used_ == described_ && !metadata_.empty()) return metadata_;
  std::size_t names_size = 0;
  for (const Key* key : used_) names_size += key->name.size();
  const unsigned width = width_for(std::max(names_size, used_.size()));
  metadata_.resize(1 + width * (used_.size() + 2) + names_size);

  metadata_[0] = (width - 1) << 6 | empty_metadata[0];
  std::uint8_t* next = put_unsigned(put_unsigned(metadata_.data() + 1, used_.size(), width), 0, width);
  std::size_t end = 0;
  for (const Key* key : used_) {
    end += key->name.size();
    next = put_unsigned(next, end, width);
  }
  for (const Key* key : used_) next = std::ranges::copy(bytes_of(key->name), next).out;
  described_ = used_;
  return metadata_;
}

ColumnBuilder::ColumnBuilder(const AllocatorPtr& allocator)
    : metadata_(allocator),
      values_(allocator),
      metadata_ends_(allocator),
      value_ends_(allocator),
      is_valid_(allocator) {
  metadata_ends_.push_back(0);
  value_ends_.push_back(0);
}

void ColumnBuilder::end_row(std::string_view metadata) {
  metadata_.append(bytes_of(metadata));
  metadata_ends_.push_back(checked_offset<std::int32_t>(metadata_.size()));
  value_ends_.push_back(checked_offset<std::int32_t>(values_.size()));
  is_valid_.push_back(1);
}

/// Some consumers look at the fields of a null struct, so those hold a Variant too.
void ColumnBuilder::append_null() {
  drop_unfinished_row();
  variant::append_null(values_);
  end_row(empty_metadata);
  is_valid_.back() = 0;
}

Array ColumnBuilder::finish(const Array* metadata) && {
  const std::size_t length = is_valid_.size();
  const auto binary = [&](PooledVector<std::int32_t>& ends, ByteVector& bytes) {
    return Array({.type = TypeId::binary, .length = length, .buffers = {ends.finish(), bytes.finish()}});
  };
  BitmapBuilder validity(values_.allocator());
  validity.append_at_least(is_valid_, 1);
  return Array({.type = storage_type(),
                .length = length,
                .validity = validity.finish(),
                .children = {metadata != nullptr ? *metadata : binary(metadata_ends_, metadata_),
                             binary(value_ends_, values_)}});
}

}  // namespace inlay::variant
