#include "compute/conjuncts.h"

#include <algorithm>
#include <map>

#include "compute/predicate.h"
#include "metadata/entries.h"

namespace inlay {
namespace compute {
namespace {

void collect_conjuncts(const Expression& condition, std::vector<Expression>& conjuncts) {
  using enum ExpressionNode::Kind;
  const ExpressionNode& node = condition.node();
  const ExpressionNode* negated = node.kind == negation ? &node.operands[0].node() : nullptr;
  if (node.kind == conjunction) {
    for (const Expression& operand : node.operands) collect_conjuncts(operand, conjuncts);
  } else if (negated != nullptr && negated->kind == negation) {
    collect_conjuncts(negated->operands[0], conjuncts);
  } else if (negated != nullptr && negated->kind == disjunction) {
    for (const Expression& operand : negated->operands) collect_conjuncts(!operand, conjuncts);
  } else {
    conjuncts.push_back(condition);
  }
}

std::vector<Conjunct> bind_conjuncts(const Expression& filter, const Schema& schema) {
  // A scan narrows all the columns that it has read after each conjunct, which stops paying after so many.
  constexpr std::size_t most_conjuncts = 32;
  const std::vector<std::vector<Expression>> groups = group_by_columns(conjuncts_of(filter));
  if (groups.size() == 1) return {bind_conjunct(filter, schema)};
  std::vector<Conjunct> conjuncts;
  std::vector<Expression> rest;
  for (const std::vector<Expression>& group : groups) {
    const Expression condition = Expression::all_of(group);
    if (conjuncts.size() + 1 < most_conjuncts) {
      conjuncts.push_back(BoundFilter(condition, schema).conjuncts()[0]);  // It may be bound already.
    } else {
      rest.push_back(condition);
    }
  }
  if (!rest.empty()) conjuncts.push_back(bind_conjunct(Expression::all_of(rest), schema));
  return conjuncts;
}

}  // namespace

std::span<const Expression> conjuncts_of(const Expression& filter) {
  if (filter.empty()) return {};
  ExpressionMemo& memo = ExpressionMemo::of(filter);
  std::call_once(memo.has_conjuncts, [&] {
    std::vector<Expression> found;
    collect_conjuncts(filter, found);
    if (!found.empty() && &found[0].node() != &filter.node()) memo.conjuncts = std::move(found);
  });
  return memo.conjuncts.empty() ? std::span(&filter, 1) : std::span<const Expression>(memo.conjuncts);
}

Expression conjuncts_where(const Expression& filter, const std::function<bool(const Expression&)>& is_kept) {
  const std::span<const Expression> all = conjuncts_of(filter);
  const auto first_dropped = std::ranges::find_if_not(all, std::cref(is_kept));
  if (first_dropped == all.end()) return filter;
  std::vector kept(all.begin(), first_dropped);
  std::copy_if(first_dropped + 1, all.end(), std::back_inserter(kept), std::cref(is_kept));
  return Expression::all_of(kept);
}

std::vector<std::vector<Expression>> group_by_columns(std::span<const Expression> conditions) {
  std::vector<std::vector<Expression>> groups;
  std::map<std::vector<std::string>, std::size_t> column_numbers;
  std::map<std::vector<std::size_t>, std::size_t> group_numbers;
  for (const Expression& condition : conditions) {
    std::vector<std::size_t> columns;
    for (const ColumnRef& column : condition.columns()) {
      columns.push_back(column_numbers.emplace(column.path(), column_numbers.size()).first->second);
    }
    std::sort(columns.begin(), columns.end());
    const std::size_t group = group_numbers.emplace(columns, groups.size()).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(condition);
  }
  return groups;
}

BoundFilter::BoundFilter(const Expression& filter, const Schema& schema) {
  constexpr std::size_t most_bindings = 8;
  if (filter.empty()) return;
  ExpressionMemo& memo = ExpressionMemo::of(filter);
  // Threads that open files at once wait for one of them to bind.
  const std::lock_guard lock(memo.bindings_mutex);
  for (const auto& [known, bound] : memo.bindings) {
    if (known != schema || !std::ranges::equal(known.fields(), schema.fields(), have_same_metadata)) continue;
    conjuncts_ = bound.conjuncts_;
    return;
  }
  conjuncts_ = bind_conjuncts(filter, schema);
  if (memo.bindings.size() == most_bindings) memo.bindings.erase(memo.bindings.begin());
  memo.bindings.emplace_back(schema, *this);
}

}  // namespace compute

std::vector<Expression> split_conjuncts(const Expression& filter) {
  const std::span<const Expression> conjuncts = compute::conjuncts_of(filter);
  return {conjuncts.begin(), conjuncts.end()};
}

}  // namespace inlay
