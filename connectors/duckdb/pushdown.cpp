#include "connectors/duckdb/pushdown.h"

#include <inlay/error.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compute/cast.h"
#include "connectors/duckdb/inbound.h"
#include "connectors/duckdb/names.h"
#include "connectors/duckdb/table_function.h"

namespace inlay::sql {
namespace {

/// Ends the translation of one condition.
struct NotTranslated : std::exception {};

void expect(bool holds) {
  if (!holds) throw NotTranslated();
}

/// The type that a parameter has in the plan, which omits its casts. It is NULL if the parameter has several.
Json planned_type(Json parameter) { return parameter["parameter_data"]["value"]["type"]; }

struct ComparisonName {
  std::string_view name;
  Comparison meaning;
  Comparison mirrored;
};

constexpr std::array<ComparisonName, 6> comparison_names = {{
    {"COMPARE_EQUAL", Comparison::equal, Comparison::equal},
    {"COMPARE_NOTEQUAL", Comparison::not_equal, Comparison::not_equal},
    {"COMPARE_LESSTHAN", Comparison::less, Comparison::greater},
    {"COMPARE_LESSTHANOREQUALTO", Comparison::less_equal, Comparison::greater_equal},
    {"COMPARE_GREATERTHAN", Comparison::greater, Comparison::less},
    {"COMPARE_GREATERTHANOREQUALTO", Comparison::greater_equal, Comparison::less_equal},
}};

/// A constant of the plan. It has the type of the column that it meets, or else there would be a cast in between.
Literal constant_literal(Json stored, const DataType& type) {
  if (type.is_string()) return std::string_view(stored);
  if (type.id() == TypeId::boolean) return static_cast<bool>(stored);
  if (type.is_floating()) return static_cast<double>(stored);
  if (type.is_unsigned_integer()) return static_cast<std::uint64_t>(stored);
  if (type.is_signed_integer()) return static_cast<std::int64_t>(stored);
  expect(type.is_decimal() || type.id() == TypeId::date32 || type.id() == TypeId::timestamp);
  ArrayBuilder builder(type);
  if (stored.is_object()) {
    const Int128 upper = static_cast<std::int64_t>(stored["upper"]);
    builder.append_decimal((upper << 64) | static_cast<std::uint64_t>(stored["lower"]), type.scale());
  } else if (type.is_decimal()) {
    builder.append_decimal(static_cast<std::int64_t>(stored), type.scale());
  } else {
    builder.append(static_cast<std::int64_t>(stored));
  }
  return Value(builder.field(), builder.finish(), 0);
}

/// The plan is made without the parameters' values. With them, DuckDB casts one side to the other's type, so only those
/// are taken that no such cast rounds.
Literal parameter_literal(const Value& value, const DataType& type) {
  expect(!value.is_null());
  const DataType& own = value.type();
  if (own.is_string() && !type.is_string()) {
    // Text is cast to the column's type. Both read it alike if it is what inlay prints for a value of that type.
    expect(type.is_integer() || type.id() == TypeId::date32);
    ArrayBuilder builder(type);
    builder.append_text(value.as_string());
    const Value parsed(builder.field(), builder.finish(), 0);
    expect(parsed.to_string() == value.as_string() && !value.as_string().starts_with('-'));
    return parsed;
  }
  const bool is_exact_double = own.is_integer() && type.id() == TypeId::float64 && own.id() != TypeId::uint64 &&
                               std::in_range<std::int32_t>(value.as_int64());
  const bool are_exact = (own.is_integer() || own.is_decimal()) && (type.is_integer() || type.is_decimal());
  const bool is_plain = type.id() == TypeId::boolean || type.id() == TypeId::date32 || type.id() == TypeId::timestamp ||
                        (own.id() == TypeId::float64 && std::isfinite(value.as_double()));
  expect(is_exact_double || are_exact || (own.is_string() && type.is_string()) || (own == type && is_plain));
  // The SQL may cast it to the column's type. This throws if that would change it.
  if (are_exact) (void)compute::cast(value.array().slice(value.row(), 1), type);
  return value;
}

std::string escaped_for_like(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '%' || c == '_' || c == '\\' ? 1 : 0, '\\').push_back(c);
  return escaped;
}

/// Translates the conditions on one scan, with their exact meaning in three-valued logic, so that they may be negated.
class ConditionTranslator {
 public:
  ConditionTranslator(Json scan, const Schema& schema, Parameters parameters, UnsettledTypes unsettled)
      : scan_(scan), schema_(schema), parameters_(parameters), unsettled_(unsettled) {}

  /// Nothing if inlay has no such condition.
  std::optional<Expression> try_translate(Json node) const {
    try {
      Expression condition = translate(node);
      // This refuses what a scan would, such as a date that is out of range.
      (void)filter_rows(Table(schema_, {}), condition);
      return condition;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

 private:
  struct Column {
    ColumnRef reference;
    DataType type;  ///< As DuckDB gets it.
  };

  Expression translate(Json node) const {
    const std::string_view type = text_in(node, "type");
    if (type == "BOUND_REF") return column_of(node).reference;
    if (type == "CONJUNCTION_AND") return Expression::all_of(translate_children(node));
    if (type == "CONJUNCTION_OR") return Expression::any_of(translate_children(node));
    if (type == "OPERATOR_NOT") return !translate(node["children"].at(0));
    if (type == "OPERATOR_IS_NULL") return column_of(node["children"].at(0)).reference.is_null();
    if (type == "OPERATOR_IS_NOT_NULL") return column_of(node["children"].at(0)).reference.is_not_null();
    if (type == "COMPARE_IN") return translate_in(node);
    if (type == "COMPARE_NOT_IN") return !translate_in(node);
    if (type == "BOUND_FUNCTION") return translate_text_search(node);
    if (type == "COMPARE_BETWEEN") {
      const Comparison above = node["lower_inclusive"].get_bool() ? Comparison::greater_equal : Comparison::greater;
      const Comparison below = node["upper_inclusive"].get_bool() ? Comparison::less_equal : Comparison::less;
      return compare(node["input"], above, node["lower"]) && compare(node["input"], below, node["upper"]);
    }
    const auto* const found = std::ranges::find(comparison_names, type, &ComparisonName::name);
    expect(found != comparison_names.end());
    return text_in(node["left"], "type") == "BOUND_REF" ? compare(node["left"], found->meaning, node["right"])
                                                        : compare(node["right"], found->mirrored, node["left"]);
  }

  std::vector<Expression> translate_children(Json node) const {
    std::vector<Expression> conditions;
    for (const Json child : node["children"]) conditions.push_back(translate(child));
    return conditions;
  }

  Expression compare(Json reference, Comparison comparison, Json constant) const {
    const Column column = column_of(reference);
    return comparison_in_sql(column.reference, column.type, comparison, literal_of(constant, column.type));
  }

  Expression translate_in(Json node) const {
    std::optional<Column> column;
    std::vector<Literal> values;
    for (const Json child : node["children"]) {
      if (column) values.push_back(literal_of(child, column->type));
      if (!column) column = column_of(child);
    }
    expect(column.has_value());
    return column->reference.in(std::move(values));
  }

  /// The optimiser turns simple LIKE patterns into these.
  Expression translate_text_search(Json node) const {
    const std::string_view name = text_in(node, "name");
    const bool is_prefix = name == "prefix" || name == "starts_with";
    const bool is_suffix = name == "suffix" || name == "ends_with";
    expect(is_prefix || is_suffix || name == "contains");
    const Column column = column_of(node["children"].at(0));
    expect(column.type.is_string());
    const std::string text = escaped_for_like(literal_of(node["children"].at(1), column.type).text());
    return column.reference.like((is_prefix ? "" : "%") + text + (is_suffix ? "" : "%"));
  }

  Column column_of(Json node) const {
    expect(text_in(node, "type") == "BOUND_REF");
    const std::optional<std::size_t> position = testable_column(scan_, node["index"], schema_);
    expect(position.has_value());
    return {ColumnRef(schema_[*position].name), conveyed_field(schema_[*position]).type};
  }

  /// Never NaN, an infinity or null: JSON has no such numbers, and the optimiser removes comparisons with null.
  Literal literal_of(Json node, const DataType& type) const {
    expect(!unsettled_.contains(type));
    if (text_in(node, "type") == "VALUE_CONSTANT") return constant_literal(node["value"]["value"], type);
    expect(text_in(node, "type") == "VALUE_PARAMETER" && text_in(planned_type(node), "id") != "NULL");
    const Parameter* const parameter = find_parameter(parameters_, text_in(node, "identifier"));
    expect(parameter != nullptr);
    return parameter_literal(parameter->value(), type);
  }

  Json scan_;
  const Schema& schema_;
  Parameters parameters_;
  UnsettledTypes unsettled_;
};

}  // namespace

UnsettledTypes::UnsettledTypes(Json plan, Parameters parameters) {
  for_each_node(plan, "VALUE_PARAMETER", [&](Json node) {
    const Parameter* const parameter = find_parameter(parameters, text_in(node, "identifier"));
    if (parameter != nullptr && !parameter->value().is_null()) add(parameter->value().type(), planned_type(node));
  });
}

bool UnsettledTypes::contains(const DataType& type) const {
  if (type.is_number()) return numbers_;
  return type.id() == TypeId::date32 || type.id() == TypeId::timestamp ? times_ : others_;
}

void UnsettledTypes::add(const DataType& own, Json planned) {
  if (own.is_string()) return;  // Text takes the type of what it meets.
  const std::string_view id = text_in(planned, "id");
  if (id == "NULL") {
    numbers_ = times_ = others_ = true;
  } else if (id.ends_with("INT") || id.ends_with("INTEGER") || id == "DECIMAL") {
    std::int64_t scale = 0;
    if (planned["type_info"]["scale"].get(scale) != simdjson::SUCCESS) scale = 0;
    numbers_ |= !own.is_integer() && !(own.is_decimal() && own.scale() <= scale);
  } else if (id == "FLOAT") {
    numbers_ |= own.id() == TypeId::float64;
  } else if (id == "DATE" || id.starts_with("TIMESTAMP")) {
    const bool is_planned = own.id() == TypeId::timestamp && own.unit() != TimeUnit::nanoseconds &&
                            id == (own.time_zone().empty() ? "TIMESTAMP" : "TIMESTAMP WITH TIME ZONE");
    times_ |= own.id() != TypeId::date32 && !is_planned;
  } else if (id == "VARCHAR" || id == "BOOLEAN") {
    others_ |= id == "VARCHAR" || own.id() != TypeId::boolean;
  }
}

std::optional<std::size_t> testable_column(Json scan, std::uint64_t output, const Schema& schema) {
  const std::uint64_t declared = scan["column_indexes"].at(output)["index"];
  const std::size_t position = declared - placeholder_columns;
  if (position >= schema.size() || !has_own_name(schema, position)) return std::nullopt;
  const Field& field = schema[position];
  if (!field.extension_name().empty() || field.type.value_type().id() == TypeId::float16) return std::nullopt;
  return position;
}

Expression comparison_in_sql(const ColumnRef& column, const DataType& type, Comparison comparison,
                             const Literal& literal) {
  // In DuckDB, NaN is above all numbers. In inlay it is neither above nor below.
  if (type.is_floating() && comparison == Comparison::greater) return !(column <= literal);
  if (type.is_floating() && comparison == Comparison::greater_equal) return !(column < literal);
  return Expression::compare(column, comparison, literal);
}

std::optional<Expression> translate_condition(Json condition, Json scan, const Schema& schema, Parameters parameters,
                                              UnsettledTypes unsettled) {
  return ConditionTranslator(scan, schema, parameters, unsettled).try_translate(condition);
}

}  // namespace inlay::sql
