// SQLite files, opened read-only.

#include <fmt/ranges.h>
#include <inlay/dataset.h>

#include <atomic>
#include <deque>
#include <filesystem>

#include "base/fail.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/server_address.h"
#include "connectors/database/sql.h"
#include "connectors/sqlite/column_evidence.h"

namespace inlay::sqlite {
namespace {

using namespace database;

constexpr std::size_t sampled_rows = 4096;
constexpr int busy_milliseconds = 10'000;

/// `char` gives text in the file's own encoding, which a blob's bytes would not be.
std::optional<std::string> sqlite_literal(const DataType& type, const std::string& text) {
  if (!type.is_string()) return integer_literal(type, text);
  return fmt::format("char({})", fmt::join(bytes_of(text), ","));
}

class SqliteSession final : public Session {
 public:
  explicit SqliteSession(const std::string& path) {
    sqlite3* opened = nullptr;
    // An absolute path cannot be taken for a URI, or for a database in memory.
    const int status = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(status);
    sqlite3_busy_timeout(opened, busy_milliseconds);
    sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    // Otherwise a misspelt name in double quotes would be a string.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  }

  Dialect dialect() const override {
    constexpr std::size_t most_arguments = 100;
    const auto literal = [](const DataType& type, const std::string& text) {
      return text.size() <= most_arguments ? sqlite_literal(type, text) : std::nullopt;
    };
    return {
        .quote = [](std::string_view name) { return enclosed(name, '"'); }, .literal = literal, .has_schemas = false};
  }

  Description describe(const Relation& relation) override {
    prepare(select_all(dialect(), relation));
    std::deque<ColumnEvidence> evidence;
    std::vector<int> undecided;
    for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
      evidence.emplace_back(sqlite3_column_decltype(statement_.get(), i));
      if (relation.wanted_for(name_of(i)) == nullptr) undecided.push_back(i);
    }
    Description description;
    for (std::size_t rows = 0; !undecided.empty() && !description.is_sampled && next_row();) {
      for (const int i : undecided) evidence[i].add(sqlite3_column_value(statement_.get(), i));
      description.is_sampled = relation.may_sample && ++rows == sampled_rows;
    }
    for (int i = 0; i < std::ssize(evidence); ++i) {
      const bool is_given = relation.wanted_for(name_of(i)) != nullptr;
      description.columns.push_back(is_given ? SourceColumn{.field = {name_of(i)}, .wire_type = ~0U}
                                             : evidence[i].column(name_of(i)));
    }
    if (relation.query.empty()) note_required_columns(relation.table, description.columns);
    return description;
  }

  void execute(const Selection& selection) override {
    prepare(select_statement(dialect(), selection));
    check_column_count(sqlite3_column_count(statement_.get()), selection);
    storage_classes_.clear();
    for (const SourceColumn& column : selection.columns)
      storage_classes_.push_back(column.wire_type | 1U << SQLITE_NULL);
  }

  bool next_row() override {
    if (is_cancelled_) fail(ErrorKind::io, "interrupted");
    const int status = sqlite3_step(statement_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
    return status == SQLITE_ROW;
  }

  void decode(std::size_t column, ValueSink& sink) override {
    sqlite3_value* const value = sqlite3_column_value(statement_.get(), static_cast<int>(column));
    const int storage_class = sqlite3_value_type(value);
    if ((storage_classes_[column] & 1U << storage_class) == 0) {
      fail(ErrorKind::invalid_input, "the column has gained another kind of value since its type was found");
    }
    decode_value(value, storage_class, sink);
  }

  void cancel() noexcept override {
    is_cancelled_ = true;
    sqlite3_interrupt(connection_.get());
  }

 private:
  void check(int status) const {
    if (status != SQLITE_OK) fail_with_message(sqlite3_errmsg(connection_.get()));
  }

  std::string name_of(int column) const { return sqlite3_column_name(statement_.get(), column); }

  void prepare(const std::string& sql) {
    sqlite3_stmt* prepared = nullptr;
    const char* rest = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, &rest));
    statement_.reset(prepared);
    sqlite3_stmt* second = nullptr;
    const bool is_alone =
        sqlite3_prepare_v2(connection_.get(), rest, -1, &second, nullptr) == SQLITE_OK && second == nullptr;
    sqlite3_finalize(second);
    if (prepared == nullptr || !is_alone || sqlite3_stmt_readonly(prepared) == 0) {
      fail(ErrorKind::invalid_input, "option `query` takes one statement, which only reads");
    }
  }

  void note_required_columns(const std::string& table, std::span<SourceColumn> columns) {
    prepare(R"(SELECT name FROM pragma_table_xinfo(?1) WHERE "notnull")");
    check(sqlite3_bind_text(statement_.get(), 1, table.c_str(), -1, SQLITE_STATIC));
    while (next_row()) {
      const std::string_view name = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), 0));
      for (SourceColumn& column : columns) column.field.nullable &= column.field.name != name;
    }
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
  std::vector<unsigned> storage_classes_;  // A bit for each that a column's type was found with.
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace
}  // namespace inlay::sqlite

extern "C" INLAY_API void inlay_sqlite_open(const inlay::source::DatabaseRequest& request,
                                            inlay::source::DatabasePtr& out) {
  const std::string path = request.location.starts_with("file://") ? request.location.substr(7) : request.location;
  out =
      inlay::database::make_fragment(request, [path] { return std::make_unique<inlay::sqlite::SqliteSession>(path); });
}
