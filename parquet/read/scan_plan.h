#pragma once

#include <inlay/parquet_reader.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "compute/bound_filter.h"
#include "parquet/format/field_tree.h"
#include "parquet/read/chunk_source.h"
#include "parquet/read/leaf.h"

namespace inlay::parquet {

/// One conjunct of the filter.
struct Condition {
  compute::Conjunct test;
  /// For each of its columns, the one of ScanPlan::fields that holds it and nothing else.
  std::vector<std::size_t> fields{};
};

/// The part of a row group that a scan has not ruled out yet.
struct RowGroupSelection {
  std::size_t row_group = 0;
  std::vector<RowSpan> rows{};            ///< Ascending, and none of them empty.
  std::vector<std::size_t> conditions{};  ///< Those of ScanPlan::conditions that some of the rows may fail.
};

/// The columns and rows that a scan's options stand for in one file.
struct ScanPlan {
  /// Throws ErrorKind::invalid_input if the options do not fit the file. `ranges` are as for `start_scan`.
  ScanPlan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options,
           std::span<const RowRange> ranges);

  ReadContext context;
  Schema schema;
  /// Those of `schema`, and then those that only the filter reads. Their columns are positions in `leaves`.
  /// A Variant is as the file stores it here, and as it is delivered in `schema`.
  std::vector<FieldNode> fields;
  std::vector<Leaf> leaves;
  std::vector<Condition> conditions;
  /// In the order asked for, those without a row to read included.
  std::vector<RowGroupSelection> row_groups;
  /// As in ScanRequest. A batch then has a schema of its own.
  bool keeps_dictionaries = false;
};

}  // namespace inlay::parquet
