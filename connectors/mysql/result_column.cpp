#include "connectors/mysql/result_column.h"

#include <fmt/format.h>
#include <inlay/error.h>

#include <algorithm>

#include "columnar/text_parse.h"

namespace inlay::mysql {
namespace {

using database::Comparable;

constexpr unsigned binary_character_set = 63;

bool is_unsigned(const MYSQL_FIELD& field) noexcept { return (field.flags & UNSIGNED_FLAG) != 0; }

/// MariaDB sends its JSON and UUID columns as text, and says what they are beside that.
std::string_view extended_type(const MYSQL_FIELD& field, mariadb_field_attr_t attribute) {
  MARIADB_CONST_STRING text{};
  return mariadb_field_attr(&text, &field, attribute) == 0 ? std::string_view(text.str, text.length) : "";
}

DataType decimal_type(const MYSQL_FIELD& field) {
  const int scale = static_cast<int>(field.decimals);
  const int signs = (scale != 0 ? 1 : 0) + (is_unsigned(field) ? 0 : 1);
  return DataType::decimal(std::clamp(static_cast<int>(field.length) - signs, std::max(scale, 1), 76), scale);
}

database::SourceColumn describe_type(const MYSQL_FIELD& field) {
  const auto exact = [](const DataType& type) { return database::SourceColumn{{"", type}, Comparable::exactly}; };
  const auto integer = [&](TypeId with_sign, TypeId without) {
    return exact(is_unsigned(field) ? without : with_sign);
  };
  switch (field.type) {
    case MYSQL_TYPE_NULL: return {{"", TypeId::null}};
    case MYSQL_TYPE_TINY: return integer(TypeId::int8, TypeId::uint8);
    case MYSQL_TYPE_SHORT: return integer(TypeId::int16, TypeId::uint16);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG: return integer(TypeId::int32, TypeId::uint32);
    case MYSQL_TYPE_LONGLONG: return integer(TypeId::int64, TypeId::uint64);
    case MYSQL_TYPE_YEAR: return {{"", TypeId::int16}};  // The server would take 5 for 2005.
    case MYSQL_TYPE_BIT: return {{"", TypeId::uint64}};
    case MYSQL_TYPE_FLOAT: return {{"", TypeId::float32}};
    case MYSQL_TYPE_DOUBLE: return {{"", TypeId::float64}};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return exact(decimal_type(field));
    case MYSQL_TYPE_DATE: return exact(TypeId::date32);
    case MYSQL_TYPE_DATETIME: return exact(DataType::timestamp(TimeUnit::microseconds));
    case MYSQL_TYPE_TIMESTAMP: return exact(DataType::timestamp(TimeUnit::microseconds, "UTC"));
    case MYSQL_TYPE_TIME: return {{"", DataType::duration(TimeUnit::microseconds)}};
    case MYSQL_TYPE_JSON: return {database::json_field()};
    default: break;
  }
  if (extended_type(field, MARIADB_FIELD_ATTR_FORMAT_NAME) == "json") return {database::json_field()};
  const std::string_view name = extended_type(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
  if (name == "uuid") return {database::uuid_field()};
  if (field.charsetnr == binary_character_set) return {{"", TypeId::binary}};
  const bool is_plain_text = name.empty() && (field.flags & (ENUM_FLAG | SET_FLAG)) == 0;
  return {{"", TypeId::string}, is_plain_text ? Comparable::by_equality : Comparable::no};
}

enum_field_types type_to_bind(enum_field_types type) noexcept {
  switch (type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_LONGLONG: return MYSQL_TYPE_LONGLONG;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_TIME: return type;
    default: return MYSQL_TYPE_BLOB;
  }
}

}  // namespace

database::SourceColumn describe_field(const MYSQL_FIELD& field, bool is_of_table) {
  // The server sends the digits of some such values, and the bits of others, and does not say which.
  if (field.type == MYSQL_TYPE_BIT && (field.org_table_length == 0 || (field.flags & BINARY_FLAG) != 0)) {
    throw Error(ErrorKind::unsupported, "a computed BIT value is ambiguous; add 0 to it in option `query`",
                {.column = field.name});
  }
  database::SourceColumn column = describe_type(field);
  column.field.name.assign(field.name, field.name_length);
  column.field.nullable = !is_of_table || (field.flags & NOT_NULL_FLAG) == 0;
  return column;
}

ResultColumn::ResultColumn(const MYSQL_FIELD& field)
    : type_(field.type), bound_type_(type_to_bind(field.type)), is_unsigned_(is_unsigned(field)), bytes_(256, '\0') {}

MYSQL_BIND ResultColumn::binding() noexcept {
  MYSQL_BIND bound{};
  bound.buffer_type = bound_type_;
  bound.buffer = bound_type_ == MYSQL_TYPE_BLOB ? static_cast<void*>(bytes_.data()) : &fixed_;
  bound.buffer_length = bound_type_ == MYSQL_TYPE_BLOB ? bytes_.size() : sizeof(fixed_);
  bound.is_unsigned = is_unsigned_ ? 1 : 0;
  bound.length = &length_;
  bound.is_null = &is_null_;
  return bound;
}

bool ResultColumn::grow_to_fit() {
  if (bound_type_ != MYSQL_TYPE_BLOB || is_null_ != 0 || length_ <= bytes_.size()) return false;
  bytes_.resize(length_ + length_ / 4);
  return true;
}

void ResultColumn::decode(database::ValueSink& sink) const {
  if (is_null_ != 0) return sink.null();
  switch (bound_type_) {
    case MYSQL_TYPE_LONGLONG:
      return is_unsigned_ ? sink.integer(static_cast<std::uint64_t>(fixed_.integer)) : sink.integer(fixed_.integer);
    case MYSQL_TYPE_FLOAT: return sink.real(fixed_.single);
    case MYSQL_TYPE_DOUBLE: return sink.real(fixed_.real);
    case MYSQL_TYPE_BLOB: break;
    default: return decode_time(sink);
  }
  if (type_ != MYSQL_TYPE_BIT) return sink.bytes(bytes());
  std::uint64_t bits = 0;
  for (const std::uint8_t byte : bytes_of(bytes())) bits = bits << 8 | byte;
  sink.integer(bits);
}

void ResultColumn::decode_row(std::span<const ResultColumn> values, std::span<database::ValueSink> sinks,
                              std::size_t& column) {
  for (std::size_t i = column; i < sinks.size(); column = ++i) values[i].decode(sinks[i]);
}

void ResultColumn::decode_time(database::ValueSink& sink) const {
  using enum TimeScale::Kind;
  const MYSQL_TIME& time = fixed_.time;
  const auto microseconds =
      static_cast<std::int64_t>(((time.hour * 60ULL + time.minute) * 60 + time.second) * 1'000'000 + time.second_part);
  if (type_ == MYSQL_TYPE_TIME)
    return sink.time(time.neg != 0 ? -microseconds : microseconds, database::in_microseconds(duration));

  const std::optional<std::int64_t> days = days_since_epoch(time.year, time.month, time.day);
  if (!days) {
    const std::string clock = fmt::format(" {:02}:{:02}:{:02}", time.hour, time.minute, time.second) +
                              (time.second_part != 0 ? fmt::format(".{:06}", time.second_part) : "");
    return sink.out_of_range(
        fmt::format("{:04}-{:02}-{:02}{}", time.year, time.month, time.day, type_ == MYSQL_TYPE_DATE ? "" : clock));
  }
  if (type_ == MYSQL_TYPE_DATE) return sink.time(*days, database::in_days);
  sink.time(*days * 86'400'000'000 + microseconds,
            database::in_microseconds(type_ == MYSQL_TYPE_TIMESTAMP ? instant : local_time));
}

}  // namespace inlay::mysql
