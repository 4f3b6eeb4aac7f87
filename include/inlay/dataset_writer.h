#pragma once

#include <inlay/file_format.h>
#include <inlay/message_type.h>
#include <inlay/options.h>
#include <inlay/record_batch.h>
#include <inlay/write_options.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlay {

/// What to do when the destination already holds data.
enum class IfExists {
  refuse,
  append,        ///< Adds files to a folder, or rows to a Parquet file, under the destination's schema.
  replace,       ///< The old data goes only once the new is complete.
  replace_file,  ///< Replaces a single file, and refuses a folder that holds data.
  /// As `append`, but the partitions that get new rows lose their old ones.
  replace_partitions,
};

struct DatasetWriteOptions {
  /// `parquet`, `arrow`, `arrow-stream`, a TextStyle's name, or the name of one of `formats`.
  /// If empty, the destination's extension decides. With none that is known it is Parquet, but one of another format,
  /// such as `.xlsx`, is refused.
  std::string format{};
  /// Columns that become `key=value` folders, outermost first, and are left out of the files. `year(t)`, `month(t)`,
  /// `day(t)` and `hour(t)` make folders such as `t_month=2031-02` of a date or timestamp in UTC, and keep the column.
  std::vector<std::string> partition_by{};
  /// The order of the rows in a file, or in each partition. Equal rows keep their order. Nothing is written before
  /// `close()`, so that is where a bad value is found.
  std::vector<SortKey> sort_by{};
  /// A partition goes on in a new file at about this size.
  std::optional<std::uint64_t> max_file_bytes{};
  IfExists if_exists = IfExists::refuse;
  /// Whether `close()` waits for the disk. If not, a power cut soon after it may damage the new data and lose the old.
  bool sync = true;

  /// For Parquet, where they win over those in `parquet`, and for Arrow, which is otherwise uncompressed.
  std::optional<Compression> compression{};
  std::optional<int> compression_level{};
  /// Its `append`, `replace`, `sync`, `file_system`, `threads` and `allocator` give way to the members here.
  WriteOptions parquet{};
  /// The exact Parquet schema to write, in place of the one that the batches' schema gives.
  std::optional<MessageType> message_type{};
  /// For Arrow, as in IpcWriteOptions.
  bool keep_unused_entries = false;
  /// As in TextWriteOptions.
  bool header = true;
  std::optional<char> separator{};
  std::string null_text{};
  std::size_t max_width = 0;
  std::vector<FileFormatPtr> formats{};
  /// Values for the options that formats declare.
  OptionValues format_options{};

  /// For all partitions of a folder together. Rows that fit neither wait in a temporary file: on the
  /// destination's disk, or for an object store in $TMPDIR.
  std::size_t memory_budget = std::size_t{192} << 20;
  std::size_t max_open_files = 32;

  FileSystemPtr file_system{};
  int threads = 0;
  AllocatorPtr allocator{};
  /// The most memory that the write holds, and in a copy its scan too. A sort gets half of it, or without it a quarter
  /// of the machine's, and keeps the other rows in a temporary file.
  std::optional<std::size_t> memory_limit{};
};

struct WriteSummary {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;  ///< Complete after `close()`, as `files` is.
  std::uint64_t files = 0;
  /// The files that it has replaced. For one file in an object store, only IfExists::replace looks for an old one.
  std::vector<FileInfo> removed{};
};

/// Writes batches in any format: to a file, a URI or `-` for standard output, or else to a folder of files.
///
/// The destination is a folder with `partition_by` or `max_file_bytes`, and when it ends in `/`. Rows keep their order
/// within each partition. Until `close()` succeeds, what was at the destination stays as it was.
class INLAY_API DatasetWriter final : public RecordBatchWriter {
 public:
  /// Checks the options and the destination before it creates anything.
  DatasetWriter(const std::string& destination, const Schema& schema, const DatasetWriteOptions& options = {});
  /// Discards the output unless it was closed.
  ~DatasetWriter() override;

  /// Rows are written in the background, so an I/O error may come from a later call.
  void write(const RecordBatch& batch) override;
  void close() override;
  void discard() noexcept override;

  WriteSummary summary() const;
  /// After `close()`: sentences for the user, such as that some reader cannot open the output.
  std::vector<std::string> notes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Writes all of a stream or a table with a DatasetWriter, and closes it.
INLAY_API WriteSummary write_dataset(RecordBatchReader& batches, const std::string& destination,
                                     const DatasetWriteOptions& options = {});
INLAY_API WriteSummary write_dataset(const Table& table, const std::string& destination,
                                     const DatasetWriteOptions& options = {});

}  // namespace inlay
