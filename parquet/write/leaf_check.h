#pragma once

#include "columnar/dictionaries.h"
#include "parquet/write/column_plan.h"
#include "parquet/write/leaf_source.h"

namespace inlay::parquet {

/// Throws, naming the column and the batch's row, unless every row can be written: the arrays are well formed, text is
/// UTF-8, required fields are not null, values fit the column, no map has a key twice, and no row is past `limits`.
/// Leaves in `source` what it finds out on the way. `dictionary` follows the column from one batch to the next.
void check_leaf(LeafSource& source, DictionaryWatch& dictionary, const ColumnPlan& plan, const Limits& limits,
                int threads, const AllocatorPtr& allocator);

}  // namespace inlay::parquet
