// PostgreSQL by binary COPY, and servers that speak its protocol without that by a cursor.

#include <fmt/ranges.h>
#include <poll.h>

#include <chrono>
#include <thread>

#include "base/fail.h"
#include "base/words.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/sql.h"
#include "connectors/postgresql/catalog.h"
#include "connectors/postgresql/wire.h"

namespace inlay::postgresql {
namespace {

using namespace database;

/// The first version that reads only the pages of a range of tuple ids.
constexpr int version_with_page_ranges = 140000;
constexpr std::int64_t bytes_in_part = 4 << 20;
constexpr std::size_t bytes_in_fetch = 4 << 20;
constexpr int without_waiting = 1;

class PostgresqlSession final : public Session {
 public:
  PostgresqlSession(std::string uri, const std::string& snapshot) : uri_(std::move(uri)), connection_(uri_) {
    has_binary_copy_ = connection_.attempt("COPY (SELECT 1) TO STDOUT (FORMAT binary)");
    if (has_binary_copy_) finish_copy();
    connection_.run("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    if (!snapshot.empty()) connection_.run("SET TRANSACTION SNAPSHOT " + enclosed(snapshot, '\''));
  }

  Dialect dialect() const override { return postgresql::dialect(); }
  Description describe(const Relation& relation) override { return describe_relation(connection_, relation); }

  void execute(const Selection& selection) override {
    const std::string sql = select_statement_for(selection);
    check_types(sql, selection);
    cells_.resize(selection.columns.size());
    is_first_message_ = true;
    fetched_ = nullptr;
    connection_.run(has_binary_copy_ ? fmt::format("COPY ({}) TO STDOUT (FORMAT binary)", sql)
                                     : "DECLARE inlay_rows CURSOR FOR " + sql);
  }

  bool next_row() override { return has_binary_copy_ ? next_copied_row() : next_fetched_row(); }

  void decode(std::size_t column, ValueSink& sink) override {
    has_binary_copy_ ? decode_binary(types_[column], cells_[column], sink)
                     : decode_text(types_[column], cells_[column], sink);
  }

  void decode_row(std::span<ValueSink> sinks, std::size_t& column) override {
    has_binary_copy_ ? decode_binary_row(types_, cells_, sinks, column) : Session::decode_row(sinks, column);
  }

  void cancel() noexcept override { connection_.cancel(); }

  std::vector<std::string> divide_snapshot(const Relation& relation) override {
    if (!has_binary_copy_ || PQserverVersion(connection_.get()) < version_with_page_ranges) return {};
    const Result size = connection_.run(fmt::format(
        "SELECT pg_relation_size(oid) / {0}, {0} / current_setting('block_size')::int, pg_export_snapshot() "
        "FROM pg_catalog.pg_class WHERE oid = {1} AND relkind IN ('r', 'm') AND NOT relhassubclass",
        bytes_in_part, object_id_of(relation)));
    if (PQntuples(size.get()) == 0) return {};
    snapshot_ = text_at(size, 0, 2);
    const std::int64_t last = to_integer<std::int64_t>(text_at(size, 0, 0)).value_or(0);
    const std::int64_t pages = to_integer<std::int64_t>(text_at(size, 0, 1)).value_or(1);
    std::vector<std::string> parts;
    for (std::int64_t part = 0; part <= last; ++part) {
      const std::string end = part == last ? "" : fmt::format(" AND ctid < '({},0)'", (part + 1) * pages);
      parts.push_back(fmt::format("ctid >= '({},0)'{}", part * pages, end));
    }
    return parts;
  }

  std::unique_ptr<Session> join() override { return std::make_unique<PostgresqlSession>(uri_, snapshot_); }

  std::optional<KeyRange> key_range(const Relation& relation) override {
    if (!has_binary_copy_) return std::nullopt;
    const Result key = connection_.run(
        fmt::format("SELECT attname, pg_table_size(indrelid) FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute "
                    "ON attrelid = indrelid AND attnum = indkey[0] WHERE indrelid = {} AND indisprimary AND atttypid "
                    "IN (20, 21, 23)",
                    object_id_of(relation)));
    if (PQntuples(key.get()) == 0) return std::nullopt;
    const std::string column(text_at(key, 0, 0));
    const Result ends = connection_.run(
        fmt::format("SELECT min({0}), max({0}) FROM {1}", dialect().quote(column), table_name(dialect(), relation)));
    return KeyRange{column, to_integer<std::int64_t>(text_at(ends, 0, 0)).value_or(0),
                    to_integer<std::int64_t>(text_at(ends, 0, 1)).value_or(0),
                    to_integer<std::uint64_t>(text_at(key, 0, 1)).value_or(0)};
  }

 private:
  std::string object_id_of(const Relation& relation) const {
    return dialect().literal(TypeId::string, table_name(dialect(), relation)).value() + "::regclass";
  }

  std::string select_statement_for(const Selection& selection) const {
    std::vector<std::string> values;
    for (const SourceColumn& column : selection.columns) {
      const char* const cast = !column.is_printed ? "" : column.field.type.is_list() ? "::text[]" : "::text";
      values.push_back(column_in_sql(selection.relation, column, values.size()) + cast);
    }
    const std::string from = postgresql::from_clause(selection.relation, values.size());
    if (values.empty() && !has_binary_copy_) values.emplace_back("1");
    return fmt::format("SELECT {} FROM {}{}", fmt::join(values, ", "), from, restrictions(dialect(), selection));
  }

  /// Binary values do not say what they are, and a table may have been altered since it was described.
  void check_types(const std::string& sql, const Selection& selection) {
    const Result columns = connection_.describe(sql);
    types_.clear();
    for (const SourceColumn& column : selection.columns) {
      Oid type = PQftype(columns.get(), static_cast<int>(types_.size()));
      if (column.field.type.is_list()) {
        const Result element =
            connection_.run(fmt::format("SELECT typelem FROM pg_catalog.pg_type WHERE oid = {}", type));
        type = to_integer<Oid>(text_at(element, 0, 0)).value_or(0);
      }
      if (type != column.wire_type) {
        throw Error(ErrorKind::io, "the column's type has changed since it was described",
                    {.column = column.field.name});
      }
      types_.push_back(WireType{type});
    }
  }

  /// Nothing at the end of the COPY.
  std::optional<std::string_view> next_message() {
    char* bytes = nullptr;
    int size = PQgetCopyData(connection_.get(), &bytes, without_waiting);
    if (size == 0) size = wait_for_message(bytes);
    message_.reset(bytes);
    if (size < -1) connection_.fail_now();
    return size < 0 ? std::nullopt : std::optional(std::string_view(bytes, size));
  }

  /// The server sends 8 KB at a time. To wake for each would cost more than decoding it, so a wait starts with a pause.
  int wait_for_message(char*& bytes) const {
    if (PQconsumeInput(connection_.get()) == 0) connection_.fail_now();
    if (const int size = PQgetCopyData(connection_.get(), &bytes, without_waiting); size != 0) return size;
    pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN, .revents = 0};
    if (::poll(&socket, 1, 0) == 0) std::this_thread::sleep_for(std::chrono::microseconds(300));
    return PQgetCopyData(connection_.get(), &bytes, 0);
  }

  /// Throws if the server has ended the COPY with an error.
  void finish_copy() {
    while (next_message()) continue;
    check_end_of_copy();
  }

  void check_end_of_copy() const {
    while (PGresult* const result = PQgetResult(connection_.get())) connection_.checked(result);
  }

  bool next_copied_row() {
    const std::optional<std::string_view> message = next_message();
    if (!message) {
      check_end_of_copy();
      fail(ErrorKind::io, "the server ended the rows without their trailer");
    }
    if (split_copy_row(*message, std::exchange(is_first_message_, false), cells_)) return true;
    finish_copy();
    return false;
  }

  bool next_fetched_row() {
    if (!fetched_ || ++fetched_row_ == PQntuples(fetched_.get())) {
      // The first fetch is small, and tells how large the rows are.
      const std::size_t rows = fetched_ ? bytes_in_fetch / (PQresultMemorySize(fetched_.get()) / fetched_row_) + 1 : 16;
      fetched_ = connection_.run(fmt::format("FETCH {} FROM inlay_rows", rows));
      fetched_row_ = 0;
      if (PQntuples(fetched_.get()) == 0) return false;
    }
    for (int column = 0; Cell & cell : cells_) {
      cell = PQgetisnull(fetched_.get(), fetched_row_, column) != 0 ? Cell() : text_at(fetched_, fetched_row_, column);
      ++column;
    }
    return true;
  }

  const std::string uri_;
  const Connection connection_;
  bool has_binary_copy_ = false;
  std::string snapshot_;

  std::vector<WireType> types_;
  std::vector<Cell> cells_;
  std::unique_ptr<char, decltype(&PQfreemem)> message_{nullptr, PQfreemem};
  bool is_first_message_ = true;
  Result fetched_{nullptr, PQclear};
  int fetched_row_ = 0;
};

}  // namespace
}  // namespace inlay::postgresql

extern "C" INLAY_API void inlay_postgresql_open(const inlay::source::DatabaseRequest& request,
                                                inlay::source::DatabasePtr& out) {
  out = inlay::database::make_fragment(
      request, [uri = request.location] { return std::make_unique<inlay::postgresql::PostgresqlSession>(uri, ""); });
}
