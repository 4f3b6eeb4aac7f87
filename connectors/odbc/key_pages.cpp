#include "connectors/odbc/key_pages.h"

#include <fmt/format.h>

#include <array>

#include "connectors/database/sql.h"

namespace inlay::odbc {

KeyPages::KeyPages(const Handle& connection, const database::Dialect& dialect, const database::Relation& relation)
    : statement_(SQL_HANDLE_STMT, connection.get()) {
  constexpr std::size_t column_name = 4;
  if (!relation.query.empty()) return;
  table_ = database::table_name(dialect, relation);
  const std::string sql = fmt::format("SHOW KEYS FROM {} WHERE Key_name = 'PRIMARY' AND Seq_in_index = 1", table_);
  if (const std::optional<std::string> name = ask(sql, column_name)) key_ = dialect.quote(*name);
}

std::optional<std::string> KeyPages::next(std::size_t rows) {
  if (has_ended_) return std::nullopt;
  // The two variables take turns, so that each page starts where the one before has ended.
  const std::string start = fmt::format("@inlay_key_{}", pages_ % 2);
  const std::string end = fmt::format("@inlay_key_{}", (pages_ + 1) % 2);
  const auto from_start = [&](std::string_view sign) {
    return pages_ == 0 ? "TRUE" : fmt::format("{} {} {}", key_, sign, start);
  };
  // A SET statement would lock the rows that it reads.
  has_ended_ =
      ask(fmt::format("SELECT ({0} := (SELECT {1} FROM {2} WHERE {3} ORDER BY {1} LIMIT 1 OFFSET {4})) IS NULL", end,
                      key_, table_, from_start(">"), rows),
          0) == "1";
  std::string condition = from_start(">=") + (has_ended_ ? "" : fmt::format(" AND {} < {}", key_, end));
  ++pages_;
  return condition;
}

std::optional<std::string> KeyPages::ask(const std::string& sql, std::size_t column) const {
  statement_.run(sql);
  const SQLRETURN status = SQLFetch(statement_.get());
  if (status == SQL_NO_DATA) return std::nullopt;
  statement_.check(status);
  std::array<char, 1024> text{};
  SQLLEN size = 0;
  statement_.check(SQLGetData(statement_.get(), column + 1, SQL_C_CHAR, text.data(), text.size(), &size));
  return text.data();
}

}  // namespace inlay::odbc
