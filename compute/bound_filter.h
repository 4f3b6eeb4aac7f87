#pragma once

#include <inlay/expression.h>
#include <inlay/record_batch.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "compute/column_path.h"
#include "compute/row_mask.h"

namespace inlay::compute {

/// Whether `columns()[column]` may hold one of `values`, which are of its value type and neither null nor NaN.
/// Strings come in the offsets layout, and a float zero comes with both signs. A long list comes in several calls.
using MembershipProbe = std::function<bool(std::size_t column, const Array& values)>;

/// Remembers each test's results on the last dictionary that it met, so that batches which share a dictionary pay
/// for it once. For one thread at a time; one cache serves any number of conjuncts.
class DictionaryFilterCache {
 public:
  struct Entry {
    Array dictionary{};
    std::size_t rows_tested = 0;  ///< With this dictionary.
    ByteVector results{};         ///< Empty until the rows are as many as the entries.
  };
  Entry& entry_for(const void* test) { return entries_[test]; }

 private:
  std::unordered_map<const void*, Entry> entries_;
};

struct Predicate;

/// One of the conditions that a kept row meets all of. Immutable and cheap to copy.
///
/// Arrays have the bound type, except that strings may come in any layout and any column as a dictionary.
class Conjunct {
 public:
  Conjunct(std::vector<ResolvedColumn> columns, std::shared_ptr<const Predicate> predicate);

  /// Each once. None if the condition is a constant.
  std::span<const ResolvedColumn> columns() const noexcept { return columns_; }
  const Predicate& predicate() const noexcept { return *predicate_; }

  /// The rows for which the condition is true. `values` has `rows` values of each of `columns()`.
  /// With one column, a dictionary's entries may be passed as the values.
  RowMask evaluate(std::span<const Array> values, std::size_t rows, DictionaryFilterCache* cache = nullptr,
                   const AllocatorPtr& allocator = {}) const;
  /// As `evaluate`, but only clears rows of `mask`, and spends little on those that are clear already.
  void narrow(std::span<const Array> values, RowMask& mask, DictionaryFilterCache* cache = nullptr) const;
  /// Whether a row that is null in all of `columns()` is kept.
  bool keeps_null() const;

  /// A result for each of `entry_count` row groups or pages. `statistics` has an entry for each of `columns()`, empty
  /// if nothing is known.
  std::vector<Match> match_statistics(std::span<const ColumnStatistics> statistics, std::size_t entry_count) const;
  /// False if the probe's answers prove that no row is kept. It is asked only about `=` and `IN`.
  bool may_match(const MembershipProbe& probe) const;
  /// Whether a probe could rule out all rows, because `=` or `IN` names a value of each that is kept.
  bool is_lookup() const;

 private:
  std::vector<ResolvedColumn> columns_;
  std::shared_ptr<const Predicate> predicate_;
};

/// A filter whose names and literals have been checked against a schema. Const members may be called concurrently.
class BoundFilter {
 public:
  /// Keeps every row.
  BoundFilter() = default;
  /// Throws ErrorKind::invalid_input for an unknown column, or a literal that is not of its column's kind.
  BoundFilter(const Expression& filter, const Schema& schema);

  bool empty() const noexcept { return conjuncts_.empty(); }
  /// In the order written, except that conditions on just the same columns are joined into one, as are all after
  /// the first few dozen.
  std::span<const Conjunct> conjuncts() const noexcept { return conjuncts_; }

  RowMask evaluate(const RecordBatch& batch, DictionaryFilterCache* cache = nullptr,
                   const AllocatorPtr& allocator = {}) const;
  /// The rows that are kept.
  RecordBatch apply(const RecordBatch& batch, DictionaryFilterCache* cache = nullptr,
                    const AllocatorPtr& allocator = {}) const;

 private:
  std::vector<Conjunct> conjuncts_;
};

}  // namespace inlay::compute
