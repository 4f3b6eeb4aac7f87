#pragma once

#include <memory>
#include <string>

#include "dataset/file_sink.h"

namespace inlay::dataset {

/// For rows of `schema` that are written straight into `folder`. If that is or lies in a partition by time, such as
/// `t_day=2031-02-01`, the result refuses rows of other periods, since filters would skip them. Otherwise it is `sink`.
std::unique_ptr<Sink> checking_periods(std::unique_ptr<Sink> sink, const Schema& schema, const std::string& folder,
                                       const DatasetWriteOptions& options);

}  // namespace inlay::dataset
