#include "compute/column_path.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/structs.h"
#include "columnar/variant/fields.h"
#include "compute/variant_path.h"
#include "metadata/meaning.h"
#include "schema/dotted_path.h"

namespace inlay::compute {
namespace {

/// Moves a type at the end of the last name, as in `a::int64`, to a name of its own.
ColumnPath with_type_apart(ColumnPath parts) {
  const std::size_t mark = parts.back().rfind(type_mark);
  if (mark == std::string::npos || mark == 0) return parts;
  std::string type = parts.back().substr(mark);
  parts.back().resize(mark);
  parts.push_back(std::move(type));
  return parts;
}

ColumnPath split_at_dots(std::string_view column) {
  ColumnPath parts(1);
  for (const char c : column) {
    if (c == '.') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

/// Names may hold dots themselves, so each step tries every number of parts as one name.
class PathResolver {
 public:
  enum class Use { filter, projection };
  using Parts = std::span<const std::string>;

  PathResolver(const Schema& schema, Use use) : schema_(schema), use_(use) {}

  std::optional<ResolvedColumn> resolve(Parts parts) && {
    return resolve_among(nullptr, parts) ? std::optional(std::move(column_)) : std::nullopt;
  }

 private:
  /// Looks among the fields of a struct, or of the schema if there is no `parent`.
  bool resolve_among(const DataType* parent, Parts parts) {
    for (std::size_t attempt = 0; attempt < parts.size(); ++attempt) {
      const std::size_t whole_name_first = attempt == 0 ? parts.size() : attempt;
      const std::size_t used = use_ == Use::projection ? whole_name_first : attempt + 1;
      const std::string name = schema::dotted_path(parts.first(used));
      const std::optional<std::size_t> index = parent == nullptr ? schema_.find(name) : parent->find(name);
      if (!index) continue;
      const Field& field = parent == nullptr ? schema_[*index] : parent->fields()[*index];
      if (!resolve_below(field, parts.subspan(used))) continue;
      column_.indices.insert(column_.indices.begin(), *index);
      column_.names.insert(column_.names.begin(), name);
      column_.field.nullable = column_.field.nullable || field.nullable;
      return true;
    }
    return false;
  }

  bool resolve_below(const Field& field, Parts parts) {
    if (parts.empty() || variant::is_variant(field)) {
      column_.names.assign(parts.begin(), parts.end());
      column_.field = field;
      return true;
    }
    if (!field.type.is_list()) return resolve_among(&field.type, parts);
    return use_ == Use::projection && resolve_in_list(field.type, parts);
  }

  /// A list's item and a map's entry may be left out, or spelled out as in Parquet's column paths. So `a.x`, `a.item.x`
  /// and `a.list.element.x` are the same column, whatever name each file of a dataset has for the item.
  bool resolve_in_list(const DataType& list, Parts parts) {
    const Field& item = list.fields()[0];
    if (resolve_below(item, parts)) return true;
    const bool is_map = list.id() == TypeId::map;
    if (!is_map && parts.size() > 1 && parts[0] == "list") parts = parts.subspan(1);
    const bool is_usual_name = is_map ? parts[0] == "key_value" : parts[0] == "element" || parts[0] == "item";
    return (is_usual_name || parts[0] == item.name) && resolve_below(item, parts.subspan(1));
  }

  const Schema& schema_;
  Use use_;
  ResolvedColumn column_;
};

/// The field with only what the paths lead to from `depth` on. A map's entries keep whole keys, and some value.
Field projected_field(const Field& whole, std::span<const ColumnPath> paths, std::size_t depth, bool is_entry = false) {
  const DataType& type = whole.type;
  if (std::ranges::count(paths, depth, &ColumnPath::size) != 0) return whole;
  if (variant::is_variant(whole)) return project_variant(whole, paths, depth);

  // A list's item has no name in a path.
  std::map<std::string_view, std::vector<ColumnPath>> paths_by_name;
  for (const ColumnPath& path : paths)
    paths_by_name[type.is_list() ? type.fields()[0].name : path[depth]].push_back(path);
  std::vector<Field> fields;
  for (const Field& field : type.fields()) {
    const std::vector<ColumnPath>& below = paths_by_name[field.name];
    if (is_entry && (fields.empty() || below.empty())) {
      fields.push_back(field);
    } else if (!below.empty()) {
      fields.push_back(projected_field(field, below, type.is_list() ? depth : depth + 1, type.id() == TypeId::map));
    }
  }
  Field part = whole;
  part.type = type.with_fields(std::move(fields));
  // A part of a FILE group, for example, is no FILE.
  return part.type == type ? whole : metadata::with_meaning_of(std::move(part), {});
}

void list_column_names(const Field& field, const std::string& name, std::vector<std::string>& names) {
  if (names.empty() || names.back() != name) names.push_back(name);
  if (variant::is_variant(field)) return;
  for (const Field& child : field.type.fields()) {
    list_column_names(child, field.type.is_list() ? name : name + "." + child.name, names);
  }
}

[[noreturn]] void fail_on_unknown_column(const Schema& schema, std::string_view column) {
  std::vector<std::string> names;
  for (const Field& field : schema.fields()) list_column_names(field, field.name, names);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  fail(ErrorKind::invalid_input, "there is no column {}{}", quote(column), did_you_mean(column, candidates));
}

}  // namespace

std::optional<ResolvedColumn> find_column(const ColumnRef& column, const Schema& schema) {
  return PathResolver(schema, PathResolver::Use::filter).resolve(column.path());
}

std::optional<ResolvedColumn> find_projected_column(std::string_view column, const Schema& schema) {
  const auto resolve = [&](const ColumnPath& parts) {
    return PathResolver(schema, PathResolver::Use::projection).resolve(parts);
  };
  const ColumnPath parts = split_at_dots(column);
  std::optional<ResolvedColumn> found = resolve(parts);
  // Only a Variant takes a type, and only if the text is not some field's name.
  const bool may_have_type = (!found || !found->keys().empty()) && column.find(type_mark) != std::string_view::npos;
  return may_have_type ? resolve(with_type_apart(parts)) : found;
}

ResolvedColumn projected_column(std::string_view column, const Schema& schema) {
  std::optional<ResolvedColumn> found = find_projected_column(column, schema);
  if (!found) fail_on_unknown_column(schema, column);
  return std::move(*found);
}

std::vector<std::string> possible_field_names(const Expression& filter, std::span<const std::string> columns) {
  std::vector<std::string> names;
  const auto add_prefixes = [&](std::span<const std::string> parts) {
    for (std::size_t used = 1; used <= parts.size(); ++used) names.push_back(schema::dotted_path(parts.first(used)));
  };
  for (const ColumnRef& column : filter.columns()) add_prefixes(column.path());
  for (const std::string& column : columns) {
    add_prefixes(split_at_dots(column));
    if (const std::size_t mark = column.rfind(type_mark); mark != std::string::npos)
      names.push_back(column.substr(0, mark));
  }
  return names;
}

Schema only_fields(const Schema& schema, std::span<const std::string> names) {
  const std::unordered_set<std::string_view> wanted(names.begin(), names.end());
  std::vector<Field> fields;
  std::ranges::copy_if(schema.fields(), std::back_inserter(fields),
                       [&](const Field& field) { return wanted.contains(field.name); });
  return Schema(std::move(fields), schema.metadata());
}

std::vector<Field> project(const Schema& schema, std::span<const std::string> columns) {
  std::vector<std::size_t> order;
  std::map<std::size_t, std::vector<ColumnPath>> paths;
  for (const std::string& name : columns) {
    ResolvedColumn column = projected_column(name, schema);
    const std::size_t index = column.indices[0];
    if (!paths.contains(index)) order.push_back(index);
    paths[index].push_back(std::move(column.names));
  }
  std::vector<Field> fields;
  for (const std::size_t index : order) fields.push_back(projected_field(schema[index], paths[index], 1));
  return fields;
}

Array values_of(const ResolvedColumn& column, const RecordBatch& batch, const AllocatorPtr& allocator) {
  Array values = batch.column(column.names[0]);
  for (const std::string& name : std::span(column.names).subspan(1)) {
    const auto index = values.type().find(name);
    if (!index) fail(ErrorKind::misuse, "the batch has no field {}", quote(schema::dotted_path(column.names)));
    values = field_with_nulls(values, *index, allocator);
  }
  return values;
}

}  // namespace inlay::compute
