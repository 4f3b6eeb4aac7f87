#pragma once

#include <inlay/query.h>

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/duckdb/handles.h"
#include "connectors/duckdb/interruption.h"
#include "connectors/duckdb/source_use.h"

namespace inlay::sql {

/// One query's sources, and what their scans share. DuckDB's threads use it, so only `note_failure` changes it while
/// a statement runs.
class Catalog {
 public:
  /// Throws ErrorKind::invalid_input if two sources have one name. Those without a name are known by their position.
  Catalog(std::vector<NamedSource> its_sources, int its_threads, AllocatorPtr its_allocator);

  std::optional<std::size_t> find(std::string_view name) const;

  /// DuckDB passes on only the text of an error, so the first is kept here for the caller.
  void note_failure(std::exception_ptr failure) noexcept;
  bool has_noted_failure();
  void throw_noted_failure();

  const std::vector<NamedSource> sources;
  const int threads;
  const AllocatorPtr allocator;
  const StopFlag is_stopped = std::make_shared<std::atomic<bool>>(false);
  std::vector<SourceUse> uses;  ///< What the statement needs of each source.
  duckdb_connection connection = nullptr;

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace inlay::sql
