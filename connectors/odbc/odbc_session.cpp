// Any database that has an ODBC driver, through unixODBC.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>

#include "base/database_location.h"
#include "base/fail.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/sql.h"
#include "connectors/odbc/key_pages.h"
#include "connectors/odbc/odbc_columns.h"

namespace inlay::odbc {
namespace {

using namespace database;

constexpr std::size_t block_bytes = std::size_t{2} << 20;

std::string password_in(std::string_view location) {
  for (const std::string_view attribute : odbc_attributes(location)) {
    if (!is_secret_setting(attribute)) continue;
    const std::string_view value = trim(attribute.substr(attribute.find('=') + 1));
    return std::string(value.starts_with('{') && value.ends_with('}') ? value.substr(1, value.size() - 2) : value);
  }
  return "";
}

Server server_named(std::string_view name) noexcept {
  if (name == "postgresql") return Server::postgresql;
  if (name == "mysql" || name == "mariadb") return Server::mysql;
  return name == "sqlite" ? Server::sqlite : Server::other;
}

/// Without these, a driver would hold the whole result in memory, or replace the characters that it lacks.
std::string_view settings_for(Server server) noexcept {
  switch (server) {
    case Server::mysql: return "NO_CACHE=1;FORWARDONLY=1;CHARSET=utf8mb4";
    case Server::sqlite: return "StepAPI=1";
    default: return "";
  }
}

/// PostgreSQL's driver holds a whole result. It can use a cursor of its own, but then crashes if the connection drops.
std::string cursor_declaration(const std::string& sql, std::span<const SourceColumn> columns) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const SourceColumn& column : columns) {
    names.push_back(fmt::format("c{}", names.size()));
    values.push_back(names.back() + (column.is_printed ? "::text" : ""));
  }
  if (columns.empty()) return "DECLARE inlay_rows CURSOR FOR " + sql;
  return fmt::format("DECLARE inlay_rows CURSOR FOR SELECT {} FROM ({}\n) AS q ({})", fmt::join(values, ", "), sql,
                     fmt::join(names, ", "));
}

class OdbcSession final : public Session {
 public:
  explicit OdbcSession(const std::string& location) : environment_(SQL_HANDLE_ENV, SQL_NULL_HANDLE) {
    environment_.check(SQLSetEnvAttr(environment_.get(), SQL_ATTR_ODBC_VERSION, as_attribute(SQL_OV_ODBC3), 0));
    const Handle& connection = connection_.emplace(SQL_HANDLE_DBC, environment_.get(), password_in(location));
    SQLSetConnectAttr(connection.get(), SQL_ATTR_LOGIN_TIMEOUT, as_attribute(30), 0);
    const std::string given = location.substr(location.find(':') + 1);
    connect(given);
    server_ = server_named(to_lower(text_about(SQL_DBMS_NAME)));
    if (const std::string_view more = settings_for(server_); !more.empty()) {
      SQLDisconnect(connection.get());
      connect(fmt::format("{}{}{}", given, given.ends_with(';') ? "" : ";", more));
    }
    statement_.emplace(SQL_HANDLE_STMT, connection.get());
    if (server_ == Server::postgresql) run("SET TIME ZONE 'UTC'; SET default_transaction_read_only = on");
    if (server_ == Server::mysql) run("SET time_zone = '+00:00'");
    if (server_ == Server::mysql) run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    if (server_ == Server::sqlite) run("PRAGMA query_only = 1");
    // Nothing is ever committed, so a statement that writes has no effect where the server has transactions.
    SQLSetConnectAttr(connection.get(), SQL_ATTR_ACCESS_MODE, as_attribute(SQL_MODE_READ_ONLY), 0);
    SQLSetConnectAttr(connection.get(), SQL_ATTR_AUTOCOMMIT, as_attribute(SQL_AUTOCOMMIT_OFF), 0);
  }

  Dialect dialect() const override {
    const std::string mark = text_about(SQL_IDENTIFIER_QUOTE_CHAR);
    const auto quote_name = [sign = mark.size() == 1 && mark != " " ? mark[0] : '"'](std::string_view name) {
      return enclosed(name, sign);
    };
    return {.quote = quote_name,
            .literal = integer_literal,
            .has_limit = server_ != Server::other,
            .has_schemas = server_ != Server::sqlite,
            .has_backslash_escapes = server_ == Server::mysql};
  }

  Description describe(const Relation& relation) override {
    std::u16string sql = to_utf16(select_all(dialect(), relation) + (relation.query.empty() ? " WHERE 1 = 0" : ""));
    statement_->check(SQLPrepareW(statement_->get(), wide(sql), SQL_NTS));
    // Some drivers know which columns are required only once the statement has run.
    if (relation.query.empty()) statement_->check(SQLExecute(statement_->get()));
    Description description;
    for (std::size_t i = 0, count = column_count(); i < count; ++i) {
      description.columns.push_back(describe_column(*statement_, i, server_, relation.query.empty()));
    }
    if (holds_whole_results() && !KeyPages(*connection_, dialect(), relation).has_key()) {
      description.notes.emplace_back("this ODBC driver holds all of these rows in memory; mysql:// streams them");
    }
    return description;
  }

  void execute(const Selection& selection) override {
    const std::string sql = select_statement(dialect(), selection);
    if (server_ == Server::postgresql) run(cursor_declaration(sql, selection.columns));
    if (holds_whole_results() && !key_pages_.emplace(*connection_, dialect(), selection.relation).has_key())
      key_pages_.reset();
    selection_.emplace(selection);
    server_ == Server::postgresql || key_pages_ ? (void)start_page() : run(sql);
    check_column_count(column_count(), selection);
    for (const SourceColumn& column : selection.columns) {
      columns_.emplace_back(*statement_, columns_.size(), static_cast<SQLSMALLINT>(column.wire_type), server_);
    }

    // Others claim that they can return to a row of a block too, but MariaDB's then gives another row's values.
    can_refetch_ = server_ == Server::postgresql;
    is_by_block_ = can_refetch_ || std::ranges::none_of(columns_, &ColumnBuffer::may_overflow);
    if (is_by_block_) bind_block();
    statement_->check(SQLSetStmtAttr(statement_->get(), SQL_ATTR_ROWS_FETCHED_PTR, &rows_in_block_, 0));
  }

  bool next_row() override {
    if (++row_ >= rows_in_block_ && !fetch_block()) return false;
    if (is_by_block_ && statuses_[row_] == SQL_ROW_ERROR) statement_->check(SQL_ERROR);
    bool is_positioned = !is_by_block_;
    for (ColumnBuffer& column : columns_) {
      column.forget_whole();
      if (is_by_block_ && !column.is_cut(row_)) continue;
      if (is_by_block_ && !can_refetch_)
        fail(ErrorKind::io, "the driver has cut a value that is longer than its column");
      if (!std::exchange(is_positioned, true))
        statement_->check(SQLSetPos(statement_->get(), row_ + 1, SQL_POSITION, SQL_LOCK_NO_CHANGE));
      page_bytes_ += column.fetch_whole();
    }
    return true;
  }

  void decode(std::size_t column, ValueSink& sink) override { columns_[column].decode(row_, sink); }

  void cancel() noexcept override {
    is_cancelled_ = true;
    SQLCancel(statement_->get());
  }

 private:
  void connect(std::string_view settings) const {
    std::u16string text = to_utf16(settings);
    connection_->check(
        SQLDriverConnectW(connection_->get(), nullptr, wide(text), SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
  }

  std::string text_about(SQLUSMALLINT topic) const {
    std::array<char, 128> text{};
    connection_->check(SQLGetInfo(connection_->get(), topic, text.data(), text.size(), nullptr));
    return text.data();
  }

  void run(std::string_view sql) { statement_->run(sql); }

  /// MariaDB's driver ignores `settings_for` before its version 3.2.
  bool holds_whole_results() const {
    return server_ == Server::mysql && text_about(SQL_DRIVER_NAME).find("maodbc") != std::string::npos &&
           text_about(SQL_DRIVER_VER) < "03.02";
  }

  /// The first page is small, and each tells how large the rows of the next are.
  std::size_t rows_of_next_page() {
    const std::size_t row_bytes = std::exchange(page_bytes_, 0) / page_rows_ + 1;
    page_rows_ = std::clamp<std::size_t>(2 * block_bytes / row_bytes, 1, std::min<std::size_t>(16 * page_rows_, 4096));
    return page_rows_;
  }

  /// Asks for more rows, where they come in pages. False if there are none.
  bool start_page() {
    if (server_ == Server::postgresql) {
      run(fmt::format("FETCH {} FROM inlay_rows", rows_of_next_page()));
      SQLLEN rows = 0;
      statement_->check(SQLRowCount(statement_->get(), &rows));
      return rows != 0;
    }
    const std::optional<std::string> range = key_pages_ ? key_pages_->next(rows_of_next_page()) : std::nullopt;
    if (!range) return false;
    Selection page = *selection_;
    page.conditions.push_back(*range);
    run(select_statement(dialect(), page));
    return true;
  }

  std::size_t column_count() const {
    SQLSMALLINT count = 0;
    statement_->check(SQLNumResultCols(statement_->get(), &count));
    return count;
  }

  void bind_block() {
    std::size_t row_bytes = 1;
    for (const ColumnBuffer& column : columns_) row_bytes += column.bytes_per_row();
    statuses_.resize(std::clamp<std::size_t>(block_bytes / row_bytes, 1, 4096));
    statement_->check(SQLSetStmtAttr(statement_->get(), SQL_ATTR_ROW_ARRAY_SIZE, as_attribute(statuses_.size()), 0));
    statement_->check(SQLSetStmtAttr(statement_->get(), SQL_ATTR_ROW_STATUS_PTR, statuses_.data(), 0));
    for (ColumnBuffer& column : columns_) column.bind(statuses_.size());
  }

  bool fetch_block() {
    row_ = 0;
    do {
      if (is_cancelled_) fail(ErrorKind::io, "interrupted");
      const SQLRETURN status = SQLFetch(statement_->get());
      if (status == SQL_NO_DATA) continue;
      statement_->check(status);
      return true;
    } while (start_page());
    return false;
  }

  // The driver writes to these, so they outlive the statement.
  std::deque<ColumnBuffer> columns_;
  std::vector<SQLUSMALLINT> statuses_;
  SQLULEN rows_in_block_ = 0;

  const Handle environment_;
  std::optional<Handle> connection_;
  std::optional<Handle> statement_;
  Server server_ = Server::other;
  std::atomic<bool> is_cancelled_ = false;
  bool can_refetch_ = false;
  bool is_by_block_ = false;  // Otherwise each row's values are got one by one, whatever their length.
  SQLULEN row_ = 0;
  std::optional<Selection> selection_;
  std::optional<KeyPages> key_pages_;
  std::size_t page_rows_ = 1;
  std::size_t page_bytes_ = 0;  // Only long values count.
};

}  // namespace
}  // namespace inlay::odbc

extern "C" INLAY_API void inlay_odbc_open(const inlay::source::DatabaseRequest& request,
                                          inlay::source::DatabasePtr& out) {
  out = inlay::database::make_fragment(
      request, [location = request.location] { return std::make_unique<inlay::odbc::OdbcSession>(location); });
}
