#include <algorithm>
#include <array>
#include <map>

#include "base/fail.h"
#include "base/words.h"
#include "columnar/geometry/wkb.h"
#include "columnar/variant/fields.h"
#include "compute/expression_node.h"
#include "compute/junctions.h"
#include "compute/merge_types.h"
#include "compute/predicate.h"
#include "compute/variant_path.h"
#include "metadata/geoarrow.h"
#include "schema/dotted_path.h"

namespace inlay::compute {
namespace {

/// The keys at which a comparison's result flips. `!=` has those of `=`.
template <class Key>
std::vector<Key> edges_of(Comparison comparison, const KeyPlace<Key>& place) {
  using enum Comparison;
  if (comparison == less || comparison == greater_equal) return {place.first_not_below};
  if (comparison == less_equal || comparison == greater) return {place.first_above};
  if (place.first_not_below == place.first_above) return {};
  return {place.first_not_below, place.first_above};
}

bool is_equality(Comparison comparison) {
  return comparison == Comparison::equal || comparison == Comparison::not_equal;
}

/// The least bytes above all that start with `prefix`, if there are any.
std::optional<std::string> end_of_prefix(std::string prefix) {
  while (prefix.ends_with('\xFF')) prefix.pop_back();
  if (prefix.empty()) return std::nullopt;
  prefix.back() = static_cast<char>(static_cast<std::uint8_t>(prefix.back()) + 1);
  return prefix;
}

class Binder {
 public:
  explicit Binder(const Schema& schema) : schema_(schema) {}

  Predicate bind(const ExpressionNode& node, bool is_negated) {
    using enum ExpressionNode::Kind;
    if (node.kind == constant) return constant_predicate(node.literals[0].text() == (is_negated ? "false" : "true"));
    if (node.kind == negation) return bind(node.operands[0].node(), !is_negated);
    if (node.columns.empty()) {
      std::vector<Predicate> operands;
      for (const Expression& operand : node.operands) operands.push_back(bind(operand.node(), is_negated));
      return join_predicates(std::move(operands), (node.kind == conjunction) != is_negated);
    }
    if (const auto found = find_column(node.columns[0], schema_);
        found && node.columns.size() == 1 && variant::is_variant(found->field)) {
      return in_column(schema::dotted_path(found->names), [&] { return bind_variant(node, *found, is_negated); });
    }
    const std::size_t column = position_of(node.columns[0], "");
    const std::size_t right =
        node.columns.size() == 1 ? column : position_of(node.columns[1], " (text goes in single quotes)");
    return at_place([&] { return Place{.column = schema::dotted_path(columns_[column].names)}; },
                    [&] { return bind_leaf(node, column, right, is_negated); });
  }

  std::vector<ResolvedColumn> take_columns() { return std::move(columns_); }

 private:
  Predicate bind_leaf(const ExpressionNode& node, std::size_t column, std::size_t right, bool is_negated) const {
    using enum ExpressionNode::Kind;
    if (node.kind == is_null) {
      const RangePredicate no_values{.column = column, .keeps_null = !is_negated};
      return {is_negated ? other_values(no_values) : no_values};
    }
    if (type_of(column).id() == TypeId::null || type_of(right).id() == TypeId::null) return constant_predicate(false);
    if (type_of(column).is_nested()) {
      fail(ErrorKind::invalid_input, "a filter can only test {} for null", printable(type_of(column).to_string()));
    }
    if (node.kind == compare_columns) return {pair_test(column, node.comparison, right, is_negated)};
    if (node.kind == like) return like_test(column, node.literals[0].text(), is_negated);
    if (node.kind == overlaps) return {overlap_test(column, box_of(node.literals), is_negated)};
    if (node.kind == boolean_column) {
      if (type_of(column).id() != TypeId::boolean) {
        fail(ErrorKind::invalid_input, "{} is no condition: compare it with a value",
             printable(type_of(column).to_string()));
      }
      return {literal_test(column, Comparison::equal, !is_negated)};
    }
    // A null literal makes unknown what would have been false.
    std::vector tests = {RangePredicate{.column = column, .is_enumerated = true}};
    for (const Literal& literal : node.literals) {
      if (literal.kind() != Literal::Kind::null) tests.push_back(literal_test(column, node.comparison, literal));
    }
    if (is_negated && tests.size() <= node.literals.size()) return constant_predicate(false);
    RangePredicate any = combine_tests(tests, false);
    return {is_negated ? other_values(std::move(any)) : std::move(any)};
  }

  /// A row has its value in `typed_value` or in `value`. So the first is tested like any column, and prunes like one.
  Predicate bind_variant(const ExpressionNode& node, const ResolvedColumn& column, bool is_negated) {
    const VariantLocation location = locate_in_variant(column);
    const bool tests_null = node.kind == ExpressionNode::Kind::is_null;
    std::vector<Predicate> parts;
    if (const std::optional<ResolvedColumn>& typed = location.typed_value) {
      if (const std::optional<ExpressionNode> fitted = tests_null ? node : fit_to_type(node, typed->field)) {
        parts.push_back(bind_leaf(*fitted, position_of(*typed), position_of(*typed), is_negated));
      }
    }
    if (location.value) {
      parts.push_back(
          {VariantPredicate{.column = position_of(*location.value),
                            .metadata = location.metadata ? position_of(*location.metadata) : 0,
                            .keys = {location.keys.begin(), location.keys.end()},
                            .condition = tests_null ? nullptr : std::make_shared<VariantCondition>(node, is_negated),
                            .keeps_null = tests_null && !is_negated}});
    }
    return join_predicates(std::move(parts), tests_null && !is_negated);
  }

  RangePredicate literal_test(std::size_t column, Comparison comparison, const Literal& literal) const {
    require_order(column, comparison);
    RangePredicate test{.column = column, .is_enumerated = is_equality(comparison)};
    const auto fill = [&](auto& set, const auto& place) {
      if (!place) return;
      set.edges = edges_of(comparison, *place);
      test.numbers.starts_inside = comparison == Comparison::less || comparison == Comparison::less_equal;
      test.bytes.starts_inside = test.numbers.starts_inside;
    };
    if (const Field& field = columns_[column].field; has_number_key(type_of(column))) {
      fill(test.numbers, place_among_numbers(literal, field));
    } else {
      fill(test.bytes, place_among_bytes(literal, field));
    }
    return comparison == Comparison::not_equal ? other_values(std::move(test)) : test;
  }

  /// The pattern's prefix becomes a range of values, which bounds can rule out.
  Predicate like_test(std::size_t column, std::string_view text, bool is_negated) const {
    if (!type_of(column).is_bytes()) {
      fail(ErrorKind::invalid_input, "LIKE needs text, not {}", printable(type_of(column).to_string()));
    }
    LikePattern pattern(text, type_of(column).is_string());
    RangePredicate range{
        .column = column, .bytes = {.edges = {pattern.prefix()}}, .is_enumerated = pattern.is_literal()};
    if (auto end = pattern.is_literal() ? pattern.prefix() + '\0' : end_of_prefix(pattern.prefix())) {
      range.bytes.edges.push_back(std::move(*end));
    }
    const bool is_range_enough = pattern.is_literal() || pattern.is_prefix_test();
    std::vector<Predicate> parts;
    if (is_range_enough || !pattern.prefix().empty()) parts.push_back({is_negated ? other_values(range) : range});
    if (!is_range_enough) parts.push_back({LikePredicate{column, std::move(pattern), is_negated}});
    return join_predicates(std::move(parts), !is_negated);
  }

  /// Plain bytes may be geometries too, as they are in GeoParquet.
  OverlapPredicate overlap_test(std::size_t column, const BoundingBox& box, bool is_negated) const {
    const Field& field = columns_[column].field;
    const std::optional<LogicalType> annotation = metadata::geoarrow::annotation_of(field);
    if (!annotation && (!geometry::is_wkb_storage(field.type) || !metadata::meaning_of(field).is_plain())) {
      fail(ErrorKind::invalid_input, "OVERLAPS needs geometries in WKB, not {}",
           printable(metadata::describe_type(field)));
    }
    const bool is_geography = annotation && annotation->kind == LogicalType::Kind::geography;
    return {column, box, is_geography ? geometry::Edges::spherical : geometry::Edges::planar, is_negated};
  }

  ColumnComparison pair_test(std::size_t left, Comparison comparison, std::size_t right, bool is_negated) const {
    using enum Comparison;
    const DataType& a = type_of(left);
    const DataType& b = type_of(right);
    std::optional<DataType> type = common_type(a, b);
    if (!type || b.is_nested()) {
      fail(ErrorKind::invalid_input, "the filter compares {} with column {} of {}", printable(a.to_string()),
           quote(schema::dotted_path(columns_[right].names)), printable(b.to_string()));
    }
    require_order(left, comparison);
    if (a.is_floating() || b.is_floating()) type = TypeId::float64;
    if (a.is_floating() != b.is_floating()) type.reset();
    const auto keeps = [&](std::initializer_list<Comparison> true_for) {
      return (std::ranges::find(true_for, comparison) != true_for.end()) != is_negated;
    };
    return {left,
            right,
            type,
            keeps({less, less_equal, not_equal}),
            keeps({equal, less_equal, greater_equal}),
            keeps({greater, greater_equal, not_equal}),
            keeps({not_equal})};
  }

  void require_order(std::size_t column, Comparison comparison) const {
    const DataType& type = type_of(column);
    if (is_equality(comparison) || has_number_key(type) || type.is_decimal() || type.is_bytes()) return;
    fail(ErrorKind::invalid_input, "{} has no order: only = and != compare it", printable(type.to_string()));
  }

  const DataType& type_of(std::size_t column) const { return columns_[column].field.type.value_type(); }

  std::size_t position_of(const ColumnRef& reference, std::string_view advice) {
    std::optional<ResolvedColumn> column = find_column(reference, schema_);
    if (!column) refuse_column(reference, advice);
    if (variant::is_variant(column->field)) {
      fail(ErrorKind::unsupported, "a filter can compare the Variant {} only with literals{}",
           quote(schema::dotted_path(column->names)), " (text goes in single quotes)");
    }
    return position_of(*column);
  }

  std::size_t position_of(const ResolvedColumn& column) {
    const auto [entry, is_new] = positions_.emplace(column.indices, columns_.size());
    if (is_new) columns_.push_back(column);
    return entry->second;
  }

  [[noreturn]] void refuse_column(const ColumnRef& reference, std::string_view advice) const {
    std::vector<std::string> names;
    for (const Field& field : schema_.fields()) {
      names.push_back(field.name);
      if (field.type.id() != TypeId::structure) continue;
      for (const Field& child : field.type.fields()) names.push_back(field.name + '.' + child.name);
    }
    const std::string name = schema::dotted_path(reference.path());
    const std::string nearest = did_you_mean(name, std::vector<std::string_view>(names.begin(), names.end()));
    fail(ErrorKind::invalid_input, "the filter names {}, and there is no such column{}", quote(name),
         nearest.empty() ? advice : nearest);
  }

  const Schema& schema_;
  std::vector<ResolvedColumn> columns_;
  std::map<std::vector<std::size_t>, std::size_t> positions_;
};

}  // namespace

Conjunct bind_conjunct(const Expression& condition, const Schema& schema) {
  Binder binder(schema);
  Predicate predicate = binder.bind(condition.node(), false);
  std::vector<ResolvedColumn> columns = binder.take_columns();
  auto indexed = std::make_shared<const Predicate>(with_cases(std::move(predicate), columns));
  return {std::move(columns), std::move(indexed)};
}

}  // namespace inlay::compute
