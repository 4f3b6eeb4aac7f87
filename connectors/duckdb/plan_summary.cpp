#include "connectors/duckdb/plan_summary.h"

#include <algorithm>

#include "connectors/duckdb/pushdown.h"
#include "connectors/duckdb/table_function.h"

namespace inlay::sql {
namespace {

/// DuckDB leaves out a member that has its default value.
std::uint64_t number_in(Json node, std::string_view key) {
  std::uint64_t number = 0;
  return node[key].get(number) == simdjson::SUCCESS ? number : 0;
}

/// The input column that an expression merely refers to.
std::optional<std::size_t> referred_column(Json expression) {
  return text_in(expression, "type") == "BOUND_REF" ? std::optional(number_in(expression, "index")) : std::nullopt;
}

bool takes_rows_in_any_order(std::string_view type) {
  constexpr std::string_view types[] = {
      "LOGICAL_AGGREGATE_AND_GROUP_BY", "LOGICAL_ORDER_BY", "LOGICAL_DISTINCT", "LOGICAL_WINDOW",
      "LOGICAL_CROSS_PRODUCT",          "LOGICAL_EXCEPT",   "LOGICAL_INTERSECT"};
  return type.ends_with("_JOIN") || std::ranges::count(types, type) != 0;
}

/// What the operators above a place in the plan make of its rows.
struct Consumer {
  Demand demand = Demand::in_order;
  std::optional<Json> filter{};  ///< The one right above.
  std::optional<TopRows> top{};  ///< Its column counts among the outputs of this place.
};

Consumer below_top_n(Json node) {
  const Json key = node["orders"].at(0);
  const std::optional<std::size_t> column = referred_column(key["expression"]);
  const std::uint64_t limit = number_in(node, "limit");
  const std::uint64_t offset = number_in(node, "offset");
  if (!column || limit == 0 || limit > INT32_MAX || offset > INT32_MAX) return {Demand::any_order};
  return {.demand = Demand::any_order,
          .top = TopRows{*column, text_in(key, "type") == "DESCENDING", text_in(key, "null_order") == "NULLS FIRST",
                         limit + offset}};
}

Consumer below_limit(Json node) {
  constexpr std::uint64_t few_rows = 1 << 16;
  const Json limit = node["limit_val"];
  const bool is_few = text_in(limit, "type") == "CONSTANT_VALUE" && number_in(limit, "constant_integer") <= few_rows &&
                      text_in(node["offset_val"], "type") == "UNSET";
  return {is_few ? Demand::first_rows : Demand::in_order};
}

Consumer below_projection(Json node, const Consumer& above) {
  Consumer below{above.demand};
  if (!above.top || above.filter) return below;
  if (const std::optional<std::size_t> column = referred_column(node["expressions"].at(above.top->column))) {
    below.top.emplace(*above.top).column = *column;
  }
  return below;
}

Consumer below_filter(Json node, const Consumer& above) {
  // However few rows are wanted, finding them may take all.
  Consumer below{above.demand == Demand::first_rows ? Demand::in_order : above.demand, node};
  if (!above.top || above.filter) return below;
  below.top = above.top;
  simdjson::dom::array outputs;
  if (node["projection_map"].get(outputs) == simdjson::SUCCESS && outputs.size() != 0) {
    below.top->column = static_cast<std::uint64_t>(outputs.at(above.top->column));
  }
  return below;
}

/// Finds each scan of a source in a plan, and what is made of its rows.
class ScanFinder {
 public:
  ScanFinder(Json plan, std::span<const NamedSource> sources, Parameters parameters)
      : sources_(sources), parameters_(parameters), unsettled_(plan, parameters), scans_(sources.size()) {
    visit(plan, {});
  }

  /// A scan does not learn which place in the plan it serves, so it keeps the rows that any of them needs.
  SourceUse use_of(std::size_t source) const {
    const std::vector<SourceUse>& scans = scans_[source];
    if (scans.size() <= 1) return scans.empty() ? SourceUse() : scans[0];
    std::vector<Expression> filters;
    std::ranges::transform(scans, std::back_inserter(filters), &SourceUse::filter);
    return {std::ranges::any_of(filters, &Expression::empty) ? Expression() : Expression::any_of(filters),
            std::ranges::max(scans, {}, &SourceUse::demand).demand};
  }

 private:
  void visit(Json node, const Consumer& above) {
    const std::string_view type = text_in(node, "type");
    if (type == "LOGICAL_GET" && text_in(node, "name") == scan_function) return add(node, above);
    if (type == "LOGICAL_FILTER") return visit(node["children"].at(0), below_filter(node, above));
    if (type == "LOGICAL_PROJECTION") return visit(node["children"].at(0), below_projection(node, above));
    if (type == "LOGICAL_TOP_N") return visit(node["children"].at(0), below_top_n(node));
    if (type == "LOGICAL_LIMIT") return visit(node["children"].at(0), below_limit(node));
    const Consumer below{takes_rows_in_any_order(type) ? Demand::any_order : above.demand};
    for_each_part(node, [&](Json part) { visit(part, below); });
  }

  void add(Json scan, const Consumer& above) {
    const std::uint64_t source = scan["parameters"].at(0)["value"];
    SourceUse& use = scans_.at(source).emplace_back(SourceUse{.demand = above.demand});
    const Schema& schema = sources_[source].rows.schema();
    std::vector<Expression> conditions;
    bool has_whole_filter = true;
    if (above.filter) {
      for (const Json node : (*above.filter)["expressions"]) {
        const std::optional<Expression> condition = translate_condition(node, scan, schema, parameters_, unsettled_);
        if (condition) conditions.push_back(*condition);
        has_whole_filter &= condition.has_value();
      }
    }
    if (!conditions.empty()) use.filter = Expression::all_of(conditions);
    if (!above.top || !has_whole_filter) return;
    if (const std::optional<std::size_t> key = testable_column(scan, above.top->column, schema)) {
      use.top.emplace(*above.top).column = *key;
    }
  }

  std::span<const NamedSource> sources_;
  Parameters parameters_;
  UnsettledTypes unsettled_;
  std::vector<std::vector<SourceUse>> scans_;
};

std::set<std::string> computed_names(Json plan) {
  std::set<std::string> names;
  for_each_node(plan, "LOGICAL_PROJECTION", [&](Json projection) {
    for (const Json column : projection["expressions"]) {
      if (!referred_column(column)) names.emplace(text_in(column, "alias"));
    }
  });
  return names;
}

bool is_interval(Json node) {
  Json type;
  return node["return_type"].get(type) == simdjson::SUCCESS && text_in(type, "id") == "INTERVAL";
}

/// Whether an expression is an interval that may have months even if no column has any.
bool may_add_months(Json node) {
  constexpr std::string_view keep_months[] = {"+",
                                              "-",
                                              "*",
                                              "/",
                                              "min",
                                              "max",
                                              "sum",
                                              "avg",
                                              "first",
                                              "last",
                                              "any_value",
                                              "least",
                                              "greatest",
                                              "arg_min",
                                              "arg_max",
                                              "median",
                                              "to_days",
                                              "to_weeks",
                                              "to_hours",
                                              "to_minutes",
                                              "to_seconds",
                                              "to_milliseconds",
                                              "to_microseconds"};
  const std::string_view kind = text_in(node, "expression_class");
  if (kind == "BOUND_CONSTANT") {
    std::int64_t months = 0;
    return text_in(node["value"]["type"], "id") == "INTERVAL" &&
           node["value"]["value"]["months"].get(months) == simdjson::SUCCESS && months != 0;
  }
  if (!kind.empty() && !is_interval(node)) return false;
  const bool is_call = kind == "BOUND_FUNCTION" || kind == "BOUND_AGGREGATE";
  bool adds = kind == "BOUND_CAST" || (is_call && std::ranges::count(keep_months, text_in(node, "name")) == 0);
  for_each_part(node, [&](Json part) { adds = adds || may_add_months(part); });
  return adds;
}

}  // namespace

PlanSummary summarize_plan(const std::string& plan, std::span<const NamedSource> sources, Parameters parameters) {
  try {
    simdjson::dom::parser parser;
    const Json root = parser.parse(plan)["plans"];
    PlanSummary summary{.computed_names = computed_names(root), .computes_months = may_add_months(root)};
    const ScanFinder finder(root, sources, parameters);
    for (std::size_t source = 0; source < sources.size(); ++source) summary.uses.push_back(finder.use_of(source));
    return summary;
  } catch (const simdjson::simdjson_error&) {
    return {std::vector<SourceUse>(sources.size())};
  }
}

}  // namespace inlay::sql
