#pragma once

#include <memory>

#include "dataset/scan_plan.h"

namespace inlay::dataset {

/// Whether anyone sees a scan's first rows before its last.
enum class Delivery { as_they_come, all_at_once };

/// The plan's rows, with the small batches of many small files joined. Each batch has a price for its consumer, which
/// for an Arrow library or a writer is more than that of copying a few hundred rows.
///
/// Rows that are delivered as they come are not joined under a filter, which may take long to find the next.
std::unique_ptr<Scan> stream_joined(const ScanPlan& plan, Delivery delivery);

}  // namespace inlay::dataset
