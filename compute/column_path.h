#pragma once

#include <inlay/record_batch.h>
#include <inlay/scan_request.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The one resolver of column paths, for projections and filters in every format.

namespace inlay::compute {

/// A column, or a field somewhere below one.
struct ResolvedColumn {
  std::vector<std::size_t> indices{};  ///< In the schema, and then in each struct on the way down.
  ColumnPath names{};                  ///< The same path by name.
  Field field{};                       ///< Nullable if a struct above it is.

  /// A path that leads into a Variant has the Variant's `indices` and `field`, and these are its further names.
  std::span<const std::string> keys() const noexcept { return std::span(names).subspan(indices.size()); }
};

/// A filter's column, which may lie below structs but not lists. Where `a.b` is both a struct's field and a column of
/// its own, it is the field, because a filter can quote the other.
std::optional<ResolvedColumn> find_column(const ColumnRef& column, const Schema& schema);
/// One of a scan's `columns`, which may also lie below lists and maps. A name that a field has exactly is not split.
std::optional<ResolvedColumn> find_projected_column(std::string_view column, const Schema& schema);
/// The same, but throws ErrorKind::invalid_input for an unknown column, suggesting the nearest name.
ResolvedColumn projected_column(std::string_view column, const Schema& schema);

/// Every name of a top-level field that the filter's columns or a scan's `columns` could stand for.
std::vector<std::string> possible_field_names(const Expression& filter, std::span<const std::string> columns = {});
/// The fields that have one of the names, in the schema's order and with its metadata.
Schema only_fields(const Schema& schema, std::span<const std::string> names);
/// The fields that a scan's `columns` name, in the order of their first mention, and with only the parts that are
/// named. Throws as `projected_column` does.
std::vector<Field> project(const Schema& schema, std::span<const std::string> columns);

/// A filter's column in any batch that has it under the same names, null wherever a struct above it is null.
Array values_of(const ResolvedColumn& column, const RecordBatch& batch, const AllocatorPtr& allocator = {});

}  // namespace inlay::compute
