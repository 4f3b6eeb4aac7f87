#include "dataset/column_choice.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "compute/column_path.h"
#include "metadata/schema_metadata.h"
#include "schema/dotted_path.h"
#include "source/reshape.h"
#include "source/row_numbers.h"

namespace inlay::dataset {
namespace {

ColumnPath resolve_column(const std::string& column, const Schema& schema) {
  const compute::ResolvedColumn found = compute::projected_column(column, schema);
  if (!found.keys().empty()) {
    fail(ErrorKind::unsupported, "{} lies within a Variant, where nothing can be dropped or renamed", quote(column));
  }
  return found.names;
}

/// The fields that a path can name below this one. Lists add no name to a path.
std::span<const Field> named_children(const DataType& type) {
  const bool is_plain_list = type.is_list() && type.id() != TypeId::map;
  if (is_plain_list) return named_children(type.fields()[0].type);
  return type.id() == TypeId::structure ? type.fields() : std::span<const Field>();
}

bool starts_with(const ColumnPath& path, const ColumnPath& start) {
  return std::ranges::mismatch(path, start).in2 == start.end();
}

bool has_path_below(const auto& paths, const ColumnPath& parent) {
  const auto next = paths.upper_bound(parent);
  return next != paths.end() && starts_with(next->first, parent);
}

/// Paths, each with the text that the user gave for it.
using ChosenPaths = std::map<ColumnPath, std::string>;

void add_kept_paths(std::span<const Field> fields, const ChosenPaths& dropped, ColumnPath& path,
                    std::vector<ColumnPath>& kept) {
  for (const Field& field : fields) {
    path.push_back(field.name);
    const bool is_dropped = dropped.contains(path);
    if (!is_dropped && has_path_below(dropped, path)) {
      if (named_children(field.type).empty()) {
        fail(ErrorKind::unsupported, "option `drop` cannot reach into the map {}", quote(field.name));
      }
      add_kept_paths(named_children(field.type), dropped, path, kept);
    } else if (!is_dropped) {
      kept.push_back(path);
    }
    path.pop_back();
  }
}

std::vector<Field> renamed_fields(std::span<const Field> given, const ChosenPaths& names, ColumnPath& path);

DataType renamed_type(const DataType& type, const ChosenPaths& names, ColumnPath& path) {
  if (type.id() == TypeId::structure) return type.with_fields(renamed_fields(type.fields(), names, path));
  if (type.id() == TypeId::map) {
    fail(ErrorKind::unsupported, "option `rename` cannot reach into the map {}", quote(path.back()));
  }
  Field item = type.fields()[0];
  item.type = renamed_type(item.type, names, path);
  return type.with_fields({std::move(item)});
}

std::vector<Field> renamed_fields(std::span<const Field> given, const ChosenPaths& names, ColumnPath& path) {
  std::vector<Field> fields(given.begin(), given.end());
  std::multiset<std::string_view> used;
  for (Field& field : fields) {
    path.push_back(field.name);
    if (has_path_below(names, path)) field.type = renamed_type(field.type, names, path);
    if (const auto name = names.find(path); name != names.end()) field.name = name->second;
    path.pop_back();
    used.insert(field.name);
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].name == given[i].name || used.count(fields[i].name) == 1) continue;
    fail(ErrorKind::invalid_input, "option `rename` would give two columns the name {}", quote(fields[i].name));
  }
  return fields;
}

class RenamingScan final : public source::DerivedScan {
 public:
  RenamingScan(std::unique_ptr<Scan> scan, Schema schema) : DerivedScan(std::move(scan)), schema_(std::move(schema)) {}

  const Schema& schema() const noexcept override { return schema_; }

  std::optional<RecordBatch> next() override {
    const std::optional<RecordBatch> batch = input().next();
    return batch ? std::optional(source::with_names_of(schema_, *batch)) : std::nullopt;
  }

 private:
  Schema schema_;
};

}  // namespace

std::vector<std::string> columns_without(const Schema& whole, std::span<const std::string> given,
                                         std::span<const std::string> drop) {
  const Schema schema = given.empty() ? whole : Schema(compute::project(whole, given));
  ChosenPaths chosen;
  for (const std::string& column : given) chosen.emplace(compute::find_projected_column(column, whole)->names, column);
  ChosenPaths dropped;
  for (const std::string& column : drop) dropped.emplace(resolve_column(column, schema), column);
  std::vector<ColumnPath> kept;
  ColumnPath top;
  add_kept_paths(schema.fields(), dropped, top, kept);
  if (kept.empty()) fail(ErrorKind::invalid_input, "option `drop` leaves no column");

  std::vector<std::string> columns;
  std::set<std::string> distinct;
  for (const ColumnPath& path : kept) {
    // What was chosen below a kept field stays as it was asked for, with any type.
    const std::size_t known = columns.size();
    for (auto part = chosen.lower_bound(path); part != chosen.end() && starts_with(part->first, path); ++part) {
      columns.push_back(part->second);
    }
    if (columns.size() != known) continue;
    const std::string& column = columns.emplace_back(schema::dotted_path(path));
    if (distinct.insert(column).second && (path.size() == 1 || resolve_column(column, schema) == path)) continue;
    fail(ErrorKind::invalid_input, "option `drop` cannot keep {}, since another column has that name", quote(column));
  }
  return columns;
}

Schema with_renamed_columns(const Schema& schema, const Metadata& renames) {
  ChosenPaths names;
  for (const auto& [column, name] : renames) {
    if (name.empty()) fail(ErrorKind::invalid_input, "option `rename` gives {} no name", quote(column));
    if (!names.emplace(resolve_column(column, schema), name).second) {
      fail(ErrorKind::invalid_input, "option `rename` names {} twice", quote(column));
    }
  }
  ColumnPath path;
  return metadata::for_other_names(schema, renamed_fields(schema.fields(), names, path));
}

std::unique_ptr<Scan> under_names(std::unique_ptr<Scan> scan, Schema schema) {
  return std::make_unique<RenamingScan>(std::move(scan), std::move(schema));
}

}  // namespace inlay::dataset
