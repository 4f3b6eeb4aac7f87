#include "compute/bound_filter.h"

#include <inlay/table.h>

#include <algorithm>
#include <limits>

#include "columnar/layouts.h"
#include "compute/cast.h"
#include "compute/predicate.h"
#include "compute/range_kernel.h"

namespace inlay {
namespace compute {
namespace {

/// Sets the rows of an empty mask whose entry's result is 1. A null row's index, and so its bit, may be anything.
template <class Index>
void look_up(std::span<const Index> indices, Bytes results, RowMask& kept) {
  const std::size_t reachable = std::min<std::size_t>(std::numeric_limits<Index>::max(), SIZE_MAX - 1) + 1;
  const std::string_view flags = text_of(results).substr(0, reachable);
  const std::size_t first = flags.find('\1');
  if (first == std::string_view::npos) return;
  const std::size_t end = std::min(flags.find('\0', first), flags.size());
  if (flags.find('\1', end) == std::string_view::npos) {  // One run of entries, as `=` gives, is a range of indices.
    kept.invert();
    return keep_in_range(indices, static_cast<Index>(first), static_cast<Index>(end - 1), kept.words().data());
  }
  ByteVector rows(indices.size(), kept.allocator());
  std::uint8_t* out = rows.data();
  for (const Index index : indices) *out++ = results[std::min(static_cast<std::size_t>(index), results.size() - 1)];
  pack_at_least(rows, 1, reinterpret_cast<std::uint8_t*>(kept.words().data()));
}

Array without_dictionary(const Array& values, const AllocatorPtr& allocator) {
  return cast(values, values.type().value_type(), allocator);
}

/// Clears the rows of a mask for which a predicate is not true.
class RowEvaluator {
 public:
  RowEvaluator(std::span<const Array> values, DictionaryFilterCache* cache, RowMask& mask)
      : values_(values), cache_(cache), mask_(mask) {}

  void operator()(const Junction& junction) const {
    if (junction.is_and) {
      for (const Predicate& operand : junction.operands) {
        if (mask_.any()) std::visit(*this, operand.test);
      }
      return;
    }
    RowMask undecided = mask_.copy();
    for (const Predicate& operand : junction.operands) {
      if (!undecided.any()) return;
      RowMask kept = undecided.copy();
      std::visit(RowEvaluator(values_, cache_, kept), operand.test);
      undecided.subtract(kept.bits());
    }
    mask_.subtract(undecided.bits());
  }

  /// Sorts the rows by their case, and tests each case on its own rows alone.
  void operator()(const CasePredicate& choice) const {
    const std::vector<CasedRow> cased = rows_by_case(choice);
    PooledVector<std::uint32_t> rows(cased.size(), mask_.allocator());
    std::ranges::transform(cased, rows.begin(), [](CasedRow row) { return static_cast<std::uint32_t>(row); });
    std::vector<Array> sorted;
    for (const Array& column : values_) sorted.push_back(plain_rows(column, rows));
    std::vector<Array> values(sorted.size());
    for (std::size_t first = 0, end = 0; first < cased.size(); first = end) {
      while (end < cased.size() && cased[end] >> 32 == cased[first] >> 32) ++end;
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = sorted[i].slice(first, end - first);
      RowMask kept(end - first, true, mask_.allocator());
      std::visit(RowEvaluator(values, nullptr, kept), choice.cases[cased[first] >> 32].test);
      for (std::size_t i = first; i < end; ++i) {
        if (!kept[i - first]) mask_.clear(rows[i]);
      }
    }
  }

  void operator()(const RangePredicate& test) const { narrow_column(test, test.keeps_null); }
  void operator()(const LikePredicate& test) const { narrow_column(test, false); }
  void operator()(const OverlapPredicate& test) const { narrow_column(test, false); }
  void operator()(const VariantPredicate& test) const { narrow(test, values_, mask_); }
  void operator()(const ColumnComparison& test) const { narrow(test, values_[test.left], values_[test.right], mask_); }

 private:
  /// The number of a case in the high half, and a row in the low.
  using CasedRow = std::size_t;

  /// The mask's rows that have a case. The others are decided here.
  std::vector<CasedRow> rows_by_case(const CasePredicate& choice) const {
    checked_offset<std::uint32_t>(mask_.size());
    PooledVector<std::uint32_t> rows(mask_.allocator());
    for_each_set_bit(mask_.bits(), [&](std::size_t row) { rows.push_back(static_cast<std::uint32_t>(row)); });
    const Array keys = plain_rows(values_[choice.cuts.column], rows);
    std::vector<CasedRow> cased;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (const std::optional<std::size_t> interval = interval_of(choice.cuts, keys, i)) {
        cased.push_back(*interval << 32 | rows[i]);
      } else if (!choice.keeps_null_and_nan) {
        mask_.clear(rows[i]);
      }
    }
    std::sort(cased.begin(), cased.end());
    return cased;
  }

  Array plain_rows(const Array& column, std::span<const std::uint32_t> rows) const {
    return without_dictionary(take(column, rows, mask_.allocator()), mask_.allocator());
  }

  /// Tests a dictionary's entries once as many rows have used it, and until then the rows' own values. So neither a
  /// large dictionary nor one that grows with each batch costs more than the rows do.
  template <class Test>
  void narrow_column(const Test& test, bool keeps_null) const {
    const Array& values = values_[test.column];
    if (values.type().id() != TypeId::dictionary) return narrow(test, values, mask_);
    DictionaryFilterCache::Entry unshared;
    DictionaryFilterCache::Entry& entry = cache_ == nullptr ? unshared : cache_->entry_for(&test);
    if (&entry.dictionary.parts() != &values.dictionary().parts()) entry = {.dictionary = values.dictionary()};
    entry.rows_tested += values.length();
    if (entry.rows_tested < entry.dictionary.length()) {
      return narrow(test, without_dictionary(values, mask_.allocator()), mask_);
    }
    if (entry.results.empty()) {
      RowMask kept(values.dictionary().length(), true, mask_.allocator());
      narrow(test, values.dictionary(), kept);
      entry.results = ByteVector(kept.size(), mask_.allocator());
      for (std::size_t i = 0; i < kept.size(); ++i) entry.results[i] = kept[i] ? 1 : 0;
    }
    narrow_by_index(values, entry.results, keeps_null);
  }

  void narrow_by_index(const Array& values, Bytes results, bool keeps_null) const {
    RowMask kept(mask_.size(), false, mask_.allocator());
    visit_integer(values.type().index_type(),
                  [&]<class Index>(Index) { look_up(values.unchecked_values<Index>(), results, kept); });
    if (values.null_count() != 0) {
      RowMask nulls(values.validity(), mask_.allocator());
      nulls.invert();
      keeps_null ? kept.unite(nulls.bits()) : kept.subtract(nulls.bits());
    }
    mask_.intersect(kept.bits());
  }

  std::span<const Array> values_;
  DictionaryFilterCache* cache_;
  RowMask& mask_;
};

std::vector<Array> values_of_all(std::span<const ResolvedColumn> columns, const RecordBatch& batch,
                                 const AllocatorPtr& allocator) {
  std::vector<Array> values;
  values.reserve(columns.size());
  for (const ResolvedColumn& column : columns) values.push_back(values_of(column, batch, allocator));
  return values;
}

}  // namespace

bool is_true_for_null(const Predicate& predicate) {
  if (const auto* junction = std::get_if<Junction>(&predicate.test)) {
    return junction->is_and ? std::ranges::all_of(junction->operands, is_true_for_null)
                            : std::ranges::any_of(junction->operands, is_true_for_null);
  }
  if (const auto* choice = std::get_if<CasePredicate>(&predicate.test)) return choice->keeps_null_and_nan;
  if (const auto* test = std::get_if<VariantPredicate>(&predicate.test)) return test->keeps_null;
  const auto* test = std::get_if<RangePredicate>(&predicate.test);
  return test != nullptr && test->keeps_null;
}

Conjunct::Conjunct(std::vector<ResolvedColumn> columns, std::shared_ptr<const Predicate> predicate)
    : columns_(std::move(columns)), predicate_(std::move(predicate)) {}

bool Conjunct::keeps_null() const { return is_true_for_null(*predicate_); }

void Conjunct::narrow(std::span<const Array> values, RowMask& mask, DictionaryFilterCache* cache) const {
  std::visit(RowEvaluator(values, cache, mask), predicate_->test);
}

RowMask Conjunct::evaluate(std::span<const Array> values, std::size_t rows, DictionaryFilterCache* cache,
                           const AllocatorPtr& allocator) const {
  RowMask mask(rows, true, allocator);
  narrow(values, mask, cache);
  return mask;
}

RowMask BoundFilter::evaluate(const RecordBatch& batch, DictionaryFilterCache* cache,
                              const AllocatorPtr& allocator) const {
  RowMask mask(batch.num_rows(), true, allocator);
  for (const Conjunct& conjunct : conjuncts_) {
    if (mask.any()) conjunct.narrow(values_of_all(conjunct.columns(), batch, allocator), mask, cache);
  }
  return mask;
}

RecordBatch BoundFilter::apply(const RecordBatch& batch, DictionaryFilterCache* cache,
                               const AllocatorPtr& allocator) const {
  return empty() ? batch : select_rows(batch, evaluate(batch, cache, allocator).bits(), allocator);
}

}  // namespace compute

RecordBatch filter_rows(const RecordBatch& batch, const Expression& filter, const AllocatorPtr& allocator) {
  return compute::BoundFilter(filter, batch.schema()).apply(batch, nullptr, allocator);
}

Table filter_rows(const Table& table, const Expression& filter, const AllocatorPtr& allocator) {
  const compute::BoundFilter bound(filter, table.schema());
  compute::DictionaryFilterCache cache;
  std::vector<RecordBatch> kept;
  for (const RecordBatch& batch : table.batches()) kept.push_back(bound.apply(batch, &cache, allocator));
  return {table.schema(), std::move(kept)};
}

}  // namespace inlay
