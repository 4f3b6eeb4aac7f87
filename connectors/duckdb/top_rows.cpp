#include "connectors/duckdb/top_rows.h"

#include <fmt/format.h>

#include <cmath>

#include "connectors/duckdb/outbound.h"
#include "connectors/duckdb/pushdown.h"

namespace inlay::sql {

std::size_t pieces_to_rank(const NamedSource& source, const TopRows& top, const Catalog& catalog) {
  // More top rows than one in so many would leave few pages to skip.
  constexpr std::uint64_t rows_per_top_row = 10'000;
  const Field& key = source.rows.schema()[top.column];
  const DataType& type = key.type.value_type();
  const bool is_comparable =
      type.is_number() || type.is_string() || type.id() == TypeId::date32 || type.id() == TypeId::timestamp;
  if (!is_comparable || source.estimated_rows.value_or(0) / rows_per_top_row < std::max<std::uint64_t>(top.count, 10))
    return 0;
  // Only files have pieces, so nothing else is read twice.
  return source.rows.narrowed({.columns = {key.name}, .threads = catalog.threads}, catalog.allocator).pieces().size();
}

std::string last_key_sql(std::size_t source, const TopRows& top) {
  return fmt::format("SELECT #{} FROM inlay_table({}) ORDER BY 1 {} NULLS {} LIMIT 1 OFFSET {}", top.column + 1, source,
                     top.is_descending ? "DESC" : "ASC", top.has_nulls_first ? "FIRST" : "LAST", top.count - 1);
}

std::optional<Expression> bound_of(duckdb_data_chunk last_key, const Schema& schema, const TopRows& top) try {
  duckdb_vector vector = duckdb_data_chunk_get_vector(last_key, 0);
  const OutboundColumn column("", LogicalType(duckdb_vector_get_column_type(vector)).get());
  ArrayBuilder builder(column.field());
  column.append(vector, {0, 1}, builder);
  const Value key(column.field(), builder.finish(), 0);

  const ColumnRef reference(schema[top.column].name);
  if (key.is_null()) return top.has_nulls_first ? std::optional(reference.is_null()) : std::nullopt;
  if (key.type().is_floating() && !std::isfinite(key.as_double())) return std::nullopt;
  const Literal literal = key.type().is_floating() ? Literal(key.as_double()) : Literal(key);
  const Expression bound = comparison_in_sql(
      reference, key.type(), top.is_descending ? Comparison::greater_equal : Comparison::less_equal, literal);
  (void)filter_rows(Table(schema, {}), bound);  // This refuses what a scan would.
  return top.has_nulls_first ? reference.is_null() || bound : bound;
} catch (const Error&) {
  return std::nullopt;  // Such as for a date that only DuckDB has.
}

}  // namespace inlay::sql
