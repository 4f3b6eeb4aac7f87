#include "parquet/read/scan_plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/fail.h"
#include "compute/cast.h"
#include "metadata/meaning.h"
#include "metadata/schema_metadata.h"
#include "parquet/format/wide_timestamp.h"
#include "parquet/read/assembly.h"
#include "parquet/read/int96_unit.h"
#include "parquet/read/projection.h"
#include "parquet/read/variant_projection.h"
#include "source/row_numbers.h"

namespace inlay::parquet {
namespace {

std::vector<RowGroupSelection> choose_row_groups(const Footer& footer, const ReadOptions& options,
                                                 std::span<const RowRange> ranges) {
  const std::span<const Footer::RowGroup> groups = footer.row_groups();
  // Without a filter, a limit is only a shorter range.
  std::uint64_t left = options.filter.empty() || options.limit == 0U ? options.limit.value_or(UINT64_MAX) : UINT64_MAX;
  std::vector<RowGroupSelection> chosen(options.row_groups ? options.row_groups->size() : groups.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::size_t index = chosen[i].row_group = options.row_groups ? (*options.row_groups)[i] : i;
    if (index >= groups.size()) {
      fail(ErrorKind::invalid_input, "there is no row group {}: the file has {}", index, groups.size());
    }
    const RowRange group{static_cast<std::uint64_t>(groups[index].first_row),
                         static_cast<std::uint64_t>(groups[index].num_rows)};
    for (const auto [first, wanted] : source::ranges_within(ranges, group)) {
      const std::uint64_t count = std::min(wanted, left);
      left -= count;
      if (count != 0)
        chosen[i].rows.push_back({static_cast<std::int64_t>(first), static_cast<std::int64_t>(first + count)});
    }
  }
  return chosen;
}

/// The chosen rows as one range of the file's, if they are consecutive and in order.
std::optional<RowRange> as_one_range(const Footer& footer, std::span<const RowGroupSelection> chosen) {
  RowRange range{.count = 0};
  for (const RowGroupSelection& group : chosen) {
    for (const RowSpan& rows : group.rows) {
      const auto first = static_cast<std::uint64_t>(footer.row_groups()[group.row_group].first_row + rows.first);
      if (range.count == 0) range.first = first;
      if (first != range.first + range.count) return std::nullopt;
      range.count += rows.size();
    }
  }
  return range;
}

class PlanBuilder {
 public:
  PlanBuilder(ScanPlan& plan, const ReadOptions& options) : plan_(plan), options_(options), file_(*plan.context.file) {}

  void add_outputs() {
    if (options_.no_columns) return;
    const std::vector<ChosenField> chosen = choose_fields(
        file_, options_.columns,
        [this](std::size_t column, const ColumnDescriptor& stored) { return is_all_null(column, stored); });
    std::vector<Field> fields;
    fields.reserve(chosen.size());
    plan_.fields.reserve(chosen.size());
    plan_.leaves.reserve(chosen.size());
    for (const ChosenField& field : chosen) {
      const bool is_binary = std::ranges::count(options_.as_binary, field.node.field.name) != 0;
      const bool keeps_offsets = options_.strings == StringLayout::automatic && !field.node.children.empty();
      const StringLayout strings = keeps_offsets ? StringLayout::offsets : options_.strings;
      const Field& stored = plan_.fields[add_field(field, field.wanted_columns(), strings, is_binary)].field;
      fields.push_back(field.projected ? with_projected_variants(stored, *field.projected, strings) : stored);
    }
    plan_.schema = options_.no_metadata ? Schema(std::move(fields)) : with_metadata(std::move(fields));
  }

  void add_conditions() {
    if (options_.filter.empty()) return;
    const std::vector<ChosenField> named = map_named_fields(file_, compute::possible_field_names(options_.filter));
    const Schema schema = filter_schema(named);
    const compute::BoundFilter filter(options_.filter, schema);
    for (const compute::Conjunct& conjunct : filter.conjuncts()) {
      Condition& condition = plan_.conditions.emplace_back(Condition{conjunct});
      for (const compute::ResolvedColumn& column : conjunct.columns()) {
        const ChosenField& field = named[column.indices[0]];
        condition.fields.push_back(find_or_add_field(field, columns_below(node_of(field, column))));
      }
    }
    for (RowGroupSelection& group : plan_.row_groups) {
      group.conditions.resize(plan_.conditions.size());
      std::iota(group.conditions.begin(), group.conditions.end(), 0);
    }
  }

 private:
  /// The fields, with as much of the file's metadata as is true of the chosen columns and rows.
  Schema with_metadata(std::vector<Field> fields) const {
    const Schema schema = options_.columns.empty()
                              ? Schema(std::move(fields), file_.schema_metadata())
                              : metadata::for_other_columns(std::move(fields), file_.schema_metadata());
    const Footer& footer = file_.footer();
    const std::optional<RowRange> range =
        options_.filter.empty() ? as_one_range(footer, plan_.row_groups) : std::nullopt;
    return range ? metadata::for_row_range(schema, footer.num_rows(), range->first, range->count)
                 : metadata::for_some_rows(schema);
  }

  bool is_all_null(std::size_t column, const ColumnDescriptor& stored) const {
    const auto has_only_nulls = [&](const RowGroupSelection& group) {
      return group.rows.empty() ||
             file_.statistics(group.row_group, column, stored).null_count == file_.rows_in(group.row_group);
    };
    return options_.prune && stored.max_repetition_level == 0 && std::ranges::all_of(plan_.row_groups, has_only_nulls);
  }

  static const FieldNode& node_of(const ChosenField& field, const compute::ResolvedColumn& column) {
    const FieldNode* node = &field.node;
    for (const std::size_t index : std::span(column.indices).subspan(1)) node = &node->children[index];
    return *node;
  }

  /// The named fields, with the units that their INT96 columns are read in.
  Schema filter_schema(std::span<const ChosenField> named) {
    const Schema stored = schema_of(file_, named);
    std::set<std::size_t> filtered;
    for (const ColumnRef& reference : options_.filter.columns()) {
      const std::optional<compute::ResolvedColumn> column = compute::find_column(reference, stored);
      if (!column) {
        // Binding to the whole schema fails with the nearest name.
        const compute::BoundFilter refused(options_.filter, whole_schema(file_));
        continue;
      }
      const FieldNode& node = node_of(named[column->indices[0]], *column);
      if (node.children.empty()) filtered.insert(node.first_column);
    }
    std::vector<Field> fields;
    for (const ChosenField& field : named) {
      const auto settle = [&](FieldNode& leaf) {
        if (filtered.contains(leaf.first_column)) settle_int96_unit(field, leaf);
      };
      fields.push_back(project_node(field.node, columns_below(field.node), settle).field);
    }
    return Schema(std::move(fields));
  }

  void settle_int96_unit(const ChosenField& field, FieldNode& leaf) {
    const ColumnDescriptor& stored = field.columns[leaf.first_column - field.node.first_column];
    if (!obeys_int96_unit(stored) || leaf.field.type.id() != TypeId::timestamp) return;
    if (options_.int96_unit) {
      leaf.field.type = DataType::timestamp(*options_.int96_unit, leaf.field.type.time_zone());
    } else if (!file_.quirks().is_spark_int96(stored) && !is_wide_timestamp(stored)) {
      const auto [type, is_new] = int96_types_.try_emplace(leaf.first_column);
      if (is_new) {
        std::vector<std::size_t> groups;
        for (const RowGroupSelection& group : plan_.row_groups) {
          if (!group.rows.empty()) groups.push_back(group.row_group);
        }
        type->second = find_int96_type(plan_.context, leaf.first_column, stored, groups, options_.threads);
      }
      leaf.field.type = type->second;
    }
  }

  std::size_t add_field(const ChosenField& field, std::span<const std::size_t> columns, StringLayout strings,
                        bool is_text_binary = false) {
    const bool is_whole = columns.size() == field.node.column_count;
    FieldNode node = project_node(field.node, columns, [&](FieldNode& leaf) {
      settle_int96_unit(field, leaf);
      const bool is_variant_part = lies_in_variant(field.node, leaf.first_column);
      if (is_text_binary && !is_variant_part && leaf.field.type.value_type().is_string()) {
        leaf.field = metadata::with_meaning_of(std::move(leaf.field), {});
        leaf.field.type = TypeId::binary;
      }
      leaf.field.type = compute::with_string_layout(
          leaf.field, is_variant_part ? layout_in_variant(leaf, is_whole, strings) : strings);
      Leaf& read = plan_.leaves.emplace_back(
          file_.leaf(leaf.first_column, field.columns[leaf.first_column - field.node.first_column], leaf.field.type));
      read.slot_definition = leaf.slot_definition;
      leaf.first_column = plan_.leaves.size() - 1;
    });
    mark_level_keepers(node);
    const std::size_t position = plan_.fields.size();
    plan_.fields.push_back(std::move(node));
    if (!options_.filter.empty()) field_with_columns_.try_emplace({columns.begin(), columns.end()}, position);
    return position;
  }

  void mark_level_keepers(const FieldNode& node) {
    if (needs_levels(node)) plan_.leaves[node.first_column].keeps_levels = true;
    for (const FieldNode& child : node.children) mark_level_keepers(child);
  }

  /// A column that is both tested and delivered is read once.
  std::size_t find_or_add_field(const ChosenField& field, const std::vector<std::size_t>& columns) {
    const auto found = field_with_columns_.find(columns);
    return found != field_with_columns_.end() ? found->second : add_field(field, columns, StringLayout::view);
  }

  ScanPlan& plan_;
  const ReadOptions& options_;
  const ParquetFile& file_;
  std::map<std::size_t, DataType> int96_types_;
  /// For a filter: the fields so far, by their positions among the file's columns.
  std::map<std::vector<std::size_t>, std::size_t> field_with_columns_;
};

}  // namespace

ScanPlan::ScanPlan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options,
                   std::span<const RowRange> ranges)
    : context(ParquetFile::context_of(file, options.allocator)),
      row_groups(choose_row_groups(context.file->footer(), options, ranges)) {
  PlanBuilder builder(*this, options);
  builder.add_outputs();
  builder.add_conditions();
}

}  // namespace inlay::parquet
