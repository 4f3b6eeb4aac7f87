#pragma once

#include <inlay/expression.h>

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "columnar/geometry/overlap.h"
#include "compute/bound_filter.h"
#include "compute/interval_set.h"
#include "compute/like_pattern.h"
#include "compute/ordered_key.h"
#include "compute/variant_filter.h"

// A bound condition. Negations are pushed into the leaves, so `NOT (a = 1 AND b < 2)` is held as `a != 1 OR b >= 2`.
// Each node then only tells where it is true, and SQL's unknown is the same as false. `column` is a position in
// Conjunct::columns().

namespace inlay::compute {

/// Any logic over comparisons of one column with literals, and over its null tests.
struct RangePredicate {
  std::size_t column = 0;
  /// The keys (see ordered_key.h) that are kept. Only one set has edges, and both have the same `starts_inside`.
  IntervalSet<Int128> numbers{};
  IntervalSet<std::string> bytes{};
  bool keeps_null = false;
  bool keeps_nan = false;
  /// Whether `=` and `IN` name every value that is kept.
  bool is_enumerated = false;

  bool has_edges() const noexcept { return !numbers.edges.empty() || !bytes.edges.empty(); }
  bool operator==(const RangePredicate&) const = default;
};

struct LikePredicate {
  std::size_t column = 0;
  LikePattern pattern;
  bool is_negated = false;
};

struct OverlapPredicate {
  std::size_t column = 0;
  BoundingBox box{};
  geometry::Edges edges = geometry::Edges::planar;
  bool is_negated = false;
};

/// A comparison of two columns.
struct ColumnComparison {
  std::size_t left = 0;
  std::size_t right = 0;
  /// What both sides are cast to. None for an integer and a float, which no type holds together.
  std::optional<DataType> type{};
  bool keeps_less = false;
  bool keeps_equal = false;
  bool keeps_greater = false;
  bool keeps_unordered = false;
};

/// AND or OR. With no operands, AND is true and OR is false.
struct Junction {
  bool is_and = true;
  std::vector<Predicate> operands;
};

/// As SQL's CASE: the interval in which one column's value lies chooses the predicate that decides the row.
struct CasePredicate {
  RangePredicate cuts{};         ///< Only its column and its edges count.
  std::vector<Predicate> cases;  ///< One for each interval.
  bool keeps_null_and_nan = false;
};

struct Predicate {
  std::variant<Junction, CasePredicate, RangePredicate, LikePredicate, OverlapPredicate, VariantPredicate,
               ColumnComparison>
      test;
};

/// Checks `condition` against `schema`.
Conjunct bind_conjunct(const Expression& condition, const Schema& schema);

/// Whether the predicate is true where all its columns are null.
bool is_true_for_null(const Predicate& predicate);

/// The interval of the test's edges in which a row's value lies, or nothing for null and NaN.
std::optional<std::size_t> interval_of(const RangePredicate& test, const Array& values, std::size_t row);

/// Each clears the rows of `mask` for which the test is not true. The values are not dictionary-encoded.
void narrow(const RangePredicate& test, const Array& values, RowMask& mask);
void narrow(const LikePredicate& test, const Array& values, RowMask& mask);
void narrow(const OverlapPredicate& test, const Array& values, RowMask& mask);
void narrow(const ColumnComparison& test, const Array& left, const Array& right, RowMask& mask);

}  // namespace inlay::compute
