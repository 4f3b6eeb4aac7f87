// MySQL and MariaDB, by prepared statements whose rows stream in the binary protocol.

#include <mutex>
#include <vector>

#include "base/fail.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/server_address.h"
#include "connectors/database/socket_breaker.h"
#include "connectors/database/sql.h"
#include "connectors/mysql/result_column.h"

namespace inlay::mysql {
namespace {

using namespace database;
using Connection = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

std::optional<std::string> mysql_literal(const DataType& type, const std::string& text) {
  if (type.is_string()) return fmt::format("_utf8mb4 X'{}'", in_hexadecimal(text));
  if (!type.is_temporal()) return text;
  std::string time = text.substr(0, text.find('Z'));
  std::ranges::replace(time, 'T', ' ');
  return fmt::format("{} '{}'", type.id() == TypeId::date32 ? "DATE" : "TIMESTAMP", time);
}

const char* or_null(const std::string& text) noexcept { return text.empty() ? nullptr : text.c_str(); }

/// What the URI leaves out comes from the `[client]` and `[inlay]` groups of the option files, and from `MYSQL_PWD`.
Connection connect_to(const ServerAddress& address, unsigned timeout_seconds) {
  static std::once_flag initialised;
  std::call_once(initialised, [] { mysql_library_init(0, nullptr, nullptr); });
  Connection connection(mysql_init(nullptr), mysql_close);
  if (!connection) throw std::bad_alloc();
  const unsigned off = 0;
  mysql_options(connection.get(), MYSQL_READ_DEFAULT_GROUP, "inlay");
  mysql_options(connection.get(), MYSQL_OPT_CONNECT_TIMEOUT, &timeout_seconds);
  mysql_options(connection.get(), MYSQL_OPT_LOCAL_INFILE, &off);  // Or a server could ask for any file of ours.
  const auto socket = address.parameters.find("socket");
  if (mysql_real_connect(connection.get(), or_null(address.host), or_null(address.user),
                         address.password ? address.password->c_str() : nullptr, or_null(address.database),
                         address.port.value_or(0),
                         socket != address.parameters.end() ? socket->second.c_str() : nullptr, 0) == nullptr) {
    fail_with_message(mysql_error(connection.get()));
  }
  return connection;
}

class MysqlSession final : public Session {
 public:
  explicit MysqlSession(ServerAddress address)
      : address_(std::move(address)),
        connection_(connect_to(address_, 30)),
        id_(mysql_thread_id(connection_.get())),
        socket_(mysql_get_socket(connection_.get())) {
    if (mysql_set_character_set(connection_.get(), "utf8mb4") != 0) fail_with_message(mysql_error(connection_.get()));
    // A writer may keep the server waiting for long. The other two would change which rows a statement gives.
    run("SET time_zone = '+00:00', net_write_timeout = 86400, sql_auto_is_null = 0, sql_select_limit = "
        "18446744073709551615");
    run("SET SESSION TRANSACTION READ ONLY");
  }

  /// Closing a statement would first read all its rows.
  ~MysqlSession() override {
    if (has_rows_left_) socket_.break_connection();
  }

  Dialect dialect() const override {
    return {.quote = [](std::string_view name) { return enclosed(name, '`'); },
            .literal = mysql_literal,
            .has_backslash_escapes = true};
  }

  Description describe(const Relation& relation) override {
    prepare(relation.query.empty() ? select_statement(dialect(), {relation, columns_of_table(relation)})
                                   : relation.query);
    Description description;
    for (const MYSQL_FIELD& field : fields())
      description.columns.push_back(describe_field(field, relation.query.empty()));
    return description;
  }

  void execute(const Selection& selection) override {
    prepare(select_statement(dialect(), selection));
    has_rows_left_ = true;
    check(mysql_stmt_execute(statement_.get()));
    check_column_count(fields().size(), selection);
    columns_ = std::vector<ResultColumn>(fields().begin(), fields().end());
    bind();
  }

  bool next_row() override {
    const int status = mysql_stmt_fetch(statement_.get());
    if (status == MYSQL_NO_DATA) return has_rows_left_ = false;
    if (status != MYSQL_DATA_TRUNCATED) check(status);
    // The option files may turn off the report of values that were cut short.
    for (unsigned i = 0; ResultColumn & column : columns_) {
      if (column.grow_to_fit()) {
        MYSQL_BIND binding = column.binding();
        check(mysql_stmt_fetch_column(statement_.get(), &binding, i, 0));
        bind();
      }
      ++i;
    }
    return true;
  }

  void decode(std::size_t column, ValueSink& sink) override {
    std::size_t only = 0;
    ResultColumn::decode_row({&columns_[column], 1}, {&sink, 1}, only);
  }

  void decode_row(std::span<ValueSink> sinks, std::size_t& column) override {
    ResultColumn::decode_row(columns_, sinks, column);
  }

  void cancel() noexcept override {
    try {
      mysql_query(connect_to(address_, 5).get(), fmt::format("KILL QUERY {}", id_).c_str());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the server stops when it next sends.
    }
    socket_.break_connection();
  }

 private:
  /// An error among the rows is recorded only for the connection.
  void check(int status) const {
    if (status == 0) return;
    const bool has_own_error = mysql_stmt_errno(statement_.get()) != 0;
    fail_with_message(has_own_error ? mysql_stmt_error(statement_.get()) : mysql_error(connection_.get()));
  }

  void run(const char* sql) {
    if (mysql_query(connection_.get(), sql) != 0) fail_with_message(mysql_error(connection_.get()));
  }

  /// Only their names. `SELECT *` would leave out the invisible ones.
  std::vector<SourceColumn> columns_of_table(const Relation& relation) {
    run(("SHOW COLUMNS FROM " + table_name(dialect(), relation)).c_str());
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> rows(mysql_store_result(connection_.get()),
                                                                        mysql_free_result);
    if (!rows) fail_with_message(mysql_error(connection_.get()));
    std::vector<SourceColumn> columns;
    while (const MYSQL_ROW row = mysql_fetch_row(rows.get())) columns.push_back({{row[0] != nullptr ? row[0] : ""}});
    return columns;
  }

  void prepare(const std::string& sql) {
    statement_.reset(mysql_stmt_init(connection_.get()));
    if (!statement_) throw std::bad_alloc();
    check(mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()));
  }

  std::span<const MYSQL_FIELD> fields() const {
    return {mariadb_stmt_fetch_fields(statement_.get()), mysql_stmt_field_count(statement_.get())};
  }

  void bind() {
    std::vector<MYSQL_BIND> bindings;
    for (ResultColumn& column : columns_) bindings.push_back(column.binding());
    check(mysql_stmt_bind_result(statement_.get(), bindings.data()));
  }

  const ServerAddress address_;
  const Connection connection_;
  const unsigned long id_;
  const SocketBreaker socket_;
  std::vector<ResultColumn> columns_;
  std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement_{nullptr, mysql_stmt_close};
  bool has_rows_left_ = false;
};

}  // namespace
}  // namespace inlay::mysql

extern "C" INLAY_API void inlay_mysql_open(const inlay::source::DatabaseRequest& request,
                                           inlay::source::DatabasePtr& out) {
  const inlay::database::ServerAddress address(request.location, {"socket"});
  out = inlay::database::make_fragment(request,
                                       [address] { return std::make_unique<inlay::mysql::MysqlSession>(address); });
}
