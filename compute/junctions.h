#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compute/predicate.h"

// How predicates are joined by AND and OR, so that a long junction costs each row, page and file only a search.

namespace inlay::compute {

inline Predicate constant_predicate(bool value) { return {Junction{value, {}}}; }

/// Makes the test true for the other values, and leaves null as it is.
RangePredicate other_values(RangePredicate test);

/// The AND or the OR of one or more tests of one column.
RangePredicate combine_tests(std::span<const RangePredicate> tests, bool is_and);

/// Folds constants, and makes one test of all value tests on a column. Those come first, as they are the cheapest.
Predicate join_predicates(std::vector<Predicate> operands, bool is_and);

/// Shorter junctions are as quick to walk as to search.
constexpr std::size_t min_indexed_operands = 16;

/// Which operands of a junction matter for each value of one column. An operand of OR does not matter where it is
/// surely false, nor one of AND where it is surely true. Operands go by their positions.
///
/// In `(a = 1 AND b = 2) OR (a = 7 AND b = 3) OR (a = 7 AND b = 4) OR c`, the column `a` has one cut, at 7. The case
/// below it is {0}, the case from it on is {1, 2}, and the others are {3}.
struct OperandIndex {
  /// `tests` has for each operand a test that it needs to be true (of OR) or that makes it true (of AND), or else null.
  OperandIndex(std::span<const RangePredicate* const> tests, bool is_and, const DataType& type);

  /// The operands that may matter for some row of the one part that `statistics` describe, in their order.
  std::vector<std::size_t> operands_for(const ColumnStatistics& statistics, const DataType& type) const;

  RangePredicate cuts{};                          ///< Only its edges count.
  std::vector<std::vector<std::size_t>> cases{};  ///< For each interval of `cuts`. None of them matters for NaN.
  std::vector<std::size_t> for_null{};            ///< Those that also, or only, matter for null.
  std::vector<std::size_t> others{};              ///< Those that may matter for any value.
};

/// An equivalent predicate in which long junctions have become CasePredicates, where some column allows that.
Predicate with_cases(Predicate predicate, std::span<const ResolvedColumn> columns);

}  // namespace inlay::compute
