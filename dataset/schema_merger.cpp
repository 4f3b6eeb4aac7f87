#include "dataset/schema_merger.h"

#include <algorithm>
#include <tuple>

#include "base/fail.h"
#include "compute/merge_types.h"
#include "dataset/partitioning.h"
#include "metadata/entries.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"

namespace inlay::dataset {
namespace {

/// How a field came by its type.
enum class Origin { stated, values, folder_names };

/// Their common field. Failing that, at any depth, an inferred type yields to a stated one, and two become text.
std::optional<Field> reconciled(const Field& a, Origin a_origin, const Field& b, Origin b_origin) {
  if (std::optional<Field> common = compute::common_field(a, b)) return common;
  if (a_origin == Origin::stated && b_origin == Origin::stated) return std::nullopt;
  if (!a.type.is_nested() && !b.type.is_nested()) {
    if (a_origin != Origin::stated && b_origin != Origin::stated) return Field{a.name, TypeId::string};
    const auto& [stated, inferred] = a_origin == Origin::stated ? std::tie(a, b) : std::tie(b, a);
    // Values stay text where they would lose something as numbers, as 00501 would.
    const bool is_number = stated.type.value_type().is_number();
    if (is_number && inferred.type.is_string() && std::max(a_origin, b_origin) == Origin::values) return std::nullopt;
    return Field{a.name, stated.type, true, stated.metadata};
  }
  if (!a.type.is_nested() || a.type.is_list() != b.type.is_list() || !b.type.is_nested()) return std::nullopt;
  if (a.type.id() == TypeId::map || b.type.id() == TypeId::map) return std::nullopt;
  std::vector<Field> a_fields(a.type.fields().begin(), a.type.fields().end());
  std::vector<Field> b_fields(b.type.fields().begin(), b.type.fields().end());
  for (Field& field : a_fields) {
    const std::optional<std::size_t> other = a.type.is_list() ? 0 : b.type.find(field.name);
    if (!other) continue;
    const std::optional<Field> child = reconciled(field, a_origin, b_fields[*other], b_origin);
    if (!child) return std::nullopt;
    field = b_fields[*other] = *child;
  }
  return compute::common_field({a.name, a.type.with_fields(std::move(a_fields)), a.nullable, a.metadata},
                               {b.name, b.type.with_fields(std::move(b_fields)), b.nullable, b.metadata});
}

/// The columns of `earlier`, and those of `later` that it lacks or has no type for.
std::vector<Field> typed_columns(const Schema& earlier, const Schema& later) {
  std::vector<Field> fields(earlier.fields().begin(), earlier.fields().end());
  for (const Field& field : later.fields()) {
    const std::optional<std::size_t> index = earlier.find(field.name);
    if (!index) {
      fields.push_back(field);
    } else if (fields[*index].type.id() == TypeId::null) {
      fields[*index] = field;
    }
  }
  return fields;
}

}  // namespace

SchemaMerger::Column& SchemaMerger::merge(const Field& field, const std::string& file, bool is_inferred) {
  const auto [entry, is_new] = positions_.try_emplace(field.name, columns_.size());
  if (is_new) return columns_.emplace_back(Column{field, file, is_inferred});
  Column& column = columns_[entry->second];
  const Origin inferred = column.is_key ? Origin::folder_names : Origin::values;
  // GeoParquet's metadata has been checked, and decides whether or not a file repeats it in the field's own.
  const bool is_geometry =
      column.field.type.id() != TypeId::null && std::ranges::count(geometry_columns_, field.name) != 0;
  std::optional<Field> merged = reconciled(column.field, column.is_inferred ? inferred : Origin::stated,
                                           is_geometry ? metadata::with_meaning_of(field, column.field) : field,
                                           is_inferred ? inferred : Origin::stated);
  if (!merged) {
    throw Error(ErrorKind::invalid_input,
                printable(fmt::format("it is {} in {}, but {} in {}", metadata::describe_type(column.field),
                                      column.file, metadata::describe_type(field), file)),
                {.column = field.name});
  }
  if (merged->type != column.field.type) column.file = file;
  column.field = std::move(*merged);
  column.is_inferred = column.is_inferred && is_inferred;
  return column;
}

void SchemaMerger::add(const Schema& schema, const std::string& file, bool are_inferred) {
  add_metadata(schema, file);
  add_columns(schema, file, are_inferred);
}

void SchemaMerger::add_metadata(const Schema& schema, const std::string& file) {
  if (!first_file_) first_file_ = schema;
  // Geometries are checked at once, since the columns' types depend on the outcome.
  const bool has_geometries = !geometry_columns_.empty() || !metadata::geometry_columns(schema.metadata()).empty();
  if (has_geometries) all_files();
  runs_.push_back({schema, file});
  if (has_geometries) geometry_columns_ = metadata::geometry_columns(all_files().metadata());
  while (runs_.size() > 1 && 2 * runs_.back().schema.size() >= runs_.rbegin()[1].schema.size()) join_last_runs();
}

void SchemaMerger::join_last_runs() {
  const Run later = std::move(runs_.back());
  runs_.pop_back();
  Schema& earlier = runs_.back().schema;
  Metadata entries = in_file(later.first_file, [&] { return metadata::joined(earlier, later.schema); });
  earlier = Schema(typed_columns(earlier, later.schema), std::move(entries));
}

Schema SchemaMerger::all_files() {
  while (runs_.size() > 1) join_last_runs();
  return runs_.empty() ? Schema() : runs_[0].schema;
}

void SchemaMerger::add_given(const Schema& schema, const std::string& source) {
  in_file(source, [&] { metadata::check_coordinate_systems(all_files(), schema); });
  set_entries(given_metadata_, schema.metadata());
  add_columns(schema, source, false);
}

void SchemaMerger::add_columns(const Schema& schema, const std::string& file, bool are_inferred) {
  ++schemas_;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema.find(schema[i].name) != i) {
      throw Error(ErrorKind::invalid_input, "two columns have this name, so files cannot be merged by name",
                  {.file = file, .column = schema[i].name});
    }
    ++merge(schema[i], file, are_inferred).schemas;
  }
}

void SchemaMerger::add_key(const Field& key, const std::string& source, bool is_inferred) {
  const auto known = positions_.find(key.name);
  if (known == positions_.end() || columns_[known->second].is_key) merge(key, source, is_inferred).is_key = true;
}

Schema SchemaMerger::finish() {
  std::vector<Field> fields;
  for (const Column& column : columns_) {
    fields.emplace_back(column.field).nullable = column.field.nullable || column.schemas != schemas_;
  }
  const bool has_same_columns = first_file_ && std::ranges::equal(fields, first_file_->fields());
  const Schema merged = has_same_columns ? metadata::fitted(Schema(fields, all_files().metadata()))
                                         : metadata::for_other_columns(fields, all_files().metadata());
  Metadata entries = merged.metadata();
  set_entries(entries, given_metadata_);
  erase_entry(entries, key_types_entry);
  return Schema(std::move(fields), std::move(entries));
}

}  // namespace inlay::dataset
