#pragma once

#include <inlay/file_system.h>

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/clickhouse/native_bytes.h"
#include "connectors/clickhouse/native_type.h"
#include "connectors/database/value_sink.h"

namespace inlay::clickhouse {

/// The values of one column of a block, or of one of its parts, with their counts and positions checked.
struct NativeColumn {
  BlockBytes bytes;  ///< Values of one width, strings, or a byte for each null.
  BlockBytes ends;   ///< A word for each row: the end of its string or items, or its index in a dictionary.
  std::vector<NativeColumn> children{};
};

/// Reads the Native format: blocks of rows, column by column. Damage throws ErrorKind::corrupt.
class NativeReader {
 public:
  /// Borrows the stream. Memory is taken only for the bytes that it gives.
  explicit NativeReader(InputStream& stream, AllocatorPtr allocator = {})
      : stream_(stream), allocator_(std::move(allocator)) {}

  /// False at the end of the stream. Each block must have `column_count` columns, if that is given.
  bool next_block(std::optional<std::size_t> column_count);

  std::size_t rows() const noexcept { return rows_; }
  std::size_t column_count() const noexcept { return types_.size(); }
  const NativeType& type(std::size_t column) const noexcept { return types_[column]; }
  void decode(std::size_t column, std::size_t row, database::ValueSink& sink) const;

 private:
  bool fill();
  std::uint8_t take_byte();
  std::uint64_t take_count();
  std::uint64_t take_word(std::size_t width = 8);
  void append(std::uint64_t size, auto& out);
  std::string take_text();

  void skip_prefixes(const NativeType& type);
  NativeColumn read_column(const NativeType& type, std::uint64_t rows, BlockStore& store);
  void read_strings(std::uint64_t rows, NativeColumn& column);
  void read_items(const NativeType& type, std::uint64_t rows, NativeColumn& column);
  void read_dictionary(const NativeType& type, std::uint64_t rows, NativeColumn& column);

  InputStream& stream_;
  AllocatorPtr allocator_;
  std::vector<std::uint8_t> buffer_ = std::vector<std::uint8_t>(std::size_t{128} << 10);
  Bytes unread_;
  std::size_t rows_ = 0;
  std::vector<NativeType> types_;
  std::optional<BlockStore> store_;
  std::optional<BlockStore>
      entry_store_;  // Dictionaries are read at random, so rows must not crowd them out of memory.
  std::vector<NativeColumn> columns_;
};

}  // namespace inlay::clickhouse
