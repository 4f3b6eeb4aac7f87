#pragma once

#include <inlay/expression.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace inlay::sql {

/// How the engine takes a scan's rows. A wrong guess only costs time. Later ones win where a source is scanned twice.
enum class Demand {
  first_rows,  ///< One thread takes a few, and stops.
  any_order,   ///< All its threads take them, as for a join or an aggregate.
  in_order,    ///< One thread takes them all, since their order shows in the result.
};

/// `ORDER BY column, ... LIMIT count`.
struct TopRows {
  std::size_t column = 0;
  bool is_descending = false;
  bool has_nulls_first = false;
  std::uint64_t count = 0;  ///< With any offset.
};

/// What one statement needs of one source.
struct SourceUse {
  Expression filter{};  ///< It holds in all the rows that are needed.
  Demand demand = Demand::any_order;
  /// Set if only these are needed, of exactly the rows that pass the filter.
  std::optional<TopRows> top{};
};

}  // namespace inlay::sql
