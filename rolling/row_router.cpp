#include "rolling/row_router.h"

#include <climits>
#include <numeric>

#include "base/fail.h"
#include "compute/row_sorter.h"
#include "dataset/partitioner.h"
#include "dataset/partitioning.h"
#include "parquet/records/staged_schema.h"
#include "rolling/series_settings.h"

namespace inlay::rolling {
namespace {

RecordBatch take_rows(const RecordBatch& rows, std::span<const std::uint32_t> order, const AllocatorPtr& allocator) {
  std::vector<Array> columns;
  for (const Array& column : rows.columns()) columns.push_back(take(column, order, allocator));
  return {rows.schema(), std::move(columns)};
}

}  // namespace

RowRouter::RowRouter(const parquet::AnySchema& schema, const RollingOptions& options, AllocatorPtr allocator)
    : template_{schema, options.write} {
  check_rolling_options(options);
  template_.options.allocator = std::move(allocator);
  template_.options.memory_budget = Allocator::unlimited;
  model_ = template_.open(std::make_shared<MemoryOutput>());
  staged_ = parquet::staged_schema(model_->message_type(), model_->schema());
  if (options.partition_by.empty()) return;

  DatasetWriteOptions folder{.partition_by = options.partition_by,
                             .parquet = {.limits = options.write.limits, .encryption = options.write.encryption}};
  if (const auto* stored = std::get_if<MessageType>(&schema)) folder.message_type = *stored;
  layout_.emplace("", model_->schema(), folder, true);
  if (const std::optional<MessageType>& stored = layout_->file_options.message_type) {
    template_.schema = *stored;
    template_.options.metadata.emplace_back(dataset::key_types_entry, dataset::to_partitioning_text(layout_->keys));
  } else {
    template_.schema = layout_->stored;
  }
  template_.open(std::make_shared<MemoryOutput>());  // An option may name a column that the files lack.

  std::vector<Field> fields;
  for (const std::size_t column : layout_->data_columns) fields.push_back(staged_[column]);
  staged_stored_ = Schema(std::move(fields));
}

parquet::FileTemplate RowRouter::file_template(FileSystemPtr file_system) const {
  parquet::FileTemplate file = template_;
  file.options.file_system = std::move(file_system);
  return file;
}

std::vector<std::size_t> RowRouter::columns_of_long_keys() const {
  std::vector<std::size_t> columns;
  const auto is_bytes = [&](std::size_t column) { return staged_[column].type.is_bytes(); };
  if (layout_) std::ranges::copy_if(layout_->key_columns, std::back_inserter(columns), is_bytes);
  return columns;
}

void RowRouter::check_key(std::size_t column, std::string_view value) const {
  constexpr std::size_t most_characters_per_byte = 4;
  const Field& key = staged_[column];
  if ((key.name.size() + 1 + value.size()) * most_characters_per_byte <= NAME_MAX) return;
  ArrayBuilder only(key.type);
  only.append(value);
  dataset::Partitioner partitioner({key});
  partitioner.group(std::array{only.finish()}, 1, {});
  if (partitioner.folder(0).size() <= NAME_MAX) return;
  throw Error(ErrorKind::invalid_input,
              fmt::format("the partition key {} needs a folder's name of more than {} bytes", quote(value), NAME_MAX),
              {.column = key.name});
}

RecordBatch RowRouter::as_staged(const RecordBatch& batch) const {
  model_->check_values(batch);
  RecordBatch rows = compute::with_layouts_of(staged_, batch, {});
  for (const std::size_t column : columns_of_long_keys()) {
    const Array& keys = rows.column(column);
    for (std::size_t row = 0; row < keys.length(); ++row) {
      if (!keys.is_null(row)) check_key(column, keys.bytes_at(row));
    }
  }
  return rows;
}

RowRouter::Division RowRouter::divide(const RecordBatch& rows, bool must_copy, const AllocatorPtr& allocator) const {
  if (!layout_ && !must_copy) return {.pieces = {{"", rows}}};
  std::vector<Array> keys;
  for (std::size_t i = 0; layout_ && i < layout_->keys.size(); ++i)
    keys.push_back(rows.column(layout_->key_columns[i]));
  // One for each batch, so that it does not come to remember every partition that there has ever been.
  dataset::Partitioner partitioner(layout_ ? layout_->keys : std::vector<Field>());
  dataset::Partitioner::Grouping grouping = partitioner.group(keys, rows.num_rows(), allocator);
  if (must_copy && grouping.order.empty()) {
    grouping.order.resize(rows.num_rows());
    std::iota(grouping.order.begin(), grouping.order.end(), 0);
  }

  Division division{.pieces = {}, .is_copy = !grouping.order.empty()};
  const RecordBatch grouped = division.is_copy ? take_rows(stored_columns(rows), grouping.order, allocator) : rows;
  for (const auto& [partition, first, count] : grouping.groups) {
    division.pieces.push_back({partitioner.folder(partition), grouped.slice(first, count)});
  }
  return division;
}

RecordBatch RowRouter::stored_columns(const RecordBatch& rows) const {
  if (!layout_ || rows.num_columns() < staged_.size()) return rows;
  std::vector<Array> columns;
  for (const std::size_t column : layout_->data_columns) columns.push_back(rows.column(column));
  return {staged_stored_, std::move(columns)};
}

}  // namespace inlay::rolling
