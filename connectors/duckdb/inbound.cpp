#include "connectors/duckdb/inbound.h"

#include <inlay/arrow_c.h>

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "compute/cast.h"
#include "connectors/duckdb/types.h"
#include "metadata/entries.h"

namespace inlay::sql {
namespace {

DataType conveyed_type(const DataType& type) {
  if (type.is_nested()) {
    std::vector<Field> fields;
    std::ranges::transform(type.fields(), std::back_inserter(fields), conveyed_field);
    if (!fields.empty()) return type.with_fields(std::move(fields));
  } else if (type.is_decimal()) {
    const int scale = std::max(type.scale(), 0);
    const int digits = std::max(type.precision() + scale - type.scale(), scale);
    if (type.id() != TypeId::decimal256 && digits == type.precision()) return type;
    if (digits <= max_decimal_digits) return DataType::decimal(digits, scale);
  } else if (type.id() == TypeId::timestamp && !type.time_zone().empty()) {
    return DataType::timestamp(TimeUnit::microseconds, "UTC");
  } else if (type.id() == TypeId::timestamp) {
    // DuckDB would round the text that a coarser type is compared with.
    return DataType::timestamp(std::max(type.unit(), TimeUnit::microseconds));
  } else {
    switch (type.id()) {
      case TypeId::float16: return TypeId::float32;
      case TypeId::date64: return TypeId::date32;
      case TypeId::duration: return DataType::duration(TimeUnit::microseconds);
      case TypeId::interval_day_time: return TypeId::interval_month_day_nano;
      default: return type;
    }
  }
  fail(ErrorKind::unsupported, "DuckDB has no type for {}", type.to_string());
}

/// DuckDB would drop the nanoseconds of an interval.
void refuse_nanoseconds(const Array& array) {
  const DataType& type = array.type();
  if (type.id() == TypeId::structure) {
    for (std::size_t i = 0; i < type.fields().size(); ++i) refuse_nanoseconds(array.field(i));
  } else if (type.is_list() && array.length() != 0) {
    const std::size_t first = array.items_at(0).first;
    const ItemRange last = array.items_at(array.length() - 1);
    refuse_nanoseconds(array.items().slice(first, last.first + last.count - first));
  } else if (type.id() == TypeId::interval_month_day_nano) {
    for (std::size_t row = 0; row < array.length(); ++row) {
      if (array.is_null(row) || array.unchecked_values<ArrowInterval>()[row].nanoseconds % 1000 == 0) continue;
      fail(ErrorKind::invalid_input, "an interval has nanoseconds, which DuckDB cannot hold");
    }
  }
}

void write_nulls(const Array& rows, duckdb_vector out) {
  if (rows.null_count() == 0) return;
  duckdb_vector_ensure_validity_writable(out);
  std::uint64_t* const words = duckdb_vector_get_validity(out);
  const BitSpan is_valid = rows.validity();
  const std::size_t whole_bytes = is_valid.offset % 8 == 0 ? rows.length() / 8 : 0;
  std::memcpy(words, is_valid.data + is_valid.offset / 8, whole_bytes);
  for (std::size_t row = 8 * whole_bytes; row < rows.length(); ++row)
    words[row / 64] ^= std::uint64_t{!is_valid[row]} << (row % 64);
}

/// DuckDB's type for conveyed values that it takes byte for byte, and otherwise the invalid type.
duckdb_type plain_type_of(const DataType& type) {
  switch (type.id()) {
    case TypeId::int8: return DUCKDB_TYPE_TINYINT;
    case TypeId::int16: return DUCKDB_TYPE_SMALLINT;
    case TypeId::int32: return DUCKDB_TYPE_INTEGER;
    case TypeId::int64: return DUCKDB_TYPE_BIGINT;
    case TypeId::uint8: return DUCKDB_TYPE_UTINYINT;
    case TypeId::uint16: return DUCKDB_TYPE_USMALLINT;
    case TypeId::uint32: return DUCKDB_TYPE_UINTEGER;
    case TypeId::uint64: return DUCKDB_TYPE_UBIGINT;
    case TypeId::float32: return DUCKDB_TYPE_FLOAT;
    case TypeId::float64: return DUCKDB_TYPE_DOUBLE;
    case TypeId::date32: return DUCKDB_TYPE_DATE;
    case TypeId::timestamp:
      if (!type.time_zone().empty()) return DUCKDB_TYPE_TIMESTAMP_TZ;
      return type.unit() == TimeUnit::microseconds ? DUCKDB_TYPE_TIMESTAMP : DUCKDB_TYPE_TIMESTAMP_NS;
    default: return DUCKDB_TYPE_INVALID;
  }
}

/// DuckDB holds decimals of 10 to 18 digits in 64 bits.
void write_decimals(const Array& rows, duckdb_vector out) {
  const std::span<const duckdb_hugeint> wide = rows.unchecked_values<duckdb_hugeint>();
  auto* const narrow = static_cast<std::int64_t*>(duckdb_vector_get_data(out));
  for (std::size_t row = 0; row < wide.size(); ++row) {
    narrow[row] = static_cast<std::int64_t>(wide[row].lower);
    if (wide[row].upper != narrow[row] >> 63 && !rows.is_null(row)) [[unlikely]] {
      fail(ErrorKind::invalid_input, "a value has more digits than {} holds", rows.type().to_string());
    }
  }
}

void check_conversion(duckdb_error_data outcome, ErrorKind kind) {
  const Owned<duckdb_error_data, duckdb_destroy_error_data> error(outcome);
  if (error) fail(kind, "DuckDB cannot take it: {}", printable(duckdb_error_data_message(outcome)));
}

}  // namespace

Field conveyed_field(const Field& field) {
  Field conveyed{field.name, conveyed_type(field.type.value_type()), field.nullable};
  const std::string_view extension = field.extension_name();
  const bool is_known = extension == uuid_extension || extension == json_extension;
  if (is_known) conveyed.metadata = extension_metadata(extension);
  return conveyed;
}

InboundColumn::InboundColumn(duckdb_connection connection, const Field& field, AllocatorPtr allocator)
    : connection_(connection),
      allocator_(std::move(allocator)),
      conveyed_({conveyed_field(field)}),
      plain_type_(plain_type_of(conveyed_[0].type)) {
  if (plain_type_ != DUCKDB_TYPE_INVALID) return;
  ArrowSchema exported;
  export_schema(conveyed_, &exported);
  duckdb_error_data outcome = duckdb_schema_from_arrow(connection_, &exported, Out(schema_));
  exported.release(&exported);
  check_conversion(outcome, ErrorKind::unsupported);
}

LogicalType InboundColumn::type() const {
  if (plain_type_ != DUCKDB_TYPE_INVALID) return LogicalType(duckdb_create_logical_type(plain_type_));
  const Chunk sample = through_arrow(Array::nulls(conveyed_[0].type, 1));
  return LogicalType(duckdb_vector_get_column_type(duckdb_data_chunk_get_vector(sample.get(), 0)));
}

/// DuckDB's own conversion from Arrow takes longer than decoding the values did, so the usual types avoid it.
void InboundColumn::lend(const Array& rows, DictionaryLender& dictionaries, duckdb_vector out) const {
  if (DictionaryLender::takes(rows)) {
    dictionaries.lend(rows, out);
    return write_nulls(rows, out);
  }
  if (is_plain_strings(rows.type())) {
    write_strings(rows, static_cast<duckdb_string_t*>(duckdb_vector_get_data(out)));
    return write_nulls(rows, out);
  }
  const DataType& type = conveyed_[0].type;
  const Array conveyed = compute::cast(rows, type, allocator_);
  if (plain_type_ != DUCKDB_TYPE_INVALID) {
    const std::size_t width = type.byte_width();
    std::memcpy(duckdb_vector_get_data(out), conveyed.parts().buffers[0].data() + conveyed.parts().offset * width,
                rows.length() * width);
  } else if (type.id() == TypeId::decimal128 && type.precision() > 9 && type.precision() <= 18) {
    write_decimals(conveyed, out);
  } else {
    return duckdb_vector_reference_vector(out, duckdb_data_chunk_get_vector(through_arrow(conveyed).get(), 0));
  }
  write_nulls(conveyed, out);
}

Chunk InboundColumn::through_arrow(const Array& conveyed) const {
  refuse_nanoseconds(conveyed);
  // Each column is a chunk of its own, because only a chunk's first vector keeps the array alive.
  ArrowArray exported;
  export_batch(RecordBatch(conveyed_, {conveyed}), &exported);
  Chunk chunk;
  duckdb_error_data outcome = duckdb_data_chunk_from_arrow(connection_, &exported, schema_.get(), Out(chunk));
  if (exported.release != nullptr) exported.release(&exported);
  check_conversion(outcome, ErrorKind::invalid_input);
  return chunk;
}

}  // namespace inlay::sql
