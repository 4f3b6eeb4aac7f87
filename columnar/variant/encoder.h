#pragma once

#include <inlay/array.h>

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "columnar/variant/binary.h"

// Writes the Variant binary encoding. A value of 4 GiB or more throws ErrorKind::limit.

namespace inlay::variant {

constexpr std::uint8_t primitive_header(VariantType type) noexcept { return static_cast<std::uint8_t>(type) << 2; }

/// For a string of up to 63 bytes.
constexpr std::uint8_t short_string_header(std::size_t size) noexcept {
  return static_cast<std::uint8_t>(size << 2 | static_cast<unsigned>(BasicType::short_string));
}

inline void append_null(ByteVector& out) { out.push_back(primitive_header(VariantType::null)); }
inline void append_boolean(bool value, ByteVector& out) {
  out.push_back(value ? primitive_header(VariantType::boolean) : false_type_id << 2);
}
/// For a type whose payload has a fixed size and no scale.
void append_fixed(VariantType type, const void* payload, ByteVector& out);
/// As the narrowest type that holds it.
void append_integer(std::int64_t value, ByteVector& out);
void append_decimal(VariantType type, Int128 unscaled, int scale, ByteVector& out);
/// The narrowest decimal type for so many digits.
constexpr VariantType decimal_type(int digits) noexcept {
  return digits <= 9 ? VariantType::decimal4 : digits <= 18 ? VariantType::decimal8 : VariantType::decimal16;
}
/// The digits of a decimal with this scale: those of the number, or the scale if that is more.
int precision_of(Int128 unscaled, int scale) noexcept;
/// As the narrowest integer or decimal that holds it.
void append_exact(Int128 unscaled, int scale, ByteVector& out);
/// A string or a binary value.
void append_bytes(VariantType type, std::string_view bytes, ByteVector& out);

/// An object's field or an array's element, whose value starts `offset` bytes after the first one's.
struct Member {
  std::uint32_t id = 0;
  std::uint32_t offset = 0;
};

/// Makes an object or an array of the values that `out` has from `start` on, by putting its header before them.
/// An object's members come in the order of their names.
void wrap_members(VariantType type, std::span<const Member> members, std::size_t start, ByteVector& out);

/// Encodes one Variant after another, gathering the names that each one uses.
class Encoder {
 public:
  /// An object or an array that has not ended.
  struct Scope {
    std::size_t start;
    std::size_t first_member;
  };

  /// Each value is appended to `values`, which is borrowed.
  explicit Encoder(ByteVector& values) noexcept : values_(values) {}
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  /// Forgets the names and the open scopes of the last Variant.
  void restart();
  ByteVector& values() const noexcept { return values_; }

  Scope begin() const noexcept { return {values_.size(), members_.size()}; }
  /// Each comes before its member's value.
  void add_key(const Scope& object, std::string_view name);
  void add_element(const Scope& array) { members_.push_back({0, offset_in(array)}); }
  /// Throws ErrorKind::invalid_input if the object has a key twice.
  void end_object(const Scope& object);
  void end_array(const Scope& array);

  /// Of the value since `restart`.
  Bytes metadata();

 private:
  struct Key {
    std::string name;
    std::uint64_t prefix = 0;   ///< The first bytes, as a number that sorts as they do.
    std::uint64_t variant = 0;  ///< The latest that used the key, and in which `id` holds.
    std::uint32_t id = 0;
    Key* successor = nullptr;  ///< What came next last time. Most rows repeat their keys, which saves a lookup.
  };

  std::uint32_t offset_in(const Scope& scope) const noexcept {
    return static_cast<std::uint32_t>(values_.size() - scope.start);
  }
  Key& key_named(std::string_view name);

  ByteVector& values_;
  std::vector<Member> members_;  // Of all open scopes.
  std::deque<Key> keys_;
  std::unordered_map<std::string_view, Key*> keys_by_name_;
  Key* first_key_ = nullptr;
  Key** expected_ = &first_key_;
  std::uint64_t variant_ = 1;
  std::vector<const Key*> used_;       // By id.
  std::vector<const Key*> described_;  // What `metadata_` holds.
  ByteVector metadata_;
};

/// Builds the storage of a Variant column: a row's bytes go into `values()`, and `end_row` makes a row of them.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(const AllocatorPtr& allocator);

  ByteVector& values() noexcept { return values_; }
  void end_row(std::string_view metadata);
  /// Drops the bytes of a row that was not ended.
  void drop_unfinished_row() noexcept { values_.resize(value_ends_.back()); }
  void append_null();
  /// `metadata`, if it is given, takes the place of what the rows were ended with.
  Array finish(const Array* metadata = nullptr) &&;

 private:
  ByteVector metadata_;
  ByteVector values_;
  PooledVector<std::int32_t> metadata_ends_;
  PooledVector<std::int32_t> value_ends_;
  ByteVector is_valid_;
};

}  // namespace inlay::variant
