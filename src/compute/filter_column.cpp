#include "compute/filter_column.h"

#include <algorithm>

#include "base/fail.h"
#include "columnar/layouts.h"
#include "compute/row_mask.h"

namespace inlay::compute {
namespace {

std::optional<std::size_t> field_position(const DataType& type, std::string_view name) {
  if (type.id() != TypeId::structure) return std::nullopt;
  const auto found = std::ranges::find(type.fields(), name, &Field::name);
  return found == type.fields().end() ? std::nullopt : std::optional<std::size_t>(found - type.fields().begin());
}

/// Follows `path` from the schema, or from the struct that `column` has reached. A name takes as few parts as work.
bool follow_path(std::span<const std::string> path, const Schema& schema, const Field* parent, FilterColumn& column) {
  for (std::size_t used = 1; used <= path.size(); ++used) {
    const std::string name = dotted_name(path.first(used));
    const auto index = parent == nullptr ? schema.find(name) : field_position(parent->type, name);
    if (!index) continue;
    const Field& field = parent == nullptr ? schema[*index] : parent->type.fields()[*index];
    if (used == path.size()) {
      column.field = field;
    } else if (!follow_path(path.subspan(used), schema, &field, column)) {
      continue;
    }
    column.indices.insert(column.indices.begin(), *index);
    column.names.insert(column.names.begin(), name);
    column.field.nullable = column.field.nullable || field.nullable;
    return true;
  }
  return false;
}

/// A struct's field, null also where the struct is.
Array field_with_nulls(const Array& parent, std::size_t index, const AllocatorPtr& allocator) {
  Array child = parent.field(index);
  if (parent.null_count() == 0 || child.null_count() == child.length()) return child;
  RowMask valid(parent.validity(), allocator);
  if (child.null_count() != 0) valid.intersect(child.validity());
  ArrayParts parts = child.parts();
  BitmapBuilder validity(allocator);
  validity.append(parts.offset, false);
  validity.append(valid.bits());
  parts.validity = validity.finish();
  parts.null_count.reset();
  return Array(std::move(parts));
}

}  // namespace

std::string dotted_name(std::span<const std::string> path) {
  std::string name;
  for (const std::string& part : path) name.append(&part == path.data() ? "" : ".").append(part);
  return name;
}

std::optional<FilterColumn> find_column(const ColumnRef& column, const Schema& schema) {
  FilterColumn found;
  if (!follow_path(column.path(), schema, nullptr, found)) return std::nullopt;
  return found;
}

std::vector<std::string> possible_field_names(const Expression& filter) {
  std::vector<std::string> names;
  for (const ColumnRef& column : filter.columns()) {
    const std::span<const std::string> path = column.path();
    for (std::size_t used = 1; used <= path.size(); ++used) names.push_back(dotted_name(path.first(used)));
  }
  return names;
}

Array values_of(const FilterColumn& column, const RecordBatch& batch, const AllocatorPtr& allocator) {
  Array values = batch.column(column.names[0]);
  for (const std::string& name : std::span(column.names).subspan(1)) {
    const auto index = field_position(values.type(), name);
    if (!index) fail(ErrorKind::misuse, "the batch has no field {}", quote(dotted_name(column.names)));
    values = field_with_nulls(values, *index, allocator);
  }
  return values;
}

}  // namespace inlay::compute
