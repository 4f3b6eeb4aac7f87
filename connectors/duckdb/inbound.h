#pragma once

#include <inlay/array.h>

#include "connectors/duckdb/handles.h"
#include "connectors/duckdb/string_vectors.h"

namespace inlay::sql {

/// The field that values are cast to, exactly or not at all, because DuckDB takes that one without rounding.
Field conveyed_field(const Field& field);

/// Lends DuckDB the arrays of one column. Const members may be called concurrently.
class InboundColumn {
 public:
  /// Throws ErrorKind::unsupported if DuckDB has no type for the field. The connection must outlive this.
  InboundColumn(duckdb_connection connection, const Field& field, AllocatorPtr allocator);

  LogicalType type() const;
  /// Fills a fresh vector of `type()`. It may refer to the rows' memory, which the caller keeps alive until the scan is
  /// asked for its next chunk. Throws if a value would change.
  void lend(const Array& rows, DictionaryLender& dictionaries, duckdb_vector out) const;

 private:
  Chunk through_arrow(const Array& conveyed) const;

  duckdb_connection connection_;
  AllocatorPtr allocator_;
  Schema conveyed_;
  duckdb_type
      plain_type_;  ///< Invalid unless DuckDB lays the values out as Arrow does, and then there is no `schema_`.
  Owned<duckdb_arrow_converted_schema, duckdb_destroy_arrow_converted_schema> schema_;
};

}  // namespace inlay::sql
