#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/tasks.h"
#include "columnar/geometry/extent.h"
#include "encoding/dictionary_builder.h"
#include "parquet/write/chunk_metadata.h"
#include "parquet/write/dictionary_bounds.h"
#include "parquet/write/encoding_choice.h"
#include "parquet/write/leaf_values.h"
#include "parquet/write/level_buffer.h"
#include "parquet/write/statistics.h"
#include "parquet/write/unused_entries.h"

namespace inlay::parquet {

/// What the row group allows each of its chunks.
struct ChunkLimits {
  std::size_t rows = 0;
  std::size_t dictionary_memory = 0;       ///< For the dictionary and its hash table.
  std::size_t last_dictionary_memory = 0;  ///< For a dictionary that is built as the chunk ends, and is soon freed.
};

/// Turns one column's rows of one row group into pages.
///
/// Rows pass through shredding, conversion, statistics and the dictionary in blocks that stay in cache. Each full page
/// is then encoded and compressed by a task of its own. The last one may outlast `append`, so that a stream of
/// small batches does not wait for each page in turn.
class ChunkWriter {
 public:
  ChunkWriter(const ColumnPlan& plan, int threads, const AllocatorPtr& allocator);

  /// The rows have passed check_leaf.
  void append(const LeafSource& source, ItemRange rows, const ChunkLimits& limits);
  /// Appends a few whole rows that have their levels already. `levels.values` are slots of the flat array `values`.
  void append_shredded(const Array& values, const ShreddedRows& levels, std::size_t rows, const ChunkLimits& limits);
  /// After this, the memory in use does not depend on the threads.
  void wait_for_pages() { collect_pages(0); }
  /// Call once, after at least one row.
  EncodedChunk finish();

  /// The size of the full pages. The last may still be in a task, so it always counts as the size of the one before,
  /// which keeps the result independent of the threads.
  std::size_t stored_bytes() const noexcept;
  /// The size of what is not yet encoded and compressed.
  std::size_t raw_bytes() const noexcept;

 private:
  /// How the open page holds its values. A chunk normally goes from `first_page` to `trial`, and from there to
  /// `dictionary` or `direct`. A dictionary that fills up falls back to `direct` for the rest of the chunk.
  enum class Mode {
    first_page,  ///< Plain, until it ends and a trial begins. A writer with few rows thus holds no dictionary.
    trial,       ///< Indices into a dictionary that may yet be dropped.
    dictionary,  ///< Indices into a dictionary that will be written.
    direct,      ///< Plain, to be encoded without a dictionary.
  };

  bool has_indices() const noexcept { return mode_ == Mode::trial || mode_ == Mode::dictionary; }
  /// Strings that have indices are compared once for each entry, when the page ends. FLOAT16 is stored as a string too,
  /// but each of its NaNs must be counted.
  bool takes_bounds_from_dictionary() const noexcept {
    return has_indices() && plan_.format.has_strings() && plan_.order != SortOrder::floating;
  }
  bool describes_stored_values() const noexcept { return plan_.bloom_false_positive_rate || extent_; }
  void create_dictionary();
  bool is_dictionary_full() const noexcept;
  std::size_t block_bytes() const noexcept;
  std::size_t rows_in_next_block(const LeafSource& source, ItemRange rows) const noexcept;

  PooledVector<std::uint32_t> adopt_dictionary(const LeafSource& source, LeafValues& values, ItemRange rows);
  void prepare_page(std::size_t rows);
  void end_block(const ShreddedRows& levels, std::size_t rows);
  void add_levels(const ShreddedRows& rows);
  void add_values(const encoding::ValueBlock& values);
  std::uint32_t* add_indices(std::size_t count);
  void note_stored_values(Bytes plain, std::size_t count);
  void add_bloom_hashes(const encoding::ValueBlock& values);

  void end_page(bool is_last);
  void begin_trial(RawPage& page, bool is_last);
  void judge_trial(bool is_last);
  void settle_dictionary();
  std::vector<std::string> list_entries() const;
  void encode(RawPage page, Encoding encoding);
  void encode_directly(RawPage page);
  void add_stored_page(StoredPage page);
  void collect_pages(std::size_t left_pending);

  const ColumnPlan& plan_;
  const int threads_;
  const AllocatorPtr allocator_;
  ChunkLimits limits_;
  Mode mode_;
  std::optional<Encoding> direct_encoding_;
  std::unique_ptr<encoding::DictionaryBuilder> dictionary_;
  DictionaryTrial trial_;
  UnusedEntries unused_;
  bool has_direct_values_ = false;
  std::size_t block_rows_;

  RawPage page_;
  std::size_t page_plain_size_ = 0;
  std::size_t last_page_bytes_ = 0;   ///< The size of the previous page's values, to reserve as much again.
  std::size_t last_level_bytes_ = 0;  ///< The size of its encoded levels, to leave headroom for as much.
  ByteVector repetition_;
  LevelBuffer definition_;  ///< Trailing levels that all equal the maximum are not stored.
  BoundsFinder bounds_;
  DictionaryBounds dictionary_bounds_;

  std::vector<PageSummary> summaries_;
  std::vector<StoredPage> pages_;
  std::size_t stored_bytes_ = 0;
  PooledVector<std::uint64_t> bloom_hashes_;
  std::unique_ptr<geometry::Extent> extent_;  ///< If the chunk gets geospatial statistics.
  std::unique_ptr<OrderedTasks<StoredPage>> tasks_;
};

}  // namespace inlay::parquet
