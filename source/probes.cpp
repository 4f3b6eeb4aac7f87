#include "source/probes.h"

#include <algorithm>
#include <numeric>

#include "compute/bound_filter.h"
#include "source/reshape.h"

namespace inlay::source {
namespace {

constexpr std::size_t probe_batch_rows = 1024;

/// Reads these of the `columns`. A source that can, leaves out the rows that are null in all of them.
BatchStream scan_for_values(const Fragment& fragment, std::span<const ColumnRef> columns,
                            std::span<const std::size_t> chosen) {
  std::vector<ColumnPath> paths;
  std::vector<Expression> tests;
  for (const std::size_t i : chosen) {
    paths.emplace_back(columns[i].path().begin(), columns[i].path().end());
    tests.push_back(columns[i].is_not_null());
  }
  return fragment.scan(
      {.columns = std::move(paths), .filter = Expression::any_of(tests), .batch_rows = probe_batch_rows, .threads = 1});
}

}  // namespace

bool has_rows(std::shared_ptr<const Fragment> fragment, const Expression& condition) {
  ScanRequest request{.columns = std::vector<ColumnPath>(), .filter = condition, .limit = 1, .threads = 1};
  Reshaping reshaping;
  if (!condition.empty() && !fragment->applies(condition)) {
    reshaping.filter = condition;
    reshaping.tested = fragment->fields_named(compute::possible_field_names(condition));
    for (const Field& field : reshaping.tested.fields()) request.columns->push_back({field.name});
  }
  return scan_and_reshape(std::move(fragment), std::move(request), std::move(reshaping))->next().has_value();
}

// A scan of one column can often answer from statistics, but its planning takes time for every column that the file
// has. Where there are many, they share scans: each reads further than the last, without the columns that have shown a
// value.
std::vector<bool> which_have_values(const std::shared_ptr<const Fragment>& fragment,
                                    std::span<const ColumnRef> columns) {
  constexpr std::size_t most_scanned_alone = 8;
  std::vector<bool> has_value(columns.size());
  std::vector<std::size_t> unseen(columns.size());
  std::iota(unseen.begin(), unseen.end(), 0);
  for (std::uint64_t limit = probe_batch_rows; unseen.size() > most_scanned_alone; limit *= 8) {
    const BatchStream scan = scan_for_values(*fragment, columns, unseen);
    for (std::uint64_t rows = 0; rows < limit && !unseen.empty();) {
      const std::optional<RecordBatch> batch = scan->next();
      if (!batch) return has_value;
      rows += batch->num_rows();
      for (const std::size_t i : unseen) {
        has_value[i] = compute::BoundFilter(columns[i].is_not_null(), batch->schema()).evaluate(*batch).any();
      }
      std::erase_if(unseen, [&](std::size_t i) { return has_value[i]; });
    }
  }
  for (const std::size_t i : unseen) has_value[i] = has_rows(fragment, columns[i].is_not_null());
  return has_value;
}

}  // namespace inlay::source
