#pragma once

#include <inlay/record_batch.h>

#include <cstdint>
#include <string>

namespace inlay {

/// How text and binary columns are laid out in the batches that are read.
enum class StringLayout {
  offsets,     ///< Arrow's `string` and `binary`, unless the file's stored Arrow schema names another layout.
  view,        ///< Views into the decompressed pages, which saves copying long values.
  dictionary,  ///< Indices into each batch's distinct values.
  /// Views for the top-level text and binary columns of Parquet files, where they cost no copy. Dictionaries, extension
  /// types, nested values, other formats and the columns of a given schema are as with `offsets`.
  automatic,
};

/// Rows of a file, counted from 0. The part that lies past the file's end is ignored.
struct RowRange {
  std::uint64_t first = 0;
  std::uint64_t count = UINT64_MAX;
};

/// What a scan has read, and what it found that it could leave out.
struct ScanStats {
  std::uint64_t files_read = 0;
  std::uint64_t files_skipped = 0;
  std::uint64_t row_groups_read = 0;
  std::uint64_t row_groups_skipped = 0;
  /// Data pages of the scan's columns. Skipped ones count as far as a page index, page counts or headers show them.
  std::uint64_t pages_read = 0;
  std::uint64_t pages_skipped = 0;
  /// Stored bytes of the scan's columns, dictionaries included. Footers and indexes do not count.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_skipped = 0;

  ScanStats& operator+=(const ScanStats& other) noexcept {
    files_read += other.files_read;
    files_skipped += other.files_skipped;
    row_groups_read += other.row_groups_read;
    row_groups_skipped += other.row_groups_skipped;
    pages_read += other.pages_read;
    pages_skipped += other.pages_skipped;
    bytes_read += other.bytes_read;
    bytes_skipped += other.bytes_skipped;
    return *this;
  }
};

/// A stream of batches that accounts for its work.
class INLAY_API Scan : public RecordBatchReader {
 public:
  /// Complete once `next()` has returned nothing.
  virtual ScanStats stats() const = 0;
  /// The file that the latest batch came from, or that is being read. Empty if there is no one such file.
  virtual std::string current_file() const { return {}; }
};

}  // namespace inlay
