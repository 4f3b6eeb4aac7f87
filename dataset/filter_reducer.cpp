#include "dataset/filter_reducer.h"

#include <inlay/error.h>

#include <algorithm>
#include <numeric>

#include "compute/cast.h"
#include "compute/conjuncts.h"

namespace inlay::dataset {
namespace {

Expression junction_of(std::span<const Expression> conditions, bool needs_all) {
  return needs_all ? Expression::all_of(conditions) : Expression::any_of(conditions);
}

/// With negations pushed down to the conditions, so that one which is null counts as false.
Expression with_negations_inside(const Expression& condition, bool is_negated) {
  using enum ExpressionNode::Kind;
  const ExpressionNode& node = condition.node();
  if (node.kind == negation) return with_negations_inside(node.operands[0], !is_negated);
  if (node.operands.empty()) return is_negated ? !condition : condition;
  std::vector<Expression> operands;
  for (const Expression& operand : node.operands) operands.push_back(with_negations_inside(operand, is_negated));
  return junction_of(operands, (node.kind == conjunction) != is_negated);
}

ColumnStatistics statistics_of_constant(const Array& constant) {
  const Array value = compute::cast(constant, constant.type().value_type());
  return {.min = value, .max = value, .row_counts = {1}, .null_counts = {value.is_null(0) ? 1 : 0}};
}

}  // namespace

FilterReducer::FilterReducer(const Expression& filter, const Schema& schema) : schema_(schema) {
  if (!filter.empty()) root_ = std::make_shared<Node>(build(with_negations_inside(filter, false)));
}

FilterReducer::Node FilterReducer::build(const Expression& condition) const {
  using enum ExpressionNode::Kind;
  const ExpressionNode& tree = condition.node();
  Node node{.condition = condition, .needs_all = tree.kind == conjunction};
  const bool is_junction = tree.kind == conjunction || tree.kind == disjunction;
  if (!is_junction || condition.columns().size() == 1) {
    bind(node);
    if (node.fits || !is_junction) return node;
  }
  const std::vector<std::vector<Expression>> groups = compute::group_by_columns(tree.operands);
  if (groups.size() == 1) {
    for (const Expression& operand : tree.operands) node.operands.push_back(build(operand));
  } else {
    for (const std::vector<Expression>& group : groups)
      node.operands.push_back(build(junction_of(group, node.needs_all)));
  }
  for (const Node& operand : node.operands) {
    node.fields.insert(node.fields.end(), operand.fields.begin(), operand.fields.end());
    node.has_literal_leaf = node.has_literal_leaf || operand.has_literal_leaf;
    node.fits = node.fits && operand.fits;
  }
  std::sort(node.fields.begin(), node.fields.end());
  node.fields.erase(std::unique(node.fields.begin(), node.fields.end()), node.fields.end());
  if (groups.size() == 1 && node.operands.size() >= compute::min_indexed_operands) index_operands(node);
  return node;
}

void FilterReducer::bind(Node& node) const {
  const auto is_known = [&](const ColumnRef& column) { return compute::find_column(column, schema_).has_value(); };
  if (!std::ranges::all_of(node.condition.columns(), is_known)) return;
  try {
    node.bound = compute::bind_conjunct(node.condition, schema_);
  } catch (const Error&) {
    node.fits = false;  // The files may store the column as another type. If not, binding the whole filter says so.
    return;
  }
  for (const compute::ResolvedColumn& column : node.bound->columns()) node.fields.push_back(column.indices[0]);
  node.has_literal_leaf = node.fields.empty();
}

void FilterReducer::index_operands(Node& junction) const {
  std::map<std::size_t, std::vector<const compute::RangePredicate*>> tests;
  for (std::size_t i = 0; i < junction.operands.size(); ++i) {
    if (junction.operands[i].needs_all == junction.needs_all) continue;
    for (const Node& part : junction.operands[i].operands) {
      const auto* test = part.bound ? std::get_if<compute::RangePredicate>(&part.bound->predicate().test) : nullptr;
      if (test == nullptr || part.bound->columns()[test->column].indices.size() != 1) continue;
      tests.try_emplace(part.fields[test->column], junction.operands.size()).first->second[i] = test;
    }
  }
  for (const auto& [field, its_tests] : tests) {
    junction.indexes.try_emplace(field, its_tests, junction.needs_all, schema_[field].type.value_type());
  }
}

std::optional<Expression> FilterReducer::reduce(const Constants& constants, const Bounds& bounds) const {
  if (!root_) return Expression();
  KnownFields known;
  for (const std::size_t field : root_->fields) {
    if (const std::optional<Array> constant = constants(schema_[field])) {
      known[field] = {constant, statistics_of_constant(*constant)};
    } else if (ColumnStatistics statistics = bounds ? bounds(schema_[field]) : ColumnStatistics();
               statistics.min.length() != 0) {
      known[field].statistics = std::move(statistics);
    }
  }
  return reduce(*root_, known);
}

std::optional<Expression> FilterReducer::reduce(const Node& node, const KnownFields& known) const {
  const auto is_known = [&](std::size_t field) { return known.contains(field); };
  if (!node.has_literal_leaf && std::ranges::none_of(node.fields, is_known)) return node.condition;
  if (node.bound) return reduce_leaf(node, known);
  std::vector<Expression> left;
  for (const std::size_t operand : open_operands(node, known)) {
    std::optional<Expression> rest = reduce(node.operands[operand], known);
    if (node.needs_all ? !rest : rest && rest->empty()) return rest;
    if (rest && !rest->empty()) left.push_back(std::move(*rest));
  }
  if (left.empty() && !node.needs_all) return std::nullopt;
  return junction_of(left, node.needs_all);
}

/// All the operands but those that an index shows not to matter.
std::vector<std::size_t> FilterReducer::open_operands(const Node& junction, const KnownFields& known) const {
  std::optional<std::vector<std::size_t>> fewest;
  for (const auto& [field, index] : junction.indexes) {
    const auto found = known.find(field);
    if (found == known.end()) continue;
    std::vector<std::size_t> open = index.operands_for(found->second.statistics, schema_[field].type.value_type());
    if (!fewest || open.size() < fewest->size()) fewest = std::move(open);
  }
  if (fewest) return std::move(*fewest);
  std::vector<std::size_t> all(junction.operands.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::optional<Expression> FilterReducer::reduce_leaf(const Node& leaf, const KnownFields& known) const {
  std::vector<Array> values;
  std::vector<ColumnStatistics> statistics;
  for (const compute::ResolvedColumn& column : leaf.bound->columns()) {
    const auto found = known.find(column.indices[0]);
    const bool is_top_level = column.indices.size() == 1;
    statistics.push_back(found != known.end() && is_top_level ? found->second.statistics : ColumnStatistics());
    if (found == known.end() || !found->second.constant) continue;
    const Array& value = *found->second.constant;
    values.push_back(is_top_level ? value : compute::values_of(column, RecordBatch({schema_[found->first]}, {value})));
  }
  if (values.size() == statistics.size()) {
    return leaf.bound->evaluate(values, 1)[0] ? std::optional(Expression()) : std::nullopt;
  }
  return leaf.bound->match_statistics(statistics, 1)[0] == Match::none ? std::nullopt : std::optional(leaf.condition);
}

}  // namespace inlay::dataset
