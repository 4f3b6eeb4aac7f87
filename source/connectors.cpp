#include "source/connectors.h"

#include <dlfcn.h>
#include <inlay/settings.h>
#include <unistd.h>

#include <algorithm>

#include "base/database_location.h"
#include "base/fail.h"
#include "io/paths.h"

namespace inlay {
namespace {

struct Connector {
  std::string_view name;
  std::string_view packages;  ///< What it is built with, by Debian's names where Debian has it.
};

constexpr Connector known_connectors[] = {
    {"remote", "libcurl4-openssl-dev, libssl-dev and libpugixml-dev"},
    {"crypto", "libssl-dev"},
    {"sqlite", "libsqlite3-dev"},
    {"postgresql", "libpq-dev"},
    {"mysql", "libmariadb-dev"},
    {"clickhouse", "libcurl4-openssl-dev"},
    {"hive", "libssl-dev"},
    {"odbc", "unixodbc-dev"},
    {"flight", "libgrpc-dev and libprotozero-dev"},
    {"duckdb", "DuckDB 1.5 (libduckdb.so and duckdb.h), give CMake their folder as DUCKDB_ROOT"},
    {"orc", "Apache ORC 2.3 (conda-forge's orc), give CMake its prefix as ORC_ROOT"},
};

#ifdef INLAY_IS_STATIC
constexpr std::string_view how_to_rebuild = "build inlay again with BUILD_SHARED_LIBS=ON";
#else
constexpr std::string_view how_to_rebuild = "build inlay again";
#endif

std::string library_name(std::string_view connector) {
  return fmt::format("libinlay_{}.so.{}", connector, INLAY_ABI_VERSION);
}

/// The one beside this library comes from the same build or installation. Empty if there is none.
std::string library_beside(std::string_view connector) {
  Dl_info self{};
  const bool is_located = ::dladdr(reinterpret_cast<void*>(&installed_connectors), &self) != 0;
  const std::string path = join_path(parent_path(is_located ? self.dli_fname : ""), library_name(connector));
  return path.find('/') != std::string::npos && ::access(path.c_str(), F_OK) == 0 ? path : "";
}

}  // namespace

std::vector<std::string> installed_connectors() {
  std::vector<std::string> names;
  for (const Connector& connector : known_connectors) {
    const bool is_linked = connector.name == "remote" && inlay_remote_file_system != nullptr;
    if (is_linked || !library_beside(connector.name).empty()) names.emplace_back(connector.name);
  }
  return names;
}

void* source::load_connector(std::string_view connector, std::string_view job, std::string_view purpose) {
  const std::string beside = library_beside(connector);
  // A connector binds its own calls at once. To bind all of its dependency's too takes longer than a small job.
  void* const library = ::dlopen((beside.empty() ? library_name(connector) : beside).c_str(), RTLD_LAZY);
  void* const entry =
      library != nullptr ? ::dlsym(library, fmt::format("inlay_{}_{}", connector, job).c_str()) : nullptr;
  if (entry != nullptr) return entry;
  const std::string_view packages = std::ranges::find(known_connectors, connector, &Connector::name)->packages;
  fail(ErrorKind::unsupported, "{} needs inlay's {} library, which cannot be loaded: {}; install {}, and {}", purpose,
       connector, ::dlerror(), packages, how_to_rebuild);
}

bool source::is_sqlite_file(const RandomAccessFile& file) {
  constexpr std::string_view signature("SQLite format 3\0", 16);
  return file.size() >= signature.size() && file.read({0, signature.size()}).text() == signature;
}

source::DatabasePtr source::open_database(const DatabaseRequest& request) {
  const std::string_view server = database_connector_of(request.location);
  void* const entry =
      load_connector(server.empty() ? "sqlite" : server, "open", server == "flight" ? "Arrow Flight" : "this database");
  DatabasePtr fragment;
  reinterpret_cast<OpenDatabase*>(entry)(request, fragment);
  return fragment;
}

}  // namespace inlay
