#include "connectors/duckdb/result_stream.h"

#include <algorithm>

#include "base/fail.h"
#include "connectors/duckdb/names.h"

namespace inlay::sql {
namespace {

/// The field of this name, if the sources that have one agree on it.
const Field* source_field(std::span<const NamedSource> sources, const std::string& name) {
  const Field* found = nullptr;
  for (const NamedSource& source : sources) {
    const std::optional<std::size_t> index = source.rows.schema().find(name);
    if (!index) continue;
    const Field& field = source.rows.schema()[*index];
    if (found != nullptr && (found->type != field.type || found->metadata != field.metadata)) return nullptr;
    found = &field;
  }
  return found;
}

/// Unlike durations, those may have months.
bool has_intervals(std::span<const NamedSource> sources) {
  const auto has_months = [](const Field& field) {
    return field.type.id() == TypeId::interval_month_day_nano || field.type.id() == TypeId::interval_months;
  };
  return std::ranges::any_of(sources, [&](const NamedSource& source) {
    return std::ranges::any_of(source.rows.schema().fields(), has_months);
  });
}

}  // namespace

ResultStream::ResultStream(std::shared_ptr<Session> session, std::vector<std::string> names)
    : session_(std::move(session)) {
  duckdb_result* const result = session_->result();
  if (names.empty()) {
    for (std::size_t i = 0; i < duckdb_column_count(result); ++i) names.emplace_back(duckdb_column_name(result, i));
    make_distinct(names);
  }
  std::vector<Field> fields;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const LogicalType type(duckdb_column_logical_type(result, i));
    in_column(names[i], [&] { columns_.emplace_back(names[i], type.get()); });
    if (const Field* original = source_field(session_->sources(), names[i])) {
      const bool is_computed = session_->plan().computed_names.contains(duckdb_column_name(result, i));
      const bool may_have_months =
          session_->plan().computes_months || (is_computed && has_intervals(session_->sources()));
      if (!may_have_months || duckdb_get_type_id(type.get()) != DUCKDB_TYPE_INTERVAL)
        columns_.back().restore(*original, is_computed);
    }
    builders_.emplace_back(fields.emplace_back(columns_.back().field()), session_->allocator());
  }
  schema_ = Schema(std::move(fields));
  if (const AllocatorPtr& allocator = session_->allocator())
    batch_bytes_ = std::min(batch_bytes_, allocator->limit() / 16);
}

std::size_t ResultStream::gather_rows() {
  constexpr std::size_t batch_rows = std::size_t{1} << 16;
  std::size_t rows = 0;
  for (std::size_t bytes = 0; session_ && rows < batch_rows && bytes < batch_bytes_;) {
    const Chunk chunk = session_->fetch();
    if (!chunk) {
      session_.reset();
      break;
    }
    const std::size_t count = duckdb_data_chunk_get_size(chunk.get());
    rows += count;
    bytes = 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      duckdb_vector vector = duckdb_data_chunk_get_vector(chunk.get(), i);
      in_column(schema_[i].name, [&] { columns_[i].append(vector, {0, count}, builders_[i]); });
      bytes += builders_[i].byte_size();
    }
  }
  return rows;
}

std::optional<RecordBatch> ResultStream::next() {
  // A stream that has failed must not go on to look like one that has ended.
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (gather_rows() == 0) return std::nullopt;
    std::vector<Array> arrays;
    for (ArrayBuilder& builder : builders_) arrays.push_back(builder.finish());
    return RecordBatch(schema_, std::move(arrays));
  } catch (...) {
    failure_ = std::current_exception();
    session_.reset();
    throw;
  }
}

}  // namespace inlay::sql
