#pragma once

#include "metadata/document.h"

// The keys that Spark writes. It believes the schema in `key` before the Parquet schema, so a column that is missing
// there is not read. That schema also holds what Parquet cannot: comments, intervals and user-defined types.

namespace inlay::metadata::spark {

constexpr std::string_view key = "org.apache.spark.sql.parquet.row.metadata";
constexpr std::string_view version_key = "org.apache.spark.version";

bool is_document(const Json& value);

/// Describes exactly the schema's columns. Null if Spark has no type for one, so that it goes by the Parquet schema.
Json fit(Json document, const Schema& schema);
/// At least one input has a document. The result still has to be fitted to the joined columns.
Json join(const JoinInput& a, const JoinInput& b);
Json rename(Json document, const NewNames& names);

/// Whether the entry tells Spark to rebase dates and timestamps from its legacy calendar. inlay's values are always in
/// the proleptic Gregorian calendar, so that would shift them.
bool asks_for_rebasing(const Metadata::value_type& entry);

}  // namespace inlay::metadata::spark
