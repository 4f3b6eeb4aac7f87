#pragma once

#include <inlay/allocator.h>
#include <inlay/compression.h>
#include <inlay/data_type.h>
#include <inlay/encoding.h>
#include <inlay/encryption.h>
#include <inlay/file_system.h>
#include <inlay/limits.h>
#include <inlay/sort_key.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlay {

/// The encodings that a writer weighs for each column chunk. It takes the one that measures smallest.
enum class Encodings {
  portable,  ///< Dictionary and plain, which every reader opens.
  compact,   ///< Also delta and byte-stream-split, for the types where pyarrow, DuckDB and Polars read them.
  newest,    ///< Also ALP for floats and doubles, which few other readers open yet.
};

enum class PageVersion { v1, v2 };

/// Settings for one column. What is left out is as for the file.
struct ColumnOptions {
  /// A leaf's dotted path, or a group's for all leaves below it. Later entries win over earlier ones.
  std::string column{};
  std::optional<Compression> compression{};
  std::optional<int> compression_level{};
  std::optional<Encodings> encodings{};
  /// Used without measuring. `rle_dictionary` still falls back to plain at `dictionary_bytes`.
  std::optional<Encoding> encoding{};
  std::optional<bool> dictionary{};
  std::optional<std::size_t> dictionary_bytes{};
  std::optional<std::size_t> page_bytes{};
  std::optional<std::size_t> page_rows{};
  std::optional<bool> statistics{};
  std::optional<bool> bloom_filter{};
  std::optional<double> bloom_false_positive_rate{};
};

/// How a Parquet file is written. A writer refuses bad options (ErrorKind::invalid_input) before it creates anything.
struct WriteOptions {
  Compression compression = Compression::snappy;
  std::optional<int> compression_level{};  ///< The codec's default if left out.
  Encodings encodings = Encodings::portable;
  bool dictionary = true;                               ///< Whether dictionary encoding is weighed at all.
  std::size_t dictionary_bytes = std::size_t{4} << 20;  ///< A dictionary stops growing at about this size.
  /// Also stores the entries of an unordered dictionary that no row uses, such as the values that a filter took out.
  bool keep_unused_entries = false;
  /// Where the schema does not say how a Variant is shredded, gives a column to each path that is frequent in the first
  /// rows.
  bool shredding = true;

  // A row group or a page ends at whichever limit comes first, and always between rows.
  std::size_t row_group_rows = std::size_t{1} << 20;
  std::size_t row_group_bytes = std::size_t{128} << 20;  ///< Approximate, after encoding and compression.
  std::size_t page_rows = std::size_t{1} << 15;
  std::size_t page_bytes = std::size_t{512} << 10;  ///< Approximate, before compression.
  PageVersion page_version = PageVersion::v1;

  bool statistics = true;
  std::size_t statistics_bytes = 64;  ///< Longer string and binary bounds are shortened to this.
  bool page_index = true;
  std::vector<std::string> bloom_filters{};  ///< The columns that get one, named as in ColumnOptions.
  double bloom_false_positive_rate = 0.01;
  std::vector<ColumnOptions> columns{};

  /// The order that each row group's rows come in, to be recorded in the file. A batch that breaks it is refused, and
  /// single rows that do stop the writer. DatasetWriteOptions::sort_by sorts.
  std::vector<SortKey> sorting_columns{};
  Metadata metadata{};       ///< The footer's key-value pairs, in addition to those of an Arrow schema.
  bool arrow_schema = true;  ///< Whether a writer that is given an Arrow schema stores it, as `ARROW:schema`.

  /// Keeps the rows of the file at the path, if there is one, and adds to them. Its schema must be the same.
  bool append = false;
  /// If false, `close()` throws rather than replace a file at the path, even one that appeared after the writer began.
  bool replace = true;
  /// Whether `close()` waits for the disk. If not, a power cut soon after it may leave a damaged file at the path.
  bool sync = true;
  /// The most memory that this writer holds, footer included; it ends row groups early to stay below. Writers that are
  /// given one `allocator` with a limit share that limit in the same way.
  std::size_t memory_budget = Allocator::unlimited;

  FileSystemPtr file_system{};
  int threads = 0;
  AllocatorPtr allocator{};
  Limits limits{};
  Encryption encryption{};
};

}  // namespace inlay
