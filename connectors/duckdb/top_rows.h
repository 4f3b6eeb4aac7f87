#pragma once

#include "connectors/duckdb/catalog.h"

namespace inlay::sql {

/// The filter of `use`, and for `ORDER BY ... LIMIT` also a bound on the key that all the top rows meet. Finding that
/// reads the key alone, and the statement then reads its other columns only in the pages that hold such rows.
Expression filter_for_top_rows(const NamedSource& source, const SourceUse& use, const Catalog& catalog);

}  // namespace inlay::sql
