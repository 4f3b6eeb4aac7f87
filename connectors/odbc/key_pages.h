#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "connectors/database/session.h"
#include "connectors/odbc/handle.h"

namespace inlay::odbc {

/// Divides a table of MySQL or MariaDB by ranges of its primary key, for a driver that holds each result whole. The
/// ends of the ranges stay on the server, in variables, so the key may have any type.
class KeyPages {
 public:
  /// The connection must outlive this.
  KeyPages(const Handle& connection, const database::Dialect& dialect, const database::Relation& relation);

  /// False for a query, and for a table without a primary key.
  bool has_key() const noexcept { return !key_.empty(); }
  /// The condition for about so many more rows, which holds until the next call. Nothing after the last.
  std::optional<std::string> next(std::size_t rows);

 private:
  /// A value of a statement's first row, or nothing if it has none.
  std::optional<std::string> ask(const std::string& sql, std::size_t column) const;

  Handle statement_;
  std::string table_;
  std::string key_;  // The first column of the key, quoted.
  std::size_t pages_ = 0;
  bool has_ended_ = false;
};

}  // namespace inlay::odbc
