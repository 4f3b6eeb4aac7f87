#pragma once

#include <inlay/query.h>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "connectors/duckdb/catalog.h"
#include "connectors/duckdb/engine.h"
#include "connectors/duckdb/plan_summary.h"

namespace inlay::sql {

/// One query's connection to an engine, for one thread at a time.
class Session {
 public:
  /// Rewrites DuckDB's messages.
  using Explain = std::function<std::string(const std::string&)>;

  Session(std::vector<NamedSource> sources, const QueryOptions& options, Explain explain = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Makes `getvariable(name)` this constant. Unlike a parameter's, its value is known to the plan that is read for
  /// conditions.
  void set_variable(const std::string& name, const Value& value);

  /// Runs the statements, the last as far as its first rows. Those before it may only create things.
  void start(const std::string& sql, Parameters parameters = {});
  /// The result of the last statement, until another starts.
  duckdb_result* result() const noexcept { return result_.get(); }
  /// Its next rows, or null at its end.
  Chunk fetch();

  /// What the last statement's plan shows. Not every statement has one to read.
  const PlanSummary& plan() const noexcept { return plan_; }

  std::span<const NamedSource> sources() const noexcept { return catalog_.sources; }
  const AllocatorPtr& allocator() const noexcept { return catalog_.allocator; }

 private:
  Prepared prepare(const std::string& sql);
  void bind(duckdb_prepared_statement statement, Parameters parameters, std::set<const Parameter*>& used);
  void run(duckdb_prepared_statement statement);
  void read_plan(const std::string& sql, Parameters parameters);
  [[noreturn]] void fail_with(const char* message, duckdb_error_type type = DUCKDB_ERROR_INVALID);
  [[noreturn]] void fail_with_lost_error() const;

  // Each member is used by those after it.
  Catalog catalog_;
  QueryOptions options_;
  Explain explain_;
  EngineSettings settings_;
  Engine::Lease engine_;
  Connection connection_;
  InterruptWatcher watcher_;
  Result result_;
  PlanSummary plan_;

  // What it takes to run the last statement again.
  std::vector<std::pair<std::string, Value>> variables_;
  std::string sql_;
  std::vector<std::pair<std::string, Parameter>> parameters_;
};

}  // namespace inlay::sql
