#include "parquet/write/variant_columns.h"

#include <inlay/parquet_schema.h>

#include <algorithm>
#include <deque>

#include "base/fail.h"
#include "base/tasks.h"
#include "columnar/structs.h"
#include "columnar/validate.h"
#include "columnar/variant/builder.h"
#include "columnar/variant/json.h"
#include "columnar/variant/shredding.h"
#include "metadata/meaning.h"
#include "parquet/format/field_tree.h"
#include "parquet/format/variant_schema.h"

namespace inlay::parquet {

VariantColumns::VariantColumns(MessageType schema, const Limits& limits, AllocatorPtr allocator, int threads)
    : schema_(std::move(schema)), limits_(limits), allocator_(std::move(allocator)), threads_(threads) {
  if (std::ranges::none_of(schema_.fields(), has_variant_group)) return;
  stored_ = schema_of(map_fields(schema_));
  for (std::size_t i = 0; i < stored_.size(); ++i) {
    if (variant::holds_variant(stored_[i])) positions_.push_back(i);
  }
}

RecordBatch VariantColumns::replace(const RecordBatch& batch, const variant::Replace& replacement) const {
  if (empty()) return batch;
  std::vector<Field> fields(batch.schema().fields().begin(), batch.schema().fields().end());
  std::vector<Array> columns(batch.columns().begin(), batch.columns().end());
  for (const std::size_t i : positions_) {
    // Binding the fields refuses a batch that has other columns.
    if (i >= fields.size() || fields[i].name != stored_[i].name) break;
    columns[i] = in_column(fields[i].name, [&] {
      return variant::replace_variants(columns[i], fields[i], stored_[i], replacement, allocator_);
    });
  }
  return {Schema(std::move(fields), batch.schema().metadata()), std::move(columns), batch.num_rows()};
}

std::vector<ItemRange> VariantColumns::divide(const Array& values) const {
  constexpr std::size_t least_bytes = 256 << 10;
  const std::size_t count = std::clamp<std::size_t>(values.byte_size() / least_bytes, 1, threads_);
  const std::size_t rows = ceil_div(values.length(), count);
  std::vector<ItemRange> slices = {{0, rows}};
  for (std::size_t first = rows; first < values.length(); first += rows) {
    slices.push_back({first, std::min(rows, values.length() - first)});
  }
  return slices;
}

Array VariantColumns::convert_slices(const Array& values, const std::function<Array(const Array&)>& convert) const {
  const std::vector<ItemRange> slices = divide(values);
  std::vector<Array> converted(slices.size());
  parallel_for(slices.size(), threads_,
               [&](std::size_t i) { converted[i] = convert(values.slice(slices[i].first, slices[i].count)); });
  return concatenate(converted, allocator_);
}

void VariantColumns::validate(const Array& variants, std::optional<std::uint64_t> first_row) const {
  const std::vector<ItemRange> slices = divide(variants);
  parallel_for(slices.size(), threads_, [&](std::size_t i) {
    try {
      variant::validate_rows(variants.slice(slices[i].first, slices[i].count), limits_);
    } catch (const Error& error) {
      Place place;
      if (first_row)
        place.row = static_cast<std::int64_t>(*first_row + slices[i].first) + error.place().row.value_or(0);
      throw Error(error.kind(), error.message(), std::move(place));
    }
  });
}

RecordBatch VariantColumns::accept(const RecordBatch& batch, std::uint64_t first_row, bool is_checked) const {
  const auto accept_values = [&](const Array& values, const Field& own, const Field& model) {
    metadata::check_meaning_kept(own, model, metadata::PlainTarget::allowed);
    if (values.null_count() == values.length())
      return Array::nulls(variant::storage_type(), values.length(), allocator_);
    if (values.type().value_type().is_string()) {
      return convert_slices(values,
                            [&](const Array& slice) { return variant::from_json_strings(slice, limits_, allocator_); });
    }
    if (!variant::is_group(values.type())) {
      fail(ErrorKind::invalid_input, "the batch has {} where the schema has a Variant",
           printable(own.type.to_string()));
    }
    Array variants = variant::unshred(values, allocator_);
    const bool is_top_level = std::ranges::any_of(positions_, [&](std::size_t i) { return &stored_[i] == &model; });
    const std::optional<std::uint64_t> rows_before = is_top_level ? std::optional(first_row) : std::nullopt;
    try {
      if (!is_checked) validate(variants, rows_before);
    } catch (const Error& error) {
      // DuckDB leaves an object's keys unsorted. That is mended, and any other fault is found again.
      if (error.kind() != ErrorKind::corrupt) throw;
      variants = at_place([&] { return error.place(); },
                          [&] { return variant::with_sorted_keys(variants, limits_, allocator_); });
      validate(variants, rows_before);
    }
    return variants;
  };
  try {
    for (const std::size_t i : positions_) {
      if (is_checked || i >= batch.num_columns()) break;
      in_column(batch.schema()[i].name, [&] { validate_own_rows(batch.column(i)); });
    }
    return replace(batch, accept_values);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::corrupt) throw;
    throw Error(ErrorKind::invalid_input, error.message(), error.place());
  }
}

std::optional<MessageType> VariantColumns::choose_shredding(const RecordBatch& accepted) const {
  std::deque<std::optional<Field>> chosen;
  replace(accepted, [&](const Array& values, const Field& /*own*/, const Field& model) {
    const bool is_stated = find_field(model.type.fields(), variant::typed_value_name) != nullptr;
    chosen.push_back(is_stated ? std::nullopt : variant::choose_shredding(values));
    return values;
  });
  if (std::ranges::none_of(chosen, &std::optional<Field>::has_value)) return {};

  const MessageType shredded = with_variants_changed(schema_, [&](SchemaNode& group) {
    if (chosen.empty()) return;
    if (chosen.front()) {
      // DuckDB needs this order.
      std::ranges::sort(group.children, {}, &SchemaNode::name);
      group.children[1].repetition = Repetition::optional;
      group.children.push_back(to_message_type(Schema{*chosen.front()}).fields()[0]);
    }
    chosen.pop_front();
  });
  try {
    return MessageType(shredded.name(), {shredded.fields().begin(), shredded.fields().end()}, limits_);
  } catch (const Error&) {
    return {};
  }
}

RecordBatch VariantColumns::shred(const RecordBatch& accepted) const {
  return replace(accepted, [&](const Array& values, const Field& /*own*/, const Field& model) {
    if (values.type() == model.type) return values;
    return convert_slices(values, [&](const Array& slice) { return variant::shred(slice, model.type, allocator_); });
  });
}

Schema stored_form(const Schema& given, const MessageType& stored) {
  const VariantColumns variants(stored, {}, {}, 1);
  if (variants.empty()) return given;
  std::vector<Array> columns;
  for (const Field& field : given.fields()) columns.push_back(Array::nulls(field.type, 0));
  return variants.shred(variants.accept({given, std::move(columns), 0}, 0, true)).schema();
}

}  // namespace inlay::parquet
