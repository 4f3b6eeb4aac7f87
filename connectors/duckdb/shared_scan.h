#pragma once

#include <inlay/record_batch.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "connectors/duckdb/catalog.h"
#include "connectors/duckdb/inbound.h"

namespace inlay::sql {

/// One scan of a source, from which DuckDB's threads take rows. Members may be called concurrently.
///
/// Where it can, it hands out pieces, and each thread decodes its own while they fit its cache. Otherwise the threads
/// take turns at one stream, which decodes ahead on inlay's threads.
class SharedScan {
 public:
  /// How far one of DuckDB's threads has come.
  struct Cursor {
    Scanner::Piece piece;
    RecordBatch batch;
    std::size_t next_row = 0;
    std::vector<DictionaryLender> dictionaries;  ///< One for each column.
  };

  /// `columns` are positions in the source's schema. With none, the chunks only count rows.
  SharedScan(const Catalog& catalog, std::size_t source, std::vector<std::size_t> columns);

  /// How many of DuckDB's threads should take rows.
  int engine_threads() const noexcept { return engine_threads_; }
  /// Gives the output, whose vectors are in the order of `columns`, a thread's next rows, or none at the end. A thread
  /// that is alone gets the rows in the source's order.
  void fill(Cursor& cursor, duckdb_data_chunk output);

 private:
  void divide_work(const SourceUse& use, bool is_in_memory);
  std::optional<RecordBatch> next_of_pieces(Scanner::Piece& piece);
  std::optional<RecordBatch> next_of_stream();
  std::optional<RecordBatch> read_stream();

  const Catalog& catalog_;
  std::vector<std::size_t> positions_;  ///< Of the columns in the scanner's batches.
  Scanner scanner_;
  std::vector<InboundColumn> columns_;
  int engine_threads_;

  std::vector<Scanner::Piece> pieces_;
  std::atomic<std::size_t> next_piece_ = 0;

  std::mutex mutex_;  // For the stream, which serves if there are no pieces.
  BatchStream stream_;
  bool has_ended_ = false;
  RecordBatch rest_;
};

}  // namespace inlay::sql
