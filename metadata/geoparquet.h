#pragma once

#include "columnar/geometry/extent.h"
#include "metadata/document.h"
#include "metadata/meaning.h"

// GeoParquet's `geo` key. It names the geometry columns, and is often the only place that has their coordinate system.
// Readers skip a file by its bounding boxes.

namespace inlay::metadata::geoparquet {

constexpr std::string_view key = "geo";

bool is_document(const Json& value);

/// What the document, which may be null, says that a top-level field is. Failing that, the field's own meaning.
Meaning column_meaning(const Json& document, const Field& field);

/// Describes only columns that the schema has. Null if none of them is a geometry.
Json fit(Json document, const Schema& schema);
/// At least one input has a document, and the columns that both inputs have are of one meaning.
Json join(const JoinInput& a, const JoinInput& b);
Json rename(Json document, const NewNames& names);

/// Drops the bounding boxes, and lists of several geometry types, which only all of the rows are known to fill.
Json for_some_rows(Json document);
/// Drops the column's bounding box, and its list of geometry types, if geometries of this extent contradict them.
Json for_extent(Json document, std::string_view column_name, const geometry::Extent& extent);

}  // namespace inlay::metadata::geoparquet
