#include "parquet/read/row_group_scan.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>
#include <set>

#include "base/fail.h"
#include "base/tasks.h"
#include "columnar/variant/fields.h"
#include "compute/cast.h"
#include "encoding/bit_select.h"
#include "parquet/read/assembly.h"
#include "source/reshape.h"

namespace inlay::parquet {
namespace {

using compute::RowMask;

// A column's share is its cost divided by one thread's part of the total, so a share above 1 stalls the other threads.
// Costs are estimates, so a column gets more readers well before that.
constexpr double share_to_split = 0.6;
constexpr double share_to_read_first = 0.25;

double decoded_bytes(const ChunkSource& chunk) {
  const Leaf& leaf = chunk.leaf();
  const std::size_t per_value = leaf.type.byte_width() + (leaf.descriptor.max_repetition_level != 0 ? 4 : 0);
  const bool has_bytes = leaf.descriptor.physical_type == PhysicalType::byte_array;
  return static_cast<double>(chunk.info().num_values) * static_cast<double>(per_value) +
         (has_bytes ? static_cast<double>(chunk.info().uncompressed_size) : 0);
}

/// If the footer does not count the pages, the chunk may well be one page.
std::size_t typical_page_bytes(const ChunkSource& chunk) {
  const std::uint64_t pages = std::max<std::uint64_t>(chunk.info().data_pages.value_or(1), 1);
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(chunk.info().uncompressed_size) / pages, 1, INT32_MAX);
}

/// Sizes from a footer can be absurd, and must still fit an integer.
std::size_t bytes_of_rows(double row_bytes, std::size_t rows) {
  return static_cast<std::size_t>(std::clamp(row_bytes * static_cast<double>(rows), 0.0, 1e15));
}

/// In no particular unit. A tested column is read for more rows than the others.
double decoding_cost(const ChunkSource& chunk, bool is_tested) {
  const double codec_cost = chunk.info().codec == CompressionCodec::uncompressed ? 1 : 8;
  const double cost = decoded_bytes(chunk) + codec_cost * static_cast<double>(chunk.info().uncompressed_size);
  return is_tested ? 4 * cost : cost;
}

}  // namespace

/// The state of one window: which of its rows are left, and the fields that have been read for those.
class RowGroupScan::WindowReader {
 public:
  WindowReader(RowGroupScan& group, const RowWindow& window, ByteBudget& budget)
      : group_(group),
        plan_(group.plan_),
        allocator_(plan_.context.allocator),
        window_(window),
        budget_(budget),
        count_(window.rows.size()),
        fields_(plan_.fields.size()) {}

  std::optional<RecordBatch> read() {
    select_chosen_rows();
    if (!group_.selected_.conditions.empty()) apply_conditions();
    if (count_ == 0) return std::nullopt;
    group_.prefetch(true);
    std::vector<std::size_t> outputs(plan_.schema.size());
    std::iota(outputs.begin(), outputs.end(), 0);
    read_missing(outputs, window_.streams_output ? encoding::StoreMode::streaming : encoding::StoreMode::cached);
    std::vector<Array> columns;
    columns.reserve(outputs.size());
    for (const std::size_t field : outputs) {
      const FieldNode& node = plan_.fields[field];
      const Array& array = *fields_[field];
      if (variant::holds_variant(node.field)) {
        const auto place = [&] { return Place{.row_group = group_.selected_.row_group, .column = node.field.name}; };
        columns.push_back(
            at_place(place, [&] { return compute::cast(array, node.field, plan_.schema[field], allocator_); }));
        continue;
      }
      const bool was_read_as_dictionary = array.type().id() != node.field.type.id();
      columns.push_back(was_read_as_dictionary && !plan_.keeps_dictionaries
                            ? expand_dictionary(plan_.leaves[node.first_column], array, budget_, allocator_)
                            : array);
    }
    const Schema schema = plan_.keeps_dictionaries ? source::with_types_of(plan_.schema, columns) : plan_.schema;
    return RecordBatch(schema, std::move(columns), count_);
  }

 private:
  void select_chosen_rows() {
    const std::vector<RowSpan>& chosen = group_.selected_.rows;
    const RowSpan rows = window_.rows;
    auto span = std::ranges::upper_bound(chosen, rows.first, {}, &RowSpan::end);
    if (span->first <= rows.first && span->end >= rows.end) return;
    BitmapBuilder bits(allocator_);
    for (; span != chosen.end() && span->first < rows.end; ++span) {
      bits.append(std::max(span->first, rows.first) - rows.first - bits.size(), false);
      bits.append(std::min(span->end, rows.end) - rows.first - bits.size(), true);
    }
    bits.append(rows.size() - bits.size(), false);
    wanted_ = RowMask(bits.bits(), allocator_);
    count_ = wanted_->count();
  }

  void apply_conditions() {
    compute::DictionaryFilterCache filter_cache;
    if (const std::lock_guard lock(group_.mutex_); !group_.idle_filter_caches_.empty()) {
      filter_cache = std::move(group_.idle_filter_caches_.back());
      group_.idle_filter_caches_.pop_back();
    }
    for (const std::size_t number : group_.selected_.conditions) {
      if (count_ != 0) keep_only(evaluate(plan_.conditions[number], filter_cache));
    }
    const std::lock_guard lock(group_.mutex_);
    group_.idle_filter_caches_.push_back(std::move(filter_cache));
  }

  RowMask evaluate(const Condition& condition, compute::DictionaryFilterCache& filter_cache) {
    read_missing(condition.fields, encoding::StoreMode::cached);
    std::vector<Array> values;
    for (std::size_t i = 0; i < condition.fields.size(); ++i) {
      const compute::ResolvedColumn& column = condition.test.columns()[i];
      const Array& field = *fields_[condition.fields[i]];
      values.push_back(
          column.names.size() == 1
              ? field
              : compute::values_of(column, {Schema{{column.names[0], field.type()}}, {field}}, allocator_));
    }
    return condition.test.evaluate(values, count_, &filter_cache, allocator_);
  }

  /// `kept` has a bit for each row that was left.
  void keep_only(RowMask kept) {
    const std::size_t before = count_;
    count_ = kept.count();
    if (count_ == before || count_ == 0) return;
    for (std::optional<Array>& field : fields_) {
      if (field) field = compute::select_rows(*field, kept.bits(), allocator_);
    }
    if (wanted_) {
      encoding::deposit_bits(kept.bits(), wanted_->bits(), wanted_->words().data());
    } else {
      wanted_ = std::move(kept);
    }
  }

  void read_missing(std::vector<std::size_t> fields, encoding::StoreMode stores) {
    std::ranges::sort(fields);
    fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    std::erase_if(fields, [&](std::size_t field) { return fields_[field].has_value(); });
    std::vector<std::size_t> leaves;
    for (const std::size_t field : fields) {
      const FieldNode& node = plan_.fields[field];
      for (std::size_t i = 0; i < node.column_count; ++i) leaves.push_back(node.first_column + i);
    }
    const RowSelection selection{window_.rows, wanted_ ? wanted_->bits() : BitSpan{}, count_, stores};
    const std::size_t bytes = bytes_of_rows(group_.row_bytes_, window_.rows.size());
    // Decoding a byte takes about a third of the time that encoding does.
    const int threads = window_.is_parallel ? threads_for(bytes / 3, plan_.leaves.size(), group_.sizing_.threads) : 1;
    std::vector<LeafRows> rows(plan_.leaves.size());
    group_.readers_.read(window_.turn, leaves, selection, budget_, rows, threads);
    for (const std::size_t field : fields) {
      const FieldNode& node = plan_.fields[field];
      const auto place = [&] { return Place{.row_group = group_.selected_.row_group, .column = node.field.name}; };
      fields_[field] = at_place(place, [&] { return assemble_field(node, rows, allocator_); });
    }
  }

  RowGroupScan& group_;
  const ScanPlan& plan_;
  const AllocatorPtr& allocator_;
  const RowWindow& window_;
  ByteBudget& budget_;
  std::optional<RowMask> wanted_;  // Unset while all rows are.
  std::size_t count_;
  std::vector<std::optional<Array>> fields_;
};

RowGroupScan::RowGroupScan(const ScanPlan& plan, RowGroupChunks chunks, RowGroupSelection selected,
                           const BatchSizing& sizing)
    : plan_(plan), chunks_(std::move(chunks)), selected_(std::move(selected)), sizing_(sizing) {
  assert(!selected_.rows.empty());
  chunks_.parse_all(sizing_.threads);
  estimate_windows();
  prepare_leaves();
}

void RowGroupScan::estimate_windows() {
  constexpr std::size_t most_rows = std::size_t{1} << 30;  // Positions in a batch are 32-bit.
  const auto rows = static_cast<double>(plan_.context.file->rows_in(selected_.row_group));
  // Threads share the work by batches and by columns, so a column of long values needs several batches.
  constexpr double most_column_bytes = 8 << 20;
  double widest = 0.125;
  for (std::size_t leaf = 0; leaf < plan_.leaves.size(); ++leaf) {
    const double bytes = decoded_bytes(chunks_[leaf]) / rows;
    row_bytes_ += bytes;
    const Leaf& column = plan_.leaves[leaf];
    if (column.descriptor.max_repetition_level == 0) fixed_row_bytes_ += static_cast<double>(column.type.byte_width());
    page_bytes_ += typical_page_bytes(chunks_[leaf]);
    widest = std::max(widest, bytes);
  }
  const double fitting =
      std::min(static_cast<double>(sizing_.batch_bytes) / std::max(row_bytes_, widest), most_column_bytes / widest);
  window_rows_ = std::clamp<std::size_t>(static_cast<std::size_t>(fitting), 1, std::min(sizing_.batch_rows, most_rows));
  // Rows that are only counted take no memory.
  if (plan_.schema.size() == 0 && selected_.conditions.empty() && selected_.rows.size() == 1) window_rows_ = INT64_MAX;
}

std::vector<bool> RowGroupScan::tested_leaves() const {
  std::vector<bool> is_tested(plan_.leaves.size());
  for (const std::size_t number : selected_.conditions) {
    for (const std::size_t field : plan_.conditions[number].fields) {
      const FieldNode& node = plan_.fields[field];
      std::fill_n(is_tested.begin() + static_cast<std::ptrdiff_t>(node.first_column), node.column_count, true);
    }
  }
  return is_tested;
}

bool RowGroupScan::is_partial() const {
  return selected_.rows.front().size() != static_cast<std::size_t>(plan_.context.file->rows_in(selected_.row_group));
}

WindowEstimate RowGroupScan::estimate(const RowWindow& window) const noexcept {
  // A few chosen rows still take whole pages. Otherwise the windows that share a page account for it between them.
  const std::size_t pages = is_partial() && window.turn == 0 ? std::min(page_bytes_, sizing_.page_cache_bytes) : 0;
  return {.fixed_bytes = bytes_of_rows(fixed_row_bytes_, window.rows.size()) + pages,
          .variable_bytes = bytes_of_rows(row_bytes_ - fixed_row_bytes_, window.rows.size())};
}

void RowGroupScan::prepare_leaves() {
  constexpr std::size_t remote_bytes_at_once = 64 << 20;
  const std::vector<bool> is_tested = tested_leaves();
  const std::size_t leaves = plan_.leaves.size();
  const bool is_remote = plan_.context.file->bytes().is_remote();
  const bool has_several_windows =
      RowSpan{selected_.rows.front().first, selected_.rows.back().end}.size() > window_rows_;
  if (!is_remote && !is_partial() && selected_.conditions.empty()) coalesce_small_chunks();
  double total_cost = 0;
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) total_cost += decoding_cost(chunks_[leaf], is_tested[leaf]);

  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    ChunkSource& chunk = chunks_[leaf];
    const ColumnDescriptor& stored = chunk.leaf().descriptor;
    const double share_of_thread = decoding_cost(chunk, is_tested[leaf]) * sizing_.threads / total_cost;
    const bool is_bottleneck =
        sizing_.threads > 1 && has_several_windows && !is_remote && share_of_thread > share_to_split;
    // Without lists, page headers tell where rows are.
    if (is_partial() || (stored.max_repetition_level != 0 && (is_bottleneck || !selected_.conditions.empty()))) {
      chunk.load_offset_index();
    }
    // Each reader that is kept, and each page that is kept for them, holds a page's memory.
    const std::size_t affordable = std::max<std::size_t>(sizing_.page_cache_bytes / typical_page_bytes(chunk), 2);
    const std::size_t readers =
        is_bottleneck && chunk.can_seek() ? std::min<std::size_t>(sizing_.threads, affordable) : 1;
    if (readers > 1) chunk.share_pages(readers);
    readers_.add(chunk, readers, sizing_.threads > 1 && share_of_thread > share_to_read_first);
    // Strings are then tested once for each entry, and laid out only for the rows that are kept.
    const DataType& type = chunk.leaf().type;
    const bool is_top_level = stored.path.size() == 1 && stored.max_repetition_level == 0;
    if ((is_tested[leaf] || plan_.keeps_dictionaries) && is_top_level && chunk.info().is_all_dictionary &&
        type.is_bytes() && type.id() != TypeId::fixed_binary) {
      chunk.read_as_dictionary();
    }
    if (is_remote) {
      const std::size_t request_size = std::clamp<std::size_t>(remote_bytes_at_once / leaves, 1 << 20, 16 << 20);
      const bool is_read_first = is_tested[leaf] || selected_.conditions.empty();
      std::ranges::copy(chunk.plan_requests(selected_.rows, request_size),
                        std::back_inserter(is_read_first ? tested_requests_ : other_requests_));
    }
  }
}

void RowGroupScan::coalesce_small_chunks() {
  constexpr std::size_t small_chunk_bytes = 16 << 10;
  constexpr std::size_t max_coalesced_bytes = 64 << 10;
  std::shared_ptr<CoalescedRead> coalesced;
  for (std::size_t leaf = 0; leaf < plan_.leaves.size(); ++leaf) {
    const ByteRange pages = chunks_[leaf].info().pages;
    if (pages.length > small_chunk_bytes) continue;
    if (!coalesced || coalesced->range.offset + coalesced->range.length != pages.offset ||
        coalesced->range.length >= max_coalesced_bytes) {
      coalesced = std::make_shared<CoalescedRead>();
      coalesced->range.offset = pages.offset;
    }
    coalesced->range.length += pages.length;
    chunks_[leaf].join(coalesced);
  }
}

std::size_t RowGroupScan::prefetch(bool all_columns) {
  const std::lock_guard lock(mutex_);
  std::vector<ByteRange> requests;
  requests.swap(tested_requests_);
  if (all_columns) {
    requests.insert(requests.end(), other_requests_.begin(), other_requests_.end());
    other_requests_.clear();
  }
  for (const ByteRange& request : requests) bytes_asked_for_ += request.length;
  if (!requests.empty()) plan_.context.file->bytes().prefetch(requests);
  return bytes_asked_for_;
}

std::optional<RowWindow> RowGroupScan::next_window() {
  if (!has_more_windows()) return std::nullopt;
  const std::vector<RowSpan>& chosen = selected_.rows;
  RowSpan rows{std::max(next_row_, std::ranges::upper_bound(chosen, next_row_, {}, &RowSpan::end)->first),
               chosen.back().end};
  if (rows.size() > window_rows_) {
    rows.end = rows.first + static_cast<std::int64_t>(window_rows_);
    rows.end = std::min(rows.end, std::ranges::lower_bound(chosen, rows.end, {}, &RowSpan::first)[-1].end);
  }
  next_row_ = rows.end;
  return RowWindow{rows, next_turn_++};
}

std::optional<RecordBatch> RowGroupScan::read(const RowWindow& window, std::size_t& variable_bytes) {
  ByteBudget budget(std::min(window.max_variable_bytes, window.rows.size() > 1 ? sizing_.max_batch_bytes : SIZE_MAX));
  const auto finish = [&] {
    variable_bytes = budget.spent();
    if (window.turn) readers_.end_turn(*window.turn);
  };
  try {
    std::optional<RecordBatch> batch = WindowReader(*this, window, budget).read();
    finish();
    return batch;
  } catch (...) {
    finish();
    throw;
  }
}

ScanStats RowGroupScan::stats() {
  // A column that the filter reads apart from the rest of its field counts once.
  std::map<std::size_t, ScanStats> by_column;
  for (std::size_t leaf = 0; leaf < plan_.leaves.size(); ++leaf) {
    const ScanStats own = chunks_[leaf].stats();
    ScanStats& kept = by_column[plan_.leaves[leaf].column];
    if (own.bytes_read >= kept.bytes_read) kept = own;
  }
  ScanStats total{.row_groups_read = 1};
  for (const auto& [column, stats] : by_column) total += stats;
  return total;
}

ScanStats stats_of_skipped(const ScanPlan& plan, std::size_t row_group) {
  ScanStats stats;
  try {
    std::set<std::size_t> columns;
    for (const Leaf& leaf : plan.leaves) {
      if (!columns.insert(leaf.column).second) continue;
      const ChunkInfo chunk = plan.context.file->chunk(row_group, leaf.column);
      stats += {.pages_skipped = chunk.data_pages.value_or(0), .bytes_skipped = chunk.pages.length};
    }
  } catch (const Error& error) {
    // Damage to what the scan does not need is no reason to fail it.
    if (error.kind() == ErrorKind::limit) throw;
  }
  stats.row_groups_skipped = 1;
  return stats;
}

}  // namespace inlay::parquet
