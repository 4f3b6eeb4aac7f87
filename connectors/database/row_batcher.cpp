#include "connectors/database/row_batcher.h"

#include <inlay/value.h>

#include <algorithm>

#include "columnar/leaves.h"

namespace inlay::database {
namespace {

/// The row with every value as its text, or as its bytes, which nothing can fail to fit.
std::string text_of_row(Session& session, const Schema& schema) {
  const auto as_bytes = [](const Field& leaf) { return Field{leaf.name, TypeId::binary}; };
  ArrayBuilder row(DataType::structure(with_leaves(schema.fields(), as_bytes)));
  for (std::size_t column = 0; column < schema.size(); ++column) {
    ValueSink sink(row.child(column));
    try {
      session.decode(column, sink);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) throw;
      row.child(column).truncate(0);  // It is nested otherwise than its type.
      sink.null();
    }
  }
  row.end_row();
  return Value(row.field(), row.finish(), 0).to_string();
}

}  // namespace

RowBatcher::RowBatcher(Schema schema, Options options) : schema_(std::move(schema)), options_(std::move(options)) {
  for (const Field& field : schema_.fields()) builders_.emplace_back(field, options_.allocator);
  for (ArrayBuilder& builder : builders_) sinks_.emplace_back(builder);
}

DecodedRows RowBatcher::next(Session& session) {
  constexpr std::size_t max_bad_rows = 1024;
  constexpr std::size_t most_rows_unweighed = 64;
  DecodedRows decoded;
  std::size_t rows = 0;
  for (std::size_t weighed_at = 1; rows < options_.max_rows && decoded.bad_rows.size() < max_bad_rows;) {
    decoded.is_last = !session.next_row();
    if (decoded.is_last) break;
    std::size_t column = 0;
    try {
      session.decode_row(sinks_, column);
      ++rows;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid_input) throw;
      for (ArrayBuilder& builder : builders_) builder.truncate(rows);
      decoded.bad_rows.push_back(describe_bad_row(session, error, column, rows + decoded.bad_rows.size()));
      if (options_.stops_at_bad_row) break;
    }
    if (rows != weighed_at) continue;
    const std::size_t bytes = byte_size();
    if (bytes >= options_.max_bytes) break;
    weighed_at += std::min(most_rows_unweighed, (options_.max_bytes - bytes) / (bytes / rows + 1) / 2) + 1;
  }

  std::vector<Array> columns;
  for (ArrayBuilder& builder : builders_) {
    columns.push_back(builder.finish());
    if (!decoded.is_last) builder.reserve_as_before();
  }
  decoded.batch = RecordBatch(schema_, std::move(columns), rows);
  return decoded;
}

DecodedRows::BadRow RowBatcher::describe_bad_row(Session& session, const Error& error, std::size_t column,
                                                 std::size_t row) const {
  return {error.within({.row = static_cast<std::int64_t>(row), .column = schema_[column].name}),
          options_.stops_at_bad_row ? "" : text_of_row(session, schema_)};
}

std::size_t RowBatcher::byte_size() const noexcept {
  std::size_t bytes = 0;
  for (const ArrayBuilder& builder : builders_) bytes += builder.byte_size();
  return bytes;
}

}  // namespace inlay::database
