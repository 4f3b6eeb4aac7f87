#pragma once

#include <inlay/dataset_writer.h>
#include <inlay/expression.h>
#include <inlay/file_format.h>
#include <inlay/parquet_reader.h>
#include <inlay/scan.h>
#include <inlay/table.h>
#include <inlay/text_reader.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlay {

namespace dataset {
class Source;
class ScanPlan;
}  // namespace dataset

/// How a dataset's files are found and opened.
struct DatasetOptions {
  /// Folders named `key=value` are always keys, with types that fit their values. `year:int32/city:string` gives keys
  /// their types, and takes folders without a `=` for these keys by position. `none` reads no keys at all.
  std::string partitioning{};
  /// `parquet`, `arrow`, `arrow-stream`, `csv`, `tsv`, `jsonl`, `json`, or the name of one of `formats`. If empty, each
  /// file's extension decides, then its first bytes, and failing that it is Parquet.
  std::string format{};
  /// The columns to read the files as, matched by name. With none, the files' own schemas are merged.
  std::optional<Schema> schema{};

  /// What to read from each database among the sources: a table, such as `orders` or `sales.orders`, or a query.
  std::string table{};
  std::string query{};
  /// How many connections read a PostgreSQL table, all from one snapshot.
  std::size_t connections = 1;
  bool recursive = true;
  /// Files and folders that start with one of these are left out, except `key=value` folders that start with `_`.
  std::vector<std::string> ignore_prefixes{".", "_"};
  /// Tried before the built-in formats.
  std::vector<FileFormatPtr> formats{};
  /// For CSV and JSON, and its `types` and `on_bad_row` for databases too. Its `schema` and `may_restart` are not used,
  /// and the members below win over its own, except that the lower of the two `max_record_bytes` applies.
  TextReadOptions text{};
  bool verify_checksums = true;
  /// Values for the options that formats declare.
  OptionValues format_options{};

  FileSystemPtr file_system{};
  int threads = 0;  ///< For listing, and for scans that name no number of their own.
  AllocatorPtr allocator{};
  /// The most memory that its scans and their batches hold together. They make smaller batches to stay below it.
  std::optional<std::size_t> memory_limit{};
  Limits limits{};
  Decryption decryption{};  ///< For Parquet.
};

/// What to read from a dataset. Members that ReadOptions has too mean the same.
struct ScanOptions {
  std::vector<std::string> columns{};
  std::vector<std::string> drop{};  ///< Columns, or fields such as `address.city`, to leave out of those.
  /// Old names or dotted paths, each with its new name. The other members here use the old names.
  Metadata rename{};
  Expression filter{};
  // At most one of these three picks from the rows that pass the filter, and `limit` comes last.
  std::uint64_t offset = 0;                          ///< Skips so many rows.
  std::optional<std::uint64_t> tail{};               ///< Keeps the last so many.
  std::optional<std::vector<std::uint64_t>> take{};  ///< Row numbers, from 0, in the order wanted.
  std::optional<std::uint64_t> limit{};
  StringLayout strings = StringLayout::offsets;
  std::optional<TimeUnit> int96_unit{};
  std::size_t batch_rows = ReadOptions().batch_rows;
  std::size_t read_ahead_bytes = ReadOptions().read_ahead_bytes;  ///< For all files together.
  bool prune = true;
  int threads = 0;
};

/// A scan whose files and schema are settled, and which has read no rows yet. Cheap to copy, and may outlive its
/// dataset. Each member below runs it anew, except that a pipe can be read only once.
class INLAY_API Scanner {
 public:
  /// The columns asked for, or else the files' columns and then the partition keys.
  const Schema& schema() const& noexcept;
  Schema schema() const&& { return schema(); }
  /// The same columns with their text in the sources' own layout, whatever `strings` asks for.
  Schema stored_schema() const;
  /// Sentences for the user about the input so far, such as that an empty file was skipped.
  std::vector<std::string> notes() const;
  /// What the readers of CSV and JSON have done, summed over the files that this scanner's runs have finished.
  std::optional<TextSummary> text_summary() const;

  /// Files in path order and rows in file order, however many threads read them. Destroying the stream cancels it.
  [[nodiscard]] std::unique_ptr<Scan> stream() const;
  /// This and `count` start again with the new files if a compaction or a replacing write removes one meanwhile.
  [[nodiscard]] Table to_table() const;
  /// Reads only the filter's columns, and no rows at all where footers tell.
  [[nodiscard]] std::uint64_t count() const;
  /// A guess at the rows before any filter, from footers and file sizes. Nothing for a source that shows neither.
  std::optional<std::uint64_t> estimated_rows() const;

  /// A scan of this one's result that inspects no file again. It takes `columns`, `filter`, `threads`, and `strings` if
  /// all sources are binary files, where that costs no copy. `allocator` serves unless the dataset's is tighter.
  [[nodiscard]] Scanner narrowed(const ScanOptions& options, const AllocatorPtr& allocator = {}) const;

  /// Gives the next batch of one piece of a scan, on the calling thread alone, or nothing at its end.
  using Piece = std::function<std::optional<RecordBatch>()>;
  /// The scan's rows, in order, as pieces for a query engine's own threads. A batch may have a column of strings as the
  /// dictionary that it is stored as. There are none where `stream` serves better, as for text or remote files.
  [[nodiscard]] std::vector<Piece> pieces() const;
  /// Whether a source was given keys, so that its rows may be secret.
  bool has_keys() const;

  /// Cuts the scan, between files and row groups, into pieces of about `bytes` stored bytes for `read_split`. They
  /// give the scan's rows in its order. Throws ErrorKind::unsupported if it picks rows by their position, as a
  /// limit does, or for a source that is no file.
  [[nodiscard]] std::vector<std::string> splits(std::uint64_t bytes = std::uint64_t{128} << 20) const;

 private:
  friend class Dataset;
  friend class Job;
  explicit Scanner(std::shared_ptr<const dataset::ScanPlan> plan) noexcept : plan_(std::move(plan)) {}

  std::shared_ptr<const dataset::ScanPlan> plan_;
};

/// Runs one of `Scanner::splits`, in any process. A split holds the options that have a name, but no credentials:
/// `options` gives the file system, the formats, `on_bad_row` and the threads. A file whose size has changed is an
/// error.
INLAY_API std::unique_ptr<Scan> read_split(std::string_view split, const DatasetOptions& options = {});

/// The same rows with the types of `schema`. Throws ErrorKind::invalid_input unless it has the same column names in the
/// same order. The stream throws the same at a value that its new type cannot hold exactly.
INLAY_API BatchStream cast_batches(BatchStream batches, Schema schema);

/// How far `Dataset::copy_to` has come.
struct CopySummary {
  WriteSummary written{};
  std::uint64_t bytes_read = 0;                ///< As stored.
  std::optional<std::uint64_t> total_bytes{};  ///< Unknown for a pipe.
  ScanStats scanned{};                         ///< Complete at the end.
  std::optional<TextSummary> text{};           ///< At the end, if CSV or JSON was read.
  std::vector<std::string> notes{};            ///< At the end: sentences for the user, besides those in `text`.
};

struct CopyOptions {
  ScanOptions scan{};
  DatasetWriteOptions write{};
  /// Called after each batch, on the calling thread. What it throws ends the copy, and nothing is published.
  std::function<void(const CopySummary&)> on_progress{};
};

/// Any number of files, pipes and tables as one table. Cheap to copy, and members may be called concurrently.
class INLAY_API Dataset {
 public:
  /// A source is a file, a folder, a glob (`*`, `?`, `[a-z]`, `**`), a URI, a database, or `-` for standard input.
  /// Opening only lists: local folders at once, and others as far as each scan's filter leads. Throws if a source does
  /// not exist.
  static Dataset open(const std::string& source, const DatasetOptions& options = {});
  /// In the order given.
  static Dataset open(std::span<const std::string> sources, const DatasetOptions& options = {});
  static Dataset open(std::initializer_list<std::string> sources, const DatasetOptions& options = {});
  static Dataset open(std::unique_ptr<InputStream> stream, const DatasetOptions& options = {});
  explicit Dataset(Table table);
  /// Rows that can be scanned only once.
  explicit Dataset(BatchStream batches);
  /// Any other source, such as a query. `name` is what messages call it.
  Dataset(std::shared_ptr<const Fragment> source, const std::string& name);
  /// The rows of each part in turn, with columns merged by name. The first part's threads and allocator serve all.
  static Dataset concatenate(const std::vector<Dataset>& parts);

  /// Every file, in the order that scans read them.
  std::vector<FileInfo> files() const;
  /// The files of zero bytes in its folders, which scans skip with a note unless they are text.
  std::vector<FileInfo> skipped_files() const;
  /// That of a scan without options, which opens every file.
  Schema schema() const;

  /// Opens the files that the filter's conditions on partition keys leave, and merges their schemas. An unknown
  /// column, a filter that does not fit, or a conflict between two files throws ErrorKind::invalid_input here.
  [[nodiscard]] Scanner scan(const ScanOptions& options = {}) const;

  /// Scans into a DatasetWriter. Unlike a Scanner, it reads text only once unless a late value changes a type.
  /// Text that is appended is parsed as the destination's types. Refuses what `check_destination` does, and
  /// encrypted files unless the write's Encryption has a `footer_key` or says to `decrypt`.
  CopySummary copy_to(const std::string& destination, const CopyOptions& options = {}) const;
  /// Throws ErrorKind::invalid_input if the destination is, or holds, one of the dataset's own files. Also if it lies
  /// in one of the dataset's folders, which would then have its rows twice.
  void check_destination(const std::string& destination, const DatasetWriteOptions& options = {}) const;

 private:
  using Sources = std::vector<std::shared_ptr<const dataset::Source>>;
  explicit Dataset(Sources sources) noexcept : sources_(std::move(sources)) {}

  Sources sources_;
};

}  // namespace inlay
