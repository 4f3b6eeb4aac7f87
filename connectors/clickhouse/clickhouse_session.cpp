// ClickHouse, over HTTP in its Native format.

#include <fmt/ranges.h>
#include <inlay/dataset.h>

#include <random>

#include "base/fail.h"
#include "connectors/clickhouse/http_reply.h"
#include "connectors/clickhouse/native_block.h"
#include "connectors/database/database_fragment.h"
#include "connectors/database/sql.h"

namespace inlay::clickhouse {
namespace {

using namespace database;

std::string quote_name(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' || c == '\\' ? "\\" : "").push_back(c);
  return quoted + '`';
}

/// The server reads a number with a point as a float, and wraps a date that lies outside its column's range.
std::optional<std::string> clickhouse_literal(const DataType& type, const std::string& text) {
  if (type.is_string()) return fmt::format("unhex('{}')", in_hexadecimal(text));
  if (type.id() == TypeId::date32 && text >= "1971" && text < "2105") return fmt::format("toDate('{}')", text);
  return integer_literal(type, text);
}

/// `IN` is false for a null, and not null, so its negation would keep more rows than inlay's.
SourceColumn describe_column(std::string name, std::string_view type_name, const Relation& relation) {
  const std::optional<NativeType> type = NativeType::parse(type_name);
  const Field* const wanted = relation.wanted_for(name);
  if (!type || (wanted != nullptr && type->field.type.is_nested()))
    return {.field = {std::move(name), TypeId::string}, .is_printed = true};
  SourceColumn column{type->field};
  column.field.name = std::move(name);
  const bool is_number = column.field.type.is_integer() || column.field.type.id() == TypeId::date32;
  if (is_number) column.comparable = column.field.nullable ? Comparable::by_equality : Comparable::exactly;
  if (type->kind == NativeType::Kind::string) column.comparable = Comparable::by_equality;
  return column;
}

class ClickhouseSession final : public Session {
 public:
  ClickhouseSession(ServerAddress server, AllocatorPtr allocator)
      : server_(std::move(server)), allocator_(std::move(allocator)) {
    std::random_device random;
    query_id_ = fmt::format("inlay-{:08x}{:08x}{:08x}", random(), random(), random());
  }

  Dialect dialect() const override {
    return {.quote = quote_name, .literal = clickhouse_literal, .has_backslash_escapes = true};
  }

  /// As a subquery, a statement can only read. A table has its materialized columns too, which `SELECT *` leaves out.
  Description describe(const Relation& relation) override {
    send("DESCRIBE TABLE " + from_clause_of(relation), std::nullopt);
    Description description;
    while (next_row()) {
      if (reader_->column_count() < 3) fail(ErrorKind::corrupt, "the server's description of the columns is malformed");
      if (const std::string kind = text_of_cell(2); kind == "ALIAS" || kind == "EPHEMERAL") continue;
      description.columns.push_back(describe_column(text_of_cell(0), text_of_cell(1), relation));
    }
    return description;
  }

  void execute(const Selection& selection) override {
    std::vector<std::string> values;
    for (const SourceColumn& column : selection.columns) {
      values.push_back(fmt::format(fmt::runtime(column.is_printed ? "if(isNull({0}), NULL, toString({0}))" : "{}"),
                                   quote_name(column.field.name)));
    }
    if (values.empty()) values.emplace_back("1");
    const std::string from = from_clause_of(selection.relation);
    send(fmt::format("SELECT {} FROM {}{}", fmt::join(values, ", "), from, restrictions(dialect(), selection)),
         values.size());
  }

  bool next_row() override {
    try {
      for (++row_; row_ >= reader_->rows(); row_ = 0) {
        if (!reader_->next_block(column_count_)) return false;
      }
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::corrupt) reply_->throw_appended_error();
      throw;
    }
  }

  void decode(std::size_t column, ValueSink& sink) override { reader_->decode(column, row_, sink); }

  void cancel() noexcept override {
    try {
      const std::atomic<bool> never = false;
      HttpReply reply(server_, fmt::format("KILL QUERY WHERE query_id = '{}'", query_id_), "", never);
      reply.give_up_after(5);
      read_all(reply);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the server stops when it next sends.
    }
    is_cancelled_ = true;
  }

 private:
  std::string from_clause_of(const Relation& relation) const {
    return relation.query.empty() ? table_name(dialect(), relation) : fmt::format("({}\n)", relation.query);
  }

  void send(std::string sql, std::optional<std::size_t> column_count) {
    reader_.reset();
    reader_.emplace(reply_.emplace(server_, std::move(sql), query_id_, is_cancelled_), allocator_);
    column_count_ = column_count;
    row_ = 0;
  }

  std::string text_of_cell(std::size_t column) {
    ArrayBuilder builder(DataType{TypeId::string});
    ValueSink sink(builder);
    decode(column, sink);
    return std::string(builder.bytes_at(0));
  }

  const ServerAddress server_;
  const AllocatorPtr allocator_;
  std::string query_id_;
  std::atomic<bool> is_cancelled_ = false;
  std::optional<HttpReply> reply_;
  std::optional<NativeReader> reader_;
  std::optional<std::size_t> column_count_;
  std::size_t row_ = 0;
};

}  // namespace
}  // namespace inlay::clickhouse

extern "C" INLAY_API void inlay_clickhouse_open(const inlay::source::DatabaseRequest& request,
                                                inlay::source::DatabasePtr& out) {
  inlay::database::ServerAddress server(request.location, {"secure", "max_block_size"});
  server.complete_from_environment("CLICKHOUSE_USER", "CLICKHOUSE_PASSWORD");
  out = inlay::database::make_fragment(request, [server, allocator = request.options.allocator] {
    return std::make_unique<inlay::clickhouse::ClickhouseSession>(server, allocator);
  });
}
