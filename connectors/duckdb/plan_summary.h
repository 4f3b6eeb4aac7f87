#pragma once

#include <inlay/query.h>

#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/duckdb/parameters.h"
#include "connectors/duckdb/source_use.h"

namespace inlay::sql {

struct PlanSummary {
  std::vector<SourceUse> uses{};           ///< One for each source.
  std::set<std::string> computed_names{};  ///< The aliases of the columns that are more than a reference to another.
  bool computes_months = false;            ///< Whether an interval that it computes may have months.
};

/// DuckDB's C API tells a scan nothing of the operators above it, so they are read from `plan`, which
/// `json_serialize_plan` gives. DuckDB still runs them all, so a plan that is not understood only costs time.
PlanSummary summarize_plan(const std::string& plan, std::span<const NamedSource> sources, Parameters parameters);

}  // namespace inlay::sql
