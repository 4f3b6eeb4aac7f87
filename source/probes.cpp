#include "source/probes.h"

#include <algorithm>
#include <numeric>

#include "compute/bound_filter.h"
#include "source/reshape.h"

namespace inlay::source {
namespace {

constexpr std::size_t probe_batch_rows = 1024;

/// The first rows for which `condition` is true. They have the top-level fields that it tests if `with_columns`.
std::unique_ptr<Scan> first_rows(std::shared_ptr<const Fragment> fragment, const Expression& condition,
                                 std::uint64_t limit, bool with_columns) {
  ScanRequest request{.columns = std::vector<ColumnPath>(), .filter = condition, .limit = limit, .threads = 1};
  Reshaping reshaping;
  const bool is_tested_here = !condition.empty() && !fragment->applies(condition);
  if (is_tested_here) reshaping.filter = condition;
  if (is_tested_here || with_columns) {
    reshaping.tested = fragment->fields_named(compute::possible_field_names(condition));
    for (const Field& field : reshaping.tested.fields()) request.columns->push_back({field.name});
  }
  if (with_columns) {
    reshaping.output = reshaping.tested;
    request.batch_rows = probe_batch_rows;
  }
  return scan_and_reshape(std::move(fragment), std::move(request), std::move(reshaping));
}

}  // namespace

bool has_rows(std::shared_ptr<const Fragment> fragment, const Expression& condition) {
  return first_rows(std::move(fragment), condition, 1, false)->next().has_value();
}

// A scan of one column can often answer from statistics, but takes time for every column that the file has. So many
// columns share scans, each of which reads further than the last, and leaves out those that have shown a value.
std::vector<bool> which_have_values(const std::shared_ptr<const Fragment>& fragment,
                                    std::span<const ColumnRef> columns) {
  constexpr std::size_t most_scanned_alone = 8;
  std::vector<bool> has_value(columns.size());
  std::vector<std::size_t> unseen(columns.size());
  std::iota(unseen.begin(), unseen.end(), 0);
  for (std::uint64_t limit = probe_batch_rows; unseen.size() > most_scanned_alone; limit *= 8) {
    std::vector<Expression> tests;
    for (const std::size_t i : unseen) tests.push_back(columns[i].is_not_null());
    const std::unique_ptr<Scan> scan = first_rows(fragment, Expression::any_of(tests), limit, true);
    std::uint64_t rows = 0;
    while (const std::optional<RecordBatch> batch = scan->next()) {
      rows += batch->num_rows();
      for (const std::size_t i : unseen) {
        has_value[i] = compute::BoundFilter(columns[i].is_not_null(), batch->schema()).evaluate(*batch).any();
      }
      std::erase_if(unseen, [&](std::size_t i) { return has_value[i]; });
    }
    if (rows < limit) return has_value;
  }
  for (const std::size_t i : unseen) has_value[i] = has_rows(fragment, columns[i].is_not_null());
  return has_value;
}

}  // namespace inlay::source
