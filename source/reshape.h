#pragma once

#include <inlay/file_format.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

// The one step that applies whatever a source has not: the rest of the filter, the limit, the columns and their types.

namespace inlay::source {

/// What to make of a source's batches. Columns are found by name and cast. One that is missing is null or a constant.
struct Reshaping {
  std::map<std::string, Field> renamed{};  ///< Applied first, by `with_new_names`.
  Schema output{};
  Expression filter{};                       ///< The conditions that the source does not apply.
  Schema tested{};                           ///< The fields that `filter` names, with the types that it compares.
  std::map<std::string, Array> constants{};  ///< One row each, of any type that casts to the field's.
};

/// Scans a fragment, from when the first batch is asked for. The request's limit counts the rows that pass both
/// filters.
std::unique_ptr<Scan> scan_and_reshape(std::shared_ptr<const Fragment> fragment, ScanRequest request,
                                       Reshaping reshaping);

/// Those of a Scan, and for any other stream one file that was read.
ScanStats stats_of(const RecordBatchReader& stream);

/// The same memory under a schema that differs from the batch's only in its names.
RecordBatch with_names_of(const Schema& schema, const RecordBatch& batch);

/// The fields of `schema`, each with the type of its column.
Schema with_types_of(const Schema& schema, std::span<const Array> columns);

/// The same memory, where each top-level field that `renamed` lists has the names of its entry, at any depth.
RecordBatch with_new_names(const RecordBatch& batch, const std::map<std::string, Field>& renamed);

}  // namespace inlay::source
