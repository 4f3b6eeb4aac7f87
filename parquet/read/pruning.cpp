#include "parquet/read/pruning.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "parquet/format/geospatial_statistics.h"
#include "parquet/read/bounds.h"
#include "parquet/read/conversion.h"

namespace inlay::parquet {
namespace {

/// The leaf that is one of a condition's columns. A list or a struct has none, and nothing is known about it.
std::optional<std::size_t> leaf_tested(const ScanPlan& plan, const Condition& condition, std::size_t column) {
  if (condition.test.columns()[column].field.type.is_nested()) return std::nullopt;
  return plan.fields[condition.fields[column]].first_column;
}

/// Collects what statistics say about a column, for one range of rows after another. It borrows their bounds.
class BoundsBuilder {
 public:
  explicit BoundsBuilder(const Leaf& leaf) : leaf_(leaf) {}

  /// The range is `rows` of the `described_rows` that the statistics are about.
  void add(const Statistics& statistics, std::int64_t rows, std::int64_t described_rows) {
    const auto trusted = [&](const std::optional<std::string>& bound) {
      return statistics.are_bounds_trusted && bound ? std::optional<std::string_view>(*bound) : std::nullopt;
    };
    const auto share_of = [&](std::optional<std::int64_t> count) {
      if (!count || *count > described_rows) return ColumnStatistics::unknown;
      if (*count == described_rows) return rows;
      return *count == 0 || rows == described_rows ? *count : ColumnStatistics::unknown;
    };
    minimums_.push_back(trusted(statistics.min));
    maximums_.push_back(trusted(statistics.max));
    bounds_.row_counts.push_back(rows);
    bounds_.null_counts.push_back(leaf_.descriptor.max_definition_level == 0 ? 0 : share_of(statistics.null_count));
    bounds_.nan_counts.push_back(share_of(statistics.nan_count));
    bounds_.boxes.push_back(
        statistics.geospatial ? box_for_pruning(*statistics.geospatial, leaf_.descriptor.logical_type) : std::nullopt);
  }

  ColumnStatistics finish(const AllocatorPtr& allocator) {
    if (leaf_.type.id() == TypeId::null) return {};
    bounds_.min = decode_bounds(leaf_, minimums_, allocator);
    bounds_.max = decode_bounds(leaf_, maximums_, allocator);
    return std::move(bounds_);
  }

 private:
  const Leaf& leaf_;
  std::vector<std::optional<std::string_view>> minimums_;
  std::vector<std::optional<std::string_view>> maximums_;
  ColumnStatistics bounds_;
};

ColumnStatistics bounds_of_row_groups(const ReadContext& context, const Leaf& leaf,
                                      std::span<RowGroupSelection* const> groups) {
  std::vector<Statistics> statistics(groups.size());
  BoundsBuilder bounds(leaf);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::size_t index = groups[i]->row_group;
    const auto place = [&] { return Place{.row_group = index, .column = leaf.descriptor.dotted_path()}; };
    statistics[i] = at_place(place, [&] { return context.file->statistics(index, leaf.column, leaf.descriptor); });
    bounds.add(statistics[i], context.file->rows_in(index), context.file->rows_in(index));
  }
  return bounds.finish(context.allocator);
}

template <class Read>
auto read_unless_damaged(const ChunkSource& chunk, const Read& read) {
  return at_place([&] { return chunk.place(); }, [&] { return unless_damaged(read); });
}

PageIndex page_index_of(ChunkSource& chunk) {
  if (chunk.info().column_index.length == 0) return {};
  chunk.load_offset_index();
  if (chunk.pages().empty()) return {};
  return read_unless_damaged(chunk, [&] {
    return chunk.context().file->read_page_index(chunk.info(), chunk.pages(), chunk.leaf().column,
                                                 chunk.leaf().descriptor);
  });
}

/// Each range runs from one of `cuts` to the next, and lies inside one page.
ColumnStatistics statistics_of_ranges(const ChunkSource& chunk, PageIndex& index, std::span<const std::int64_t> cuts) {
  BoundsBuilder bounds(chunk.leaf());
  for (std::size_t range = 0; range + 1 < cuts.size(); ++range) {
    const std::size_t number = chunk.page_of_row(cuts[range]);
    PageIndex::Page& page = index.pages[number];
    const auto rows = static_cast<std::int64_t>(chunk.rows_of_page(number).size());
    if (page.is_all_null) page.statistics.null_count = rows;
    bounds.add(page.statistics, cuts[range + 1] - cuts[range], rows);
  }
  return bounds.finish(chunk.context().allocator);
}

std::vector<RowSpan> rows_in_matching_ranges(std::span<const RowSpan> rows, std::span<const std::int64_t> cuts,
                                             std::span<const Match> matches) {
  std::vector<RowSpan> kept;
  for (const RowSpan& span : rows) {
    std::size_t range = std::ranges::upper_bound(cuts, span.first) - cuts.begin() - 1;
    for (; cuts[range] < span.end; ++range) {
      if (matches[range] == Match::none) continue;
      const RowSpan part{std::max(span.first, cuts[range]), std::min(span.end, cuts[range + 1])};
      if (!kept.empty() && kept.back().end == part.first) {
        kept.back().end = part.end;
      } else {
        kept.push_back(part);
      }
    }
  }
  return kept;
}

void prune_by_page_index(const ScanPlan& plan, const Condition& condition, RowGroupChunks& chunks,
                         RowGroupSelection& group) {
  const std::size_t columns = condition.fields.size();
  std::vector<PageIndex> indexes(columns);
  std::vector<std::int64_t> cuts{0, plan.context.file->rows_in(group.row_group)};
  for (std::size_t column = 0; column < columns; ++column) {
    if (const auto leaf = leaf_tested(plan, condition, column)) indexes[column] = page_index_of(chunks[*leaf]);
    for (const PageIndex::Page& page : indexes[column].pages) cuts.push_back(page.first_row);
  }
  if (cuts.size() == 2) return;
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  std::vector<ColumnStatistics> bounds(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    if (indexes[column].pages.empty()) continue;
    bounds[column] = statistics_of_ranges(chunks[*leaf_tested(plan, condition, column)], indexes[column], cuts);
  }
  group.rows = rows_in_matching_ranges(group.rows, cuts, condition.test.match_statistics(bounds, cuts.size() - 1));
}

bool passes_bloom_filters(const ScanPlan& plan, const Condition& condition, RowGroupChunks& chunks, std::int64_t rows) {
  if (!plan.context.file->quirks().trusts(StatisticsKind::bloom_filters)) return true;
  std::map<std::size_t, std::optional<BloomFilter>> filters;
  // With more values to look up than there are rows, it is quicker to test those.
  constexpr std::int64_t values_always_probed = 1024;
  std::int64_t probes_left = std::max(rows, values_always_probed);
  return condition.test.may_match([&](std::size_t column, const Array& values) {
    const std::optional<std::size_t> leaf = leaf_tested(plan, condition, column);
    probes_left -= static_cast<std::int64_t>(values.length());
    if (!leaf || probes_left < 0) return true;
    const ChunkSource& chunk = chunks[*leaf];
    const auto [entry, is_new] = filters.try_emplace(column);
    std::optional<BloomFilter>& filter = entry->second;
    if (is_new) filter = read_unless_damaged(chunk, [&] { return plan.context.file->read_bloom_filter(chunk.info()); });
    if (!filter) return true;
    for (std::size_t row = 0; row < values.length(); ++row) {
      const std::optional<std::string> value = stored_form(chunk.leaf(), values, row);
      if (!value || filter->may_contain(bytes_of(*value))) return true;
    }
    return false;
  });
}

bool passes_dictionary(const ScanPlan& plan, const Condition& condition, RowGroupChunks& chunks) {
  if (condition.fields.size() != 1 || !leaf_tested(plan, condition, 0)) return true;
  ChunkSource& chunk = chunks[*leaf_tested(plan, condition, 0)];
  if (!chunk.info().is_all_dictionary || chunk.leaf().type.id() == TypeId::null) return true;
  if (chunk.leaf().descriptor.max_definition_level != 0 && condition.test.keeps_null()) return true;
  // A chunk of nulls need not have the dictionary that its encodings promise.
  const auto entries =
      read_unless_damaged(chunk, [&] { return std::optional(chunk.dictionary(chunk.new_page_reader())); });
  return !entries || condition.test.evaluate({&*entries, 1}, entries->length(), nullptr, plan.context.allocator).any();
}

}  // namespace

void prune_by_statistics(const ScanPlan& plan, std::span<RowGroupSelection> groups) {
  for (std::size_t number = 0; number < plan.conditions.size(); ++number) {
    const Condition& condition = plan.conditions[number];
    std::vector<RowGroupSelection*> left;
    for (RowGroupSelection& group : groups) {
      if (!group.rows.empty()) left.push_back(&group);
    }
    if (left.empty()) return;
    std::vector<ColumnStatistics> bounds(condition.fields.size());
    for (std::size_t column = 0; column < bounds.size(); ++column) {
      const std::optional<std::size_t> leaf = leaf_tested(plan, condition, column);
      if (leaf) bounds[column] = bounds_of_row_groups(plan.context, plan.leaves[*leaf], left);
    }
    const std::vector<Match> matches = condition.test.match_statistics(bounds, left.size());
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (matches[i] == Match::none) left[i]->rows.clear();
      if (matches[i] == Match::all) std::erase(left[i]->conditions, number);
    }
  }
}

void prune_by_indexes(const ScanPlan& plan, RowGroupChunks& chunks, RowGroupSelection& group) {
  for (const std::size_t number : group.conditions) {
    if (!group.rows.empty()) prune_by_page_index(plan, plan.conditions[number], chunks, group);
  }
  const std::int64_t rows = plan.context.file->rows_in(group.row_group);
  for (const std::size_t number : group.conditions) {
    if (!group.rows.empty() && !passes_bloom_filters(plan, plan.conditions[number], chunks, rows)) group.rows.clear();
  }
  // From a remote file, a dictionary on its own would cost another round trip.
  if (plan.context.file->bytes().is_remote()) return;
  for (const std::size_t number : group.conditions) {
    if (!group.rows.empty() && !passes_dictionary(plan, plan.conditions[number], chunks)) group.rows.clear();
  }
}

std::vector<ByteRange> ranges_for_pruning(const ScanPlan& plan, RowGroupChunks& chunks,
                                          const RowGroupSelection& group) {
  std::vector<ByteRange> ranges;
  for (const std::size_t number : group.conditions) {
    const Condition& condition = plan.conditions[number];
    for (std::size_t column = 0; column < condition.fields.size(); ++column) {
      if (const auto leaf = leaf_tested(plan, condition, column)) ranges.push_back(chunks[*leaf].info().column_index);
    }
    condition.test.may_match([&](std::size_t column, const Array& /*values*/) {
      if (const auto leaf = leaf_tested(plan, condition, column)) ranges.push_back(chunks[*leaf].info().bloom_filter);
      return true;
    });
  }
  return ranges;
}

}  // namespace inlay::parquet
