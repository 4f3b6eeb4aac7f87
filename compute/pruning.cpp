#include <inlay/array_builder.h>

#include <algorithm>

#include "compute/junctions.h"

namespace inlay::compute {
namespace {

/// What kinds of row one column may have in one row group or page.
struct PossibleRows {
  PossibleRows(const ColumnStatistics& statistics, std::size_t entry, const DataType& type) {
    const auto count = [entry](const std::vector<std::int64_t>& counts) {
      return counts.empty() ? ColumnStatistics::unknown : counts[entry];
    };
    rows = count(statistics.row_counts);
    may_have_null = rows != 0 && count(statistics.null_counts) != 0;
    may_have_value = rows != 0 && (rows < 0 || count(statistics.null_counts) != rows);
    may_have_nan = may_have_value && type.is_floating() && count(statistics.nan_counts) != 0;
  }

  std::int64_t rows;
  bool may_have_null;
  bool may_have_value;
  bool may_have_nan;
};

/// The first and last interval of the test's set that one entry's values can lie in.
std::pair<std::size_t, std::size_t> intervals_of(const RangePredicate& test, const ColumnStatistics& statistics,
                                                 std::size_t entry) {
  const std::size_t last = test.numbers.edges.size() + test.bytes.edges.size();
  const auto is_known = [&](const Array& bound) { return last != 0 && bound.length() != 0 && !bound.is_null(entry); };
  const auto between = [&](const auto& set, const auto& key_of) -> std::pair<std::size_t, std::size_t> {
    const auto low = is_known(statistics.min) ? key_of(statistics.min) : std::nullopt;
    const auto high = is_known(statistics.max) ? key_of(statistics.max) : std::nullopt;
    if (low && high && *low > *high) return {0, last};
    return {low ? set.interval_of(*low) : 0, high ? set.interval_of(*high) : last};
  };
  if (test.numbers.edges.empty()) {
    std::string scratch[2];
    return between(test.bytes, [&](const Array& bound) {
      return std::optional(bytes_key(bound, entry, scratch[&bound == &statistics.min ? 0 : 1]));
    });
  }
  return between(test.numbers, [&](const Array& bound) {
    const KeyRange all = key_range(bound.type());
    const Int128 key = number_key(bound, entry);
    return key < all.lowest || key > all.highest ? std::nullopt : std::optional(key);
  });
}

class StatisticsEvaluator {
 public:
  StatisticsEvaluator(std::span<const ResolvedColumn> columns, std::span<const ColumnStatistics> statistics,
                      std::size_t entry)
      : columns_(columns), statistics_(statistics), entry_(entry) {}

  Match operator()(const Junction& junction) const {
    Match match = junction.is_and ? Match::all : Match::none;
    for (const Predicate& operand : junction.operands) {
      const Match other = std::visit(*this, operand.test);
      match = junction.is_and ? std::min(match, other) : std::max(match, other);
      if (match == (junction.is_and ? Match::none : Match::all)) break;
    }
    return match;
  }

  /// Only the cases within the bounds count. Where they outnumber the rows, it is quicker to test those.
  Match operator()(const CasePredicate& choice) const {
    constexpr std::int64_t cases_always_tested = 256;
    const PossibleRows content = content_of(choice.cuts.column);
    const Match of_others = choice.keeps_null_and_nan ? Match::all : Match::none;
    if (!content.may_have_value) return of_others;
    const auto [first, last] = intervals_of(choice.cuts, statistics_[choice.cuts.column], entry_);
    if (std::cmp_greater(last - first, std::max(content.rows, cases_always_tested))) return Match::some;
    const Match match = std::visit(*this, choice.cases[first].test);
    if (match == Match::some || (match != of_others && (content.may_have_null || content.may_have_nan)))
      return Match::some;
    for (std::size_t i = first + 1; i <= last; ++i) {
      if (std::visit(*this, choice.cases[i].test) != match) return Match::some;
    }
    return match;
  }

  Match operator()(const RangePredicate& test) const {
    const PossibleRows content = content_of(test.column);
    bool may_keep = false;
    bool may_drop = false;
    const auto note = [&](bool is_possible, bool is_kept) { (is_kept ? may_keep : may_drop) |= is_possible; };
    note(content.may_have_null, test.keeps_null);
    note(content.may_have_nan, test.keeps_nan);
    const auto [first, last] = intervals_of(test, statistics_[test.column], entry_);
    note(content.may_have_value, test.numbers.is_inside(first));
    note(content.may_have_value && last != first, test.numbers.is_inside(first + 1));
    return !may_keep ? Match::none : may_drop ? Match::some : Match::all;
  }

  Match operator()(const LikePredicate& test) const { return unless_all_null(test.column); }
  Match operator()(const OverlapPredicate& test) const {
    const auto& boxes = statistics_[test.column].boxes;
    const bool is_apart = !boxes.empty() && boxes[entry_] && !boxes[entry_]->overlaps(test.box);
    return is_apart && !test.is_negated ? Match::none : unless_all_null(test.column);
  }
  /// Only a `value` that is null throughout lets the bounds of the `typed_value` beside it decide.
  Match operator()(const VariantPredicate& test) const {
    return test.keeps_null && !content_of(test.column).may_have_value ? Match::all : unless_all_null(test.column);
  }

  Match operator()(const ColumnComparison& test) const {
    return std::min(unless_all_null(test.left), unless_all_null(test.right));
  }

 private:
  PossibleRows content_of(std::size_t column) const {
    return {statistics_[column], entry_, columns_[column].field.type.value_type()};
  }
  Match unless_all_null(std::size_t column) const {
    return content_of(column).may_have_value ? Match::some : Match::none;
  }

  std::span<const ResolvedColumn> columns_;
  std::span<const ColumnStatistics> statistics_;
  std::size_t entry_;
};

/// Offers a probe the values that `=` and `IN` name, a few at a time, since it mostly accepts one of the first.
class ValueOffer {
 public:
  ValueOffer(const RangePredicate& test, const DataType& type, const MembershipProbe& probe)
      : test_(test),
        type_(type),
        probe_(probe),
        is_variable_(type.is_bytes() && type.id() != TypeId::fixed_binary),
        values_(!is_variable_      ? type
                : type.is_string() ? TypeId::string
                                   : TypeId::binary) {}

  bool is_any_accepted() { return offer_bytes() || offer_numbers() || offer_at(1); }

 private:
  static constexpr std::size_t values_at_once = 64;

  /// Offers the values so far, if there are `count` of them.
  bool offer_at(std::size_t count) { return values_.length() >= count && probe_(test_.column, values_.finish()); }

  bool offer_bytes() {
    const std::vector<std::string>& edges = test_.bytes.edges;
    for (std::size_t i = 0; i < edges.size(); i += 2) {
      // Neighbours such as "a" and "a\0" share one interval.
      for (std::string key = edges[i]; key < edges[i + 1]; key += '\0') {
        if (is_variable_ || key.size() == type_.byte_width()) values_.append_stored_bytes(stored_bytes(key, type_));
        if (offer_at(values_at_once)) return true;
      }
    }
    return false;
  }

  bool offer_numbers() {
    const std::vector<Int128>& edges = test_.numbers.edges;
    for (std::size_t i = 0; i < edges.size(); i += 2) {
      const KeyRange all = key_range(type_);
      for (Int128 key = std::max(edges[i], all.lowest); key < edges[i + 1] && key <= all.highest; ++key) {
        append_number(stored_bits(key, type_));
        if (type_.is_floating() && key == 0) append_number(Int128{1} << (8 * type_.byte_width() - 1));
        if (offer_at(values_at_once)) return true;
      }
    }
    return false;
  }

  void append_number(Int128 bits) {
    if (type_.id() == TypeId::boolean) return values_.append(bits != 0);
    values_.append_stored_bytes({reinterpret_cast<const char*>(&bits), type_.byte_width()});
  }

  const RangePredicate& test_;
  const DataType& type_;
  const MembershipProbe& probe_;
  bool is_variable_;
  ArrayBuilder values_;
};

/// False if no row can be kept, given that `may_keep` tells this of each test that lists its values.
bool survives(const Predicate& predicate, const std::function<bool(const RangePredicate&)>& may_keep) {
  const auto part_survives = [&](const Predicate& part) { return survives(part, may_keep); };
  if (const auto* junction = std::get_if<Junction>(&predicate.test)) {
    return junction->is_and ? std::ranges::all_of(junction->operands, part_survives)
                            : std::ranges::any_of(junction->operands, part_survives);
  }
  if (const auto* choice = std::get_if<CasePredicate>(&predicate.test)) {
    return choice->keeps_null_and_nan || std::ranges::any_of(choice->cases, part_survives);
  }
  const auto* test = std::get_if<RangePredicate>(&predicate.test);
  return test == nullptr || !test->is_enumerated || may_keep(*test);
}

}  // namespace

std::vector<Match> Conjunct::match_statistics(std::span<const ColumnStatistics> statistics,
                                              std::size_t entry_count) const {
  std::vector<Match> matches(entry_count);
  for (std::size_t entry = 0; entry < entry_count; ++entry) {
    matches[entry] = std::visit(StatisticsEvaluator(columns_, statistics, entry), predicate_->test);
  }
  return matches;
}

bool Conjunct::may_match(const MembershipProbe& probe) const {
  return survives(*predicate_, [&](const RangePredicate& test) {
    return ValueOffer(test, columns_[test.column].field.type.value_type(), probe).is_any_accepted();
  });
}

bool Conjunct::is_lookup() const {
  return !survives(*predicate_, [](const RangePredicate& /*test*/) { return false; });
}

std::vector<std::size_t> OperandIndex::operands_for(const ColumnStatistics& statistics, const DataType& type) const {
  const PossibleRows content(statistics, 0, type);
  std::vector<std::size_t> operands = others;
  if (content.may_have_null) operands.insert(operands.end(), for_null.begin(), for_null.end());
  if (content.may_have_value && !cases.empty()) {
    const auto [first, last] = intervals_of(cuts, statistics, 0);
    for (std::size_t i = first; i <= last; ++i) operands.insert(operands.end(), cases[i].begin(), cases[i].end());
  }
  std::sort(operands.begin(), operands.end());
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  return operands;
}

}  // namespace inlay::compute
