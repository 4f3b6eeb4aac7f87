#pragma once

#include <inlay/array.h>

#include <memory>
#include <vector>

#include "connectors/duckdb/handles.h"

// Text and binary values as DuckDB's vectors. Long values stay where they are, so the arrays must outlive the chunk.

namespace inlay::sql {

/// Whether `write_strings` takes arrays of this type.
inline bool is_plain_strings(const DataType& type) noexcept {
  return type.layout() == Layout::views || type.layout() == Layout::offsets;
}

/// Fills in one of `out` for each row, but marks no nulls.
void write_strings(const Array& rows, duckdb_string_t* out);

/// Lends DuckDB the dictionary arrays of one column, for one thread. Given a dictionary that it has met before, DuckDB
/// hashes, groups and calls functions once for each entry, and not for each row.
class DictionaryLender {
 public:
  static bool takes(const Array& rows);
  /// Marks no nulls.
  void lend(const Array& rows, duckdb_vector out);

 private:
  Array entries_;
  std::vector<duckdb_string_t> strings_;  // Those of `entries_`.
  std::shared_ptr<void> engine_copy_;     // Null until DuckDB has them.
};

}  // namespace inlay::sql
