// One fragment's part in a scan: what is requested from it, and what is done to its batches afterwards.

#include <algorithm>
#include <map>

#include "compute/conjuncts.h"
#include "dataset/scan_plan.h"
#include "dataset/schema_binding.h"
#include "dataset/text_types.h"
#include "schema/dotted_path.h"
#include "source/reshape.h"

namespace inlay::dataset {
namespace {

/// Whether a condition gives the same verdicts on a file's own values as on their casts.
bool compares_alike(const DataType& own, const DataType& merged) {
  const DataType& a = own.value_type();
  const DataType& b = merged.value_type();
  const auto is_exact = [](const DataType& type) { return type.is_integer() || type.is_decimal(); };
  return a == b || (is_exact(a) && is_exact(b)) || (a.is_string() && b.is_string()) ||
         (a.id() == TypeId::timestamp && b.id() == a.id() && a.time_zone() == b.time_zone());
}

bool can_test(const Expression& condition, const Schema& stored, const Schema& merged) {
  return std::ranges::all_of(condition.columns(), [&](const ColumnRef& reference) {
    const auto own = compute::find_column(reference, stored);
    const auto common = compute::find_column(reference, merged);
    return own && common && own->names == common->names && compares_alike(own->field.type, common->field.type) &&
           own->field.extension_name() == common->field.extension_name();
  });
}

/// The stored columns behind the scan's `columns` and `whole`: parts of a field where the file has just those parts.
std::vector<ColumnPath> columns_to_read(const Schema& file_schema, const SchemaBinding& binding, const Schema& merged,
                                        std::span<const std::string> columns, const Schema& whole) {
  const Schema& stored = binding.schema;
  std::map<std::string, std::vector<ColumnPath>> parts;
  for (const Field& field : whole.fields()) parts[field.name] = {{field.name}};
  for (const std::string& name : columns) {
    const auto column = compute::find_projected_column(name, merged);
    if (!column) continue;
    const ColumnPath top_level{column->names[0]};
    std::vector<ColumnPath>& wanted = parts[top_level[0]];
    const auto own = compute::find_projected_column(schema::dotted_path(column->names), stored);
    if (column->names == top_level || !own || own->names != column->names) {
      wanted = {top_level};
    } else if (wanted.empty() || wanted[0] != top_level) {
      wanted.push_back(column->names);
    }
  }
  std::vector<ColumnPath> paths;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const auto found = parts.find(stored[i].name);
    if (found == parts.end()) continue;
    if (binding.is_adapted(file_schema[i].name)) found->second = {{file_schema[i].name}};
    std::ranges::move(found->second, std::back_inserter(paths));
    parts.erase(found);
  }
  return paths;
}

/// The fields that the file can test by itself.
Schema unadapted_fields(const Schema& file_schema, const SchemaBinding& binding) {
  if (binding.renamed.empty() && binding.as_binary.empty()) return binding.schema;
  std::vector<Field> fields;
  std::ranges::copy_if(file_schema.fields(), std::back_inserter(fields),
                       [&](const Field& field) { return !binding.is_adapted(field.name); });
  return Schema(std::move(fields));
}

/// Text has been matched with any given schema by its own reader.
SchemaBinding binding_of(const PlannedFragment& planned, const Schema& merged) {
  const DataFile& file = planned.first();
  if (file.is_text()) return {file.pipe ? planned.schema : text_types(planned.schema, merged)};
  return file.options->schema ? bind_to_schema(planned.schema, *file.options->schema, file.keys)
                              : SchemaBinding{planned.schema};
}

/// The values of the columns that the file's folders supply.
std::map<std::string, Array> key_constants(const DataFile& file, const Schema& stored, const Schema& merged) {
  std::map<std::string, Array> constants;
  for (const KeyText& key : file.keys) {
    const auto index = merged.find(key.name);
    if (index && !stored.find(key.name)) constants.emplace(key.name, key_value(key, merged[*index]));
  }
  return constants;
}

/// Offers the fragment the conditions that mean the same on its own values, and leaves to `reshaping` those that it
/// does not promise to apply.
void divide_filter(const Expression& filter, const Fragment& fragment, const Schema& stored, const Schema& merged,
                   ScanRequest& request, source::Reshaping& reshaping) {
  const bool do_all_fit = can_test(filter, stored, merged);
  const auto fits = [&](const Expression& condition) { return do_all_fit || can_test(condition, stored, merged); };
  request.filter = compute::conjuncts_where(filter, [&](const Expression& condition) {
    return fits(condition) && (request.prune || fragment.applies(condition));
  });
  reshaping.filter = compute::conjuncts_where(
      filter, [&](const Expression& condition) { return !fits(condition) || !fragment.applies(condition); });
  if (reshaping.filter.empty()) return;
  reshaping.tested = compute::only_fields(merged, compute::possible_field_names(reshaping.filter));
}

}  // namespace

std::unique_ptr<Scan> ScanPlan::scan_fragment(const PlannedFragment& planned, bool no_columns, int threads,
                                              const AllocatorPtr& allocator) const {
  if (planned.rows && planned.rows->empty()) return nullptr;
  const Schema& merged = schemas_.merged;
  const SchemaBinding binding = binding_of(planned, merged);
  const Schema& stored = binding.schema;
  source::Reshaping reshaping{.renamed = binding.renamed,
                              .output = no_columns ? Schema() : schemas_.output,
                              .constants = key_constants(planned.first(), stored, merged)};
  const std::optional<Expression> rest = reducer_->reduce([&](const Field& field) -> std::optional<Array> {
    if (stored.find(field.name)) return std::nullopt;
    const auto key = reshaping.constants.find(field.name);
    return key != reshaping.constants.end() ? key->second : Array::nulls(field.type, 1);
  });
  if (!rest) return nullptr;

  ScanRequest request{.limit = options_.limit,
                      .parts = planned.parts,
                      .rows = planned.rows,
                      .strings = options_.strings,
                      .keeps_dictionaries = keeps_dictionaries_,
                      .as_binary = binding.as_binary,
                      .parse_as = planned.first().is_text() ? std::optional(stored) : std::nullopt,
                      .batch_rows = options_.batch_rows,
                      .read_ahead_bytes = options_.read_ahead_bytes,
                      .prune = options_.prune,
                      .threads = threads,
                      .allocator = allocator ? allocator : allocator_,
                      .report = [tally = tally_](const TextSummary& summary) { tally->add(summary); }};
  std::shared_ptr<const Fragment> fragment = fragment_of(planned, context_);
  divide_filter(*rest, *fragment, unadapted_fields(planned.schema, binding), merged, request, reshaping);
  if (no_columns || !options_.columns.empty()) {
    const auto columns = no_columns ? std::span<const std::string>() : options_.columns;
    request.columns = columns_to_read(planned.schema, binding, merged, columns, reshaping.tested);
  } else if (planned.first().options->schema && !planned.first().is_text()) {
    request.columns = columns_to_read(planned.schema, binding, merged, {}, merged);
  }
  return source::scan_and_reshape(std::move(fragment), std::move(request), std::move(reshaping));
}

}  // namespace inlay::dataset
