#pragma once

#include <inlay/array.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Keeps a schema's metadata true of its columns and rows.
//
// pandas, Spark, GeoParquet readers and others act on certain keys, and give wrong results if those describe other
// data. So every step that changes columns or rows passes its schema through one of these functions, which rewrite
// such a key, drop it, or refuse the step. A value that needs no change keeps its bytes, and one that cannot be parsed
// counts as an unknown key.

namespace inlay::metadata {

/// In a schema that was read from an `.avsc` file, holds that file for its aliases and defaults. It is never written.
constexpr std::string_view avro_reader_schema_key = "inlay:avro_reader_schema";

/// Without the keys that would make Spark rebase dates, since inlay's values are in the proleptic Gregorian calendar.
Metadata without_legacy_calendar(Metadata entries);

/// For a schema of any origin, whose fields may have been changed since its metadata was written. Writers call this.
Schema fitted(const Schema& schema);

/// For fields that were selected, added or retyped, out of those that `entries` describe.
Schema for_other_columns(std::vector<Field> fields, Metadata entries);

/// For a schema whose top-level fields had the names of `before`, and now have those of `after`.
Metadata renamed(Metadata entries, std::span<const Field> before, std::span<const Field> after);

/// For fields that differ from those of `schema` only in their names, at any depth.
Schema for_other_names(const Schema& schema, std::vector<Field> fields);

/// For rows that were filtered, reordered or divided among files.
Schema for_some_rows(const Schema& schema);

/// For the first rows of a file, however many they turn out to be.
Schema for_any_row_count(const Schema& schema);
/// For a schema that will be `joined` with others. Afterwards, most files that differ only in their numbers of rows
/// have equal metadata.
Schema for_joining(const Schema& schema);
/// False if those two and `for_file` change nothing, and if joining the schema with itself does not either.
bool depends_on_row_count(const Metadata& entries);
/// Whether the metadata is all that holds the rows' labels, as a pandas RangeIndex other than the default one does.
bool holds_row_labels(const Metadata& entries);
/// Whether there is a RangeIndex, which labels every row. A join that has none has lost the labels that its inputs
/// held.
bool has_range_index(const Metadata& entries);
constexpr std::string_view lost_row_labels_note =
    "the labels of a pandas RangeIndex are not kept; pandas stores them as a column with index=True";

/// For `count` consecutive rows from `first` on, out of the `total` that the schema describes.
Schema for_row_range(const Schema& schema, std::uint64_t total, std::uint64_t first, std::uint64_t count);

/// For a Parquet file that holds so many rows and row groups.
Schema for_file(const Schema& schema, std::uint64_t rows, std::size_t row_groups);

/// What is true of the rows of `a` and those of `b`, to be `fitted` to their merged fields. An unknown key stays only
/// if both have the same value. Throws ErrorKind::invalid_input if a GeoParquet column of one has another coordinate
/// system in the other, or is no geometry there.
Metadata joined(const Schema& a, const Schema& b);

/// As `joined`, for rows that are added to a file. Its keys stay unless the rows have other values for them, and plain
/// bytes are taken to be geometries of its kind. Also does `check_meanings_kept`.
Metadata appended(const Schema& file, const Schema& rows);

/// Throws ErrorKind::invalid_input if a column of `from` would lose or change its Meaning in the column of that name
/// in `to`. Leaves out the GeoParquet columns, which `joined` checks.
void check_meanings_kept(const Schema& from, const Schema& to);

/// Throws ErrorKind::invalid_input if a user's schema gives a GeoParquet column of `input` another coordinate system.
void check_coordinate_systems(const Schema& input, const Schema& given);

/// The top-level fields that the metadata declares to be geometries, whatever their own metadata says.
std::vector<std::string> geometry_columns(const Metadata& entries);

/// For a file whose GeoParquet column of that name holds these values, among others. A program that changes geometries
/// seldom changes the bounding box that came with them.
Metadata for_geometries(Metadata entries, std::string_view column, const Array& values);

/// Whether rows of a schema with the metadata `rows` need `appended` before they go into a file that has `file`.
bool have_other_geometries(const Metadata& file, const Metadata& rows);

}  // namespace inlay::metadata
