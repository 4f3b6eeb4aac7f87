#pragma once

#include <inlay/expression.h>

#include <optional>

#include "connectors/duckdb/parameters.h"
#include "connectors/duckdb/plan_json.h"

// The conditions of DuckDB's plan as inlay's filters.

namespace inlay::sql {

/// The kinds of column whose conditions may mean something else once the parameters have their values. Each operand of
/// `BETWEEN` is cast to the widest type among them, and the plan no longer shows which operands belonged together.
class UnsettledTypes {
 public:
  UnsettledTypes(Json plan, Parameters parameters);
  bool contains(const DataType& type) const;

 private:
  void add(const DataType& own, Json planned);

  bool numbers_ = false;
  bool times_ = false;
  bool others_ = false;
};

/// The position in `schema` of one of a scan's outputs, if a filter can name that column and compares it as DuckDB
/// does.
std::optional<std::size_t> testable_column(Json scan, std::uint64_t output, const Schema& schema);

/// The filter that means what the comparison does in SQL. `literal` is neither null nor NaN.
Expression comparison_in_sql(const ColumnRef& column, const DataType& type, Comparison comparison,
                             const Literal& literal);

/// A filter that keeps exactly the rows that a condition on a scan's outputs does. Nothing if inlay has none.
std::optional<Expression> translate_condition(Json condition, Json scan, const Schema& schema, Parameters parameters,
                                              UnsettledTypes unsettled);

}  // namespace inlay::sql
