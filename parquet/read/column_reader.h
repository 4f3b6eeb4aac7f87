#pragma once

#include <inlay/array.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/bits.h"
#include "encoding/rle_decoder.h"
#include "parquet/read/chunk_source.h"
#include "parquet/read/value_reader.h"

namespace inlay::parquet {

/// Consecutive rows of a row group, and which of them are wanted.
struct RowSelection {
  RowSpan rows{};
  BitSpan wanted{};  ///< A bit for each row, or null `data` for all of them.
  std::size_t count = rows.size();
  encoding::StoreMode stores = encoding::StoreMode::cached;
};

/// Some rows of one column.
struct LeafRows {
  /// A slot for each level that reaches the leaf's `slot_definition`, null unless it has a value.
  Array values{};
  /// A byte for each level. Empty unless the leaf keeps its levels and has that kind.
  Buffer definitions{};
  Buffer repetitions{};
};

/// Reads a column chunk from front to back, a block of levels at a time, and passes over the rows that are not wanted
/// as cheaply as the pages allow. For one thread at a time, and of no use after an error.
class ColumnReader {
 public:
  explicit ColumnReader(ChunkSource& chunk);

  /// The first row that can still be read.
  std::int64_t next_row() const noexcept { return row_; }
  /// Errors have the chunk's place.
  LeafRows read(const RowSelection& selection, ByteBudget& budget);

 private:
  /// A block of levels as bitmaps, in which null `data` stands for all set. For the rows [1, null], [] and [2] of a
  /// list column, of which the last is filtered out:
  ///
  ///     level       1   null  []  2
  ///     has_value   1   0     0   1     the page stores a value
  ///     has_slot    1   1     0   1     the leaf's array gets a value or a null
  ///     is_wanted   1   1     1   0
  struct LevelBlock {
    std::size_t count = 0;
    BitSpan has_value{};
    BitSpan has_slot{};
    BitSpan is_wanted{};
  };

  void begin(const RowSelection& selection);
  void prefetch_dictionary(std::size_t look_ups) const noexcept;
  LeafRows finish();

  std::optional<PageHeader> next_data_header();
  void open_page(const PageHeader& header);
  void jump_towards(std::int64_t row);
  void decode_levels(encoding::RleDecoder& decoder, int max_level, std::size_t count, std::uint8_t* out) const;

  // Without lists, each level is a row.
  void read_unrepeated(const RowSelection& selection);
  void seek_unrepeated(std::int64_t row);
  BitSpan decode_presence(std::size_t count, BlockBits& scratch);

  void read_repeated(const RowSelection& selection);
  void consume_repeated_rows(std::size_t rows, const BitSpan* wanted);
  bool buffer_levels(bool needs_row);

  void skip_values(std::size_t count);
  void append_block(const LevelBlock& block);
  void append_values(const encoding::SelectionVector& selection, BitSpan slots);
  const Array& dictionary_with(std::size_t index);
  void keep_levels(std::size_t first, std::size_t count, BitSpan wanted);

  ChunkSource& chunk_;
  const Leaf& leaf_;
  PageReader pages_;
  std::uint64_t next_offset_;
  std::size_t next_page_ = 0;
  std::int64_t levels_in_headers_ = 0;
  std::int64_t row_ = 0;

  Page page_;
  std::size_t undecoded_ = 0;  // How many of the page's levels are left.
  encoding::RleDecoder repetition_runs_;
  encoding::RleDecoder definition_runs_;
  std::optional<encoding::RleDecoder> index_runs_;  // Set in a page of dictionary indices.
  std::optional<Array> dictionary_;
  std::unique_ptr<ValueReader> values_;

  // A block of decoded levels, of which the last `buffered_` are not used yet.
  ByteVector repetitions_;
  ByteVector definitions_;
  std::size_t buffered_ = 0;

  // The array that is being built.
  RowSpan asked_;
  bool wants_every_row_ = false;
  bool wants_few_rows_ = false;
  ByteBudget* budget_ = nullptr;
  std::size_t bytes_in_lists_ = 0;
  std::size_t slots_ = 0;
  std::size_t nulls_ = 0;
  BitmapBuilder validity_;  // Stays empty until the first null.
  ByteVector kept_repetitions_;
  ByteVector kept_definitions_;
};

/// Reads these rows in blocks of a few MiB at most, going by the chunk's averages. `visit` gets each with its row
/// count.
void read_in_blocks(const ChunkSource& chunk, ColumnReader& reader, RowSpan rows,
                    const std::function<void(const LeafRows&, std::size_t)>& visit);

}  // namespace inlay::parquet
