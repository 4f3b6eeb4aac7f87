#include "connectors/odbc/odbc_columns.h"

#include <inlay/error.h>

#include <algorithm>
#include <array>

#include "base/words.h"

namespace inlay::odbc {
namespace {

using database::SourceColumn;

// SQL Server's own types.
constexpr SQLSMALLINT time_with_fraction = -154;
constexpr SQLSMALLINT timestamp_with_offset = -155;

/// What the driver says of a column.
struct ColumnFacts {
  ColumnFacts(const Handle& statement, std::size_t column) {
    const auto number = static_cast<SQLUSMALLINT>(column + 1);
    std::u16string wide_name(1024, u'\0');
    SQLSMALLINT length = 0;
    statement.check(
        SQLDescribeColW(statement.get(), number, wide(wide_name), 1024, &length, &type, &size, &scale, &nullable));
    to_utf8(wide_name.substr(0, length), name);
    std::array<char, 128> word{};
    SQLColAttribute(statement.get(), number, SQL_DESC_TYPE_NAME, word.data(), word.size(), &length, nullptr);
    type_name = to_lower(word.data());
    SQLColAttribute(statement.get(), number, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned);
  }

  std::string name;
  std::string type_name;
  SQLSMALLINT type = 0;
  SQLULEN size = 0;
  SQLSMALLINT scale = 0;
  SQLSMALLINT nullable = 0;
  SQLLEN is_unsigned = 0;
};

SourceColumn fetched_as(SQLSMALLINT c_type, Field field) {
  const bool is_integer = field.type.is_integer();
  return {std::move(field), is_integer ? database::Comparable::exactly : database::Comparable::no,
          static_cast<std::uint32_t>(c_type)};
}

SourceColumn as_text(const DataType& type) { return fetched_as(SQL_C_CHAR, {.type = type}); }

SourceColumn describe_timestamp(const ColumnFacts& facts, Server server) {
  const bool is_instant = facts.type == timestamp_with_offset || facts.type_name == "timestamptz" ||
                          (server == Server::mysql && facts.type_name == "timestamp");
  return as_text(
      DataType::timestamp(facts.scale > 6 ? TimeUnit::nanoseconds : TimeUnit::microseconds, is_instant ? "UTC" : ""));
}

SourceColumn describe_type(const ColumnFacts& facts, Server server) {
  const auto integer = [&](TypeId with_sign, TypeId without) {
    // SQLite stores 64 bits in any column of integers.
    return as_text(server == Server::sqlite ? TypeId::int64 : facts.is_unsigned != 0 ? without : with_sign);
  };
  // SQLite's driver has no wide characters, and MariaDB's fails to cut them short. Both give UTF-8.
  const SQLSMALLINT text_type = server == Server::sqlite || server == Server::mysql ? SQL_C_CHAR : SQL_C_WCHAR;
  if (facts.type_name == "bool") return as_text(TypeId::boolean);
  if (facts.type_name == "json") return fetched_as(text_type, database::json_field());
  switch (facts.type) {
    case SQL_BIT: return fetched_as(SQL_C_BIT, {.type = TypeId::boolean});
    case SQL_TINYINT: return integer(TypeId::int8, TypeId::uint8);
    case SQL_SMALLINT: return integer(TypeId::int16, TypeId::uint16);
    case SQL_INTEGER: return integer(TypeId::int32, TypeId::uint32);
    case SQL_BIGINT: return integer(TypeId::int64, TypeId::uint64);
    case SQL_REAL: return fetched_as(SQL_C_FLOAT, {.type = TypeId::float32});
    case SQL_FLOAT:
    case SQL_DOUBLE: return fetched_as(SQL_C_DOUBLE, {.type = TypeId::float64});
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      if (facts.size < 1 || facts.size > 76 || facts.scale < 0 || facts.scale > static_cast<int>(facts.size)) break;
      return as_text(DataType::decimal(static_cast<int>(facts.size), facts.scale));
    case SQL_TYPE_DATE: return as_text(TypeId::date32);
    case SQL_TYPE_TIME:
    case time_with_fraction:
      return as_text(DataType::time(facts.scale > 6 ? TimeUnit::nanoseconds : TimeUnit::microseconds));
    case SQL_TYPE_TIMESTAMP:
    case timestamp_with_offset: return describe_timestamp(facts, server);
    case SQL_GUID: return fetched_as(SQL_C_CHAR, database::uuid_field());
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return fetched_as(SQL_C_BINARY, {.type = TypeId::binary});
    default: break;
  }
  return fetched_as(text_type, {.type = TypeId::string});
}

}  // namespace

SourceColumn describe_column(const Handle& statement, std::size_t column, Server server, bool is_of_table) {
  const ColumnFacts facts(statement, column);
  SourceColumn source = describe_type(facts, server);
  if (server == Server::sqlite && source.field.type.is_floating()) {
    throw Error(ErrorKind::unsupported,
                "SQLite's ODBC driver rounds floats; give the file's path in place of odbc:", {.column = facts.name});
  }
  // PostgreSQL's driver would make a double of money, and other dates of those before Christ and of `infinity`.
  if (facts.type_name == "money" && server == Server::postgresql)
    source = fetched_as(SQL_C_WCHAR, {.type = TypeId::string});
  source.is_printed = server == Server::postgresql && (facts.type_name == "money" || source.field.type.is_temporal());
  source.field.name = facts.name;
  source.field.nullable = !is_of_table || facts.nullable != SQL_NO_NULLS;
  return source;
}

ColumnBuffer::ColumnBuffer(const Handle& statement, std::size_t column, SQLSMALLINT c_type, Server server)
    : statement_(statement), number_(static_cast<SQLUSMALLINT>(column + 1)), c_type_(c_type) {
  constexpr std::size_t longest_in_block = 1000;
  if (c_type_ == SQL_C_DOUBLE || c_type_ == SQL_C_FLOAT || c_type_ == SQL_C_BIT) {
    width_ = c_type_ == SQL_C_DOUBLE ? sizeof(double) : c_type_ == SQL_C_FLOAT ? sizeof(float) : 1;
    return;
  }
  // SQLite does not hold values to their declared size.
  const SQLULEN declared = ColumnFacts(statement, column).size;
  may_overflow_ = declared == 0 || declared > longest_in_block || server == Server::sqlite;
  // A character takes up to four bytes, and a number may have a sign and a point besides its digits.
  width_ = 4 * (may_overflow_ ? longest_in_block / 4 : declared) + 32;
}

void ColumnBuffer::bind(std::size_t rows) {
  block_.resize(rows * width_);
  sizes_.resize(rows);
  statement_.check(
      SQLBindCol(statement_.get(), number_, c_type_, block_.data(), static_cast<SQLLEN>(width_), sizes_.data()));
}

bool ColumnBuffer::is_cut(std::size_t row) const noexcept {
  return sizes_[row] != SQL_NULL_DATA && static_cast<std::size_t>(sizes_[row]) > width_ - terminator_size();
}

std::size_t ColumnBuffer::fetch_whole() {
  has_whole_ = true;
  whole_.clear();
  for (std::size_t room = std::max<std::size_t>(width_, 16);; room *= 2) {
    const std::size_t before = whole_.size();
    whole_.resize(before + room + terminator_size());
    SQLLEN left = 0;
    const SQLRETURN status = SQLGetData(statement_.get(), number_, c_type_, whole_.data() + before,
                                        static_cast<SQLLEN>(room + terminator_size()), &left);
    if (status != SQL_NO_DATA) statement_.check(status);
    is_whole_null_ = left == SQL_NULL_DATA;
    const bool is_last = is_whole_null_ || (left >= 0 && static_cast<std::size_t>(left) <= room);
    whole_.resize(before + (!is_last ? room : std::max<SQLLEN>(left, 0)));
    if (is_last) return whole_.size();
  }
}

void ColumnBuffer::decode(std::size_t row, database::ValueSink& sink) {
  if (has_whole_ ? is_whole_null_ : sizes_[row] == SQL_NULL_DATA) return sink.null();
  decode_bytes(has_whole_ ? std::string_view(whole_) : std::string_view(block_).substr(row * width_, sizes_[row]),
               sink);
}

void ColumnBuffer::decode_bytes(std::string_view bytes, database::ValueSink& sink) {
  switch (c_type_) {
    case SQL_C_BIT: return sink.boolean(bytes[0] != 0);
    case SQL_C_DOUBLE: return sink.real(load<double>(bytes.data()));
    case SQL_C_FLOAT: return sink.real(load<float>(bytes.data()));
    case SQL_C_WCHAR:
      to_utf8({reinterpret_cast<const char16_t*>(bytes.data()), bytes.size() / 2}, utf8_);
      return sink.bytes(utf8_);
    default: return sink.bytes(bytes);
  }
}

}  // namespace inlay::odbc
