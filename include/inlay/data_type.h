#pragma once

#include <inlay/detail/owning.h>
#include <inlay/time_unit.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlay {

/// Arrow's types, except unions, run-end encoding and list views.
enum class TypeId {
  null,
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  decimal32,
  decimal64,
  decimal128,
  decimal256,
  date32,
  date64,
  time32,
  time64,
  timestamp,
  duration,
  interval_months,
  interval_day_time,
  interval_month_day_nano,
  fixed_binary,
  binary,
  string,
  large_binary,
  large_string,
  binary_view,
  string_view,
  list,
  large_list,
  fixed_list,
  map,
  structure,
  dictionary,
};

/// How a type lies in memory. All but `null` may also have a validity bitmap.
enum class Layout {
  null,           ///< No buffer.
  bits,           ///< A bitmap of values.
  fixed,          ///< Values of `byte_width()` bytes.
  offsets,        ///< 32-bit offsets, then bytes.
  large_offsets,  ///< 64-bit offsets, then bytes.
  views,          ///< 16-byte views, then any number of byte buffers.
  list,           ///< 32-bit offsets into one child. A map is a list of key-value structs.
  large_list,     ///< 64-bit offsets into one child.
  fixed_list,     ///< `list_size()` items of one child for each row.
  structure,      ///< One child for each field.
  dictionary,     ///< Indices of `byte_width()` bytes into an array of values.
};

struct Field;

/// The type of an array. Immutable, and cheap to copy. Factories throw ErrorKind::invalid_input on bad parameters.
class INLAY_API DataType {
 public:
  /// A type without parameters, such as `TypeId::int64`.
  DataType(TypeId id = TypeId::null);

  /// `bits` is 32, 64, 128 or 256; 0 takes 128 where that holds the precision, and 256 otherwise.
  static DataType decimal(int precision, int scale, int bits = 0);
  static DataType time(TimeUnit unit);
  /// With no zone, values are local times.
  static DataType timestamp(TimeUnit unit, std::string time_zone = {});
  static DataType duration(TimeUnit unit);
  static DataType fixed_binary(int byte_width);
  static DataType list(Field item);
  static DataType large_list(Field item);
  static DataType fixed_list(Field item, int size);
  /// `entries` is a struct of a key and a value.
  static DataType map(Field entries, bool keys_sorted = false);
  static DataType map(DataType key, DataType value);
  static DataType structure(std::vector<Field> fields);
  static DataType dictionary(TypeId index, DataType value, bool ordered = false);

  TypeId id() const noexcept { return id_; }
  Layout layout() const noexcept { return layout_; }
  /// Of one element of the first buffer: a value, an offset, a view or an index. 0 where there is none, and for bits.
  std::size_t byte_width() const noexcept { return byte_width_; }

  int precision() const noexcept;
  int scale() const noexcept;
  TimeUnit unit() const noexcept;
  const std::string& time_zone() const& noexcept;
  std::string time_zone() const&& { return time_zone(); }
  int list_size() const noexcept;
  /// A map's keys are sorted, or a dictionary's order has meaning.
  bool is_ordered() const noexcept;
  /// A struct's fields, a list's item or a map's entries.
  std::span<const Field> fields() const& noexcept;
  detail::OwningSpan<Field> fields() const&& noexcept;
  /// The position of a struct's first field of that name. Other types have none.
  std::optional<std::size_t> find(std::string_view name) const;
  TypeId index_type() const noexcept;
  /// A dictionary's values; any other type is its own.
  const DataType& value_type() const& noexcept;
  DataType value_type() const&& { return value_type(); }

  /// The same kind of nested type over other fields.
  DataType with_fields(std::vector<Field> fields) const;

  bool is_signed_integer() const noexcept { return is_between(TypeId::int8, TypeId::int64); }
  bool is_unsigned_integer() const noexcept { return is_between(TypeId::uint8, TypeId::uint64); }
  bool is_integer() const noexcept { return is_between(TypeId::int8, TypeId::uint64); }
  bool is_floating() const noexcept { return is_between(TypeId::float16, TypeId::float64); }
  bool is_decimal() const noexcept { return is_between(TypeId::decimal32, TypeId::decimal256); }
  /// An integer, a float or a decimal.
  bool is_number() const noexcept { return is_between(TypeId::int8, TypeId::decimal256); }
  /// A date, time, timestamp or duration: stored as a signed integer.
  bool is_temporal() const noexcept { return is_between(TypeId::date32, TypeId::duration); }
  /// Text or binary in any layout.
  bool is_bytes() const noexcept { return is_between(TypeId::fixed_binary, TypeId::string_view); }
  /// UTF-8 text in any layout.
  bool is_string() const noexcept {
    return id_ == TypeId::string || id_ == TypeId::large_string || id_ == TypeId::string_view;
  }
  /// Any kind of list, or a map.
  bool is_list() const noexcept { return is_between(TypeId::list, TypeId::map); }
  bool is_nested() const noexcept { return is_between(TypeId::list, TypeId::structure); }

  /// Such as "timestamp[us, UTC]" or "list<item: int32>".
  std::string to_string() const;
  /// Ignores field metadata, and the names of list items and map entries.
  bool operator==(const DataType& other) const;

 private:
  struct Parameters;
  DataType(TypeId id, Parameters parameters);
  const Parameters& parameters() const noexcept;
  bool is_between(TypeId first, TypeId last) const noexcept { return id_ >= first && id_ <= last; }

  TypeId id_;
  Layout layout_;
  std::size_t byte_width_;
  std::shared_ptr<const Parameters> parameters_;
};

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// The first value stored under `key`.
INLAY_API std::optional<std::string_view> find_metadata(const Metadata& metadata, std::string_view key) noexcept;
inline std::optional<std::string> find_metadata(Metadata&& metadata, std::string_view key) {
  return std::optional<std::string>(find_metadata(metadata, key));
}

struct INLAY_API Field {
  std::string name{};
  DataType type{};
  bool nullable = true;
  Metadata metadata{};

  /// The Arrow extension type that the metadata names, such as "arrow.uuid", or nothing.
  std::string_view extension_name() const& noexcept;
  std::string extension_name() const&& { return std::string(extension_name()); }
  std::string to_string() const;
  /// Ignores metadata.
  bool operator==(const Field& other) const;
};

inline detail::OwningSpan<Field> DataType::fields() const&& noexcept { return {fields(), parameters_}; }

/// The fields of a batch or a table. Immutable, and cheap to copy.
class INLAY_API Schema {
 public:
  Schema();
  explicit Schema(std::vector<Field> fields, Metadata metadata = {});
  Schema(std::initializer_list<Field> fields);

  std::span<const Field> fields() const& noexcept;
  detail::OwningSpan<Field> fields() const&& noexcept { return {fields(), state_}; }
  std::size_t size() const noexcept { return fields().size(); }
  const Field& operator[](std::size_t index) const& noexcept { return fields()[index]; }
  Field operator[](std::size_t index) const&& { return (*this)[index]; }
  const Metadata& metadata() const& noexcept;
  Metadata metadata() const&& { return metadata(); }

  /// The first field of that name.
  std::optional<std::size_t> find(std::string_view name) const;
  /// As `find`, but throws ErrorKind::invalid_input, suggesting the nearest name.
  std::size_t index_of(std::string_view name) const;

  std::string to_string() const;
  /// Ignores metadata.
  bool operator==(const Schema& other) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace inlay
