#pragma once

#include <inlay/dataset_writer.h>

#include <cstdint>
#include <string>
#include <vector>

namespace inlay {

struct CompactSummary {
  /// The new files, and as `removed` those whose rows they have.
  WriteSummary written{};
  std::uint64_t partitions = 0;      ///< Those that were rewritten.
  std::vector<std::string> notes{};  ///< Sentences for the user.
};

/// Rewrites the small Parquet files of each of a folder's partitions as large ones, in place and all at once. Other
/// processes may write and read the folder meanwhile. If it throws or is killed, the folder has the rows that it had.
///
/// New files have about `max_file_bytes`, by default 256 MiB, and a file is small below half of that. A partition's
/// only small file is rewritten only if its rows are not in the order of `sort_by`. The new files take the codec and
/// the bloom filters of the largest old one, unless the options name them. `partition_by` must be empty.
/// `int96_unit` is as in ScanOptions.
INLAY_API CompactSummary compact(const std::string& folder, const DatasetWriteOptions& options = {},
                                 std::optional<TimeUnit> int96_unit = {});

}  // namespace inlay
