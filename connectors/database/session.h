#pragma once

#include <inlay/data_type.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/database/value_sink.h"

// What a connector implements: it describes a result's columns, runs SQL, and decodes its wire format. The rest, from
// options to batches, is in `make_fragment`.

namespace inlay::database {

/// Which of a filter's conditions on a column can be left to the server.
enum class Comparable {
  no,
  /// Text: whatever its collation, `=` and `IN` keep all the rows that they do in inlay, and perhaps more.
  by_equality,
  exactly,
};

struct SourceColumn {
  Field field{};
  Comparable comparable = Comparable::no;
  /// The connector's own word on how the values come.
  std::uint32_t wire_type = 0;
  /// Whether the server is to print the values, because the connector does not decode their type. For Hive, whether it
  /// is to print them in UTC.
  bool is_printed = false;
};

/// The table or the query to read.
struct Relation {
  std::string table{};
  std::string query{};  ///< Without a last semicolon.
  /// The types that the user has asked for. `describe` need not find a type for these columns.
  std::vector<Field> wanted{};
  /// Whether `describe` may go by the first rows.
  bool may_sample = false;

  const Field* wanted_for(std::string_view column) const;
};

struct Description {
  std::vector<SourceColumn> columns{};
  std::vector<std::string> notes{};
  /// Whether later rows may need other types. Decoding such a row throws ErrorKind::invalid_input.
  bool is_sampled = false;
};

/// How a server spells SQL.
struct Dialect {
  /// An identifier that stands for exactly this name.
  std::function<std::string(std::string_view name)> quote;
  /// The literal for a value of the type. `text` is its standard text, which for a number or a time is only digits and
  /// their separators, and otherwise printable ASCII. Nothing if the server would not compare it as inlay does.
  std::function<std::optional<std::string>(const DataType& type, const std::string& text)> literal;
  bool has_limit = true;
  /// Whether a dot in a table's name stands after its schema.
  bool has_schemas = true;
  /// Whether a backslash in quotes takes the next character as it is.
  bool has_backslash_escapes = false;
};

/// What one statement reads. A query is always read whole.
struct Selection {
  const Relation& relation;
  std::vector<SourceColumn> columns{};
  std::vector<std::string> conditions{};  ///< In SQL.
  std::optional<std::uint64_t> limit{};
};

/// One connection, for one thread at a time except for `cancel`. Failures throw ErrorKind::io, with no place.
class Session {
 public:
  virtual ~Session() = default;

  virtual Dialect dialect() const = 0;
  virtual Description describe(const Relation& relation) = 0;

  virtual void execute(const Selection& selection) = 0;
  /// False at the end of the rows, and only if the server has said that there are no more.
  virtual bool next_row() = 0;
  /// Gives the sink one value of the current row. It may be called again for the same one.
  virtual void decode(std::size_t column, ValueSink& sink) = 0;
  /// The same for each column from `column` on, which it advances so that a failure shows where it was. An override
  /// saves a virtual call for each value.
  virtual void decode_row(std::span<ValueSink> sinks, std::size_t& column) {
    for (; column < sinks.size(); ++column) decode(column, sinks[column]);
  }

  /// Has the server stop the running statement, and makes a call that waits for it fail. The session is then useless.
  virtual void cancel() noexcept = 0;

  /// Conditions that divide a table's rows among statements, if the connections that `join` makes can see the same
  /// rows as this one.
  virtual std::vector<std::string> divide_snapshot(const Relation& /*relation*/) { return {}; }
  virtual std::unique_ptr<Session> join() { return nullptr; }

  /// An integer column that identifies a table's rows, by which processes that share no snapshot can divide them.
  struct KeyRange {
    std::string column;
    std::int64_t least = 0;
    std::int64_t greatest = 0;
    std::uint64_t table_bytes = 0;
  };
  virtual std::optional<KeyRange> key_range(const Relation& /*relation*/) { return std::nullopt; }
};

using Connect = std::function<std::unique_ptr<Session>()>;

}  // namespace inlay::database
