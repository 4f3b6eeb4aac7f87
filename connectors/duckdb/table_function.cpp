#include "connectors/duckdb/table_function.h"

#include <algorithm>

#include "base/fail.h"
#include "connectors/duckdb/engine.h"
#include "connectors/duckdb/names.h"
#include "connectors/duckdb/shared_scan.h"

namespace inlay::sql {
namespace {

/// A source whose size is unknown is taken to be large, so that a join does not hold it in memory.
constexpr std::uint64_t presumed_rows = 10'000'000;

template <class T>
void destroy(void* object) noexcept {
  delete static_cast<T*>(object);
}

Catalog& catalog_at(void* extra_info) noexcept { return **static_cast<Catalog**>(extra_info); }

/// No exception may pass through the C API.
template <class Info, class Action>
void guarded(Info info, void* extra_info, void (*set_error)(Info, const char*), const Action& action) noexcept {
  try {
    action(catalog_at(extra_info));
  } catch (...) {
    catalog_at(extra_info).note_failure(std::current_exception());
    set_error(info, "a source has failed");
  }
}

/// A column that DuckDB cannot hold gets a type all the same. Only a scan that reads it fails.
LogicalType declared_type(const Catalog& catalog, const Field& field) {
  try {
    return InboundColumn(catalog.connection, field, {}).type();
  } catch (const Error&) {
    return LogicalType(duckdb_create_logical_type(field.type.is_number() ? DUCKDB_TYPE_DOUBLE : DUCKDB_TYPE_VARCHAR));
  }
}

void bind_scan(duckdb_bind_info info) {
  guarded(info, duckdb_bind_get_extra_info(info), duckdb_bind_set_error, [&](const Catalog& catalog) {
    const EngineValue argument(duckdb_bind_get_parameter(info, 0));
    const auto position = static_cast<std::size_t>(duckdb_get_int64(argument.get()));
    if (position >= catalog.sources.size()) fail(ErrorKind::invalid_input, "there is no source {}", position);
    const NamedSource& source = catalog.sources[position];
    const Schema& schema = source.rows.schema();

    std::vector<std::string> names{"inlay: placeholder"};
    for (const Field& field : schema.fields()) names.push_back(field.name.substr(0, field.name.find('\0')));
    make_distinct(names);
    duckdb_bind_add_result_column(info, names[0].c_str(), declared_type(catalog, {.type = TypeId::boolean}).get());
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const std::string& name = names[placeholder_columns + i];
      duckdb_bind_add_result_column(info, name.c_str(), declared_type(catalog, schema[i]).get());
    }
    duckdb_bind_set_cardinality(info, source.estimated_rows.value_or(presumed_rows), false);
    duckdb_bind_set_bind_data(info, new std::size_t(position), destroy<std::size_t>);
  });
}

void begin_scan(duckdb_init_info info) {
  guarded(info, duckdb_init_get_extra_info(info), duckdb_init_set_error, [&](const Catalog& catalog) {
    std::vector<std::size_t> columns(duckdb_init_get_column_count(info));
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = duckdb_init_get_column_index(info, i);
    if (columns == std::vector<std::size_t>{0}) columns.clear();
    for (std::size_t& column : columns) {
      if (column < placeholder_columns) fail(ErrorKind::invalid_input, "a query reads a source by its name");
      column -= placeholder_columns;
    }
    const std::size_t source = *static_cast<std::size_t*>(duckdb_init_get_bind_data(info));
    auto* const scan = new SharedScan(catalog, source, std::move(columns));
    duckdb_init_set_init_data(info, scan, destroy<SharedScan>);
    // Where the order of the rows shows in the result, DuckDB uses one thread whatever this says.
    duckdb_init_set_max_threads(info, scan->engine_threads());
  });
}

void begin_thread(duckdb_init_info info) {
  guarded(info, duckdb_init_get_extra_info(info), duckdb_init_set_error, [&](const Catalog&) {
    duckdb_init_set_init_data(info, new SharedScan::Cursor, destroy<SharedScan::Cursor>);
  });
}

void scan_chunk(duckdb_function_info info, duckdb_data_chunk output) {
  guarded(info, duckdb_function_get_extra_info(info), duckdb_function_set_error, [&](const Catalog&) {
    SharedScan& scan = *static_cast<SharedScan*>(duckdb_function_get_init_data(info));
    scan.fill(*static_cast<SharedScan::Cursor*>(duckdb_function_get_local_init_data(info)), output);
  });
}

void replace_name(duckdb_replacement_scan_info info, const char* name, void* extra_info) {
  const std::optional<std::size_t> position = catalog_at(extra_info).find(name);
  if (!position) return;
  duckdb_replacement_scan_set_function_name(info, "inlay_table");
  duckdb_replacement_scan_add_parameter(info,
                                        EngineValue(duckdb_create_int64(static_cast<std::int64_t>(*position))).get());
}

}  // namespace

void register_sources(duckdb_database database, duckdb_connection connection, Catalog** current) {
  const Owned<duckdb_table_function, duckdb_destroy_table_function> owned(duckdb_create_table_function());
  duckdb_table_function function = owned.get();
  duckdb_table_function_set_name(function, scan_function.data());
  duckdb_table_function_add_parameter(function, LogicalType(duckdb_create_logical_type(DUCKDB_TYPE_BIGINT)).get());
  duckdb_table_function_set_extra_info(function, static_cast<void*>(current), nullptr);
  duckdb_table_function_set_bind(function, bind_scan);
  duckdb_table_function_set_init(function, begin_scan);
  duckdb_table_function_set_local_init(function, begin_thread);
  duckdb_table_function_set_function(function, scan_chunk);
  duckdb_table_function_supports_projection_pushdown(function, true);
  if (duckdb_register_table_function(connection, function) != DuckDBSuccess) throw std::bad_alloc();
  execute(connection,
          R"(CREATE MACRO inlay_table(n) AS TABLE SELECT * EXCLUDE ("inlay: placeholder") FROM inlay_scan(n))");
  duckdb_add_replacement_scan(database, replace_name, static_cast<void*>(current), nullptr);
}

}  // namespace inlay::sql
