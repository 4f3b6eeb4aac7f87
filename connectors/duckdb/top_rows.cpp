#include "connectors/duckdb/top_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/tasks.h"
#include "connectors/duckdb/pushdown.h"

// The last of the best `count` keys in any part of a source bounds the top rows of the whole. So nulls and NaN may be
// left out of the ranking, as long as the bound keeps them where they come first.

namespace inlay::sql {
namespace {

/// The first `count` of the keys that it is given, in the order of `Before`.
template <class Key, class Before>
class BestKeys {
 public:
  explicit BestKeys(std::size_t count) : count_(count) {}

  void add(Key key) {
    if (last_ ? !Before()(key, *last_) : is_nan(key)) return;
    keys_.push_back(key);
    if (keys_.size() == 2 * count_ + 64) trim();
  }

  void add(const Array& rows) {
    const std::span<const Key> keys = rows.unchecked_values<Key>();
    // From the better end, so that few keys of a sorted column are kept for a while.
    const bool is_reversed = !keys.empty() && Before()(keys.back(), keys.front());
    const bool has_nulls = rows.null_count() != 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::size_t row = is_reversed ? keys.size() - 1 - i : i;
      if (!has_nulls || !rows.is_null(row)) add(keys[row]);
    }
  }

  void add(const BestKeys& other) {
    for (const Key key : other.keys_) add(key);
  }

  /// Drops all but the best, and gives the last of those. Nothing if there are too few.
  std::optional<Key> trim() {
    if (keys_.size() < count_) return std::nullopt;
    std::ranges::nth_element(keys_, keys_.begin() + static_cast<std::ptrdiff_t>(count_ - 1), Before());
    keys_.resize(count_);
    return last_ = keys_.back();
  }

 private:
  static bool is_nan(Key key) noexcept { return std::is_floating_point_v<Key> && std::isnan(static_cast<double>(key)); }

  std::size_t count_;
  std::vector<Key> keys_;
  std::optional<Key> last_;
};

template <class Key, class Before>
std::optional<Literal> last_top_key(std::vector<Scanner::Piece> pieces, const Field& field, std::size_t count,
                                    int threads) {
  OrderedTasks<BestKeys<Key, Before>> tasks(threads);
  for (Scanner::Piece& piece : pieces) {
    tasks.add([count, read = std::move(piece)] {
      BestKeys<Key, Before> best(count);
      while (const std::optional<RecordBatch> batch = read()) best.add(batch->column(0));
      return best;
    });
  }
  BestKeys<Key, Before> best(count);
  while (tasks.pending() != 0) best.add(tasks.next());
  const std::optional<Key> last = best.trim();
  if (!last) return std::nullopt;
  if constexpr (std::is_floating_point_v<Key>) {
    return std::isfinite(*last) ? std::optional<Literal>(double{*last}) : std::nullopt;
  } else {
    ArrayBuilder builder(field);
    builder.append_stored(*last);
    return Value(field, builder.finish(), 0);
  }
}

using Ranker = std::optional<Literal>(std::vector<Scanner::Piece>, const Field&, std::size_t, int);

template <class Key>
Ranker* ranker_of(const TopRows& top) {
  return top.is_descending ? last_top_key<Key, std::greater<>> : last_top_key<Key, std::less<>>;
}

/// Null for text, and for narrow types, whose many ties would leave few rows to skip.
Ranker* ranker_for(const DataType& type, const TopRows& top) {
  switch (type.id()) {
    case TypeId::int32:
    case TypeId::date32: return ranker_of<std::int32_t>(top);
    case TypeId::int64:
    case TypeId::timestamp: return ranker_of<std::int64_t>(top);
    case TypeId::uint32: return ranker_of<std::uint32_t>(top);
    case TypeId::uint64: return ranker_of<std::uint64_t>(top);
    case TypeId::decimal128: return ranker_of<Int128>(top);
    case TypeId::float32: return ranker_of<float>(top);
    case TypeId::float64: return ranker_of<double>(top);
    default: return nullptr;
  }
}

/// The rows that come no later than `last`. Empty if a scan would refuse that filter, as for a date out of range.
Expression bound_at(const Literal& last, const Field& key, const TopRows& top) try {
  const ColumnRef column(key.name);
  const Expression bound =
      comparison_in_sql(column, key.type, top.is_descending ? Comparison::greater_equal : Comparison::less_equal, last);
  (void)filter_rows(Table(Schema({key}), {}), bound);
  return top.has_nulls_first ? column.is_null() || bound : bound;
} catch (const Error&) {
  return {};
}

}  // namespace

Expression filter_for_top_rows(const NamedSource& source, const SourceUse& use, const Catalog& catalog) {
  // More top rows than one in so many would leave few pages to skip.
  constexpr std::uint64_t rows_per_top_row = 10'000;
  if (!use.top || source.estimated_rows.value_or(0) / rows_per_top_row < std::max<std::uint64_t>(use.top->count, 10))
    return use.filter;
  const Field& key = source.rows.schema()[use.top->column];
  Ranker* const rank = ranker_for(key.type, *use.top);
  if (rank == nullptr) return use.filter;
  Expression filter = use.filter;
  // The two ends come first: where the key rises or falls with the rows, their bound rules out all that lies between.
  for (const bool reads_only_ends : {true, false}) {
    // Only files have pieces, so nothing else is read twice.
    std::vector<Scanner::Piece> pieces =
        source.rows.narrowed({.columns = {key.name}, .filter = filter, .threads = catalog.threads}, catalog.allocator)
            .pieces();
    constexpr std::size_t least_pieces_to_sample = 8;
    if (reads_only_ends && pieces.size() < least_pieces_to_sample) continue;
    if (reads_only_ends) pieces.erase(pieces.begin() + 1, pieces.end() - 1);
    const std::optional<Literal> last = rank(std::move(pieces), key, use.top->count, catalog.threads);
    const Expression bound = last ? bound_at(*last, key, *use.top) : Expression();
    if (!bound.empty()) filter = use.filter.empty() ? bound : bound && use.filter;
  }
  return filter;
}

}  // namespace inlay::sql
