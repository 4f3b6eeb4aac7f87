#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/database/value_sink.h"

// PostgreSQL's values as they are sent, in binary or as text. Damage throws ErrorKind::corrupt.

namespace inlay::postgresql {

/// The types that are decoded, by their object ids. The server prints all others as text.
enum class WireType : std::uint32_t {
  boolean = 16,
  bytea = 17,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  oid = 26,
  json = 114,
  float4 = 700,
  float8 = 701,
  bpchar = 1042,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamp = 1114,
  timestamptz = 1184,
  numeric = 1700,
  uuid = 2950,
  jsonb = 3802,
};

/// A value's bytes, or nothing for null.
using Cell = std::optional<std::string_view>;

/// Cuts a message of a binary COPY into its row's cells. False if it is the trailer, which has none. The first message
/// also has the header.
bool split_copy_row(std::string_view message, bool is_first, std::vector<Cell>& cells);

/// Where the sink has a list, the cell is an array whose elements have the type.
void decode_binary(WireType type, const Cell& cell, database::ValueSink& sink);
/// The same for a row, as Session::decode_row.
void decode_binary_row(std::span<const WireType> types, std::span<const Cell> cells,
                       std::span<database::ValueSink> sinks, std::size_t& column);
/// The same for one value as text, as the server prints it with ISO dates and in UTC.
void decode_text(WireType type, Cell cell, database::ValueSink& sink);

}  // namespace inlay::postgresql
