#pragma once

#include <inlay/array.h>
#include <inlay/expression.h>
#include <inlay/scan.h>
#include <inlay/text_reader.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace inlay {

/// The name of a top-level field, and then those of the struct fields on the way down. Lists and maps add no name, so
/// `{"orders", "price"}` is the field `price` of each struct in the list `orders`.
using ColumnPath = std::vector<std::string>;

/// What a scan wants from one source. Every column that it names is in the source's schema.
///
/// A source must obey `parts`, `rows`, and the conditions that it has promised to apply. The rest only lets it save
/// work: inlay drops the extra columns and rows, and casts to the types that the scan has.
struct ScanRequest {
  /// The columns that are needed, or all if not given. An empty list only counts rows.
  std::optional<std::vector<ColumnPath>> columns{};
  /// A source may leave out any row for which this is not true. See Fragment::applies.
  Expression filter{};
  /// Given only if the source applies the whole filter.
  std::optional<std::uint64_t> limit{};
  /// Positions in Fragment::part_rows, in the order wanted, or all if not given.
  std::optional<std::vector<std::size_t>> parts{};
  /// Ascending ranges that do not overlap, or all rows if not given. See Fragment::selects_rows.
  std::optional<std::vector<RowRange>> rows{};

  StringLayout strings = StringLayout::offsets;
  /// Whether a batch may have a top-level column of strings as a dictionary array, because it is stored as one.
  bool keeps_dictionaries = false;
  /// Top-level fields whose text is wanted as binary, so that it need not be UTF-8.
  std::vector<std::string> as_binary{};
  /// For a text format: its own fields, with the types to parse them as.
  std::optional<Schema> parse_as{};

  std::size_t batch_rows = std::size_t{1} << 17;
  std::size_t read_ahead_bytes = std::size_t{256} << 20;
  bool prune = true;  ///< Whether statistics and indexes may be used.
  int threads = 0;
  AllocatorPtr allocator{};  ///< Unless it is null, it takes the place of the dataset's.
  /// Takes counts of rows and notes, which add up. It is empty if inlay only samples rows that it will read again.
  std::function<void(const TextSummary&)> report{};
};

/// The conditions that `filter` joins with AND, also where NOT encloses an OR.
INLAY_API std::vector<Expression> split_conjuncts(const Expression& filter);

/// What is known of one column in each of several parts of a source, such as row groups or pages.
struct ColumnStatistics {
  static constexpr std::int64_t unknown = -1;

  /// Each is empty, or has a row for each part, which is null or NaN where the bound is unknown. They have the column's
  /// value type, with strings in any layout. They enclose every value but NaN, and need not be values themselves.
  Array min{};
  Array max{};
  /// Each is empty, or has a count or `unknown` for each part. A row under a null struct counts as null.
  std::vector<std::int64_t> row_counts{};
  std::vector<std::int64_t> null_counts{};
  std::vector<std::int64_t> nan_counts{};
  /// For geometries: empty, or for each part a box around all their points and edges, if one is known.
  std::vector<std::optional<BoundingBox>> boxes{};
};

/// Which rows of a part a filter keeps.
enum class Match : std::uint8_t {
  none,
  some,  ///< The rows must be tested.
  all,
};

/// Tests a filter on the columns of `schema` against the statistics of `part_count` parts. Throws ErrorKind::misuse if
/// the statistics have another length or type.
INLAY_API std::vector<Match> match_statistics(const Expression& filter, const Schema& schema, std::size_t part_count,
                                              const std::function<ColumnStatistics(const ColumnPath&)>& statistics_of);

}  // namespace inlay
