#pragma once

#include <inlay/dataset.h>
#include <inlay/detail/nested_codecs.h>
#include <inlay/value.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace inlay {

/// A constant that is bound to a query, and never becomes part of its text. Text is converted to the type of what it
/// is compared with, as a quoted literal is.
class Parameter {
 public:
  Parameter(std::nullptr_t = nullptr) : value_(Field(), Array::nulls(TypeId::null, 1), 0) {}
  Parameter(const std::string& text) : value_(stored(text)) {}
  Parameter(std::string_view text) : Parameter(std::string(text)) {}
  Parameter(const char* text) : Parameter(std::string(text)) {}
  Parameter(char) = delete;
  /// A number, or what a record's member of this type stores: a std::chrono value, a Decimal, a Uuid, an enum or bytes.
  template <class T>
    requires(std::is_arithmetic_v<T> || detail::StoredScalar<T>)
  Parameter(const T& value) : value_(stored(value)) {}
  /// A cell of a table, which must not be a list, a map or a struct.
  Parameter(const std::derived_from<Value> auto& value) : value_(value) {}

  const Value& value() const noexcept { return value_; }

 private:
  template <class T>
  static Value stored(const T& value) {
    ArrayBuilder builder(detail::Codec<T>::field());
    detail::write_value(builder, value);
    return {builder.field(), builder.finish(), 0};
  }

  Value value_;
};

/// Rows under the name that a query knows them by. Names ignore case, as all do in SQL.
struct INLAY_API NamedSource {
  NamedSource(std::string its_name, Scanner its_rows)
      : name(std::move(its_name)), rows(std::move(its_rows)), estimated_rows(rows.estimated_rows()) {}
  NamedSource(std::string its_name, const Dataset& dataset) : NamedSource(std::move(its_name), dataset.scan()) {}
  NamedSource(std::string its_name, const Table& table)
      : name(std::move(its_name)), rows(Dataset(table).scan()), estimated_rows(table.num_rows()), is_in_memory(true) {}

  /// Opens a location with options that are meant for several: those for text apply only to text, and those for
  /// databases only to a database. Of a database it reads the table called `name`, unless the options choose.
  static Dataset open(const std::string& name, const std::string& location, DatasetOptions options = {});

  std::string name;
  Scanner rows;
  std::optional<std::uint64_t> estimated_rows;  ///< By this, the engine orders its joins.
  bool is_in_memory = false;  ///< Then there is nothing to decode, and the engine filters the rows itself.
};

struct QueryOptions {
  /// The values of `$name`. Those of `?` and of `$1` have the names "1", "2" and so on.
  std::vector<std::pair<std::string, Parameter>> parameters{};
  /// For the engine and the scans that feed it, together. 0 is one for each core.
  int threads = 0;
  /// At least 32 MiB. The engine gets half of it, and keeps what does not fit in a temporary folder. The scans get a
  /// quarter, and a quarter is left for whatever takes the result.
  std::optional<std::size_t> memory_limit{};
  /// The temporary folder holds rows in the clear. So a query also does not spill if any source was given keys.
  bool may_spill = true;

  std::optional<std::size_t> memory_quarter() const noexcept {
    return memory_limit ? std::optional(*memory_limit / 4) : std::nullopt;
  }
};

/// Runs SQL in DuckDB's dialect, and returns once the first rows are ready. The query reaches nothing but its sources.
/// A mistake in it throws ErrorKind::invalid_input. Without inlay's duckdb library, it throws ErrorKind::unsupported.
INLAY_API BatchStream query(std::string_view sql, std::vector<NamedSource> sources, const QueryOptions& options = {});

}  // namespace inlay
