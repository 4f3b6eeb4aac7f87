#pragma once

#include <cstdint>
#include <optional>

#include "metadata/document.h"

// The `pandas` key, from which pyarrow and fastparquet restore a DataFrame's index and dtypes.

namespace inlay::metadata::pandas {

constexpr std::string_view key = "pandas";

bool is_document(const Json& value);

/// Describes exactly the schema's columns, with dtypes that suit their types.
Json fit(Json document, const Schema& schema);
/// At least one input has a document. The result still has to be fitted to the joined columns.
Json join(const JoinInput& a, const JoinInput& b);
Json rename(Json document, const NewNames& names);

/// A RangeIndex is stored only as its start, stop and step, so it labels all the rows in their order, and no others.
Json without_range_index(Json document);
/// Whether there is a RangeIndex other than the unnamed 0, 1, 2, ... that pandas gives any rows.
bool has_labelled_range(const Json& document);
/// For `count` rows from `first` on, out of `total`. Drops a RangeIndex that has another length than `total`.
Json slice_range_index(Json document, std::uint64_t total, std::uint64_t first, std::uint64_t count);

/// fastparquet decodes all of a categorical column with one dictionary, which gives wrong values if row groups or files
/// have different ones. pyarrow restores categories from the Arrow type, and needs no entry here.
Json without_categoricals(Json document, const Schema& schema);

}  // namespace inlay::metadata::pandas
