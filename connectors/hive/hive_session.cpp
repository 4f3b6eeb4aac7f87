// HiveServer2, as Hive, Impala and Spark serve it, by Thrift's binary protocol.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/fail.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/sql.h"
#include "connectors/hive/channel.h"
#include "connectors/hive/hive_columns.h"

namespace inlay::hive {
namespace {

using namespace database;
using Client = wire::ServerClient;

/// The protocol's versions count from 0. From the sixth on, rows come column by column.
constexpr int columnar_protocol = 5;
constexpr int newest_protocol = 9;

enum class OperationState { initialised = 0, running = 1, finished = 2, pending = 7 };

std::string quote_name(std::string_view name) {
  // The server replaces variables before it parses a statement, even inside quotes.
  if (name.find("${") != std::string_view::npos)
    fail(ErrorKind::invalid_input, "Hive would take a part of the name {} for a variable", quote(name));
  return enclosed(name, '`');
}

class HiveSession final : public Session {
 public:
  explicit HiveSession(ServerAddress server) : server_(std::move(server)), channel_(server_) {
    wire::OpenRequest request;
    request.protocol = newest_protocol;
    if (!server_.user.empty()) request.__set_user(server_.user);
    if (!server_.database.empty()) request.__set_settings({{"use:database", server_.database}});
    const wire::OpenReply reply = channel_.call(&Client::OpenSession, request);
    if (reply.protocol < columnar_protocol)
      fail(ErrorKind::unsupported, "the server is too old: it does not send rows by columns");
    session_.session = reply.session;
  }

  ~HiveSession() override {
    try {
      channel_.call(&Client::CloseSession, session_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the server also closes it with the connection.
    }
  }

  Dialect dialect() const override {
    return {.quote = quote_name, .literal = integer_literal, .has_backslash_escapes = true};
  }

  Description describe(const Relation& relation) override {
    const std::string from =
        relation.query.empty() ? table_name(dialect(), relation) + " q" : fmt::format("({}\n) q", relation.query);
    run(fmt::format("SELECT * FROM {} LIMIT 0", from));
    const wire::SchemaReply reply = channel_.call(&Client::GetResultSetMetadata, operation_);
    Description description;
    std::ranges::transform(reply.schema.columns, std::back_inserter(description.columns), describe_column);
    // Hive puts the alias before each name.
    const auto has_alias = [](const SourceColumn& column) { return column.field.name.starts_with("q."); };
    if (std::ranges::all_of(description.columns, has_alias)) {
      for (SourceColumn& column : description.columns) column.field.name.erase(0, 2);
    }
    const auto is_timestamp = [](const SourceColumn& column) { return column.field.type.id() == TypeId::timestamp; };
    if (std::ranges::any_of(description.columns, is_timestamp))
      retype_spark_timestamps("SELECT * FROM " + from, description.columns);
    return description;
  }

  void execute(const Selection& selection) override {
    types_.clear();
    bool has_instants = false;
    for (const SourceColumn& column : selection.columns) {
      types_.push_back(column.wire_type);
      has_instants |= column.is_printed;
    }
    if (has_instants) run("SET TIME ZONE 'UTC'");
    run(select_statement(dialect(), selection));
  }

  bool next_row() override {
    for (++row_; row_ >= row_count_; row_ = 0) {
      if (!fetch()) return false;
    }
    return true;
  }

  void decode(std::size_t column, ValueSink& sink) override {
    decode_value(rows_.columns[column], types_[column], row_, sink);
  }

  /// A server that closes a session when its connection ends may not have got to that yet, so this asks too.
  void cancel() noexcept override {
    is_cancelled_ = true;
    try {
      const std::lock_guard lock(mutex_);
      Channel(server_).call(&Client::CancelOperation, operation_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there may be no operation yet.
    }
    channel_.break_connection();
  }

 private:
  /// Waits until the statement's rows can be fetched.
  void run(const std::string& sql) {
    wire::StatementRequest request;
    request.session = session_.session;
    request.sql = sql;
    request.is_asynchronous = true;
    const wire::StatementReply reply = channel_.call(&Client::ExecuteStatement, request);
    {
      const std::lock_guard lock(mutex_);
      operation_.operation = reply.operation;
    }
    row_ = row_count_ = 0;
    for (std::chrono::milliseconds pause(1); !has_finished();
         pause = std::min(2 * pause, std::chrono::milliseconds(50))) {
      std::this_thread::sleep_for(pause);
    }
  }

  bool has_finished() {
    if (is_cancelled_) fail(ErrorKind::io, "interrupted");
    const wire::ProgressReply progress = channel_.call(&Client::GetOperationStatus, operation_);
    switch (OperationState{progress.state}) {
      case OperationState::finished: return true;
      case OperationState::initialised:
      case OperationState::pending:
      case OperationState::running: return false;
    }
    fail_with_message(progress.message.empty() ? "the statement was cancelled, or timed out" : progress.message);
  }

  /// Hive and Spark end with no rows, and never say that there are more. Impala may give none while it still works.
  bool fetch() {
    constexpr std::int64_t usual_bytes = 8 << 20;
    wire::FetchRequest request;
    request.operation = operation_.operation;
    request.max_rows = row_count_ == 0 ? 256 : std::clamp<std::int64_t>(usual_bytes / bytes_per_row(), 1, 50'000);
    wire::FetchReply reply = channel_.call(&Client::FetchResults, request);
    rows_ = std::move(reply.rows);
    if (rows_.__isset.packed_columns) {
      fail(ErrorKind::unsupported,
           "the server packs its rows; turn off hive.server2.thrift.resultset.serialize.in.tasks");
    }
    row_count_ = rows_.columns.empty() ? 0 : length_of(rows_.columns[0]);
    const auto is_whole = [&](const wire::Column& column) { return length_of(column) == row_count_; };
    if (row_count_ != 0 && (rows_.columns.size() < types_.size() || !std::ranges::all_of(rows_.columns, is_whole))) {
      fail(ErrorKind::corrupt, "the server has sent rows that lack values");
    }
    return row_count_ != 0 || reply.has_more;
  }

  std::int64_t bytes_per_row() const {
    std::size_t bytes = 0;
    for (const wire::Column& column : rows_.columns) {
      for (const std::string& text : (column.__isset.texts ? column.texts : column.binaries).values)
        bytes += text.size();
    }
    return static_cast<std::int64_t>(bytes / row_count_ + sizeof(std::string) * rows_.columns.size());
  }

  /// Spark describes its instants and its local times alike, as Hive's local ones, and prints the instants in the
  /// session's zone. Only Spark knows the statement that tells them apart.
  void retype_spark_timestamps(const std::string& sql, std::span<SourceColumn> columns) {
    try {
      run("DESCRIBE QUERY " + sql);
    } catch (const Error&) {
      run("SELECT 1");  // The failure was no refusal if this fails too.
      return;
    }
    for (SourceColumn& column : columns) {
      if (!next_row() || rows_.columns.size() < 2 || !rows_.columns[1].__isset.texts) break;
      if (column.field.type.id() != TypeId::timestamp) continue;
      column.is_printed = rows_.columns[1].texts.values[row_] == "timestamp";
      column.field.type = DataType::timestamp(TimeUnit::microseconds, column.is_printed ? "UTC" : "");
    }
  }

  const ServerAddress server_;
  Channel channel_;
  wire::SessionRequest session_;
  std::mutex mutex_;  // For changing the operation, which `cancel` reads.
  wire::OperationRequest operation_;
  std::atomic<bool> is_cancelled_ = false;

  std::vector<std::uint32_t> types_;
  wire::Rows rows_;
  std::size_t row_count_ = 0;
  std::size_t row_ = 0;
};

}  // namespace
}  // namespace inlay::hive

extern "C" INLAY_API void inlay_hive_open(const inlay::source::DatabaseRequest& request,
                                          inlay::source::DatabasePtr& out) {
  inlay::database::ServerAddress server(request.location, {"sasl", "ssl"});
  server.complete_from_environment("HIVE_USER", "HIVE_PASSWORD");
  out =
      inlay::database::make_fragment(request, [server] { return std::make_unique<inlay::hive::HiveSession>(server); });
}
