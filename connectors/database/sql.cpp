#include "connectors/database/sql.h"

#include <fmt/ranges.h>
#include <inlay/value.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/words.h"

namespace inlay::database {
namespace {

/// Servers limit a statement's size and depth.
constexpr std::size_t max_terms = 500;

/// `sales.orders` has two parts, and `"v1.orders"` one.
std::vector<std::string> name_parts(std::string_view name) {
  std::vector<std::string> parts(1);
  bool is_quoted = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '"' && is_quoted && name.substr(at + 1).starts_with('"')) {
      parts.back() += name[at++];
    } else if (name[at] == '"' && (is_quoted || parts.back().empty())) {
      is_quoted = !is_quoted;
    } else if (name[at] == '.' && !is_quoted) {
      parts.emplace_back();
    } else {
      parts.back() += name[at];
    }
  }
  return parts;
}

/// How long the comment is that `sql` starts with. 0 if there is none, or it has no end.
std::size_t comment_length(std::string_view sql) {
  if (sql.starts_with("--")) return std::min(sql.find('\n'), sql.size());
  const std::size_t end = sql.starts_with("/*") ? sql.find("*/", 2) : std::string_view::npos;
  return end == std::string_view::npos ? 0 : end + 2;
}

/// The same for a string or a name in quotes, or between two of PostgreSQL's `$tag$`.
std::size_t quoted_length(std::string_view sql, bool has_backslash_escapes) {
  if (sql[0] == '$') {
    const std::size_t tag = std::ranges::find_if_not(sql.substr(1), is_letter) - sql.begin() + 1;
    const std::size_t end =
        tag <= sql.size() && sql[tag - 1] == '$' ? sql.find(sql.substr(0, tag), tag) : std::string_view::npos;
    return end == std::string_view::npos ? 0 : end + tag;
  }
  if (sql[0] != '\'' && sql[0] != '"' && sql[0] != '`') return 0;
  for (std::size_t at = 1; at < sql.size(); at += has_backslash_escapes && sql[at] == '\\' ? 2 : 1) {
    if (sql[at] == sql[0]) return at + 1;
  }
  return 0;
}

/// The literal as inlay prints a value of the field's type. Nothing if it is no such value, or one that servers may
/// take otherwise: a year that has no four digits, or text that their character set may lack.
std::optional<std::string> standard_text(const Literal& literal, const Field& field) try {
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (literal.kind() == Literal::Kind::null || !std::ranges::all_of(literal.text(), is_printable)) return std::nullopt;
  ArrayBuilder builder(field);
  builder.append_text(literal.text());
  std::string text = Value(field, builder.finish(), 0).to_string();
  const bool has_year = field.type.id() == TypeId::date32 || field.type.id() == TypeId::timestamp;
  if (has_year && (text[0] < '1' || text[0] > '9')) return std::nullopt;
  return text;
} catch (const Error&) {
  return std::nullopt;
}

class Translator {
 public:
  using Result = std::optional<TranslatedCondition>;

  Translator(std::span<const SourceColumn> columns, const Dialect& dialect) : columns_(columns), dialect_(dialect) {}

  /// Negations are pushed down to the conditions, since the negation of too many rows is too few.
  Result translate(const Expression& condition, bool is_negated) {
    using enum ExpressionNode::Kind;
    const ExpressionNode& node = condition.node();
    terms_ += 1 + node.literals.size();
    if (terms_ > max_terms) return std::nullopt;
    if (node.kind == negation) return translate(node.operands[0], !is_negated);
    if (!node.operands.empty())
      return translate_all(node.operands, (node.kind == conjunction) != is_negated, is_negated);

    const SourceColumn* const column = node.columns.size() == 1 ? find(node.columns[0]) : nullptr;
    if (column == nullptr || column->comparable == Comparable::no) return std::nullopt;
    const bool is_exact = column->comparable == Comparable::exactly || node.kind == is_null;
    const bool is_equality = node.kind == in || (node.kind == compare && node.comparison == Comparison::equal);
    const std::optional<std::string> test =
        is_exact || (is_equality && !is_negated) ? test_of(node, column->field) : std::nullopt;
    if (!test) return std::nullopt;
    return TranslatedCondition{
        fmt::format("({}({} {}))", is_negated ? "NOT " : "", dialect_.quote(column->field.name), *test), is_exact};
  }

 private:
  Result translate_all(std::span<const Expression> operands, bool needs_all, bool is_negated) {
    std::vector<std::string> parts;
    bool is_exact = true;
    for (const Expression& operand : operands) {
      Result part = translate(operand, is_negated);
      if (!part && !needs_all) return std::nullopt;
      is_exact &= part && part->is_exact;
      if (part) parts.push_back(std::move(part->sql));
    }
    if (parts.empty()) return std::nullopt;
    return TranslatedCondition{fmt::format("({})", fmt::join(parts, needs_all ? " AND " : " OR ")), is_exact};
  }

  const SourceColumn* find(const ColumnRef& reference) const {
    const auto is_named = [&](const SourceColumn& column) {
      return reference.path() == std::vector{column.field.name};
    };
    const auto found = std::ranges::find_if(columns_, is_named);
    return found == columns_.end() ? nullptr : &*found;
  }

  /// What follows the column's name.
  std::optional<std::string> test_of(const ExpressionNode& node, const Field& field) const {
    using enum ExpressionNode::Kind;
    constexpr std::array<std::string_view, 6> operators = {"=", "<>", "<", "<=", ">", ">="};
    // MySQL takes a zero date in a required column for null.
    if (node.kind == is_null) return field.nullable ? std::optional("IS NULL") : std::nullopt;
    if (node.kind != boolean_column && node.kind != compare && node.kind != in) return std::nullopt;
    std::vector<std::string> values;
    for (const Literal& literal : node.kind == boolean_column ? std::vector{Literal(true)} : node.literals) {
      const std::optional<std::string> text = standard_text(literal, field);
      const std::optional<std::string> sql = text ? dialect_.literal(field.type, *text) : std::nullopt;
      if (!sql) return std::nullopt;
      values.push_back(*sql);
    }
    if (values.empty()) return std::nullopt;
    if (node.kind == in) return fmt::format("IN ({})", fmt::join(values, ", "));
    return fmt::format("{} {}", operators[static_cast<std::size_t>(node.comparison)], values[0]);
  }

  std::span<const SourceColumn> columns_;
  const Dialect& dialect_;
  std::size_t terms_ = 0;
};

}  // namespace

const Field* Relation::wanted_for(std::string_view column) const {
  auto found = std::ranges::find(wanted, column, &Field::name);
  if (found == wanted.end()) {
    found = std::ranges::find_if(wanted, [&](const Field& field) { return equal_ignoring_case(field.name, column); });
  }
  return found == wanted.end() ? nullptr : &*found;
}

std::string enclosed(std::string_view name, char mark) {
  std::string text(1, mark);
  for (const char c : name) text.append(c == mark ? 2 : 1, c);
  return text + mark;
}

std::string in_hexadecimal(std::string_view bytes) { return fmt::format("{:02x}", fmt::join(bytes_of(bytes), "")); }

/// A quote that this takes for none can only make the server refuse the statement, since the cut leaves it open.
std::string without_terminator(const Dialect& dialect, std::string_view query) {
  std::size_t end = query.size();  // Of the statement, as long as nothing has followed its semicolon.
  for (std::size_t at = 0; at < query.size();) {
    const std::string_view rest = query.substr(at);
    // Elsewhere, `#` may be an operator.
    const std::size_t comment =
        rest[0] == '#' && end < at ? std::min(rest.find('\n'), rest.size()) : comment_length(rest);
    if (comment != 0 || is_space(rest[0]) || rest[0] == ';') {
      if (rest[0] == ';') end = std::min(end, at);
      at += std::max<std::size_t>(comment, 1);
      continue;
    }
    const bool is_escape_string =
        at != 0 && (query[at - 1] == 'E' || query[at - 1] == 'e') && (at == 1 || !is_letter(query[at - 2]));
    at += std::max<std::size_t>(quoted_length(rest, dialect.has_backslash_escapes || is_escape_string), 1);
    end = query.size();
  }
  query = query.substr(0, end);
  return std::string(query.substr(0, query.find_last_not_of("; \t\r\n") + 1));
}

std::string table_name(const Dialect& dialect, const Relation& relation) {
  std::vector<std::string> parts = dialect.has_schemas ? name_parts(relation.table) : std::vector{relation.table};
  for (std::string& part : parts) part = dialect.quote(part);
  return fmt::format("{}", fmt::join(parts, "."));
}

std::string from_clause(const Dialect& dialect, const Relation& relation) {
  // The line break ends a comment that the query may end in.
  return relation.query.empty() ? table_name(dialect, relation) : fmt::format("({}\n) AS q", relation.query);
}

std::string select_all(const Dialect& dialect, const Relation& relation) {
  return relation.query.empty() ? "SELECT * FROM " + table_name(dialect, relation) : relation.query;
}

std::string restrictions(const Dialect& dialect, const Selection& selection) {
  std::string sql =
      selection.conditions.empty() ? "" : fmt::format(" WHERE {}", fmt::join(selection.conditions, " AND "));
  if (selection.limit && dialect.has_limit && *selection.limit <= INT32_MAX)
    sql += fmt::format(" LIMIT {}", *selection.limit);
  return sql;
}

std::string select_statement(const Dialect& dialect, const Selection& selection) {
  if (!selection.relation.query.empty()) return selection.relation.query;
  std::vector<std::string> names;
  for (const SourceColumn& column : selection.columns) names.push_back(dialect.quote(column.field.name));
  if (names.empty()) names.emplace_back("1");
  return fmt::format("SELECT {} FROM {}{}", fmt::join(names, ", "), table_name(dialect, selection.relation),
                     restrictions(dialect, selection));
}

void check_column_count(std::size_t count, const Selection& selection) {
  if (count < selection.columns.size())
    fail(ErrorKind::io, "the query's columns have changed since they were described");
}

std::optional<TranslatedCondition> translate(const Expression& condition, std::span<const SourceColumn> columns,
                                             const Dialect& dialect) {
  return Translator(columns, dialect).translate(condition, false);
}

std::optional<std::string> integer_literal(const DataType& type, const std::string& text) {
  return type.is_integer() ? std::optional(text) : std::nullopt;
}

}  // namespace inlay::database
