#pragma once

#include <inlay/error.h>
#include <inlay/file_system.h>
#include <inlay/parquet_metadata.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "parquet/encryption/module_cipher.h"
#include "parquet/format/constants.h"
#include "parquet/format/field_tree.h"
#include "parquet/format/footer.h"
#include "parquet/format/quirks.h"
#include "parquet/read/leaf.h"

namespace inlay::parquet {

struct FileSchemas;

/// What it takes to read a column chunk, with every range checked against the file.
struct ChunkInfo {
  ByteRange pages{};
  CompressionCodec codec = CompressionCodec::uncompressed;
  std::int64_t num_values = 0;
  std::int64_t uncompressed_size = 0;
  std::optional<std::size_t> data_pages{};
  bool has_dictionary = false;
  bool is_all_dictionary = false;  ///< Known to have no data page in another encoding.
  bool carries_prefixes = false;   ///< A page may start with a prefix of the last value of the page before.
  /// Empty where the chunk has none.
  ByteRange offset_index{};
  ByteRange column_index{};
  ByteRange bloom_filter{};
  bool is_bloom_length_known = false;    ///< If not, the range covers only the filter's header.
  std::optional<ModuleCipher> cipher{};  ///< Set if the chunk is encrypted.
};

/// Throws ErrorKind::corrupt unless the chunk's values can make that many rows.
void check_value_count(const ChunkInfo& chunk, const ColumnDescriptor& column, std::int64_t rows);

/// Returns what `read` does, or an empty value if it throws ErrorKind::corrupt. A damaged index, for example, is as
/// good as none. A failed authentication is passed on: the user must learn of a wrong key, or of tampering.
template <class Read>
auto unless_damaged(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::corrupt || error.cause() == std::errc::bad_message) throw;
    return {};
  }
}

struct PageLocation {
  std::uint64_t offset = 0;
  std::size_t size = 0;  ///< With the header.
  std::int64_t first_row = 0;
};

/// An open file: its bytes, its footer, and the indexes that the footer points to.
/// Members may be called concurrently. Their errors have no place.
class ParquetFile {
 public:
  ParquetFile(std::shared_ptr<const RandomAccessFile> bytes, bool verify_checksums, const Limits& limits,
              AllocatorPtr allocator, const Decryption& decryption = {});

  /// The settings that the file was opened with, for a scan, which may bring an allocator of its own.
  static ReadContext context_of(const std::shared_ptr<const ParquetFile>& file, const AllocatorPtr& allocator = {}) {
    return {file, file->verify_checksums_, allocator ? allocator : file->allocator_, file->limits_};
  }

  const RandomAccessFile& bytes() const noexcept { return *bytes_; }
  const Footer& footer() const noexcept { return footer_; }
  const Quirks& quirks() const noexcept { return quirks_; }
  std::int64_t rows_in(std::size_t row_group) const noexcept { return footer_.row_groups()[row_group].num_rows; }

  const MessageType& message_type() const;
  /// The field of the stored Arrow schema that matches one of the footer's top-level fields, if there is one.
  const Field* hint_for(std::size_t field) const;
  /// How one of the footer's top-level fields, whose schema is `node`, is read by default.
  FieldNode map_field(const SchemaNode& node, std::size_t field) const;
  /// Reads a column as `type`, making up for the file's quirks.
  Leaf leaf(std::size_t column, const ColumnDescriptor& stored, DataType type) const;
  /// The key-value pairs of the footer and of the stored Arrow schema, as they hold for the values that are read.
  Metadata schema_metadata() const;
  /// Keeps the schema that `make` gives the first time.
  const Schema& arrow_schema(Schema (*make)(const ParquetFile&)) const;

  ChunkInfo chunk(std::size_t row_group, std::size_t column) const;
  Statistics statistics(std::size_t row_group, std::size_t column, const ColumnDescriptor& stored) const;
  ColumnOrder column_order(std::size_t column) const;

  /// Empty if the chunk has no offset index. Throws ErrorKind::corrupt if it does not fit the chunk.
  std::vector<PageLocation> read_offset_index(const ChunkInfo& chunk, std::int64_t rows) const;
  /// The same, parsed only once for as long as the file is open, so that a few rows can be read again and again.
  std::span<const PageLocation> cached_offset_index(const ChunkInfo& chunk, std::int64_t rows) const;
  /// The pages have no statistics if the chunk has no column index, or one that cannot be believed.
  PageIndex read_page_index(const ChunkInfo& chunk, std::span<const PageLocation> pages, std::size_t column,
                            const ColumnDescriptor& stored) const;
  std::optional<BloomFilter> read_bloom_filter(const ChunkInfo& chunk) const;
  /// Empty if the chunk has no bloom filter, or one of an unknown kind.
  Buffer read_bloom_bitset(const ChunkInfo& chunk) const;
  /// A thrift::OffsetIndex or thrift::ColumnIndex as it is stored, checked only against the seal or its tag.
  template <class Index>
  Index read_index(const ChunkInfo& chunk) const;

 private:
  /// The filter with its header.
  Buffer decrypt_bloom_filter(const ChunkInfo& chunk) const;
  /// The stored Arrow schema. Empty if there is none.
  const Schema& hints() const;

  std::shared_ptr<const RandomAccessFile> bytes_;
  bool verify_checksums_;
  Limits limits_;
  AllocatorPtr allocator_;
  Footer footer_;
  Quirks quirks_;

  std::shared_ptr<FileSchemas> schemas_;
  mutable std::mutex mutex_;
  /// By all that the check of an index depends on: its place, that of its chunk, and the number of rows.
  mutable std::map<std::array<std::uint64_t, 5>, std::vector<PageLocation>> offset_indexes_;
};

}  // namespace inlay::parquet
