// One value of a block that NativeReader has read and checked.

#include <inlay/value.h>

#include <algorithm>

#include "base/fail.h"
#include "columnar/digits.h"
#include "columnar/layouts.h"
#include "connectors/clickhouse/native_block.h"

namespace inlay::clickhouse {
namespace {

using database::ValueSink;
using Kind = NativeType::Kind;

void decode_number(TypeId type, const std::uint8_t* stored, ValueSink& sink) {
  switch (type) {
    case TypeId::boolean: return sink.boolean(*stored != 0);
    case TypeId::float32: return sink.real(load<float>(stored));
    case TypeId::float64: return sink.real(load<double>(stored));
    default: return visit_integer(type, [&]<class Integer>(Integer) { sink.integer(load<Integer>(stored)); });
  }
}

void decode_decimal(const NativeType& type, const std::uint8_t* stored, ValueSink& sink) {
  if (type.width == 4) return sink.decimal(load<std::int32_t>(stored), type.scale);
  if (type.width == 8) return sink.decimal(load<std::int64_t>(stored), type.scale);
  if (type.width == 16) return sink.decimal(load<Int128>(stored), type.scale);
  ArrayBuilder wide(type.field.type);
  wide.append_stored_bytes(text_of({stored, type.width}));
  sink.parse(Value(type.field, wide.finish(), 0).to_string());
}

/// It is stored as two little-endian words.
void decode_uuid(const std::uint8_t* stored, ValueSink& sink) {
  const std::array<std::uint64_t, 2> words = {__builtin_bswap64(load<std::uint64_t>(stored)),
                                              __builtin_bswap64(load<std::uint64_t>(stored + 8))};
  sink.uuid({reinterpret_cast<const char*>(words.data()), sizeof(words)});
}

void decode_label(const NativeType& type, const std::uint8_t* stored, ValueSink& sink) {
  const auto label = type.labels.find(type.width == 1 ? load<std::int8_t>(stored) : load<std::int16_t>(stored));
  if (label == type.labels.end()) fail(ErrorKind::invalid_input, "the enum has no label for its value");
  sink.bytes(label->second);
}

void decode_fixed(const NativeType& type, const std::uint8_t* stored, ValueSink& sink) {
  using enum TimeScale::Kind;
  switch (type.kind) {
    case Kind::number: return decode_number(type.field.type.id(), stored, sink);
    case Kind::date: return sink.time(load<std::uint16_t>(stored), database::in_days);
    case Kind::date32: return sink.time(load<std::int32_t>(stored), database::in_days);
    case Kind::datetime: return sink.time(std::int64_t{load<std::uint32_t>(stored)} * 1000, {instant, 1'000'000});
    case Kind::datetime64:
      return sink.time(load<std::int64_t>(stored), {instant, powers_of_ten<std::int64_t, 18>[9 - type.scale]});
    case Kind::decimal: return decode_decimal(type, stored, sink);
    case Kind::uuid: return decode_uuid(stored, sink);
    case Kind::enumeration: return decode_label(type, stored, sink);
    case Kind::fixed_string: return sink.bytes(text_of({stored, type.width}));
    default: return sink.null();
  }
}

/// A row's bytes of a string, or its items.
ItemRange range_at(const NativeColumn& column, std::size_t row) {
  const std::uint64_t first = row == 0 ? 0 : column.ends.word(row - 1);
  return {first, column.ends.word(row) - first};
}

void decode_value(const NativeType& type, const NativeColumn& column, std::size_t row, ValueSink& sink) {
  switch (type.kind) {
    case Kind::string: {
      const auto [first, count] = range_at(column, row);
      return sink.bytes(text_of({column.bytes.at(first, count), count}));
    }
    case Kind::nullable:
      return *column.bytes.at(row, 1) != 0 ? sink.null()
                                           : decode_value(type.children[0], column.children[0], row, sink);
    case Kind::low_cardinality: {
      const bool is_nullable = type.children[0].kind == Kind::nullable;
      if (is_nullable && column.ends.word(row) == 0) return sink.null();
      return decode_value(is_nullable ? type.children[0].children[0] : type.children[0], column.children[0],
                          column.ends.word(row), sink);
    }
    case Kind::array:
    case Kind::map: {
      const auto [first, count] = range_at(column, row);
      for (std::size_t item = first; item < first + count; ++item)
        decode_value(type.children[0], column.children[0], item, sink.child());
      return sink.end_row();
    }
    case Kind::tuple:
      for (std::size_t i = 0; i < type.children.size(); ++i)
        decode_value(type.children[i], column.children[i], row, sink.child(i));
      return sink.end_row();
    default: return decode_fixed(type, column.bytes.at(row * type.width, type.width), sink);
  }
}

}  // namespace

void NativeReader::decode(std::size_t column, std::size_t row, ValueSink& sink) const {
  decode_value(types_[column], columns_[column], row, sink);
}

}  // namespace inlay::clickhouse
