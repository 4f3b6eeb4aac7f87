#pragma once

#include <inlay/parquet_files.h>

#include <memory>
#include <span>
#include <string>

#include "dataset/file_sink.h"

// Filters skip a partition by time, such as `t_day=2031-02-01`, by its name. So whatever is written straight into one,
// or below one, must have only rows of its period. These checks throw ErrorKind::invalid_input.

namespace inlay::dataset {

/// For rows of `schema` that go into `folder`. The result is `sink` itself, unless a folder is named as a period.
std::unique_ptr<Sink> checking_periods(std::unique_ptr<Sink> sink, const Schema& schema, const std::string& folder,
                                       const DatasetWriteOptions& options);

/// For Parquet files that are merged into a file in `folder`. It reads their times if a folder is named as a period.
void check_periods(std::span<const std::string> files, const std::string& folder, const MergeOptions& options);

/// Throws if `folder` is or lies in such a partition. It is for a writer that runs on from one period into the next.
void refuse_time_partition(const Schema& schema, const std::string& folder, const DatasetWriteOptions& options);

}  // namespace inlay::dataset
