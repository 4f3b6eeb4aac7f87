#include "connectors/duckdb/session.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/tasks.h"
#include "base/utf8.h"
#include "connectors/duckdb/sql_text.h"
#include "connectors/duckdb/top_rows.h"

namespace inlay::sql {
namespace {

AllocatorPtr scan_allocator(const QueryOptions& options) {
  constexpr std::size_t least = std::size_t{32} << 20;
  if (!options.memory_limit) return nullptr;
  if (*options.memory_limit < least) fail(ErrorKind::invalid_input, "option `memory_limit` must be at least 32MiB");
  return Allocator::create("a quarter of option `memory_limit`", *options.memory_limit / 4);
}

EngineSettings engine_settings(const QueryOptions& options, const Catalog& catalog) {
  return {catalog.threads, options.memory_limit ? std::optional(*options.memory_limit / 2) : std::nullopt,
          options.may_spill && std::ranges::none_of(catalog.sources, &Scanner::has_keys, &NamedSource::rows)};
}

void check_text(const std::string& sql) {
  if (sql.find('\0') != std::string::npos || !is_utf8(sql)) fail(ErrorKind::invalid_input, "the SQL is not UTF-8 text");
  const auto is_called = [&](std::string_view function) { return may_call(sql, function); };
  if (may_have_word(sql, "system") && std::ranges::any_of(hidden_functions, is_called))
    fail(ErrorKind::invalid_input, "{}; if such a name is only in a string or a comment, pass the text as a parameter",
         locked_message);
}

/// DuckDB's messages quote the query and the data, and have a line that points at the mistake.
std::string printable_lines(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.empty()) lines.append(lines.empty() ? "" : "\n").append(printable(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

/// In place of DuckDB's advice, which is about settings and tables that a query does not have.
std::string with_own_advice(const std::string& message, std::span<const NamedSource> sources, bool may_spill) {
  const std::string cause = message.substr(0, message.find('\n'));
  if (message.starts_with("Out of Memory Error")) {
    return cause + "; the engine gets half of option `memory_limit`" +
           (may_spill ? "" : ", and spills no rows that must stay encrypted on disk");
  }
  if (message.starts_with("Permission Error")) return cause + "; a query reads only the sources that it is given";
  for (const std::string_view name : hidden_functions) {
    if (message.starts_with(fmt::format("Binder Error: Macro {}(", name))) return std::string(locked_message);
  }
  if (!message.starts_with("Catalog Error: Table with name")) return message;
  std::vector<std::string> names;
  for (const NamedSource& source : sources) names.push_back(quote(source.name));
  return names.empty() ? cause + " The query has no sources."
                       : fmt::format("{} The sources are {}.", cause, fmt::join(names, ", "));
}

}  // namespace

Session::Session(std::vector<NamedSource> sources, const QueryOptions& options, Explain explain)
    : catalog_(std::move(sources), TaskGroup(options.threads).threads(), scan_allocator(options)),
      options_(options),
      explain_(std::move(explain)),
      settings_(engine_settings(options, catalog_)),
      engine_(Engine::lend(settings_, catalog_)),
      connection_(engine_->connect()),
      watcher_(connection_.get(), catalog_.is_stopped) {
  catalog_.connection = connection_.get();
  // A statement is planned twice, and `now()` must be the same both times.
  execute(connection_.get(), "BEGIN");
}

Session::~Session() {
  // Closing the connection waits for its tasks, which may be waiting for a source.
  *catalog_.is_stopped = true;
  duckdb_interrupt(connection_.get());
}

void Session::fail_with(const char* message, duckdb_error_type type) {
  if (type == DUCKDB_ERROR_INTERNAL || type == DUCKDB_ERROR_FATAL) engine_->retire();
  if (*catalog_.is_stopped) throw Error(ErrorKind::io, "interrupted", {}, std::errc::interrupted);
  catalog_.throw_noted_failure();
  if (type == DUCKDB_ERROR_INTERRUPT && catalog_.threads > 1) fail_with_lost_error();
  const std::string text =
      with_own_advice(message != nullptr ? message : "DuckDB has failed", catalog_.sources, settings_.may_spill);
  const ErrorKind kind = type == DUCKDB_ERROR_OUT_OF_MEMORY ? ErrorKind::limit
                         : type == DUCKDB_ERROR_IO          ? ErrorKind::io
                                                            : ErrorKind::invalid_input;
  throw Error(kind, printable_lines(explain_ ? explain_(text) : text));
}

// A worker that fails interrupts the query's other threads. If the caller's fetch sees that before it sees the failure,
// DuckDB 1.5 reports the interruption and discards the error (SimpleBufferedData::ExecuteTaskInternal). An engine
// without workers cannot lose it, so such an engine runs the statement again, and its rows are dropped.
void Session::fail_with_lost_error() const {
  QueryOptions serial = options_;
  serial.threads = 1;
  Session again(catalog_.sources, serial, explain_);
  try {
    for (const auto& [name, value] : variables_) again.set_variable(name, value);
    again.start(sql_, parameters_);
    while (again.fetch()) {
    }
  } catch (const Error&) {
    // No source failed in the first run, so this would not be its cause. A pipe, for one, cannot be read twice.
    if (!again.catalog_.has_noted_failure()) throw;
  }
  fail(ErrorKind::invalid_input,
       "the query failed, and DuckDB lost the cause; run it with option `threads` set to 1 to see that");
}

Prepared Session::prepare(const std::string& sql) {
  Prepared statement;
  const duckdb_state state = duckdb_prepare(connection_.get(), sql.c_str(), Out(statement));
  if (state != DuckDBSuccess) fail_with(duckdb_prepare_error(statement.get()));
  return statement;
}

void Session::run(duckdb_prepared_statement statement) {
  result_ = Result(new duckdb_result{});
  if (duckdb_execute_prepared_streaming(statement, result_.get()) == DuckDBSuccess) return;
  fail_with(duckdb_result_error(result_.get()), duckdb_result_error_type(result_.get()));
}

void Session::bind(duckdb_prepared_statement statement, Parameters parameters, std::set<const Parameter*>& used) {
  for (std::size_t index = 1; index <= duckdb_nparams(statement); ++index) {
    const std::string name = take_text(duckdb_parameter_name(statement, index));
    const Parameter* const parameter = find_parameter(parameters, name);
    if (parameter == nullptr) fail(ErrorKind::invalid_input, "the parameter {} has no value", quote(name));
    if (duckdb_bind_value(statement, index, to_engine_value(parameter->value()).get()) != DuckDBSuccess) {
      fail_with(duckdb_prepare_error(statement));
    }
    used.insert(parameter);
  }
}

void Session::set_variable(const std::string& name, const Value& value) {
  variables_.emplace_back(name, value);
  const Prepared statement = prepare(fmt::format("SET VARIABLE {} = $1", name));
  duckdb_bind_value(statement.get(), 1, to_engine_value(value).get());
  run(statement.get());
}

void Session::read_plan(const std::string& sql, Parameters parameters) {
  // That optimiser hides a long list of values in a join, which is faster to run.
  const bool has_list = may_have_word(sql, "in");
  if (has_list) run(prepare("SET disabled_optimizers = 'in_clause'").get());
  const Prepared statement = prepare("SELECT json_serialize_plan($1::VARCHAR, optimize := true, skip_null := true)");
  duckdb_bind_varchar_length(statement.get(), 1, sql.data(), sql.size());
  run(statement.get());
  const Chunk row = fetch();
  fetch();  // A statement that is left unfinished would end the transaction.
  if (has_list) run(prepare("RESET disabled_optimizers").get());
  auto* const text = static_cast<duckdb_string_t*>(duckdb_vector_get_data(duckdb_data_chunk_get_vector(row.get(), 0)));
  plan_ = summarize_plan({duckdb_string_t_data(text), duckdb_string_t_length(*text)}, catalog_.sources, parameters);
  catalog_.uses = plan_.uses;
  for (std::size_t i = 0; i < catalog_.uses.size(); ++i) {
    catalog_.uses[i].filter = filter_for_top_rows(catalog_.sources[i], plan_.uses[i], catalog_);
  }
}

void Session::start(const std::string& sql, Parameters parameters) {
  check_text(sql);
  sql_ = sql;
  parameters_.assign(parameters.begin(), parameters.end());
  catalog_.uses.assign(catalog_.sources.size(), {});
  Owned<duckdb_extracted_statements, duckdb_destroy_extracted> statements;
  const std::size_t count = duckdb_extract_statements(connection_.get(), sql.c_str(), Out(statements));
  if (count == 0) {
    const char* const error = duckdb_extract_statements_error(statements.get());
    fail_with(error != nullptr ? error : "the SQL has no statement");
  }
  std::set<const Parameter*> used;
  for (std::size_t i = 0; i < count; ++i) {
    Prepared statement;
    const duckdb_state state =
        duckdb_prepare_extracted_statement(connection_.get(), statements.get(), i, Out(statement));
    if (state != DuckDBSuccess) fail_with(duckdb_prepare_error(statement.get()));
    const duckdb_statement_type type = duckdb_prepared_statement_type(statement.get());
    const bool is_last = i + 1 == count;
    const bool gives_rows = type == DUCKDB_STATEMENT_TYPE_SELECT || type == DUCKDB_STATEMENT_TYPE_EXPLAIN;
    // PIVOT is two statements, of which the first creates a type.
    if (is_last ? !gives_rows : type != DUCKDB_STATEMENT_TYPE_CREATE) {
      fail(ErrorKind::invalid_input, "a query is one statement that reads rows, with only CREATE statements before it");
    }
    bind(statement.get(), parameters, used);
    for (const auto& [name, value] : is_last ? parameters : Parameters()) {
      if (!used.contains(&value))
        fail(ErrorKind::invalid_input, "the SQL has no use for the parameter {}", quote(name));
    }
    if (count > 1 || type != DUCKDB_STATEMENT_TYPE_SELECT) {
      engine_->retire();
    } else if (!catalog_.sources.empty()) {
      read_plan(sql, parameters);
    }
    run(statement.get());
  }
}

Chunk Session::fetch() {
  watcher_.follow_caller();
  Chunk chunk(duckdb_fetch_chunk(*result_));
  const char* const error = chunk ? nullptr : duckdb_result_error(result_.get());
  if (error != nullptr || *catalog_.is_stopped) fail_with(error, duckdb_result_error_type(result_.get()));
  return chunk;
}

}  // namespace inlay::sql
