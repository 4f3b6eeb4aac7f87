#include "connectors/duckdb/engine.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/fail.h"
#include "connectors/duckdb/table_function.h"
#include "io/local_file.h"

namespace inlay::sql {
namespace {

/// It is never destroyed, since DuckDB's own static objects may go first.
std::atomic<Engine*> idle_engine = nullptr;

std::vector<std::pair<const char*, std::string>> configuration(const EngineSettings& settings,
                                                               const std::string& spill_folder) {
  std::vector<std::pair<const char*, std::string>> values = {
      {"autoinstall_known_extensions", "false"}, {"autoload_known_extensions", "false"},
      {"allow_community_extensions", "false"},   {"allow_persistent_secrets", "false"},
      {"temp_directory", spill_folder},          {"threads", std::to_string(settings.threads)},
  };
  if (settings.memory_limit) values.emplace_back("memory_limit", fmt::format("{}B", *settings.memory_limit));
  return values;
}

}  // namespace

void execute(duckdb_connection connection, const char* sql) {
  const Result result(new duckdb_result{});
  if (duckdb_query(connection, sql, result.get()) == DuckDBSuccess) return;
  fail(ErrorKind::unsupported, "DuckDB {} cannot be set up: {}", duckdb_library_version(),
       printable(duckdb_result_error(result.get())));
}

Engine::Engine(const EngineSettings& settings)
    : settings_(settings),
      process_(::getpid()),
      spill_folder_(std::filesystem::absolute(temporary_folder()) / "inlay-sql-XXXXXX"),
      has_spill_folder_(settings.may_spill && ::mkdtemp(spill_folder_.data()) != nullptr) {
  if (!has_spill_folder_) spill_folder_.clear();  // Most queries need none.
}

Engine::~Engine() {
  database_.reset();
  std::error_code ignored;
  if (has_spill_folder_) std::filesystem::remove_all(spill_folder_, ignored);
}

void Engine::open() {
  Owned<duckdb_config, duckdb_destroy_config> config;
  if (duckdb_create_config(Out(config)) != DuckDBSuccess) throw std::bad_alloc();
  for (const auto& [name, value] : configuration(settings_, spill_folder_)) {
    if (duckdb_set_config(config.get(), name, value.c_str()) == DuckDBSuccess) continue;
    fail(ErrorKind::unsupported, "DuckDB {} refuses the setting {}", duckdb_library_version(), name);
  }
  char* error = nullptr;
  if (duckdb_open_ext(nullptr, Out(database_), config.get(), &error) != DuckDBSuccess) {
    fail(ErrorKind::unsupported, "DuckDB does not start: {}", printable(take_text(error)));
  }
  const Connection connection = connect();
  register_sources(database_.get(), connection.get(), &catalog_);
  for (const std::string_view name : hidden_functions) {
    execute(connection.get(),
            fmt::format("CREATE MACRO {}() AS TABLE SELECT error('{}')", name, locked_message).c_str());
  }
  execute(connection.get(),
          "SET enable_external_access = false; SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';"
          "SET allowed_configs = ['disabled_optimizers']; SET lock_configuration = true");
}

Connection Engine::connect() const {
  Connection connection;
  if (duckdb_connect(database_.get(), Out(connection)) != DuckDBSuccess) throw std::bad_alloc();
  return connection;
}

Engine::Lease Engine::lend(const EngineSettings& settings, Catalog& catalog) {
  Engine* const idle = idle_engine.exchange(nullptr);
  // The child of a fork lacks the engine's threads, so it can neither use nor close it.
  std::unique_ptr<Engine> engine(idle != nullptr && idle->process_ == ::getpid() ? idle : nullptr);
  if (engine && engine->settings_ != settings) engine.reset();
  if (engine && settings.may_spill) engine->has_spill_folder_ = ::mkdir(engine->spill_folder_.c_str(), S_IRWXU) == 0;
  if (!engine || !engine->has_folder_it_needs()) {
    engine = std::make_unique<Engine>(settings);
    engine->open();
  }
  engine->catalog_ = &catalog;
  return Lease(engine.release());
}

void Engine::Returner::operator()(Engine* engine) const noexcept {
  engine->catalog_ = nullptr;
  if (!engine->is_retired_ && (!engine->settings_.may_spill || ::rmdir(engine->spill_folder_.c_str()) == 0)) {
    engine->has_spill_folder_ = false;
    engine = idle_engine.exchange(engine);
  }
  if (engine != nullptr && engine->process_ == ::getpid()) delete engine;
}

}  // namespace inlay::sql
