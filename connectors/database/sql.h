#pragma once

#include <inlay/expression.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "connectors/database/session.h"

// The SQL that inlay writes. Names are quoted, and a value is parsed as its column's type and printed anew, or spelled
// in hexadecimal, so nothing that a user gives can become SQL.

namespace inlay::database {

/// `name` between two of `mark`, with each of its own doubled.
std::string enclosed(std::string_view name, char mark);
std::string in_hexadecimal(std::string_view bytes);

/// A query without its last semicolon and the comments after it, so that it can stand inside another statement.
std::string without_terminator(const Dialect& dialect, std::string_view query);

/// The quoted name of the relation's table.
std::string table_name(const Dialect& dialect, const Relation& relation);
/// The table, or the query in parentheses with an alias.
std::string from_clause(const Dialect& dialect, const Relation& relation);
/// What `describe` prepares: the query as it is, or all of the table.
std::string select_all(const Dialect& dialect, const Relation& relation);

/// The WHERE and LIMIT clauses, each with a space before it.
std::string restrictions(const Dialect& dialect, const Selection& selection);
/// The query as it is, or the selected columns and rows of the table.
std::string select_statement(const Dialect& dialect, const Selection& selection);

/// Throws ErrorKind::io unless the result of that statement has all of the selection's columns.
void check_column_count(std::size_t count, const Selection& selection);

struct TranslatedCondition {
  std::string sql;
  bool is_exact = true;  ///< Otherwise the server may keep more rows than the condition does.
};

/// Nothing if the server cannot narrow the rows by the condition.
std::optional<TranslatedCondition> translate(const Expression& condition, std::span<const SourceColumn> columns,
                                             const Dialect& dialect);

/// A Dialect::literal for integers alone, which are the same everywhere.
std::optional<std::string> integer_literal(const DataType& type, const std::string& text);

}  // namespace inlay::database
