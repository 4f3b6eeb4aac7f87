#include "source/reshape.h"

#include <algorithm>
#include <cassert>

#include "base/fail.h"
#include "columnar/shared_nulls.h"
#include "compute/bound_filter.h"
#include "compute/cast.h"

namespace inlay::source {
namespace {

/// `type` with the names of `model`, which has the same shape but may have other leaves.
DataType with_names_of(const DataType& type, const DataType& model) {
  if (!type.is_nested()) return type;
  assert(type.fields().size() == model.fields().size());
  std::vector<Field> fields(type.fields().begin(), type.fields().end());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].name = model.fields()[i].name;
    fields[i].type = with_names_of(fields[i].type, model.fields()[i].type);
  }
  return type.with_fields(std::move(fields));
}

Array with_renamed_type(const Array& array, const DataType& type) {
  if (!type.is_nested()) return array;
  ArrayParts parts = array.parts();
  parts.type = type;
  for (std::size_t i = 0; i < parts.children.size(); ++i) {
    parts.children[i] = with_renamed_type(parts.children[i], type.fields()[i].type);
  }
  return Array(std::move(parts));
}

class ReshapedScan final : public Scan {
 public:
  ReshapedScan(std::shared_ptr<const Fragment> fragment, ScanRequest request, Reshaping reshaping)
      : fragment_(std::move(fragment)),
        request_(std::move(request)),
        reshaping_(std::move(reshaping)),
        filter_(reshaping_.filter, reshaping_.tested),
        rows_left_(request_.limit.value_or(UINT64_MAX)),
        nulls_(request_.allocator) {
    if (!filter_.empty()) request_.limit.reset();
  }

  const Schema& schema() const noexcept override { return reshaping_.output; }

  ScanStats stats() const override { return input_ ? stats_of(*input_) : ScanStats(); }

  std::optional<RecordBatch> next() override {
    if (rows_left_ == 0) return std::nullopt;
    if (!input_) input_ = fragment_->scan(request_);
    while (std::optional<RecordBatch> rows = next_slice()) {
      RecordBatch kept = kept_rows(std::move(*rows));
      if (kept.num_rows() == 0) continue;
      if (kept.num_rows() > rows_left_) kept = kept.slice(0, rows_left_);
      rows_left_ -= kept.num_rows();
      return conformed(kept, reshaping_.output, request_.keeps_dictionaries);
    }
    return std::nullopt;
  }

 private:
  /// The source's next rows under their new names, at most `batch_rows` of them unless they are only counted.
  std::optional<RecordBatch> next_slice() {
    if (unread_.num_rows() == 0) {
      std::optional<RecordBatch> batch = input_->next();
      if (!batch) return std::nullopt;
      unread_ = reshaping_.renamed.empty() ? std::move(*batch) : with_new_names(*batch, reshaping_.renamed);
    }
    const bool only_counts = filter_.empty() && reshaping_.output.size() == 0;
    if (only_counts || unread_.num_rows() <= request_.batch_rows) return std::exchange(unread_, {});
    RecordBatch first = unread_.slice(0, request_.batch_rows);
    unread_ = unread_.slice(request_.batch_rows, unread_.num_rows() - request_.batch_rows);
    return first;
  }

  RecordBatch kept_rows(RecordBatch batch) {
    if (filter_.empty()) return batch;
    const compute::RowMask mask =
        filter_.evaluate(conformed(batch, reshaping_.tested), &filter_cache_, request_.allocator);
    std::vector<Field> fields;
    std::vector<Array> columns;
    for (std::size_t i = 0; i < batch.num_columns(); ++i) {
      if (!reshaping_.output.find(batch.schema()[i].name)) continue;
      fields.push_back(batch.schema()[i]);
      columns.push_back(batch.column(i));
    }
    const RecordBatch wanted(Schema(std::move(fields)), std::move(columns), batch.num_rows());
    return compute::select_rows(wanted, mask.bits(), request_.allocator);
  }

  RecordBatch conformed(const RecordBatch& batch, const Schema& schema, bool keeps_dictionaries = false) {
    const Schema& own = batch.schema();
    std::vector<Array> columns;
    columns.reserve(schema.size());
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const Field& field = schema[i];
      // Position comes first, so that columns which share a name stay apart.
      const auto index = i < own.size() && own[i].name == field.name ? i : own.find(field.name);
      if (keeps_dictionaries && field.type.is_bytes() && index && own[*index].type.value_type() == field.type) {
        columns.push_back(batch.column(*index));
        continue;
      }
      in_column(field.name, [&] {
        if (index)
          return columns.push_back(compute::cast(batch.column(*index), own[*index], field, request_.allocator));
        const bool is_null = field.nullable && !reshaping_.constants.contains(field.name);
        columns.push_back(is_null ? nulls_.of(field.type, batch.num_rows()) : filler(field, batch.num_rows()));
      });
    }
    const Schema given = keeps_dictionaries ? with_types_of(schema, columns) : schema;
    return {given, std::move(columns), batch.num_rows()};
  }

  /// Batches share the longest run of a constant so far.
  Array filler(const Field& field, std::size_t rows) {
    Array& run = runs_[&field];
    if (run.length() < rows) {
      const auto constant = reshaping_.constants.find(field.name);
      const Array value = constant != reshaping_.constants.end() ? constant->second : Array::nulls(field.type, 1);
      run = compute::repeat(compute::cast(value, {.type = value.type()}, field), rows, request_.allocator);
    }
    return run.slice(0, rows);
  }

  std::shared_ptr<const Fragment> fragment_;  // First, so that it outlives its stream.
  ScanRequest request_;
  Reshaping reshaping_;
  compute::BoundFilter filter_;
  BatchStream input_;
  RecordBatch unread_;
  std::uint64_t rows_left_;
  compute::DictionaryFilterCache filter_cache_;
  SharedNulls nulls_;
  std::map<const Field*, Array> runs_;
};

}  // namespace

std::unique_ptr<Scan> scan_and_reshape(std::shared_ptr<const Fragment> fragment, ScanRequest request,
                                       Reshaping reshaping) {
  return std::make_unique<ReshapedScan>(std::move(fragment), std::move(request), std::move(reshaping));
}

ScanStats stats_of(const RecordBatchReader& stream) {
  const auto* scan = dynamic_cast<const Scan*>(&stream);
  return scan != nullptr ? scan->stats() : ScanStats{.files_read = 1};
}

RecordBatch with_names_of(const Schema& schema, const RecordBatch& batch) {
  std::vector<Array> columns;
  for (std::size_t i = 0; i < schema.size(); ++i) columns.push_back(with_renamed_type(batch.column(i), schema[i].type));
  return {schema, std::move(columns), batch.num_rows()};
}

Schema with_types_of(const Schema& schema, std::span<const Array> columns) {
  std::vector<Field> fields(schema.fields().begin(), schema.fields().end());
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i].type = columns[i].type();
  return Schema(std::move(fields));
}

RecordBatch with_new_names(const RecordBatch& batch, const std::map<std::string, Field>& renamed) {
  std::vector<Field> fields(batch.schema().fields().begin(), batch.schema().fields().end());
  std::vector<Array> columns(batch.columns().begin(), batch.columns().end());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto found = renamed.find(fields[i].name);
    if (found == renamed.end()) continue;
    fields[i].name = found->second.name;
    fields[i].type = with_names_of(fields[i].type, found->second.type);
    columns[i] = with_renamed_type(columns[i], fields[i].type);
  }
  return {Schema(std::move(fields)), std::move(columns), batch.num_rows()};
}

}  // namespace inlay::source
