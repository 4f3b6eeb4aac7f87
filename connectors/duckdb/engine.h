#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/duckdb/handles.h"

namespace inlay::sql {

class Catalog;

/// The table functions that change settings in spite of the lock, and those that run SQL which might call them. DuckDB
/// cannot drop them, so macros hide them, and a Session refuses SQL that reaches past those into the catalog `system`.
constexpr std::string_view hidden_functions[] = {"enable_logging", "enable_profiling", "query",
                                                 "json_execute_serialized_sql"};
constexpr std::string_view locked_message =
    "the settings of the engine are locked, and no function may change them or run other SQL";

struct EngineSettings {
  int threads = 1;
  std::optional<std::size_t> memory_limit{};
  bool may_spill = true;  ///< DuckDB has no safe cipher of its own, so what it spills is in the clear.

  bool operator==(const EngineSettings&) const = default;
};

/// A DuckDB database in memory, for one query at a time. Its settings are locked: it loads no extension, and opens no
/// file outside its spill folder. That folder is private to the user, and exists only while the engine is lent.
class Engine {
 public:
  struct Returner {
    void operator()(Engine* engine) const noexcept;
  };
  using Lease = std::unique_ptr<Engine, Returner>;

  /// Starting an engine takes longer than many a query, so the one that was returned last is kept for the next.
  /// The catalog must outlive the lease, and the lease its connections.
  static Lease lend(const EngineSettings& settings, Catalog& catalog);

  explicit Engine(const EngineSettings& settings);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  Connection connect() const;
  /// For an engine that may hold what a query has created, or that a failure may have left unusable.
  void retire() noexcept { is_retired_ = true; }

 private:
  void open();
  bool has_folder_it_needs() const noexcept { return has_spill_folder_ || !settings_.may_spill; }

  const EngineSettings settings_;
  const pid_t process_;
  std::string spill_folder_;  ///< Empty if none may or could be made.
  bool has_spill_folder_ = false;
  bool is_retired_ = false;
  Catalog* catalog_ = nullptr;
  Owned<duckdb_database, duckdb_close> database_;
};

/// Runs statements of our own.
void execute(duckdb_connection connection, const char* sql);

}  // namespace inlay::sql
