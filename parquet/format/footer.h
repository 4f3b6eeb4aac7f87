#pragma once

#include <inlay/encryption.h>
#include <inlay/file_system.h>
#include <inlay/limits.h>
#include <inlay/message_type.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parquet/format/integrity.h"

namespace inlay::thrift {
class ColumnChunk;
class ColumnMetaData;
class ColumnOrder;
class SortingColumn;
}  // namespace inlay::thrift

namespace inlay::parquet {

class FileDecryptor;
class ModuleCipher;
class ThriftCursor;

/// A file's FileMetaData. A footer of 5,000 columns and 100 row groups has half a million column chunks, of which a
/// scan may need a few hundred. So one pass skips over it and notes where each struct starts, and Thrift parses a
/// struct only when it is asked for. Immutable. Views point into the footer's bytes.
class Footer {
 public:
  struct TopLevelField {
    std::string_view name{};
    Bytes elements{};  ///< Its schema element and its descendants'.
    std::size_t first_column = 0;
  };
  struct RowGroup {
    std::int64_t first_row = 0;
    std::int64_t num_rows = 0;
    std::int64_t uncompressed_size = 0;
    Bytes sorting_columns;
  };
  struct KeyValue {
    std::string_view key;
    std::string_view value;
  };

  /// Throws ErrorKind::corrupt, ErrorKind::limit, or ErrorKind::invalid_input if the footer's key is missing.
  Footer(const RandomAccessFile& file, bool verify_checksum, const Limits& limits, const AllocatorPtr& allocator,
         const Decryption& decryption = {});

  /// Where the footer starts in the file. Pages and indexes lie before that.
  std::uint64_t offset() const noexcept { return offset_; }
  /// All that the footer's length covers, decrypted.
  Bytes bytes() const noexcept { return bytes_.bytes(); }
  /// Absent if checksums are not verified.
  const Seal& seal() const noexcept { return seal_; }
  /// Null if the file is not encrypted.
  const FileDecryptor* decryptor() const noexcept { return decryptor_.get(); }
  /// What the file starts and ends with.
  std::string_view magic() const noexcept;

  int version() const noexcept { return version_; }
  std::string_view created_by() const noexcept { return created_by_; }
  std::span<const KeyValue> key_values() const noexcept { return key_values_; }
  /// The sum over the row groups: some writers' own total is wrong.
  std::int64_t num_rows() const noexcept { return num_rows_; }
  /// The footer's own total, which some writers get wrong.
  std::int64_t stated_rows() const noexcept { return stated_rows_; }
  std::size_t num_columns() const noexcept { return num_columns_; }

  std::span<const TopLevelField> fields() const noexcept { return fields_; }
  /// The list of schema elements, as it is stored.
  Bytes schema_bytes() const noexcept { return schema_; }
  MessageType parse_schema() const;
  /// The schema as if it had only these of `fields()`.
  MessageType parse_schema(std::span<const std::size_t> fields) const;
  /// No alternative is set if the footer has no column orders.
  thrift::ColumnOrder parse_column_order(std::size_t column) const;

  std::span<const RowGroup> row_groups() const noexcept { return row_groups_; }
  std::vector<thrift::SortingColumn> parse_sorting_columns(std::size_t row_group) const;
  /// Its metadata is set, and decrypted. `cipher`, if given, is set for an encrypted chunk. Throws
  /// ErrorKind::invalid_input if its key is missing, and ErrorKind::unsupported if it lies in another file.
  thrift::ColumnChunk parse_chunk(std::size_t row_group, std::size_t column,
                                  std::optional<ModuleCipher>* cipher = nullptr) const;
  /// The name of the chunk's key, which is not fetched. Nothing if the chunk is not encrypted.
  std::optional<std::string> key_name_of(std::size_t row_group, std::size_t column) const;

  /// Where a chunk's pages lie, dictionary included. Throws ErrorKind::corrupt if that is not before the footer.
  ByteRange pages_of(const thrift::ColumnMetaData& chunk) const;
  /// A range that the metadata gives, checked likewise.
  ByteRange checked_range(std::int64_t offset, std::int64_t length, std::string_view what) const;

 private:
  /// Returns whether they are encrypted.
  bool read_bytes(const RandomAccessFile& file);
  /// What only the plaintext footer of an encrypted file has.
  struct Signing {
    Bytes algorithm{};
    Bytes key_metadata{};
    Bytes signature{};
  };
  Signing index();
  void check_signature(const Signing& signing, const Decryption& decryption, const std::string& file,
                       bool requires_key);
  void index_schema(ThriftCursor& cursor);
  void index_row_group(ThriftCursor& cursor);
  void index_key_value(ThriftCursor& cursor);
  /// Notes where each struct of a list starts, and returns how many there are.
  std::size_t index_structs(ThriftCursor& cursor, PooledVector<std::uint32_t>& starts);
  template <class Struct>
  Struct parse_at(std::uint32_t start) const;

  Limits limits_;
  AllocatorPtr allocator_;
  Buffer bytes_;
  Seal seal_;
  std::shared_ptr<const FileDecryptor> decryptor_;
  std::uint64_t offset_ = 0;
  int version_ = 0;
  std::string_view created_by_;
  std::int64_t num_rows_ = 0;
  std::int64_t stated_rows_ = 0;
  std::size_t num_columns_ = 0;
  Bytes schema_;
  std::vector<TopLevelField> fields_;
  std::vector<RowGroup> row_groups_;
  std::vector<KeyValue> key_values_;
  std::size_t chunks_per_group_ = 0;
  PooledVector<std::uint32_t> chunk_starts_;
  PooledVector<std::uint32_t> order_starts_;
};

}  // namespace inlay::parquet
