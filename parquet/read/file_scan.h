#pragma once

#include <inlay/parquet_reader.h>

#include <memory>

namespace inlay::parquet {

/// Plans a scan, and starts to fetch its first bytes if the file is remote. Rows are read once they are asked for.
/// `ranges`, which ascend, take the place of `options.rows`. `keeps_dictionaries` is as in ScanRequest.
std::unique_ptr<Scan> start_scan(const std::shared_ptr<const ParquetFile>& file, const ReadOptions& options,
                                 std::span<const RowRange> ranges, bool keeps_dictionaries = false);

}  // namespace inlay::parquet
