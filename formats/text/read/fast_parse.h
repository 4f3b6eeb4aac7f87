#pragma once

#include <inlay/data_type.h>

#include <cstdint>
#include <span>

#include "formats/text/read/cells.h"
#include "formats/text/read/evidence.h"

// The fast tier of parsing: vector kernels for the forms that programs most often write. A kernel gives a cell the
// value and the evidence that the general parsers would. It reports no errors, and leaves every other cell to them.

namespace inlay::text {

struct FastParseJob {
  Cells cells;
  const DataType& type;
  DecimalMark mark;
  bool is_inferred;
  std::uint8_t* values;              ///< Room for a value for each cell. A boolean takes a byte.
  std::span<std::uint64_t> pending;  ///< A bit for each cell that is not null. Kernels clear those that they parse.
  bool has_default_zone = false;     ///< Whether a time without an offset needs one to be looked up.
};

/// Parses `true` and `false`, and numbers with no exponent: integers, floats and decimals of up to 15 digits, and
/// doubles and 64-bit integers of up to 19. `seen` already holds what the type and the decimal mark were chosen by.
void fast_parse_numbers(const FastParseJob& job, NumberEvidence& seen);

/// Parses `YYYY-MM-DD` as date32, and ISO 8601 with seconds as a timestamp if it has the same offset as the first cell.
/// The years are 1678 to 2261, so these cells add nothing to the evidence that the type was chosen by.
void fast_parse_timestamps(const FastParseJob& job);

/// Parses the doubles that `fast_parse_numbers` leaves: those with an exponent, and those of many lengths in one
/// column.
void fast_parse_doubles(const FastParseJob& job, NumberEvidence& seen);

/// Parses dates such as `1/31/2024` in the column's `order`, with any time to the second, as date32 or as local
/// timestamps. The years are 1678 to 2261 here too.
void fast_parse_local_times(const FastParseJob& job, DateOrder order);

/// Writes a bit for each cell: whether it is not null. May write 8 bytes past the last that it needs.
void mark_present_cells(std::span<const Cell> cells, std::uint8_t* bits) noexcept;

}  // namespace inlay::text
