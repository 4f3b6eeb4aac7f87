#include "parquet/read/projection.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <unordered_set>

#include "base/fail.h"
#include "columnar/variant/fields.h"
#include "compute/column_path.h"
#include "metadata/meaning.h"
#include "parquet/read/variant_projection.h"

namespace inlay::parquet {
namespace {

std::vector<ChosenField> map_every_field(const ParquetFile& file) {
  std::vector<std::size_t> all(file.footer().fields().size());
  std::iota(all.begin(), all.end(), 0);
  return map_top_level_fields(file, all);
}

/// Wants the columns below `node` that `projected`, a part of its field, has kept.
void want_projected(ChosenField& field, const FieldNode& node, const Field& projected, const IsAllNull& is_all_null) {
  if (variant::is_variant(node.field)) return want_of_variant(field, node, projected, is_all_null);
  if (projected.type == node.field.type) return field.want(node);
  auto child = node.children.begin();
  for (const Field& part : projected.type.fields()) {
    child = std::find_if(child, node.children.end(), [&](const FieldNode& own) { return own.field.name == part.name; });
    assert(child != node.children.end());
    want_projected(field, *child, part, is_all_null);
    ++child;
  }
}

std::vector<Field> fields_of(std::span<const ChosenField> chosen) {
  std::vector<Field> fields;
  fields.reserve(chosen.size());
  for (const ChosenField& field : chosen) fields.push_back(variant::unshredded(field.node.field));
  return fields;
}

}  // namespace

void ChosenField::want(const FieldNode& part) {
  std::fill_n(is_wanted.begin() + static_cast<std::ptrdiff_t>(part.first_column - node.first_column), part.column_count,
              true);
}

std::vector<std::size_t> ChosenField::wanted_columns() const {
  std::vector<std::size_t> wanted;
  for (std::size_t i = 0; i < is_wanted.size(); ++i) {
    if (is_wanted[i]) wanted.push_back(node.first_column + i);
  }
  return wanted;
}

std::vector<std::size_t> columns_below(const FieldNode& node) {
  std::vector<std::size_t> columns(node.column_count);
  std::iota(columns.begin(), columns.end(), node.first_column);
  return columns;
}

std::vector<ChosenField> map_top_level_fields(const ParquetFile& file, std::span<const std::size_t> fields) {
  if (fields.empty()) return {};
  const Footer& footer = file.footer();
  const MessageType schema =
      fields.size() == footer.fields().size() ? file.message_type() : footer.parse_schema(fields);
  std::vector<ChosenField> mapped(fields.size());
  std::span<const ColumnDescriptor> columns = schema.columns();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::size_t first_column = footer.fields()[fields[i]].first_column;
    mapped[i].node = file.map_field(schema.fields()[i], fields[i]);
    const std::size_t count = mapped[i].node.column_count;
    if (count > columns.size() || first_column + count > footer.num_columns()) {
      fail(ErrorKind::corrupt, "the schema is malformed");
    }
    mapped[i].schema = schema;
    mapped[i].columns = columns.first(count);
    mapped[i].is_wanted.resize(count);
    columns = columns.subspan(count);
  }
  return mapped;
}

std::vector<ChosenField> map_named_fields(const ParquetFile& file, std::span<const std::string> names) {
  const std::unordered_set<std::string_view> wanted(names.begin(), names.end());
  std::vector<std::size_t> fields;
  for (std::size_t field = 0; !wanted.empty() && field < file.footer().fields().size(); ++field) {
    if (wanted.contains(file.footer().fields()[field].name)) fields.push_back(field);
  }
  return map_top_level_fields(file, fields);
}

std::vector<ChosenField> choose_fields(const ParquetFile& file, std::span<const std::string> columns,
                                       const IsAllNull& is_all_null) {
  if (columns.empty()) {
    std::vector<ChosenField> all = map_every_field(file);
    for (ChosenField& field : all) {
      field.want(field.node);
      if (variant::holds_variant(field.node.field)) field.projected = variant::unshredded(field.node.field);
    }
    return all;
  }
  std::vector<ChosenField> candidates = map_named_fields(file, compute::possible_field_names({}, columns));
  const Schema named(fields_of(candidates));
  const auto is_known = [&](const std::string& name) {
    return compute::find_projected_column(name, named).has_value();
  };
  // An unknown column is refused with the nearest name in the whole schema.
  const bool are_known = std::ranges::all_of(columns, is_known);
  std::vector<ChosenField> chosen;
  for (const Field& projected : compute::project(are_known ? named : whole_schema(file), columns)) {
    ChosenField& field = chosen.emplace_back(std::move(candidates[named.index_of(projected.name)]));
    want_projected(field, field.node, projected, is_all_null);
    if (variant::holds_variant(field.node.field)) field.projected = projected;
  }
  return chosen;
}

FieldNode project_node(const FieldNode& node, std::span<const std::size_t> columns,
                       const std::function<void(FieldNode&)>& visit_leaf) {
  assert(!columns.empty());
  FieldNode kept{node.field,        node.definition, node.slot_definition, node.repetition, node.is_bare_repeated,
                 node.first_column, columns.size()};
  if (node.children.empty()) {
    visit_leaf(kept);
    return kept;
  }
  std::vector<Field> fields;
  while (!columns.empty()) {
    const FieldNode& child = *--std::ranges::upper_bound(node.children, columns[0], {}, &FieldNode::first_column);
    const auto end = std::ranges::lower_bound(columns, child.first_column + child.column_count);
    fields.push_back(kept.children.emplace_back(project_node(child, {columns.begin(), end}, visit_leaf)).field);
    columns = {end, columns.end()};
  }
  if (kept.column_count != node.column_count && !variant::is_variant(node.field)) {
    kept.field = metadata::with_meaning_of(std::move(kept.field), {});
  }
  kept.field.type = kept.field.type.with_fields(std::move(fields));
  kept.first_column = kept.children[0].first_column;
  return kept;
}

Schema schema_of(const ParquetFile& file, std::span<const ChosenField> fields) {
  return Schema(fields_of(fields), file.schema_metadata());
}

const Schema& whole_schema(const ParquetFile& file) {
  return file.arrow_schema([](const ParquetFile& own) { return schema_of(own, map_every_field(own)); });
}

}  // namespace inlay::parquet
