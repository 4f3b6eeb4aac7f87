#pragma once

#include <inlay/expression.h>

#include <functional>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "compute/bound_filter.h"

// A filter meets every file of a dataset, and may have many thousands of terms. So what is derived from it is kept with
// it, and code that passes it on hands over the same Expression wherever it has changed nothing.

namespace inlay::compute {

/// What is known about one Expression. All its copies share it.
struct ExpressionMemo {
  /// The expression is not empty.
  static ExpressionMemo& of(const Expression& expression) noexcept { return *expression.memo_; }

  std::once_flag has_columns;
  std::vector<ColumnRef> columns;
  std::once_flag has_conjuncts;
  std::vector<Expression> conjuncts;  ///< Empty if the only one is the expression, which must not own itself.
  std::mutex bindings_mutex;
  std::vector<std::pair<Schema, BoundFilter>> bindings;  ///< The latest few.
};

/// As `split_conjuncts`, without a copy. They last as long as `filter`.
std::span<const Expression> conjuncts_of(const Expression& filter);

/// The filter with only the conjuncts for which `is_kept` is true.
Expression conjuncts_where(const Expression& filter, const std::function<bool(const Expression&)>& is_kept);

/// Gathers the conditions that name just the same columns. Each group stands where its first member did.
std::vector<std::vector<Expression>> group_by_columns(std::span<const Expression> conditions);

}  // namespace inlay::compute
