#include "compute/junctions.h"

#include <algorithm>
#include <map>

namespace inlay::compute {
namespace {

/// From the lowest key for which an operand matters to the end of the highest. A null pointer is no bound.
template <class Key>
struct Hull {
  const Key* first;
  const Key* end;
};

/// Fills in the cases of `operands`. Each case is a run of hulls that overlap.
template <class Key>
void cut_into_cases(std::span<const RangePredicate* const> tests, IntervalSet<Key> RangePredicate::* keys, bool is_and,
                    std::vector<std::size_t> operands, OperandIndex& index) {
  const auto hull_of = [&](std::size_t operand) -> Hull<Key> {
    const IntervalSet<Key>& set = tests[operand]->*keys;
    return {set.starts_inside != is_and ? nullptr : &set.edges.front(),
            set.is_inside(set.edges.size()) != is_and ? nullptr : &set.edges.back()};
  };
  std::ranges::sort(operands, [&](std::size_t a, std::size_t b) {
    const Key* const x = hull_of(a).first;
    const Key* const y = hull_of(b).first;
    return y != nullptr && (x == nullptr || *x < *y);
  });
  const Key* end = nullptr;
  for (const std::size_t operand : operands) {
    const Hull<Key> hull = hull_of(operand);
    const bool is_apart = end != nullptr && hull.first != nullptr && *hull.first >= *end;
    if (is_apart) (index.cuts.*keys).edges.push_back(*hull.first);
    if (is_apart || index.cases.empty()) {
      index.cases.emplace_back();
      end = hull.end;
    } else if (end != nullptr && (hull.end == nullptr || *hull.end > *end)) {
      end = hull.end;
    }
    index.cases.back().push_back(operand);
  }
}

/// Rewrites one long junction around the column that best tells its operands apart.
class CaseSplitter {
 public:
  /// Each level can double the predicate's size, since the operands that matter for null are repeated.
  static Predicate rewrite(Predicate predicate, std::span<const ResolvedColumn> columns, int levels_left = 4) {
    auto* junction = std::get_if<Junction>(&predicate.test);
    if (junction == nullptr) return predicate;
    if (levels_left != 0 && junction->operands.size() >= min_indexed_operands) {
      if (std::optional<Predicate> split = CaseSplitter(*junction, columns, levels_left - 1).split())
        return std::move(*split);
    }
    for (Predicate& operand : junction->operands) operand = rewrite(std::move(operand), columns, levels_left);
    return predicate;
  }

 private:
  using Positions = std::span<const std::size_t>;

  CaseSplitter(const Junction& junction, std::span<const ResolvedColumn> columns, int levels_left)
      : operands_(junction.operands), is_and_(junction.is_and), columns_(columns), levels_left_(levels_left) {}

  std::optional<Predicate> split() const {
    const std::vector<std::size_t> candidates = most_tested_columns();
    const std::optional<OperandIndex> index = best_index(candidates);
    if (!index) return std::nullopt;
    std::vector<Predicate> parts;
    parts.push_back(guarded_cases(*index, candidates));
    if (!index->for_null.empty()) {
      const RangePredicate is_null{.column = index->cuts.column, .keeps_null = !is_and_};
      parts.push_back(factored(is_and_ ? other_values(is_null) : is_null, index->for_null));
    }
    parts.push_back(joined(index->others));
    return join_predicates(std::move(parts), is_and_);
  }

  std::vector<std::size_t> most_tested_columns() const {
    constexpr std::size_t most_candidates = 4;
    std::vector<std::size_t> counts(columns_.size());
    for (const Predicate& operand : operands_) {
      for (const Predicate& part : parts_of(operand)) {
        if (const auto* test = std::get_if<RangePredicate>(&part.test)) ++counts[test->column];
      }
    }
    std::vector<std::size_t> columns;
    while (!counts.empty() && columns.size() < most_candidates) {
      const auto most = std::ranges::max_element(counts);
      if (std::exchange(*most, 0) < min_indexed_operands) break;
      columns.push_back(most - counts.begin());
    }
    return columns;
  }

  /// The one that leaves the fewest operands to test for any value.
  std::optional<OperandIndex> best_index(Positions columns) const {
    std::optional<OperandIndex> best;
    std::size_t fewest = operands_.size();
    for (const std::size_t column : columns) {
      std::vector<const RangePredicate*> tests;
      for (const Predicate& operand : operands_) tests.push_back(test_in(operand, column));
      OperandIndex index(tests, is_and_, columns_[column].field.type.value_type());
      if (index.cases.size() < 2) continue;
      const std::size_t left =
          index.others.size() + std::ranges::max_element(index.cases, {}, std::ranges::size)->size();
      if (left >= fewest) continue;
      fewest = left;
      index.cuts.column = column;
      best = std::move(index);
    }
    return best;
  }

  /// What an operand of OR joins by AND, or the other way round.
  std::span<const Predicate> parts_of(const Predicate& operand) const {
    const auto* junction = std::get_if<Junction>(&operand.test);
    if (junction == nullptr || junction->is_and == is_and_) return {};
    return junction->operands;
  }

  const RangePredicate* test_in(const Predicate& operand, std::size_t column) const {
    for (const Predicate& part : parts_of(operand)) {
      if (const auto* test = std::get_if<RangePredicate>(&part.test); test != nullptr && test->column == column)
        return test;
    }
    return nullptr;
  }

  /// The cases, behind a test of each column that all their operands test. For pairs that is `a IN (...) AND b IN
  /// (...)`, which decides most rows, pages and bloom filters by itself.
  Predicate guarded_cases(const OperandIndex& index, Positions guarded_columns) const {
    std::vector<std::size_t> all;
    CasePredicate choice{.cuts = index.cuts, .cases = {}, .keeps_null_and_nan = is_and_};
    for (const std::vector<std::size_t>& members : index.cases) {
      const RangePredicate& first = *test_in(operands_[members[0]], index.cuts.column);
      const auto has_same_test = [&](std::size_t member) { return *test_in(operands_[member], first.column) == first; };
      const bool is_common = members.size() > 1 && std::ranges::all_of(members, has_same_test);
      choice.cases.push_back(is_common ? factored(first, members) : joined(members));
      all.insert(all.end(), members.begin(), members.end());
    }
    std::vector<Predicate> parts;
    for (const std::size_t column : guarded_columns) {
      std::vector<RangePredicate> tests;
      for (const std::size_t member : all) {
        if (const RangePredicate* test = test_in(operands_[member], column)) tests.push_back(*test);
      }
      if (tests.size() == all.size()) parts.push_back({combine_tests(tests, is_and_)});
    }
    parts.push_back({std::move(choice)});
    return join_predicates(std::move(parts), !is_and_);
  }

  Predicate joined(Positions members) const {
    std::vector<Predicate> chosen;
    for (const std::size_t member : members) chosen.push_back(operands_[member]);
    return rewrite(join_predicates(std::move(chosen), is_and_), columns_, levels_left_);
  }

  /// One `test` in place of the members' own on its column: `a = 7 AND (b = 3 OR b = 4)`.
  Predicate factored(const RangePredicate& test, Positions members) const {
    std::vector<Predicate> rests;
    for (const std::size_t member : members) {
      const RangePredicate* own = test_in(operands_[member], test.column);
      std::vector<Predicate> rest;
      for (const Predicate& part : parts_of(operands_[member])) {
        if (std::get_if<RangePredicate>(&part.test) != own) rest.push_back(part);
      }
      rests.push_back(join_predicates(std::move(rest), !is_and_));
    }
    std::vector<Predicate> parts;
    parts.push_back({test});
    parts.push_back(rewrite(join_predicates(std::move(rests), is_and_), columns_, levels_left_));
    return join_predicates(std::move(parts), !is_and_);
  }

  const std::vector<Predicate>& operands_;
  bool is_and_;
  std::span<const ResolvedColumn> columns_;
  int levels_left_;
};

}  // namespace

RangePredicate combine_tests(std::span<const RangePredicate> tests, bool is_and) {
  const auto combined = [&](bool RangePredicate::* flag, bool of_all) {
    return of_all ? std::ranges::all_of(tests, flag) : std::ranges::any_of(tests, flag);
  };
  const auto covered = [&]<class Set>(Set RangePredicate::* member) {
    std::vector<const Set*> sets;
    for (const RangePredicate& test : tests) sets.push_back(&(test.*member));
    return Set::covered_by(sets, is_and ? sets.size() : 1);
  };
  return {.column = tests[0].column,
          .numbers = covered(&RangePredicate::numbers),
          .bytes = covered(&RangePredicate::bytes),
          .keeps_null = combined(&RangePredicate::keeps_null, is_and),
          .keeps_nan = combined(&RangePredicate::keeps_nan, is_and),
          .is_enumerated = combined(&RangePredicate::is_enumerated, !is_and)};
}

Predicate join_predicates(std::vector<Predicate> operands, bool is_and) {
  std::map<std::size_t, std::vector<RangePredicate>> by_column;
  std::vector<Predicate> others;
  for (Predicate& operand : operands) {
    const auto* junction = std::get_if<Junction>(&operand.test);
    if (auto* test = std::get_if<RangePredicate>(&operand.test)) {
      by_column[test->column].push_back(std::move(*test));
    } else if (junction == nullptr || !junction->operands.empty()) {
      others.push_back(std::move(operand));
    } else if (junction->is_and != is_and) {
      return std::move(operand);
    }
  }
  Junction joined{is_and, {}};
  for (const auto& [column, tests] : by_column) joined.operands.push_back({combine_tests(tests, is_and)});
  std::ranges::move(others, std::back_inserter(joined.operands));
  return joined.operands.size() == 1 ? std::move(joined.operands[0]) : Predicate{std::move(joined)};
}

RangePredicate other_values(RangePredicate test) {
  test.numbers.starts_inside = test.bytes.starts_inside = !test.numbers.starts_inside;
  test.keeps_nan = !test.keeps_nan;
  test.is_enumerated = false;
  return test;
}

OperandIndex::OperandIndex(std::span<const RangePredicate* const> tests, bool is_and, const DataType& type) {
  std::vector<std::size_t> bounded;
  for (std::size_t operand = 0; operand < tests.size(); ++operand) {
    const RangePredicate* test = tests[operand];
    if (test == nullptr || (type.is_floating() && test->keeps_nan != is_and) ||
        (!test->has_edges() && test->numbers.starts_inside != is_and)) {
      others.push_back(operand);
      continue;
    }
    if (test->has_edges()) bounded.push_back(operand);
    if (test->keeps_null != is_and) for_null.push_back(operand);
  }
  has_number_key(type) ? cut_into_cases(tests, &RangePredicate::numbers, is_and, std::move(bounded), *this)
                       : cut_into_cases(tests, &RangePredicate::bytes, is_and, std::move(bounded), *this);
}

Predicate with_cases(Predicate predicate, std::span<const ResolvedColumn> columns) {
  return CaseSplitter::rewrite(std::move(predicate), columns);
}

}  // namespace inlay::compute
