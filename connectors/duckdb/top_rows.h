#pragma once

#include <optional>
#include <string>

#include "connectors/duckdb/catalog.h"

// A filter for `ORDER BY ... LIMIT`. The last key among the top rows of any part of a source bounds those of the whole.

namespace inlay::sql {

/// With fewer, the two ends are too much of the whole to be read twice.
constexpr std::size_t least_pieces_to_sample = 6;

/// How many pieces a scan of the key has, or 0 if ranking it first would not pay.
std::size_t pieces_to_rank(const NamedSource& source, const TopRows& top, const Catalog& catalog);

/// The statement for the last key among the top rows. It gives no row if there are too few.
std::string last_key_sql(std::size_t source, const TopRows& top);

/// The filter for the rows that come no later than that key. Nothing if there is no such filter, as for NaN.
std::optional<Expression> bound_of(duckdb_data_chunk last_key, const Schema& schema, const TopRows& top);

}  // namespace inlay::sql
