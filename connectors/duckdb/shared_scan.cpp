#include "connectors/duckdb/shared_scan.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/tasks.h"
#include "connectors/duckdb/names.h"

namespace inlay::sql {
namespace {

/// What a thread takes of a stream at a time, so that the threads also share a table that is one large batch.
constexpr std::size_t morsel_rows = std::size_t{1} << 16;

/// Changes `columns` to their positions in the new scan.
Scanner narrowed_source(const Catalog& catalog, std::size_t source, std::vector<std::size_t>& columns) {
  const Scanner& whole = catalog.sources[source].rows;
  // DuckDB's strings then point into the decompressed pages.
  ScanOptions options{.strings = StringLayout::view, .threads = catalog.threads};
  // In memory there is no decoding to save, and DuckDB filters on all its threads without a copy.
  if (!catalog.sources[source].is_in_memory) options.filter = catalog.uses[source].filter;
  if (std::ranges::all_of(columns, [&](std::size_t column) { return has_own_name(whole.schema(), column); })) {
    for (const std::size_t column : columns) options.columns.push_back(whole.schema()[column].name);
    std::iota(columns.begin(), columns.end(), 0);
  }
  return whole.narrowed(options, catalog.allocator);
}

}  // namespace

SharedScan::SharedScan(const Catalog& catalog, std::size_t source, std::vector<std::size_t> columns)
    : catalog_(catalog),
      positions_(std::move(columns)),
      scanner_(narrowed_source(catalog, source, positions_)),
      engine_threads_(catalog.threads) {
  for (const std::size_t position : positions_) {
    const Field& field = scanner_.schema()[position];
    in_column(field.name, [&] { columns_.emplace_back(catalog.connection, field, catalog.allocator); });
  }
  divide_work(catalog.uses[source], catalog.sources[source].is_in_memory);
}

void SharedScan::divide_work(const SourceUse& use, bool is_in_memory) {
  const int threads = catalog_.threads;
  const bool is_ordered = use.demand == Demand::in_order && threads > 1;
  if (!is_ordered && !positions_.empty()) pieces_ = scanner_.pieces();
  if (!pieces_.empty()) {
    engine_threads_ = static_cast<int>(std::min<std::size_t>(threads, pieces_.size()));
  } else if (is_ordered && threads < TaskGroup(0).threads()) {
    engine_threads_ = 1;
  } else if (!is_in_memory && threads < TaskGroup(0).threads()) {
    // Spare cores would let the engine and the stream each keep that many busy. The thread that reads the stream is
    // both's.
    engine_threads_ = (threads + 1) / 2;
    scanner_ = scanner_.narrowed({.strings = StringLayout::view, .threads = threads - engine_threads_ + 1});
  }
}

void SharedScan::fill(Cursor& cursor, duckdb_data_chunk output) {
  if (cursor.next_row == cursor.batch.num_rows()) {
    cursor.batch = {};  // Its memory may be needed for the next.
    cursor.next_row = 0;
    // On the caller's own thread, this also runs a host's signal handlers.
    if (is_io_interrupted()) *catalog_.is_stopped = true;
    const InterruptScope scope([is_stopped = catalog_.is_stopped] { return is_stopped->load(); });
    std::optional<RecordBatch> batch = pieces_.empty() ? next_of_stream() : next_of_pieces(cursor.piece);
    if (!batch) return;
    cursor.batch = std::move(*batch);
    cursor.dictionaries.resize(columns_.size());
  }
  const std::size_t count = std::min<std::size_t>(cursor.batch.num_rows() - cursor.next_row, duckdb_vector_size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Array rows = cursor.batch.column(positions_[i]).slice(cursor.next_row, count);
    in_column(cursor.batch.schema()[positions_[i]].name,
              [&] { columns_[i].lend(rows, cursor.dictionaries[i], duckdb_data_chunk_get_vector(output, i)); });
  }
  duckdb_data_chunk_set_size(output, count);
  cursor.next_row += count;
}

std::optional<RecordBatch> SharedScan::next_of_pieces(Scanner::Piece& piece) {
  while (true) {
    if (std::optional<RecordBatch> batch = piece ? piece() : std::nullopt) return batch;
    piece = nullptr;
    const std::size_t next = next_piece_++;
    if (next >= pieces_.size()) return std::nullopt;
    if (is_io_interrupted()) fail(ErrorKind::io, "interrupted");
    piece = std::move(pieces_[next]);
  }
}

std::optional<RecordBatch> SharedScan::next_of_stream() {
  const std::lock_guard lock(mutex_);
  while (rest_.num_rows() == 0) {
    if (has_ended_) return std::nullopt;
    rest_ = read_stream().value_or(RecordBatch());
  }
  const std::size_t count = std::min(rest_.num_rows(), morsel_rows);
  if (count == rest_.num_rows()) return std::exchange(rest_, RecordBatch());
  return std::exchange(rest_, rest_.slice(count, rest_.num_rows() - count)).slice(0, count);
}

std::optional<RecordBatch> SharedScan::read_stream() {
  has_ended_ = true;  // A stream that has thrown is not asked again.
  if (positions_.empty()) return RecordBatch(Schema(), {}, scanner_.count());
  if (!stream_) stream_ = scanner_.stream();
  std::optional<RecordBatch> batch = stream_->next();
  has_ended_ = !batch;
  if (has_ended_) stream_.reset();
  return batch;
}

}  // namespace inlay::sql
